"""STL, binary and ASCII. Stored normals and the header's text are ignored."""

import numpy as np

from shapeseek.arrays import Array
from shapeseek.errors import ReadError
from shapeseek.formats.shape import Shape
from shapeseek.formats.tokens import tokenise

_HEADER = 84
_RECORD = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])
_TEXT_BYTES = bytes(range(9, 14)) + bytes(range(32, 256))


def read_stl(data: bytes) -> Shape:
    """Binary files may begin with ``solid`` too, so size and content decide, not that word."""
    claimed = int.from_bytes(data[80:_HEADER], "little")
    size_fits = len(data) == _HEADER + claimed * _RECORD.itemsize
    if not size_fits and not data[:1024].rstrip(b"\0\x1a").translate(None, _TEXT_BYTES):
        return _soup(_ascii_corners(data))
    if len(data) < _HEADER:
        raise ReadError("too short to be an STL file")
    if "facet".encode("utf-16-le") in data[:1024].lower():
        raise ReadError("an ASCII STL saved as UTF-16; save it as UTF-8")
    present = (len(data) - _HEADER) // _RECORD.itemsize
    count = min(claimed, present) or present
    records = np.frombuffer(data, _RECORD, count, _HEADER)
    notes = []
    if claimed > present:
        # A real STL's stored normals are unit length or zero; other bytes almost never are.
        if count and not np.mean(np.abs(records["normal"][:100]) <= 1.001) > 0.9:
            raise ReadError("not an STL file")
        notes.append(f"truncated: the header counts {claimed:,} triangles, the file holds {count:,}")
    return _soup(records["corners"].reshape(-1, 3), *notes)


def _ascii_corners(data: bytes) -> Array:
    tokens = tokenise(data.replace(b"#", b"_"))  # STL has no comments, but names hold "#"
    starts = tokens.where(b"vertex") + 1
    facets = tokens.where(b"facet")
    if len(tokens.numbers) and not len(facets) and not len(tokens.where(b"solid")):
        raise ReadError("not an STL file")
    starts = starts[(starts > facets[0]) & (starts + 3 <= len(tokens.numbers))] if len(facets) else facets
    # Three corners a facet, so that a cut-off facet or a solid named "vertex" shifts nothing.
    facet_of = np.searchsorted(facets, starts)
    place = np.arange(len(starts)) - np.searchsorted(facet_of, facet_of)
    return tokens.columns(starts[(np.bincount(facet_of)[facet_of] >= 3) & (place < 3)], 3)


def _soup(corners: Array, *notes: str) -> Shape:
    return Shape(corners, np.arange(len(corners), dtype=np.int32).reshape(-1, 3), notes=notes)
