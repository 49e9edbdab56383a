"""Counting a shape's point pairs, by the feature of Drost et al. 2010 (equation 1) with unsigned normals."""

import numpy as np

from shapeseek.arrays import Array
from shapeseek.compiled import kernel
from shapeseek.geometry.pair_tables import (
    COLUMN_OF,
    COLUMNS,
    GAP_STEPS,
    GAPS,
    ROWS,
    ROWS_AN_OCTAVE,
    Pairs,
    packed,
    top_row,
)
from shapeseek.geometry.solid import Solid
from shapeseek.geometry.vectors import dot

_POINTS = 1500
# Most pairs are far apart, so only some of those are counted.
_NEAR, _FAR_STRIDE = 0.15, 4
_FINE = 256
_STEP_OF_SINE = np.rint(np.arcsin(np.minimum(np.arange(_FINE + 2) / _FINE, 1)) * 8 / np.pi).astype(np.uint8)
_STEP_OF_COSINE = np.rint(np.arccos(np.minimum(np.arange(2 * _FINE + 2) / _FINE - 1, 1)) * 6 / np.pi).astype(
    np.uint8
)
_ACROSS = np.float32(np.sum(_STEP_OF_SINE == 0) / _FINE)
# A length's step below the top of the table, by its share of that top. Logarithms would be slow.
_LENGTHS = 2**16
_STEP_OF_LENGTH = (-np.log2((np.arange(_LENGTHS) + 0.5) / _LENGTHS) * ROWS_AN_OCTAVE * GAP_STEPS).astype(
    np.uint16
)


def pairs_of(solid: Solid) -> Pairs:
    probes = solid.probes(_POINTS)
    probes[:, :3] = (probes[:, :3] - solid.centre) / 2 ** ((top_row(solid.extent) + 1) / ROWS_AN_OCTAVE)
    columns = np.ascontiguousarray(probes[:, :6].T, np.float32)
    shares = _counts(columns, COLUMN_OF.astype(np.uint8), _STEP_OF_SINE, _STEP_OF_COSINE, _STEP_OF_LENGTH)
    shares /= max(len(probes) * (len(probes) - 1) / 2, 1)
    # A gap may lie on the border between two steps.
    gaps = np.pad(shares[:, GAPS:-1].reshape(-1, 2), [(1, 1), (0, 0)])
    shares[:, GAPS:-1] = (0.77 * gaps[1:-1] + 0.115 * (gaps[:-2] + gaps[2:])).reshape(ROWS, -1)
    return Pairs(packed(shares), solid.extent, solid.area)


@kernel
def _counts(columns: Array, column_of: Array, of_sine: Array, of_cosine: Array, of_length: Array) -> Array:
    """``columns`` is (6, points): places and normals. Each stage is a plain loop, so that it runs in SIMD."""
    counts, places = np.zeros((ROWS, COLUMNS)), np.arange(columns.shape[1], dtype=np.uint32)
    squares, partners = np.empty(len(places), np.float32), np.empty_like(columns)
    chosen, steps = np.empty_like(places), np.empty((5, len(places)), np.uint32)
    for first in places:
        x, y, z = columns[0, first], columns[1, first], columns[2, first]
        for at in range(first):
            squares[at] = (columns[0, at] - x) ** 2 + (columns[1, at] - y) ** 2 + (columns[2, at] - z) ** 2
        found = np.uint32(0)
        for second in places[:first]:
            chosen[found], squared = second, squares[second]
            is_counted = (squared < _NEAR**2) | ((first + second) & (_FAR_STRIDE - 1) == 0)
            found = np.uint32(found + (is_counted & (squared > 1e-12) & (squared < 1)))
        for column in range(6):
            for at in range(found):
                partners[column, at] = columns[column, chosen[at]]
        _fine_steps(columns[:, first], partners, int(found), steps)
        for at in range(found):
            weight = 1 + (_FAR_STRIDE - 1) * (squares[chosen[at]] >= _NEAR**2)
            row, step = of_length[steps[3, at]] // GAP_STEPS, of_length[steps[4, at]]
            if row < ROWS:
                column = column_of[of_sine[steps[0, at]], of_sine[steps[1, at]], of_cosine[steps[2, at]]]
                counts[row, column] += weight
            if step < ROWS * GAP_STEPS:
                is_near = steps[4, at] > 0.4 * steps[3, at]
                counts[step // GAP_STEPS, GAPS + 2 * (step % GAP_STEPS) + is_near] += weight
    return counts


@kernel
def _fine_steps(own: Array, partners: Array, count: int, steps: Array) -> None:
    """For each pair: the two sines, the lower first; the cosine; the length; and the gap between its faces
    if they are parallel, or else 0."""
    x, y, z, u, v, w = own[0], own[1], own[2], own[3], own[4], own[5]
    fine, lengths, half = np.float32(_FINE), np.float32(_LENGTHS - 1), np.float32(0.5)
    for at in range(count):
        offset = partners[0, at] - x, partners[1, at] - y, partners[2, at] - z
        other = partners[3, at], partners[4, at], partners[5, at]
        distance = np.sqrt(dot(offset, offset))
        ours, theirs, cosine = dot(offset, (u, v, w)), dot(offset, other), dot((u, v, w), other)
        low, high = min(abs(ours), abs(theirs)) / distance, max(abs(ours), abs(theirs)) / distance
        # Both normals are turned to point along the pair. One that stands across it has no such side.
        is_along = (low < _ACROSS) | (ours * theirs * cosine > 0)
        gap = min((abs(ours) + abs(theirs)) * half, distance)
        is_parallel = (abs(cosine) > np.float32(0.99)) & (gap > np.float32(0.15) * distance)
        steps[0, at], steps[1, at] = np.int32(low * fine), np.int32(high * fine)
        steps[2, at] = np.int32(fine + fine * (abs(cosine) if is_along else -abs(cosine)))
        steps[3, at], steps[4, at] = np.int32(distance * lengths), np.int32(gap * lengths) * is_parallel
