// What a comparison found, in words, with the key to its colours.

import { definitions, el } from "../base/dom.js";
import { millimetres, percent, rounded, sentence } from "../base/words.js";
import { badge, beyond } from "../cards.js";

const EXACT = ["same bytes", "same shape", "scaled", "mirrored"];

export const isPiece = (found) => ["part of", "contains"].includes(found.relation);

/** Shapes with next to nothing in common are better seen each upright than forced onto one another. */
export const isWorthAligning = (found) => found.relation !== "different" || found.overlap >= 0.3;

function keyOf(found, [first, second]) {
  const entry = (kind, text) => el("li", {}, el("span", { class: `swatch ${kind}` }), text);
  if (isPiece(found)) return el("ul", { class: "key" }, entry("fits", "Where the piece fits"), entry("removed", "Where it sticks out"));
  const hasChanges = !EXACT.includes(found.relation);
  return hasChanges && el("ul", { class: "key" }, entry("removed", `Removed: only in ${first}`), entry("added", `Added: only in ${second}`));
}

function volumes({ volumes_mm3: [before, after] }) {
  if (!before || !after) return null;
  const change = rounded(before, 5) === rounded(after, 5) ? "" : ` (${after > before ? "+" : "−"}${rounded(100 * Math.abs(after / before - 1), 2)}%)`;
  return `${rounded(before, 5)} → ${rounded(after, 5)} mm³${change}`;
}

/** `roles` are how the two are called, such as "the query". */
export function verdictOf(found, roles) {
  if (!isWorthAligning(found)) return [el("p", {}, badge("different"), " They share too little to be aligned, so each is shown upright and fills its pane.")];
  const rest = beyond(found.relation, found.text);
  const asShown = [found.mirrored && "mirrored", found.scale !== 1 && "scaled"].filter(Boolean).join(" and ");
  const words = { "part of": `${sentence(roles[1])} holds ${roles[0]}`, contains: `${sentence(roles[0])} holds ${roles[1]}` }[found.relation];
  return [
    el("p", {}, words ? el("strong", {}, words) : badge(found.relation), rest && ` ${words ? "· " : ""}${rest}`),
    keyOf(found, roles),
    definitions([
      ["Deviation", found.relation !== "same bytes" && millimetres(found.deviation_mm < 5e-5 ? 0 : found.deviation_mm, 3)],
      ["Shared", !EXACT.includes(found.relation) && `${percent(found.shared[0])} of ${roles[0]}, ${percent(found.shared[1])} of ${roles[1]}`],
      ["Volume", !isPiece(found) && volumes(found)],
    ]),
    asShown && el("p", { class: "hint" }, `${sentence(roles[0])} is shown ${asShown} to fit.`),
  ];
}
