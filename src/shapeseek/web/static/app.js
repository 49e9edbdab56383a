// Keeps the page in step with its address, and wires up the search bar, uploads and keys.

import { NEW_SEARCH, address, api, count, el, link, state, tile } from "./common.js";
import { detailOf } from "./detail.js";
import { sketchPad } from "./pad.js";
import { views } from "./views.js";

const $ = (selector) => document.querySelector(selector);
const form = $("#search");
const FILTERS = ["collection", "format", "min_size", "max_size", "folder"];
let [shownAddress, turn, known] = [null, 0, null];

function go(href, stay) {
  history.pushState(null, "", href);
  if (!stay && !state().has("item")) scrollTo(0, 0);
  show();
}

function notice(text) {
  $("#notice").textContent = text || "";
  $("#notice").hidden = !text;
}

async function show() {
  const mine = ++turn;
  try {
    // Opening or closing an item leaves the page behind it as it is.
    if (shownAddress !== link({})) await showPage(mine);
    const detail = state().has("item") && (await detailOf(state().get("item")));
    if (mine !== turn) return;
    if (!detail) return $("#detail").close();
    $("#detail-name").textContent = detail.name;
    $("#detail-body").replaceChildren(...detail.elements);
    if (!$("#detail").open) $("#detail").showModal();
  } catch (error) {
    if (mine === turn) notice(error.message);
  } finally {
    if (mine === turn) $("#content").ariaBusy = false;
  }
}

async function showPage(mine) {
  const name = views.has(state().get("view")) ? state().get("view") : "search";
  for (const tab of document.querySelectorAll("nav a")) {
    tab.ariaCurrent = tab.dataset.view === name ? "page" : null;
    tab.href = `?${new URLSearchParams([["view", tab.dataset.view], ...[...state()].filter(([key]) => key === "collection")])}`;
  }
  for (const field of ["text", ...FILTERS]) form.elements[field].value = state().get(field) ?? "";
  if (FILTERS.some((field) => state().get(field))) openFilters(true);
  form.hidden = name !== "search";
  document.title = [state().get("text"), name !== "search" && name, "shapeseek"].filter(Boolean).join(" · ");
  $("#content").ariaBusy = true;
  shownAddress = null;
  notice(name === "duplicates" && "Comparing shapes. In a large library the first look takes a while.");
  const [chipList, page] = await Promise.all([chips(), views.get(name)().catch((error) => ({ notice: error.message }))]);
  if (mine !== turn) return;
  $("#chips").replaceChildren(...chipList);
  $("#content").replaceChildren(...(page.elements ?? []).filter(Boolean));
  notice(page.notice);
  shownAddress = page.elements && link({});
}

async function chips() {
  const chip = (picture, text, without) =>
    el("div", { class: "chip" }, picture && tile(picture), el("span", { class: "name" }, text),
      el("a", { href: link(without), "aria-label": `Remove: ${text}` }, "✕"));
  const [id, uploads] = [state().get("id"), state().getAll("upload")];
  const item = id && (await api(address("items", id)).catch(() => ({ name: id })));
  const [right, wrong] = ["like", "unlike"].map((name) => state().getAll(name).length);
  return [
    item && chip(address("thumbnails", id), `Like ${item.name}`, { id: null }),
    ...uploads.map((token) => chip(address("uploads", token), "Like yours", { upload: uploads.filter((other) => other !== token) })),
    right + wrong && chip(null, `${right} marked right, ${wrong} wrong`, { like: null, unlike: null }),
    form.hidden && state().get("collection") && chip(null, `In ${state().get("collection")}`, { collection: null }),
  ].filter(Boolean);
}

async function upload(files, sketch) {
  if (!files.length) return;
  notice(`Reading ${files.length > 1 ? count(files.length, "file") : files[0].name}…`);
  try {
    if (files.length > 8) throw new Error("Choose one model, or up to 8 photos of one object.");
    const send = (file) => api(`api/uploads?${new URLSearchParams({ name: file.name, ...(sketch && { sketch }) })}`, { method: "POST", body: file });
    const answers = await Promise.all([...files].map(send));
    go(link({ ...NEW_SEARCH, upload: answers.map((answer) => answer.upload) }));
  } catch (error) {
    notice(error.message);
  }
}

function openFilters(open) {
  $("#filters").hidden = !open;
  $("#show-filters").ariaExpanded = open;
}

