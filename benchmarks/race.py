"""Each preset beside the peer, whole process, in one run. It leaves its indexes in WORK.

    uv run python benchmarks/race.py DATA WORK [--only NAME...] [--beside CHECKOUT] [--every N]

The peer runs through `uv run` unless --peer-python has its packages. It needs Mesa's EGL.
With --every, only each Nth class is used, which suits timing but makes the scores higher.
Each side first runs once on one class, so that downloads and compilation are not timed.
"""

import argparse
import shutil
import sys
from pathlib import Path

import numpy as np
from measure import SHAPESEEK, run

from shapeseek.arrays import unit
from shapeseek.evaluate.scores import score_similarity
from shapeseek.labels.files import read_cla

PRESETS = "fast", "default", "accurate"


def ours(command, preset, few, models, folder):
    """The timed run, and the scores of the default ranking and of plain cosine."""
    for source in few, models:
        shutil.rmtree(folder, ignore_errors=True)
        finished = run(*command, "index", source, "--preset", preset, "--index", folder, memory=True)
    methods = "--method", "default", "--method", "cosine"
    scores = run(
        *command, "evaluate", "--labels", models / "train.cla", *methods, "--json", "--index", folder
    ).json
    print(f"{folder.name} took {finished.seconds:.0f} s", file=sys.stderr)
    return finished, scores["default"], scores["cosine"]


def peer(python, few, models, result):
    command = *([python] if python else ["uv", "run", "--script"]), Path(__file__).with_name("peer.py")
    run(*command, few, result)
    finished, saved = run(*command, models, result, memory=True), np.load(result)
    classes, vectors = dict(read_cla(models / "train.cla")), unit(saved["vectors"])
    scores = score_similarity(vectors @ vectors.T, [classes[Path(path).stem[1:]] for path in saved["paths"]])
    return finished, scores.micro, scores.micro


def some_classes(models, every, folder):
    classes = dict(read_cla(models / "train.cla"))
    kept = list(dict.fromkeys(classes.values()))[::every]
    folder.mkdir(parents=True, exist_ok=True)
    for file in [models / "train.cla", *(f for f in models.rglob("*.off") if classes[f.stem[1:]] in kept)]:
        shutil.copyfile(file, folder / file.name)
    return folder


def main(data, work, only, beside, every, peer_python):
    models = data / "psb-train"
    if every > 1:
        work = work / f"every-{every}"
        models = some_classes(models, every, work / "models")
    inputs, rows = (data / "generic/Bed", models), {}
    for preset in (each for each in PRESETS if each in only):
        rows[preset] = ours([SHAPESEEK], preset, *inputs, work / f"psb-{preset}")
        if beside:
            other = "env", f"PYTHONPATH={beside / 'src'}", SHAPESEEK
            rows[f"{preset} of {beside.name}"] = ours(other, preset, *inputs, work / f"beside-{preset}")
    if "peer" in only:
        rows["peer"] = peer(peer_python, *inputs, work / "peer.npz")

    count = len(list(inputs[1].rglob("*.off")))
    print("| | models a second | against the peer | peak MB | NN | FT | FT by plain cosine |\n|" + "---|" * 7)
    for name, (finished, scores, plain) in rows.items():
        ratio = f"{rows['peer'][0].seconds / finished.seconds:.1f}x" if "peer" in rows else ""
        print(
            f"| {name} | {count / finished.seconds:.1f} | {ratio} | {finished.megabytes:.0f} |"
            f" {scores['NN']:.3f} | {scores['FT']:.3f} | {plain['FT']:.3f} |"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--only", nargs="+", choices=[*PRESETS, "peer"], default=[*PRESETS, "peer"])
    parser.add_argument(
        "--beside", type=Path, help="a checkout of another version, to run with these packages"
    )
    parser.add_argument("--every", type=int, default=1)
    parser.add_argument("--peer-python")
    main(**vars(parser.parse_args()))
