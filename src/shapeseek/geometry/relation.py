"""The one judge of how two shapes relate."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from shapeseek.arrays import Array
from shapeseek.geometry import comparison as words
from shapeseek.geometry.alignment import align, exact_pose, snapped
from shapeseek.geometry.comparison import NEAR_DEVIATION, Comparison
from shapeseek.geometry.fitting import posed_probes, scale_of
from shapeseek.geometry.placing import Piece
from shapeseek.geometry.sameness import deviation, rounding
from shapeseek.geometry.solid import Solid

# Two shapes are near if this share of each lies within this share of the diameter from the other.
_MOSTLY, _LOOSELY = 0.85, 0.02
# A piece has this share on the model. What was cut or broken lies inside it, and little outside.
_ON_THE_MODEL, _STICKING_OUT = 0.6, 0.03
# Of the diameter. Chord error excuses no more in a share, or all coarse meshes would overlap.
_CHORDS = 3e-3
# With noise above this share of the diameter anything would fit. A speck has this share of the area.
_MOST_DOUBT, _SPECK = 0.04, 0.03
_PROBES = 1500
_MIRROR = np.diag([-1.0, 1, 1, 1])


def relate(first: Solid, second: Solid, in_part: bool = True) -> Comparison:
    """Without ``in_part``, which is slower, whatever is not within `NEAR_DEVIATION` is just different."""
    whole = align(first, second)
    if whole and whole.is_exact:
        return _exactly(first, second, whole.pose)
    limit = NEAR_DEVIATION * second.diameter
    if whole and all(deviation(first, second, whole.pose, count) <= limit for count in (1000, None)):
        found = _as_near(first, second, snapped(first, second, whole.pose))
        return found if found.deviation <= NEAR_DEVIATION else _as_near(first, second, whole.pose)
    if not in_part:
        return words.UNRELATED
    pose = _best_placement(first, second, whole.pose if whole else None)
    # Faces between bodies, which one file has fused, may be all that kept the wholes from aligning.
    if (exact := exact_pose(first, second, pose)) is not None:
        return _exactly(first, second, exact)
    found = relate_at(first, second, pose, snaps=True)
    if whole and found.relation == words.DIFFERENT:
        resized = relate_at(first, second, whole.pose)
        return resized if resized.relation == words.NEAR else found
    return found


def relate_at(first: Solid, second: Solid, pose: Array, snaps: bool = False) -> Comparison:
    """For a pose that is known, and shapes that are not exactly one. ``snaps`` betters a near one."""
    scale = scale_of(pose)
    size = min(scale * first.extent, second.extent)
    tolerance = 3e-3 * size + float(np.hypot(scale * first.noise, second.noise))
    there, back = _sides(first, second, pose, tolerance)
    is_smaller = scale**2 * first.area <= second.area
    small, large = (there, back) if is_smaller else (back, there)
    is_legible = tolerance < _MOST_DOUBT * size
    if is_legible and min(there.close, back.close) >= _MOSTLY and min(there.on, back.on) >= _MOSTLY / 3:
        return _as_near(first, second, snapped(first, second, pose) if snaps else pose)
    areas = sorted([scale**2 * first.area, second.area])
    if is_legible and _is_held(small, large, tolerance / size, areas[0] / areas[1]):
        relation, gap = (words.PART_OF, there.gap) if is_smaller else (words.CONTAINS, scale * back.gap)
    else:
        relation, gap = words.DIFFERENT, deviation(first, second, pose, _PROBES, skins=True)
    return _with_shares(_measured(relation, first, second, pose, gap), there, back, is_smaller)


def is_too_blurred(model: Solid, piece: Solid) -> bool:
    """Whether anything of that size would seem to lie on it."""
    return model.noise >= _MOST_DOUBT * min(model.extent, piece.extent)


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


def _is_held(piece: _Side, model: _Side, doubt: float, share_of_area: float) -> bool:
    """The less that the piece shows, through noise or as it is a mere speck, the more of it must fit.
    Noise comes with outliers, though."""
    least = 0.95 if share_of_area < _SPECK else min(_ON_THE_MODEL + 20 * max(doubt - 5e-3, 0), 0.9)
    return piece.on >= least and piece.outside <= _STICKING_OUT + 4 * doubt and model.on < 0.85 * piece.on


def _as_near(first: Solid, second: Solid, pose: Array) -> Comparison:
    scale, gap = scale_of(pose), deviation(first, second, pose, skins=first.is_cloud != second.is_cloud)
    there, back = _sides(first, second, pose, change_tolerance(first, second, scale, gap))
    found = _measured(words.NEAR, first, second, pose, gap)
    return _with_shares(found, there, back, scale**2 * first.area <= second.area)


def _with_shares(found: Comparison, there: _Side, back: _Side, first_is_smaller: bool) -> Comparison:
    shared = round(there.on, 4), round(back.on, 4)
    return replace(found, overlap=shared[0 if first_is_smaller else 1], shared=shared)


def _sides(first: Solid, second: Solid, pose: Array, tolerance: float) -> tuple[_Side, _Side]:
    scale = scale_of(pose)
    size = min(scale * first.extent, second.extent)
    back = _side(second, first, np.linalg.inv(pose), tolerance / scale, size / scale)
    return _side(first, second, pose, tolerance, size), back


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
    outside = float(np.mean(~is_on & ~is_inside & (gaps > max(1.5 * tolerance, _LOOSELY / 2 * size))))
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
        triangles=(len(first.shape.faces), len(second.shape.faces)),
        bodies=(first.bodies, second.bodies),
        flaws=(first.flaws, second.flaws),
    )
