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

_ROUGH_CELLS = 96, 32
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
    lined_up = _at_cells(others, shape, np.arange(ROWS * COLUMNS)).reshape(-1, ROWS, COLUMNS)
    theirs = _ROOT_OF[lined_up[..., :_TOTAL]]
    lengths = np.sqrt([np.vdot(each, each) for each in _ROOT_OF[_tables(others)[..., :_TOTAL]]])
    return np.asarray(np.tensordot(theirs, ours) / np.maximum(lengths * np.linalg.norm(ours), 1e-12))


class Piece:
    """Scores models, larger where one is likelier to hold the piece.

    Two things count: that the model has each kind of pair as often as the piece does, and that it has at
    least as many. Both are capped, as a piece also has pairs on the face where it broke. A ``rough`` one
    estimates the same from a sample of the tables' cells.
    """

    def __init__(self, pairs: Pairs, rough: bool = False) -> None:
        self._pairs, self._table = pairs, _tables([pairs])[0]
        shares = _ROOT_OF[self._table] ** 2
        weights = np.zeros((2, ROWS, COLUMNS), np.float32)
        weights[0, :, :GAPS] = (shares[:, :GAPS] / (shares[:, _TOTAL:] + 2e-3)) ** 1.3
        weights[1, :, GAPS:_TOTAL] = shares[:, GAPS:_TOTAL] ** 1.5
        draws = _ROUGH_CELLS if rough else (None, None)
        self._angles, self._gaps = map(_weighty_cells, weights, draws, strict=True)

    def scores(self, models: Sequence[Pairs]) -> Array:
        (angles, angle_weights), (gaps, gap_weights) = self._angles, self._gaps
        cells = np.concatenate([np.arange(ROWS) * COLUMNS + _TOTAL, angles, gaps])
        logs = (_at_cells(models, self._pairs, cells) - np.float32(self._table.flat[cells])) / _PER_E
        totals, by_angle, by_gap = np.split(logs, [ROWS, ROWS + len(angles)], axis=1)
        larger = 2 * np.log([model.area / self._pairs.area for model in models], dtype=np.float32)[:, None]
        usual = 0.5 * np.maximum(totals, -2)[:, angles // COLUMNS]
        scores = np.clip(by_angle - usual, -2, 1) @ angle_weights
        scores += 0.6 * np.clip(by_angle + (larger - 0.3), -2, 0) @ angle_weights
        scores += 0.3 * np.clip(by_gap + (larger - 0.3), -1.5, 0) @ gap_weights
        return np.asarray(scores - 0.03 * larger[:, 0])


def _weighty_cells(weights: Array, draws: int | None) -> tuple[Array, Array]:
    """Places in a flat table, and their shares of the weight. Or so many even draws by those shares."""
    cells = np.flatnonzero(weights > 1e-3 * weights.max())
    shares = weights.flat[cells] / max(weights.sum(), 1e-30)
    if draws is None or len(cells) <= draws:
        return cells, shares
    step = shares.sum() / draws
    drawn = np.searchsorted(shares.cumsum(), (np.arange(draws) + 0.5) * step)
    return cells[drawn], np.full(draws, step, np.float32)


def _tables(shapes: Sequence[Pairs]) -> Array:
    return np.frombuffer(b"".join(shape.table for shape in shapes), np.uint8).reshape(-1, ROWS, COLUMNS)


def _at_cells(shapes: Sequence[Pairs], reference: Pairs, cells: Array) -> Array:
    """(shapes, cells): their entries at some places of the reference's flat table, by equal distances."""
    shifts = top_row(np.array([shape.diameter for shape in shapes])) - top_row(reference.diameter)
    tables, entries = _tables(shapes).reshape(len(shapes), -1), np.empty((len(shapes), len(cells)), np.uint8)
    for shift in np.unique(shifts):
        theirs, chosen = cells + shift * COLUMNS, shifts == shift
        is_inside = (theirs >= 0) & (theirs < ROWS * COLUMNS)
        entries[chosen] = tables[chosen].take(theirs, axis=1, mode="clip") * is_inside
    return entries
