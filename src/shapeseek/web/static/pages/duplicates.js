// Groups of duplicates, with why each file is kept or spare.

import { go, link, state, valuesOf } from "../base/address.js";
import { alertOf, busyWith } from "../base/alerts.js";
import { json, pictureOf, request, url } from "../base/api.js";
import { $, button, definitions, el, fill, tile } from "../base/dom.js";
import { doubtFiles, index } from "../base/status.js";
import { count, day, fileSize, number, sentence } from "../base/words.js";
import { badge, beyond, breakable } from "../cards.js";
import { collectionChoice } from "./collections.js";

const KINDS = ["same bytes", "same shape", "scaled", "mirrored", "near"];
const [PAGE, MOST_A_REQUEST, FIRST_OF_A_GROUP] = [25, 1000, 12];
const [controls, progress, body] = [el("div", { class: "summary" }), el("div", { class: "working" }), el("div", { class: "groups" })];
const question = () => valuesOf(["collection", "kind"]);
const wanted = () => Math.max(parseInt(state().get("groups")) || 0, PAGE);
let [firstNew, drawn] = [null, null];

async function fetched(values, signal) {
  for (;;) {
    const answer = await json(url("duplicates", { ...question(), ...valuesOf(["whole"]), most: FIRST_OF_A_GROUP, spare_first: true, wait: 0.7, ...values }), { signal });
    if (answer.groups) return answer;
    // The groups that show may be out of date, and their advice must not stand meanwhile. They keep their place.
    showProgress(answer);
  }
}

function showProgress({ done, total }) {
  const bar = el("progress", { "aria-label": "Comparing", ...(total && { value: done, max: total }) });
  const steps = total ? `: ${number(done)} of ${number(total)}` : "…";
  const text = `Checking the files and aligning their shapes${steps}`;
  fill(progress, el("div", { class: "panel" }, el("p", {}, text), bar, el("p", { class: "hint" }, "It goes on if you leave this page.")));
  body.inert = true;
}

function drawControls() {
  const kindBox = (kind) => {
    const chosen = () => KINDS.filter((other) => state().getAll("kind").includes(other) !== (other === kind));
    const pressed = String(state().getAll("kind").includes(kind));
    return button(sentence(kind), () => go({ kind: chosen(), groups: null }), { class: "tick", "aria-pressed": pressed, "data-key": kind });
  };
  const all = button("All kinds", () => go({ kind: null, groups: null }), { "aria-pressed": String(!state().has("kind")), "data-key": "all" });
  fill(controls, el("div", { class: "choices", role: "group", "aria-label": "Kinds" }, all, KINDS.map(kindBox)), collectionChoice());
  fill(duplicatesPage.content, controls, progress, body);
}

