// An item as a card, with what tells it from the others.

import { NEW_LIST, NEW_SEARCH, link } from "./base/address.js";
import { pictureOf } from "./base/api.js";
import { el, tile } from "./base/dom.js";
import { count, day, fileName, millimetres, percent, rounded } from "./base/words.js";

const BADGES = { "part of": "holds the query", contains: "is in the query", reference: "keeper" };

export const moreLike = (id) => ({ ...NEW_SEARCH, id });
export const inFolder = (item) => ({ view: null, folder: item.folder, ...NEW_LIST });

export function badge(relation) {
  return relation && el("span", { class: "relation", "data-relation": relation }, BADGES[relation] ?? relation);
}

/** What the words for a comparison add to its badge. */
export const beyond = (relation, text) => text.replace(new RegExp(`^${relation}(, | |$)`), "");

/** A name or a path that may break after its signs, and is never cut off. */
export const breakable = (text) => text.split(/(?<=[/\\_])/).map((piece) => [piece, el("wbr")]);

/** What a badge leaves unsaid. */
function measures(hit) {
  if (hit.unverified) return hit.unverified;
  if (!hit.relation || hit.verdict === "the query itself") return hit.verdict;
  return [
    hit.relation === "near" && `up to about ${millimetres(hit.deviation_mm, 2)} apart`,
    hit.relation in BADGES && `${percent(hit.overlap)} shared`,
    hit.mirrored && hit.relation !== "mirrored" && "mirrored",
    hit.scale !== 1 && `scaled by ${rounded(hit.scale)}`,
  ].filter(Boolean).join(", ");
}

export function card(item, marks) {
  const key = (role) => `${item.id} ${role}`;
  const line = (...children) => children[0] && el("p", { class: "meta" }, ...children);
  const opener = link(
    { item: item.id },
    { class: "opener", "data-item": item.id, "data-key": key("open") },
    tile(pictureOf(item)),
    el("span", { class: "name" }, breakable(item.name)),
    badge(item.unverified ? "not verified" : item.relation),
    item.score !== undefined && el("span", { class: "score", title: "Larger is closer, within this search" }, item.score.toFixed(2).replace("-0.00", "0.00")),
  );
  const besideNamesakes = item.distinction ? [item.volume_mm3 && `${rounded(item.volume_mm3, 5)} mm³`, day(item.modified)] : [];
  return el(
    "article",
    { class: item.places > 1 && marks ? "card stack" : "card" },
    opener,
    line(measures(item)),
    line(item.folder && link(inFolder(item), { class: "folder", title: "Only this folder", "data-key": key("folder") }, breakable(item.short_folder))),
    line(item.size_text || item.format),
    line(besideNamesakes.filter(Boolean).join(" · ")),
    line(item.parent && "Part of ", link({ item: item.parent }, { "data-key": key("parent") }, breakable(fileName(item)))),
    line(item.parts > 0 && link({ item: item.id }, { "data-key": key("parts") }, count(item.parts, "part"))),
    line(item.places > 1 && link({ item: item.id }, { "data-key": key("places") }, `Indexed in ${count(item.places, "place")}`)),
    line(item.notes.length > 0 && el("span", { class: "caution" }, item.notes[0])),
    el("div", { class: "row" }, link(moreLike(item.id), { "data-key": key("more") }, "More like this"), marks),
  );
}
