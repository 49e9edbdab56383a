"""Where a piece may lie on a model, by the votes of pairs of points (Drost et al. 2010, section 3).

Departures: normals have no sign, as a scan's are unknown; the table holds the piece's pairs, as one
piece meets many models; a pair is measured along both normals, which is exact on flat faces; and a
pair that the piece has many of counts for less.
"""

import numpy as np

from shapeseek.arrays import Array
from shapeseek.compiled import kernel
from shapeseek.geometry.closest import part_of
from shapeseek.geometry.solid import Solid
from shapeseek.geometry.vectors import Vector, dot, minus, row, tangents, times

_ANCHORS = 300
_MOST_STEPS = 40  # across the piece
_FULLEST = 24
_ANGLES = 32
_MOST_PARTNERS = 1200
_REFERENCES = 12
_PEAKS = 2


class Ballot:
    """The pairs of one piece. Threads may share it."""

    def __init__(self, piece: Solid) -> None:
        self.step = max(np.sqrt(piece.area / _ANCHORS), piece.extent / _MOST_STEPS)
        probes = piece.probes(8 * _ANCHORS)
        points = probes[_spread_out(probes, 0.75 * np.sqrt(piece.area / _ANCHORS))][: 2 * _ANCHORS]
        self._area, self._steps = piece.area, int(piece.extent / self.step) + 1
        self._anchors = np.vstack([points, points * [1, 1, 1, -1, -1, -1, 1]])
        self._table = _table(self._anchors, points, self.step, self._steps)

    def poses(self, probes: Array, area: float, effort: float = 1) -> tuple[Array, Array]:
        """For a model's probes and area: poses that take the piece onto it, best first, and their votes."""
        share = min(self._area / area, 1)
        partners = probes[: int(min(_ANCHORS / share, 10 * _MOST_PARTNERS))]
        references = int(min(effort * _REFERENCES / share, 40 * effort * _REFERENCES, len(partners)))
        votes, anchors, angles = _peaks(
            *self._table, partners, references, self.step, self._steps, len(self._anchors)
        )
        order = np.argsort(-votes, kind="stable")
        poses = _poses(self._anchors[anchors[order]], partners[order // _PEAKS], angles[order])
        return poses, votes[order]


@kernel
def _spread_out(probes: Array, spacing: float) -> Array:
    """Keep those that no earlier one is near, unless it faces another way. So small faces get their share."""
    kept, count = np.empty(len(probes), np.int64), 0
    for number in range(len(probes)):
        for other in kept[:count]:
            offset, normal = minus(row(probes, number), row(probes, other)), part_of(probes, number, 3)
            is_level = abs(dot(normal, offset)) < 0.2 * spacing
            if (
                dot(offset, offset) < spacing**2
                and is_level
                and abs(dot(normal, part_of(probes, other, 3))) > 0.8
            ):
                break
        else:
            kept[count] = number
            count += 1
    return kept[:count]


@kernel
def _feature(
    origin: Vector,
    normal: Vector,
    axes: tuple[Vector, Vector],
    probes: Array,
    partner: int,
    step: float,
    steps: int,
) -> tuple[int, int]:
    """A pair's place in the table, or -1; and its angle about the normal, in 256ths of a turn."""
    offset, other = times(minus(row(probes, partner), origin), 1 / step), part_of(probes, partner, 3)
    if dot(offset, offset) >= steps * steps:
        return -1, 0
    x, y, tilt = dot(offset, axes[0]), dot(offset, axes[1]), dot(other, normal)
    # The pair's own first axis is along the partner's normal if that leans, else toward the partner.
    along_x, along_y = (x, y) if abs(tilt) > 0.93 else (dot(other, axes[0]), dot(other, axes[1]))
    scale = (1.0 if along_x * x + along_y * y >= 0 else -1.0) / (np.sqrt(along_x**2 + along_y**2) + 1e-12)
    along_x, along_y, tilt = along_x * scale, along_y * scale, tilt if scale > 0 else -tilt
    kind = 0 if abs(tilt) > 0.93 else 1 if abs(tilt) < 0.25 else 2 if tilt > 0 else 3
    out, aside = int(x * along_x + y * along_y + 0.5), int(y * along_x - x * along_y + steps + 0.5)
    height = int(dot(offset, normal) + steps + 0.5)
    place = ((kind * (2 * steps + 1) + height) * (steps + 1) + out) * (2 * steps + 1) + aside
    return place, int(_turn(along_x, along_y) * 256 + 256.5) & 255


@kernel
def _turn(x: float, y: float) -> float:
    """``arctan2`` in turns, to a quarter of a degree and several times quicker."""
    ratio = min(abs(x), abs(y)) / max(abs(x), abs(y), 1e-12)
    eighth = ratio * (0.125 + 0.0434 * (1 - ratio))
    quarter = eighth if abs(x) >= abs(y) else 0.25 - eighth
    half = quarter if x >= 0 else 0.5 - quarter
    return half if y >= 0 else -half


@kernel
def _table(anchors: Array, points: Array, step: float, steps: int) -> tuple[Array, Array, Array]:
    """For each place where its entries start, and their weight. An entry is an anchor and an angle."""
    size = 4 * (2 * steps + 1) ** 2 * (steps + 1)
    places, angles = (
        np.empty((len(points), len(anchors)), np.int32),
        np.empty((len(points), len(anchors)), np.uint8),
    )
    counts = np.zeros(size, np.int32)
    for anchor in range(len(anchors)):
        origin, normal = row(anchors, anchor), part_of(anchors, anchor, 3)
        axes = tangents(normal)
        for partner in range(len(points)):
            place, angles[partner, anchor] = _feature(origin, normal, axes, points, partner, step, steps)
            places[partner, anchor] = place
            if place >= 0:
                counts[place] += 1
    starts, weights = np.zeros(size + 1, np.int32), np.zeros(size, np.float32)
    for place in range(size):
        starts[place + 1] = starts[place] + min(counts[place], _FULLEST)
        weights[place] = np.sqrt(counts[place]) / max(min(counts[place], _FULLEST), 1)
    entries, seen = np.empty(starts[-1], np.int32), np.zeros(size, np.int64)
    for partner in range(len(points)):
        for anchor in range(len(anchors)):
            place = places[partner, anchor]
            if place >= 0:  # a full place keeps an even sample
                slot = seen[place] * (starts[place + 1] - starts[place]) // counts[place]
                entries[starts[place] + slot] = anchor << 8 | angles[partner, anchor]
                seen[place] += 1
    return starts, weights, entries


@kernel
def _peaks(
    starts: Array,
    weights: Array,
    entries: Array,
    partners: Array,
    references: int,
    step: float,
    steps: int,
    anchors: int,
) -> tuple[Array, Array, Array]:
    """For each of the first partners, as a reference: its best anchors, with their votes and angles."""
    votes, winners = np.zeros(references * _PEAKS), np.zeros(references * _PEAKS, np.int64)
    turns, tally = np.zeros(references * _PEAKS), np.zeros(anchors * _ANGLES, np.float32)
    for reference in range(references):
        origin, normal = row(partners, reference), part_of(partners, reference, 3)
        axes, voters = tangents(normal), 0
        tally[:] = 0
        for partner in range(len(partners)):
            place, angle = _feature(origin, normal, axes, partners, partner, step, steps)
            if place >= 0:
                weight = weights[place]
                for slot in range(starts[place], starts[place + 1]):
                    entry = entries[slot]
                    tally[np.uint32((entry >> 8) * _ANGLES + (((angle - entry) & 255) * _ANGLES >> 8))] += (
                        weight
                    )
                voters += 1
                if voters == _MOST_PARTNERS:
                    break
        for peak in range(reference * _PEAKS, (reference + 1) * _PEAKS):
            best = tally.argmax()
            first, turn = best - best % _ANGLES, best % _ANGLES
            before, after = first + (turn - 1) % _ANGLES, first + (turn + 1) % _ANGLES
            votes[peak], winners[peak] = tally[before] + tally[best] + tally[after], best // _ANGLES
            lean = (tally[after] - tally[before]) / max(votes[peak], 1e-9)
            turns[peak] = 2 * np.pi * (turn + 0.44 + lean) / _ANGLES
            tally[before] = tally[best] = tally[after] = 0
    return votes, winners, turns


@kernel
def _poses(anchors: Array, references: Array, turns: Array) -> Array:
    """Each takes an anchor onto its reference, turned about their normals."""
    poses = np.zeros((len(turns), 4, 4))
    for number in range(len(turns)):
        source, target = part_of(anchors, number, 3), part_of(references, number, 3)
        (a, b), (c, d) = tangents(source), tangents(target)
        cos, sin = np.cos(turns[number]), np.sin(turns[number])
        for i in range(3):
            for j in range(3):
                poses[number, i, j] = (
                    (cos * c[i] + sin * d[i]) * a[j]
                    + (cos * d[i] - sin * c[i]) * b[j]
                    + target[i] * source[j]
                )
            poses[number, i, 3] = references[number, i] - dot(row(poses[number], i), row(anchors, number))
        poses[number, 3, 3] = 1
    return poses
