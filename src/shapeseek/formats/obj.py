"""Wavefront OBJ: one shared vertex array, negative indices, concave faces and materials."""

import re

import numpy as np

from shapeseek.arrays import Array, ranges
from shapeseek.errors import ReadError
from shapeseek.formats.companions import Companions
from shapeseek.formats.polygons import triangulate, vertex_indices
from shapeseek.formats.shape import Paint, Shape
from shapeseek.formats.tokens import Tokens, tokenise, word_code

_TEXTURE_OPTIONS = re.compile(r"^(?:-\w+(?:\s+(?:on|off|[-+.\d]+)(?=\s))*\s+)+")


def read_obj(data: bytes, companions: Companions, colour: bool = False) -> Shape:
    tokens = tokenise(data)
    vertex_starts, vertex_sizes = _statements(tokens, b"v")
    if (vertex_sizes < 3).any():
        raise ReadError("a vertex has fewer than three coordinates")
    vertices = tokens.columns(vertex_starts, 3)
    face_starts, sizes = _statements(tokens, b"f")
    if not len(face_starts) and len(tokens.where(b"surf")):
        raise ReadError("free-form OBJ surfaces are not supported; export a mesh")
    if not len(face_starts) and len(_statements(tokens, b"l")[0]):
        raise ReadError("no geometry: the file holds only lines")
    at = ranges(face_starts, sizes)
    corners = vertex_indices(_zero_based(tokens.numbers[at], at, vertex_starts), len(vertices))
    triangles = triangulate(vertices, corners, sizes)
    faces = corners[triangles]
    if not colour or not len(vertices):
        return Shape(vertices, faces)
    if (vertex_sizes >= 6).all():
        colours = tokens.columns(vertex_starts + 3, 3)
        return Shape(vertices, faces, Paint(colours[faces] if len(faces) else colours))
    if not len(faces):
        return Shape(vertices)
    paint, notes = _material_paint(data, tokens, at[triangles], companions)
    return Shape(vertices, faces, paint, notes=tuple(notes))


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


def _material_paint(
    data: bytes, tokens: Tokens, corner_tokens: Array, companions: Companions
) -> tuple[Paint, list[str]]:
    """Paint for triangles whose corners stand at these (faces, 3) token positions."""
    notes = []
    definitions: dict[str, bytes] = {}
    for library in _arguments(data, b"mtllib"):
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
