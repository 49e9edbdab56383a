// Some of the items on a grid, similar ones together.

import { link, valuesOf } from "../base/address.js";
import { json, pictureOf, url } from "../base/api.js";
import { $, el, fill, tile } from "../base/dom.js";
import { index } from "../base/status.js";
import { count } from "../base/words.js";
import { collectionChoice } from "./collections.js";

const MOST = 500;
let shown = [];

function draw(cells) {
  const grid = el("div", { class: "map" });
  const columns = Math.max(0, ...cells.map((cell) => cell.column)) + 1;
  grid.style.gridTemplateColumns = `repeat(${columns}, minmax(36px, 110px))`;
  for (const { item, column, row } of cells.sort((a, b) => a.row - b.row || a.column - b.column)) {
    const attributes = { "data-item": item.id, "data-key": item.id, title: item.name, "aria-label": item.name };
    const cell = link({ item: item.id }, attributes, tile(pictureOf(item)));
    cell.style.gridArea = `${row + 1} / ${column + 1}`;
    grid.append(cell);
  }
  shown = cells.map((cell) => cell.item);
  const frame = el("div", { class: "map-frame" }, grid);
  const sample = cells.length === MOST ? ", a sample" : "";
  const hint = cells.length ? `${count(cells.length, "shape")}${sample}. Similar ones lie together.` : "The map shows items once they have their looks.";
  fill(mapPage.content, el("div", { class: "summary" }, el("p", {}, hint), collectionChoice()), cells.length > 0 && frame);
  // Its corners are often empty.
  frame.scrollLeft = (frame.scrollWidth - frame.clientWidth) / 2;
}

export const mapPage = {
  content: $("#map-page"),
  place: () => valuesOf(["collection"]),
  version: () => index.finishedChanges,
  items: () => shown,
  async load(signal) {
    const cells = await json(url("map", valuesOf(["collection"])), { signal });
    return () => draw(cells);
  },
};
