"""Counting a shape's point pairs, by the feature of Drost et al. 2010 (equation 1) with unsigned normals."""

import numpy as np

from shapeseek.arrays import Array
from shapeseek.compiled import kernel
from shapeseek.geometry.closest import part_of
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
from shapeseek.geometry.vectors import dot, minus, row

_POINTS = 1500
# Most pairs are far apart, so only some of those are counted.
_NEAR, _FAR_STRIDE = 0.15, 4
_FINE = 256
_STEP_OF_SINE = np.rint(np.arcsin(np.minimum(np.arange(_FINE + 2) / _FINE, 1)) * 8 / np.pi).astype(np.int64)
_STEP_OF_COSINE = np.rint(np.arccos(np.minimum(np.arange(2 * _FINE + 2) / _FINE - 1, 1)) * 6 / np.pi).astype(
    np.int64
)
# A length's step below the top of the table, by its share of that top. Logarithms would be slow.
_LENGTHS = 2**16
_STEP_OF_LENGTH = (-np.log2((np.arange(_LENGTHS) + 0.5) / _LENGTHS) * ROWS_AN_OCTAVE * GAP_STEPS).astype(
    np.int16
)


def pairs_of(solid: Solid) -> Pairs:
    probes = solid.probes(_POINTS)
    probes[:, :3] = (probes[:, :3] - solid.centre) / 2 ** ((top_row(solid.extent) + 1) / ROWS_AN_OCTAVE)
    shares = _counts(probes, COLUMN_OF, _STEP_OF_SINE, _STEP_OF_COSINE, _STEP_OF_LENGTH)
    shares /= max(len(probes) * (len(probes) - 1) / 2, 1)
    # A gap may lie on the border between two steps.
    gaps = np.pad(shares[:, GAPS:-1].reshape(-1, 2), [(1, 1), (0, 0)])
    shares[:, GAPS:-1] = (0.77 * gaps[1:-1] + 0.115 * (gaps[:-2] + gaps[2:])).reshape(ROWS, -1)
    return Pairs(packed(shares), solid.extent, solid.area)


@kernel
def _counts(probes: Array, column_of: Array, of_sine: Array, of_cosine: Array, of_length: Array) -> Array:
    counts = np.zeros((ROWS, COLUMNS))
    for first in range(len(probes)):
        point, normal = row(probes, first), part_of(probes, first, 3)
        for second in range(first):
            offset, other = minus(row(probes, second), point), part_of(probes, second, 3)
            squared = dot(offset, offset)
            weight = 1 if squared < _NEAR**2 else _FAR_STRIDE
            if not 0 < squared < 1 or (weight > 1 and (first + second) % _FAR_STRIDE):
                continue
            distance = np.sqrt(squared)
            ours, theirs, cosine = dot(offset, normal), dot(offset, other), dot(normal, other)
            one, two = (
                of_sine[int(abs(ours) / distance * _FINE)],
                of_sine[int(abs(theirs) / distance * _FINE)],
            )
            # Both normals are turned to point along the pair. One that stands across it has no such side.
            cosine = abs(cosine) if min(one, two) == 0 or ours * theirs * cosine > 0 else -abs(cosine)
            at = of_length[int(distance * _LENGTHS)] // GAP_STEPS
            if at < ROWS:
                counts[at, column_of[min(one, two), max(one, two), of_cosine[int((cosine + 1) * _FINE)]]] += (
                    weight
                )
            gap = min((abs(ours) + abs(theirs)) / 2, distance)
            if abs(cosine) > 0.99 and gap > 0.15 * distance:
                step = of_length[int(gap * _LENGTHS)]
                if step < ROWS * GAP_STEPS:
                    counts[step // GAP_STEPS, GAPS + 2 * (step % GAP_STEPS) + (gap > 0.4 * distance)] += (
                        weight
                    )
    return counts
