"""VDA's scenarios on two collections of an index."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from shapeseek.evaluate.evaluation import Evaluation
from shapeseek.evaluate.scenarios import CROSS_METHODS, SWEEPS, Domain, run_scenarios, without_labels
from shapeseek.evaluate.scores import Scores
from shapeseek.labels.matching import AnyLabels, read_labels
from shapeseek.rank.cosine import Cosine
from shapeseek.search.methods import METHODS, adapting_space, index_ranker, new_ranker
from shapeseek.search.rankers import Rankers
from shapeseek.store.filter import Filter
from shapeseek.store.reader import Reader

if TYPE_CHECKING:
    from matplotlib.figure import Figure

USUAL_METHODS = ("cosine", "default", "predicted-class", "adapt-unlabelled", "jgsa", "adapt")


class CrossTrial:
    """The labelled items of two collections, each in an order that only their bytes decide."""

    def __init__(
        self,
        reader: Reader,
        rankers: Rankers,
        names: tuple[str, str],
        labels: AnyLabels,
    ) -> None:
        self._rankers, self._names = rankers, names
        for name in names:
            reader.require_looks(Filter(name), "an evaluation")
        entries = [entry for name in names for entry in reader.items(Filter(name))]
        self._labels = read_labels(labels, (item for _, item in entries))
        self._contents, self._classes = [], []
        for name in names:
            of = {
                c: self._labels.of[i.id]
                for c, i in entries
                if i.collection == name and i.id in self._labels.of
            }
            self._contents.append(np.array([c for c in reader.contents(Filter(name)) if c in of], int))
            self._classes.append([of[content] for content in self._contents[-1]])

    def run(self, methods: Sequence[str], convention: str) -> dict[str, Evaluation]:
        """An evaluation for each scenario."""
        results = {name: self._scores(name, convention) for name in methods}
        return {
            scenario: Evaluation(
                {name: each[scenario] for name, each in results.items()}, [], [], self._labels.absent
            )
            for scenario in results[methods[0]]
        }

    def figures(self, evaluations: dict[str, Evaluation], convention: str) -> Iterator[tuple[str, Figure]]:
        """Named precision-recall curves, and sweeps of beta and k."""
        from shapeseek.evaluate import plots  # Matplotlib takes half a second to load

        for number, (scenario, evaluation) in enumerate(evaluations.items(), start=1):
            yield f"precision-recall-{number}", plots.precision_recall(evaluation.scores, scenario)
        for parameter, values in SWEEPS.items():
            runs = {
                name: [self._scores(name, convention, **{parameter: value}) for value in values]
                for name in ("adapt", "jgsa")
            }
            lines = {
                f"{name}: {scenario}": [each[scenario].micro["FT"] for each in results]
                for scenario in evaluations
                for name, results in runs.items()
            }
            yield f"sweep-{parameter}", plots.sweep(parameter, values, lines, f"FT ({convention})", log=True)

    def save_figures(self, evaluations: dict[str, Evaluation], convention: str, folder: Path) -> None:
        for name, figure in self.figures(evaluations, convention):
            figure.savefig(folder / f"{name}.png")

    def _scores(self, name: str, convention: str, **settings: Any) -> dict[str, Scores]:
        recipe, reads = self._rankers.recipe(), None
        if name in METHODS:
            method, reads = without_labels(partial(index_ranker, name, recipe)), index_ranker(name, recipe)
        elif name not in CROSS_METHODS:
            method = without_labels(partial(new_ranker, name))  # X+flge gets only the views here
        else:
            if name.startswith("adapt"):
                settings["space"] = reads = adapting_space(recipe)
            method = partial(CROSS_METHODS[name], **settings)
        first, second = (
            Domain(side, list(self._rankers.inputs(reads or Cosine(), contents)), classes)
            for side, contents, classes in zip(self._names, self._contents, self._classes, strict=True)
        )
        return run_scenarios(first, second, method, convention)
