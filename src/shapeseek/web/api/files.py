"""Pictures, models in 3D, and downloads."""

import zlib
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Depends, HTTPException, Query, Response
from fastapi.responses import StreamingResponse

from shapeseek.describe.originals import Original
from shapeseek.web.api.served import ANY_FILE, GLB, JPEG, Served, giving


def add_routes(api: APIRouter, served: Served) -> None:
    index, in_turn = served.index, [Depends(served.turn, scope="function")]

    @api.get("/thumbnails/{item_id:path}", **giving(JPEG))
    def thumbnail(
        item_id: str,
        v: Annotated[str | None, Query(description="The item's `picture`, to allow caching.")] = None,
    ) -> Response:
        image = index.thumbnail(served.item(item_id).id)
        response = _jpeg(image)
        if image and v == str(zlib.crc32(image)):
            response.headers["Cache-Control"] = "private, max-age=86400, immutable"
        return response

    @api.get("/turntables/{item_id:path}", **giving(JPEG))
    def turntable(item_id: str, elevation: Annotated[int, Query(ge=-89, le=89)] = 25) -> Response:
        """Square frames side by side: the model turning once, or a photo set's photos."""
        return _jpeg(index.turntable(served.item(item_id).id, elevation))

    @api.get("/scenes/{item_id:path}", dependencies=in_turn, **giving(GLB))
    def scene(item_id: str) -> Response:
        """The model upright, and simplified if it is large."""
        return Response(index.scene(served.item(item_id).id), media_type=GLB)

    @api.get("/rough-scenes/{item_id:path}", **giving(GLB))
    def rough_scene(item_id: str) -> Response:
        """A small stand-in, which is there at once and needs no file."""
        return Response(index.scene(served.item(item_id).id, rough=True), media_type=GLB)

    @api.get("/uploads/{token}", **giving(JPEG))
    def upload_picture(token: str) -> Response:
        """An upload as the encoder saw it."""
        return _jpeg(served.uploads[token].query.thumbnail)

    @api.get("/uploads/{token}/scene", dependencies=in_turn, **giving(GLB))
    def upload_scene(token: str) -> Response:
        return Response(index.scene(served.uploads[token].query), media_type=GLB)

    @api.get("/uploads/{token}/rough-scene", **giving(GLB))
    def rough_upload_scene(token: str) -> Response:
        return Response(index.scene(served.uploads[token].query, rough=True), media_type=GLB)

    @api.get("/originals/{item_id:path}", **giving(ANY_FILE))
    def original(item_id: str) -> Response:
        """The item's file, from inside its archive if need be."""
        return _download(index.open_original(served.item(item_id).id))

    @api.get("/downloads/{item_id:path}", **giving(ANY_FILE))
    def standalone(item_id: str) -> Response:
        """A part as STL; a model with companions, or a photo set, as a zip; else the file itself."""
        return _download(index.open_standalone(served.item(item_id).id))


def _jpeg(image: bytes | None) -> Response:
    if image is None:
        raise HTTPException(404, "This item has no picture.")
    return Response(image, media_type=JPEG)


def _download(file: Original) -> Response:
    name = quote(file.name, safe="", errors="replace")
    headers = {
        "Content-Disposition": f"attachment; filename*=UTF-8''{name}",
        "Content-Length": str(file.size),
    }
    return StreamingResponse(iter(file), headers=headers, media_type=ANY_FILE)
