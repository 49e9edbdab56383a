"""Items without a query: pages, folders, parts, copies and the map."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from shapeseek.store.listing import ORDERS
from shapeseek.web import schemas
from shapeseek.web.api.served import Count, Offset, Served
from shapeseek.web.filters import Filters


def add_routes(api: APIRouter, served: Served) -> None:
    index = served.index

    @api.get("/items")
    def browse(
        response: Response,
        filters: Filters,
        offset: Offset = 0,
        k: Count = 24,
        order: Annotated[str, Query(description=", ".join(ORDERS))] = "id",
    ) -> list[schemas.ItemOut]:
        """A page of items. The header `X-Total-Count` says how many pass the filters."""
        page = index.page(offset, k, order=order, **filters)
        response.headers["X-Total-Count"] = str(index.count(order=order, **filters))
        return served.out(schemas.ItemOut, page)

    @api.get("/items/{item_id:path}")
    def details(item_id: str) -> schemas.ItemOut:
        return served.out(schemas.ItemOut, [served.item(item_id)])[0]

    @api.get("/parts/{item_id:path}")
    def parts(item_id: str, offset: Offset = 0, k: Count = 1000) -> list[schemas.ItemOut]:
        """The parts of the item's file."""
        return served.out(schemas.ItemOut, index.parts(served.item(item_id).id)[offset : offset + k])

    @api.get("/places/{item_id:path}")
    def places(item_id: str, k: Count = 100) -> list[schemas.PlaceOut]:
        """The items that were indexed with its very bytes, itself first. Their files are checked now."""
        items, causes = zip(*index.places(served.item(item_id).id, k), strict=True)
        return [
            schemas.PlaceOut(item=item, unverified=schemas.as_text(cause))
            for item, cause in zip(served.out(schemas.ItemOut, items), causes, strict=True)
        ]

    @api.get("/folders")
    def folders(
        under: Annotated[str | None, Query(description="A folder's path. Default: the sources.")] = None,
        collection: str | None = None,
        offset: Offset = 0,
        k: Count = 200,
    ) -> schemas.FoldersOut:
        """The folders and archives directly in one."""
        found = index.folders(under, collection)
        page = list(map(schemas.FolderOut.of, found[offset : offset + k]))
        return schemas.FoldersOut(folders=page, total=len(found))

    @api.get("/map")
    def atlas(collection: str | None = None) -> list[schemas.CellOut]:
        """Up to 500 items on a grid, similar ones near each other."""
        cells = served.remembered(("map", collection), lambda: index.map(collection))
        items = served.out(schemas.ItemOut, [item for item, _, _ in cells])
        return [
            schemas.CellOut(item=item, column=column, row=row)
            for item, (_, column, row) in zip(items, cells, strict=True)
        ]
