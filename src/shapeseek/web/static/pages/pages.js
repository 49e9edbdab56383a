// Keeps the page that the address names up to date. A page that is left keeps what it shows. Each has:
//   content       its element
//   place()       what makes it another list, which starts at the top
//   details()     what else in the address it depends on
//   version()     what else may outdate it
//   whatMatters(version)  the part of that which does so now
//   isPerishable  whether it must ask again on each visit
//   ready()       what to wait for before it asks
//   load(signal, isNewPlace)  which asks, and gives a function that draws
//   items()       the items that it shows

import { state } from "../base/address.js";
import { alertOf } from "../base/alerts.js";
import { button, el, fill, pointerIsUp } from "../base/dom.js";
import { arrive, isAt, leave } from "../base/scrolling.js";
import { duplicatesPage } from "./duplicates.js";
import { mapPage } from "./map.js";
import { searchPage } from "./search.js";
import { statusPage } from "./status.js";

const PAGES = new Map(Object.entries({ search: searchPage, map: mapPage, duplicates: duplicatesPage, status: statusPage }));
/** For each page, what it shows or has failed to: its place, question and version. */
const shown = new Map();
let loading = null;

export const pageName = () => (PAGES.has(state().get("view")) ? state().get("view") : "search");
export const itemsShown = () => PAGES.get(pageName()).items?.() ?? [];

/** Resolves when the page is drawn, or has failed. */
export function showPage(returning) {
  const page = PAGES.get(pageName());
  const place = JSON.stringify([pageName(), page.place()]);
  const asked = { place, question: place + JSON.stringify(page.details?.()), version: page.version() };
  // A new version alone must not start it again, or nothing would arrive while the index keeps changing.
  if (loading?.question === asked.question) return loading.done;
  loading?.controller.abort();
  loading = null;
  const [before, isNewPlace] = [shown.get(page), !isAt(place)];
  if (isNewPlace) leave();
  for (const other of PAGES.values()) other.content.closest("main > section").hidden = other !== page;
  const mattering = ({ version }) => JSON.stringify(page.whatMatters?.(version) ?? version);
  const isCurrent = before?.question === asked.question && mattering(before) === mattering(asked);
  if (isCurrent && !(isNewPlace && (page.isPerishable || before.hasFailed))) {
    page.content.removeAttribute("aria-busy");
    return arrive(place, returning);
  }
  loading = { ...asked, controller: new AbortController() };
  loading.done = load(page, asked, loading.controller.signal, isNewPlace, returning);
  return loading.done;
}

async function load(page, asked, signal, isNewPlace, returning) {
  const isAskedFor = isNewPlace || shown.get(page)?.question !== asked.question;
  let [draw, hasFailed] = [null, false];
  try {
    if (!isNewPlace) await page.ready?.();
    signal.throwIfAborted();
    if (isAskedFor) page.content.ariaBusy = "true";
    draw = await page.load(signal, isNewPlace);
  } catch (error) {
    hasFailed = true;
    draw = () => {
      // A list that was only to grow, or to be refreshed, is still of use.
      if (isNewPlace || page.isPerishable || page.content.querySelector(".failure")) showFailure(page, error);
      else if (isAskedFor) alertOf(error.message);
    };
  }
  await pointerIsUp();
  if (signal.aborted) return;
  loading = null;
  draw();
  shown.set(page, { ...asked, hasFailed });
  page.content.removeAttribute("aria-busy");
  arrive(asked.place, returning);
}

function showFailure(page, error) {
  const again = button("Try again", () => forgetFailures());
  fill(page.content, el("div", { class: "notice failure", role: "alert" }, el("span", {}, error.message), again));
}

/** Have whatever failed ask again. */
export function forgetFailures() {
  for (const [page, { hasFailed }] of shown) if (hasFailed) shown.delete(page);
  return showPage(false);
}
