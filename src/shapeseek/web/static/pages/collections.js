// The choice of a collection, for the pages that have no search form.

import { NEW_LIST, go, state } from "../base/address.js";
import { el } from "../base/dom.js";
import { index, onStatus } from "../base/status.js";
import { offer } from "../search/form.js";

function update(label) {
  const select = label.querySelector("select");
  offer(select, Object.keys(index.status?.collections ?? {}), state().get("collection") ?? "");
  label.hidden = select.length < 3 && !select.value;
  return label;
}

export function collectionChoice() {
  const onchange = ({ target }) => go({ collection: target.value, groups: null, ...NEW_LIST });
  return update(el("label", { class: "collections" }, "Collection ", el("select", { onchange, "data-key": "collection" })));
}

onStatus(() => document.querySelectorAll(".collections").forEach(update));
