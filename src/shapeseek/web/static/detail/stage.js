// An item alone or beside another. Each shows as soon as it can: rough, in full, and then aligned with the other.

import { bytes, json, url } from "../base/api.js";
import { el, fill, sleep } from "../base/dom.js";
import { count } from "../base/words.js";
import { sceneIn } from "../viewer/glb.js";
import { createViewer } from "../viewer/viewer.js";
import { figureOf } from "./pictures.js";
import { isPiece, isWorthAligning, verdictOf } from "./verdict.js";

// Someone who leafs through the results should not keep the server aligning those that they passed.
const GLANCE_MILLISECONDS = 250;

/** The item is the last of the `subjects`. `asHit` resolves to what a search by the first has said of it, if any. */
export function createStage(subjects, asHit, signal) {
  const [row, tools, remarks] = ["stages", "", "remarks"].map((name) => el("div", { class: name || null }));
  const verdict = el("section", { class: "verdict", "aria-label": "Comparison", "aria-live": "polite", hidden: true });
  const element = el("div", { class: "stage" }, row, tools, remarks);
  const models = subjects.filter((subject) => subject.isModel);
  const said = new Set();
  let [viewer, figures, pair] = [models.length ? createViewer(models.map((model) => model.caption), withoutWebGL) : null, [], null];

  function remark(text, kind = "hint") {
    if (!signal.aborted && !said.has(text)) remarks.append(el("p", { class: kind }, text));
    said.add(text);
  }

  function arrange() {
    figures = subjects.filter((subject) => !(viewer && subject.isModel)).map(figureOf);
    const pictures = figures.map((figure) => figure.element);
    fill(row, subjects[0].isModel ? [viewer?.view, pictures] : [pictures, viewer?.view]);
    fill(tools, viewer?.tools);
    if (models.length && !viewer) remark("This browser gives the page no WebGL 2, so models are shown as pictures.");
  }

  function withoutWebGL() {
    viewer.close();
    viewer = null;
    arrange();
    if (pair) showPictureOfChanges();
  }

  function showPictureOfChanges() {
    const alt = "Both models from three sides, with added and removed material in colour";
    const picture = el("img", { class: "changes", src: url("compare/picture", pair), alt, onerror: () => picture.remove() });
    element.prepend(picture);
  }

  async function showBody(model, number, rough) {
    const [body] = sceneIn(await bytes(model.scene(rough), { signal })).bodies;
    viewer?.showBody(number, body);
    if (body.simplified) remark(`${model.name} is drawn simplified from ${count(body.triangles, "triangle")}.`);
  }

  async function showModel(model, number) {
    const rough = showBody(model, number, true).then(() => true, () => false);
    try {
      await showBody(model, number, false);
    } catch (error) {
      remark(`${error.message}${(await rough) ? " — what is shown is the rough copy that the index keeps." : ""}`, "notice");
    }
  }

  async function compare() {
    verdict.hidden = false;
    fill(verdict, el("p", { class: "hint" }, "Aligning them…"));
    try {
      const hit = await asHit;
      if (hit?.relation) viewer?.align(hit.transform, isPiece(hit));
      await sleep(GLANCE_MILLISECONDS);
      const asked = { ...subjects[0].asFirst, b: subjects[1].item.id, hint: hit?.transform?.flat() };
      const found = await json(url("compare", asked), { signal });
      fill(verdict, verdictOf(found, subjects.map((subject) => subject.role)));
      viewer?.align(isWorthAligning(found) ? found.transform : null, isPiece(found));
      if (!isWorthAligning(found)) return;
      pair = asked;
      if (!viewer) return showPictureOfChanges();
      const waiting = verdict.appendChild(el("p", { class: "hint" }, "Colouring the changes…"));
      const changes = await bytes(url("compare/scene", pair), { signal }).finally(() => waiting.remove());
      viewer?.showChanges(sceneIn(changes));
    } catch (error) {
      if (!pair) viewer?.align(null, false);
      fill(verdict, el("p", { class: "notice" }, `They could not be compared. ${error.message}`));
    }
  }

  arrange();
  if (viewer) models.forEach(showModel);
  if (models.length === 2) compare();
  signal.addEventListener("abort", () => {
    viewer?.close();
    viewer = null;
  });

  return {
    element,
    verdict,
    /** Keys go to the canvas that has the keyboard, or else to all that turn. Says whether one used it. */
    onKey(event) {
      const parts = [...figures, ...(viewer ? [{ element: viewer.view, onKey: viewer.onKey }] : [])];
      const focused = parts.filter((part) => part.element.contains(event.target));
      return (focused.length ? focused : parts).map((part) => part.onKey(event)).includes(true);
    },
  };
}
