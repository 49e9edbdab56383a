"""A few numbers that stay the same when a shape is turned, moved, scaled or mirrored.

They are moments of the surface up to the fourth order, integrated exactly, so neither the order of
the triangles nor the way that flat faces are cut changes them.
"""

import numpy as np

from shapeseek.arrays import Array
from shapeseek.compiled import kernel
from shapeseek.formats import Shape
from shapeseek.geometry.surface import face_areas

# Dunavant's six-point rule, exact to degree 4: barycentric coordinates, then the weight.
_TRIANGLE_RULE = np.array(
    [
        [*np.roll([1 - 2 * side, side, side], shift), weight]
        for side, weight in [(0.445948490915965, 0.223381589678011), (0.091576213509771, 0.109951743655322)]
        for shift in range(3)
    ]
)
_POINT_RULE = np.array([[1.0, 0, 0, 1]])


def moments(shape: Shape) -> tuple[Array, Array, Array, Array, Array]:
    """The area of each face (1 for a point), the centroid, and the three moments of `_moments`."""
    if shape.is_cloud:
        faces = np.arange(len(shape.vertices), dtype=np.int32)[:, None].repeat(3, axis=1)
        masses, rule = np.ones(len(faces)), _POINT_RULE
    else:
        faces, masses, rule = shape.faces, face_areas(shape), _TRIANGLE_RULE
    return masses, *_moments(shape.vertices, faces, masses / masses.sum(), rule)


def size_and_hand(shape: Shape, radius: float) -> tuple[float, float]:
    """What `signature` ignores: the log of the size, and a number that mirroring negates."""
    _, _, second, third, fourth = moments(shape)
    spread = np.trace(second)
    lean = np.trace(third) / spread**1.5
    hand = np.linalg.det([lean, second @ lean / spread, fourth @ lean / spread**2])
    return float(np.log(radius * spread**0.5)), float(np.cbrt(hand) if abs(hand) > 1e-11 else 0)


def handedness(shape: Shape) -> Array:
    """Three numbers that mirroring negates, and no turn, move or scale changes. Zero if it has no hand.

    One alone would vanish for a part that a half turn maps onto itself.
    """
    _, _, second, third, fourth = moments(shape)
    spread = np.trace(second)
    second, third, fourth = second / spread, third / spread**1.5, fourth / spread**2
    lean, wide = np.trace(third), np.einsum("ijk,jk", third, second)
    hands = []
    for matrix, vector in (fourth, lean), (fourth, wide), (third @ lean, wide):
        twist = second @ matrix - matrix @ second
        hands.append(twist[[1, 2, 0], [2, 0, 1]] @ vector)
    return np.where(np.abs(hands) > 1e-7, hands, 0)


def signature(shape: Shape) -> Array:
    """(12,) float32: nine invariants of the geometry, then the mean colour if there is paint."""
    masses, _, second, third, fourth = moments(shape)
    total = masses.sum()
    spread = np.trace(second)
    geometry = [
        *np.log(np.linalg.eigvalsh(second) / spread + 1e-3) / 2,
        *np.log(np.linalg.eigvalsh(fourth) / spread**2 + 1e-3) / 2,
        np.linalg.norm(third) / spread**1.5,
        np.linalg.norm(np.trace(third)) / spread**1.5,
        -99 if shape.is_cloud else np.log(total / spread),
    ]
    return np.array([*geometry, *_mean_colour(shape, masses)], np.float32)


def _mean_colour(shape: Shape, masses: Array) -> Array:
    if shape.paint is None:
        return np.zeros(3)
    colours = shape.paint.colours if shape.is_cloud else shape.paint.colours.mean(axis=1)
    if shape.paint.texture_of_face is not None:
        tints = [*(texture.mean(axis=(0, 1)) / 255 for texture in shape.paint.textures), np.ones(3)]
        colours = colours * np.array(tints)[shape.paint.texture_of_face]
    return np.asarray(np.nan_to_num(np.average(colours, axis=0, weights=masses)))


@kernel
def _moments(vertices: Array, faces: Array, masses: Array, rule: Array) -> tuple[Array, Array, Array, Array]:
    """The centroid, and about it the means of x x', of x x x, and of |x|^2 x x'."""
    second, third, fourth, x = np.zeros((3, 3)), np.zeros((3, 3, 3)), np.zeros((3, 3)), np.empty(3)
    centre = np.zeros(3)
    for face in range(len(faces)):
        for corner in range(3):
            for i in range(3):
                centre[i] += masses[face] / 3 * vertices[faces[face, corner], i]
    for face in range(len(faces)):
        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        for node in range(len(rule)):
            for i in range(3):
                x[i] = (
                    rule[node, 0] * (vertices[a, i] - centre[i])
                    + rule[node, 1] * (vertices[b, i] - centre[i])
                    + rule[node, 2] * (vertices[c, i] - centre[i])
                )
            squared = x[0] * x[0] + x[1] * x[1] + x[2] * x[2]
            for i in range(3):
                for j in range(3):
                    pair = masses[face] * rule[node, 3] * x[i] * x[j]
                    second[i, j] += pair
                    fourth[i, j] += pair * squared
                    for k in range(3):
                        third[i, j, k] += pair * x[k]
    return centre, second, third, fourth
