"""Make a render look like a photo or a sketch. For fitting the picture corrections, and for tests."""

import numpy as np
from PIL import Image, ImageDraw, ImageFilter
from scipy import ndimage

from shapeseek.arrays import Array


def _noise(random: np.random.Generator, cells: int, size: int) -> Array:
    """(size, size, 3) smooth colours from 0 to 1."""
    coarse = Image.fromarray(random.integers(256, size=(cells, cells, 3), dtype=np.uint8))
    return np.asarray(coarse.resize((size, size), Image.Resampling.BICUBIC)) / 255


def as_photo(image: Array, mask: Array, random: np.random.Generator) -> Array:
    """The shape in colour, smaller, before a wall and a floor with some clutter."""
    size = len(image)
    wall, floor, *colours = (tuple(random.integers(30, 256, 3).tolist()) for _ in range(14))
    scene = Image.new("RGB", (size, size), wall)
    draw, horizon = ImageDraw.Draw(scene), random.uniform(0.3, 1.1) * size
    draw.rectangle((0, horizon, size, 2 * size), floor if random.random() < 0.6 else wall)
    for colour in colours[: random.integers(12) * random.integers(2)]:
        corners = random.uniform(0, size, 2) + random.normal(0, size / 6, (4, 2))
        draw.polygon(corners.ravel().tolist(), colour)
    for x in np.arange(-3 * size, 4 * size, random.uniform(15, 60)) if random.random() < 0.4 else ():
        draw.line((x, size, size / 2 + (x - size / 2) / 3, horizon), colours[0])
    grain = random.uniform(0, 0.4) * _noise(random, int(random.integers(2, 40)), size)
    scene = Image.fromarray((np.asarray(scene) * (1 - grain)).astype(np.uint8))

    paint = _noise(random, int(random.integers(1, 7)), size)
    paint += (1 - paint) * random.random() ** 2
    painted = np.clip(image * paint * random.uniform(0.8, 1.7), 0, 255)
    side = int(size * random.uniform(0.55, 1))
    cutout = Image.fromarray(np.dstack([painted, 255 * (mask & (image[..., 0] < 205))]).astype(np.uint8)).resize((side, side))
    scene.paste(cutout, ((size - side) // 2,) * 2, cutout)
    return np.asarray(scene.filter(ImageFilter.GaussianBlur(random.uniform(0, 1.2))))


def as_sketch(image: Array, depth: Array, random: np.random.Generator) -> Array:
    """The outline, depth steps and sharp creases, as black lines of a wobbly hand."""
    size, filled = len(image), np.minimum(depth, 9)
    steps = np.abs(ndimage.laplace(filled)) > 0.08
    creases = ndimage.gaussian_gradient_magnitude(image[..., 0].astype(float), 0.8) > random.uniform(12, 30)
    wobble = (_noise(random, 7, size)[..., :2].transpose(2, 0, 1) - 0.5) * random.uniform(3, 9)
    lines = ndimage.map_coordinates((steps | creases).astype(float), np.indices((size, size)) + wobble, order=1)
    ink = np.clip(ndimage.gaussian_filter(lines, 0.7) * 2 - random.uniform(0.3, 0.9), 0, 1)
    return np.asarray(np.rint(255 - 255 * ink).astype(np.uint8)[..., None].repeat(3, axis=2))
