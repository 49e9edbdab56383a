"""Reading a location's bytes, to hash them or to parse them. This runs in worker processes.

The two steps read separately, so that a known file is never parsed. The second checks that it got the
bytes that the first one hashed.
"""

import contextlib
import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from shapeseek.errors import ReadError, Unreachable
from shapeseek.formats import Model, Shape, checked, parse_model
from shapeseek.formats.cargo import BARE_SUFFIXES, cargo_of
from shapeseek.formats.companions import Companions, FolderCompanions
from shapeseek.formats.contents import content_of
from shapeseek.formats.files import read_file
from shapeseek.formats.kinds import LINKING_SUFFIXES, STEP_SUFFIXES, TEXTURED_SUFFIXES
from shapeseek.formats.step_links import linked_files
from shapeseek.sources.location import Location
from shapeseek.sources.members import ArchiveCompanions, read_entry
from shapeseek.stamps import ABSENT, identity_of

OTHER_BYTES = "it has changed since it was looked at; index it again"


@dataclass(frozen=True)
class Fingerprint:
    digest: str
    """A hash of everything that decides the vectors."""
    identities: frozenset[str]
    """Of the file, or of each photo."""
    linked: frozenset[str] = frozenset()
    """The identities of the companions that count toward the digest."""
    companions: dict[str, str] = field(default_factory=dict)
    """Those on disk, missing ones too, each with its stamp before it was read."""


def other_bytes(companions: dict[str, str]) -> Unreachable:
    """The error for a digest that has changed. The stamps of the companions may tell why."""
    missing = dict.fromkeys(Path(path).name for path, stamp in companions.items() if stamp == ABSENT)
    return Unreachable(f"{OTHER_BYTES} (it lacks {', '.join(missing)})" if missing else OTHER_BYTES)


def fingerprint(location: Location, colour: bool) -> Fingerprint:
    if location.pictures:
        files = [(_hash(data), identity_of(status)) for data, status in map(read_file, location.pictures)]
        hashes, identities = zip(*files, strict=True)
        return Fingerprint(_digest(location, hashes), frozenset(identities))
    data, identity = read_bytes(location)
    companions = companions_named(location, data, colour)
    return Fingerprint(
        _digest(location, [_hash(data), *companions.hashes]),
        frozenset([identity]),
        frozenset(companions.identities),
        dict(sorted(companions.stamps.items())),
    )


def inspect(location: Location, colour: bool) -> tuple[Fingerprint, str]:
    """With what it carries besides its surface."""
    found, suffix = fingerprint(location, colour), location.suffix
    return found, cargo_of(
        suffix, read_bytes(location)[0] if suffix in BARE_SUFFIXES and not location.pictures else b""
    )


def is_parsed_for_hashing(suffix: str, colour: bool) -> bool:
    """Whether only the format's reader can tell which companions count."""
    return suffix in LINKING_SUFFIXES - STEP_SUFFIXES or (colour and suffix in TEXTURED_SUFFIXES)


def load_model(location: Location, colour: bool = False, with_parts: bool = True) -> Model:
    """The whole file, with its distinct parts in the order of their numbers."""
    data, companions = read_bytes(location)[0], _companions(location)
    try:
        model = parse_model(data, location.suffix, companions, colour, location.coarse)
    except ReadError as error:
        _check(location, data, None)
        raise companions.trouble or error from error.__cause__
    if companions.trouble:
        raise companions.trouble
    _check(location, data, companions if location.expected and location.expected.colour == colour else None)
    if not with_parts:
        return replace(model, parts=(), bodies=())
    from shapeseek.geometry.parts import distinct_parts  # hashing alone must not wait for Numba

    return distinct_parts(model, model.may_be_a_plate)


def shape_in(model: Model, part: int) -> Shape:
    if part > len(model.parts):
        raise ReadError("the file no longer has this part")
    return model.parts[part - 1].shape if part else model.shape


def in_millimetres(shape: Shape, unit_mm: float | None) -> Shape:
    return Shape(shape.vertices * np.float64(unit_mm) if unit_mm else shape.vertices, shape.faces)


def shape_of_mesh(given: object, colour: bool = False) -> Shape | None:
    """For a `Shape` or a trimesh object; None for anything else."""
    if isinstance(given, Shape):
        return checked(given)
    if not (hasattr(given, "vertices") or (hasattr(given, "geometry") and hasattr(given, "graph"))):
        return None
    from shapeseek.formats.scenes import from_trimesh

    return checked(from_trimesh(given, colour))


def load_shape(location: Location, colour: bool = False) -> Shape:
    if location.pictures:
        raise ReadError("a photo set has no geometry")
    return shape_in(load_model(location, colour, location.part > 0), location.part)


def load_photos(location: Location) -> Iterator[tuple[str, bytes]]:
    """Each picture's name and bytes. They are checked after the last."""
    hashes = []
    for picture in location.pictures:
        data = read_file(picture)[0]
        hashes.append(_hash(data))
        yield Path(picture).name, data
    if location.expected and _digest(location, hashes) != location.expected.digest:
        raise Unreachable(OTHER_BYTES)


def read_bytes(location: Location) -> tuple[bytes, str]:
    """The bytes, and the identity of what holds them."""
    if location.member:
        assert location.entry
        return read_entry(location.entry), location.entry.identity
    data, status = read_file(location.path)
    return data, identity_of(status)


def _companions(location: Location) -> Companions:
    if location.entry:
        return ArchiveCompanions(location.entry)
    return FolderCompanions(Path(location.path).parent, Path(location.root), Path(location.path))


def companions_named(location: Location, data: bytes, colour: bool) -> Companions:
    """Fetch every companion that parsing would, by parsing only where there is no cheaper way."""
    companions = _companions(location)
    with contextlib.suppress(ReadError):  # the failure is recorded when it is described
        data, suffix = content_of(data, location.suffix)
        if suffix in STEP_SUFFIXES:
            linked_files(data, companions, [])
        elif is_parsed_for_hashing(suffix, colour) and (colour or suffix != ".glb" or _glb_names_files(data)):
            parse_model(data, suffix, companions, colour)
    if companions.trouble:
        raise companions.trouble
    return companions


def _glb_names_files(data: bytes) -> bool:
    json_ends = 20 + int.from_bytes(data[12:16], "little") if data.startswith(b"glTF") else len(data)
    return data.find(b'"uri"', 0, json_ends) >= 0


def _check(location: Location, data: bytes, companions: Companions | None) -> None:
    """``companions`` are those that a parse fetched, if they are the ones that the digest counts."""
    if expected := location.expected:
        companions = companions or companions_named(location, data, expected.colour)
        if _digest(location, [_hash(data), *companions.hashes]) != expected.digest:
            raise other_bytes(companions.stamps)


def _hash(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()


def _digest(location: Location, hashes: Iterable[bytes]) -> str:
    """The hashes are sorted, so the names of photos and companions make no difference."""
    return _hash(b"".join([f"{location.format} {location.up} ".encode(), *sorted(hashes)])).hex()[:32]
