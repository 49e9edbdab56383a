"""Fit what a search by sketch needs, from generated shapes and a list of things. About three minutes.

uv run python scripts/fit_sketches.py

Only queries use these, so no index has to change with them.
"""

import json
import re
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from shapeseek.demo import generate
from shapeseek.demo.sketches import as_sketch
from shapeseek.encode.encoders import TransformerEncoder
from shapeseek.encode.probes import PROBES, THINGS, THINGS_STEP
from shapeseek.encode.recipes import PRESETS
from shapeseek.encode.text import TextEncoder
from shapeseek.formats import read_shape
from shapeseek.formats.picture import square
from shapeseek.formats.sketch import framed_sketch
from shapeseek.render import render
from shapeseek.render.cameras import at_angles
from shapeseek.render.views import Stage

PROMPTS = "a 3d model of a {}", "a simple doodle of a {}"


def step_to_a_sketch(recipe, shapes):
    random, pairs = np.random.default_rng(0), []
    for shape in shapes * 3:
        camera = at_angles([(random.uniform(0, 360), random.uniform(0, 35))])
        seen = render(shape, camera)
        drawing = square(framed_sketch(as_sketch(seen.images[0], seen.depth[0], random)), recipe.size)
        pairs.append(np.array([Stage(shape, fill=recipe.fill).images(camera, recipe.size)[0], drawing]))
    with ThreadPoolExecutor() as pool:
        rendered, drawn = np.mean(
            list(pool.map(TransformerEncoder(recipe).encode, pairs)), axis=0, dtype=float
        )
    return (drawn - rendered).round(5).tolist()


def things():
    text = re.sub("#.*", "", Path(__file__).with_name("things.txt").read_text())
    names, tower = [name.strip() for name in text.split(",") if name.strip()], TextEncoder()
    vectors = np.mean([tower.encode([prompt.format(name) for name in names]) for prompt in PROMPTS], axis=0)
    return np.clip(np.rint((vectors - vectors.mean(axis=0)) / THINGS_STEP), -127, 127).astype(np.int8)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        generated = [read_shape(path) for path in generate(Path(folder), each=4)]
    probes = json.loads(PROBES.read_text())
    for preset in PRESETS["fast"], PRESETS["default"]:
        probes[preset.encoder]["sketch"] = step_to_a_sketch(preset, generated)
    PROBES.write_text(json.dumps(probes) + "\n")
    np.save(THINGS, things())
