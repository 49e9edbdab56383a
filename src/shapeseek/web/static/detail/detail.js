// The dialog for an open item or upload.

import { closeItem, go, isOpen, state, valuesOf } from "../base/address.js";
import { alertOf, keepAlertsOnTop } from "../base/alerts.js";
import { $, el, fill, pointerIsUp } from "../base/dom.js";
import { isForTheBrowser, isInAField } from "../base/keys.js";
import { index } from "../base/status.js";
import { itemsShown, pageName } from "../pages/pages.js";
import { forgetSection } from "../viewer/viewer.js";
import { aboutItem, aboutUpload, placeOf } from "./facts.js";
import { createStage } from "./stage.js";
import { itemSubject, uploadSubject } from "./subjects.js";

const dialog = $("#detail");
const STEPS = { "[": $("#previous"), "]": $("#next") };
let [shown, controller, stage, lastItem] = [null, null, null, null];
let [checkFiles, checkedAt] = [null, null];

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

/** Gives a function that checks the items' files again. If one has changed, all is shown anew. If none has, the
 *  last one's copies still may have. */
function watcherOf(items, about, signal) {
  const look = () => Promise.all(items.map((item) => placeOf(item, signal).catch((error) => ({ gone: error.status }))));
  const gist = ({ item, unverified, gone }) => JSON.stringify([item?.picture, item?.modified, item?.size_mm, item?.volume_mm3, unverified, gone]);
  const first = look();
  return async () => {
    const [before, now] = await Promise.all([first, look()]);
    await pointerIsUp();
    const hasNoAnswer = now.some((place) => !place.item && !place.gone);
    if (hasNoAnswer) checkedAt = null;
    if (signal.aborted || hasNoAnswer) return;
    if (String(before.map(gist)) !== String(now.map(gist))) {
      shown = null;
      showDetail();
    } else if (about && now.at(-1).item) {
      about.checkPlaces(now.at(-1).item);
    }
  };
}

async function open(signal, page) {
  const [id, own] = [state().get("item"), state().get("own")];
  let trouble;
  const beside = partner(signal).catch((error) => {
    trouble = error.message;
  });
  const [subject, other] = await Promise.all([id ? itemSubject(id, signal) : uploadSubject(own, signal), beside]);
  signal.throwIfAborted();
  const asHit = page.then(() => (state().has("with") ? null : itemsShown().find((item) => item.id === id)));
  const subjects = [other, subject].filter(Boolean);
  stage = createStage(captioned(subjects), asHit, signal);
  const about = subject.item && aboutItem(subject.item, signal);
  checkFiles = watcherOf(subjects.map((each) => each.item).filter(Boolean), about, signal);
  const notes = [trouble && `It is shown alone. ${trouble}`, other?.notes.length && `${other.name}: ${other.notes.join("; ")}.`];
  $("#detail-name").textContent = subject.name;
  fill($("#detail-body"), stage.element, el("div", { class: "about" }, notes.map((note) => note && el("p", { class: "notice" }, note)), stage.verdict, about?.element ?? el("div", {}, aboutUpload(subject.upload))));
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
  const version = `${index.finishedChanges} ${index.doubts}`;
  const isOutdated = checkedAt !== version;
  checkedAt = version;
  if (wanted === shown) return isOutdated && checkFiles?.();
  [shown, checkFiles] = [wanted, null];
  controller?.abort();
  if (!wanted) {
    forgetSection();
    return dialog.close();
  }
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
