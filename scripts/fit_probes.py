"""Fit an encoder's upright probe and sketch correction to generated shapes. About a minute.

uv run python scripts/fit_probes.py ENCODER...

New probes change an encoder's vectors, so those of a released one stay as they are.
"""

import json
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from shapeseek.demo import generate
from shapeseek.demo.sketches import as_sketch
from shapeseek.encode.encoders import TransformerEncoder
from shapeseek.encode.probes import PROBE_CAMERA, PROBES
from shapeseek.formats import read_shape
from shapeseek.formats.picture import square
from shapeseek.formats.sketch import framed_sketch
from shapeseek.render import render
from shapeseek.render.cameras import at_angles
from shapeseek.render.pose import named_pose

RIDGE = 10
LOG_ODDS_A_DEVIATION = 2


def main(names):
    azimuth, elevation = PROBE_CAMERA
    ring = at_angles((azimuth + turn, elevation) for turn in (0, 90, 180, 270))
    cameras = np.vstack([ring @ named_pose(up) for up in ("z", "-z", "x", "-x", "y", "-y")])
    with tempfile.TemporaryDirectory() as folder:
        shapes = [read_shape(path) for path in generate(Path(folder), each=4)]
    views = [render(shape, cameras).images for shape in shapes]
    is_upright = np.tile(np.arange(len(cameras)) < len(ring), len(views))

    random, pairs = np.random.default_rng(0), []
    for shape in shapes * 3:
        seen = render(shape, at_angles([(random.uniform(0, 360), random.uniform(0, 35))]))
        drawing = framed_sketch(as_sketch(seen.images[0], seen.depth[0], random))
        pairs.append(np.array([seen.images[0], square(drawing, 224)]))

    probes = json.loads(PROBES.read_text())
    for name in names:
        encode = TransformerEncoder(name, merge=4).encode
        with ThreadPoolExecutor() as pool:
            vectors = np.vstack(list(pool.map(encode, views)))
            rendered, drawn = np.mean(list(pool.map(encode, pairs)), axis=0, dtype=float)
        vectors -= vectors.mean(axis=0)
        weights = np.linalg.solve(
            vectors.T @ vectors + RIDGE * np.eye(vectors.shape[1]), vectors.T @ is_upright
        )
        upright = weights * LOG_ODDS_A_DEVIATION / (vectors @ weights).std()
        probes[name] = {"upright": upright.round(3).tolist(), "sketch": (drawn - rendered).round(5).tolist()}
    PROBES.write_text(json.dumps(probes) + "\n")


if __name__ == "__main__":
    main(sys.argv[1:] or sys.exit(__doc__))
