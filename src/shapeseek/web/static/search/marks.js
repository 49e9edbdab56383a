// Ticks and crosses. Each shows at once, but the results keep their places until the user pauses.

import { NO_MARKS, go, state } from "../base/address.js";
import { alertOf } from "../base/alerts.js";
import { pictureOf } from "../base/api.js";
import { $, button, el, fill, sleep, tile } from "../base/dom.js";
import { itemOf } from "./query.js";

const KINDS = { like: ["✓", "Right"], unlike: ["✕", "Wrong"] };
const MOST = 50;
const PAUSE = 900;
let pauseEnds = 0;

function toggle(kind, id) {
  const others = (name) => state().getAll(name).filter((other) => other !== id);
  const marks = { like: others("like"), unlike: others("unlike") };
  if (!state().getAll(kind).includes(id)) marks[kind].push(id);
  if (marks[kind].length > MOST) return alertOf(`At most ${MOST} results can be marked as ${KINDS[kind][1].toLowerCase()}.`);
  pauseEnds = performance.now() + PAUSE;
  go(marks, { amend: true });
}

/** Someone who is on the way to the next card has not paused. */
for (const type of ["pointermove", "keydown"]) {
  $("#results").addEventListener(type, () => {
    if (performance.now() < pauseEnds) pauseEnds = performance.now() + PAUSE;
  });
}

export async function pauseInMarking() {
  while (performance.now() < pauseEnds) await sleep(50);
}

export function markButtons(item) {
  return Object.entries(KINDS).map(([kind, [sign, meaning]]) =>
    button(sign, () => toggle(kind, item.id), {
      class: `mark ${kind}`,
      title: meaning,
      "aria-label": `${meaning}: ${item.name}`,
      "data-kind": kind,
      "data-id": item.id,
      "data-key": `${item.id} ${kind}`,
    }),
  );
}

export function showMarksOnCards() {
  const marks = state();
  for (const mark of document.querySelectorAll(".mark")) {
    mark.setAttribute("aria-pressed", marks.getAll(mark.dataset.kind).includes(mark.dataset.id));
  }
}

/** The tray floats, so the first mark moves nothing. It is where a cross is taken back, as its card is gone. */
export async function showMarks() {
  showMarksOnCards();
  const asked = location.search;
  const marks = Object.keys(KINDS).flatMap((kind) => state().getAll(kind).map((id) => [kind, id]));
  const items = await Promise.all(marks.map(([, id]) => itemOf(id).catch(() => ({ name: id, picture: null }))));
  if (asked !== location.search) return;
  const entries = marks.map(([kind, id], place) => {
    const label = `Take back “${KINDS[kind][1].toLowerCase()}”: ${items[place].name}`;
    const sign = el("span", { class: "sign" }, KINDS[kind][0]);
    return button([tile(pictureOf(items[place])), sign], () => toggle(kind, id), { class: kind, title: label, "aria-label": label, "data-key": id });
  });
  $("#marks").hidden = !marks.length || Boolean(state().get("view"));
  fill($("#marked"), entries);
  $("#clear-marks").textContent = marks.length > 3 ? `Clear ${marks.length} marks` : "Clear marks";
}

$("#clear-marks").onclick = () => go(NO_MARKS, { amend: true });
