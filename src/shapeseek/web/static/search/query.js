// What is being searched for: the example and the filters, as chips that can be opened or removed.

import { NEW_LIST, NO_MARKS, go, link, state, valuesOf } from "../base/address.js";
import { alertOf } from "../base/alerts.js";
import { json, pictureOf, url, urlOf } from "../base/api.js";
import { $, button, el, fill, tile } from "../base/dom.js";
import { index } from "../base/status.js";
import { lastName } from "../base/words.js";

const FILTER_WORDS = {
  collection: ([name]) => `Collection ${name}`,
  format: (formats) => formats.join(", ").toUpperCase(),
  size: ([sides]) => `Size ${sides}`,
  hole: (diameters) => `Holes of ${diameters.join(" and ")} mm`,
  min_size: ([length]) => `From ${length} mm`,
  max_size: ([length]) => `Up to ${length} mm`,
  folder: ([path]) => `In ${lastName(path)}`,
};
const answers = new Map();

/** Asked once for each state of the index. */
function remembered(address) {
  const key = `${index.changes} ${address}`;
  if (answers.size > 500) answers.clear();
  if (!answers.has(key)) {
    answers.set(key, json(address));
    answers.get(key).catch(() => answers.delete(key));
  }
  return answers.get(key);
}

export const uploadUrl = (token, what = "") => url(`uploads/${encodeURIComponent(token)}${what}`);
export const itemOf = (id) => remembered(urlOf("items", id));
const uploadOf = (token) => remembered(uploadUrl(token, "/details"));

export const isSearching = () => ["text", "id", "upload", "like"].some((name) => state().get(name));

function chip(content, label, without) {
  const remove = button("✕", () => go({ ...without, ...NEW_LIST }), { "aria-label": `Remove: ${label}`, "data-key": label });
  return el("div", { class: "chip" }, content, remove);
}

function exampleChip({ name, picture, opens, without }) {
  const opener = link(opens, { "data-key": "example" }, tile(picture), el("span", {}, name));
  return chip(opener, name, { ...without, ...NO_MARKS, partial: null });
}

async function examples() {
  const [id, tokens] = [state().get("id"), state().getAll("upload")];
  const ofItem = async () => {
    const item = await itemOf(id);
    return { name: item.name, picture: pictureOf(item), isModel: Boolean(item.size_mm), opens: { item: id }, without: { id: null } };
  };
  const ofUpload = async (token) => {
    const { name, is_model: isModel } = await uploadOf(token);
    return { name, picture: uploadUrl(token), isModel, opens: { own: token }, without: { upload: tokens.filter((other) => other !== token) } };
  };
  // Whatever fails here fails the search too, which says why.
  const found = await Promise.allSettled([...(id ? [ofItem()] : []), ...tokens.map(ofUpload)]);
  return found.map((each) => each.value).filter(Boolean);
}

function pieceSwitch() {
  const onchange = ({ target }) => go({ partial: target.checked && "true", text: null, ...NO_MARKS, ...NEW_LIST });
  const box = el("input", { type: "checkbox", checked: state().has("partial"), onchange, "data-key": "partial" });
  return el("label", { class: "switch" }, box, "It is a piece or a scan: find what holds it");
}

export async function showQuery() {
  const asked = location.search;
  const shown = await examples();
  if (asked !== location.search) return;
  const filters = Object.entries(valuesOf(Object.keys(FILTER_WORDS))).filter(([, values]) => values[0]);
  fill(
    $("#chips"),
    shown.map(exampleChip),
    shown.some((example) => example.isModel) && pieceSwitch(),
    filters.map(([name, values]) => {
      const words = FILTER_WORDS[name](values);
      return chip(el("span", { title: values.join(", ") }, words), words, { [name]: null });
    }),
  );
}

/** After a restart the server holds no uploads, and items come and go. */
export async function dropWhatIsGone() {
  answers.clear();
  const [asked, changes] = [location.search, {}];
  for (const [name, values] of Object.entries(valuesOf(["upload", "id", "like", "unlike"]))) {
    const lookUp = name === "upload" ? uploadOf : itemOf;
    const areGone = await Promise.all(values.map((value) => lookUp(value).then(() => false, (error) => error.status === 404)));
    if (areGone.includes(true)) changes[name] = values.filter((_, place) => !areGone[place]);
  }
  if (!Object.keys(changes).length || asked !== location.search) return;
  go({ ...changes, ...((changes.upload || changes.id) && { partial: null }) }, { amend: true });
  alertOf(changes.upload ? "Your upload is no longer held, as after a restart. Add the file again." : "An item of this search is no longer in the index, so it was left out.");
}
