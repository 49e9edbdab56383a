// One item beside the query. The server draws a strip of frames; dragging picks which one shows.

import { address, api, definitions, el, link, moreLike, state, tile, whereIs } from "./common.js";

const ELEVATIONS = [-25, 0, 25, 60];
const SIZE = 400;

function turntable(item, caption) {
  const canvas = el("canvas", { width: SIZE, height: SIZE, tabindex: 0, role: "img" });
  canvas.setAttribute("aria-label", `${item.name}. Drag it, or use the arrow keys, to turn it.`);
  const label = el("figcaption", {}, caption);
  const strips = new Map();
  let [turn, tilt, shown] = [0, 2, new Image()];
  shown.onload = draw;
  shown.src = address("thumbnails", item.id);

  function draw() {
    const elevation = ELEVATIONS[item.format === "photos" ? 2 : Math.round(tilt)];
    if (!strips.has(elevation)) {
      const strip = new Image();
      strip.onload = draw;
      strip.onerror = () => (label.textContent = "Its file cannot be read now, so it cannot be turned.");
      strip.src = `${address("turntables", item.id)}?elevation=${elevation}`;
      strips.set(elevation, strip);
    }
    const wanted = strips.get(elevation);
    if (wanted.complete && wanted.naturalWidth) shown = wanted;
    const side = shown.naturalHeight;
    if (!side) return;
    const frames = Math.round(shown.naturalWidth / side);
    const frame = ((Math.round(turn) % frames) + frames) % frames;
    canvas.getContext("2d").drawImage(shown, frame * side, 0, side, side, 0, 0, SIZE, SIZE);
    Object.assign(canvas.dataset, { frame, frames });
  }

  function move(across, down) {
    turn += across;
    tilt = Math.min(Math.max(tilt + down, 0), ELEVATIONS.length - 1);
    draw();
  }

  let last;
  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    last = event;
  };
  canvas.onpointermove = (event) => {
    if (!canvas.hasPointerCapture(event.pointerId)) return;
    move((event.clientX - last.clientX) / 14, (event.clientY - last.clientY) / 70);
    last = event;
  };
  canvas.onkeydown = (event) => {
    const step = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
    if (!step) return;
    event.preventDefault();
    move(...step);
  };
  return el("figure", {}, el("span", { class: "tile" }, canvas), label);
}

async function queryFigure() {
  const [id, upload] = [state().get("id"), state().get("upload")];
  if (id) return turntable(await api(address("items", id)), "Your query");
  return upload && el("figure", {}, tile(address("uploads", upload)), el("figcaption", {}, "Your query"));
}

export async function detailOf(id) {
  const [item, query] = await Promise.all([api(address("items", id)), queryFigure()]);
  const size = item.size_text.replace("?", " (the file names no unit)");
  const parent = item.parent && el("a", { class: "button", href: link({ item: item.parent }) }, "Whole file");
  const hasFile = item.path && item.format !== "photos";
  const download = hasFile && el("a", { class: "button", href: address("originals", id), download: "" }, "Download");
  const facts = [
    ["Size", size],
    ["Where", whereIs(item)],
    ["Occurs", item.count > 1 && `${item.count} times in its file`],
    ["Collection", item.collection],
    ["Notes", item.notes.join("; ")],
  ];
  return {
    name: item.name,
    elements: [
      el("div", { class: "stages" }, query, turntable(item, "Drag to turn")),
      definitions(facts),
      el("div", { class: "actions" }, parent, download, el("a", { class: "button primary", href: moreLike(id) }, "More like this")),
    ],
  };
}
