"""STL, binary and ASCII. Stored normals and the header's text are ignored."""

import re
from itertools import pairwise

import numpy as np

from shapeseek.arrays import Array, unit
from shapeseek.errors import ReadError
from shapeseek.formats.damage import CUT_SHORT, GARBLED, ZERO_TAIL, was_sent_as_text
from shapeseek.formats.polygons import triangulate
from shapeseek.formats.shape import Shape
from shapeseek.formats.signatures import HEAD_BYTES, STL_HEADER, STL_RECORD, is_whole_binary_stl, stl_count
from shapeseek.formats.tokens import Tokens, tokenise, word_code

_RECORD = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])
_TEXT_BYTES = bytes(range(9, 14)) + bytes(range(32, 256))
_FIRST_VERTEX = re.compile(rb"(?i)loop\s+vertex\s+(\S*)")
_SAMPLE = 100


def read_stl(data: bytes) -> Shape:
    """Binary files may begin with ``solid`` too, so size and content decide, not that word."""
    if is_whole_binary_stl(data, len(data)):
        return _from_records(_records(data))
    is_text = not data[:1024].rstrip(b"\0\x1a").translate(None, _TEXT_BYTES)
    if is_text or _FIRST_VERTEX.search(data, 0, HEAD_BYTES):
        return _from_text(data)
    if "facet".encode("utf-16-le") in data[:1024].lower():
        raise ReadError("an ASCII STL saved as UTF-16; save it as UTF-8")
    if len(data) < STL_HEADER + STL_RECORD and (stl_count(data) or len(data) < STL_HEADER):
        raise ReadError("truncated, or too short to be an STL file")
    if was_sent_as_text(data):
        restored = data.replace(b"\r\n", b"\n")
        if is_whole_binary_stl(restored, len(restored)):
            return _from_records(_records(restored)).noting("copied as text; its line ends were put back")
        # A line end in the header alone, or in the words after the triangles, is the writer's own.
        if was_sent_as_text(data[80 : STL_HEADER + stl_count(data) * STL_RECORD]):
            raise ReadError(GARBLED)
    return _miscounted(data)


def _records(data: bytes) -> Array:
    return np.frombuffer(data, _RECORD, (len(data) - STL_HEADER) // STL_RECORD, STL_HEADER)


def _miscounted(data: bytes) -> Shape:
    """A binary file whose size is not what its header says."""
    records, claimed = _records(data), stl_count(data)
    counted, surplus = records[: claimed or None], records[claimed or len(records) :]
    if not _are_triangles(counted[:_SAMPLE]):
        raise ReadError("not an STL file, or a garbled one")
    if not _are_triangles(counted[-5:]) or (_have_normals(counted[:5]) and not _have_normals(counted[-5:])):
        raise ReadError("garbled: bytes were lost or added among its triangles")
    if claimed > len(records):
        note = f"truncated: the header counts {claimed:,} triangles, the file holds {len(records):,}"
        return _from_records(records).noting(note)
    is_padding = not surplus["corners"].any() or not surplus.tobytes().translate(None, _TEXT_BYTES)
    if not is_padding and _are_triangles(surplus[:_SAMPLE]):
        return _from_records(records)
    return _from_records(counted)


def _are_triangles(records: Array) -> bool:
    """Other bytes, read as floats, are mostly huge or vanishingly small."""
    sizes = np.abs(records["corners"])
    is_odd = (sizes > 1e12) | ((sizes > 0) & (sizes < 1e-36))
    return bool(is_odd.any(axis=(1, 2)).sum() <= len(records) / 2)


def _have_normals(records: Array) -> bool:
    """Whether most are of unit length, or left as zero or NaN."""
    lengths = np.linalg.norm(records["normal"].astype(np.float64), axis=1)
    return bool(np.sum((np.abs(lengths - 1) < 0.01) | ~(lengths > 0)) > len(records) / 2)


def _from_records(records: Array) -> Shape:
    if len(records) < 3 or any(records[-2:].tobytes()):
        return _soup(records["corners"])
    written = np.flatnonzero(records["corners"].any(axis=(1, 2)))
    # The zeros may begin inside the last triangle that has anything.
    shape = _soup(records["corners"][: written[-1] if len(written) else 0])
    return shape.noting(ZERO_TAIL)


def _soup(corners: Array) -> Shape:
    vertices = corners.reshape(-1, 3)
    return Shape(vertices, np.arange(len(vertices), dtype=np.int32).reshape(-1, 3))


def _from_text(data: bytes) -> Shape:
    tokens = _tokens(data)
    starts, facets = tokens.where(b"vertex") + 1, tokens.where(b"facet")
    if not len(facets):
        if len(tokens.numbers) and not len(tokens.where(b"solid")):
            raise ReadError("not an STL file")
        raise ReadError("no geometry" if _is_closed(tokens, 0) else f"no geometry, or {CUT_SHORT}")
    # A word must follow, or the last number may be half of one.
    starts = starts[(starts > facets[0]) & (starts + 3 < len(tokens.numbers))]
    facet_of = np.searchsorted(facets, starts) - 1
    first = np.searchsorted(facet_of, facet_of)
    place = np.arange(len(starts)) - first
    # A fourth corner follows at once, which a solid named "vertex" does not.
    is_corner = (place < 3) | (starts == starts[first] + 4 * place)
    sizes = np.bincount(facet_of[is_corner], minlength=len(facets))
    vertices = tokens.columns(starts[is_corner & (sizes[facet_of] >= 3)], 3)
    if sizes.max() > 3:
        corners = np.arange(len(vertices), dtype=np.int32)
        shape = Shape(vertices, corners[triangulate(vertices, corners, sizes[sizes >= 3])])
    else:
        shape = _soup(vertices)
    has_normal = tokens.codes.take(facets + 1, mode="clip") == word_code(b"normal")  # unlike "end facet"
    # The solid's name, after `endsolid`, may hold the word too.
    if not _is_closed(tokens, facets[has_normal | (sizes > 0)].max(initial=0)):
        if not len(vertices):
            raise ReadError(CUT_SHORT)
        return shape.noting("truncated: the file ends before `endsolid`")
    if flawed := np.sum(has_normal & (sizes < 3)):
        return shape.noting(f"left out {flawed:,} facets with fewer than three corners")
    return shape


def _tokens(data: bytes) -> Tokens:
    """STL has no comments, but names hold ``#`` and zero bytes. Two commas in a number part it into three."""
    first = _FIRST_VERTEX.search(data, 0, HEAD_BYTES)
    if first and first[1].count(b",") == 2:
        data = data.replace(b",", b" ")
    return tokenise(data.replace(b"#", b"_").replace(b"\0", b" "))


def _is_closed(tokens: Tokens, last_facet: int) -> bool:
    """Whether ``endsolid``, ``end solid`` or just ``end`` comes after it."""
    words = tokens.codes[last_facet:].tolist()
    if word_code(b"endsolid") in words or words[-2:] == [word_code(b"endfacet"), word_code(b"end")]:
        return True
    return (word_code(b"end"), word_code(b"solid")) in pairwise(words)


def stl_bytes(triangles: Array) -> bytes:
    """A binary STL of (triangles, 3, 3) corners."""
    records = np.zeros(len(triangles), _RECORD)
    records["corners"] = triangles
    records["normal"] = unit(np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]))
    return bytes(80) + len(triangles).to_bytes(4, "little") + records.tobytes()
