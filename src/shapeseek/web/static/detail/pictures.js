// Pictures in place of the viewer: for photos and sketches, and for models where there is no WebGL.

import { el, tile } from "../base/dom.js";
import { ARROWS } from "../base/keys.js";

const ELEVATIONS = [-25, 0, 25, 60];
const SIZE = 400;

/** The server draws a strip of frames, and dragging picks which one shows. */
function turntable(subject, caption) {
  const canvas = el("canvas", { width: SIZE, height: SIZE, tabindex: 0, role: "img" });
  canvas.ariaLabel = `${subject.name}. Drag it, or use the arrow keys, to turn it.`;
  const strips = new Map();
  let [turn, tilt, shown, last] = [0, 2, Object.assign(new Image(), { onload: draw, src: subject.picture })];

  function draw() {
    const elevation = ELEVATIONS[subject.isModel ? Math.round(tilt) : 2];
    if (!strips.has(elevation)) {
      const onerror = () => (caption.textContent = "Its file cannot be read now, so it cannot be turned.");
      strips.set(elevation, Object.assign(new Image(), { onload: draw, onerror, src: subject.turntable(elevation) }));
    }
    const wanted = strips.get(elevation);
    if (wanted.complete && wanted.naturalWidth) shown = wanted;
    const side = shown.naturalHeight;
    if (!side) return;
    const frames = Math.round(shown.naturalWidth / side);
    const frame = ((Math.round(turn) % frames) + frames) % frames;
    canvas.getContext("2d").drawImage(shown, frame * side, 0, side, side, 0, 0, SIZE, SIZE);
    Object.assign(canvas.dataset, { frame, frames });
  }

  function move(across, down) {
    turn += across;
    tilt = Math.min(Math.max(tilt + down, 0), ELEVATIONS.length - 1);
    draw();
  }

  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    last = event;
  };
  canvas.onpointermove = (event) => {
    if (!canvas.hasPointerCapture(event.pointerId) || event.pointerId !== last.pointerId) return;
    move((event.clientX - last.clientX) / 14, (event.clientY - last.clientY) / 70);
    last = event;
  };
  return { element: el("span", { class: "tile" }, canvas), move };
}

/** With a handler for keys, which says whether it used one. */
export function figureOf(subject) {
  const caption = el("figcaption", {}, subject.caption);
  const { element, move } = subject.turntable && subject.picture ? turntable(subject, caption) : { element: tile(subject.picture) };
  function onKey({ key }) {
    if (!move || !(key in ARROWS)) return false;
    move(...ARROWS[key]);
    return true;
  }
  return { element: el("figure", {}, element, caption), onKey };
}
