"""The model that a file really holds: under another format's name, or packed in a zip or a gzip."""

import gzip
import zipfile
from collections.abc import Iterable
from io import BytesIO
from typing import NamedTuple

from shapeseek.errors import ReadError
from shapeseek.formats.damage import CUT_SHORT, GARBLED, lacks_zip_end, was_sent_as_text, why_blank
from shapeseek.formats.files import CHUNK, MAX_FILE_BYTES, joined
from shapeseek.formats.kinds import ARCHIVE_SUFFIXES, SHAPE_SUFFIXES, suffix_of
from shapeseek.formats.signatures import GZIP, ZIP, Family, kind_of
from shapeseek.formats.zips import UNPACKING_ERRORS, check_unpacked_size, entry_chunks, name_of

_SAME_FORMAT = {".stp": ".step", ".stpz": ".step", ".iges": ".igs"}


class Content(NamedTuple):
    data: bytes
    suffix: str
    """Of its true format: ``.step`` for any STEP file, and ``.igs`` for any IGES."""


def content_of(data: bytes, suffix: str) -> Content:
    """Raises `ReadError`, which names what the file is, if it is no model."""
    kind = kind_of(data, len(data))
    try:
        if kind == ZIP:
            return _in_zip(data, suffix)
        if kind == GZIP:
            return _unpacked(_gunzipped(data), suffix)
    except UNPACKING_ERRORS as error:
        if was_sent_as_text(data):
            raise ReadError(GARBLED) from error
        if isinstance(error, EOFError) or (kind == ZIP and lacks_zip_end(data)):
            raise ReadError(CUT_SHORT) from error
        raise ReadError(f"the packed data is damaged: {error}") from error
    return _unpacked(data, suffix)


def is_3mf(names: Iterable[str]) -> bool:
    """Whether a zip with these entries is a 3MF package."""
    return any(name.lower().endswith(".model") and "3d/" in name.lower().replace("\\", "/") for name in names)


def _unpacked(data: bytes, suffix: str) -> Content:
    kind = kind_of(data, len(data))
    if kind is None and (blank := why_blank(data)):
        raise ReadError(f"no geometry: {blank}")
    if kind and kind.family != Family.MODEL:
        raise ReadError(kind.instead_of("a model"))
    return Content(data, kind.suffix if kind else _SAME_FORMAT.get(suffix, suffix))


def _in_zip(data: bytes, suffix: str) -> Content:
    entries = {name_of(entry): entry for entry in zipfile.ZipFile(BytesIO(data)).infolist()}
    names = [name for name in entries if not name.rpartition("/")[2].startswith("._")]
    if is_3mf(names):
        return Content(data, ".3mf")
    if "Manifest.xml" in names and any(suffix_of(name) == ".3dxml" for name in names):
        return Content(data, ".3dxml")
    models = [name for name in names if suffix_of(name) in SHAPE_SUFFIXES | ARCHIVE_SUFFIXES]
    if suffix in {".3mf", ".3dxml"} and (not models or "_rels/.rels" in names):
        return Content(data, suffix)
    if lacks_zip_end(data) and data.count(b"PK\3\4") > len(entries):
        raise ReadError(CUT_SHORT)
    if not models:
        raise ReadError("a zip archive with no model in it")
    # A glTF needs the other members, which only an archive's models can reach.
    if len(models) > 1 or suffix_of(models[0]) in ARCHIVE_SUFFIXES | {".gltf", ".3mf"}:
        raise ReadError(ZIP.instead_of("one model"))
    return _unpacked(joined(entry_chunks(BytesIO(data), entries[models[0]])), suffix_of(models[0]))


def _gunzipped(data: bytes) -> bytes:
    plain = BytesIO()
    with gzip.open(BytesIO(data)) as stream:
        while chunk := stream.read(CHUNK):
            check_unpacked_size(plain.tell() + len(chunk), len(data), MAX_FILE_BYTES)
            plain.write(chunk)
    return plain.getvalue()
