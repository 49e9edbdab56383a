// What every view uses: building elements, links that keep the page's state, and calling the API.

/** Children that are strings become text nodes, so a file's name is never read as markup. */
export function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.filter(Boolean));
  return element;
}

/** The address holds all state, which is what makes searches shareable and the back button work. */
export const state = () => new URLSearchParams(location.search);

/** The current address with some parameters replaced. An array gives several; an empty value, none. */
export function link(changes) {
  const next = state();
  for (const [name, values] of Object.entries({ item: null, ...changes })) {
    next.delete(name);
    for (const value of [values].flat()) if (value) next.append(name, value);
  }
  return `?${next}`;
}

export const NEW_SEARCH = { view: null, text: null, id: null, upload: null, like: null, unlike: null, k: null };
export const moreLike = (id) => link({ ...NEW_SEARCH, id });
export const address = (kind, id) => `api/${kind}/${encodeURIComponent(id)}`;
export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export async function api(path, options) {
  const response = await fetch(path, options).catch(() => {
    throw new Error("The server does not answer. Is `shapeseek serve` still running?");
  });
  const body = await response.json().catch(() => ({}));
  if (!response.ok) throw new Error(body.detail?.[0]?.msg ?? body.detail ?? response.statusText);
  return body;
}

export function tile(source) {
  const image = el("img", { src: source, alt: "", loading: "lazy" });
  image.onerror = () => image.remove();
  return el("span", { class: "tile" }, image);
}

export function definitions(rows) {
  const filled = rows.filter(([, value]) => value);
  return el("dl", {}, ...filled.flatMap(([term, value]) => [el("dt", {}, term), el("dd", {}, value)]));
}

export const whereIs = (item) => [item.path, item.member].filter(Boolean).join(" › ");
