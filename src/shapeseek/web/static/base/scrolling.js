// How far down each list was left. The browser cannot restore that, as a list is filled only later.

const KEPT = 100;
const positions = new Map(history.state?.positions);
let shown = null;

history.scrollRestoration = "manual";

/** Call it before the page changes. */
export function leave() {
  if (shown === null) return;
  positions.delete(shown);
  positions.set(shown, scrollY);
  shown = null;
}

export function arrive(place, returning) {
  if (place !== shown) scrollTo(0, (returning && positions.get(place)) || 0);
  shown = place;
}

export const isAt = (place) => place === shown;

// For a reload. Browsers limit how often the history may be written.
let timer;
addEventListener("scroll", () => {
  clearTimeout(timer);
  timer = setTimeout(() => {
    if (shown !== null) history.replaceState({ ...history.state, positions: [...positions, [shown, scrollY]].slice(-KEPT) }, "");
  }, 150);
});
