"""An encoder's opinion of whether a view shows its object upright.

It is a linear probe on the view's vector, fitted by ``scripts/fit_upright_probe.py`` to the demo's
generated shapes and to nothing else.
"""

import json
from functools import cache
from pathlib import Path

import numpy as np

from shapeseek.arrays import Array

PROBES = Path(__file__).with_name("upright.json")
PROBE_CAMERA = (-55, 25)
"""Azimuth and elevation."""


@cache
def upright_probe(encoder: str) -> Array | None:
    """Weights whose product with a unit view vector is in log odds; None for an unknown encoder."""
    weights = json.loads(PROBES.read_text()).get(encoder)
    return None if weights is None else np.array(weights, np.float32)
