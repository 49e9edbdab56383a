"""Gaussian splats in PLY files, as the points at their centres."""

import numpy as np

from shapeseek.arrays import Array
from shapeseek.errors import ReadError
from shapeseek.formats.shape import Shape

_NOTE = "Gaussian splats, read as the points at their centres; the faintest are left out"
_FAINT_LOGIT = -2
_SPLATS_A_CHUNK = 256
_SHIFTS, _STEPS = np.array([21, 11, 0]), np.array([2047, 1023, 2047])


def visible_splats(centres: Array, opacity_logits: Array) -> Shape:
    return Shape(centres, notes=(_NOTE,)).select(opacity_logits > _FAINT_LOGIT)


def packed_splats(splats: dict[str, Array], chunks: dict[str, Array]) -> Shape:
    """PlayCanvas' compressed PLY. A position is 11, 10 and 11 bits within the box of its chunk."""
    try:
        packed = splats["packed_position"].astype(np.int64)
        chunk = np.arange(len(packed)) // _SPLATS_A_CHUNK
        low, high = (
            np.column_stack([chunks[f"{end}_{axis}"] for axis in "xyz"])[chunk] for end in ("min", "max")
        )
        opacity = (splats["packed_color"].astype(np.int64) & 255) / 255
    except LookupError as error:
        raise ReadError("compressed Gaussian splats that lack their chunks or colours") from error
    centres = low + (high - low) * (packed[:, None] >> _SHIFTS & _STEPS) / _STEPS
    return visible_splats(centres, np.log(opacity / (1 - opacity)))
