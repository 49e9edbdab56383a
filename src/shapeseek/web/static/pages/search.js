// The results of a search, or with no query the items in an order.

import { FILTERS, NEW_LIST, go, link, state, valuesOf } from "../base/address.js";
import { json, request, url } from "../base/api.js";
import { $, button, el, fill } from "../base/dom.js";
import { index } from "../base/status.js";
import { count, number } from "../base/words.js";
import { card } from "../cards.js";
import { markButtons, pauseInMarking, showMarksOnCards } from "../search/marks.js";
import { dropWhatIsGone, isSearching } from "../search/query.js";

const PAGE = 24;
const MOST_A_REQUEST = 1000;
const MOST_SHOWN = 5000;
const [LEAST_FIT, FEW] = [0.1, 6];
const QUERY = ["text", "id", "upload", "partial"];
const MARKS = ["like", "unlike"];
const ORDERS = { closest: "Closest fit", path: "Folder and name", newest: "Newest first", largest: "Largest first", smallest: "Smallest first" };

const [summary, notes, grid, footer] = ["summary", "notes", "grid", "footer"].map((name) => el("div", { class: name }));
let [shown, cards, listing] = [[], new Map(), {}];
/** After "Show more", the place of the card that gets the keyboard. */
let firstNew = null;

const whole = (name, usual, most) => Math.min(Math.max(parseInt(state().get(name)) || usual, usual), most);
const wanted = () => whole("k", PAGE, isSearching() ? MOST_A_REQUEST : MOST_SHOWN);
const start = () => (isSearching() ? 0 : whole("from", 0, 10 ** 9));

function orders() {
  const hasMeasures = state().get("size") || state().get("hole");
  return Object.keys(ORDERS).filter((name) => hasMeasures || name !== "closest");
}
const order = () => orders().find((name) => name === state().get("order")) ?? orders()[0];

async function search(signal) {
  const answer = await json(url("search", { ...valuesOf([...QUERY, ...MARKS, ...FILTERS]), k: wanted(), stacked: true }), { signal });
  // A search for a piece fills its list with models that have next to nothing of it.
  const items = answer.hits.filter((hit, place) => !state().has("partial") || hit.relation || hit.unverified || hit.score >= LEAST_FIT || (answer.weak && place < FEW));
  return { ...answer, items };
}

/** It fetches only what it does not have yet. */
async function browse(signal) {
  const [asked, from, size] = [{ ...valuesOf(FILTERS), order: order() }, start(), wanted()];
  const key = JSON.stringify([asked, from, index.changes]);
  let { items, total } = listing.key === key ? listing : { items: [], total: Infinity };
  while (items.length < Math.min(size, total - from)) {
    const k = Math.min(size - items.length, MOST_A_REQUEST);
    const response = await request(url("items", { ...asked, offset: from + items.length, k }), { signal });
    const page = await response.json();
    [items, total] = [[...items, ...page], Number(response.headers.get("X-Total-Count"))];
    if (page.length < k) break;
  }
  listing = { key, items, total };
  // While the index changes, an item can be on two pages.
  return { items: [...new Map(items.slice(0, size).map((item) => [item.id, item])).values()], total, notes: [] };
}

function whyEmpty() {
  const { status } = index;
  if (status?.items === 0 && !status.indexing && status.sources.every((source) => source.refreshed)) {
    return "Nothing to show. Add models with: shapeseek index FOLDER";
  }
  if (status?.items === 0 || status?.stage === "Measuring") {
    return "Nothing yet. Your files appear as they are measured; the very first run takes a minute to start.";
  }
  if (FILTERS.some((name) => state().get(name))) return "Nothing matches. Try loosening the filters.";
  if (/\d(\s*[x×*]\s*[\d.,]+){2}/i.test(state().get("text"))) return "Nothing has that size. Under Filters, the longest side can be given a range.";
  return state().get("text") ? "Nothing matches. Try other words." : "Nothing matches.";
}

function notesOf({ items, notes: said, weak }) {
  const isPartial = state().has("partial");
  const weakness = isPartial ? "No model was found to hold this piece. These fit it best." : "Nothing is a good match. These are only the nearest.";
  const lines = [...said, items.length ? weak && weakness : whyEmpty()].filter(Boolean);
  return lines.map((line) => {
    const mayBeAPiece = !isPartial && /^The query's file: .*(truncated|cut short)/.test(line);
    const asAPiece = { partial: "true", text: null, like: null, unlike: null, ...NEW_LIST };
    return el("p", { class: "notice" }, line, mayBeAPiece && [" ", link(asAPiece, {}, "Search for what is left of it as a piece.")]);
  });
}

