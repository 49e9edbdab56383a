"""The experiments of the VDA paper."""

import tempfile
from pathlib import Path

from shapeseek.evaluate.criteria import CRITERIA
from shapeseek.labels.matching import read_labels
from shapeseek.reproduce.backbones import Bench, heading
from shapeseek.reproduce.datasets import Dataset
from shapeseek.reproduce.page import Page

_COMPETITORS = ("avc", "ccfv", "wbgm", "mcg", "ha", "erd", "ed", "bovf", "lmdf", "hfa", "mstm", "mvcnn")
_OURS = ("cosine", "predicted-class", "default", "jgsa", "adapt")
_NEED_GEOMETRY = {"erd", "ed"}


def reproduce_vda(source: Dataset, target: Dataset, bench: Bench, out: Path) -> Path:
    names = (source.name, target.name) if source.name != target.name else ("source", "target")
    page, collections = (
        Page(out, "VDA on {} and {}".format(*names)),
        dict(zip(names, (source, target), strict=True)),
    )
    page.add(
        "p",
        "Liu, Xiang, Li, Nie and Su 2018. All figures use the convention vda, on half splits. jgsa is"
        " VDA as published;"
        " adapt is what shapeseek's command does; mvcnn is the element-wise maximum of the view"
        " vectors; cosine and"
        " predicted-class are controls. The paper, on AlexNet trained on ModelNet40, prints charts and"
        " relative gains"
        " only, so no published figure can stand beside these. Its claims are checked instead.",
    )
    for backbone in bench.backbones:
        with bench.index(backbone, collections) as index, tempfile.TemporaryDirectory() as figures:
            page.add("h2", heading(backbone, index))
            labels = [
                read_labels(dataset.labels, index.items(name)).of for name, dataset in collections.items()
            ]
            has_photos = "photos" in index.status().formats
            rivals = [method for method in _COMPETITORS if not (has_photos and method in _NEED_GEOMETRY)]
            scenarios = index.evaluate_across(*names, labels, [*rivals, *_OURS], "vda", out=figures)
            for number, (scenario, result) in enumerate(scenarios.items(), start=1):
                page.table(
                    scenario,
                    ["method", *CRITERIA],
                    ([method, *result[method].values()] for method in result.scores),
                )
                beaten_by = [method for method in rivals if result[method]["FT"] >= result["jgsa"]["FT"]]
                page.claim("VDA has a higher FT than every competitor.", beaten_by)
                page.figure(
                    Path(figures, f"precision-recall-{number}.png"), f"Precision and recall: {scenario}"
                )
            page.add("h3", "Sweeps").add(
                "p", "The paper finds beta stable from 1 to 100, and k from 140 to 380."
            )
            for parameter in "beta", "k":
                page.figure(Path(figures, f"sweep-{parameter}.png"), f"FT against {parameter}")
    return page.save()
