"""Figures. They use Matplotlib's object interface, so no global state or display is touched."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure

from shapeseek.arrays import Array
from shapeseek.evaluate.scores import Scores

_MOST_POINTS = 3000
_MARKERS, _DASHES = "os^vDP*X<>", ["-", "--", ":", "-."]


def _plain(text: str) -> str:
    """Matplotlib reads text between dollar signs as mathematics, and hides a leading underscore."""
    return " " + text.replace("$", r"\$")


def _line(axes: Any, number: int, x: Any, y: Any, name: str, **style: Any) -> None:
    axes.plot(x, y, _DASHES[number // 10 % 4], color=f"C{number % 10}", label=_plain(name), **style)
    axes.grid(True, alpha=0.3)


def precision_recall(scores: Mapping[str, Scores], title: str = "") -> Figure:
    figure = Figure((7.5, 4.5), dpi=120, layout="constrained")
    axes = figure.subplots()
    for number, (method, each) in enumerate(scores.items()):
        _line(axes, number, *each.curve, f"{method} ({each.micro['AUC']:.3f})")
    heading = f"{_plain(title)} (convention {next(iter(scores.values())).convention})"
    axes.set(xlabel="Recall", ylabel="Precision", xlim=(0, 1), ylim=(0, 1.02), title=heading)
    figure.legend(loc="outside right upper", title="Method (AUC)", frameon=False, fontsize=8)
    return figure


def sweep(
    parameter: str,
    values: Sequence[float],
    lines: Mapping[str, Sequence[float]],
    measure: str,
    log: bool = False,
) -> Figure:
    """Some figures of merit against one setting."""
    figure = Figure((6, 3.4), dpi=120, layout="constrained")
    axes = figure.subplots()
    for number, (name, results) in enumerate(lines.items()):
        _line(axes, number, values, results, name, marker="o", markersize=4)
    axes.set(xlabel=parameter, ylabel=measure, xscale="log" if log else "linear")
    figure.legend(loc="outside right upper", frameon=False, fontsize=8)
    return figure


def tsne(spaces: Mapping[str, Array], labels: Sequence[str]) -> Figure:
    """Side-by-side t-SNE maps of the same items, such as before and after learning."""
    from sklearn.manifold import TSNE

    shown = np.random.default_rng(0).permutation(len(labels))[:_MOST_POINTS]
    names, classes = np.unique(np.asarray(labels)[shown], return_inverse=True)
    figure = Figure((4.5 * len(spaces) + 1.2, 4.5), dpi=120, layout="constrained")
    for axes, (title, points) in zip(
        figure.subplots(1, len(spaces), squeeze=False)[0], spaces.items(), strict=True
    ):
        padded = np.pad(points[shown], [(0, 0), (0, 1)])  # t-SNE starts from two principal components
        flat = TSNE(perplexity=min(30, (len(shown) - 1) / 3), random_state=0).fit_transform(padded)
        for number, name in enumerate(names):
            style = {"color": colormaps["tab10"](number % 10), "marker": _MARKERS[number // 10 % 10]}
            axes.scatter(
                *flat[classes == number].T, s=np.clip(3000 / len(shown), 7, 30), label=_plain(name), **style
            )
        axes.set(title=_plain(title), xticks=[], yticks=[])
    if len(names) <= 20:
        figure.legend(*axes.get_legend_handles_labels(), loc="outside right upper", frameon=False, fontsize=8)
    return figure
