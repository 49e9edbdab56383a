"""What the routes share."""

from collections.abc import Sequence
from typing import Annotated, Any, TypeVar

from fastapi import HTTPException, Query, Response

from shapeseek.errors import UsageError
from shapeseek.index import Index
from shapeseek.store.records import Item
from shapeseek.web.remembered import Remembered
from shapeseek.web.schemas import ItemOut
from shapeseek.web.uploads import Uploads

Out = TypeVar("Out", bound=ItemOut)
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
        self.index, self.uploads, self.remembered = index, Uploads(index), Remembered(index)

    def item(self, item_id: str) -> Item:
        try:
            return self.index.item(item_id)
        except UsageError as error:
            raise HTTPException(404, str(error)) from None

    def out(self, kind: type[Out], items: Sequence[Item]) -> list[Out]:
        settings = self.index.settings(item.id for item in items)
        return [kind.of(item, settings.get(item.id)) for item in items]
