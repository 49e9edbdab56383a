"""Sources for the files of an index that was made before sources were remembered.

Such an index knows each file's source folder. It does not know whether the folder or just the file was
named, nor what was ignored or removed. But what was surely there at the source's last run, could be read
then, and is not in the index, was not wanted.
"""

import logging
import os
from collections import defaultdict

from shapeseek.formats.kinds import CAD_SUFFIXES, PICTURE_SUFFIXES, suffix_of
from shapeseek.ingest.library import Library
from shapeseek.paths import absolute, upwards
from shapeseek.sources import Found, scan
from shapeseek.sources.disk import NOT_MOUNTED
from shapeseek.sources.passing_over import Rules
from shapeseek.sources.walk import has_entries
from shapeseek.stamps import changed_at, stamp_at, without_change_time
from shapeseek.store.files import Files, KnownFile
from shapeseek.store.reader import Reader
from shapeseek.store.schema import LACKS_SOURCES
from shapeseek.store.sources import Source

_NOT_READ_THEN = frozenset({".kmz", ".pts", ".stpz"})
_FOR_ANYTHING = frozenset({"desktop", "documents", "downloads", "tmp"})
_ARRIVED_TOGETHER_NS, _FEW = 10**9, 3
_log = logging.getLogger(__name__)


def inherit_sources(reader: Reader, library: Library) -> dict[str, str]:
    """For the writer. Returns the folders that must wait, as they cannot be looked at, with the cause."""
    database, files = reader.database, Files(reader.database)
    if not database.setting(LACKS_SOURCES):
        return {}
    waiting, before = {}, len(library.sources)
    for collection, root in files.roots():
        known = files.under(root, collection)
        kinds = defaultdict(list)
        for file in known:
            if file.root == root and not _has_a_source(file, collection, library):
                kinds[file.is_photo_set].append(file)
        if kinds and not has_entries(root):
            waiting[root] = NOT_MOUNTED
            continue
        with database.transaction(write=True):
            for photos, own in kinds.items():
                _inherit(Source(root, collection, photos), own, known, reader, library)
    if count := len(library.sources) - before:
        _log.warning("Worked out %s sources from the indexed files. `shapeseek status` lists them.", count)
    if not waiting:
        database.set_setting(LACKS_SOURCES, "")
    return waiting


def _has_a_source(file: KnownFile, collection: str, library: Library) -> bool:
    """A source around its own folder may not read it, as when its folder is hidden."""
    for source in library.around(file.path):
        reads_its_kind = source.photos == file.is_photo_set or (
            file.is_photo_set and source.path == file.root
        )
        if (
            source.collection == collection
            and reads_its_kind
            and not library.rules(source).keeps_out(file.root)
        ):
            return True
    return False


def _inherit(
    source: Source, own: list[KnownFile], known: list[KnownFile], reader: Reader, library: Library
) -> None:
    in_use = {place for file in known for place in upwards(file.path)}
    unwanted = _unwanted(source, own, known, in_use)
    if _were_named_singly(source, own, unwanted):
        for file in own:
            library.put(source._replace(path=file.path))
        return
    # A folder of which the index has nothing was ignored or removed as a whole.
    kept_out = sorted({[place for place in upwards(path) if place not in in_use][-1] for path in unwanted})
    for path in kept_out:
        reader.sources.keep_out(path, source.collection)
    library.put(source)
    if kept_out:
        _log.warning(
            "%s files or folders in %s were left out before, and stay so; the first is %s. To take them in,"
            " name that source.",
            *(len(kept_out), source.path, kept_out[0]),
        )


def _unwanted(source: Source, own: list[KnownFile], known: list[KnownFile], in_use: set[str]) -> list[str]:
    moved = {
        without_change_time(file.state.stamp.lstrip("?")) for file in own if not os.path.exists(file.path)
    }
    # A photo set's stamp holds no time, so its folder's stands in.
    last = max(changed_at(stamp_at(file.path) if source.photos else file.state.stamp) for file in own)
    had_cad = any(suffix_of(file.path) in CAD_SUFFIXES for file in known)
    unread = _NOT_READ_THEN if had_cad else _NOT_READ_THEN | CAD_SUFFIXES
    return [
        found.path
        for found in scan(
            source.path, Rules(source.path, source.path, source.photos), takes_new_sets=False
        ).found
        if found.path not in in_use
        and _arrived_at(found, in_use) <= last + _ARRIVED_TOGETHER_NS
        and without_change_time(found.stamp) not in moved
        and suffix_of(found.path) not in unread
        and f"{os.sep}." not in found.path[len(source.path) :]
    ]


def _arrived_at(found: Found, in_use: set[str]) -> int:
    """Moving a folder changes only that folder's time."""
    places = [*found.pictures[:1], *(place for place in upwards(found.path) if place not in in_use)]
    return max(changed_at(stamp_at(place)) for place in places)


def _were_named_singly(source: Source, own: list[KnownFile], unwanted: list[str]) -> bool:
    if any(os.path.dirname(file.path) != source.path for file in own):
        return False
    if source.photos:
        return all(suffix_of(file.path) in PICTURE_SUFFIXES for file in own)
    is_for_anything = source.path == absolute("~") or os.path.basename(source.path).lower() in _FOR_ANYTHING
    return len(unwanted) >= len(own) or (is_for_anything and len(own) <= _FEW)
