"""Tell a line drawing from a photo, and redraw it as the encoders read it best."""

import numpy as np

from shapeseek.arrays import Array
from shapeseek.errors import ReadError

_SIDE, _DRAWN_SIDE, _PEN = 448, 358, 8
_MOST_INK = 0.2
# Not quite white, so that no patch is merged as background: between the strokes, the gaps are the shape.
_PAPER = 254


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
    """Bold black strokes in the middle of a square of paper."""
    from PIL import Image, ImageFilter, ImageOps

    ink = _ink(picture)
    rows, columns = np.nonzero(ink > 0.2)
    if not len(rows):
        raise ReadError("the sketch is blank")
    ink = ink[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
    size = np.maximum(np.rint(np.multiply(ink.shape[::-1], _DRAWN_SIDE / max(ink.shape))), 1).astype(int)
    strokes = Image.fromarray(np.rint(255 * np.clip((ink - 0.1) / (ink.max() - 0.1), 0, 1)).astype(np.uint8))
    strokes = strokes.resize(size.tolist(), Image.Resampling.BILINEAR)
    page = Image.new("L", (_SIDE, _SIDE))
    page.paste(
        ImageOps.autocontrast(strokes).point(lambda level: min(2 * level, 255)),
        ((_SIDE - size) // 2).tolist(),
    )
    page = page.filter(ImageFilter.MaxFilter(2 * _growth(np.asarray(page) > 127) + 1))
    return np.asarray(np.minimum(255 - np.asarray(page), _PAPER)[..., None].repeat(3, axis=2))


def _growth(is_ink: Array) -> int:
    """Pixels to add on each side of a stroke. A fine pen reads badly, and so does a blotted drawing."""
    length = max((np.diff(is_ink, axis=0).sum() + np.diff(is_ink, axis=1).sum()) / 2.5, 1)
    wanted = min(_PEN, _MOST_INK * _DRAWN_SIDE**2 / length)
    return max(round((wanted - is_ink.sum() / length) / 2), 0)