async function downloadSpare() {
  const controller = new AbortController();
  const done = busyWith("Hashing the files once more…", () => controller.abort());
  try {
    const response = await request(url("duplicates/spare", question()), { signal: controller.signal });
    const href = URL.createObjectURL(await response.blob());
    el("a", { href, download: "spare.txt" }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    const leftOut = Number(response.headers.get("X-Left-Out"));
    if (leftOut) alertOf(`The list leaves out ${count(leftOut, "file")} with a control character in the name.`);
    // The list is of the files as they are now, and so must the page be.
    doubtFiles();
  } catch (error) {
    if (!controller.signal.aborted) alertOf(error.message);
  } finally {
    done();
  }
}

function row(item, first) {
  const isFirst = item === first;
  const opens = { item: item.id, with: isFirst ? null : (item.keeper ?? first.id) };
  const facts = [item.size_bytes !== null && fileSize(item.size_bytes), day(item.modified), item.size_text];
  return el(
    "li",
    { class: item.spare ? "spare" : "kept" },
    link(opens, { "data-item": item.id, "data-key": item.id, "aria-label": item.name }, tile(pictureOf(item))),
    el("div", { class: "what" },
      el("p", { class: "name" }, breakable(item.name)),
      el("p", { class: "meta" }, breakable(item.folder)),
      el("p", { class: "meta" }, facts.filter(Boolean).join(" · "))),
    el("div", { class: "why" },
      el("p", {}, el("strong", {}, item.spare ? "Spare" : "Keep"), item.reason && `: ${item.reason}`),
      el("p", { class: "meta" }, badge(item.kind), !isFirst && ` ${beyond(item.kind, item.relation)}`)),
    !isFirst && link(opens, { class: "button", "data-key": `compare ${item.id}`, "aria-label": `Compare ${item.name}` }, "Compare"),
  );
}

function groupOf({ kind, items, size, spare_bytes: spareBytes }) {
  const unfold = () => go({ whole: [...state().getAll("whole"), items[0].id].slice(-50) }, { amend: true });
  const title = [sentence(kind), count(size, "item"), spareBytes > 0 && `${fileSize(spareBytes)} spare`].filter(Boolean).join(" · ");
  const rest = size > items.length && button(`Show all ${number(size)}`, unfold, { class: "plain" });
  return el("section", { class: "panel group" }, el("h2", {}, title), el("ul", {}, items.map((item) => row(item, items[0]))), rest);
}

/** Whatever keeps the answer from being the whole truth. */
function caveats({ unchecked, left_out: leftOut, given_up: givenUp }) {
  const { failed, indexing } = index.status ?? {};
  const causes = definitions(leftOut.map(({ location, cause }) => [location, cause]));
  return [
    unchecked > 0 && el("details", { class: "notice", open: unchecked <= 5 }, el("summary", {}, `${count(unchecked, "file")} could not be checked, and may have duplicates.`), causes),
    givenUp > 0 && el("p", { class: "notice" }, `${count(givenUp, "shape")} had so many look-alikes that only the nearest were compared.`),
    failed > 0 && el("p", { class: "hint" }, link({ view: "status" }, {}, `${count(failed, "file")} could not be indexed`), ", and took no part."),
    indexing && el("p", { class: "hint" }, "Indexing is under way, so more may turn up."),
  ];
}

function draw(answer) {
  const { groups, total, spare, spare_bytes: spareBytes, unchecked } = answer;
  const none = `No duplicates${state().has("kind") ? " of these kinds" : ""}${unchecked ? " among the files that could be checked" : ""}.`;
  const found = `${count(total, "group")}, checked by aligning the geometry. ${count(spare, "spare file")}${spare ? `, ${fileSize(spareBytes)}` : ""}. Nothing is ever deleted.`;
  const download = spare > 0 && button("Download the spare list", downloadSpare, { class: "primary", "data-key": "spare" });
  const showMore = () => {
    firstNew = groups.length;
    go({ groups: groups.length + Math.min(groups.length, 10 * PAGE) }, { amend: true });
  };
  const more = groups.length < total && button("Show more", showMore, { class: "more" });
  const key = JSON.stringify([answer, none, index.status?.failed, Boolean(index.status?.indexing)]);
  fill(progress);
  body.inert = false;
  if (key === drawn) return;
  drawn = key;
  fill(
    body,
    el("div", { class: "summary" }, el("p", { role: "status" }, total ? found : none), download),
    caveats(answer),
    groups.map(groupOf),
    total > 0 && el("div", { class: "footer" }, el("div", { class: "actions" }, more), el("p", { class: "hint" }, `${number(groups.length)} of ${count(total, "group")}`)),
  );
  if (firstNew !== null) body.querySelectorAll(".group")[firstNew]?.querySelector("a").focus({ preventScroll: true });
  firstNew = null;
}

export const duplicatesPage = {
  content: $("#duplicates-page"),
  place: question,
  details: () => valuesOf(["groups", "whole"]),
  version: () => [index.finishedChanges, index.status?.failed, index.doubts],
  isPerishable: true,
  async load(signal) {
    drawControls();
    const get = (values) => fetched(values, signal);
    const answer = await get({ k: Math.min(wanted(), MOST_A_REQUEST) });
    while (answer.groups.length < Math.min(wanted(), answer.total)) {
      const { groups, total } = await get({ offset: answer.groups.length, k: Math.min(wanted() - answer.groups.length, MOST_A_REQUEST) });
      Object.assign(answer, { groups: [...answer.groups, ...groups], total });
    }
    return () => draw(answer);
  },
};
