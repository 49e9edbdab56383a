"""Walk a source and list what it holds, at the cost of one stat a file."""

import hashlib
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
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
from shapeseek.sources.photo_sets import photo_sets

_SYSTEM_FOLDERS = {"__MACOSX", "@eaDir", "#recycle", "$RECYCLE.BIN", "System Volume Information"}


class Found(NamedTuple):
    """A model file, an archive or a photo set."""

    path: str
    root: str
    """The source folder. Companion files may lie anywhere under it."""
    stamp: str
    """Changes when the file does."""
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


def is_hidden(name: str) -> bool:
    """Whether a file or folder is a system's own, such as ``._part.stl`` or ``__MACOSX``."""
    return name.startswith(".") or name in _SYSTEM_FOLDERS


def stamp_of(paths: Iterable[str]) -> str:
    """One stamp for several files, any of which may be absent."""
    digest = hashlib.sha256()
    for path in paths:
        stamp = _stamp(os.stat(path)) if os.path.exists(path) else "absent"
        digest.update(os.fsencode(f"{path}\0{stamp}\0"))
    return digest.hexdigest()[:24]


def is_gone(path: str, mount: str) -> bool:
    """Whether a file or photo set is absent from a drive that is itself present."""
    if not os.path.ismount(mount):
        return False
    if os.path.lexists(path) and not os.path.isdir(path):
        return False
    folder, stem = (path, "") if os.path.isdir(path) else os.path.split(path)
    if suffix_of(stem) in SHAPE_SUFFIXES | ARCHIVE_SUFFIXES | PICTURE_SUFFIXES or not os.path.isdir(folder):
        return True
    names = os.listdir(folder)
    return not any(n.startswith(stem) and suffix_of(n) in PICTURE_SUFFIXES for n in names)


def scan(source: str, photos: bool = False, skip: str = "", ignore: Sequence[str] = ()) -> Scan:
    """List the models under an absolute path, leaving out the folder ``skip`` and names like ``ignore``.

    Pictures count only if the source holds no model, or if ``photos`` is set; then only they do.
    """
    result = Scan(source)
    root = source if os.path.isdir(source) else os.path.dirname(source)
    pictures: dict[tuple[str, str], list[str]] = defaultdict(list)
    for path, mount in _files(source, skip, ignore, result.unreachable):
        suffix = suffix_of(path)
        if suffix in PICTURE_SUFFIXES:
            pictures[path if path == source else os.path.dirname(path), mount].append(path)
        elif photos:
            continue
        elif suffix in readable_suffixes() or suffix in ARCHIVE_SUFFIXES:
            try:
                result.found.append(Found(path, root, _stamp(os.stat(path)), mount))
            except OSError as error:
                result.unreachable[path] = error.strerror or str(error)
        elif is_unsupported(suffix) or path == source:
            result.unsupported[suffix] += 1
    if not result.found and not result.unsupported:
        for (folder, mount), files in pictures.items():
            for path, views in photo_sets(folder, files).items():
                result.found.append(Found(path, root, stamp_of(views), mount, views))
    return result


def rescan(path: str, root: str) -> Scan:
    """Look again at one file or photo set that was found under ``root``."""
    is_file = suffix_of(path) in SHAPE_SUFFIXES | ARCHIVE_SUFFIXES
    result = scan(path if is_file or os.path.exists(path) else os.path.dirname(path), photos=not is_file)
    found = [each._replace(root=root) for each in result.found if each.path == path]
    return Scan(path, found, unreachable=result.unreachable)


def _stamp(status: os.stat_result) -> str:
    # The change time catches an edit that keeps the size and puts the old modification time back.
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def _mount_of(path: str) -> str:
    path = os.path.realpath(path)
    while not os.path.ismount(path) and path != os.path.dirname(path):
        path = os.path.dirname(path)
    return path


def _files(
    source: str, skip: str, ignore: Sequence[str], unreachable: dict[str, str]
) -> Iterator[tuple[str, str]]:
    """Each file with its mount point. Linked folders come last, so a folder is seen by its own name."""
    if os.path.isfile(source):
        yield source, _mount_of(source)
        return
    folders, seen = [source], {os.path.realpath(skip)} if skip else set()
    links: list[str] = []
    mounts: dict[int, str] = {}
    while folders or links:
        folder = (folders or links).pop()
        if (real := os.path.realpath(folder)) in seen:
            continue
        seen.add(real)
        try:
            device = os.stat(folder).st_dev
            with os.scandir(folder) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError as error:
            unreachable[folder] = error.strerror or str(error)
            continue
        if device not in mounts:
            mounts[device] = _mount_of(folder)
        for entry in entries:
            if is_hidden(entry.name) or any(fnmatch(entry.name, pattern) for pattern in ignore):
                continue
            if entry.is_symlink() and not os.path.exists(entry.path):
                unreachable[entry.path] = "a link whose target is missing"
            elif entry.is_dir():
                (links if entry.is_symlink() else folders).append(entry.path)
            elif entry.is_file():
                yield entry.path, mounts[device]
