"""Pose, camera arrays and a Numba rasteriser: a shape to views, with no OpenGL."""

from shapeseek.render.cameras import CAMERA_ARRAYS, camera_array
from shapeseek.render.views import Views, render

__all__ = ["CAMERA_ARRAYS", "Views", "camera_array", "render"]
