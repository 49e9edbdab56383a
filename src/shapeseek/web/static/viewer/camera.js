// One orthographic camera for all panes, so that lengths on screen compare. +Z is up.

const RADIANS = Math.PI / 180;
// As the thumbnails are drawn.
const HOME = { azimuth: -55, elevation: 25, zoom: 1, target: [0, 0, 0] };
const FILL = 0.92;
// Pixels across and upward for the dimensions and the caption. A small pane gives up at most a third.
const MARGINS = [130, 80];

export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** To the right, up, and toward the eye. */
function axesAt({ azimuth, elevation }) {
  const [a, e] = [azimuth * RADIANS, elevation * RADIANS];
  return [
    [-Math.sin(a), Math.cos(a), 0],
    [-Math.cos(a) * Math.sin(e), -Math.sin(a) * Math.sin(e), Math.cos(e)],
    [Math.cos(a) * Math.cos(e), Math.sin(a) * Math.cos(e), Math.sin(e)],
  ];
}

/** A pane is { x, y, width, height } in pixels, with the `half` sides of a box about the origin that it must fit.
 *  The target is in units of that box's radius, as two panes may show models of very different sizes. */
export class Camera {
  constructor() {
    this.reset();
  }

  reset() {
    Object.assign(this, HOME);
  }

  get axes() {
    return axesAt(this);
  }

  orbit(across, down) {
    this.azimuth = (this.azimuth - across) % 360;
    this.elevation = clamp(this.elevation + down, -90, 90);
  }

  pan(pane, across, down) {
    const [right, up] = this.axes;
    const step = 1 / (this.pixelsAMillimetre(pane) * Math.hypot(...pane.half));
    this.target = this.target.map((value, axis) => value - step * (across * right[axis] - down * up[axis]));
  }

  /** What lies at the pixel stays there. */
  zoomAt(pane, factor, x, y) {
    const [across, down] = [x - pane.x - pane.width / 2, y - pane.y - pane.height / 2];
    this.pan(pane, -across, -down);
    this.zoom = clamp(this.zoom * factor, 0.2, 200);
    this.pan(pane, across, down);
  }

  pixelsAMillimetre({ width, height, half }) {
    const [across, upward] = axesAt(HOME).map((axis) => 2 * dot(axis.map(Math.abs), half));
    // A long model must not leave the pane as soon as it is turned.
    const turned = (1.3 * Math.min(width, height)) / (2 * Math.hypot(...half));
    const room = [width, height].map((side, axis) => side - Math.min(MARGINS[axis], side / 3));
    return this.zoom * FILL * Math.min(room[0] / across, room[1] / upward, turned);
  }

  /** Three rows that take a point to pixels from the pane's centre, right and up, and to its nearness in radii. */
  rows(pane) {
    const [scale, radius] = [this.pixelsAMillimetre(pane), Math.hypot(...pane.half)];
    const [right, up, toEye] = this.axes;
    const row = (axis) => [...axis.map((value) => value * scale), -dot(axis, this.target) * radius * scale];
    return [row(right), row(up), [...toEye.map((value) => value / radius), 0]];
  }

  /** A function from a point to its pixel within the pane. */
  projection(pane) {
    const [across, upward] = this.rows(pane);
    return (point) => [pane.width / 2 + dot(across, point) + across[3], pane.height / 2 - dot(upward, point) - upward[3]];
  }
}
