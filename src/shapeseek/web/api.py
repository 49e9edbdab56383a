"""The JSON API. It names items by id and never by path, so it can serve nothing that is not indexed."""

import threading
import time
from collections.abc import Callable
from typing import Annotated, Any, TypeVar, cast
from urllib.parse import quote

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.responses import StreamingResponse

from shapeseek.duplicates.groups import Duplicates, checked_kinds
from shapeseek.errors import UsageError
from shapeseek.index import Index
from shapeseek.search.query import MAX_TEXT
from shapeseek.status import Status
from shapeseek.store.records import Item
from shapeseek.web import schemas
from shapeseek.web.filters import Filters
from shapeseek.web.uploads import Uploads

Result = TypeVar("Result")
Count = Annotated[int, Query(ge=1, le=1000)]
Offset = Annotated[int, Query(ge=0, le=10**9)]
Few = Annotated[list[str] | None, Query(max_length=50)]

_BINARY = {"schema": {"type": "string", "format": "binary"}}
_JPEG: dict[str, Any] = {"response_class": Response, "responses": {200: {"content": {"image/jpeg": _BINARY}}}}
_QUICK_METHODS = ("default", "cosine")
_STATUS_SECONDS, _STATUS_KEPT_FROM = 2, 1000


def router(index: Index) -> APIRouter:
    api, uploads, remembered = APIRouter(prefix="/api"), Uploads(index), _Remembered(index)

    def item(item_id: str) -> Item:
        try:
            return index.item(item_id)
        except UsageError as error:
            raise HTTPException(404, str(error)) from None

    @api.get("/status")
    def status() -> schemas.StatusOut:
        """What the index holds, how indexing is going, and what failed."""
        asked = time.monotonic()

        def is_recent(answer: tuple[float, Status]) -> bool:
            """Failures and sources change without the items. Only a large index's are worth keeping."""
            return answer[1].items > _STATUS_KEPT_FROM and asked < answer[0] + _STATUS_SECONDS

        _, state = remembered("status", lambda: (asked, index.status()), is_recent)
        return schemas.StatusOut(
            items=state.items,
            collections=state.collections,
            formats=state.formats,
            recipe=state.recipe.name if state.recipe else None,
            words=bool(state.recipe and state.recipe.reads_words),
            indexing=index.progress(),
            stage=index.stage(),
            unencoded=state.unencoded,
            notes=list(map(schemas.as_text, state.notes)),
            sources=list(map(schemas.SourceOut.of, state.sources)),
            unsupported=state.unsupported,
            passed_over=state.passed_over,
            failed=len(state.failures),
            failures=[
                schemas.FailureOut(location=schemas.as_text(f.location), cause=f.cause)
                for f in state.failures[:1000]
            ],
        )

    @api.get("/search")
    def search(
        filters: Filters,
        text: Annotated[str | None, Query(max_length=MAX_TEXT)] = None,
        item_id: Annotated[str | None, Query(alias="id", description="An item to find more like.")] = None,
        upload: Annotated[
            list[str] | None, Query(max_length=8, description="One model, or photos of one object.")
        ] = None,
        like: Few = None,
        unlike: Few = None,
        k: Count = 24,
        side: Annotated[str | None, Query(description="The collection that an upload is like.")] = None,
        method: Annotated[str, Query(pattern=f"^({'|'.join(_QUICK_METHODS)})$")] = "default",
        partial: Annotated[bool, Query(description="Find the models that hold the example.")] = False,
    ) -> schemas.SearchOut:
        """Search by an item, an upload, words, a size or holes. Words, and ids in `like` and `unlike`,
        refine an example."""
        if item_id and upload:
            raise UsageError("Search by an id or by uploads, not both.")
        example = item(item_id) if item_id else [uploads[token] for token in upload] if upload else None
        hits = index.search(
            example,
            k,
            method=method,
            text=text,
            like=like or (),
            unlike=unlike or (),
            side=side,
            partial=partial,
            **filters,
        )
        weak = hits[0].weak if hits else partial
        return schemas.SearchOut(
            hits=list(map(schemas.HitOut.of, hits)),
            weak=weak,
            unmeasured=hits.unmeasured,
            unencoded=hits.unencoded,
            notes=list(map(schemas.as_text, hits.notes)),
        )

    @api.get("/compare")
    def compare(a: str, b: str) -> schemas.ComparisonOut:
        """How two items relate."""
        return schemas.ComparisonOut.of(index.compare(item(a), item(b)))

    @api.post(
        "/uploads",
        openapi_extra={"requestBody": {"required": True, "content": {"application/octet-stream": _BINARY}}},
    )
    async def add_upload(
        request: Request, name: Annotated[str, Query(max_length=1000)], sketch: bool | None = None
    ) -> schemas.UploadOut:
        """Send a model or a picture as the body. `name` gives its format. It is not added to the index."""
        token = await uploads.receive(request, name, sketch)
        return schemas.UploadOut(upload=token, kind=uploads[token].kind)

    @api.get("/uploads/{token}", **_JPEG)
    def upload_picture(token: str) -> Response:
        """An upload as the encoder saw it."""
        return _jpeg(uploads[token].thumbnail)

    @api.get("/items")
    def browse(filters: Filters, offset: Offset = 0, k: Count = 24) -> list[schemas.ItemOut]:
        """A page of items, in order of id."""
        return list(map(schemas.ItemOut.of, index.page(offset, k, **filters)))

    @api.get("/items/{item_id:path}")
    def details(item_id: str) -> schemas.ItemOut:
        return schemas.ItemOut.of(item(item_id))

    @api.get("/thumbnails/{item_id:path}", **_JPEG)
    def thumbnail(item_id: str) -> Response:
        return _jpeg(index.thumbnail(item(item_id).id))

    @api.get("/turntables/{item_id:path}", **_JPEG)
    def turntable(item_id: str, elevation: Annotated[int, Query(ge=-89, le=89)] = 25) -> Response:
        """Square frames side by side: the model turning once, or a photo set's photos."""
        return _jpeg(index.turntable(item(item_id).id, elevation))

    @api.get(
        "/originals/{item_id:path}",
        response_class=Response,
        responses={200: {"content": {"application/octet-stream": _BINARY}}},
    )
    def original(item_id: str) -> Response:
        """The item's file, from inside its archive if need be."""
        file = index.open_original(item(item_id).id)
        name = quote(file.name, safe="", errors="replace")
        headers = {
            "Content-Disposition": f"attachment; filename*=UTF-8''{name}",
            "Content-Length": str(file.size),
        }
        return StreamingResponse(iter(file), headers=headers, media_type="application/octet-stream")

    @api.get("/duplicates")
    def duplicates(
        collection: str | None = None, kind: Few = None, offset: Offset = 0, k: Count = 50
    ) -> schemas.DuplicatesOut:
        """A page of groups of the same shape, verified by their geometry."""
        kinds = frozenset(checked_kinds(kind or ()))
        found = remembered(
            ("duplicates", collection, kinds),
            lambda: index.duplicates(collection, kinds=kinds),
            Duplicates.is_current,
        )
        groups = found.groups
        page = [
            schemas.GroupOut(
                kind=g.kind, items=list(map(schemas.DuplicateOut.of, g.items)), spare_bytes=g.spare_bytes
            )
            for g in groups[offset : offset + k]
        ]
        return schemas.DuplicatesOut(
            groups=page, total=len(groups), spare_bytes=found.spare_bytes, unchecked=len(found.unchecked)
        )

    @api.get("/map")
    def atlas(collection: str | None = None) -> list[schemas.CellOut]:
        """Up to 500 items on a grid, similar ones near each other."""
        cells = remembered(("map", collection), lambda: index.map(collection))
        return [
            schemas.CellOut(item=schemas.ItemOut.of(each), column=column, row=row)
            for each, column, row in cells
        ]

    return api


def _jpeg(image: bytes | None) -> Response:
    if image is None:
        raise HTTPException(404, "This item has no picture.")
    return Response(image, media_type="image/jpeg", headers={"Cache-Control": "private, max-age=300"})


class _Remembered:
    """Slow answers, each worked out once for each state of the index."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._answers: dict[object, tuple[str, Any]] = {}
        self._locks: dict[object, threading.Lock] = {}

    def __call__(
        self, question: object, work: Callable[[], Result], holds: Callable[[Result], bool] | None = None
    ) -> Result:
        """``holds`` says whether an answer is still true, if it rests on more than the index."""
        with self._locks.setdefault(question, threading.Lock()):
            generation = self._index.generation
            asked_at, answer = self._answers.get(question) or ("", cast(Any, None))
            if asked_at != generation or (holds and not holds(answer)):
                self._answers[question] = generation, work()
            return self._answers[question][1]  # type: ignore[no-any-return]
