"""Directions in the encoders' spaces. ``scripts/fit_probes.py`` and ``fit_sketches.py`` fitted them to the
demo's generated shapes, and ``upright-2`` also to game models by Quaternius (CC0)."""

import json
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from shapeseek.arrays import Array

PROBES = Path(__file__).with_name("probes.json")
THINGS, THINGS_STEP = Path(__file__).with_name("things.npy"), 0.002
PROBE_CAMERA = (-55, 25)
"""Azimuth and elevation."""


class Trust(NamedTuple):
    """How far the rule ``upright-2`` relies on each sign of which way is up."""

    habit: float
    """The log odds that a saved +Y or +Z adds. With more, a file that is saved on its side suffers."""
    probe: float
    """A view's weight in a ranking is its odds of being upright, to this power."""


# DINOv2 depends more on the pose, and is worse at telling it.
TRUST = {"siglip": Trust(0.7, 0.2), "dinov2-small": Trust(2, 0.1)}


@cache
def probe(encoder: str, name: Literal["upright", "upright-2", "usual-2", "sketch"]) -> Array | None:
    """None for an encoder that has none.

    ``upright`` and ``upright-2`` times a unit view vector are the log odds that the view shows its object
    upright, for the pose rules of those names. ``usual-2`` is the latter's mean over all poses.
    ``sketch`` is the mean step from a render's vector to that of a line drawing of it.
    """
    weights = json.loads(PROBES.read_text("utf-8")).get(encoder, {}).get(name)
    return None if weights is None else np.array(weights, np.float32)


@cache
def things() -> Array:
    """(things, dimensions): SigLIP's vectors for the names of several hundred everyday things, centred."""
    return np.asarray(np.load(THINGS) * np.float32(THINGS_STEP))
