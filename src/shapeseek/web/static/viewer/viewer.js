// One or two models under one camera.

import { el } from "../base/dom.js";
import { Camera } from "./camera.js";
import { steer } from "./gestures.js";
import { labelsOf, svg } from "./labels.js";
import { Painter } from "./painter.js";
import { panesOf } from "./panes.js";
import { toolsFor } from "./tools.js";

const HELP = "Drag or use the arrow keys to turn, with Shift to move. Scroll, pinch or use plus and minus to zoom.";
const [SHARP, REST_MILLISECONDS] = [2, 200];
/** What the user chose holds for the next item too. */
const habits = { overlay: false, dimensions: true, gaps: true };

/** `names` has one for each body. Null without WebGL; `onLost` is called if that stops working later. */
export function createViewer(names, onLost) {
  const canvas = el("canvas", { tabindex: 0, role: "img", "aria-label": `${names.join(" beside ")}. ${HELP}` });
  const painter = Painter.on(canvas);
  if (!painter) return null;
  const [camera, settings] = [new Camera(), { ...habits, section: null }];
  const [labels, captions] = [svg("svg", { class: "labels", "aria-hidden": "true" }), el("div", { class: "captions" })];
  const view = el("div", { class: "view" }, canvas, labels, captions);
  const tools = toolsFor(settings, camera, () => redraw(true));
  let [scene, panes, frame, rest] = [{ bodies: names.map(() => null), spots: [] }, [], 0, 0];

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
    if (scene.aligned) return "changes";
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

  function show(next) {
    scene = next;
    painter.keepOnly([painter.cap, ...scene.bodies.flatMap((body) => body?.patches ?? [])]);
    tools.update(scene);
    redraw(true);
  }

  const resizes = new ResizeObserver(() => redraw(true));
  resizes.observe(view);
  canvas.addEventListener("webglcontextlost", onLost);
  show(scene);

  return {
    view,
    tools: tools.element,
    onKey,
    /** Each comes rough and then in full, in any order. Once two are aligned, neither is needed. */
    showBody(number, body) {
      if (!scene.aligned && !(body.rough && scene.bodies[number])) show({ ...scene, bodies: scene.bodies.with(number, body) });
    },
    showChanges(changes, isPiece) {
      settings.overlay ||= isPiece;
      show({ ...changes, aligned: true, isPiece });
    },
    close() {
      for (const name in habits) if (!(name === "overlay" && scene.isPiece)) habits[name] = settings[name];
      cancelAnimationFrame(frame);
      clearTimeout(rest);
      resizes.disconnect();
      canvas.removeEventListener("webglcontextlost", onLost);
      painter.close();
    },
  };
}
