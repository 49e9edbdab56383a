"""From an item back to the bytes that it was made from."""

from shapeseek.errors import UsageError
from shapeseek.pipeline.describe import Location
from shapeseek.store.catalogue import Catalogue
from shapeseek.store.records import Item


def locate(catalogue: Catalogue, item: Item) -> Location:
    place = item.path and catalogue.place_of(item.path)
    if not item.path or not place or item.format == "photos":
        raise UsageError(f"{item.location} is not a model file.")
    return Location(item.path, place[0], up=catalogue.up_axis(item.collection))
