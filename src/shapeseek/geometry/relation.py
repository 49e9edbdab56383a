"""The one judge of how two shapes relate."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from shapeseek.arrays import Array
from shapeseek.geometry import comparison as words
from shapeseek.geometry.alignment import align, deviation, exact_pose, rounding
from shapeseek.geometry.comparison import NEAR_DEVIATION, Comparison
from shapeseek.geometry.fitting import posed_probes, scale_of
from shapeseek.geometry.placing import Piece
from shapeseek.geometry.solid import Solid

# Two shapes are near if this share of each lies within this share of the diameter from the other.
_MOSTLY, _LOOSELY = 0.85, 0.02
# A piece has this share on the model. What was cut or broken lies inside it, and little outside.
_ON_THE_MODEL, _STICKING_OUT = 0.6, 0.03
# Of the diameter. Chord error excuses no more in a share, or all coarse meshes would overlap.
_CHORDS = 3e-3
_PROBES = 1500
_MIRROR = np.diag([-1.0, 1, 1, 1])


def relate(first: Solid, second: Solid, in_part: bool = True) -> Comparison:
    """Without ``in_part``, which is slower, whatever is not within `NEAR_DEVIATION` is just different."""
    whole = align(first, second)
    if whole and whole.is_exact:
        return _exactly(first, second, whole.pose)
    limit = NEAR_DEVIATION * second.diameter
    if whole and all(deviation(first, second, whole.pose, count) <= limit for count in (1000, None)):
        return replace(relate_at(first, second, whole.pose), relation=words.NEAR)
    if not in_part:
        return Comparison(words.DIFFERENT, overlap=0, shared=(0, 0))
    pose = _best_placement(first, second, whole.pose if whole else None)
    # Faces between bodies, which one file has fused, may be all that kept the wholes from aligning.
    if (exact := exact_pose(first, second, pose)) is not None:
        return _exactly(first, second, exact)
    found = relate_at(first, second, pose)
    if whole and found.relation == words.DIFFERENT:
        resized = relate_at(first, second, whole.pose)
        return resized if resized.relation == words.NEAR else found
    return found


def relate_at(first: Solid, second: Solid, pose: Array) -> Comparison:
    """For a pose that is known, and shapes that are not exactly one."""
    scale = scale_of(pose)
    size = min(scale * first.diameter, second.diameter)
    tolerance = 3e-3 * size + float(np.hypot(scale * first.noise, second.noise))

    def sides(within: float) -> tuple[_Side, _Side]:
        inverse = np.linalg.inv(pose)
        return _side(first, second, pose, within, size), _side(
            second, first, inverse, within / scale, size / scale
        )

    there, back = sides(tolerance)
    is_smaller = scale**2 * first.area <= second.area
    small, large = (there, back) if is_smaller else (back, there)
    if min(there.close, back.close) >= _MOSTLY and min(there.on, back.on) >= _MOSTLY / 3:
        relation, gap = words.NEAR, deviation(first, second, pose, skins=first.is_cloud != second.is_cloud)
        if (finer := change_tolerance(first, second, scale, gap)) < tolerance:
            there, back = sides(finer)
    elif small.on >= _ON_THE_MODEL and small.outside <= _STICKING_OUT and large.on < 0.85 * small.on:
        relation, gap = (words.PART_OF, there.gap) if is_smaller else (words.CONTAINS, scale * back.gap)
    else:
        relation, gap = words.DIFFERENT, deviation(first, second, pose, _PROBES, skins=True)
    shared = round(there.on, 4), round(back.on, 4)
    return replace(
        _measured(relation, first, second, pose, gap), overlap=shared[not is_smaller], shared=shared
    )


def change_tolerance(first: Solid, second: Solid, scale: float, largest_gap: float) -> float:
    """Gaps above this, in the second's millimetres, are changes. The least change still shows."""
    size = min(scale * first.diameter, second.diameter)
    noise = float(np.hypot(scale * first.noise, second.noise))
    return noise + max(min(3e-3 * size, largest_gap / 4), rounding(first, second) * size)


class _Side(NamedTuple):
    """Shares of one surface, as it lies on another shape."""

    on: float
    close: float
    outside: float
    gap: float
    """The largest of what is not inside, outliers aside."""


def _side(source: Solid, target: Solid, pose: Array, tolerance: float, size: float) -> _Side:
    probes = posed_probes(source.probes(_PROBES), pose)
    points, reach = probes[:, :3], max(_LOOSELY * size, 2 * tolerance)
    gaps = target.skin.gaps(points, 2 * reach)
    is_on = gaps < tolerance + _CHORDS * size
    is_on[is_on] = target.skin.passes_by(probes[is_on], np.full(is_on.sum(), tolerance))
    is_close = is_on.copy()
    is_close[~is_on] = target.skin.gaps(points[~is_on], reach, probes[~is_on, 3:6]) < reach
    is_inside = np.zeros(len(probes), bool)
    if target.volume is not None:
        is_inside[~is_on] = target.surface.encloses(points[~is_on])
    outside = float(np.mean(~is_on & ~is_inside & (gaps > 1.5 * tolerance)))
    gap = float(np.quantile(gaps * ~is_inside, 0.99))
    return _Side(float(is_on.mean()), float(is_close.mean()), outside, gap)


def _best_placement(first: Solid, second: Solid, hint: Array | None) -> Array:
    """Of the smaller on the larger. It is mirrored only where that fits clearly better."""
    if first.area > second.area:
        return np.linalg.inv(_best_placement(second, first, None if hint is None else np.linalg.inv(hint)))
    hints = [np.eye(4)] + ([hint] if hint is not None and abs(scale_of(hint) - 1) < 1e-6 else [])
    piece = Piece(first)
    plain = piece.place_on(second, 6, np.array([each for each in hints if np.linalg.det(each) > 0]))
    if plain.fit > 0.97:
        return plain.pose
    mirrored = Piece(first.mirrored()).place_on(second, 4)
    is_better = mirrored.fit > 0.6 and 1 - mirrored.fit < (1 - plain.fit) / 2
    return mirrored.pose @ _MIRROR if is_better else plain.pose


def _exactly(first: Solid, second: Solid, pose: Array) -> Comparison:
    found = _measured(words.SAME_SHAPE, first, second, pose, deviation(first, second, pose, unburied=True))
    if found.mirrored:
        return replace(found, relation=words.MIRRORED)
    return found if found.scale == 1 else replace(found, relation=words.SCALED)


def _measured(relation: str, first: Solid, second: Solid, pose: Array, gap: float) -> Comparison:
    return Comparison(
        relation,
        scale=float(f"{scale_of(pose):.7g}"),
        mirrored=bool(np.linalg.det(pose) < 0),
        deviation_mm=float(f"{gap:.4g}"),
        deviation=float(f"{gap / second.diameter:.4g}"),
        transform=tuple(map(tuple, pose.tolist())),
        volumes_mm3=(first.volume, second.volume),
    )
