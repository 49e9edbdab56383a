// Messages that must be seen wherever the page is scrolled to, and above an open dialog.

import { $, button, el, fill } from "./dom.js";

const box = $("#alerts");

/** There is one of each kind at a time. Returns a function that takes it away. */
function show(kind, role, text, action) {
  const message = el("div", { class: `alert ${kind}`, role }, el("span", {}, text), action);
  fill(box, [...box.children].filter((other) => !other.matches(`.${kind}`)), message);
  keepAlertsOnTop();
  return () => message.remove();
}

export function alertOf(text) {
  const dismiss = show("problem", "alert", text, button("✕", () => dismiss(), { "aria-label": "Dismiss" }));
}

export const busyWith = (text, cancel) => show("busy", "status", text, button("Cancel", cancel));
export const dismissAlert = () => box.querySelector(".problem")?.remove();

/** Call it when a dialog opens or closes, as nothing outside an open one can be used. */
export function keepAlertsOnTop() {
  const top = $("dialog[open]") ?? document.body;
  if (box.parentNode !== top) top.append(box);
}
