"""Two directions in each encoder's space, fitted by ``scripts/fit_probes.py`` to the demo's generated
shapes and to nothing else."""

import json
from functools import cache
from pathlib import Path
from typing import Literal

import numpy as np

from shapeseek.arrays import Array

PROBES = Path(__file__).with_name("probes.json")
PROBE_CAMERA = (-55, 25)
"""Azimuth and elevation."""


@cache
def probe(encoder: str, name: Literal["upright", "sketch"]) -> Array | None:
    """None for an encoder that has none.

    ``upright`` times a unit view vector is the log odds that the view shows its object upright.
    ``sketch`` is the mean step from a render's vector to that of a line drawing of it.
    """
    weights = json.loads(PROBES.read_text("utf-8")).get(encoder, {}).get(name)
    return None if weights is None else np.array(weights, np.float32)
