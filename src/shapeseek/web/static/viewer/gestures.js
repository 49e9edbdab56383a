// Mouse, touch and keys, as turns, moves and zooms.

import { ARROWS } from "../base/keys.js";

const DEGREES_A_PIXEL = 0.45;
const [KEY_DEGREES, KEY_PIXELS, KEY_ZOOM] = [15, 30, 1.25];
const ZOOM_KEYS = { "+": KEY_ZOOM, "=": KEY_ZOOM, "-": 1 / KEY_ZOOM };

/** `view` has orbit(across, down), pan(across, down), zoom(factor, x, y) and reset(). Returns a handler for keys,
 *  which says whether it used one. */
export function steer(canvas, view) {
  const pointers = new Map();

  function placeOf(event) {
    const { x, y } = canvas.getBoundingClientRect();
    return [event.clientX - x, event.clientY - y];
  }

  function pinch(from, to, other) {
    const gap = ([x, y]) => Math.max(Math.hypot(x - other[0], y - other[1]), 1);
    view.pan((to[0] - from[0]) / 2, (to[1] - from[1]) / 2);
    view.zoom(gap(to) / gap(from), (to[0] + other[0]) / 2, (to[1] + other[1]) / 2);
  }

  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, placeOf(event));
  };
  canvas.onpointermove = (event) => {
    const [from, to] = [pointers.get(event.pointerId), placeOf(event)];
    if (!from) return;
    pointers.set(event.pointerId, to);
    const [across, down] = [to[0] - from[0], to[1] - from[1]];
    const other = [...pointers].find(([id]) => id !== event.pointerId);
    if (other) pinch(from, to, other[1]);
    else if (event.shiftKey || event.buttons > 1) view.pan(across, down);
    else view.orbit(across * DEGREES_A_PIXEL, down * DEGREES_A_PIXEL);
  };
  canvas.onpointerup = canvas.onpointercancel = (event) => pointers.delete(event.pointerId);
  canvas.oncontextmenu = (event) => event.preventDefault();
  canvas.ondblclick = () => view.reset();
  canvas.onwheel = (event) => {
    event.preventDefault();
    // A touchpad's pinch comes as a wheel with Ctrl, in small steps.
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1) * (event.ctrlKey ? 5 : 1);
    view.zoom(Math.exp(-Math.min(Math.max(pixels, -200), 200) / 500), ...placeOf(event));
  };

  return ({ key, shiftKey }) => {
    if (key in ARROWS && shiftKey) view.pan(...ARROWS[key].map((step) => step * KEY_PIXELS));
    else if (key in ARROWS) view.orbit(...ARROWS[key].map((step) => step * KEY_DEGREES));
    else if (key in ZOOM_KEYS) view.zoom(ZOOM_KEYS[key]);
    else if (key === "0") view.reset();
    else return false;
    return true;
  };
}
