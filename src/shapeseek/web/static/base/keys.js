// Keys that work all over the page.

import { $ } from "./dom.js";

export const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
export const isForTheBrowser = (event) => (event.altKey || event.ctrlKey || event.metaKey) && !event.getModifierState("AltGraph");
export const isInAField = (event) => event.target.matches("input:not([type=checkbox]), select");

function centreOf(element) {
  const { x, y, width, height } = (element.closest(".card") ?? element).getBoundingClientRect();
  return [x + width / 2, y + height / 2];
}

/** To the nearest item in a direction. */
function moveFocus(from, [across, down]) {
  const [x, y] = centreOf(from);
  let [nearest, least] = [null, Infinity];
  for (const element of from.closest("main > section").querySelectorAll("[data-item]")) {
    const [otherX, otherY] = centreOf(element);
    const distance = Math.hypot(otherX - x, otherY - y);
    const isAhead = (otherX - x) * across + (otherY - y) * down > 0.7 * distance;
    if (isAhead && distance < least) [nearest, least] = [element, distance];
  }
  nearest?.focus();
}

addEventListener("keydown", (event) => {
  if (isForTheBrowser(event) || event.isComposing || $("dialog[open]")) return;
  if (event.key === "ArrowDown" && event.target.name === "text") $("#results [data-item]")?.focus();
  else if (isInAField(event)) return;
  else if (event.key in ARROWS && event.target.matches("[data-item]")) moveFocus(event.target, ARROWS[event.key]);
  else if (event.key === "/") $("#search [name=text]").select();
  else return;
  event.preventDefault();
});
