"""Commands that learn from labels."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from shapeseek.cli.options import Collection, IndexFolder, Json, Labels, existing_index
from shapeseek.cli.output import counted, print_json, printable, progress_bar, say

_CLASSES_NAMED = 50


def teach(
    labels: Labels,
    ignore: Annotated[
        list[str] | None, Option(metavar="CLASS", help="No class, such as an inbox; may be repeated.")
    ] = None,
    collection: Collection = None,
    as_json: Json = False,
    folder: IndexFolder = None,
) -> None:
    """Learn your classes, for search --method taught."""
    with existing_index(folder) as index:
        result = index.teach(labels, collection, ignore=ignore or ())
    if result.absent:
        say(f"Left out {counted(result.absent, 'labelled model')} that the index lacks.")
    if result.held_out:
        say(f"Left out {counted(result.held_out, 'item')} in folders named test or val.")
    if as_json:
        print_json(asdict(result))
        return
    names = ", ".join(result.classes[:_CLASSES_NAMED]) + ", ..." * (len(result.classes) > _CLASSES_NAMED)
    print(printable(f"Learned {len(result.classes):,} classes from {result.examples:,} examples: {names}"))
    print("Search with --method taught. If one of those is no class, teach again with --ignore NAME.")


def adapt(
    source: Annotated[str, Option(metavar="NAME", help="The collection that has labels.")],
    target: Annotated[str, Option(metavar="NAME", help="The collection that looks different.")],
    labels: Annotated[list[str] | None, Option(metavar="folders|FILE", help="The source's classes.")] = None,
    k: Annotated[
        int | None, Option("-k", "--k", min=1, help="Dimensions. Default: from the class count.")
    ] = None,
    beta: Annotated[float | None, Option(min=0, help="Weight of the source's classes.")] = None,
    as_json: Json = False,
    folder: IndexFolder = None,
) -> None:
    """Align two collections, so that each finds the other."""
    with existing_index(folder) as index:
        result = index.adapt(source, target, labels or None, k=k, beta=beta)
    if result.absent:
        say(f"{result.absent:,} labelled models are not in {source} and were left out.")
    if as_json:
        print_json(asdict(result))
    else:
        print(printable(result.summary))


def train(
    labels: Labels,
    sources: Annotated[
        list[Path] | None, Argument(metavar="[SOURCE]...", help="Default: the indexed models.")
    ] = None,
    out: Annotated[Path, Option(metavar="FILE", help="The ONNX file to write.")] = Path("mvcnn.onnx"),
    backbone: Annotated[str, Option(metavar="NAME", help="resnet18, resnet50 or alexnet.")] = "resnet18",
    weights: Annotated[str | None, Option(metavar="FILE", help="torchvision's AlexNet weights.")] = None,
    epochs: Annotated[int, Option(min=0, help="0 exports the backbone untrained.")] = 4,
    layers: Annotated[str, Option(metavar="last|all", help="What to tune.")] = "last",
    up: Annotated[str | None, Option(metavar="AXIS", help="The models' up axis, such as y or z.")] = None,
    device: Annotated[str, Option(metavar="NAME", help="auto, cuda, mps or cpu.")] = "auto",
    collection: Collection = None,
    folder: IndexFolder = None,
) -> None:
    """Fine-tune MVCNN on labelled models. Run it again to resume."""
    from shapeseek.train import train
    from shapeseek.train.examples import examples_under

    if backbone == "alexnet" and not weights:
        say("AlexNet starts from random weights; pass --weights for ImageNet's, or use --layers all.")
    settings = {"backbone": backbone, "weights": weights, "epochs": epochs, "layers": layers}
    with progress_bar("Training") as progress:
        if sources:
            result = train(examples_under(sources, labels, up), out, device, progress, **settings)
        else:
            with existing_index(folder) as index:
                result = index.train(
                    labels, out, collection=collection, up=up, device=device, progress=progress, **settings
                )
    for path, cause in result.failed.items():
        say(f"Left out {path}: {cause}")
    if result.resumed_after:
        say(f"Resumed after epoch {result.resumed_after}.")
    if result.losses:
        losses = ", ".join(f"{loss:.3f}" for loss in result.losses)
        print(f"Trained on {result.models:,} models of {result.classes} classes. Loss by epoch: {losses}")
    print(printable(f"Wrote {out}. Use it with: shapeseek index FOLDER --encoder {out} --index NEW_FOLDER"))
