"""JGSA beside its published Office+Caltech row, and beside the plain 2d x 2d solve.

uv run python benchmarks/jgsa.py DATA/office-caltech
"""

import sys
import time
from pathlib import Path

import numpy as np
from scipy.io import loadmat
from scipy.stats import zscore

from shapeseek.arrays import unit
from shapeseek.rank.base import nearest_rows
from shapeseek.rank.jgsa import JGSA

sys.path.insert(0, str(Path(__file__).parents[1] / "tests/support"))
from plain_jgsa import plain_jgsa

NAMES = {"A": "amazon", "C": "caltech", "D": "dslr", "W": "webcam"}
TASKS = ["CA", "CW", "CD", "AC", "AW", "AD", "WC", "WA", "WD", "DC", "DA", "DW"]
PUBLISHED = [51.46, 45.42, 45.86, 41.50, 45.76, 47.13, 33.21, 39.87, 90.45, 29.92, 38.00, 91.86]


def load(folder, domain):
    data = loadmat(Path(folder) / f"{NAMES[domain]}_SURF_L10.mat")
    histograms = data["fts"] / data["fts"].sum(axis=1, keepdims=True)
    return unit(np.nan_to_num(zscore(histograms, ddof=1))), data["labels"].ravel()


def timed(function, *arguments, **settings):
    started = time.perf_counter()
    return function(*arguments, **settings), time.perf_counter() - started


def main(folder):
    print("task  published  ours   seconds  plain seconds")
    for task, published in zip(TASKS, PUBLISHED, strict=True):
        (source, labels), (target, truth) = (load(folder, domain) for domain in task)
        model, seconds = timed(JGSA().fit, source, labels, target)
        guesses = labels[nearest_rows(model.transform_target(target), model.transform_source(source))]
        plain = f"{timed(plain_jgsa, source, labels, target)[1]:.2f}" if task in TASKS[::4] else ""
        ours = 100 * np.mean(guesses == truth)
        print(f"{task[0]}-{task[1]}   {published:9.2f}  {ours:5.2f}  {seconds:7.2f}  {plain}")

    random, labels = np.random.default_rng(0), np.arange(250) % 20
    centres = random.normal(size=(20, 4096))
    source, target = (unit(centres[labels] + 6 * random.normal(size=(250, 4096)) + shift) for shift in (0, 1))
    seconds = timed(JGSA().fit, source, labels, target)[1]
    plain = timed(plain_jgsa, source, labels, target, iterations=1)[1]
    print(f"4,096 dimensions, 500 models: {seconds:.2f} s in all; one plain iteration {plain:.1f} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
