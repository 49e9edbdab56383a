"""Commands that rerun the papers' experiments."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from shapeseek.atomic import new_folder
from shapeseek.cache import cache_folder
from shapeseek.cli.logs import with_verbose
from shapeseek.cli.output import printable, progress_bar
from shapeseek.paths import absolute

if TYPE_CHECKING:
    from shapeseek.reproduce.backbones import Bench

app = Typer(
    help="Rerun a paper's experiments, and write an HTML report and CSV.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

Out = Annotated[Path, Option(metavar="DIR", help="A new folder for the report.")]
LabelFile = Annotated[str | None, Option(metavar="folders|FILE", help="Default: from the data set's layout.")]
Backbones = Annotated[
    list[str] | None,
    Option(
        "--backbone",
        metavar="NAME",
        help="A preset, resnet18 or an ONNX file. Default: default and resnet18.",
    ),
]
Cameras = Annotated[str | None, Option(metavar="NAME", help="A camera array for meshes, such as ntu60.")]
Cache = Annotated[Path | None, Option("--index", metavar="DIR", help="Where vectors are kept between runs.")]


@contextlib.contextmanager
def _bench(cache: Path | None, backbones: list[str] | None, cameras: str | None) -> Iterator[Bench]:
    from shapeseek.reproduce.backbones import USUAL_BACKBONES, Bench

    with progress_bar("Indexing") as progress:
        yield Bench(
            (cache or cache_folder()) / "experiments", backbones or USUAL_BACKBONES, cameras, progress
        )


@app.command()
@with_verbose
def flge(
    data: Annotated[
        Path, Argument(help="ETH-80, PSB, ModelNet, or any folder of labelled models or photo sets.")
    ],
    out: Out = Path("flge-report"),
    labels: LabelFile = None,
    backbones: Backbones = None,
    cameras: Cameras = None,
    cache: Cache = None,
) -> None:
    """Comparison, ablation, "X+Our", speed, sweeps and t-SNE."""
    from shapeseek.reproduce.datasets import load
    from shapeseek.reproduce.flge import reproduce_flge

    with _bench(cache, backbones, cameras) as bench, new_folder(out) as unfinished:
        report = reproduce_flge(load(data, labels), bench, unfinished)
    print(printable(Path(absolute(out), report.name)))


@app.command()
@with_verbose
def vda(
    source: Path,
    target: Path,
    out: Out = Path("vda-report"),
    source_labels: LabelFile = None,
    target_labels: LabelFile = None,
    backbones: Backbones = None,
    cameras: Cameras = None,
    cache: Cache = None,
) -> None:
    """Three scenarios against every competitor, curves and sweeps."""
    from shapeseek.reproduce.datasets import load
    from shapeseek.reproduce.vda import reproduce_vda

    with _bench(cache, backbones, cameras) as bench, new_folder(out) as unfinished:
        report = reproduce_vda(load(source, source_labels), load(target, target_labels), bench, unfinished)
    print(printable(Path(absolute(out), report.name)))
