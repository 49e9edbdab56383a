"""The JSON that the API returns."""

from typing import Any, Self

from pydantic import BaseModel, Field

from shapeseek.store.records import Item


def as_text(value: Any) -> Any:
    """File names need not be valid Unicode; JSON must be."""
    return value.encode(errors="replace").decode() if isinstance(value, str) else value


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
    count: int = Field(description="How often a part occurs in its file.")
    parent: str | None = Field(description="For a part, the id of its whole file.")
    notes: tuple[str, ...]

    @classmethod
    def of(cls, item: Item) -> Self:
        fields = {name: as_text(getattr(item, name)) for name in cls.model_fields}
        return cls.model_validate(fields | {"notes": tuple(map(as_text, item.notes))})


class HitOut(ItemOut):
    score: float


class SearchOut(BaseModel):
    hits: list[HitOut]
    weak: bool = Field(description="Nothing stood out as a good match.")


class UploadOut(BaseModel):
    upload: str = Field(description="Pass this to `/api/search`.")
    kind: str = Field(description="`shape`, `photo` or `sketch`.")


class DuplicateOut(ItemOut):
    kind: str
    relation: str
    scale: float
    deviation: float


class GroupOut(BaseModel):
    kind: str
    items: list[DuplicateOut]


class DuplicatesOut(BaseModel):
    groups: list[GroupOut]
    total: int
    unchecked: int = Field(description="Files that were left out, as they have changed or cannot be read.")


class CellOut(BaseModel):
    item: ItemOut
    column: int
    row: int


class FailureOut(BaseModel):
    location: str
    cause: str


class StatusOut(BaseModel):
    items: int
    collections: dict[str, int]
    formats: list[str]
    recipe: str | None
    words: bool = Field(description="Whether this index can be searched by words.")
    indexing: tuple[int, int] | None = Field(description="Models done and to do, while a run is under way.")
    failed: int
    failures: list[FailureOut] = Field(description="The first 1,000.")
