// The tree of folders and archives beside the results. A level is fetched when it is opened.

import { NEW_LIST, link, state } from "../base/address.js";
import { json, url } from "../base/api.js";
import { $, button, el, fill } from "../base/dom.js";
import { index } from "../base/status.js";
import { number } from "../base/words.js";
import { breakable } from "../cards.js";

const STEP = 200;
const panel = $("#folders");
/** What the user chose for a folder. Otherwise it is open if it leads to the filter's, or is the only one. */
const isExpanded = new Map();
const shownOf = new Map();
let [levels, levelsAreOf, drawn, turn] = [new Map(), null, null, 0];

async function childrenOf(under) {
  const level = levels.get(under) ?? { folders: [], total: 1 };
  levels.set(under, level);
  while (level.folders.length < Math.min(shownOf.get(under) ?? STEP, level.total)) {
    const offset = level.folders.length;
    const page = await json(url("folders", { under, collection: state().get("collection"), offset, k: STEP }));
    Object.assign(level, { folders: [...level.folders.slice(0, offset), ...page.folders], total: page.total });
  }
  return level;
}

function choose(choices, path, value) {
  choices.set(path, value);
  draw();
}

async function branch(under) {
  const { folders, total } = await childrenOf(under);
  const rows = await Promise.all(folders.map((folder) => row(folder, total === 1)));
  const showMore = () => choose(shownOf, under, folders.length + STEP);
  const more = total > folders.length && button(`${number(total - folders.length)} more`, showMore, { class: "plain", "data-key": `more ${under}` });
  return el("ul", {}, rows, more && el("li", {}, more));
}

async function row({ path, name, items, has_folders: hasFolders }, isAlone) {
  const chosen = state().get("folder") ?? "";
  const leadsThere = chosen.startsWith(path) && /^([/\\]|$)/.test(chosen.slice(path.length));
  const open = hasFolders && (isExpanded.get(path) ?? (leadsThere || isAlone));
  const attributes = { "aria-expanded": String(open), "aria-label": `Folders in ${name}`, "data-key": `open ${path}` };
  const toggle = hasFolders ? button("", () => choose(isExpanded, path, !open), { class: "twist", ...attributes }) : el("span", { class: "twist" });
  const filter = link(
    { folder: path, ...NEW_LIST },
    { title: path, "aria-current": path === chosen && "true", "data-key": path },
    el("span", {}, breakable(name)),
    el("span", { class: "count" }, number(items)),
  );
  return el("li", {}, el("div", {}, toggle, filter), open && (await branch(path)));
}

async function draw() {
  const mine = ++turn;
  const tree = await branch(null).catch((error) => el("p", { class: "hint" }, error.message));
  const all = link({ folder: null, ...NEW_LIST }, { "aria-current": !state().get("folder") && "true", "data-key": "all" }, "All folders");
  if (mine === turn) fill(panel, all, tree);
}

export function showFolders() {
  if (panel.hidden) return;
  const source = JSON.stringify([state().get("collection"), index.finishedChanges]);
  if (source !== levelsAreOf) [levels, levelsAreOf] = [new Map(), source];
  if (drawn !== source + state().get("folder")) draw();
  drawn = source + state().get("folder");
}

$("#show-folders").onclick = ({ currentTarget }) => {
  panel.hidden = !panel.hidden;
  currentTarget.ariaExpanded = String(!panel.hidden);
  levelsAreOf = drawn = null;
  showFolders();
};
