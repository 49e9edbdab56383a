"""Where an item's bytes are."""

from dataclasses import dataclass
from typing import NamedTuple

from shapeseek.formats.kinds import suffix_of
from shapeseek.sources.members import Entry


class Expected(NamedTuple):
    """The digest that a file must have, and whether that counts colour."""

    digest: str
    colour: bool


@dataclass(frozen=True)
class Location:
    """A model file, a member of an archive, or a photo set."""

    path: str
    root: str
    pictures: tuple[str, ...] = ()
    up: str = "auto"
    member: str = ""
    entry: Entry | None = None
    """The member's bytes. A member can be read only once it has this, from a listing or an `Unpacker`."""
    part: int = 0
    coarse: bool = False
    expected: Expected | None = None
    """If set, reading refuses any other bytes."""

    @property
    def name(self) -> str:
        return f"{self.path}/{self.member}" if self.member else self.path

    @property
    def suffix(self) -> str:
        return suffix_of(self.member or self.path)

    @property
    def format(self) -> str:
        return "photos" if self.pictures else self.suffix[1:]
