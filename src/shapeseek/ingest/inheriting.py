"""Sources for the files of an index that was made before sources were remembered.

Such an index knows each file's source folder. It does not know whether the folder or just the file was
named, nor what was ignored or removed. But what was there at its last run, and is not in it, was not wanted.
"""

import os
from collections import defaultdict

from shapeseek.formats.kinds import PICTURE_SUFFIXES, suffix_of
from shapeseek.ingest.library import Library
from shapeseek.sources import Found, scan
from shapeseek.sources.passing_over import Rules
from shapeseek.stamps import changed_at, without_change_time
from shapeseek.store.files import Files, KnownFile
from shapeseek.store.reader import Reader
from shapeseek.store.schema import WITHOUT_SOURCES_UNTIL
from shapeseek.store.sources import Source


def inherit_sources(reader: Reader, library: Library) -> dict[str, str]:
    """For the writer. Returns the folders that must wait, as they cannot be looked at, with the cause."""
    database, files = reader.database, Files(reader.database)
    until = database.setting(WITHOUT_SOURCES_UNTIL)
    if not until:
        return {}
    waiting = {}
    for collection, root in files.roots():
        known = files.under(root, collection)
        own = [file for file in known if file.root == root and not _has_a_source(file, collection, library)]
        if not own:
            continue
        try:
            with os.scandir(root) as listing:
                is_there = any(listing)
        except OSError as error:
            waiting[root] = error.strerror or str(error)
            continue
        if not is_there:
            waiting[root] = "it holds no models now; its drive may not be mounted"
            continue
        kinds = defaultdict(list)
        for file in own:
            kinds[file.is_photo_set].append(file)
        with database.transaction(write=True):
            for photos, each in kinds.items():
                _inherit(Source(root, collection, photos), each, known, int(until), reader, library)
    if not waiting:
        database.set_setting(WITHOUT_SOURCES_UNTIL, "")
    return waiting


def _has_a_source(file: KnownFile, collection: str, library: Library) -> bool:
    """A source around its own folder may not read it, as when its folder is hidden."""
    return any(
        source.collection == collection
        and (source.photos == file.is_photo_set or (file.is_photo_set and source.path == file.root))
        and (len(source.path) >= len(file.root) or not library.rules(source).keeps_out(file.root))
        for source in library.around(file.path)
    )


def _inherit(
    source: Source, own: list[KnownFile], known: list[KnownFile], until: int, reader: Reader, library: Library
) -> None:
    there = scan(source.path, Rules(source.path, source.path, source.photos), takes_new_sets=False).found
    paths = {file.path for file in known}
    moved = {
        without_change_time(file.state.stamp.lstrip("?")) for file in own if not os.path.exists(file.path)
    }
    unwanted = [
        found.path
        for found in there
        if found.path not in paths
        and _arrived_at(found) <= until
        and without_change_time(found.stamp) not in moved
    ]
    is_flat = all(os.path.dirname(file.path) == source.path for file in own)
    are_files = not source.photos or all(suffix_of(file.path) in PICTURE_SUFFIXES for file in own)
    if is_flat and are_files and (len(own) == 1 or len(unwanted) > len(own) or source.photos):
        for file in own:
            library.put(source._replace(path=file.path))
        return
    for path in unwanted:
        reader.sources.keep_out(path, source.collection)
    library.put(source)


def _arrived_at(found: Found) -> int:
    if found.pictures:
        return min(os.stat(picture).st_ctime_ns for picture in found.pictures)
    return changed_at(found.stamp)
