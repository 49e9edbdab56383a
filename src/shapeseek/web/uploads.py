"""Uploaded queries. Only their descriptions and shapes are kept, in memory; the files are deleted at once."""

import os
import secrets
import tempfile
from collections import OrderedDict
from dataclasses import replace
from typing import NamedTuple

from fastapi import HTTPException, Request
from starlette.concurrency import run_in_threadpool

from shapeseek.atomic import writing_to
from shapeseek.describe.relating import Held
from shapeseek.errors import ReadError, UsageError
from shapeseek.formats.companions import missing_in
from shapeseek.formats.kinds import ARCHIVE_SUFFIXES, PICTURE_SUFFIXES, SHAPE_SUFFIXES, suffix_of
from shapeseek.index import Index
from shapeseek.search.query import Query
from shapeseek.sources.location import Location
from shapeseek.sources.photo_sets import natural_key
from shapeseek.web.intake import Intake, Place
from shapeseek.web.uploaded_files import saved_form, unzipped

_KEPT, _SHAPE_BYTES_KEPT = 1000, 256 * 2**20


class Upload(NamedTuple):
    name: str
    query: Query


class Uploads:
    def __init__(self, index: Index) -> None:
        self._index, self._intake = index, Intake()
        self._held: OrderedDict[str, Upload] = OrderedDict()

    def __getitem__(self, token: str) -> Upload:
        if token not in self._held:
            raise HTTPException(404, "This upload is no longer held. Add the file again.")
        return self._held[token]

    async def receive(self, request: Request, name: str | None, sketch: bool | None) -> str:
        """Read the request's body as a file of this name, or else as a form of files. Returns its token."""
        if name is None and not request.headers.get("content-type", "").startswith("multipart/form-data"):
            raise UsageError("Give the file's `name`, or send files as multipart/form-data.")
        if name is not None and suffix_of(name) not in SHAPE_SUFFIXES | PICTURE_SUFFIXES | {".zip"}:
            raise _unknown_format([name])
        async with self._intake.place(request) as place:
            with writing_to(tempfile.gettempdir()), tempfile.TemporaryDirectory() as folder:
                if name is None:
                    paths = await saved_form(request.headers["content-type"], place.chunks(), folder)
                else:
                    paths = [await _saved_body(place, os.path.join(folder, "upload" + suffix_of(name)))]
                upload = await run_in_threadpool(self._read, paths, folder, name, sketch)
        self._held[token := secrets.token_hex(8)] = upload
        if len(self._held) > _KEPT:
            self._held.popitem(last=False)
        self._drop_old_shapes()
        return token

    def _read(self, paths: list[str], folder: str, name: str | None, sketch: bool | None) -> Upload:
        """The one model among the files, or else their pictures."""
        if len(paths) == 1 and suffix_of(paths[0]) == ".zip":
            folder, name = tempfile.mkdtemp(dir=folder), None
            paths = unzipped(paths[0], folder)
        paths = sorted(paths, key=natural_key)
        candidates = [Location(path, folder) for path in paths if suffix_of(path) in SHAPE_SUFFIXES]
        pictures = tuple(path for path in paths if suffix_of(path) in PICTURE_SUFFIXES)
        if not candidates and pictures:
            candidates = [Location(os.path.commonpath(pictures), folder, pictures)]
            name = f"{len(pictures):,} photos" if len(pictures) > 1 else name
        if not candidates:
            raise _unknown_format([os.path.basename(path) for path in paths])
        try:
            query = self._index.prepare(candidates, sketch, colour=True)
        except ReadError as error:
            if missing := missing_in(str(error)):
                raise ReadError(f"The model {_lacking(missing)}.") from None
            cause = str(error).replace(f"{candidates[0].path}:", f"{name}:") if name else str(error)
            raise ReadError(cause.replace(folder + os.sep, "")) from None
        notes = tuple(note for note in query.notes if not missing_in(note))
        if missing := missing_in("; ".join(query.notes)):
            notes += (f"it {_lacking(missing)}",)
        name = name or os.path.basename(query.path or pictures[0])
        return Upload(name, replace(query, subject=None, notes=notes))

    def _drop_old_shapes(self) -> None:
        """Such an upload can still be searched by, but its copies are no longer verified."""
        total = 0
        for token, (name, query) in list(self._held.items())[-2::-1]:
            if isinstance(query.exact, Held):
                total += query.exact.shape.vertices.nbytes + query.exact.shape.faces.nbytes
                total += len(query.scene or b"")
                if total > _SHAPE_BYTES_KEPT:
                    self._held[token] = Upload(name, replace(query, exact=None, scene=None))


async def _saved_body(place: Place, path: str) -> str:
    with open(path, "wb") as file:
        async for chunk in place.chunks():
            file.write(chunk)
    return path


def _lacking(names: list[str]) -> str:
    more = f" and {len(names) - 5:,} more" if len(names) > 5 else ""
    return f"needs {', '.join(names[:5])}{more}. Add such files together with it, or give their folder"


def _unknown_format(names: list[str]) -> HTTPException:
    if len(names) != 1:
        return HTTPException(415, "There is no model or picture in a known format among these files.")
    advice = " Unpack it, and choose a model in it." if suffix_of(names[0]) in ARCHIVE_SUFFIXES else ""
    return HTTPException(415, f"{names[0]} is not a model or a picture in a known format.{advice}")
