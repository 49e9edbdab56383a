"""Tell a line drawing from a photo, and frame it as renders are framed."""

import numpy as np

from shapeseek.arrays import Array
from shapeseek.errors import ReadError


def _ink(picture: Array) -> Array:
    """How far each pixel is from the colour of the paper, from 0 to 1."""
    paper = np.median(picture[::4, ::4].reshape(-1, 3), axis=0)
    return np.asarray(np.abs(picture - paper).max(axis=2) / max(paper.max(), 255 - paper.min()))


def is_sketch(picture: Array) -> bool:
    """Whether it is mostly plain, pale or dark paper, with strokes that are all thin."""
    ink = _ink(picture)
    strokes, paper = ink > 0.2, np.median(picture[::4, ::4].reshape(-1, 3), axis=0)
    if np.mean(ink < 0.15) < 0.7 or np.ptp(paper) > 50 or not strokes.any():
        return False
    step = max(max(strokes.shape) // 80, 1)
    inner = (
        strokes[step:-step, step:-step] & strokes[2 * step :, 2 * step :] & strokes[: -2 * step, : -2 * step]
    )
    inner &= strokes[2 * step :, : -2 * step] & strokes[: -2 * step, 2 * step :]
    return bool(inner.sum() < 0.15 * strokes.sum())


def framed_sketch(picture: Array) -> Array:
    """Black strokes on white, cropped to the drawing with a small margin."""
    ink = _ink(picture)
    rows, columns = np.nonzero(ink > 0.2)
    if not len(rows):
        raise ReadError("the sketch is blank")
    ink = ink[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
    ink = np.pad(np.clip((ink - 0.1) / (ink.max() - 0.1), 0, 1), max(ink.shape) // 18 + 1)
    return np.asarray(np.rint(255 - 255 * ink).astype(np.uint8)[..., None].repeat(3, axis=2))
