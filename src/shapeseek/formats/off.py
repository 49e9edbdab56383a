"""OFF, with comments, extra columns, free line breaks, and ModelNet's header that is glued to the counts."""

import re

import numpy as np

from shapeseek.arrays import Array, ranges
from shapeseek.errors import ReadError
from shapeseek.formats.damage import CUT_SHORT, ends_inside_a_line
from shapeseek.formats.polygons import triangulate, vertex_indices
from shapeseek.formats.shape import Paint, Shape, without_stray_faces
from shapeseek.formats.tokens import Tokens, tokenise

_MAGIC = re.compile(rb"(?:\xef\xbb\xbf)?(?:\s|#[^\r\n]*+)*+(?:ST)?C?(N?)OFF", re.IGNORECASE)


def read_off(data: bytes, colour: bool = False) -> Shape:
    magic = _MAGIC.match(data)
    tokens = tokenise(data[magic.end() :] if magic else data)
    if len(tokens.numbers) == 0:
        raise ReadError("no geometry")
    counts = tokens.numbers[:2]
    if magic and len(counts) < 2:
        raise ReadError(CUT_SHORT)
    if len(counts) < 2 or not ((counts >= 0) & (counts < 2**31)).all():
        raise ReadError("not an OFF file: it does not begin with the vertex and face counts")
    vertex_count, face_count = counts.astype(int)
    starts, lengths = _entries(tokens, vertex_count, face_count)
    notes = []
    if len(starts) < vertex_count + face_count:
        cut = f"{CUT_SHORT} of the {vertex_count:,} vertices and {face_count:,} faces that it counts"
        if len(starts) <= vertex_count + 1:
            raise ReadError(cut)
        notes.append(cut)
        face_count = len(starts) - vertex_count - ends_inside_a_line(data)
    elif face_count and _are_faces(tokens, starts[vertex_count:], lengths[vertex_count:]).all():
        face_count = len(starts) - vertex_count  # the header may count too few
    vertex_lines, face_lines = slice(vertex_count), np.arange(vertex_count, vertex_count + face_count)
    sizes = tokens.numbers[starts[face_lines]]
    is_whole = (sizes >= 0) & (sizes < lengths[face_lines])
    if not is_whole.all():
        if is_whole.mean() < 0.5:
            raise ReadError("most face lines have too few numbers")
        is_cut = is_whole[:-1].all() and ends_inside_a_line(data)
        notes.append(CUT_SHORT if is_cut else f"left out {np.sum(~is_whole):,} faces with too few numbers")
    face_lines, sizes = face_lines[is_whole], sizes[is_whole].astype(np.int64)
    vertices = tokens.rows(starts[vertex_lines], lengths[vertex_lines], 3)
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
    return without_stray_faces(Shape(vertices, faces, paint, tuple(notes)))


def _entries(tokens: Tokens, vertex_count: int, face_count: int) -> tuple[Array, Array]:
    """Where each vertex and face starts, and its length. They are the lines, unless those do not add up."""
    starts, lengths = tokens.line_starts[1:], tokens.line_lengths[1:]
    if len(starts) == vertex_count + face_count:
        return starts, lengths
    bounds = [3 + 3 * vertex_count]
    while len(bounds) <= face_count and bounds[-1] < len(tokens.numbers):
        size = tokens.numbers[bounds[-1]]
        if not 0 < size < len(tokens.numbers) or size % 1:
            break
        bounds.append(bounds[-1] + 1 + int(size))
    if len(bounds) <= face_count or bounds[-1] != len(tokens.numbers):
        return starts, lengths
    flowing = np.r_[3 : bounds[0] : 3, bounds]
    return flowing[:-1], np.diff(flowing)


def _are_faces(tokens: Tokens, starts: Array, lengths: Array) -> Array:
    sizes = tokens.numbers[starts]
    return np.asarray((sizes >= 3) & (sizes < lengths))


def _fractions(colours: Array) -> Array:
    return colours / 255 if colours.max() > 1 else colours
