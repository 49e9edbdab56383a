// What is written over a pane: its model's sides, and the largest changes.

import { millimetres } from "../base/words.js";

const OFFSET = 14;
const LETTER_WIDTH = 8.4;

export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** Centred on a point, but kept inside the pane if the point is near it. */
function text(pane, [x, y], words, kind) {
  const inside = (value, margin, size) => (Math.abs(value - size / 2) < size / 2 + 40 ? Math.min(Math.max(value, margin), size - margin) : value);
  return svg("text", { class: kind, x: inside(x, (words.length * LETTER_WIDTH) / 2, pane.width), y: inside(y, 9, pane.height) }, words);
}

/** Along the edge of its box that lies farthest out on screen, below the model or else to its right. */
function dimension(pane, body, axis, project) {
  const { low, high, scale = 1, rough } = body;
  const corner = (along, signs) => project([0, 1, 2].map((each) => ((each === axis ? along : signs.shift()) ? high : low)[each]));
  const edges = [[0, 0], [0, 1], [1, 0], [1, 1]].map((signs) => [0, 1].map((along) => corner(along, [...signs])));
  const [[[x0, y0], [x1, y1]]] = edges;
  const length = Math.hypot(x1 - x0, y1 - y0);
  if (length < 6) return [];
  let outward = [(y0 - y1) / length, (x1 - x0) / length];
  if (outward[1] + 1e-3 * outward[0] < 0) outward = outward.map((value) => -value);
  const reach = ([[x, y]]) => x * outward[0] + y * outward[1];
  const edge = edges.reduce((best, other) => (reach(other) > reach(best) ? other : best));
  const out = ([x, y], by) => [x + by * outward[0], y + by * outward[1]];
  const ticks = edge.map((end) => `M${out(end, 3)}L${out(end, OFFSET + 4)}`).join("");
  const words = (rough ? "≈ " : "") + millimetres((high[axis] - low[axis]) / scale, rough ? 2 : 4);
  const middle = [0, 1].map((each) => (edge[0][each] + edge[1][each]) / 2);
  const clearance = OFFSET + 11 + (Math.abs(outward[0]) * words.length * LETTER_WIDTH) / 2.8;
  return [svg("path", { d: `${ticks}M${out(edge[0], OFFSET)}L${out(edge[1], OFFSET)}` }), text(pane, out(middle, clearance), words, "side")];
}

/** The largest come first, and one whose words would cover an earlier one's is left out. */
function spotLabels(pane, spots, project) {
  const places = spots.map(({ at }) => project(at));
  return places.flatMap(([x, y], number) => {
    if (places.slice(0, number).some((other) => Math.abs(other[0] - x) < 70 && Math.abs(other[1] - y) < 36)) return [];
    return [svg("circle", { cx: x, cy: y, r: 9 }), text(pane, [x, y - 20], millimetres(spots[number].mm, 3), "gap")];
  });
}

export function labelsOf(pane, camera, spots, settings) {
  const { x, y, width, height, own } = pane;
  const project = own.length && camera.projection(pane);
  const sides = own.length && settings.dimensions ? [0, 1, 2].flatMap((axis) => dimension(pane, own.at(-1), axis, project)) : [];
  const gaps = own.length && settings.gaps ? spots.filter((spot) => pane.numbers.includes(spot.body)).slice(0, Math.min(width, height) < 300 ? 1 : Infinity) : [];
  return svg("svg", { x, y, width, height }, ...sides, ...spotLabels(pane, gaps, project));
}
