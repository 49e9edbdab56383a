"""The JSON that the API returns."""

import os
from collections.abc import Iterable
from itertools import islice
from typing import Any, Self

from pydantic import BaseModel, Field

from shapeseek.geometry.comparison import Comparison, Matrix
from shapeseek.paths import is_under
from shapeseek.status import SourceStatus
from shapeseek.store.listing import Surroundings
from shapeseek.store.records import Item
from shapeseek.viewing.browsing import Folder

_MOST_FAILURES = 1000


def as_text(value: Any) -> Any:
    """File names need not be valid Unicode; JSON must be."""
    if isinstance(value, list | tuple):
        return [as_text(each) for each in value]
    return value.encode(errors="replace").decode() if isinstance(value, str) else value


def _values_for(model: type[BaseModel], source: object, **others: Any) -> dict[str, Any]:
    """A model's fields, from ``others`` or else from the attributes of the same names."""
    names = (field.alias or name for name, field in model.model_fields.items())
    return {name: as_text(others[name] if name in others else getattr(source, name)) for name in names}


class ItemOut(BaseModel):
    id: str
    name: str
    path: str | None
    member: str = Field(description="Its place in the archive at `path`, if that is one.")
    collection: str
    format: str
    size_mm: tuple[float, ...] | None
    unit: str | None = Field(description="`declared` or `assumed`.")
    size_text: str
    part_name: str = Field(description="Empty for a whole file, and for a part that has no name.")
    part: int = Field(description="0 for a whole file.")
    count: int = Field(description="How often a part occurs in its file.")
    parent: str | None = Field(description="For a part, the id of its whole file.")
    notes: tuple[str, ...]
    box_mm: tuple[float, ...] | None = Field(description="Its three sides in any pose, the longest first.")
    holes_mm: tuple[float, ...] = Field(description="The diameters of its round holes.")
    hole_counts: tuple[int, ...]
    volume_mm3: float | None
    modified: str | None = Field(description="When its file had last been saved, in UTC.")
    folder: str | None = Field(description="The folder or archive that it lies in. It serves as a filter.")
    short_folder: str = Field(description="That folder, from its source's own name on.")
    places: int = Field(description="How many items were indexed with its very bytes, itself included.")
    parts: int = Field(description="For a whole file, how many of its parts are items.")
    picture: int | None = Field(description="It changes with the thumbnail. Null if there is none.")

    @classmethod
    def of(cls, item: Item, around: Surroundings | None) -> Self:
        """An item that has just gone has no surroundings."""
        root, places, parts, picture = around or Surroundings(None, 1, 0, None)
        folder = item.path and os.path.dirname(os.path.normpath(item.location))
        above = os.path.dirname(root or "")
        short = os.path.relpath(folder, above) if folder and above and is_under(folder, above) else folder
        more = {"places": places, "parts": parts, "picture": picture}
        return cls.model_validate(_values_for(cls, item, folder=folder, short_folder=short or "", **more))


class PlaceOut(BaseModel):
    item: ItemOut
    unverified: str | None = Field(description="Why its file is not known to have those bytes now.")


class FolderOut(BaseModel):
    path: str
    name: str
    items: int = Field(description="In it and below it.")
    has_folders: bool

    @classmethod
    def of(cls, folder: Folder) -> Self:
        return cls.model_validate(_values_for(cls, folder))


class FoldersOut(BaseModel):
    folders: list[FolderOut]
    total: int


class HitOut(ItemOut):
    score: float
    is_copy: bool = Field(alias="copy", description="Verified to be the query's shape, and not mirrored.")
    relation: str | None = Field(description="How the query relates to it.")
    scale: float | None
    mirrored: bool | None
    deviation_mm: float | None
    overlap: float | None
    transform: Matrix | None = Field(description="It takes the query onto the item, in millimetres.")
    unverified: str | None = Field(description="Why it has no relation, although it may be the query.")
    verdict: str = Field(description="All of that, in words.")
    distinction: str = Field(description="What tells it from the other hits of its name.")


class SearchOut(BaseModel):
    hits: list[HitOut]
    weak: bool = Field(description="Nothing stood out as a good match, or no model holds the piece.")
    unmeasured: int = Field(description="Items that a search by holes or for a piece could not consider yet.")
    unencoded: int = Field(description="Items that have no looks yet.")
    notes: list[str] = Field(description="What a person should know of this search.")


