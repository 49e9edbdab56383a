// One or two models under one camera.

import { el } from "../base/dom.js";
import { placedOn } from "./aligning.js";
import { Camera } from "./camera.js";
import { steer } from "./gestures.js";
import { labelsOf, svg } from "./labels.js";
import { Painter } from "./painter.js";
import { panesOf } from "./panes.js";
import { toolsFor } from "./tools.js";

const HELP = "Drag or use the arrow keys to turn, with Shift to move. Scroll, pinch or use plus and minus to zoom.";
const [SHARP, REST_MILLISECONDS] = [2, 200];
/** What the user chose holds for the next item too. */
const habits = { overlay: false, dimensions: true, gaps: true, section: null };

/** A cut that outlived the dialog would be taken for the next model's shape. */
export function forgetSection() {
  habits.section = null;
}

/** `names` has one for each body. Null without WebGL; `onLost` is called if that stops working later. */
export function createViewer(names, onLost) {
  const canvas = el("canvas", { tabindex: 0, role: "img", "aria-label": `${names.join(" beside ")}. ${HELP}` });
  const painter = Painter.on(canvas);
  if (!painter) return null;
  const [camera, settings] = [new Camera(), structuredClone(habits)];
  const [labels, captions] = [svg("svg", { class: "labels", "aria-hidden": "true" }), el("div", { class: "captions" })];
  const view = el("div", { class: "view" }, canvas, labels, captions);
  const tools = toolsFor(settings, camera, () => redraw(true));
  /** What has come so far: each body upright, how the first lies on the second, and both with their changes. */
  const known = { bodies: names.map(() => null), transform: null, changes: null, isPiece: false };
  let [scene, panes, frame, rest] = [null, [], 0, 0];

  /** While it moves it is drawn in the screen's own pixels, and at rest in finer ones. */
  function redraw(isMoving) {
    cancelAnimationFrame(frame);
    clearTimeout(rest);
    const density = isMoving ? Math.min(devicePixelRatio, SHARP) : SHARP;
    frame = requestAnimationFrame(() => {
      draw(density);
      if (density < SHARP) rest = setTimeout(redraw, REST_MILLISECONDS);
    });
  }

  function draw(density) {
    const { clientWidth: width, clientHeight: height } = view;
    if (!width || !height) return;
    const all = panesOf(scene, settings, width, height);
    panes = all.filter((pane) => pane.own.length).map((pane) => ({ ...pane, rows: camera.rows(pane), axes: camera.axes }));
    painter.paint(panes, width, height, density);
    labels.replaceChildren(...all.map((pane) => labelsOf(pane, camera, scene.spots, settings)));
    captions.replaceChildren(...all.map((pane) => el("p", {}, pane.numbers.map((number) => names[number]).join(" over "))));
    captions.classList.toggle("stacked", width < height);
    Object.assign(view.dataset, { shows: showing(), camera: [camera.azimuth, camera.elevation, camera.zoom, ...camera.target].map((each) => +each.toFixed(3)) });
  }

  function showing() {
    if (scene.aligned) return known.changes ? "changes" : "aligned";
    if (scene.bodies.includes(null)) return "nothing";
    return scene.bodies.some((body) => body.rough) ? "rough" : "models";
  }

  const paneAt = (x, y) => panes.findLast((pane) => x >= pane.x && y >= pane.y) ?? panes[0];
  const moving = (move) => (...values) => {
    if (!panes.length) return;
    move(...values);
    redraw(true);
  };
  const onKey = steer(canvas, {
    orbit: moving((across, down) => camera.orbit(across, down)),
    pan: moving((across, down) => camera.pan(panes.at(-1), across, down)),
    zoom: moving((factor, x = panes[0].x + panes[0].width / 2, y = panes[0].y + panes[0].height / 2) => camera.zoomAt(paneAt(x, y), factor, x, y)),
    reset: moving(() => camera.reset()),
  });

  function sceneSoFar() {
    const { bodies, transform, changes, isPiece } = known;
    if (changes) return { ...changes, aligned: true, isPiece };
    if (!transform || bodies.includes(null)) return { bodies, spots: [] };
    return { bodies: [placedOn(...bodies, transform), bodies[1]], spots: [], aligned: true, isPiece };
  }

  function show(news) {
    if (news.isPiece && !known.isPiece) settings.overlay = true;
    Object.assign(known, news);
    scene = sceneSoFar();
    painter.keepOnly([painter.cap, ...scene.bodies.flatMap((body) => body?.patches ?? [])]);
    tools.update(scene);
    redraw(true);
  }

  const resizes = new ResizeObserver(() => redraw(true));
  resizes.observe(view);
  canvas.addEventListener("webglcontextlost", onLost);
  show({});

  return {
    view,
    tools: tools.element,
    onKey,
    /** Each comes rough and then in full, in any order. */
    showBody(number, body) {
      if (!(body.rough && known.bodies[number])) show({ bodies: known.bodies.with(number, body) });
    },
    /** With no transform, each stands upright again. */
    align: (transform, isPiece) => show({ transform, isPiece }),
    showChanges: (changes) => show({ changes }),
    close() {
      for (const name in habits) if (!(name === "overlay" && known.isPiece)) habits[name] = settings[name];
      cancelAnimationFrame(frame);
      clearTimeout(rest);
      resizes.disconnect();
      canvas.removeEventListener("webglcontextlost", onLost);
      painter.close();
    },
  };
}
