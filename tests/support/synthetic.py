"""View sets with a known structure."""

import numpy as np


def view_sets(classes=8, each=8, views=4, dimensions=32, spread=0.5, viewpoint=1.0, seed=0):
    """Class centres, an offset an item, and a viewpoint effect that lives in three shared directions."""
    random = np.random.default_rng(seed)
    labels = np.repeat(np.arange(classes), each)
    items = random.normal(size=(classes, dimensions))[labels] + spread * random.normal(
        size=(len(labels), dimensions)
    )
    turning = random.normal(size=(len(labels), views, 3)) @ random.normal(size=(3, dimensions))
    noise = 0.1 * random.normal(size=turning.shape)
    return (1 + items[:, None] + viewpoint * turning + noise).astype(np.float32), labels


def shifted(dimensions=32, each=20, classes=6):
    """Two halves of one set, the second distorted and moved."""
    sets, labels = view_sets(classes, each, dimensions=dimensions, spread=0.9, viewpoint=0.3)
    random = np.random.default_rng(1)
    distortion = np.eye(dimensions) + 0.6 * random.normal(size=(dimensions, dimensions)) / dimensions**0.5
    return sets[::2], labels[::2], sets[1::2] @ distortion + 2 * random.normal(size=dimensions)
