// Files that are chosen, dropped, pasted or drawn become the query.

import { NEW_SEARCH, go, onMove, valuesOf } from "../base/address.js";
import { alertOf, busyWith, dismissAlert } from "../base/alerts.js";
import { json, url } from "../base/api.js";
import { $ } from "../base/dom.js";
import { count, number } from "../base/words.js";
import { sketchPad } from "./pad.js";

// The server's limits. It would cut a larger upload off, which a browser takes for no answer.
const MOST_FILES = 2000;
const MOST_MEBIBYTES = 512;

const question = () => JSON.stringify(valuesOf(["text", "id", "upload"]));
let current = null;

/** `gather` gives [path, File] pairs. Whatever the user asks for in the meantime wins. */
async function upload(gather, sketch) {
  current?.controller.abort();
  const controller = new AbortController();
  const { signal } = controller;
  current = { controller, question: question() };
  dismissAlert();
  let done;
  try {
    const files = await gather();
    check(files);
    signal.throwIfAborted();
    done = busyWith(`Reading ${files.length > 1 ? count(files.length, "file") : files[0][1].name}…`, () => controller.abort());
    const body = new FormData();
    for (const [path, file] of files) body.append("file", file, path);
    const answer = await json(url("uploads", { sketch }), { method: "POST", body, signal }).catch((error) => blame(error, files));
    signal.throwIfAborted();
    go({ ...NEW_SEARCH, upload: answer.upload });
  } catch (error) {
    if (!signal.aborted) alertOf(error.message);
  } finally {
    done?.();
  }
}

function check(files) {
  if (!files.length) throw new Error("That folder is empty.");
  if (files.length > MOST_FILES) {
    throw new Error(`That is more than ${number(MOST_FILES)} files. Choose one model, or photos of one object. To add a library, run “shapeseek index”.`);
  }
  if (files.reduce((sum, [, file]) => sum + file.size, 0) > MOST_MEBIBYTES * 2 ** 20) throw new Error(`An upload may be at most ${MOST_MEBIBYTES} MiB.`);
}

/** A browser fails in the same way for a file that it cannot read as for a server that is gone. */
async function blame(error, files) {
  for (const [path, file] of error.status ? [] : files) await file.slice(0, 1).arrayBuffer().catch(() => cannotRead(path));
  throw error;
}

function cannotRead(name) {
  throw new Error(`The browser could not read ${name}.`);
}

const isHidden = (path) => path.split("/").some((name) => /^\.(_|git$|DS_Store$)/.test(name));
const listed = (files) => [...files].map((file) => [file.webkitRelativePath || file.name, file]).filter(([path]) => !isHidden(path));

/** It stops just past the limit, as a whole library may have been dropped. */
async function filesIn(entries, found = []) {
  for (const entry of entries) {
    if (found.length > MOST_FILES || isHidden(entry.name)) continue;
    const result = (start) => new Promise(start).catch(() => cannotRead(entry.name));
    if (entry.isFile) {
      found.push([entry.fullPath.slice(1), await result((resolve, reject) => entry.file(resolve, reject))]);
      continue;
    }
    const reader = entry.createReader();
    for (let batch; (batch = await result((resolve, reject) => reader.readEntries(resolve, reject))).length; ) await filesIn(batch, found);
  }
  return found;
}

/** What was dropped or pasted can be asked for only during its event. */
function take(transfer) {
  const files = listed(transfer.files);
  const entries = [...transfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
  if (entries.some((entry) => entry.isDirectory)) upload(() => filesIn(entries));
  else if (files.length) upload(() => files);
}

for (const [opener, input] of [["#choose", $("#file")], ["#choose-folder", $("#directory")]]) {
  $(opener).onclick = () => input.click();
  input.onchange = () => {
    const files = listed(input.files);
    input.value = "";
    upload(() => files);
  };
}
$("#draw").onclick = () => $("#pad").showModal();
sketchPad($("#pad"), (file) => upload(() => listed([file]), true));

const hasFiles = (event) => event.dataTransfer.types.includes("Files");
addEventListener("dragover", (event) => {
  if (!hasFiles(event)) return;
  event.preventDefault();
  $("#drop").hidden = false;
});
addEventListener("dragleave", (event) => ($("#drop").hidden ||= !event.relatedTarget));
addEventListener("drop", (event) => {
  if (!hasFiles(event)) return;
  event.preventDefault();
  $("#drop").hidden = true;
  take(event.dataTransfer);
});
addEventListener("paste", (event) => take(event.clipboardData));
addEventListener("submit", (event) => event.target.id === "search" && current?.controller.abort());
onMove(() => current?.question !== question() && current?.controller.abort());
