"""Pose, camera arrays and a Numba rasteriser: a shape to views, with no OpenGL."""

from typing import TYPE_CHECKING, Any

from shapeseek.render.cameras import CAMERA_ARRAYS, camera_array

if TYPE_CHECKING:
    from shapeseek.render.views import Views, render

__all__ = ["CAMERA_ARRAYS", "Views", "camera_array", "render"]


def __getattr__(name: str) -> Any:
    """The rasteriser loads on first use, so that naming a camera array does not wait for Numba."""
    if name not in {"Views", "render"}:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from shapeseek.render import views

    return getattr(views, name)
