"""PLY meshes and point clouds.

trimesh refuses a binary file with surplus bytes or with polygons of mixed sizes, and fans concave ones.
"""

import re
from dataclasses import dataclass, field, replace

import numpy as np

from shapeseek.arrays import Array, ranges
from shapeseek.compiled import kernel
from shapeseek.errors import ReadError
from shapeseek.formats.companions import Companions
from shapeseek.formats.damage import CUT_SHORT, GARBLED, ZERO_TAIL, ends_in_zeros, was_sent_as_text
from shapeseek.formats.model import painted
from shapeseek.formats.polygons import triangulate, vertex_indices
from shapeseek.formats.shape import Paint, Shape, without_stray_faces
from shapeseek.formats.splats import packed_splats, visible_splats
from shapeseek.formats.tokens import tokenise

_NAMES = "char int8 uchar uint8 short int16 ushort uint16 int int32 uint uint32 float float32 double float64"
_TYPES = dict(zip(_NAMES.split(), np.repeat("i1 u1 i2 u2 i4 u4 f4 f8".split(), 2), strict=True))
_TYPES |= {"int64": "i8", "uint64": "u8"}
_HEADER = re.compile(rb"(?is)(?:\xef\xbb\xbf)?\s*ply\s(.*?[\r\n])[ \t]*end_header[ \t]*(?:\r\n|\n|\r|\Z)")


@dataclass
class _Element:
    count: int
    properties: dict[str, tuple[str, str]] = field(default_factory=dict)
    """Each one's type, and for a list the type of its length."""


@dataclass
class _Column:
    values: Array
    lengths: Array | None
    kind: str


def read_ply(data: bytes, companions: Companions, colour: bool = False) -> Shape:
    header = _HEADER.match(data)
    if not header:
        is_cut = data.startswith(b"ply") and b"end_header" not in data
        raise ReadError(
            CUT_SHORT if is_cut else "not a PLY file: it has no header from `ply` to `end_header`"
        )
    lines = [line.split() for line in header[1].decode(errors="replace").splitlines()]
    encoding, elements = _parse_header(lines)
    tables, notes = _read_tables(memoryview(data)[header.end() :], encoding, elements)
    shape = without_stray_faces(_shape(tables, lines, companions, colour)).noting(*notes)
    return shape.noting(ZERO_TAIL) if ends_in_zeros(data) and _ends_in_empty_faces(tables) else shape


def _ends_in_empty_faces(tables: dict[str, dict[str, _Column]]) -> bool:
    lists = [column.lengths for column in tables.get("face", {}).values() if column.lengths is not None]
    return bool(lists) and not any(lengths[-1] for lengths in lists)


