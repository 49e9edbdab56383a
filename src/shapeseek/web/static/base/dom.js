// Building and replacing elements.

export const $ = (selector) => document.querySelector(selector);

/** Children that are strings become text nodes, so a file's name is never read as markup. */
export function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element[name] = value;
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  element.append(...present(children));
  return element;
}

export const button = (text, onclick, attributes = {}) => el("button", { type: "button", onclick, ...attributes }, text);

/** Without what a condition left out. */
const present = (children) => children.flat(Infinity).filter(Boolean);

export function tile(source) {
  const image = source && el("img", { src: source, alt: "", loading: "lazy", draggable: "false", onerror: () => image.remove() });
  return el("span", { class: "tile" }, image);
}

export function definitions(rows) {
  const filled = rows.filter(([, value]) => value);
  return filled.length > 0 && el("dl", {}, filled.map(([term, value]) => [el("dt", {}, term), el("dd", {}, value)]));
}

/** Replace an element's children. Those that stay are not moved, and the keyboard stays on its `data-key`. */
export function fill(parent, ...children) {
  const wanted = present(children).map((child) => (child instanceof Node ? child : new Text(child)));
  const focused = parent.contains(document.activeElement) && document.activeElement;
  const place = [...parent.childNodes].findIndex((child) => focused && child.contains(focused));
  const staying = new Set(wanted);
  for (const child of [...parent.childNodes]) if (!staying.has(child)) child.remove();
  let next = parent.firstChild;
  for (const child of wanted) {
    if (child === next) next = next.nextSibling;
    else parent.insertBefore(child, next);
  }
  if (!focused || focused === document.activeElement) return;
  const twin = parent.querySelector(`[data-key="${CSS.escape(focused.dataset.key)}"]`);
  const neighbour = wanted[Math.min(place, wanted.length - 1)]?.querySelector?.("a, button");
  (twin ?? neighbour)?.focus({ preventScroll: true });
}

let press = null;
addEventListener("pointerdown", () => (press ??= Promise.withResolvers()), true);
for (const type of ["pointerup", "pointercancel", "contextmenu", "keydown", "change"]) addEventListener(type, release, true);
addEventListener("blur", release);

function release(event) {
  // A list that drops down swallows the pointer's release. A text field changes while the button is still down.
  if (event.type === "change" && !event.target.matches("select")) return;
  if (press) setTimeout(press.resolve);
  press = null;
}

/** Whatever moves between a press and its release loses the click, so the page waits for this before it changes. */
export const pointerIsUp = () => press && Promise.race([press.promise, sleep(1500)]);

export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