function offer(select, values) {
  if (select.length === values.length + 1) return;
  select.replaceChildren(new Option("All", ""), ...values.map((value) => new Option(value, value)));
  select.value = state().get(select.name) ?? "";
}

const hasUnsentText = () => ["text", ...FILTERS].some((field) => form.elements[field].value !== (state().get(field) ?? ""));

async function watchStatus() {
  const index = await api("api/status").catch(() => null);
  setTimeout(watchStatus, index?.indexing || !index?.items ? 1500 : 5000);
  if (!index) return;
  offer(form.elements.collection, Object.keys(index.collections));
  offer(form.elements.format, index.formats);
  form.elements.text.placeholder = index.words && index.unencoded < index.items
    ? `Name or describe a shape among ${count(index.items, "item")}`
    : `Find a name among ${count(index.items, "item")}`;
  Object.assign($("#status-badge"), { hidden: !index.failed, textContent: index.failed });
  $("#indexing").hidden = !index.indexing;
  if (index.indexing) {
    const [value, max] = index.indexing;
    $("#indexing span").textContent = `${index.stage || "Indexing"}: ${value.toLocaleString("en")} of ${max.toLocaleString("en")}`;
    Object.assign($("#indexing progress"), { value, max });
  }
  const summary = (status) => JSON.stringify(form.hidden ? [status.items, status.failed, status.notes, status.sources] : status.items);
  // Results stay as they are, but a listing fills as files come in, unless that would take the keyboard away.
  const isListing = !form.hidden && !["text", "id", "upload", "like", "item"].some((name) => state().get(name));
  const isInUse = $("#content").contains(document.activeElement) || hasUnsentText();
  const isWanted = isListing || !known?.items;
  if (known && summary(known) !== summary(index)) {
    if (isWanted && isInUse) return;
    if (isWanted || state().get("view") === "status") {
      shownAddress = null;
      show();
    }
  }
  known = index;
}

/** Arrow keys move to the nearest item in that direction. */
function moveFocus(event) {
  const direction = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
  if (!direction || !event.target.matches("[data-item]") || event.altKey) return;
  const centre = (element) => (({ x, y, width, height }) => [x + width / 2, y + height / 2])(element.getBoundingClientRect());
  const [x, y] = centre(event.target);
  const ahead = [...document.querySelectorAll("[data-item]")]
    .map((element) => ({ element, offset: centre(element).map((value, axis) => value - [x, y][axis]) }))
    .filter(({ offset }) => offset[0] * direction[0] + offset[1] * direction[1] > 0.7 * Math.hypot(...offset));
  ahead.sort((a, b) => Math.hypot(...a.offset) - Math.hypot(...b.offset))[0]?.element.focus();
  event.preventDefault();
}

form.onsubmit = (event) => {
  event.preventDefault();
  go(link({ ...Object.fromEntries(new FormData(form)), k: null }));
};
$("#filters").onchange = () => form.requestSubmit();
$("#show-filters").onclick = () => openFilters($("#filters").hidden);
$("#choose").onclick = () => $("#file").click();
$("#file").onchange = ({ target }) => upload([...target.files]).then(() => (target.value = ""));
$("#draw").onclick = () => $("#pad").showModal();
sketchPad($("#pad"), (file) => upload([file], true));
$("#detail").onclose = () => {
  if (!state().has("item")) return;
  history.replaceState(null, "", link({}));
  show();
};

addEventListener("click", (event) => {
  const anchor = event.target.closest("a[href]:not([download])");
  if (!anchor || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go(anchor.href, "stay" in anchor.dataset);
});
addEventListener("keydown", (event) => {
  moveFocus(event);
  if (event.key !== "/" || event.target.matches("input")) return;
  event.preventDefault();
  form.elements.text.select();
});
addEventListener("dragover", (event) => {
  event.preventDefault();
  $("#drop").hidden = !event.dataTransfer.types.includes("Files");
});
addEventListener("dragleave", (event) => ($("#drop").hidden ||= !event.relatedTarget));
addEventListener("drop", (event) => {
  event.preventDefault();
  $("#drop").hidden = true;
  upload([...event.dataTransfer.files]);
});
addEventListener("paste", (event) => upload([...event.clipboardData.files]));
addEventListener("popstate", show);

watchStatus();
show();
