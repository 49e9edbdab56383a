"""Put a render in a made-up cluttered scene."""

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from shapeseek.demo.sketches import smooth_noise


def as_photo(image, mask, random):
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
    grain = random.uniform(0, 0.4) * smooth_noise(random, int(random.integers(2, 40)), size)
    scene = Image.fromarray((np.asarray(scene) * (1 - grain)).astype(np.uint8))

    paint = smooth_noise(random, int(random.integers(1, 7)), size)
    paint += (1 - paint) * random.random() ** 2
    painted = np.clip(image * paint * random.uniform(0.8, 1.7), 0, 255)
    side = int(size * random.uniform(0.55, 1))
    cutout = Image.fromarray(
        np.dstack([painted, 255 * (mask & (image[..., 0] < 205))]).astype(np.uint8)
    ).resize((side, side))
    scene.paste(cutout, ((size - side) // 2,) * 2, cutout)
    return np.asarray(scene.filter(ImageFilter.GaussianBlur(random.uniform(0, 1.2))))
