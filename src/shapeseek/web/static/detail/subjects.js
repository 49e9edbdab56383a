// Items and uploads in the one form that the stage needs.

import { json, pictureOf, urlOf } from "../base/api.js";
import { uploadUrl } from "../search/query.js";

export async function itemSubject(id, signal) {
  const item = await json(urlOf("items", id), { signal });
  return {
    item,
    name: item.name,
    notes: item.notes,
    isModel: Boolean(item.size_mm),
    picture: pictureOf(item),
    scene: (rough) => urlOf(rough ? "rough-scenes" : "scenes", id),
    turntable: item.path && ((elevation) => urlOf("turntables", id, { elevation, v: item.picture })),
    asFirst: { a: id },
  };
}

export async function uploadSubject(token, signal) {
  const upload = await json(uploadUrl(token, "/details"), { signal });
  const { name, notes, is_model: isModel } = upload;
  return { upload, name, notes, isModel, picture: uploadUrl(token), scene: (rough) => uploadUrl(token, rough ? "/rough-scene" : "/scene"), asFirst: { upload: token } };
}
