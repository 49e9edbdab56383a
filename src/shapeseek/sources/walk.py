"""Walk a source and list what it holds, at the cost of one stat a file."""

import os
import stat
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatch
from typing import NamedTuple

from shapeseek.formats.kinds import (
    ARCHIVE_SUFFIXES,
    PICTURE_SUFFIXES,
    SHAPE_SUFFIXES,
    is_unsupported,
    readable_suffixes,
    suffix_of,
)
from shapeseek.paths import is_under
from shapeseek.sources.photo_sets import photo_sets
from shapeseek.stamps import joint_stamp, origin_of, stamp_of

_SYSTEM_FOLDERS = {"__MACOSX", "@eaDir", "#recycle", "$RECYCLE.BIN", "System Volume Information"}


class Found(NamedTuple):
    """A model file, an archive or a photo set."""

    path: str
    root: str
    """The source folder. Companion files may lie anywhere under it."""
    stamp: str
    """Changes when the file does."""
    origin: str
    """Stays the same when it is renamed."""
    mount: str
    pictures: tuple[str, ...] = ()


@dataclass
class Scan:
    """What one source holds."""

    source: str
    found: list[Found] = field(default_factory=list)
    unsupported: Counter[str] = field(default_factory=Counter)
    """Files of 3D formats that cannot be read, by extension."""
    unreachable: dict[str, str] = field(default_factory=dict)
    """Paths that could not be looked at, with the cause."""
    repeats: set[str] = field(default_factory=set)
    """Linked folders that were passed over, as the scan met them under another name."""
    met_only_pictures: bool = False
    """Whether it took pictures without being asked to."""


def is_hidden(name: str) -> bool:
    """Whether a file or folder is a system's own, such as ``._part.stl`` or ``__MACOSX``."""
    return name.startswith(".") or name in _SYSTEM_FOLDERS


def look_at(path: str, root: str, mount: str, pictures: tuple[str, ...] = ()) -> Found:
    """A file, or the photo set of these pictures, as it is now. Raises `OSError`."""
    if pictures:
        statuses = {picture: os.stat(picture) for picture in pictures}
        stamp = joint_stamp({picture: stamp_of(status) for picture, status in statuses.items()})
        origin = joint_stamp({"": " ".join(sorted(map(origin_of, statuses.values())))})
        return Found(path, root, stamp, origin, mount, pictures)
    own = os.lstat(path)
    target = os.stat(path) if stat.S_ISLNK(own.st_mode) else own
    return Found(path, root, stamp_of(target), origin_of(own), mount)


def scan(source: str, photos: bool = False, skip: str = "", ignore: Sequence[str] = ()) -> Scan:
    """List the models under an absolute path, leaving out the folder ``skip`` and names like ``ignore``.

    Pictures count only if the source holds no model, or if ``photos`` is set; then only they do.
    """
    result = Scan(source)
    root = source if os.path.isdir(source) else os.path.dirname(source)
    wanted: list[tuple[str, str, tuple[str, ...]]] = []
    pictures: dict[tuple[str, str], list[str]] = defaultdict(list)
    for path, mount in _files(result, skip, ignore):
        suffix = suffix_of(path)
        if suffix in PICTURE_SUFFIXES:
            pictures[path if path == source else os.path.dirname(path), mount].append(path)
        elif photos:
            continue
        elif suffix in readable_suffixes() or suffix in ARCHIVE_SUFFIXES:
            wanted.append((path, mount, ()))
        elif is_unsupported(suffix) or path == source:
            result.unsupported[suffix] += 1
    if not wanted and not result.unsupported:
        result.met_only_pictures = not photos
        for (folder, mount), files in pictures.items():
            wanted += [(path, mount, views) for path, views in photo_sets(folder, files).items()]
    for path, mount, views in wanted:
        try:
            result.found.append(look_at(path, root, mount, views))
        except OSError as error:
            result.unreachable[path] = error.strerror or str(error)
    return result


def target_was_deleted(link: str, root: str) -> bool:
    """Of a link that leads nowhere: whether its file was deleted, and is not just out of reach."""
    target = os.path.realpath(link)
    if suffix_of(link) not in SHAPE_SUFFIXES | ARCHIVE_SUFFIXES | PICTURE_SUFFIXES:
        return False  # a folder, which is as a missing source
    if is_under(target, os.path.realpath(root)):
        return True
    try:
        with os.scandir(os.path.dirname(target)) as listing:
            return any(listing)  # an empty folder may be where a drive is mounted
    except OSError:
        return False


def mount_of(path: str) -> str:
    path = os.path.realpath(path)
    while not os.path.ismount(path) and path != os.path.dirname(path):
        path = os.path.dirname(path)
    return path


def _files(result: Scan, skip: str, ignore: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each file with its mount point. Linked folders come last, so a folder is seen by its own name."""
    source = result.source
    if os.path.isfile(source):
        yield source, mount_of(source)
        return
    folders, seen = [source], {os.path.realpath(skip)} if skip else set()
    links: list[str] = []
    mounts: dict[int, str] = {}
    while folders or links:
        folder = (folders or links).pop()
        if (real := os.path.realpath(folder)) in seen:
            result.repeats.add(folder)
            continue
        seen.add(real)
        try:
            device = os.stat(folder).st_dev
            with os.scandir(folder) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError as error:
            result.unreachable[folder] = error.strerror or str(error)
            continue
        if device not in mounts:
            mounts[device] = mount_of(folder)
        for entry in entries:
            if is_hidden(entry.name) or any(fnmatch(entry.name, pattern) for pattern in ignore):
                continue
            try:
                if entry.is_dir():
                    (links if entry.is_symlink() else folders).append(entry.path)
                elif entry.is_file():
                    yield entry.path, mounts[device]
                elif (
                    entry.is_symlink()
                    and not os.path.exists(entry.path)
                    and not target_was_deleted(entry.path, source)
                ):
                    result.unreachable[entry.path] = "a link whose target is missing"
            except OSError as error:
                result.unreachable[entry.path] = error.strerror or str(error)
