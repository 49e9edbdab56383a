"""The surface that a cloud of points was taken from: its normals, its area and the noise on it."""

from typing import NamedTuple

import numpy as np

from shapeseek.arrays import Array, unit

_NEIGHBOURS, _TRIALS, _FEWEST = 20, 16, 1500


class Patches(NamedTuple):
    """A small piece of a plane at each of some points."""

    points: Array
    normals: Array
    area: float
    """Of the whole cloud's surface."""
    noise: float
    """The standard deviation of the points about it."""


def thinned(points: Array, most: int) -> tuple[Array, Array]:
    """The mean of each occupied cell, on as fine a grid as ``most`` allows, and a point of each."""
    low, high = np.percentile(points[:: len(points) // 100_000 + 1], [1, 99], axis=0)
    extent = (high - low).max() or np.ptp(points, axis=0).max()
    cells = 4096.0 if len(points) <= most else 128.0
    while True:
        grid = np.clip((points - low) * (cells / extent) + 2**19, 0, 2**20 - 1).astype(np.int64)
        _, first, cell = np.unique(grid @ [2**40, 2**20, 1], return_index=True, return_inverse=True)
        if len(first) <= most:
            sums = np.column_stack([np.bincount(cell, axis) for axis in points.T])
            return sums / np.bincount(cell)[:, None], first
        cells *= 0.95 * np.sqrt(most / len(first))


def patches(cloud: Array, most: int) -> Patches:
    """A plane through all of a point's neighbours would round off every edge, and would mix the two sides
    of a thin wall. So each takes the plane that most of them lie on. The normals' signs mean nothing."""
    from scipy.spatial import KDTree

    random = np.random.default_rng(0)
    cloud = cloud[random.permutation(len(cloud))[:1_000_000]]
    most_noise = np.inf
    while True:
        count, points = min(_NEIGHBOURS + 1, len(cloud)), cloud[:most]
        distances, near = KDTree(cloud, balanced_tree=False).query(points, list(range(1, count + 1)))
        offsets, reach = cloud[near] - points[:, None], float(np.median(distances[:, -1]))
        noise = min(_noise(offsets[:500], random), most_noise)
        if reach > 4 * noise:  # it is about right. Wider patches would take in bends and other walls.
            most_noise = min(most_noise, 1.5 * noise)
        if len(cloud) <= _FEWEST or reach > 12 * noise:
            break
        cloud = cloud[: max(len(cloud) // 2, _FEWEST)]  # so dense that the neighbours show only noise
    width = max(2 * noise, 0.02 * reach, 1e-12)
    trials = _trial_normals(offsets, random)
    support = _closeness(trials @ offsets.swapaxes(1, 2), width).sum(axis=2) * trials.any(axis=2)
    normals = trials[np.arange(len(points)), support.argmax(axis=1)]
    centres = np.zeros_like(points)
    for _ in range(2):
        weights = _closeness(np.einsum("pnx,px->pn", offsets - centres[:, None], normals), width)
        centres, normals, _ = _planes(offsets, weights)
    on_planes = points + normals * np.einsum("px,px->p", centres, normals)[:, None]
    # A scan is thin where it saw a face aslant. Points that stand for more area come sooner.
    areas = np.pi * np.clip(distances[:, -1], reach / 2, 1.7 * reach) ** 2 / (count - 1) + 1e-24
    # An outlier has few points close by, and lies on no plane with them.
    is_outlier = (distances[:, min(4, count - 1)] > 0.8 * reach) & (weights.mean(axis=1) < 0.4)
    is_outlier &= np.mean(is_outlier) < 0.5
    order = np.argsort(random.exponential(size=len(points)) / areas)
    order = order[~is_outlier[order]]
    return Patches(on_planes[order], normals[order], len(cloud) * float(np.mean(areas * ~is_outlier)), noise)


def _trial_normals(offsets: Array, random: np.random.Generator) -> Array:
    """Of planes through each point and two of its neighbours. Zero where those lie in a line."""
    first, second = random.integers(1, offsets.shape[1], (2, _TRIALS))
    return unit(np.cross(offsets[:, first], offsets[:, second]))


def _noise(offsets: Array, random: np.random.Generator) -> float:
    """The flattest neighbourhoods show it, unless all of them take in the far side of a wall. But even then
    some plane passes close to many of their points."""
    flatness = _planes(offsets, np.ones(offsets.shape[:2]))[2]
    trials = _trial_normals(offsets, random)
    heights = np.sort(np.abs(trials @ offsets.swapaxes(1, 2)))[..., offsets.shape[1] // 3]
    closest = np.where(trials.any(axis=2), heights, np.inf).min(axis=1)
    return min(1.25 * float(np.quantile(flatness, 0.15)), 5 * float(np.sort(closest)[len(closest) // 2]))


def _closeness(heights: Array, width: float) -> Array:
    return np.asarray(1 / (1 + (heights / width) ** 2) ** 2)


def _planes(offsets: Array, weights: Array) -> tuple[Array, Array, Array]:
    """Of each set of points: the mean, the normal, and the spread along that."""
    weights = weights / weights.sum(axis=1, keepdims=True)
    centres = np.einsum("pn,pnx->px", weights, offsets)
    centred = offsets - centres[:, None]
    values, axes = np.linalg.eigh((centred * weights[..., None]).swapaxes(1, 2) @ centred)
    return centres, axes[..., 0], np.sqrt(np.abs(values[:, 0]))
