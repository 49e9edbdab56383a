"""Commands that build and look after an index."""

import os
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Exit, Option

from shapeseek.cli.logs import FAULT_ADVICE
from shapeseek.cli.options import Collection, IndexFolder, Json, Preset, existing_index
from shapeseek.cli.output import print_json, print_table, printable, progress_bar, say
from shapeseek.paths import absolute

if TYPE_CHECKING:
    from shapeseek.ingest.report import Report

_FAILURES_SHOWN = 10


def index(
    sources: Annotated[
        list[str] | None, Argument(metavar="SOURCE...", help="Files, folders and archives.")
    ] = None,
    collection: Annotated[str, Option(metavar="NAME", help="The collection to put them in.")] = "default",
    preset: Preset = None,
    encoder: Annotated[
        str | None, Option(metavar="FILE", help="For a new index: your own ONNX image encoder, or resnet18.")
    ] = None,
    photos: Annotated[bool, Option("--photos", help="Read folders of pictures, even beside models.")] = False,
    colour: Annotated[
        bool, Option("--colour", "--color", help="For a new index: let colour and texture count.")
    ] = False,
    cameras: Annotated[
        str | None,
        Option(metavar="NAME", help="For a new index: ring12, dodeca20, dodeca80, ntu60, eth41 or mvred73."),
    ] = None,
    up: Annotated[
        str | None, Option(metavar="AXIS", help="The collection's up axis, such as y or z. Default: auto.")
    ] = None,
    ignore: Annotated[
        list[str] | None, Option(metavar="PATTERN", help="Pass over names like this; may be repeated.")
    ] = None,
    device: Annotated[
        str, Option(metavar="NAME", help="cpu, cuda, mps or auto. A GPU needs the torch extra.")
    ] = "cpu",
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="A Dask scheduler whose workers do the work.")
    ] = None,
    retry: Annotated[
        bool, Option("--retry", help="Read files again that failed; with no SOURCE, just those.")
    ] = False,
    as_json: Json = False,
    folder: IndexFolder = None,
) -> None:
    """Index models or photo sets, or bring them up to date."""
    from shapeseek.index import Index

    if not sources and not retry:
        raise BadParameter("name the files or folders to index, or pass --retry")
    with Index(
        folder, preset=preset, encoder=encoder, cameras=cameras, colour=colour or None, device=device
    ) as opened:
        try:
            with progress_bar("Indexing") as progress:
                if sources:
                    report = opened.add(
                        *sources,
                        collection=collection,
                        photos=photos,
                        up=up,
                        ignore=ignore or (),
                        retry=retry,
                        scheduler=scheduler,
                        progress=progress,
                    )
                else:
                    report = opened.retry(progress)
        except KeyboardInterrupt:
            say("Stopped. What was done is kept; run the same command to go on.")
            raise Exit(130) from None
        if as_json:
            print_json(asdict(report) | {"unsupported": dict(report.unsupported), "items": len(opened)})
        else:
            print(summary(report, len(opened)))
        _warn(report)
        if report.faults or any(not os.path.exists(absolute(source)) for source in sources or ()):
            raise Exit(1)


def summary(report: "Report", items: int) -> str:
    counts = {name: getattr(report, name) for name in ("added", "updated", "moved", "unchanged", "removed")}
    counts["newly measured"] = report.measured
    counts["failed"] = len(report.failed)
    counts["out of reach"] = len(report.unreachable)
    counts["not indexed through a fault"] = len(report.faults)
    changes = (
        ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
        or "No models or photos found"
    )
    return f"{changes} in {report.seconds:.1f} s. The index holds {items:,} items."


def unmeasured_note(count: int) -> str:
    return f"{count:,} items have no geometry yet, so no holes and no pieces. Index their sources again."


def _warn(report: "Report") -> None:
    for failure in report.failed[:_FAILURES_SHOWN]:
        say(f"Failed: {failure.location}: {failure.cause}")
    if len(report.failed) > _FAILURES_SHOWN:
        say(f"... and {len(report.failed) - _FAILURES_SHOWN:,} more; `shapeseek status` lists them all.")
    for path, cause in islice(report.unreachable.items(), _FAILURES_SHOWN):
        say(f"Could not read {path}: {cause}.")
    if len(report.unreachable) > _FAILURES_SHOWN:
        say(f"... and {len(report.unreachable) - _FAILURES_SHOWN:,} more; --json lists them all.")
    if report.unreachable:
        say(
            "Items of what is out of reach are kept, and the next run tries again. `shapeseek remove`"
            " forgets them."
        )
    if report.faults:
        say(f"{FAULT_ADVICE} The next run tries those files again.")
    from shapeseek.formats.kinds import CAD_SUFFIXES  # its package loads NumPy

    for suffix, count in report.unsupported.most_common():
        say(f"Not read: {count:,} {suffix}" + " (the cad extra reads these)" * (suffix in CAD_SUFFIXES))


def status(as_json: Json = False, folder: IndexFolder = None) -> None:
    """Show what the index holds, and every file that failed."""
    state = existing_index(folder).status()
    if as_json:
        print_json(asdict(state))
        return
    print(f"Index: {printable(state.folder)}")
    print(f"Recipe: {state.recipe.name if state.recipe else 'not chosen yet'}")
    print(f"Items: {state.items:,}")
    for name, count in state.collections.items():
        print(f"  {name}: {count:,}")
    if state.unmeasured:
        print(unmeasured_note(state.unmeasured))
    for source, target in state.adaptations:
        print(f"Adapted: {target} to {source}")
    print(f"Failures: {len(state.failures):,}")
    if state.failures:
        print_table(["file", "cause"], [(failure.location, failure.cause) for failure in state.failures])


def remove(
    targets: Annotated[list[str] | None, Argument(metavar="[ID|FILE|FOLDER]...")] = None,
    collection: Annotated[
        str | None, Option(metavar="NAME", help="Only in this collection; alone, all of it.")
    ] = None,
    folder: IndexFolder = None,
) -> None:
    """Forget items. Your files are never touched."""
    with existing_index(folder) as opened:
        print(f"Removed {opened.remove(*targets or (), collection=collection):,} items.")


def merge(
    others: Annotated[list[Path], Argument(metavar="INDEX...", help="Indexes of the same recipe.")],
    folder: IndexFolder = None,
) -> None:
    """Take in the items of other indexes."""
    from shapeseek.index import Index

    with Index(folder) as opened:
        print(f"{opened.merge(*others):,} new items. The index holds {len(opened):,}.")


def extract(
    item: Annotated[str, Argument(metavar="ID")],
    destination: Annotated[str, Argument(metavar="[FILE|FOLDER]")] = ".",
    folder: IndexFolder = None,
) -> None:
    """Copy an item's file out, from inside an archive too."""
    with existing_index(folder) as opened:
        print(printable(opened.extract(item, destination)))


def export(
    destination: Annotated[Path, Argument(metavar="FOLDER", help="A new or empty folder.")],
    collection: Collection = None,
    thumbnails: Annotated[bool, Option(help="Write a JPEG for each item.")] = True,
    folder: IndexFolder = None,
) -> None:
    """Write vectors, ids and thumbnails as ordinary files."""
    count = existing_index(folder).export(destination, collection, thumbnails)
    print(f"Wrote {count:,} items to {printable(destination)}")