function summaryOf({ items, total }) {
  if (!items.length) return [];
  const holders = items.filter((hit) => hit.relation).length;
  if (state().has("partial") && holders) {
    const unverified = items.filter((hit) => hit.unverified).length;
    const hasOthers = holders + unverified < items.length;
    const atLeast = !hasOthers && items.length >= wanted() ? "At least " : "";
    const sentences = [
      `${atLeast}${count(holders, "model")} ${holders === 1 ? "holds" : "hold"} the piece.`,
      unverified > 0 && `${number(unverified)} could not be verified.`,
      hasOthers && "The others fit it only in part.",
    ];
    return el("p", { role: "status" }, sentences.filter(Boolean).join(" "));
  }
  if (isSearching()) return el("p", { role: "status" }, items.length < wanted() ? count(items.length, "result") : `The best ${count(items.length, "result")}`);
  const options = orders().map((name) => el("option", { value: name, selected: name === order() }, ORDERS[name]));
  const select = el("select", { "data-key": "order", onchange: () => go({ order: select.value, ...NEW_LIST }) }, options);
  return [el("p", { role: "status" }, positionOf(items, total)), el("label", {}, "Order ", select)];
}

function positionOf(items, total) {
  const from = start() ? `${number(start() + 1)} to ` : "";
  return `${from}${number(start() + items.length)} of ${count(total, "item")}`;
}

function footerOf({ items, total }) {
  const [from, size] = [start(), items.length];
  const hasMore = isSearching() ? size >= wanted() : from + size < total;
  const isFull = size >= (isSearching() ? MOST_A_REQUEST : MOST_SHOWN);
  const jump = (text, to) => link({ ...NEW_LIST, from: to || null }, { class: "button", "data-key": text }, text);
  const showMore = () => {
    firstNew = size;
    go({ k: size + Math.min(Math.max(size, 2 * PAGE), 20 * PAGE) }, { amend: true });
  };
  const browsing = !isSearching() && [
    from > 0 && [jump("To the start", 0), jump("Earlier", Math.max(Math.min(from, total) - PAGE, 0))],
    hasMore && isFull && jump("Later", from + size),
    total - from - size > 2 * PAGE && jump("To the end", total - PAGE),
  ];
  return [
    el("div", { class: "actions" }, hasMore && !isFull && button("Show more", showMore, { class: "more", "data-key": "more" }), browsing),
    !isSearching() && size > 0 && el("p", { class: "hint" }, positionOf(items, total)),
    isSearching() && isFull && el("p", { class: "hint" }, `A search shows its best ${number(MOST_A_REQUEST)}. Narrow it with a filter to see others.`),
    items.some((item) => item.unit === "assumed") && el("p", { class: "hint" }, "A size with ? is from a file that names no unit, so millimetres are assumed."),
  ];
}

function draw(answer) {
  const canBeMarked = isSearching() && !state().has("partial");
  const before = cards;
  cards = new Map(
    answer.items.map((item) => {
      const key = JSON.stringify([item, canBeMarked]);
      return [key, before.get(key) ?? card(item, canBeMarked && markButtons(item))];
    }),
  );
  shown = answer.items;
  fill($("#results"), notes, summary, grid, footer);
  fill(notes, notesOf(answer));
  fill(summary, summaryOf(answer));
  fill(grid, [...cards.values()]);
  fill(footer, footerOf(answer));
  showMarksOnCards();
  if (firstNew !== null) (grid.children[firstNew] ?? grid.lastChild)?.querySelector("a").focus({ preventScroll: true });
  firstNew = null;
}

export const searchPage = {
  content: $("#results"),
  place: () => valuesOf([...QUERY, ...FILTERS, "order", "from"]),
  details: () => valuesOf([...MARKS, "k"]),
  version: () => ({ ...index, why: whyEmpty() }),
  // A listing fills as files come in, but results keep their places until a run has ended.
  whatMatters({ changes, finishedChanges, doubts, why }) {
    if (!shown.length) return [changes, why];
    if (!isSearching()) return changes;
    return [finishedChanges, shown.some((hit) => hit.relation || hit.unverified) && doubts];
  },
  ready: pauseInMarking,
  items: () => shown,
  async load(signal) {
    try {
      const answer = await (isSearching() ? search(signal) : browse(signal));
      return () => draw(answer);
    } catch (error) {
      firstNew = null;
      if (error.status) await dropWhatIsGone();
      throw error;
    }
  },
};
