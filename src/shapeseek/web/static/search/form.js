// The search box and the filters.

import { FILTERS, NEW_LIST, NO_MARKS, go, state } from "../base/address.js";
import { alertOf, dismissAlert } from "../base/alerts.js";
import { $ } from "../base/dom.js";
import { index } from "../base/status.js";
import { count } from "../base/words.js";

const form = $("#search");
const NUMBER = String.raw`\d*\.?\d+`;
/** What the address last said of each field. A field is written only when that changes, so typing is never lost. */
const written = {};

/** A length is typed with a point or a comma, and perhaps its unit. */
function lengthIn(text) {
  const length = text.replace(/\s*mm$/i, "").replace(",", ".");
  if (/^[1-9]\d*,\d{3}\b/.test(text)) throw new Error(`“${text}” may mean ${length} or ${length.replace(".", "")}. Type the one that you mean.`);
  if (text && !new RegExp(`^${NUMBER}$`).test(length)) throw new Error(`A length is a number of millimetres, such as 40 or 3.2, not “${text}”.`);
  return length;
}

/** Such as "5, 3.2, 3.2" or "5 2x3.2". A lone comma between digits is a decimal point. */
function holesIn(text) {
  const pieces = text.replace(/\s*[x×]\s*/gi, "x").replace(/mm|[ø⌀]/gi, "").split(/,?[\s;]+|,$/);
  const entries = pieces.flatMap((piece) => (/^(\d+x)?\d+,\d+$/.test(piece) ? [piece] : piece.split(",")));
  return entries.filter(Boolean).flatMap((entry) => {
    const [, times = 1, diameter] = entry.match(/^(?:(\d{1,2})x)?(.*)$/);
    return Array(Number(times)).fill(lengthIn(diameter));
  });
}

function sizeIn(text) {
  if (text && (text.match(/\d*[.,]?\d+/g) ?? []).length !== 3) throw new Error(`A size is three sides, such as 40x40x10, not “${text}”.`);
  return /^[\d.\s]+$/.test(text) ? text.split(/\s+/).join("x") : text;
}

const READERS = { min_size: lengthIn, max_size: lengthIn, hole: holesIn, size: sizeIn };

/** Null if one cannot be read. That one is then shown, as it may be in the closed panel. */
function typedFilters() {
  const filters = {};
  for (const name of FILTERS) {
    const field = form.elements[name];
    if (field.value === written[name]) continue;
    try {
      filters[name] = (READERS[name] ?? String)(field.value.trim());
    } catch (error) {
      openFilters(true);
      field.ariaInvalid = "true";
      alertOf(error.message);
      return null;
    }
  }
  return filters;
}

function submit(withText) {
  dismissAlert();
  const filters = typedFilters();
  if (!filters) return;
  const text = form.elements.text.value.trim();
  // Marks answer one question, and a search for a piece takes no words.
  const newQuestion = withText && text !== (state().get("text") ?? "") && { text, partial: null, ...NO_MARKS };
  if (newQuestion || Object.keys(filters).length) go({ ...filters, ...newQuestion, ...NEW_LIST });
}

function openFilters(open) {
  $("#filters").hidden = !open;
  $("#show-filters").ariaExpanded = String(open);
}

/** The chosen value is offered even before the status is known, or when it has gone. */
export function offer(select, values, chosen) {
  const wanted = ["", ...new Set([...values, chosen].filter(Boolean))];
  if (String(wanted) !== String([...select.options].map((option) => option.value))) {
    select.replaceChildren(...wanted.map((value) => new Option(value || "All", value)));
  }
  select.value = chosen;
}

export function showForm() {
  const { status } = index;
  const choices = { collection: Object.keys(status?.collections ?? {}), format: status?.formats ?? [] };
  for (const name of ["text", ...FILTERS]) {
    const [field, value] = [form.elements[name], state().getAll(name).join(", ")];
    if (name in choices) offer(field, choices[name], value);
    else if (value !== written[name]) field.value = value;
    written[name] = value;
  }
  if (!status) return;
  const verb = status.words && status.unencoded < status.items ? "Name or describe a shape" : "Find a name";
  form.elements.text.placeholder = `${verb} among ${count(status.items, "item")}`;
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  submit(true);
  form.querySelector("[aria-invalid]")?.focus();
});
$("#filters").addEventListener("change", () => submit(false));
$("#filters").addEventListener("input", ({ target }) => target.removeAttribute("aria-invalid"));
$("#show-filters").onclick = () => openFilters($("#filters").hidden);
