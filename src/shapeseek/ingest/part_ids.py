"""Which parts of an edited file are which of its earlier ones. Their places in the file say nothing."""

from collections import Counter
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple, Self

import numpy as np

from shapeseek.arrays import Array
from shapeseek.geometry.channel import SmallMesh
from shapeseek.store.records import Description

# (distance of the signatures, log of the sizes' ratio). Meshing a CAD part anew moves both a little.
_SAME_SHAPE = 0.03, 0.01
_RESEMBLANCE = 0.35, 0.4


class Mark(NamedTuple):
    """What a part is known by."""

    name: str
    moments: Array
    log_size: float
    mesh: SmallMesh | None

    @classmethod
    def of(cls, part: Description) -> Self:
        if part.signature is None:  # it could not be drawn, so only its name can match
            return cls(part.facts.get("part_name", ""), np.full(8, np.nan), np.nan, None)
        size = float(np.log(max(part.facts["size_mm"])))
        mesh = part.geometry.mesh if part.geometry else None
        return cls(part.facts.get("part_name", ""), part.signature[:8], size, mesh)


def match_parts(old: Mapping[str, Mark], new: Mapping[int, Mark], long_gone: set[str]) -> dict[int, str]:
    """The old id that each new part keeps. In doubt a part gets none.

    The same shape decides, then a name that only one part has, then likeness if one part is left. An id
    that was ``long_gone`` before this edit returns only to the same shape.
    """
    if not old or not new:
        return {}
    ids, parts = list(old), list(new)
    names, moments, sizes = map(np.array, zip(*(mark[:3] for mark in old.values()), strict=True))
    is_long_gone, pairs, hand_of = np.isin(ids, list(long_gone)), [], cache(_hand_of)
    for part, mark in new.items():
        shape_gaps, size_gaps = np.linalg.norm(moments - mark.moments, axis=1), np.abs(sizes - mark.log_size)
        close = np.flatnonzero((shape_gaps < _SAME_SHAPE[0]) & (size_gaps < _SAME_SHAPE[1]))
        costs = shape_gaps[close] + size_gaps[close]
        # Mirror twins share a signature and a size.
        costs += [0.1 * (hand_of(old[ids[each]].mesh) @ hand_of(mark.mesh) < 0) for each in close]
        costs += 1e-4 * (names[close] != mark.name) + 1e-5 * is_long_gone[close]
        pairs += [(costs[best], part, ids[close[best]]) for best in np.argsort(costs)[:8]]
    kept: dict[int, str] = {}
    free = set(ids)
    for _, part, item_id in sorted(pairs):
        if part not in kept and item_id in free:
            kept[part] = item_id
            free.remove(item_id)

    free -= long_gone
    old = {item_id: mark for item_id, mark in old.items() if item_id not in long_gone}
    old_names, new_names = (Counter(mark.name for mark in marks.values()) for marks in (old, new))
    by_name = {old[item_id].name: item_id for item_id in free}
    for part in parts:
        name = new[part].name
        if part not in kept and name and name in by_name and old_names[name] == new_names[name] == 1:
            kept[part] = by_name[name]
            free.remove(by_name[name])

    left = [part for part in parts if part not in kept]
    if len(left) == len(free) == 1 and _resemble(old[item_id := free.pop()], new[left[0]]):
        kept[left[0]] = item_id
    return kept


def _hand_of(mesh: SmallMesh | None) -> Array:
    """Zero where it is not known."""
    from shapeseek.geometry.measuring import unpacked
    from shapeseek.geometry.signature import handedness

    return handedness(unpacked(mesh).shape) if mesh else np.zeros(3)


def _resemble(old: Mark, new: Mark) -> bool:
    shape_gap, size_gap = np.linalg.norm(old.moments - new.moments), abs(old.log_size - new.log_size)
    return bool(old.name == new.name and shape_gap < _RESEMBLANCE[0] and size_gap < _RESEMBLANCE[1])