class ComparisonOut(BaseModel):
    relation: str
    scale: float
    mirrored: bool
    deviation_mm: float
    overlap: float = Field(description="The share of the smaller surface that lies on the other.")
    shared: tuple[float, float] = Field(description="That share of each surface.")
    transform: Matrix = Field(description="It takes the first onto the second, in millimetres.")
    volumes_mm3: tuple[float | None, float | None]
    text: str

    @classmethod
    def of(cls, found: Comparison) -> Self:
        return cls.model_validate(_values_for(cls, found))


class UploadOut(BaseModel):
    upload: str = Field(description="Pass this to `/api/search`.")
    kind: str = Field(description="`shape`, `photo` or `sketch`.")
    name: str
    is_model: bool = Field(description="Whether it can be shown in 3D, compared, or searched as a piece.")
    notes: list[str] = Field(description="What its reader had to repair or leave out.")
    unit: str | None = Field(description="This and what follows are as an item's.")
    box_mm: tuple[float, ...] | None = None
    holes_mm: tuple[float, ...] = ()
    hole_counts: tuple[int, ...] = ()
    volume_mm3: float | None = None


class FailureOut(BaseModel):
    location: str
    cause: str

    @classmethod
    def listed(cls, causes: Iterable[tuple[str, str]]) -> list[Self]:
        """The first 1,000."""
        return [cls(location=as_text(a), cause=as_text(b)) for a, b in islice(causes, _MOST_FAILURES)]


class ProgressOut(BaseModel):
    done: int
    total: int


class DuplicateOut(ItemOut):
    kind: str
    relation: str
    scale: float
    deviation: float
    deviation_mm: float
    spare: bool = Field(description="A whole, loose file whose loss costs nothing.")
    reason: str = Field(description="Why it is spare, or why not.")
    advice: str
    keeper: str | None = Field(description="For a spare file, the id of the item that makes it so.")
    size_bytes: int | None


class GroupOut(BaseModel):
    kind: str
    items: list[DuplicateOut] = Field(description="The best to keep comes first.")
    size: int = Field(description="How many items it has.")
    spare_bytes: int


class DuplicatesOut(BaseModel):
    groups: list[GroupOut]
    total: int
    spare: int = Field(description="How many files of all groups are spare.")
    spare_bytes: int = Field(description="What deleting the spare files of all groups would free.")
    unchecked: int = Field(description="Files that were left out, as they have changed or cannot be read.")
    left_out: list[FailureOut] = Field(description="The first 1,000 of those.")
    given_up: int = Field(description="Shapes with so many look-alikes that only the nearest were compared.")


class CellOut(BaseModel):
    item: ItemOut
    column: int
    row: int


class SourceOut(BaseModel):
    path: str
    collection: str
    items: int
    refreshed: str | None
    ignore: list[str]
    removed: list[str] = Field(description="The files and folders in it that stay out.")
    unsupported: dict[str, int]
    passed_over: dict[str, int]
    out_of_reach: int
    unreachable: list[FailureOut] = Field(description="The first 100 of those.")

    @classmethod
    def of(cls, source: SourceStatus) -> Self:
        unreachable = FailureOut.listed(source.unreachable.items())
        return cls.model_validate(_values_for(cls, source, unreachable=unreachable))


class StatusOut(BaseModel):
    items: int
    generation: str = Field(description="It changes whenever the items do.")
    collections: dict[str, int]
    formats: list[str]
    recipe: str | None
    words: bool = Field(description="Whether words find what looks so. Names are always found.")
    indexing: tuple[int, int] | None = Field(description="Models done and to do, in a run's present pass.")
    stage: str | None = Field(description="The name of that pass.")
    unencoded: int = Field(description="Items that have no looks yet.")
    notes: list[str] = Field(description="What is not ready yet, in words.")
    sources: list[SourceOut]
    unsupported: dict[str, int] = Field(description="Files of 3D formats that cannot be read.")
    passed_over: dict[str, int] = Field(description="All other files that are not indexed, by reason.")
    failed: int
    failures: list[FailureOut] = Field(description="The first 1,000.")
