// The address holds all state, which makes searches shareable and the back button work.
// Whatever changes it says only what changes, and is applied to the address as it is at that moment.

import { parametersOf } from "./api.js";
import { el } from "./dom.js";

export const FILTERS = ["collection", "format", "size", "hole", "min_size", "max_size", "folder"];
export const NEW_LIST = { k: null, from: null };
export const NO_MARKS = { like: null, unlike: null };
export const NEW_SEARCH = { view: null, text: null, id: null, upload: null, partial: null, ...NO_MARKS, ...NEW_LIST };
const CLOSED = { item: null, with: null, own: null };

export const state = () => new URLSearchParams(location.search);
export const valuesOf = (names) => Object.fromEntries(names.map((name) => [name, state().getAll(name)]));
export const isOpen = (parameters = state()) => parameters.has("item") || parameters.has("own");

const listeners = [];
const links = new WeakMap();
let goingBack = null;

/** A listener is told whether the user returns to a place, and so expects to find it as they left it. */
export const onMove = (listener) => listeners.push(listener);
const announce = (returning) => listeners.forEach((listener) => listener(returning));

/** `changes` may be a function, for those that depend on the state. */
function after(changes, { amend } = {}) {
  return parametersOf({ ...(amend ? {} : CLOSED), ...(typeof changes === "function" ? changes() : changes) }, state());
}

/** One step for the back button, unless it only `amend`s this one. An open item is a step only while it is open. */
export function go(changes, options = {}) {
  if (goingBack) return goingBack.promise.then(() => go(changes, options));
  const [now, next] = [state(), after(changes, options)];
  if (sorted(now) === sorted(next)) return;
  const entry = { opened: isOpen(next) && (isOpen(now) ? history.state?.opened : true) };
  if (options.amend || isOpen(now)) history.replaceState(entry, "", `?${next}`);
  else history.pushState(entry, "", `?${next}`);
  announce(Boolean(options.returning));
}

export function closeItem() {
  if (goingBack || !isOpen()) return;
  if (!history.state?.opened) return go(CLOSED);
  goingBack = Promise.withResolvers();
  history.back();
  return goingBack.promise;
}

function sorted(parameters) {
  const copy = new URLSearchParams(parameters);
  copy.sort();
  return copy.toString();
}

/** Make an anchor lead to some changes. Its `href` is only for opening it in another tab. */
export function lead(anchor, changes, options = {}) {
  links.set(anchor, [changes, options]);
  anchor.href = `?${after(changes, options)}`;
  return anchor;
}

export const link = (changes, attributes, ...children) => lead(el("a", attributes, ...children), changes);

for (const type of ["pointerover", "pointerdown", "focusin"]) {
  addEventListener(type, ({ target }) => {
    const anchor = target.closest?.("a");
    if (links.has(anchor)) lead(anchor, ...links.get(anchor));
  });
}
addEventListener("click", (event) => {
  const anchor = event.target.closest?.("a");
  if (!links.has(anchor) || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go(...links.get(anchor));
});
addEventListener("popstate", () => {
  const waiting = goingBack;
  goingBack = null;
  announce(true);
  waiting?.resolve();
});
