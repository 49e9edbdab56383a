"""A small generated collection of recognisable shapes, for a first try and for the tests."""

from pathlib import Path

import numpy as np

from shapeseek.demo.designs import DESIGNS
from shapeseek.formats.stl import stl_bytes


def generate(folder: Path, each: int = 6, seed: int = 0) -> list[Path]:
    """Write ``each`` variations of every design as ``folder/design/design_N.stl``, Z up."""
    paths = []
    for kind, (name, design) in enumerate(DESIGNS.items()):
        (folder / name).mkdir(parents=True, exist_ok=True)
        for number in range(1, each + 1):
            paths.append(folder / name / f"{name}_{number}.stl")
            if not paths[-1].exists():
                triangles = np.vstack(design(np.random.default_rng([seed, kind, number]).uniform))
                paths[-1].write_bytes(stl_bytes(triangles * 50))
    return paths
