"""Line drawings made from renders, for fitting the sketch correction and for measuring it."""

import numpy as np
from PIL import Image
from scipy import ndimage

from shapeseek.arrays import Array


def smooth_noise(random: np.random.Generator, cells: int, size: int) -> Array:
    """(size, size, 3) smooth colours from 0 to 1."""
    coarse = Image.fromarray(random.integers(256, size=(cells, cells, 3), dtype=np.uint8))
    return np.asarray(coarse.resize((size, size), Image.Resampling.BICUBIC)) / 255  # type: ignore[no-any-return]


def as_sketch(image: Array, depth: Array, random: np.random.Generator) -> Array:
    """The outline, depth steps and sharp creases, as black lines of a wobbly hand."""
    size, filled = len(image), np.minimum(depth, 9)
    steps = np.abs(ndimage.laplace(filled)) > 0.08
    creases = ndimage.gaussian_gradient_magnitude(image[..., 0].astype(float), 0.8) > random.uniform(12, 30)
    wobble = (smooth_noise(random, 7, size)[..., :2].transpose(2, 0, 1) - 0.5) * random.uniform(3, 9)
    lines = ndimage.map_coordinates(
        (steps | creases).astype(float), np.indices((size, size)) + wobble, order=1
    )
    ink = np.clip(ndimage.gaussian_filter(lines, 0.7) * 2 - random.uniform(0.3, 0.9), 0, 1)
    return np.asarray(np.rint(255 - 255 * ink).astype(np.uint8)[..., None].repeat(3, axis=2))
