// Keeps everything in step with the address and the index's status.

import { FILTERS, NEW_SEARCH, lead, onMove, state } from "./base/address.js";
import { dismissAlert } from "./base/alerts.js";
import { $, pointerIsUp } from "./base/dom.js";
import "./base/keys.js";
import { index, onStatus, refreshStatus } from "./base/status.js";
import { number, sentence } from "./base/words.js";
import { showDetail } from "./detail/detail.js";
import { forgetFailures, pageName, showPage } from "./pages/pages.js";
import { showFolders } from "./search/folders.js";
import { showForm } from "./search/form.js";
import { showMarks } from "./search/marks.js";
import { showQuery } from "./search/query.js";
import "./search/uploading.js";

const tabs = document.querySelectorAll("header nav a");
let [drawn, wasDown] = [null, false];

function showHeader() {
  const name = pageName();
  for (const tab of tabs) tab.ariaCurrent = tab.dataset.view === name ? "page" : null;
  document.title = [name === "search" ? state().get("text") : sentence(name), "shapeseek"].filter(Boolean).join(" · ");
  const { failed, indexing, stage } = index.status ?? {};
  Object.assign($("#status-badge"), { hidden: !failed, textContent: failed && number(failed) });
  $("#indexing").hidden = !indexing;
  if (!indexing) return;
  const [value, max] = indexing;
  $("#indexing span").textContent = `${stage || "Indexing"}: ${number(value)} of ${number(max)}`;
  Object.assign($("#indexing progress"), { value, max });
}

async function show(returning) {
  await pointerIsUp();
  showHeader();
  showForm();
  showFolders();
  const now = [location.search, index.finishedChanges].join();
  const isNew = now !== drawn;
  drawn = now;
  if (isNew) showMarks();
  const page = showPage(returning);
  if (isNew) showQuery();
  showDetail(page);
}

// The tabs change only the page, so a search is still there after a look at another.
for (const tab of tabs) lead(tab, { view: tab.dataset.view === "search" ? null : tab.dataset.view }, { returning: true });
lead($(".brand"), { ...NEW_SEARCH, ...Object.fromEntries([...FILTERS, "order", "kind", "groups", "whole"].map((name) => [name, null])) });

onMove((returning) => {
  dismissAlert();
  show(returning);
});
onStatus(() => {
  if (wasDown && !index.trouble) forgetFailures();
  wasDown = Boolean(index.trouble);
  show(false);
});
$("#search").addEventListener("submit", forgetFailures);

show(true);
refreshStatus();
