"""Accuracy in other poses, and whether a turned copy finds its original. Run `race.py` first.

uv run python benchmarks/pose.py DATA WORK PRESET [EVERY_NTH_CLASS]
"""

import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
from measure import random_turn, save_posed

from shapeseek import Index
from shapeseek.labels.matching import read_labels
from shapeseek.render.pose import named_pose

POSES = {
    "six axis directions": lambda random: named_pose(random.choice(["x", "y", "z", "-x", "-y", "-z"])),
    "turned at random": random_turn,
}


def main(data, work, preset, every="1"):
    random = np.random.default_rng(0)
    with (
        tempfile.TemporaryDirectory() as folder,
        Index(shutil.copytree(f"{work}/psb-{preset}", f"{folder}/saved")) as saved,
    ):
        labels = read_labels(Path(data, "psb-train/train.cla"), saved.items()).of
        classes = list(dict.fromkeys(labels.values()))[:: int(every)]
        if unused := [item_id for item_id, label in labels.items() if label not in classes]:
            saved.remove(*unused)
        items, row = saved.items(), {"as saved": saved.evaluate(labels)["default"]}
        for name, pose in POSES.items():
            for item in items:
                matrix = pose(random) * random.uniform(0.1, 100)
                save_posed(
                    item.path,
                    Path(folder, name, labels[item.id], f"{item.id}.stl"),
                    matrix,
                    50 * random.normal(size=3),
                )
            with Index(Path(folder, f"index {name}"), preset=preset) as index:
                index.add(Path(folder, name))
                row[name] = index.evaluate("folders")["default"]
        print(
            f"{preset}, {len(items)} models:",
            "; ".join(f"{name} NN {s['NN']:.3f} FT {s['FT']:.3f}" for name, s in row.items()),
        )
        copies = random.permutation(sorted(Path(folder, "turned at random").rglob("*.stl")))[:100]
        print(
            f"  {sum(saved.search(copy, k=1)[0].id == copy.stem for copy in copies)} of 100 turned"
            " copies find their original first"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