def _shape(
    tables: dict[str, dict[str, _Column]], lines: list[list[str]], companions: Companions, colour: bool
) -> Shape:
    vertex = tables.get("vertex", {})
    if "packed_position" in vertex:
        return packed_splats(_scalars(vertex), _scalars(tables.get("chunk", {})))
    if not all(axis in vertex and vertex[axis].lengths is None for axis in "xyz"):
        raise ReadError("no geometry: the file has no vertices with x, y and z")
    shape = Shape(np.column_stack([vertex[axis].values for axis in "xyz"]).astype(np.float64))
    if "f_dc_0" in vertex and "opacity" in _scalars(vertex):
        return visible_splats(shape.vertices, vertex["opacity"].values)

    face, corners, triangles = tables.get("face", {}), np.empty(0, np.int32), shape.faces
    if (indices := face.get("vertex_indices") or face.get("vertex_index")) and indices.lengths is not None:
        corners = vertex_indices(indices.values, len(shape.vertices))
        triangles = triangulate(shape.vertices, corners, indices.lengths)
        shape = replace(shape, faces=corners[triangles])
    elif (strips := tables.get("tristrips", {}).get("vertex_indices")) and len(strips.values) > 2:
        windows = np.lib.stride_tricks.sliding_window_view(strips.values, 3)
        shape = replace(shape, faces=vertex_indices(windows[(windows >= 0).all(axis=1)], len(shape.vertices)))
    elif face:
        raise ReadError("the PLY file's faces have no vertex_indices list")
    if not colour:
        return shape

    named = [
        " ".join(line[2:])
        for line in lines
        if [word.lower() for word in line[:2]] == ["comment", "texturefile"]
    ]
    pairs = [(u, v) for u, v in ("st", "uv", ("texture_u", "texture_v")) if u in vertex and v in vertex]
    notes: list[str] = []
    texture = companions.picture(named[0], notes) if named and not shape.is_cloud else None
    shape = replace(shape, notes=tuple(notes))
    if texture is not None and "texcoord" in face and len(face["texcoord"].values) == 2 * len(corners):
        uv = face["texcoord"].values.reshape(-1, 2)[triangles]
        return replace(shape, paint=Paint(np.ones((len(uv), 3, 3)), uv, np.zeros(len(uv), int), (texture,)))
    if texture is not None and pairs:
        return painted(shape, [1, 1, 1], np.column_stack([vertex[name].values for name in pairs[0]]), texture)
    if (colours := _colours(vertex)) is not None:
        return painted(shape, colours)
    if (colours := _colours(face)) is not None and indices and indices.lengths is not None and len(triangles):
        per_face = colours.repeat(np.maximum(indices.lengths - 2, 0), axis=0)
        return replace(shape, paint=Paint(per_face[:, None].repeat(3, axis=1)))
    return shape


def _scalars(table: dict[str, _Column]) -> dict[str, Array]:
    return {name: column.values for name, column in table.items() if column.lengths is None}


def _colours(table: dict[str, _Column]) -> Array | None:
    for names in ("red green blue".split(), "diffuse_red diffuse_green diffuse_blue".split()):
        if all(name in table and table[name].lengths is None for name in names):
            white = {"f4": 1, "f8": 1, "u2": 65535}.get(table[names[0]].kind, 255)
            return np.asarray(np.column_stack([table[name].values for name in names]) / white)
    return None


def _parse_header(lines: list[list[str]]) -> tuple[str, dict[str, _Element]]:
    encoding, elements, last = "", {}, _Element(0)
    for line in lines:
        match [word.lower() for word in line]:
            case ["format", encoding, *_]:
                pass
            case ["element", name, count, *_] if count.isascii() and count.isdigit() and len(count) < 12:
                elements[name] = last = _Element(int(count))
            case ["property", "list", length, kind, name, *_] if length in _TYPES and kind in _TYPES:
                last.properties[name] = _TYPES[kind], _TYPES[length]
            case ["property", kind, name, *_] if kind in _TYPES:
                last.properties[name] = _TYPES[kind], ""
            case ["element" | "property", *_]:
                raise ReadError(f"the PLY header has a line that cannot be read: {' '.join(line)[:80]}")
    if encoding not in {"ascii", "binary_little_endian", "binary_big_endian"}:
        raise ReadError("the PLY header names no known format")
    if "face" in elements and elements["face"].count and not elements["face"].properties:
        raise ReadError("the PLY file's faces have no vertex_indices list")
    return encoding, elements


