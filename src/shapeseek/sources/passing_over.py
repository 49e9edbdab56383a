"""Which files are not indexed, and the words under which they are counted."""

import os
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import lru_cache

from shapeseek.formats.kinds import PICTURE_SUFFIXES, is_unsupported, suffix_of
from shapeseek.paths import folded, upwards

BIN, HIDDEN, IGNORED, REMOVED = "bins and snapshots", "hidden", "ignored", "removed"
PICTURES, MODELS, OTHER = "pictures", "models beside photos", "other"
SPECIAL, BROKEN_LINKS = "devices and pipes", "links to deleted files"

_BINS = frozenset(
    [
        *"@recycle #recycle $recycle.bin .recycle .trash .trashes .stversions".split(),
        *"@recently-snapshot #snapshot ~snapshot @sharesnap .snapshot .snapshots .zfs".split(),
        "network trash folder",
    ]
)
_SYSTEM = frozenset(["__macosx", "@eadir", "@__thumb", "lost+found", "system volume information"])


def is_bin(name: str) -> bool:
    """Whether it is a folder in which a system or a NAS keeps deleted files or earlier states."""
    return name.lower() in _BINS or name == "RECYCLER" or name.startswith((".Trash-", "@GMT-"))


def is_hidden(name: str) -> bool:
    """Whether it is a system's own, such as ``._part.stl``. ``.5mm nozzle.stl`` only begins with a number."""
    if name.startswith("."):
        return not name[1:2].isdigit()
    return name.startswith("~$") or name.lower() in _SYSTEM or is_bin(name)


def reason_for_entry(path: str, name: str, ignore: Sequence[str] = ()) -> str | None:
    """Why a file or a folder is passed over, if it is. Its path is that within its source."""
    if is_hidden(name):
        return BIN if is_bin(name) else HIDDEN
    if ignore and _matcher(tuple(ignore))(folded(path).replace(os.sep, "/")):
        return IGNORED
    return None


@lru_cache(maxsize=64)
def _matcher(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    """A pattern is for the last names of a path in a source. One that begins with a slash is for them all."""
    lasts = []
    for pattern in patterns:
        names = [name for name in re.split(r"[/\\]", folded(pattern))[::-1] if name not in {"", "."}]
        if names:
            lasts.append(names if pattern.startswith("/") else [*names, "**"])
    return lambda path: any(_are_like(path.strip("/").split("/")[::-1], own) for own in lasts)


def _are_like(names: list[str], patterns: list[str]) -> bool:
    """``**`` stands for any number of folders."""
    places = {0}
    for pattern in patterns:
        if not places:
            return False
        if pattern == "**":
            places = set(range(min(places), len(names) + 1))
        else:
            places = {at + 1 for at in places if at < len(names) and _is_like(names[at], pattern)}
    return len(names) in places


def _is_like(name: str, pattern: str) -> bool:
    """Brackets are common in names, so they also stand for themselves."""
    return fnmatchcase(name, pattern) or ("[" in pattern and fnmatchcase(name, pattern.replace("[", "[[]")))


def reason_for_member(member: str, ignore: Sequence[str] = (), archive: str = "") -> str | None:
    path = archive
    for name in member.split("/"):
        if reason := reason_for_entry(path := f"{path}/{name}", name, ignore):
            return reason
    return None


def reason_for_kind(path: str) -> str:
    """For a file that holds no model that can be read. A format that has no reader is its own reason."""
    suffix = suffix_of(path)
    if is_unsupported(suffix):
        return suffix
    if suffix in PICTURE_SUFFIXES:
        return PICTURES
    is_an_extension = len(suffix) <= 12 and suffix[1:].isalnum() and not suffix[1:].isdigit()
    return f"{OTHER} {suffix}" if is_an_extension else OTHER


def split_counts(left_out: Mapping[str, int]) -> tuple[Counter[str], Counter[str]]:
    """The 3D formats that cannot be read, by extension; and the rest, by reason."""
    formats = Counter({reason: count for reason, count in left_out.items() if reason.startswith(".")})
    return formats, Counter(left_out) - formats


@dataclass(frozen=True)
class Rules:
    """How one source is read."""

    source: str
    root: str
    """The folder within which companions may lie: the source's own, or that of a source around it."""
    photos: bool = False
    ignore: tuple[str, ...] = ()
    removed: frozenset[str] = frozenset()
    elsewhere: frozenset[str] = frozenset()
    """The paths of other sources, which are read by their own rules, and of the index's folder."""
    real_elsewhere: frozenset[str] = frozenset()
    """The same with their links resolved."""

    @classmethod
    def plain(cls, source: str) -> Rules:
        return cls(source, source if os.path.isdir(source) else os.path.dirname(source))

    def reason_for(self, path: str, name: str) -> str | None:
        """Why an entry of a folder is passed over, if it is."""
        return (
            REMOVED if path in self.removed else reason_for_entry(path[len(self.root) :], name, self.ignore)
        )

    def keeps_out(self, path: str) -> bool:
        """Whether a path below the source is passed over, itself or through a folder above it."""
        return any(self.reason_for(place, os.path.basename(place)) for place in self._down_to(path))

    def ignores(self, path: str) -> bool:
        """As `keeps_out`, by the patterns alone."""
        return any(self.reason_for(each, os.path.basename(each)) == IGNORED for each in self._down_to(path))

    def leaves_to_another(self, path: str) -> bool:
        return not self.elsewhere.isdisjoint(self._down_to(path))

    def _down_to(self, path: str) -> list[str]:
        return [place for place in upwards(path) if len(place) > len(self.source)]
