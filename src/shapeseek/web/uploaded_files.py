"""Which of some uploaded files is the query: one model among its companions, or the photos of one object."""

import contextlib
import os
import shutil
from collections.abc import Iterable
from typing import IO

from shapeseek.describe.loading import companions_named, read_bytes
from shapeseek.describe.originals import usable_name
from shapeseek.errors import ReadError, UsageError
from shapeseek.formats.kinds import (
    ARCHIVE_SUFFIXES,
    PICTURE_SUFFIXES,
    SHAPE_SUFFIXES,
    STEP_SUFFIXES,
    suffix_of,
)
from shapeseek.sources.location import Location
from shapeseek.sources.members import clean_name
from shapeseek.sources.photo_sets import natural_key

MAX_FILES = 2000


def saved(files: Iterable[tuple[str, IO[bytes]]], folder: str) -> list[str]:
    """Their paths in the folder, less the litter that macOS leaves beside files."""
    paths = []
    for name, stream in files:
        names = [usable_name(each) for each in clean_name(name).split("/")]
        if not names[-1] or names[-1].startswith("._") or "__MACOSX" in names:
            continue
        try:
            os.makedirs(os.path.join(folder, *names[:-1]), exist_ok=True)
            file = open(path := os.path.join(folder, *names), "xb")  # noqa: SIM115
        except FileExistsError:
            raise UsageError(f"Two of the files are named {name}.") from None
        except (OSError, ValueError):
            raise UsageError(f"{name!r:.80} cannot be a file's name.") from None
        with file:
            shutil.copyfileobj(stream, file)
        paths.append(path)
    return sorted(paths, key=natural_key)


def unknown_format(name: str) -> str:
    advice = " Unpack it, and choose a model in it." if suffix_of(name) in ARCHIVE_SUFFIXES else ""
    return f"{name} is not a model or a picture in a known format.{advice}"


def query_among(paths: list[str], folder: str) -> Location:
    models = [Location(path, folder) for path in paths if suffix_of(path) in SHAPE_SUFFIXES]
    pictures = tuple(path for path in paths if suffix_of(path) in PICTURE_SUFFIXES)
    if len(models) > 1 and all(model.suffix in STEP_SUFFIXES for model in models):
        models = _not_linked_to(models) or models
    if len(models) > 1:
        names = ", ".join(os.path.basename(model.path) for model in models[:3])
        raise UsageError(
            f"These are {len(models):,} models ({names}{', …' if len(models) > 3 else ''}). Choose one, with"
            " any files that it needs."
        )
    if models:
        return models[0]
    if pictures:
        return Location(os.path.commonpath(pictures), folder, pictures)
    if len(paths) == 1:
        raise UsageError(unknown_format(os.path.basename(paths[0])))
    raise UsageError("There is no model or picture in a known format among these files.")


def _not_linked_to(models: list[Location]) -> list[Location]:
    """Of a STEP assembly and its parts, the assembly."""
    linked: set[str] = set()
    for model in models:
        if model.path not in linked:
            with contextlib.suppress(ReadError):
                stamps = companions_named(model, read_bytes(model)[0], colour=False).stamps
                linked |= set(map(os.path.normpath, stamps)) - {model.path}
    return [model for model in models if model.path not in linked]
