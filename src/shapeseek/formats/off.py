"""OFF, with comments, extra columns, and ModelNet's header that is glued to the counts."""

import re

import numpy as np

from shapeseek.arrays import Array, ranges
from shapeseek.errors import ReadError
from shapeseek.formats.polygons import triangulate, vertex_indices
from shapeseek.formats.shape import Paint, Shape
from shapeseek.formats.tokens import tokenise

_MAGIC = re.compile(rb"(?:\xef\xbb\xbf)?(?:\s|#[^\r\n]*+)*+(?:ST)?C?(N?)OFF", re.IGNORECASE)


def read_off(data: bytes, colour: bool = False) -> Shape:
    magic = _MAGIC.match(data)
    tokens = tokenise(data[magic.end() :] if magic else data)
    if len(tokens.numbers) == 0:
        raise ReadError("no geometry")
    counts = tokens.numbers[:2]
    if len(counts) < 2 or not ((counts >= 0) & (counts < 2**31)).all():
        raise ReadError("not an OFF file: it does not begin with the vertex and face counts")
    vertex_count, face_count = counts.astype(int)
    starts, lengths = tokens.line_starts[1:], tokens.line_lengths[1:]
    if len(starts) < vertex_count + face_count:
        raise ReadError(
            f"the file is cut short: it counts {vertex_count:,} vertices and {face_count:,} faces"
            f" but has {len(starts):,} lines"
        )
    vertex_lines, face_lines = slice(vertex_count), slice(vertex_count, vertex_count + face_count)
    sizes = tokens.numbers[starts[face_lines]]
    if (lengths[vertex_lines] < 3).any() or not ((sizes >= 0) & (sizes < lengths[face_lines])).all():
        raise ReadError("a vertex or face line has too few numbers")
    sizes = sizes.astype(np.int64)
    vertices = tokens.columns(starts[vertex_lines], 3)
    corners = vertex_indices(tokens.numbers[ranges(starts[face_lines] + 1, sizes)], vertex_count)
    faces = corners[triangulate(vertices, corners, sizes)]

    paint = None
    colour_column = 6 if magic and magic[1] else 3
    if colour and vertex_count and (lengths[vertex_lines] >= colour_column + 3).all():
        colours = _fractions(tokens.columns(starts[vertex_lines] + colour_column, 3))
        paint = Paint(colours[faces] if len(faces) else colours)
    elif colour and len(faces) and (lengths[face_lines] >= sizes + 4).all():
        colours = _fractions(tokens.columns(starts[face_lines] + sizes + 1, 3))
        paint = Paint(np.repeat(colours, np.maximum(sizes - 2, 0), axis=0)[:, None].repeat(3, 1))
    return Shape(vertices, faces, paint)


def _fractions(colours: Array) -> Array:
    return colours / 255 if colours.max() > 1 else colours
