"""Square frames side by side in one JPEG, which let a browser turn a model with no 3D library."""

from collections.abc import Sequence

import numpy as np

from shapeseek.describe.looks import visible_surface
from shapeseek.formats import Shape
from shapeseek.formats.picture import jpeg, read_picture, square
from shapeseek.geometry.framing import Frame
from shapeseek.render.cameras import at_angles
from shapeseek.render.views import Stage

_FRAMES, _SIZE = 24, 400


def of_photos(files: Sequence[str]) -> bytes:
    chosen = files[:: len(files) // 100 + 1]
    return jpeg(np.hstack([square(read_picture(file, _SIZE), _SIZE) for file in chosen]))


def of_shape(shape: Shape, pose: tuple[float, ...], elevation: float) -> bytes:
    circle = at_angles((-55 - 360 * frame / _FRAMES, elevation) for frame in range(_FRAMES))
    stage = Stage(visible_surface(Frame.of(shape)), steady=True)
    return jpeg(np.hstack(list(stage.images(circle @ np.reshape(pose, (3, 3)), _SIZE))))
