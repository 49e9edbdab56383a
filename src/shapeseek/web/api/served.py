"""What the routes share."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from typing import Annotated, Any

from fastapi import HTTPException, Query, Request, Response

from shapeseek.describe.workers import usable_cores
from shapeseek.errors import UsageError
from shapeseek.index import Index
from shapeseek.remembered import Remembered
from shapeseek.store.records import Item
from shapeseek.web.schemas import ItemOut
from shapeseek.web.uploads import Uploads

Count = Annotated[int, Query(ge=1, le=1000)]
Offset = Annotated[int, Query(ge=0, le=10**9)]
Few = Annotated[list[str] | None, Query(max_length=50)]

BINARY = {"schema": {"type": "string", "format": "binary"}}
JPEG, PNG, GLB, ANY_FILE = "image/jpeg", "image/png", "model/gltf-binary", "application/octet-stream"


def giving(media_type: str) -> dict[str, Any]:
    """The options of a route that answers with a file."""
    return {"response_class": Response, "responses": {200: {"content": {media_type: BINARY}}}}


class Served:
    def __init__(self, index: Index) -> None:
        self.index, self.uploads = index, Uploads(index)
        self.remembered = Remembered(lambda: index.generation)
        self._turns = asyncio.Semaphore(usable_cores())

    async def turn(self, request: Request) -> AsyncIterator[None]:
        """A dependency of slow routes. Someone who leafs through results leaves requests that nobody waits
        for any more. They queue here, where they hold no thread, and are dropped when their turn comes."""
        async with self._turns:
            if await request.is_disconnected():
                raise HTTPException(400, "The request was withdrawn.")
            yield

    def item(self, item_id: str) -> Item:
        try:
            return self.index.item(item_id)
        except UsageError as error:
            raise HTTPException(404, str(error)) from None

    def out[Out: ItemOut](self, kind: type[Out], items: Sequence[Item]) -> list[Out]:
        around = self.index.surroundings(item.id for item in items)
        return [kind.of(item, around.get(item.id)) for item in items]
