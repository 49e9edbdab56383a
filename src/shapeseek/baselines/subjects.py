"""What a ``describe`` function is given: an upright shape, or the photos of one object."""

import numpy as np

from shapeseek.arrays import Array
from shapeseek.errors import ReadError
from shapeseek.formats import Shape
from shapeseek.formats.picture import square
from shapeseek.render import camera_array
from shapeseek.render.views import Stage

Subject = Shape | list[Array]


def surface_of(subject: Subject) -> Shape:
    if not isinstance(subject, Shape):
        raise ReadError("this method needs geometry, which photos do not have")
    return subject


def pictures_of(subject: Subject, size: int = 224) -> Array:
    """(views, size, size, 3): the photos, or MVCNN's twelve views of the shape."""
    if isinstance(subject, Shape):
        return Stage(subject).images(camera_array("ring12"), size)
    return np.array([square(picture, size) for picture in subject])


def grey(pictures: Array) -> Array:
    return np.asarray((pictures @ [0.299, 0.587, 0.114]).round().astype(np.uint8))
