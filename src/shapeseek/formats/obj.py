"""Wavefront OBJ: one shared vertex array, negative indices, concave faces and materials."""

import re

import numpy as np

from shapeseek.arrays import Array, ranges
from shapeseek.errors import ReadError
from shapeseek.formats.companions import Companions
from shapeseek.formats.damage import CUT_SHORT, ends_in_zeros, ends_inside_a_line, lacks_decimals, whole_lines
from shapeseek.formats.polygons import ends_in_a_loose_corner, is_closed, triangulate, vertex_indices
from shapeseek.formats.shape import Paint, Shape, checked, without_stray_faces
from shapeseek.formats.tokens import Tokens, tokenise, word_code

_TEXTURE_OPTIONS = re.compile(r"^(?:-\w+(?:\s+(?:on|off|[-+.\d]+)(?=\s))*\s+)+")
_BETWEEN_LIBRARIES = re.compile(r'(?i)(?<=\.mtl)"?\s+')
_FEW_UNUSED, _FEW_UNUSED_SHARE = 8, 0.01


def read_obj(data: bytes, companions: Companions, colour: bool = False) -> Shape:
    """OBJ marks no end. The signs of a cut are no last line end, with half a line or missing faces."""
    tokens, last_line = tokenise(data), _unended_statement(data)
    if not (ends_in_zeros(data) or (last_line and _is_half_a_line(last_line, data, tokens))):
        shape = without_stray_faces(_shape(data, tokens, companions, colour))
        return shape.noting(CUT_SHORT) if last_line and _lacks_faces(tokens) else shape
    data = whole_lines(data)
    try:
        return checked(
            without_stray_faces(_shape(data, tokenise(data), companions, colour)).noting(CUT_SHORT)
        )
    except ReadError as error:
        raise ReadError(CUT_SHORT) from error


def _unended_statement(data: bytes) -> list[bytes]:
    """The words of the last line, if it is of geometry and has no line end."""
    if not ends_inside_a_line(data):
        return []
    tail = data[-4096:].rstrip(b"\0\x1a")
    words = tail[len(whole_lines(tail)) :].partition(b"#")[0].split()
    return words if words and words[0] in {b"v", b"vn", b"vt", b"f"} else []


def _is_half_a_line(words: list[bytes], data: bytes, tokens: Tokens) -> bool:
    keyword, *arguments = words
    if len(arguments) < (2 if keyword == b"vt" else 3) or not arguments[-1].strip(b"+-."):
        return True
    corners, sizes, vertex_count = _polygons(tokens)
    if not len(corners):
        return lacks_decimals(data) or any(len(_statements(tokens, word)[0]) for word in (b"vt", b"mtllib"))
    if keyword != b"f":
        return False
    if _slashes(arguments[-1]) != _slashes(arguments[0]):
        return True
    may_lack_digits = arguments[-1].isdigit() and corners[-1] < vertex_count // 10
    return bool(may_lack_digits and (ends_in_a_loose_corner(corners, sizes) or _lacks_faces(tokens)))


def _lacks_faces(tokens: Tokens) -> bool:
    """Whole files have unused vertices too, so a closed surface clears them."""
    corners, sizes, vertex_count = _polygons(tokens)
    if not len(corners) or len(_statements(tokens, b"l")[0]):
        return False
    unused = vertex_count - np.count_nonzero(np.bincount(corners))
    return bool(unused > max(_FEW_UNUSED, _FEW_UNUSED_SHARE * vertex_count) and not is_closed(corners, sizes))


def _polygons(tokens: Tokens) -> tuple[Array, Array, int]:
    """Their corners, each forced into range; their sizes; and the number of vertices."""
    vertex_starts, (face_starts, sizes) = _statements(tokens, b"v")[0], _statements(tokens, b"f")
    at = ranges(face_starts, sizes)
    corners = np.nan_to_num(_zero_based(tokens.numbers[at], at, vertex_starts)).clip(0, len(vertex_starts))
    return corners.astype(np.int64), sizes, len(vertex_starts)


def _slashes(corner: bytes) -> tuple[int, bool]:
    return corner.count(b"/"), corner.endswith(b"/")


