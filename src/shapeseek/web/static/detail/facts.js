// What is known of an item, what can be done with it, and its parts and copies.

import { link } from "../base/address.js";
import { json, pictureOf, urlOf } from "../base/api.js";
import { button, definitions, el, fill, tile } from "../base/dom.js";
import { count, fileName, moment, number, rounded, whereIs } from "../base/words.js";
import { badge, breakable, inFolder, moreLike } from "../cards.js";

const STEP = 100;
const MOST_PLACES = 1000;

function factsOf(item) {
  const holes = item.holes_mm.map((diameter, place) => `${item.hole_counts[place]}\u00a0×\u00a0${rounded(diameter, 3)}\u00a0mm`);
  const parent = item.parent && [link({ item: item.parent }, {}, breakable(fileName(item))), item.count > 1 && `, ${item.count} times`];
  return definitions([
    ["Part of", parent],
    ["Size", item.size_text.replace("?", " (the file names no unit)")],
    ["Volume", item.volume_mm3 && `${rounded(item.volume_mm3, 5)} mm³`],
    ["Holes", holes.join(", ")],
    ["Where", item.path && link(inFolder(item), { title: "Only this folder" }, breakable(whereIs(item)))],
    ["Saved", moment(item.modified)],
    ["Collection", item.collection],
    ["Id", item.id],
    ["Notes", item.notes.join("; ")],
  ]);
}

function downloads(item) {
  const download = (id, text) => el("a", { class: "button", href: urlOf("downloads", id), download: true }, text);
  if (item.parent) return [download(item.id, "Download this part"), download(item.parent, "Download the whole")];
  return item.path && download(item.id, "Download");
}

function entry(item, name, ...lines) {
  const words = el("span", {}, el("span", { class: "name" }, breakable(name)), lines.map((line) => el("span", { class: "meta" }, line)));
  return el("li", {}, link({ item: item.id }, { "data-key": item.id }, tile(pictureOf(item)), words));
}

/** A section whose list is fetched, and grows on request. */
function growing(title, total, fetched, signal) {
  const section = el("section", { class: "related" });
  async function show(size) {
    try {
      const entries = await fetched(size);
      const more = entries.length >= size && size < total && button("Show more", () => show(size + STEP), { class: "plain", "data-key": title });
      fill(section, el("h3", {}, title), el("ul", {}, entries), more);
    } catch (error) {
      if (!signal.aborted) fill(section, el("h3", {}, title), el("p", { class: "notice" }, error.message));
    }
  }
  show(STEP);
  return section;
}

function partsOf(item, signal) {
  let parts = [];
  async function fetched(size) {
    const offset = Math.min(parts.length, size - 1);
    const page = await json(urlOf("parts", item.id, { offset, k: size - offset }), { signal });
    parts = [...parts.slice(0, offset), ...page];
    const facts = (part) => (part.count > 1 ? `${part.size_text} · ${part.count} times` : part.size_text);
    return parts.map((part) => entry(part, part.part_name || `part ${part.part}`, facts(part)));
  }
  return item.parts > 0 && growing(count(item.parts, "part"), item.parts, fetched, signal);
}

/** Each is called the same only after its file, and this item's, was checked. */
function placesOf(item, signal) {
  async function fetched(size) {
    const places = await json(urlOf("places", item.id, { k: size }), { signal });
    const check = ({ item: other, unverified }) => {
      if (unverified) return [badge("not verified"), ` ${unverified}`];
      if (other.id === item.id) return "This one";
      return places[0].unverified ? "As it was indexed" : badge("same bytes");
    };
    return places.map((place) => entry(place.item, place.item.name, breakable(place.item.short_folder), check(place)));
  }
  const title = `Indexed in ${number(item.places)} places`;
  return item.places > 1 && growing(title, Math.min(item.places, MOST_PLACES), fetched, signal);
}

export function aboutItem(item, signal) {
  const more = link(moreLike(item.id), { class: "button primary" }, "More like this");
  const actions = el("div", { class: "actions" }, more, downloads(item));
  // A download that fails shows no cause, so one that would is not offered.
  const checked = item.path && json(urlOf("places", item.id, { k: 1 }), { signal });
  checked?.then(([{ unverified }]) => unverified && fill(actions, more, el("p", { class: "notice" }, `Its file cannot be downloaded: ${unverified}.`)), () => {});
  return [actions, factsOf(item), partsOf(item, signal), placesOf(item, signal)];
}
