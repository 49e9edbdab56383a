"""Fit each encoder's probe for "this view is upright" to generated shapes. About a minute.

Run it after changing the shading, the encoders or the demo's designs, and change the recipes'
``pose`` with it, since vectors will change.
"""

import json
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from shapeseek.demo import generate
from shapeseek.encode.encoders import NETWORKS, TransformerEncoder
from shapeseek.encode.upright import PROBE_CAMERA, PROBES
from shapeseek.formats import read_shape
from shapeseek.render import render
from shapeseek.render.cameras import at_angles
from shapeseek.render.pose import named_pose

RIDGE = 10
LOG_ODDS_A_DEVIATION = 2


def main():
    azimuth, elevation = PROBE_CAMERA
    ring = at_angles((azimuth + turn, elevation) for turn in (0, 90, 180, 270))
    cameras = np.vstack([ring @ named_pose(up) for up in ("z", "-z", "x", "-x", "y", "-y")])
    with tempfile.TemporaryDirectory() as folder:
        views = [render(read_shape(path), cameras).images for path in generate(Path(folder), each=4)]
    is_upright = np.tile(np.arange(len(cameras)) < len(ring), len(views))
    probes = {}
    for name in NETWORKS:
        with ThreadPoolExecutor() as pool:
            vectors = np.vstack(list(pool.map(TransformerEncoder(name, merge=4).encode, views)))
        vectors -= vectors.mean(axis=0)
        scatter = vectors.T @ vectors + RIDGE * np.eye(vectors.shape[1])
        weights = np.linalg.solve(scatter, vectors.T @ is_upright)
        probes[name] = (weights * LOG_ODDS_A_DEVIATION / (vectors @ weights).std()).round(3).tolist()
    PROBES.write_text(json.dumps(probes) + "\n")


if __name__ == "__main__":
    main()
