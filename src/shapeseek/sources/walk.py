"""Walk a source and list what it holds, at the cost of one stat a file."""

import contextlib
import os
import stat
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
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
from shapeseek.sources import passing_over
from shapeseek.sources.passing_over import Rules, reason_for_kind
from shapeseek.sources.photo_sets import is_for_models, photo_sets
from shapeseek.stamps import joint_stamp, origin_of, stamp_of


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
    ignore: tuple[str, ...] = ()
    """Its source's patterns, which hold inside an archive too."""


@dataclass
class Scan:
    """What a source holds, or one file or folder of it."""

    path: str
    rules: Rules
    found: list[Found] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)
    """Files that are not indexed, by the reasons in `passing_over`. A folder that is not entered is one."""
    unreachable: dict[str, str] = field(default_factory=dict)
    """Paths that could not be looked at, with the cause."""
    repeats: set[str] = field(default_factory=set)
    """Linked folders that were passed over, as they are read under another name."""

    @property
    def is_whole(self) -> bool:
        return self.path == self.rules.source


def look_at(
    path: str, root: str, mount: str, pictures: tuple[str, ...] = (), ignore: tuple[str, ...] = ()
) -> Found:
    """A file, or the photo set of these pictures, as it is now. Raises `OSError`."""
    if pictures:
        statuses = {picture: os.stat(picture) for picture in pictures}
        stamp = joint_stamp({picture: stamp_of(status) for picture, status in statuses.items()})
        origin = joint_stamp({"": " ".join(sorted(map(origin_of, statuses.values())))})
        return Found(path, root, stamp, origin, mount, pictures)
    own = os.lstat(path)
    target = os.stat(path) if stat.S_ISLNK(own.st_mode) else own
    return Found(path, root, stamp_of(target), origin_of(own), mount, (), ignore)


def scan(
    path: str, rules: Rules | None = None, known_sets: Collection[str] = (), takes_new_sets: bool = True
) -> Scan:
    """List the models and photo sets at or under an absolute path.

    Folders of pictures are photo sets if they outnumber the models, so that no stray file decides what a
    source is. Once it has ``known_sets``, only the likely pictures of its models are not.
    """
    rules = rules or Rules.plain(path)
    result, indexed = Scan(path, rules), readable_suffixes() | ARCHIVE_SUFFIXES
    wanted: list[tuple[str, str, tuple[str, ...]]] = []
    pictures: dict[tuple[str, str], list[str]] = defaultdict(list)
    models: list[str] = []
    for file, mount in _files(result):
        suffix = suffix_of(file)
        if suffix in PICTURE_SUFFIXES:
            pictures[file if file == path else os.path.dirname(file), mount].append(file)
            continue
        if suffix in indexed and not rules.photos:
            wanted.append((file, mount, ()))
        elif suffix in indexed:
            result.left_out[passing_over.MODELS] += 1
        else:
            result.left_out[suffix if file == rules.source and suffix else reason_for_kind(file)] += 1
        if suffix in indexed or is_unsupported(suffix):
            models.append(file)

    sets = [
        (name, mount, views)
        for (folder, mount), files in pictures.items()
        for name, views in photo_sets(folder, files).items()
    ]
    taken = [name for name, _, _ in sets] if rules.photos else known_sets
    if takes_new_sets and not rules.photos:
        taken = _objects_among(sets, models, path, known_sets)
    taken = set(taken)
    for name, mount, views in sets:
        if name != path and name in rules.removed:
            result.left_out[passing_over.REMOVED] += len(views)
        elif name in taken:
            wanted.append((name, mount, views))
        else:
            result.left_out[passing_over.PICTURES] += len(views)
    for name, mount, views in wanted:
        try:
            result.found.append(look_at(name, rules.root, mount, views, rules.ignore))
        except OSError as error:
            result.unreachable[name] = error.strerror or str(error)
    return result


def _objects_among(
    sets: list[tuple[str, str, tuple[str, ...]]], models: list[str], source: str, known: Collection[str]
) -> list[str]:
    """Pictures that lie beside a model, or in a folder such as ``textures``, are likely the model's."""
    with_models = set(map(os.path.dirname, models)) if sets else set()
    likely = [
        name
        for name, _, views in sets
        if os.path.dirname(views[0]) not in with_models and not is_for_models(name[len(source) :])
    ]
    if not models or len(likely) > len(models):
        return [name for name, _, _ in sets]
    return [*known, *likely] if known else []


def target_was_deleted(link: str, root: str) -> bool:
    """Of a link that leads nowhere: whether its file was deleted, and is not just out of reach."""
    target = os.path.realpath(link)
    if suffix_of(link) not in SHAPE_SUFFIXES | ARCHIVE_SUFFIXES | PICTURE_SUFFIXES:
        return False  # a folder, which is as a missing source
    if is_under(target, os.path.realpath(root)):
        return True
    return has_entries(os.path.dirname(target))


def has_entries(folder: str) -> bool:
    """An empty folder may be where a drive is mounted."""
    with contextlib.suppress(OSError), os.scandir(folder) as listing:
        return any(listing)
    return False


def mount_of(path: str) -> str:
    path = os.path.realpath(path)
    while not os.path.ismount(path) and path != os.path.dirname(path):
        path = os.path.dirname(path)
    return path


def _files(result: Scan) -> Iterator[tuple[str, str]]:
    """Each file with its mount point. Linked folders come last, so a folder is seen by its own name."""
    start, rules = result.path, result.rules
    if os.path.isfile(start):
        yield start, mount_of(start)
        return
    if not result.is_whole and not os.path.isdir(start):
        return
    folders, seen = [start], set(rules.real_elsewhere)
    seen.discard(os.path.realpath(start))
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
            if entry.path in rules.elsewhere:
                continue
            try:
                if reason := rules.reason_for(entry.path, entry.name):
                    result.left_out[reason] += 1
                elif entry.is_dir():
                    (links if entry.is_symlink() else folders).append(entry.path)
                elif entry.is_file():
                    yield entry.path, mounts[device]
                elif os.path.exists(entry.path):
                    result.left_out[passing_over.SPECIAL] += 1
                elif entry.is_symlink() and not target_was_deleted(entry.path, rules.root):
                    result.unreachable[entry.path] = "a link whose target is missing"
                elif entry.is_symlink():
                    result.left_out[passing_over.BROKEN_LINKS] += 1
            except OSError as error:
                result.unreachable[entry.path] = error.strerror or str(error)
