"""A shape's table of point pairs: how many pairs of points on it lie how far apart, at which angles.

No turn, move or mirror changes it, and a piece's pairs are among its model's. A row is a range of
distances, on one logarithmic scale for all shapes. An entry is a byte: the logarithm of a share of the pairs.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shapeseek.arrays import Array

ROWS, ROWS_AN_OCTAVE = 48, 6
# Each normal's angle to the line between the points has 5 steps, and the angle between the normals has 7.
_ANGLES = [
    (low, high, between)
    for low in range(5)
    for high in range(low, 5)
    for between in range(7 if low else 4)
    if 3 * (high - low) - 3 <= 4 * between <= 27 - 3 * (low + high)
]
COLUMN_OF = np.array(
    [
        min(
            range(len(_ANGLES)),
            key=lambda at: (_ANGLES[at][:2] != (low, high), abs(_ANGLES[at][2] - between)),
        )
        for low, high, between in np.ndindex(5, 5, 7)
    ]
).reshape(5, 5, 7)
"""By those three steps, the lower first. What cannot occur has the column of the nearest that can."""
# Then come pairs on parallel faces, by the gap between those: 4 steps a row, for near pairs and far ones.
GAPS, GAP_STEPS = len(_ANGLES), 4
_TOTAL = GAPS + 2 * GAP_STEPS
COLUMNS = _TOTAL + 1
"""The last holds the sum of the row's angle columns."""

_PER_E, _LEAST = 15, 1e-7
_ROOT_OF = np.sqrt(_LEAST * np.expm1(np.arange(256) / _PER_E)).astype(np.float32)


class Pairs(NamedTuple):
    table: bytes
    """(ROWS, COLUMNS), the longest distances first."""
    diameter: float
    area: float


def top_row(diameter: float | Array) -> Array:
    """Where a table's first row is on the common scale."""
    return np.asarray(np.floor(np.log2(diameter) * ROWS_AN_OCTAVE), np.int64)


def packed(shares: Array) -> bytes:
    shares[:, _TOTAL] = shares[:, :GAPS].sum(axis=1)
    return bytes(np.rint(np.log1p(shares / _LEAST) * _PER_E).astype(np.uint8).data)


def likeness(shape: Pairs, others: Sequence[Pairs]) -> Array:
    """From 0 to 1: the Bhattacharyya coefficient. Revisions of a part have above 0.95."""
    ours = _ROOT_OF[_tables([shape])[0, :, :_TOTAL]]
    theirs = _ROOT_OF[_lined_up(others, shape)[..., :_TOTAL]]
    lengths = np.sqrt([np.vdot(each, each) for each in _ROOT_OF[_tables(others)[..., :_TOTAL]]])
    return np.asarray(np.tensordot(theirs, ours) / np.maximum(lengths * np.linalg.norm(ours), 1e-12))


def holding_scores(piece: Pairs, models: Sequence[Pairs]) -> Array:
    """Larger where a model is likelier to hold the piece.

    Two things count: that the model has each kind of pair as often as the piece does, and that it has at
    least as many. Both are capped, as a piece also has pairs on the face where it broke.
    """
    ours = _tables([piece])[0]
    shares, theirs = _ROOT_OF[ours] ** 2, _lined_up(models, piece)
    larger = 2 * np.log([model.area / piece.area for model in models], dtype=np.float32)[:, None]

    def weighted(weights: Array, first_column: int) -> tuple[Array, Array, Array]:
        rows, columns = np.nonzero(weights > 1e-3 * weights.max())
        logs = theirs[:, rows, columns + first_column] - np.float32(ours[rows, columns + first_column])
        return logs / _PER_E, weights[rows, columns] / max(weights.sum(), 1e-30), rows

    logs, weights, rows = weighted((shares[:, :GAPS] / (shares[:, _TOTAL:] + 2e-3)) ** 1.3, 0)
    totals = (theirs[:, :, _TOTAL] - np.float32(ours[:, _TOTAL])) / _PER_E
    scores = np.clip(logs - 0.5 * np.maximum(totals, -2)[:, rows], -2, 1) @ weights
    scores += 0.6 * np.clip(logs + (larger - 0.3), -2, 0) @ weights
    logs, weights, _ = weighted(shares[:, GAPS:_TOTAL] ** 1.5, GAPS)
    scores += 0.3 * np.clip(logs + (larger - 0.3), -1.5, 0) @ weights
    return np.asarray(scores - 0.03 * larger[:, 0])


def _tables(shapes: Sequence[Pairs]) -> Array:
    return np.frombuffer(b"".join(shape.table for shape in shapes), np.uint8).reshape(-1, ROWS, COLUMNS)


def _lined_up(shapes: Sequence[Pairs], reference: Pairs) -> Array:
    """Their tables on the reference's rows."""
    shifts = top_row(np.array([shape.diameter for shape in shapes])) - top_row(reference.diameter)
    rows = np.arange(ROWS) + shifts[:, None]
    tables = _tables(shapes)[np.arange(len(shapes))[:, None], rows % ROWS]
    tables[(rows < 0) | (rows >= ROWS)] = 0
    return np.asarray(tables)
