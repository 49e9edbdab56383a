"""Camera arrays. A camera is a rotation whose rows are its right, up and backward directions.

The world has +Z up. Every camera looks at the origin.
"""

from collections.abc import Callable, Iterable
from itertools import combinations, product

import numpy as np

from shapeseek.arrays import Array, unit
from shapeseek.errors import UsageError

_PHI = (1 + 5**0.5) / 2


def looking_from(directions: Array, roll_degrees: float = 0) -> Array:
    """(n, 3, 3) upright cameras at the (n, 3) directions. One on the Z axis has +X to its right."""
    back = unit(np.asarray(directions, np.float64))
    right = np.cross([0, 0, 1], back)
    right[np.abs(back[:, 2]) > 1 - 1e-9] = [1, 0, 0]
    right = unit(right)
    up = np.cross(back, right)
    cos, sin = np.cos(np.radians(roll_degrees)), np.sin(np.radians(roll_degrees))
    return np.stack([cos * right + sin * up, cos * up - sin * right, back], axis=1)


def at_angles(angles: Iterable[tuple[float, float]]) -> Array:
    """Cameras at (azimuth, elevation) pairs, in degrees."""
    azimuth, elevation = np.radians(list(angles)).T
    flat = np.cos(elevation)
    return looking_from(np.column_stack([flat * np.cos(azimuth), flat * np.sin(azimuth), np.sin(elevation)]))


def _signed_shifts(*seeds: tuple[float, float, float]) -> Array:
    """The distinct points made by cyclic shifts and sign changes of the seeds."""
    signs = np.array(list(product([1, -1], repeat=3)))
    points = [np.roll(seed, shift) * signs for seed in seeds for shift in range(3)]
    return np.unique(np.vstack(points) + 0.0, axis=0)


def _dodecahedron() -> Array:
    return _signed_shifts((1, 1, 1), (0, 1 / _PHI, _PHI))


def _eth_hemisphere() -> Array:
    """An octahedron whose edges are twice split and pushed to the sphere; the upper half."""
    triangles = [np.diag([x, y, 1.0]) for x, y in product([1, -1], repeat=2)]
    for _ in range(2):
        finer = []
        for a, b, c in triangles:
            ab, ac, bc = (unit(p + q) for p, q in combinations([a, b, c], 2))
            finer += [np.array(t) for t in ([a, ab, ac], [b, ab, bc], [c, ac, bc], [ab, ac, bc])]
        triangles = finer
    return np.unique(np.vstack(triangles).round(9) + 0.0, axis=0)


PRESET_ARRAYS = {"quad", "tiers"}
"""The first few of these are a fair set by themselves."""

CAMERA_ARRAYS: dict[str, Callable[[], Array]] = {
    "quad": lambda: at_angles([(-55, 25), (125, 25), (35, 25), (215, 25)]),
    "tiers": lambda: at_angles(
        [
            (-55, 25),
            (125, 25),
            (20, 10),
            (215, 45),
            (-105, 10),
            (35, 35),
            (200, 10),
            (-35, 50),
            (75, 10),
            (145, -15),
        ]
    ),
    # Su et al. 2015 (MVCNN): a ring for upright models, and two arrays for any pose.
    "ring12": lambda: at_angles((azimuth, 30) for azimuth in range(0, 360, 30)),
    "dodeca20": lambda: looking_from(_dodecahedron()),
    "dodeca80": lambda: np.vstack([looking_from(_dodecahedron(), r) for r in (0, 90, 180, 270)]),
    # The vertices of a truncated icosahedron.
    "ntu60": lambda: looking_from(
        _signed_shifts((0, 1, 3 * _PHI), (1, 2 + _PHI, 2 * _PHI), (_PHI, 2, _PHI**3))
    ),
    "ico42": lambda: looking_from(_signed_shifts((0, 1, _PHI), (0, 0, 1), (1, _PHI**2, _PHI))),
    "eth41": lambda: looking_from(_eth_hemisphere()),
    "mvred73": lambda: at_angles([*product(range(0, 360, 10), (45, 60)), (0, 90)]),
}


def camera_array(name: str) -> Array:
    """(views, 3, 3) cameras of a named array."""
    if name not in CAMERA_ARRAYS:
        raise UsageError(f"Unknown camera array {name!r}. Choose from: {', '.join(CAMERA_ARRAYS)}.")
    return CAMERA_ARRAYS[name]()
