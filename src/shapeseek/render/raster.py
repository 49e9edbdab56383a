"""The rasteriser: projection, a z-buffer, and two-sided Phong shading."""

import numpy as np

from shapeseek.arrays import Array
from shapeseek.compiled import kernel
from shapeseek.geometry.surface import face_normal

# The camera's distance, for a shape that fits the unit sphere.
DISTANCE = 4.0


@kernel
def project(vertices: Array, camera: Array, size: int, fill: float, steady: bool) -> Array:
    """(vertices, 3) float32: pixel column, pixel row and 1 / depth, framed to fill the picture.

    A ``steady`` frame holds the whole unit sphere, and so is the same from every side.
    """
    screen = np.empty((len(vertices), 3), np.float32)
    left, right, low, high = np.inf, -np.inf, np.inf, -np.inf
    for i in range(len(vertices)):
        x, y, z = vertices[i, 0], vertices[i, 1], vertices[i, 2]
        nearness = 1 / (DISTANCE - (camera[2, 0] * x + camera[2, 1] * y + camera[2, 2] * z))
        across = (camera[0, 0] * x + camera[0, 1] * y + camera[0, 2] * z) * nearness
        up = (camera[1, 0] * x + camera[1, 1] * y + camera[1, 2] * z) * nearness
        screen[i, 0], screen[i, 1], screen[i, 2] = across, up, nearness
        left, right, low, high = min(left, across), max(right, across), min(low, up), max(high, up)
    if steady:
        left, right, low, high = -1 / DISTANCE, 1 / DISTANCE, -1 / DISTANCE, 1 / DISTANCE
    scale = fill * size / max(right - left, high - low, 1e-6)
    for i in range(len(vertices)):
        screen[i, 0] = size / 2 + (screen[i, 0] - (left + right) / 2) * scale
        screen[i, 1] = size / 2 - (screen[i, 1] - (low + high) / 2) * scale
    return screen


@kernel
def rasterise(screen: Array, faces: Array, size: int) -> tuple[Array, Array]:
    """The nearest face at each pixel (-1 for none) and its 1 / depth (0 for none).

    No face is culled: real meshes wind both ways. At one depth the first face wins, unless a
    later one faces the camera: of a doubled face, that side carries the colour that should show.
    """
    face_at = np.full((size, size), -1, np.int32)
    nearness = np.zeros((size, size), np.float32)
    for face in range(len(faces)):
        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        across, down = screen[b, 0] - screen[a, 0], screen[b, 1] - screen[a, 1]
        is_front = across * (screen[c, 1] - screen[a, 1]) < down * (screen[c, 0] - screen[a, 0])
        if screen[a, 1] > screen[b, 1]:
            a, b = b, a
        if screen[b, 1] > screen[c, 1]:
            b, c = c, b
        if screen[a, 1] > screen[b, 1]:
            a, b = b, a
        ax, ay, az = np.float64(screen[a, 0]), np.float64(screen[a, 1]), np.float64(screen[a, 2])
        bx, by, bz = screen[b, 0] - ax, screen[b, 1] - ay, screen[b, 2] - az
        cx, cy, cz = screen[c, 0] - ax, screen[c, 1] - ay, screen[c, 2] - az
        area = bx * cy - cx * by
        if abs(area) < 1e-9:
            continue
        slope_x, slope_y = (bz * cy - cz * by) / area, (cz * bx - bz * cx) / area
        for row in range(max(int(np.ceil(ay - 0.5)), 0), min(int(np.ceil(ay + cy - 0.5)), size)):
            y = row + 0.5 - ay
            long_edge = cx * y / cy
            short_edge = bx * y / by if y < by else bx + (cx - bx) * (y - by) / (cy - by)
            first = max(int(np.ceil(ax + min(long_edge, short_edge) - 0.5)), 0)
            last = min(int(np.ceil(ax + max(long_edge, short_edge) - 0.5)), size)
            for column in range(first, last):
                here = np.float32(az + slope_x * (column + 0.5 - ax) + slope_y * y)
                if here > nearness[row, column] or (is_front and here == nearness[row, column]):
                    nearness[row, column], face_at[row, column] = here, face
    return face_at, nearness


