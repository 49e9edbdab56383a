"""Where an item's bytes are, and how to read them."""

import contextlib
import hashlib
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from shapeseek.errors import ReadError, UsageError
from shapeseek.formats import Model, Shape, parse_model
from shapeseek.formats.companions import Companions, FolderCompanions, read_bytes
from shapeseek.formats.kinds import STEP_SUFFIXES, suffix_of
from shapeseek.formats.step_links import linked_files
from shapeseek.sources import rescan
from shapeseek.store.reader import Reader
from shapeseek.store.records import Item

if TYPE_CHECKING:
    from shapeseek.sources.archives import Entry


@dataclass(frozen=True)
class Location:
    """A model file, a member of an archive, or a photo set."""

    path: str
    root: str
    pictures: tuple[str, ...] = ()
    up: str = "auto"
    member: str = ""
    entry: "Entry | None" = None
    """The member's bytes, if the archive has been opened already."""
    part: int = 0
    coarse: bool = False

    @classmethod
    def of(cls, item: "Item", reader: "Reader") -> "Location":
        place = item.path and reader.place_of(item.path)
        if not item.path or not place:
            raise UsageError(f"{item.id} is a ready-made vector and has no file.")
        photos = rescan(item.path, place[0]).found if item.format == "photos" else []
        return cls(
            item.path,
            place[0],
            photos[0].pictures if photos else (),
            reader.up_axis(item.collection),
            item.member,
            part=item.part,
        )

    @property
    def name(self) -> str:
        return f"{self.path}/{self.member}" if self.member else self.path

    @property
    def suffix(self) -> str:
        return suffix_of(self.member or self.path)

    @property
    def format(self) -> str:
        return "photos" if self.pictures else self.suffix[1:]


@contextlib.contextmanager
def _opened(location: Location) -> Iterator[tuple[bytes, Companions]]:
    if not location.member:
        path = Path(location.path)
        yield read_bytes(path), FolderCompanions(path.parent, Path(location.root))
        return
    from shapeseek.sources.archives import ArchiveCompanions, list_archive, read_entry

    with contextlib.ExitStack() as held:
        entry = location.entry
        if entry is None:
            scratch = held.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
            entry = list_archive(location.path, scratch, location.member).models.get(location.member)
        if entry is None:
            raise ReadError("no longer in its archive")
        yield read_entry(entry), ArchiveCompanions(entry)


def original_bytes(location: Location) -> bytes:
    if location.pictures and location.pictures != (location.path,):
        raise UsageError(f"{location.path} is a set of photos, not one file.")
    with _opened(location) as (data, _):
        return data


def load_model(location: Location, colour: bool = False) -> Model:
    """The whole file, with its distinct parts in the order of their numbers."""
    with _opened(location) as (data, companions):
        model = parse_model(data, location.suffix, companions, colour, location.coarse)
    from shapeseek.geometry.parts import distinct_parts

    return distinct_parts(model)


def shape_in(model: Model, part: int) -> Shape:
    if part > len(model.parts):
        raise ReadError("the file no longer has this part")
    return model.parts[part - 1].shape if part else model.shape


def load_shape(location: Location, colour: bool = False) -> Shape:
    if location.pictures:
        raise ReadError("a photo set has no geometry")
    return shape_in(load_model(location, colour), location.part)


def digest(location: Location, colour: bool) -> tuple[str, list[str]]:
    """A hash of everything that decides the vectors, and the companion files that count toward it.

    The hashes are sorted, so the names of photos and companions make no difference.
    """
    touched: list[str] = []
    if location.pictures:
        hashes = [hashlib.sha256(read_bytes(Path(file))).digest() for file in location.pictures]
    else:
        with _opened(location) as (data, companions):
            if location.suffix in STEP_SUFFIXES:
                linked_files(data, companions, [])
            elif location.format == "gltf" or (
                colour and location.format in {"obj", "ply", "glb", "dae", "fbx", "3ds"}
            ):
                with contextlib.suppress(ReadError):  # the failure is recorded when it is described
                    parse_model(data, location.suffix, companions, colour)
            hashes, touched = [hashlib.sha256(data).digest(), *companions.hashes], sorted(companions.touched)
    whole = hashlib.sha256(b"".join([f"{location.format} {location.up} ".encode(), *sorted(hashes)]))
    return whole.hexdigest()[:32], touched
