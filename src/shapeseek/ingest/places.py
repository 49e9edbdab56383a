"""What must be scanned after the system has reported changes at some paths."""

import os
from collections.abc import Iterator
from functools import cache, partial

from shapeseek.formats.kinds import ARCHIVE_SUFFIXES, PICTURE_SUFFIXES, readable_suffixes, suffix_of
from shapeseek.ingest.library import Library
from shapeseek.paths import passes_a_link, upwards
from shapeseek.store.files import Files
from shapeseek.store.sources import Source

Place = tuple[Source, str]
"""A source, and its own path or one in it."""


def places_after(paths: list[str], library: Library, files: Files) -> Iterator[Place]:
    indexed, is_of_photos = readable_suffixes() | ARCHIVE_SUFFIXES, cache(partial(_may_be_of_photos, files))
    for path in sorted({*paths, *files.needing(set(paths))}):
        is_model = suffix_of(path) in indexed
        may_be_pictures = not is_model and (suffix_of(path) in PICTURE_SUFFIXES or not os.path.isfile(path))
        for source in library.readers_of(path):
            if library.rules(source).keeps_out(path):
                continue
            # Only a whole scan knows which pictures are photo sets, and if a linked folder is a repeat.
            if passes_a_link(path, source.path) or (may_be_pictures and is_of_photos(source)):
                yield source, source.path
            elif is_model or os.path.isdir(path) or files.has_any_under(path, source.collection):
                yield source, path


def outermost(places: list[Place]) -> list[Place]:
    """Less those that lie within others."""
    chosen = set(places)
    return [
        (source, path)
        for source, path in dict.fromkeys(places)
        if not any((source, above) in chosen for above in upwards(path) if above != path)
    ]


def _may_be_of_photos(files: Files, source: Source) -> bool:
    if source.photos or not files.has_any_under(source.path, source.collection):
        return True
    return files.has_any_under(source.path, source.collection, of_photos=True)