def _read_tables(
    body: memoryview, encoding: str, elements: dict[str, _Element]
) -> tuple[dict[str, dict[str, _Column]], list[str]]:
    """With notes. Text and binary share one walk: each is a flat array, of numbers or of bytes."""
    text, order = encoding == "ascii", ">" if "big" in encoding else "<"
    cells, lines = np.frombuffer(body, np.uint8), np.empty(0, np.int64)
    if text:
        tokens = tokenise(bytes(body))
        cells = tokens.numbers
        # Where each entry has a line, a line with more numbers than the header promises harms no other.
        if len(tokens.line_starts) == sum(element.count for element in elements.values()):
            lines = tokens.line_starts
    tables: dict[str, dict[str, _Column]] = {}
    at = row_size = 0
    for name, element in elements.items():
        own_lines, lines = lines[: element.count], lines[element.count :]
        if not element.count or not element.properties or {"vertex", "face"} <= tables.keys():
            row_size = 0 if element.count else row_size
            continue
        widths = np.array(
            [[min(int(t[1:] or 0), 1 if text else 8) for t in p] for p in element.properties.values()]
        )
        if element.count * len(widths) > len(cells) - at:
            raise ReadError(f"{CUT_SHORT} of its {element.count:,} {name} entries")
        bounds, offsets, at = _rows(cells, at, element.count, own_lines, widths, order == ">")
        if at < 0 and was_sent_as_text(bytes(body)):
            raise ReadError(GARBLED)
        if at < 0:
            raise ReadError(f"{CUT_SHORT}, or a list in its {name} entries has a wrong length")
        row_size = at - int(bounds[0, -1])
        tables[name], passed = {}, 0
        for (key, (kind, length_kind)), (width, _), offset in zip(
            element.properties.items(), widths, offsets, strict=True
        ):
            starts, lengths = bounds[2 * passed] + offset, None
            if length_kind:
                lengths, passed = bounds[2 * passed + 1], passed + 1
                starts = ranges(np.zeros_like(starts), lengths) * width + starts.repeat(lengths)
            if text or not len(starts):
                values = cells[starts]
            else:  # a value may start at any byte
                values = np.ndarray(len(cells) - width + 1, order + kind, body, strides=(1,))[starts]
            tables[name][key] = _Column(values, lengths, kind)
    if text:  # by lines, as the last entry's own line may hold more than the header promises
        uncounted = np.sum(~np.isnan(cells[tokens.line_starts[tokens.line_starts >= at]])) if row_size else 0
    else:
        uncounted = _uncounted_rows(body, at, row_size)
    return tables, [f"left out {uncounted:,} entries that the header does not count"] * bool(uncounted)


def _uncounted_rows(body: memoryview, at: int, row_size: int) -> int:
    """In a binary body, whose counted rows end at ``at``. Padding and line ends are none."""
    surplus = bytes(body[at:])
    if surplus and was_sent_as_text(bytes(body)):
        raise ReadError(GARBLED)
    if not row_size or len(surplus) % row_size or not surplus.strip(b"\0\r\n "):
        return 0
    return len(surplus) // row_size


def _rows(
    cells: Array, at: int, count: int, lines: Array, widths: Array, big_endian: bool
) -> tuple[Array, list[int], int]:
    """Where each row's stretches start, with its lists' lengths between; each property's offset; the end.

    A stretch runs from the row's start, or from the end of a list, to the next list's values.
    """
    offsets, stretches, offset = [], [], 0
    for width, length_width in widths:
        offsets.append(offset + length_width)
        if length_width:
            stretches.append((offset, length_width, width))
        offset = 0 if length_width else offset + width
    bounds, end = _walk(
        cells, at, count, lines, np.array(stretches, np.int64).reshape(-1, 3), offset, big_endian
    )
    return bounds, offsets, end


@kernel
def _walk(
    cells: Array, at: int, count: int, lines: Array, lists: Array, tail: int, big_endian: bool
) -> tuple[Array, int]:
    bounds = np.empty((2 * len(lists) + 1, count), np.int64)
    for row in range(count):
        at = lines[row] if len(lines) else at
        for number in range(len(lists)):
            bounds[2 * number, row] = at
            before, length_width, width = lists[number, 0], lists[number, 1], lists[number, 2]
            at += before + length_width
            if at > len(cells):
                return bounds, -1
            length = 0.0
            for place in range(length_width):
                length = length * 256 + cells[at - length_width + place if big_endian else at - 1 - place]
            if not 0 <= length <= len(cells):
                return bounds, -1
            bounds[2 * number + 1, row] = int(length)
            at += int(length) * width
        bounds[2 * len(lists), row] = at
        at += tail
        if at > len(cells):
            return bounds, -1
    return bounds, at
