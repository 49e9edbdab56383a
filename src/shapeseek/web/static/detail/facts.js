// What is known of an item, what can be done with it, and its parts and copies.

import { link } from "../base/address.js";
import { alertOf } from "../base/alerts.js";
import { json, pictureOf, request, urlOf } from "../base/api.js";
import { button, definitions, el, fill, tile } from "../base/dom.js";
import { count, fileName, moment, number, rounded, whereIs } from "../base/words.js";
import { badge, breakable, inFolder, moreLike } from "../cards.js";

const STEP = 100;
const MOST_PLACES = 1000;
const NO_UNIT = " (the file names no unit)";

function measuresOf({ volume_mm3: volume, holes_mm: diameters, hole_counts: counts }) {
  const holes = diameters.map((diameter, place) => `${counts[place]}\u00a0×\u00a0${rounded(diameter, 3)}\u00a0mm`);
  return [["Volume", volume && `${rounded(volume, 5)} mm³`], ["Holes", holes.join(", ")]];
}

export function aboutUpload(upload) {
  const sides = upload.box_mm?.map((side) => rounded(side, 3)).join(" x ");
  const size = sides && `${sides} mm${upload.unit === "assumed" ? NO_UNIT : ""}`;
  return definitions([["Size", size], ...measuresOf(upload), ["Notes", upload.notes.join("; ")], ["Held", "In memory, until the server stops"]]);
}

function factsOf(item) {
  const parent = item.parent && [link({ item: item.parent }, {}, breakable(fileName(item))), item.count > 1 && `, ${item.count} times`];
  return definitions([
    ["Part of", parent],
    ["Size", item.size_text.replace("?", NO_UNIT)],
    ...measuresOf(item),
    ["Where", item.path && link(inFolder(item), { title: "Only this folder" }, breakable(whereIs(item)))],
    ["Saved", moment(item.modified)],
    ["Collection", item.collection],
    ["Id", item.id],
    ["Notes", item.notes.join("; ")],
  ]);
}

/** A link's download shows no cause when it fails, so the page asks too. */
function tellOfRefusal(event) {
  request(event.currentTarget.href).then((response) => response.body.cancel(), (error) => alertOf(error.message));
}

function downloads(item) {
  const mayBeRefused = item.format === "gltf"; // for a buffer that is named like a document
  const download = (id, text) => el("a", { class: "button", href: urlOf("downloads", id), download: true, onclick: mayBeRefused && tellOfRefusal }, text);
  if (item.parent) return [download(item.id, "Download this part"), download(item.parent, "Download the whole")];
  return item.path && download(item.id, "Download");
}

function entry(item, name, ...lines) {
  const words = el("span", {}, el("span", { class: "name" }, breakable(name)), lines.map((line) => el("span", { class: "meta" }, line)));
  return el("li", {}, link({ item: item.id }, { "data-key": item.id }, tile(pictureOf(item)), words));
}

/** Fills a section with a list that is fetched, and grows on request. It keeps the length that it has. */
function growing(section, title, total, fetched, signal) {
  async function show(size) {
    try {
      const entries = await fetched(size);
      const more = entries.length >= size && size < total && button("Show more", () => show(size + STEP), { class: "plain", "data-key": title });
      fill(section, el("h3", {}, title), el("ul", {}, entries), more);
    } catch (error) {
      if (!signal.aborted) fill(section, el("h3", {}, title), el("p", { class: "notice" }, error.message));
    }
  }
  show(Math.max(STEP, section.querySelectorAll("li").length));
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
  return item.parts > 0 && growing(el("section", { class: "related" }), count(item.parts, "part"), item.parts, fetched, signal);
}

/** Each is called the same only after its file, and this item's, was checked. */
function showPlaces(section, item, signal) {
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
  section.hidden = item.places < 2;
  if (!section.hidden) growing(section, title, Math.min(item.places, MOST_PLACES), fetched, signal);
}

/** The item as the index has it now, and why its file is `unverified`, if it is. */
export const placeOf = async (item, signal) => (await json(urlOf("places", item.id, { k: 1 }), { signal }))[0];

export function aboutItem(item, signal) {
  const more = link(moreLike(item.id), { class: "button primary" }, "More like this");
  const actions = el("div", { class: "actions" }, more, downloads(item));
  // A download that fails shows no cause, so one that would is not offered.
  function withdraw({ unverified }) {
    if (!unverified) return;
    const isThere = unverified.startsWith("it has changed") && item.format !== "photos";
    const asItIs = isThere && el("a", { class: "button", href: urlOf("originals", item.id), download: true }, "Download the file as it is now");
    fill(actions, more, asItIs, el("p", { class: "notice" }, `Its file cannot be downloaded as it was indexed: ${unverified}.`));
  }
  // The stage tells of any failure.
  if (item.path) placeOf(item, signal).then(withdraw, () => {});
  const places = el("section", { class: "related" });
  const checkPlaces = (itemNow) => showPlaces(places, itemNow, signal);
  checkPlaces(item);
  return { element: el("div", {}, actions, factsOf(item), partsOf(item, signal), places), checkPlaces };
}