@kernel
def pixel_weights(screen: Array, faces: Array, face_at: Array) -> Array:
    """(size, size, 3) perspective-correct barycentric weights of each covered pixel."""
    weights = np.zeros((len(face_at), len(face_at), 3), np.float32)
    for row in range(len(face_at)):
        for column in range(len(face_at)):
            if face_at[row, column] >= 0:
                corners, x, y = faces[face_at[row, column]], column + 0.5, row + 0.5
                for corner in range(3):
                    p, q = screen[corners[corner - 1]], screen[corners[corner - 2]]
                    opposite = (p[0] - x) * (q[1] - y) - (q[0] - x) * (p[1] - y)
                    weights[row, column, corner] = abs(opposite) * screen[corners[corner], 2] + 1e-20
                weights[row, column] /= weights[row, column].sum()
    return weights


@kernel
def _phong(x: float, y: float, z: float, light: Array) -> float:
    """Brightness for a normal in the camera's frame, turned to face the camera."""
    scale = (1.0 if z >= 0 else -1.0) / max(np.sqrt(x * x + y * y + z * z), 1e-30)
    facing = z * scale
    lit = max((x * light[0] + y * light[1] + z * light[2]) * scale, 0.0)
    reflected = max(2 * lit * facing - light[2], 0.0)
    return float(light[3] + light[4] * facing + light[5] * lit + light[6] * reflected**16)


@kernel
def shade(vertices: Array, faces: Array, camera: Array, face_at: Array, light: Array) -> Array:
    """(size, size) float32 brightness, 1 on the background.

    Each face is lit by its own normal. Smoothed normals blotch wherever a mesh's winding is mixed.
    """
    size = len(face_at)
    picture = np.ones((size, size), np.float32)
    last_face, brightness = -1, 1.0
    for row in range(size):
        for column in range(size):
            face = face_at[row, column]
            if face < 0:
                continue
            if face != last_face:
                x, y, z = face_normal(vertices, faces[face, 0], faces[face, 1], faces[face, 2])
                brightness = _phong(
                    camera[0, 0] * x + camera[0, 1] * y + camera[0, 2] * z,
                    camera[1, 0] * x + camera[1, 1] * y + camera[1, 2] * z,
                    camera[2, 0] * x + camera[2, 1] * y + camera[2, 2] * z,
                    light,
                )
                last_face = face
            picture[row, column] = brightness
    return picture


@kernel
def darken_hollows(picture: Array, nearness: Array, strength: float) -> None:
    """Shade what lies just behind nearer surface, so that parallel faces stay apart."""
    size = len(picture)
    reach, hidden = max(size // 150, 1), np.empty(size, np.float32)
    for row in range(size):
        covered = np.flatnonzero(nearness[row])
        if not len(covered):
            continue
        hidden[:] = 0
        for step in (reach, 3 * reach):
            gain = np.float32(0.1 * DISTANCE * DISTANCE * size / step)
            for down, across in ((0, step), (step, 0), (step, step), (step, -step)):
                start, stop = max(covered[0], abs(across)), min(covered[-1] + 1, size - abs(across))
                if down <= row < size - down and start < stop:
                    ones = nearness[row + down, start + across : stop + across]
                    others = nearness[row - down, start - across : stop - across]
                    _add_rises(hidden[start:stop], nearness[row, start:stop], ones, others, gain)
        for column in covered:
            picture[row, column] *= 1 - strength * hidden[column] / 8


@kernel
def _add_rises(hidden: Array, here: Array, ones: Array, others: Array, gain: np.float32) -> None:
    """1 / depth is linear across a plane, so only a hollow rises above it. A plain loop runs in SIMD."""
    for at in range(len(hidden)):
        rise = min(max((ones[at] + others[at] - here[at] - here[at]) * gain, np.float32(0)), np.float32(1))
        hidden[at] += rise if min(ones[at], others[at]) > 0 else np.float32(0)
