"""A shape and cameras to pictures, with depth and mask."""

from dataclasses import dataclass

import numpy as np

from shapeseek.arrays import Array, unit
from shapeseek.formats import Paint, Shape
from shapeseek.geometry.framing import Frame
from shapeseek.render import raster
from shapeseek.render.cloud import as_surface

_OVERSAMPLING = 2
# A lamp above the left shoulder; then the ambient, headlight, diffuse and specular strengths.
_LIGHT = np.array([*unit(np.array([-0.4, 0.6, 0.7])), 0.15, 0.2, 0.45, 0.1])
_HOLLOWS = 0.5


@dataclass(frozen=True)
class Views:
    """One picture a camera."""

    images: Array
    """(views, size, size, 3) uint8, anti-aliased, on white."""
    depth: Array
    """(views, size, size) float32, along the camera's axis in bounding radii; inf off the shape."""

    @property
    def mask(self) -> Array:
        """(views, size, size) bool, true on the shape."""
        return np.asarray(np.isfinite(self.depth))


class Stage:
    """A shape made ready to be drawn many times. Paint is drawn if the shape has any."""

    def __init__(self, shape: Shape, steady: bool = False, fill: float = 0.9) -> None:
        self._steady, self._fill = steady, fill
        shape = Frame.of_all(as_surface(shape)).shape
        self._vertices, self._faces, self._paint = shape.vertices, shape.faces, shape.paint

    def images(self, cameras: Array, size: int) -> Array:
        return np.array([self._draw(camera, size)[0] for camera in cameras])

    def views(self, cameras: Array, size: int) -> Views:
        images, nearness = zip(*(self._draw(camera, size) for camera in cameras), strict=True)
        with np.errstate(divide="ignore"):
            return Views(np.array(images), 1 / np.array([np.max(_subpixels(n), axis=0) for n in nearness]))

    def depth_images(self, cameras: Array, size: int) -> Array:
        """(views, size, size) uint8, brighter where nearer and 0 off the shape. Not anti-aliased."""
        screens = (
            raster.project(self._vertices, np.ascontiguousarray(each), size, self._fill, self._steady)
            for each in cameras
        )
        nearness = np.array([raster.rasterise(screen, self._faces, size)[1] for screen in screens])
        return np.asarray(
            np.clip((raster.DISTANCE + 1 - 1 / np.maximum(nearness, 1e-6)) * 127, 0, 255), np.uint8
        )

    def _draw(self, camera: Array, size: int) -> tuple[Array, Array]:
        camera, vertices, faces = np.ascontiguousarray(camera, np.float64), self._vertices, self._faces
        screen = raster.project(vertices, camera, size * _OVERSAMPLING, self._fill, self._steady)
        brightness, face_at, nearness = lit(screen, vertices, faces, camera, size * _OVERSAMPLING)
        picture = brightness[..., None]
        if self._paint is not None:
            picture = _painted(picture, self._paint, face_at, raster.pixel_weights(screen, faces, face_at))
        levels = np.clip(np.mean(_subpixels(picture), axis=0) * 255 + 0.5, 0, 255).astype(np.uint8)
        return levels.repeat(3 // levels.shape[2], axis=2), nearness


def render(shape: Shape, cameras: Array, size: int = 224) -> Views:
    """Draw a shape as it stands, each view framed on its own outline.

    ``cameras`` is (views, 3, 3), as `camera_array` gives.
    """
    return Stage(shape).views(cameras, size)


def lit(screen: Array, vertices: Array, faces: Array, camera: Array, size: int) -> tuple[Array, Array, Array]:
    """Each pixel's brightness, face and nearness."""
    face_at, nearness = raster.rasterise(screen, faces, size)
    brightness = raster.shade(vertices, faces, camera, face_at, _LIGHT)
    raster.darken_hollows(brightness, nearness, _HOLLOWS)
    return brightness, face_at, nearness


def _subpixels(picture: Array) -> list[Array]:
    steps = range(_OVERSAMPLING)
    return [picture[row::_OVERSAMPLING, column::_OVERSAMPLING] for row in steps for column in steps]


def _painted(brightness: Array, paint: Paint, face_at: Array, weights: Array) -> Array:
    covered = face_at >= 0
    faces, weights = face_at[covered], weights[covered]
    picture = brightness.repeat(3, axis=2)
    # Lifted, because paint darkens the grey shading; capped, so that white shows on white.
    picture[covered] = np.minimum(picture[covered] + 0.15, 0.95) * colours_at(paint, faces, weights)
    return picture


def colours_at(paint: Paint, faces: Array, weights: Array) -> Array:
    """(points, 3) RGB from 0 to 1, for points that are given by a face and the weights of its corners."""
    colours = np.einsum("pc,pcx->px", weights, paint.colours[faces])
    if paint.uv is not None and paint.texture_of_face is not None:
        uv = np.nan_to_num(np.einsum("pc,pcx->px", weights, paint.uv[faces]) % 1)
        for number, texture in enumerate(paint.textures):
            on_it = paint.texture_of_face[faces] == number
            last_row, last_column = np.subtract(texture.shape[:2], 1)
            rows = np.rint((1 - uv[on_it, 1]) * last_row).astype(int)
            colours[on_it] *= texture[rows, np.rint(uv[on_it, 0] * last_column).astype(int)] / 255
    return np.asarray(np.nan_to_num(colours, nan=0.7))
