"""Frames that let a browser turn a model with no 3D library. This runs in worker processes."""

import numpy as np

from shapeseek.formats.picture import jpeg, read_picture, square
from shapeseek.pipeline.location import Location, load_shape

_FRAMES, _SIZE = 24, 400


def turntable(location: Location, pose: tuple[float, ...], elevation: float) -> bytes:
    """A JPEG of square frames side by side."""
    if location.pictures:
        chosen = location.pictures[:: len(location.pictures) // 100 + 1]
        return jpeg(np.hstack([square(read_picture(file, _SIZE), _SIZE) for file in chosen]))
    from shapeseek.pipeline.viewing import visible_surface
    from shapeseek.render.cameras import at_angles
    from shapeseek.render.framing import Frame
    from shapeseek.render.views import Stage

    cameras = at_angles((-55 - 360 * frame / _FRAMES, elevation) for frame in range(_FRAMES)) @ np.reshape(
        pose, (3, 3)
    )
    stage = Stage(visible_surface(Frame.of(load_shape(location, colour=True))), steady=True)
    return jpeg(np.hstack(list(stage.images(cameras, _SIZE))))
