"""Each preset beside the peer, whole process, in one run. It leaves its indexes in WORK.

    uv run python benchmarks/race.py DATA WORK [PEER_PYTHON]

The peer runs through `uv run` unless a Python that has its packages is named. It needs Mesa's EGL.
Each side first runs once on one class, so that downloads and compilation are not timed.
"""

import shutil
import sys
from pathlib import Path

import numpy as np
from measure import run, shapeseek

from shapeseek.arrays import unit
from shapeseek.evaluate.scores import score_similarity
from shapeseek.labels.files import read_cla


def main(data, work, peer_python=None):
    models, few, work = Path(data, "psb-train"), Path(data, "generic/Bed"), Path(work)
    rows = {}
    for preset in "fast", "default", "accurate":
        for name, source in ("warm-up", few), (f"psb-{preset}", models):
            shutil.rmtree(work / name, ignore_errors=True)
            finished = shapeseek("index", source, "--preset", preset, "--index", work / name, memory=True)
        methods = "--method", "default", "--method", "cosine"
        scores = shapeseek(
            "evaluate", "--labels", models / "train.cla", *methods, "--json", "--index", work / name
        ).json
        rows[preset] = finished, scores["default"], scores["cosine"]
        print(f"{preset} took {finished.seconds:.0f} s", file=sys.stderr)

    peer = *([peer_python] if peer_python else ["uv", "run", "--script"]), Path(__file__).with_name("peer.py")
    run(*peer, few, work / "peer.npz")
    finished, result = run(*peer, models, work / "peer.npz", memory=True), np.load(work / "peer.npz")
    classes, vectors = dict(read_cla(models / "train.cla")), unit(result["vectors"])
    scores = score_similarity(
        vectors @ vectors.T, [classes[Path(path).stem[1:]] for path in result["paths"]]
    ).micro
    rows["peer"] = finished, scores, scores

    print("| | models a second | against the peer | peak MB | NN | FT | FT by plain cosine |\n|" + "---|" * 7)
    for name, (finished, scores, plain) in rows.items():
        speed = f"{len(vectors) / finished.seconds:.1f} | {rows['peer'][0].seconds / finished.seconds:.1f}x"
        print(
            f"| {name} | {speed} | {finished.megabytes:.0f} | {scores['NN']:.3f} | {scores['FT']:.3f} |"
            f" {plain['FT']:.3f} |"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