def _shape(data: bytes, tokens: Tokens, companions: Companions, colour: bool) -> Shape:
    vertex_starts, vertex_sizes = _statements(tokens, b"v")
    vertices = tokens.rows(vertex_starts, vertex_sizes, 3)
    face_starts, sizes = _statements(tokens, b"f")
    if not len(face_starts) and len(tokens.where(b"surf")):
        raise ReadError("free-form OBJ surfaces are not supported; export a mesh")
    if not len(face_starts) and len(_statements(tokens, b"l")[0]):
        raise ReadError("no geometry: the file holds only lines")
    at = ranges(face_starts, sizes)
    corners = vertex_indices(_zero_based(tokens.numbers[at], at, vertex_starts), len(vertices))
    triangles = triangulate(vertices, corners, sizes)
    faces = corners[triangles]
    flaws = (f"left out {np.sum(sizes < 3):,} faces with fewer than three corners",) * bool((sizes < 3).any())
    if not colour or not len(vertices):
        return Shape(vertices, faces, notes=flaws)
    if (vertex_sizes >= 6).all():
        colours = tokens.columns(vertex_starts + 3, 3)
        return Shape(vertices, faces, Paint(colours[faces] if len(faces) else colours), flaws)
    if not len(faces):
        return Shape(vertices, notes=flaws)
    paint, notes = _material_paint(data, tokens, at[triangles], companions)
    return Shape(vertices, faces, paint, (*flaws, *notes))


def _statements(tokens: Tokens, keyword: bytes) -> tuple[Array, Array]:
    """Where the arguments of each line with this keyword start, and how many there are."""
    starts = tokens.line_starts
    chosen = (tokens.codes[starts] == word_code(keyword)) & np.isnan(tokens.numbers[starts])
    return starts[chosen] + 1, tokens.line_lengths[chosen] - 1


def _zero_based(indices: Array, at: Array, defined_at: Array) -> Array:
    """A negative index counts back from the last element defined before it."""
    if (indices < 0).any():
        return np.where(indices < 0, indices + np.searchsorted(defined_at, at), indices - 1)
    return indices - 1


def _arguments(data: bytes, keyword: bytes) -> list[str]:
    pattern = rb"(?im)(?:^|\r|\A\xef\xbb\xbf)[ \t]*" + keyword + rb"(?![^\s])[ \t]*([^\r\n]*)"
    return [found.decode(errors="replace").strip() for found in re.findall(pattern, data)]


def libraries_in(data: bytes) -> list[str]:
    return [name for line in _arguments(data, b"mtllib") for name in _BETWEEN_LIBRARIES.split(line)]


def textures_in(library: bytes) -> list[str]:
    """Of every kind, such as bump maps, and not only those that are drawn."""
    arguments = _arguments(library, rb"(?:map_\w+|bump|disp|decal|refl|norm)")
    return [_TEXTURE_OPTIONS.sub("", argument) for argument in arguments]


def _material_paint(
    data: bytes, tokens: Tokens, corner_tokens: Array, companions: Companions
) -> tuple[Paint, list[str]]:
    """Paint for triangles whose corners stand at these (faces, 3) token positions."""
    notes = []
    definitions: dict[str, bytes] = {}
    for library in libraries_in(data):
        try:
            blocks = re.split(rb"(?i)(?=newmtl\s)", companions[library])[1:]
            definitions |= {name: block for block in blocks for name in _arguments(block, b"newmtl")[:1]}
        except ReadError as error:
            notes.append(str(error))

    uv_starts, uv_sizes = _statements(tokens, b"vt")
    uv_table = np.zeros((len(uv_starts) + 1, 2))
    uv_table[:-1][uv_sizes >= 2] = tokens.columns(uv_starts[uv_sizes >= 2], 2)
    uv_rows = _zero_based(tokens.codes[corner_tokens], corner_tokens, uv_starts)
    uv = uv_table[np.clip(uv_rows, -1, len(uv_starts))]

    names = _arguments(data, b"usemtl")
    colours, texture_of_use = np.full((len(names) + 1, 3), 0.7), np.full(len(names) + 1, -1)
    textures: dict[str, Array] = {}
    for use, name in enumerate(names, start=1):
        block = definitions.get(name, b"")
        diffuse = tokenise(" ".join(_arguments(block, b"Kd")).encode()).numbers
        if len(diffuse) >= 3:
            colours[use] = diffuse[:3]
        for argument in _arguments(block, b"map_Kd")[:1]:
            file = _TEXTURE_OPTIONS.sub("", argument)
            if (texture := companions.picture(file, notes)) is not None:
                textures[file] = texture
                # Exporters write any Kd beside a texture, black included, and mean the texture.
                colours[use], texture_of_use[use] = 1, list(textures).index(file)
    uses = np.searchsorted(_statements(tokens, b"usemtl")[0], corner_tokens[:, 0], side="right")
    uses = np.minimum(uses, len(names))
    corner_colours = colours[uses][:, None].repeat(3, axis=1)
    return Paint(corner_colours, uv, texture_of_use[uses], tuple(textures.values())), notes
