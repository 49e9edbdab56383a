// What the index holds, where it came from, and what is not in it.

import { NEW_SEARCH, link } from "../base/address.js";
import { $, definitions, el, fill } from "../base/dom.js";
import { index, refreshStatus } from "../base/status.js";
import { count, moment, number, sentence } from "../base/words.js";
import { breakable } from "../cards.js";

const panel = (title, ...body) => el("section", { class: "panel" }, el("h2", {}, title), body);
const causes = (failures) => el("ul", { class: "causes" }, failures.map(({ location, cause }) => el("li", {}, el("p", {}, breakable(location)), el("p", { class: "meta" }, cause))));

function passedOver({ unsupported, passed_over: others }) {
  const unread = Object.entries(unsupported).map(([suffix, files]) => [`unsupported ${suffix}`, files]);
  return [...unread, ...Object.entries(others)];
}

function sourceOf(source, _, all) {
  const reach = source.out_of_reach > 0 && [`${count(source.out_of_reach, "place")}. Their items are kept.`, causes(source.unreachable)];
  return el(
    "div",
    { class: "source" },
    el("h3", {}, link({ ...NEW_SEARCH, folder: source.path, collection: null }, { "data-key": source.path }, breakable(source.path))),
    definitions([
      ["Holds", `${count(source.items, "item")} in the collection ${source.collection}`],
      ["Last scanned", moment(source.refreshed) || "Not to its end yet"],
      ["Passed over", all.length > 1 && passedOver(source).map(([reason, files]) => `${reason}: ${number(files)}`).join("; ")],
      ["Ignores", source.ignore.join(", ")],
      ["Removed", source.removed.length > 20 ? count(source.removed.length, "path") : source.removed.join(", ")],
      ["Out of reach", reach],
    ]),
  );
}

function draw() {
  const { status, trouble } = index;
  const collections = Object.entries(status.collections).map(([name, items]) => `${name} (${number(items)})`);
  const facts = [["Collections", collections.join(", ")], ["Formats", status.formats.join(", ")], ["Preset", status.recipe]];
  const leftOut = passedOver(status).map(([reason, files]) => [sentence(reason), number(files)]);
  const areCut = status.failed > status.failures.length;
  fill(
    statusPage.content,
    [trouble && `${trouble} This is what it last said.`, ...status.notes].map((note) => note && el("p", { class: "notice" }, note)),
    panel(count(status.items, "item"), definitions(facts)),
    status.sources.length > 0 && panel("Sources", status.sources.map(sourceOf)),
    leftOut.length > 0 && panel("Passed over", el("div", { class: "table" }, leftOut.map((row) => definitions([row])))),
    panel(
      status.failed ? `${count(status.failed, "file")} could not be indexed` : "No failures",
      areCut && el("p", { class: "hint" }, `These are the first ${number(status.failures.length)}. “shapeseek status --json” has them all.`),
      status.failed > 0 && causes(status.failures),
    ),
  );
}

export const statusPage = {
  content: $("#status-page"),
  place: () => ({}),
  version: () => [{ ...index.status, indexing: null }, index.trouble],
  isPerishable: true,
  async load(_, isNewPlace) {
    if (isNewPlace) await refreshStatus();
    if (!index.status) throw new Error(index.trouble);
    return draw;
  },
};
