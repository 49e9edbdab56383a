"""The experiments of the FLGE paper."""

import time
from pathlib import Path

import numpy as np

from shapeseek.arrays import Array, unit
from shapeseek.evaluate import plots
from shapeseek.evaluate.criteria import CRITERIA
from shapeseek.evaluate.scores import score_similarity
from shapeseek.index import Index
from shapeseek.rank.flge import FLGE
from shapeseek.reproduce import published
from shapeseek.reproduce.backbones import Bench, heading
from shapeseek.reproduce.datasets import Dataset
from shapeseek.reproduce.page import Page
from shapeseek.search.methods import new_ranker

_COMPARED = (
    *published.BASELINES,
    "summin",
    "ha",
    "cosine",
    "k-reciprocal",
    "diffusion",
    "flge-paper",
    "flge",
    "default",
)
_FORMS = ("flge-paper", "flge")
_SWEEPS = {"k1": [4, 5, 10, 15, 20, 25, 30], "k2": [5, 10, 20, 30, 40], "rounds": [0, 1, 2, 3, 5, 8]}


def reproduce_flge(dataset: Dataset, bench: Bench, out: Path) -> Path:
    page = Page(out, f"FLGE on {dataset.name}")
    page.add(
        "p",
        "Su, Li, Nie, Song and Liu 2019. All figures use the paper's convention, flge: the query"
        " counts in its class"
        " of C, so FT and ST reach at most (C-1)/C. flge-paper keeps the paper's equations; flge is"
        " shapeseek's best"
        " form of it. Published figures are for AlexNet features; the baselines here are after their"
        " authors.",
    )
    for backbone in bench.backbones:
        with bench.index(backbone, {"default": dataset}) as index:
            page.add("h2", heading(backbone, index))
            _experiments(page, index, dataset)
    return page.save()


def _experiments(page: Page, index: Index, dataset: Dataset) -> None:
    steps, is_eth = list(published.MV_RED_ABLATION_FT), dataset.name == "ETH-80"
    seeded = [f"{method}+{form}" for method in published.BASELINES for form in _FORMS]
    methods = dict.fromkeys([*_COMPARED, *steps, *(f"{step}-paper" for step in steps), *seeded])
    result = index.evaluate(dataset.labels, list(methods), "flge")
    tier = {method: result[method]["FT"] for method in methods}

    printed = published.ETH if is_eth else {}
    page.table(
        "Comparison",
        ["method", *CRITERIA, *(f"published {name}" for name in published.COLUMNS if is_eth)],
        (
            [method, *result[method].values(), *printed.get(method, [None] * 6 * is_eth)]
            for method in _COMPARED
        ),
    )
    for form in _FORMS:
        page.claim(
            f"{form} has a higher FT than each of the paper's baselines.",
            [m for m in published.BASELINES if tier[m] >= tier[form]],
        )
    page.figure(
        plots.precision_recall({method: result.scores[method] for method in _COMPARED}, dataset.name),
        "Precision and recall",
    )

    page.table(
        "Ablation",
        ["modules", "FT, paper's form", "FT, best form", "published FT (MV-RED)"],
        (
            [step, tier[f"{step}-paper"], tier[step], figure]
            for step, figure in published.MV_RED_ABLATION_FT.items()
        ),
    )
    page.claim(
        "all three modules together beat any fewer, in the paper's form.",
        [s for s in steps[:-1] if tier[f"{s}-paper"] >= tier["flge-paper"]],
    )
    page.table(
        "X plus FLGE",
        ["X", "FT of X", "X+flge-paper", "X+flge", "published X", "published X+Our"],
        (
            [
                m,
                tier[m],
                *(tier[f"{m}+{form}"] for form in _FORMS),
                *([printed[m][1], published.ETH_SEEDED_FT[m]] if is_eth else [None] * 2),
            ]
            for m in published.BASELINES
        ),
    )
    for form in _FORMS:
        page.claim(
            f"{form} improves every method that it starts from.",
            [m for m in published.BASELINES if tier[f"{m}+{form}"] <= tier[m]],
        )

    timed = result.query_ids[:: len(result.query_ids) // 20 + 1]
    page.table(
        "Milliseconds a query",
        ["method", "through Index.search", "published (one core)"],
        (
            [
                m,
                _milliseconds(index, m, timed),
                round(1000 * published.ETH_SECONDS[m]) if m in printed else None,
            ]
            for m in _COMPARED
        ),
    )
    _sweeps(page, [index.vectors(item_id) for item_id in result.query_ids], result.query_labels)


def _milliseconds(index: Index, method: str, ids: list[str]) -> float:
    started = time.perf_counter()
    for item_id in ids:
        index.search(item_id, method=method)
    return 1000 * (time.perf_counter() - started) / len(ids)


def _sweeps(page: Page, sets: list[Array], labels: list[str]) -> None:
    def tier(method: str, chosen: list[Array], **settings: int) -> float:
        similarity = new_ranker(method, **settings).fit(chosen).similarity_matrix(chosen)
        return score_similarity(similarity, labels, convention="flge").micro["FT"]

    def show(name: str, values: list[int], lines: dict[str, list[float]]) -> None:
        page.table(f"Sweep of {name}", [name, *lines], zip(values, *lines.values(), strict=True))
        page.figure(plots.sweep(name, values, lines, "FT"), f"FT against {name}")

    random, most = np.random.default_rng(0), min(map(len, sets))
    counts = sorted({count for count in (1, 2, 5, 10, 20, 40, 70, most) if count <= most})
    trials = {
        count: [
            [random.permutation(views)[:count] for views in sets] for _ in range(3 if count < most else 1)
        ]
        for count in counts
    }
    methods = "nn", "hausdorff", *_FORMS
    show(
        "views",
        counts,
        {m: [float(np.mean([tier(m, each) for each in trials[count]])) for count in counts] for m in methods},
    )
    for name, values in _SWEEPS.items():
        show(
            "T" if name == "rounds" else name,
            values,
            {form: [tier(form, sets, **{name: value}) for value in values] for form in _FORMS},
        )

    views = np.concatenate(sets)  # as in the paper, each view is a sample
    spaces = {"Before learning": unit(views), "After FLGE": FLGE().fit(sets).transform(views)}
    page.add("h3", "t-SNE of the views")
    page.figure(
        plots.tsne(spaces, np.repeat(labels, list(map(len, sets))).tolist()), "t-SNE before and after"
    )
