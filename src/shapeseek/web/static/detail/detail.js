// The dialog for an open item or upload.

import { closeItem, go, isOpen, state, valuesOf } from "../base/address.js";
import { alertOf, keepAlertsOnTop } from "../base/alerts.js";
import { $, definitions, el, fill } from "../base/dom.js";
import { isForTheBrowser, isInAField } from "../base/keys.js";
import { itemsShown, pageName } from "../pages/pages.js";
import { aboutItem } from "./facts.js";
import { createStage } from "./stage.js";
import { itemSubject, uploadSubject } from "./subjects.js";

const dialog = $("#detail");
const STEPS = { "[": $("#previous"), "]": $("#next") };
let [shown, controller, stage, lastItem] = [null, null, null, null];

/** What the item is shown beside: another that the address names, or else the query. */
async function partner(signal) {
  const [other, id, upload] = ["with", "id", "upload"].map((name) => state().get(name));
  if (other) return { ...(await itemSubject(other, signal)), role: "the keeper" };
  if (pageName() !== "search" || state().has("own") || id === state().get("item") || !(id || upload)) return null;
  return { ...(await (id ? itemSubject(id, signal) : uploadSubject(upload, signal))), role: "the query" };
}

/** The first name in a path that another lacks. */
function ownFolder(path, otherPath) {
  const [own, others] = [path, otherPath].map((each) => each.split(/[/\\]/));
  return own.find((name, place) => name !== others[place]) ?? own.at(-1);
}

/** Two revisions often have one name. */
function captioned(subjects) {
  if (subjects.length === 1) return [{ ...subjects[0], caption: subjects[0].name }];
  const [first, second] = subjects;
  const areNamesakes = first.name === second.name && first.item?.folder && second.item.folder;
  const named = (own, other) => (areNamesakes ? `${ownFolder(own.item.folder, other.item.folder)} › ${own.name}` : own.name);
  const label = first.role === "the query" ? "Query" : "Keeper";
  return [{ ...first, caption: `${label}: ${named(first, second)}` }, { ...second, role: "this one", caption: named(second, first) }];
}

function showSteps() {
  const items = itemsShown();
  const place = items.findIndex((item) => item.id === state().get("item"));
  Object.values(STEPS).forEach((step, side) => {
    const neighbour = items[place + 2 * side - 1];
    Object.assign(step, { hidden: place < 0, disabled: !neighbour, onclick: () => go({ item: neighbour.id }) });
  });
}

async function open(signal, page) {
  const [id, own] = [state().get("item"), state().get("own")];
  let trouble;
  const beside = partner(signal).catch((error) => {
    trouble = error.message;
  });
  const [subject, other] = await Promise.all([id ? itemSubject(id, signal) : uploadSubject(own, signal), beside]);
  signal.throwIfAborted();
  const hint = page.then(() => itemsShown().find((item) => item.id === id)?.transform);
  stage = createStage(captioned([other, subject].filter(Boolean)), hint, signal);
  const about = subject.item ? aboutItem(subject.item, signal) : definitions([["Held", "In memory, until the server stops"], ["Notes", subject.notes.join("; ")]]);
  const notes = [trouble && `It is shown alone. ${trouble}`, other?.notes.length && `${other.name}: ${other.notes.join("; ")}.`];
  $("#detail-name").textContent = subject.name;
  fill($("#detail-body"), stage.element, el("div", { class: "about" }, notes.map((note) => note && el("p", { class: "notice" }, note)), stage.verdict, about));
  const wasOnAStep = Object.values(STEPS).includes(document.activeElement);
  if (!dialog.open) dialog.showModal();
  keepAlertsOnTop();
  showSteps();
  page.then(showSteps);
  $("#detail-body").scrollTo(0, 0);
  if (!wasOnAStep || document.activeElement.disabled) [...dialog.querySelectorAll("canvas")].at(-1)?.focus({ preventScroll: true });
  lastItem = id;
}

/** `page` resolves when the page behind it is drawn. */
export function showDetail(page) {
  const wanted = isOpen() ? JSON.stringify(valuesOf(["item", "with", "own", "id", "upload", "view"])) : null;
  if (wanted === shown) return;
  shown = wanted;
  controller?.abort();
  if (!wanted) return dialog.close();
  const { signal } = (controller = new AbortController());
  open(signal, Promise.resolve(page)).catch(async (error) => {
    if (signal.aborted) return;
    await closeItem();
    alertOf(error.message);
  });
}

dialog.addEventListener("close", () => {
  if (dialog.open) return;
  keepAlertsOnTop();
  fill($("#detail-body"));
  // After leafing through the results, the keyboard is on the last that was seen.
  const card = $(`main > section:not([hidden]) [data-item="${CSS.escape(lastItem)}"]`);
  if (document.activeElement === document.body || document.activeElement.dataset.item) card?.focus({ preventScroll: card === document.activeElement });
});
// The address closes it, and so the two never disagree.
dialog.addEventListener("submit", (event) => {
  event.preventDefault();
  closeItem();
});
dialog.addEventListener("cancel", () => closeItem());
dialog.addEventListener("keydown", (event) => {
  if (isForTheBrowser(event) || isInAField(event)) return;
  if (event.key in STEPS && !STEPS[event.key].hidden) STEPS[event.key].click();
  else if (stage?.onKey(event)) event.preventDefault();
});
