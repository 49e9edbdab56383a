// The four pages. Each returns the elements to show, and perhaps a notice.

import { address, api, count, definitions, el, link, moreLike, state, tile, whereIs } from "./common.js";

const PAGE = 24;
const MOST = 1000;

function card(item, lines, marks) {
  const score = item.score !== undefined && el("span", { class: "score", title: "Score" }, item.score.toFixed(2).replace("-0.00", "0.00"));
  const opener = el(
    "a",
    { href: link({ item: item.id }), "data-item": item.id, title: whereIs(item) },
    tile(address("thumbnails", item.id)),
    score,
    el("span", { class: "name" }, item.name),
    ...lines.map((line) => el("span", { class: "meta" }, line)),
  );
  const actions = [el("a", { href: moreLike(item.id) }, "More like this")];
  if (marks) actions.push(mark("like", item, "✓", "Right"), mark("unlike", item, "✕", "Wrong"));
  return el("article", { class: "card" }, opener, el("div", { class: "row" }, ...actions));
}

function mark(kind, item, sign, meaning) {
  const others = (name) => state().getAll(name).filter((id) => id !== item.id);
  const on = state().getAll(kind).includes(item.id);
  const href = link({ like: others("like"), unlike: others("unlike"), [kind]: [...others(kind), !on && item.id] });
  const label = `${meaning}: ${item.name}`;
  return el("a", { href, class: `mark ${on ? "on" : ""}`, title: meaning, "aria-label": label, "data-stay": "" }, sign);
}

function showMore(shown, hasMore) {
  const href = link({ k: Math.min(shown + 2 * PAGE, MOST) });
  return hasMore && shown < MOST && el("a", { class: "button more", href, "data-stay": "" }, "Show more");
}

function request(...dropped) {
  const parameters = state();
  for (const name of ["view", "item", ...dropped]) parameters.delete(name);
  if (!parameters.has("k")) parameters.set("k", PAGE);
  return parameters;
}

async function whyEmpty() {
  const index = await api("api/status");
  if (index.stage === "Measuring" || (!index.items && index.sources.some((source) => !source.refreshed))) {
    return "Nothing yet. Your files appear as they are measured; the very first run takes a minute to start.";
  }
  return index.items ? "Nothing matches. Try other words, or loosen the filters." : "Nothing to show. Add models with: shapeseek index FOLDER";
}

async function search() {
  const parameters = request();
  const searching = ["text", "id", "upload", "like"].some((name) => parameters.get(name));
  const answer = await api(`api/${searching ? "search" : "items"}?${parameters}`);
  const items = searching ? answer.hits : answer;
  const cards = items.map((item) => card(item, [item.size_text || item.format, item.verdict, item.distinction].filter(Boolean), searching));
  const unit = items.some((item) => item.unit === "assumed") && el("p", { class: "hint" }, "A size with ? is from a file that names no unit, so millimetres are assumed.");
  const empty = !items.length && (await whyEmpty());
  return {
    notice: [...(answer.notes ?? []), answer.weak && "Nothing is a good match. These are only the nearest."].filter(Boolean).join(" ") || empty,
    elements: [el("div", { class: "grid" }, ...cards), showMore(items.length, items.length >= +parameters.get("k")), unit],
  };
}

async function map() {
  const cells = await api(`api/map?${request("k")}`);
  const grid = el("div", { class: "map" });
  const columns = Math.max(0, ...cells.map((cell) => cell.column)) + 1;
  grid.style.gridTemplateColumns = `repeat(${columns}, minmax(36px, 1fr))`;
  for (const { item, column, row } of cells) {
    const attributes = { href: link({ item: item.id }), "data-item": item.id, title: item.name, "aria-label": item.name };
    const cell = el("a", attributes, tile(address("thumbnails", item.id)));
    cell.style.gridArea = `${row + 1} / ${column + 1}`;
    grid.append(cell);
  }
  const hint = `${count(cells.length, "shape")}${cells.length === 500 ? ", a sample" : ""}. Similar ones lie together.`;
  return { elements: [el("p", { class: "hint" }, hint), el("div", { class: "map-frame" }, grid)] };
}

async function duplicates() {
  const { groups, total } = await api(`api/duplicates?${request()}`);
  const sections = groups.map((group) => {
    const cards = group.items.slice(0, 100).map((item) => card(item, [item.relation, item.advice, item.size_text, whereIs(item)]));
    const title = el("h2", {}, `${group.kind} · ${count(group.items.length, "item")}`);
    return el("section", { class: "group" }, title, el("div", { class: "grid" }, ...cards));
  });
  const hint = total ? `${count(total, "group")}, checked by aligning the geometry. Nothing is ever deleted.` : "No duplicates.";
  return { elements: [el("p", { class: "hint" }, hint), ...sections, showMore(groups.length, groups.length < total)] };
}

async function status() {
  const index = await api("api/status");
  const collections = Object.entries(index.collections).map(([name, items]) => [name, count(items, "item")]);
  const facts = [["Recipe", index.recipe], ["Formats", index.formats.join(", ")]];
  const failures = definitions(index.failures.map((failure) => [failure.location, failure.cause]));
  const panel = (kind, title, body) => el("section", { class: `panel ${kind}` }, el("h2", {}, title), body);
  const sources = index.sources.map((source) => [
    source.path,
    `${count(source.items, "item")} in ${source.collection}${source.out_of_reach ? `; ${source.out_of_reach} out of reach` : ""}`,
  ]);
  const counts = (table, suffix) => Object.entries(table).map(([reason, number]) => [reason + suffix, number.toLocaleString("en")]);
  const leftOut = [...counts(index.unsupported, " (not read)"), ...counts(index.passed_over, "")];
  return {
    notice: index.notes.join(" "),
    elements: [
      panel("", count(index.items, "item"), definitions(facts)),
      panel("", "Collections", definitions(collections)),
      sources.length && panel("", "Sources", definitions(sources)),
      leftOut.length && panel("", "Passed over", definitions(leftOut)),
      panel("failures", index.failed ? `${count(index.failed, "file")} could not be indexed` : "No failures", failures),
    ],
  };
}

export const views = new Map(Object.entries({ search, map, duplicates, status }));
