// The index's status, asked for every few seconds while the page can be seen.

import { json, url } from "./api.js";

const listeners = [];
let timer;

export const index = {
  /** Null until the first answer. */
  status: null,
  /** Set while the server does not answer. */
  trouble: null,
  /** How often the items have changed, and how often that had come to an end. */
  changes: 0,
  finishedChanges: 0,
  /** How often there was cause to think that files have changed, even if the index has not. */
  doubts: 0,
};

export const onStatus = (listener) => listeners.push(listener);

export async function refreshStatus() {
  const before = index.status;
  try {
    const status = await json(url("status"));
    if (before && (before.generation !== status.generation || Boolean(before.indexing) !== Boolean(status.indexing))) index.changes++;
    if (!status.indexing) index.finishedChanges = index.changes;
    Object.assign(index, { status, trouble: null });
  } catch (error) {
    index.trouble = error.message;
  }
  clearTimeout(timer);
  if (!document.hidden) timer = setTimeout(refreshStatus, index.status?.indexing || !index.status?.items ? 1500 : 4000);
  listeners.forEach((listener) => listener());
}

document.addEventListener("visibilitychange", () => document.hidden || refreshStatus());

/** Have whatever speaks of the files as they are now ask again. */
export function doubtFiles() {
  index.doubts++;
  listeners.forEach((listener) => listener());
}

// Files are edited and deleted in other windows.
addEventListener("focus", doubtFiles);
