"""Smaller triangles of the same surface. Each function takes (triangles, 3, values) corners, of which the
first three values are the place."""

import numpy as np

from shapeseek.arrays import Array

_MIXERS = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9], np.uint64)


def longest_sides(corners: Array) -> Array:
    return np.asarray(np.sqrt(_squared_sides(corners).max(axis=1)))


class Splitter:
    """It remembers where it has cut sides, so that it can cut the faces beyond them there too."""

    def __init__(self) -> None:
        self._middles = [np.empty(0, np.uint64)]

    def halved(self, corners: Array) -> Array:
        """Across the longest side: all first halves, and then all second ones."""
        halves = _halved(corners, _squared_sides(corners).argmax(axis=1))
        self._middles.append(_keys(halves[: len(corners), 1]))
        return halves

    def mended(self, corners: Array) -> tuple[Array, Array]:
        """With no corner left in the middle of another face's side, where a screen would show a crack. Also
        gives the face that each new one is from."""
        middles, sources, done = np.unique(np.concatenate(self._middles)), np.arange(len(corners)), []
        while len(middles):
            keys = _keys((corners + corners[:, [1, 2, 0]]) / 2)
            was_cut = middles.take(np.searchsorted(middles, keys), mode="clip") == keys
            lengths = _squared_sides(corners) * was_cut
            is_whole = ~lengths.any(axis=1)
            if is_whole.all():
                break
            done.append((corners[is_whole], sources[is_whole]))
            corners = _halved(corners[~is_whole], lengths[~is_whole].argmax(axis=1))
            sources = np.tile(sources[~is_whole], 2)
        all_corners, all_sources = zip(*done, (corners, sources), strict=True)
        return np.concatenate(all_corners), np.concatenate(all_sources)


def _halved(corners: Array, sides: Array) -> Array:
    """The halves wind as before."""
    order = (sides[:, None] + np.arange(3)) % 3
    a, b, c = np.take_along_axis(corners, order[..., None], axis=1).swapaxes(0, 1)
    middle = (a + b) / 2
    return np.concatenate([np.stack([a, middle, c], axis=1), np.stack([middle, b, c], axis=1)])


def _keys(points: Array) -> Array:
    """A hash of each place."""
    bits = (points[..., :3].astype(np.float64) + 0.0).view(np.uint64)
    return np.asarray((bits ^ (bits >> np.uint64(31))) @ _MIXERS)


def _squared_sides(corners: Array) -> Array:
    sides = corners[:, [1, 2, 0], :3] - corners[..., :3]
    return np.asarray(np.einsum("fcx,fcx->fc", sides, sides))
