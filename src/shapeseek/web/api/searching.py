"""Searches, and the uploads that they may start from."""

from typing import Annotated

from fastapi import APIRouter, Query, Request

from shapeseek.errors import UsageError
from shapeseek.search.methods import TAUGHT
from shapeseek.search.query import MAX_TEXT
from shapeseek.web import schemas
from shapeseek.web.api.served import ANY_FILE, BINARY, Count, Few, Served
from shapeseek.web.filters import Filters

_QUICK_METHODS = ("default", "cosine", TAUGHT)
_FORM = {"schema": {"type": "object", "properties": {"file": {"type": "array", "items": BINARY["schema"]}}}}
_UPLOAD_BODY = {
    "requestBody": {"required": True, "content": {ANY_FILE: BINARY, "multipart/form-data": _FORM}}
}


def add_routes(api: APIRouter, served: Served) -> None:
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
        method: Annotated[str, Query(description=", ".join(_QUICK_METHODS))] = "default",
        partial: Annotated[bool, Query(description="Find the models that hold the example.")] = False,
        stacked: Annotated[bool, Query(description="One hit for files indexed with the same bytes.")] = False,
    ) -> schemas.SearchOut:
        """Search by an item, an upload, words, a size or holes. Words, and ids in `like` and `unlike`,
        refine an example."""
        if item_id and upload:
            raise UsageError("Search by an id or by uploads, not both.")
        if method not in _QUICK_METHODS:
            raise UsageError(f"`method` must be one of: {', '.join(_QUICK_METHODS)}.")
        example = served.item(item_id) if item_id else [served.uploads[each].query for each in upload or ()]
        hits = served.index.search(
            example or None,
            k,
            method=method,
            text=text,
            like=[served.item(each).id for each in like or ()],
            unlike=[served.item(each).id for each in unlike or ()],
            side=side,
            partial=partial,
            stacked=stacked,
            **filters,
        )
        return schemas.SearchOut(
            hits=served.out(schemas.HitOut, hits),
            weak=hits[0].weak if hits else partial,
            unmeasured=hits.unmeasured,
            unencoded=hits.unencoded,
            notes=schemas.as_text(hits.notes),
        )

    @api.post("/uploads", openapi_extra=_UPLOAD_BODY)
    async def add_upload(
        request: Request,
        name: Annotated[str | None, Query(max_length=1000)] = None,
        sketch: bool | None = None,
    ) -> schemas.UploadOut:
        """Send a model or a picture as the body; `name` gives its format. Or send a form of files: a model
        with its companions, or photos of one object. Nothing is added to the index."""
        return upload_details(await served.uploads.receive(request, name, sketch))

    @api.get("/uploads/{token}/details")
    def upload_details(token: str) -> schemas.UploadOut:
        """What the upload was answered with, for as long as it is held."""
        name, query = served.uploads[token]
        return schemas.UploadOut(
            upload=token,
            kind=query.kind,
            name=schemas.as_text(name),
            is_model=query.geometry is not None,
            notes=schemas.as_text(query.notes),
            unit=query.unit,
            **(query.geometry.facts if query.geometry else {}),
        )
