"""Fit the probe that tells upright views, for the encoders of some presets. About five minutes each.

uv run python scripts/fit_probes.py QUATERNIUS PRESET...

QUATERNIUS is a folder of that artist's packs of GLB models (CC0), which stand on +Y. The demo's generated
shapes join them. New probes change an encoder's vectors, so those of a released one stay as they are.
"""

import json
import re
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from shapeseek.demo import generate
from shapeseek.describe.looks import framed, visible_surface
from shapeseek.encode.encoders import TransformerEncoder
from shapeseek.encode.probes import PROBES
from shapeseek.encode.recipes import PRESETS
from shapeseek.formats import read_shape
from shapeseek.geometry.axes import SAVED_AXES, Cues
from shapeseek.render import camera_array
from shapeseek.render.pose import likely_poses
from shapeseek.render.views import Stage

MOST_OF_A_FAMILY = 3
# The packs are mostly trees and weapons, which would teach that tall is upright, and have no cars or planes.
WEIGHT_IF_TALL, WEIGHT_IF_GENERATED = 0.25, 3
RIDGE = 3
LOG_ODDS_A_DEVIATION = 2


def varied(folder):
    """Files such as Tree_1 and Tree_2 are of one family."""
    counts = Counter()
    for path in sorted(folder.rglob("*.glb")):
        counts[family := (path.parent, re.match(r"[a-z]*", path.stem.lower())[0])] += 1
        if counts[family] <= MOST_OF_A_FAMILY:
            yield path


def fitted(recipe, models):
    encode, cameras = TransformerEncoder(recipe).encode, camera_array("quad")

    def six_views(number):
        path, up, weight = models[number]
        surface = visible_surface(framed(read_shape(path), recipe))
        cues = Cues(surface)
        poses, spreads = likely_poses(cues, SAVED_AXES).lengthwise, cues.points.std(axis=0)
        is_tall = spreads[up] > 1.1 * np.delete(spreads, up).max()
        images = Stage(surface, fill=recipe.fill).images(
            cameras[(number + np.arange(6)) % 4] @ poses, recipe.size
        )
        return encode(images), poses[:, 2, up] > 0.5, weight * (WEIGHT_IF_TALL if is_tall else 1)

    with ThreadPoolExecutor() as pool:
        vectors, is_upright, weights = map(
            np.array, zip(*pool.map(six_views, range(len(models))), strict=True)
        )
    changes = vectors - vectors.mean(axis=1, keepdims=True)
    products = np.einsum("m,mpi,mpj->ij", weights, changes, changes, optimize=True)
    products += RIDGE * np.trace(products) / len(products) * np.eye(len(products))
    probe = np.linalg.solve(products, weights @ changes[is_upright])
    probe = (probe * LOG_ODDS_A_DEVIATION / (changes @ probe).std()).round(3)
    usual = np.average((vectors @ probe).mean(axis=1), weights=weights)
    return {"upright-2": probe.tolist(), "usual-2": round(usual, 3)}


def main(folder, *presets):
    probes = json.loads(PROBES.read_text())
    with tempfile.TemporaryDirectory() as scratch:
        models = [(path, 1, 1) for path in varied(Path(folder))]
        models += [(path, 2, WEIGHT_IF_GENERATED) for path in generate(Path(scratch), each=6)]
        for recipe in map(PRESETS.get, presets):
            probes.setdefault(recipe.encoder, {}).update(fitted(recipe, models))
    PROBES.write_text(json.dumps(probes) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) > 2 else sys.exit(__doc__)
