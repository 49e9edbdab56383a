"""Uploaded queries. Only their descriptions and shapes are kept, in memory; the files are deleted at once."""

import os
import secrets
import tempfile
from collections import OrderedDict
from dataclasses import replace
from typing import NamedTuple

from fastapi import HTTPException, Request
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser

from shapeseek.describe.relating import Held
from shapeseek.errors import ReadError, UsageError
from shapeseek.formats.kinds import PICTURE_SUFFIXES, SHAPE_SUFFIXES, suffix_of
from shapeseek.index import Index
from shapeseek.search.query import Query
from shapeseek.sources.location import Location
from shapeseek.web.intake import Intake, Place
from shapeseek.web.uploaded_files import MAX_FILES, query_among, saved, unknown_format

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
        if name is not None and suffix_of(name) not in SHAPE_SUFFIXES | PICTURE_SUFFIXES:
            raise HTTPException(415, unknown_format(name))
        async with self._intake.place(request) as place:
            with tempfile.TemporaryDirectory() as folder:
                if name is None:
                    location = await _several(request, place, folder)
                    name = _name_of(location)
                else:
                    location = await _one(place, suffix_of(name), folder)
                try:
                    query = await run_in_threadpool(self._index.prepare, location, sketch, colour=True)
                except ReadError as error:
                    cause = str(error).replace(f"{location.path}:", f"{name}:")
                    raise ReadError(cause.replace(folder + os.sep, "")) from None
        self._held[token := secrets.token_hex(8)] = Upload(name, replace(query, subject=None))
        if len(self._held) > _KEPT:
            self._held.popitem(last=False)
        self._drop_old_shapes()
        return token

    def _drop_old_shapes(self) -> None:
        """Such an upload can still be searched by, but its copies are no longer verified."""
        total = 0
        for token, (name, query) in list(self._held.items())[-2::-1]:
            if isinstance(query.exact, Held):
                total += query.exact.shape.vertices.nbytes + query.exact.shape.faces.nbytes
                total += len(query.scene or b"")
                if total > _SHAPE_BYTES_KEPT:
                    self._held[token] = Upload(name, replace(query, exact=None, scene=None))


async def _one(place: Place, suffix: str, folder: str) -> Location:
    with open(path := os.path.join(folder, "upload" + suffix), "wb") as file:
        async for chunk in place.chunks():
            file.write(chunk)
    return query_among([path], folder)


async def _several(request: Request, place: Place, folder: str) -> Location:
    try:
        form = await MultiPartParser(request.headers, place.chunks(), max_files=MAX_FILES).parse()
    except MultiPartException as error:
        raise UsageError(error.message) from None
    try:
        files = [each for _, each in form.multi_items() if isinstance(each, UploadFile)]
        paths = await run_in_threadpool(saved, [(each.filename or "", each.file) for each in files], folder)
    finally:
        await form.close()
    return await run_in_threadpool(query_among, paths, folder)


def _name_of(location: Location) -> str:
    if len(location.pictures) > 1:
        return f"{len(location.pictures):,} photos"
    return os.path.basename(location.path)
