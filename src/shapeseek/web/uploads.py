"""Uploaded queries. Only their descriptions and shapes are kept, in memory; the files are deleted at once."""

import secrets
import tempfile
from collections import OrderedDict
from dataclasses import replace
from pathlib import Path

from fastapi import HTTPException, Request
from starlette.concurrency import run_in_threadpool

from shapeseek.describe.relating import Held
from shapeseek.errors import ReadError
from shapeseek.formats.kinds import PICTURE_SUFFIXES, SHAPE_SUFFIXES, suffix_of
from shapeseek.index import Index
from shapeseek.search.query import Query

MAX_UPLOAD_BYTES = 512 * 2**20
MAX_AT_ONCE = 32
_KEPT, _SHAPE_BYTES_KEPT = 1000, 256 * 2**20


class Uploads:
    def __init__(self, index: Index) -> None:
        self._index, self._under_way = index, 0
        self._queries: OrderedDict[str, Query] = OrderedDict()

    def __getitem__(self, token: str) -> Query:
        if token not in self._queries:
            raise HTTPException(404, "This upload is no longer held. Add the file again.")
        return self._queries[token]

    async def receive(self, request: Request, name: str, sketch: bool | None) -> str:
        """Read the request's body as a file of this name, in a worker process. Returns its token."""
        suffix = suffix_of(name)
        if suffix not in SHAPE_SUFFIXES | PICTURE_SUFFIXES:
            raise HTTPException(415, f"{name} is not a model or a picture in a known format.")
        too_large = HTTPException(413, f"An upload may be at most {MAX_UPLOAD_BYTES // 2**20} MiB.")
        if int(request.headers.get("content-length", 0)) > MAX_UPLOAD_BYTES:
            raise too_large
        if self._under_way >= MAX_AT_ONCE:
            raise HTTPException(429, "Too many uploads at once. Try again shortly.", {"Retry-After": "2"})
        self._under_way += 1
        try:
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, "upload" + suffix)
                with path.open("wb") as file:
                    async for chunk in request.stream():
                        if file.tell() + len(chunk) > MAX_UPLOAD_BYTES:
                            raise too_large
                        file.write(chunk)
                try:
                    query = await run_in_threadpool(self._index.prepare, path, sketch)
                except ReadError as error:
                    raise ReadError(str(error).replace(str(path), name)) from None
        finally:
            self._under_way -= 1
        self._queries[token := secrets.token_hex(8)] = replace(query, subject=None)
        if len(self._queries) > _KEPT:
            self._queries.popitem(last=False)
        self._drop_old_shapes()
        return token

    def _drop_old_shapes(self) -> None:
        """Such an upload can still be searched by, but its copies are no longer verified."""
        total = 0
        for token, query in list(self._queries.items())[-2::-1]:
            if isinstance(query.exact, Held):
                total += query.exact.shape.vertices.nbytes + query.exact.shape.faces.nbytes
                if total > _SHAPE_BYTES_KEPT:
                    self._queries[token] = replace(query, exact=None)
