"""Commands that build and look after an index."""

import json
import os
import signal
import sys
import threading
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, BadParameter, Exit, Option

from shapeseek.cli.options import Collection, Ignore, IndexFolder, Json, Preset, existing_index
from shapeseek.cli.output import counted, print_json, print_table, printable, say
from shapeseek.cli.progress import stages
from shapeseek.cli.reports import status_lines, summary, warn
from shapeseek.errors import EncoderError
from shapeseek.paths import absolute

if TYPE_CHECKING:
    from shapeseek.index import Index
    from shapeseek.ingest.report import Report


def index(
    sources: Annotated[
        list[str] | None,
        Argument(
            metavar="[SOURCE]...", help="Files, folders and archives. Default: all that were given before."
        ),
    ] = None,
    collection: Annotated[
        str | None, Option(metavar="NAME", help="The collection to put them in. A new source: default.")
    ] = None,
    watch: Annotated[bool, Option("--watch", help="Go on, and keep up with changes.")] = False,
    upgrade: Annotated[
        bool,
        Option(
            "--upgrade", help="Encode everything again by today's form of its preset, or by another recipe."
        ),
    ] = False,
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
    ignore: Ignore = None,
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

    if not sources and (photos or up or ignore):
        raise BadParameter("--photos, --up and --ignore are options of a source, so name one")
    if watch and (retry or scheduler or upgrade):
        raise BadParameter("--watch does not go with --retry, --scheduler or --upgrade; run those first")
    if upgrade and (sources or retry or collection):
        raise BadParameter("--upgrade is for the whole index, and takes no SOURCE, --collection or --retry")
    recipe: dict[str, Any] = {"preset": preset, "encoder": encoder, "cameras": cameras}
    options: dict[str, Any] = {"collection": collection, "photos": photos, "up": up, "ignore": ignore or None}
    with Index(
        folder, **{} if upgrade else recipe, colour=colour or None, device=device, create=bool(sources)
    ) as opened:
        stop_on_sigterm()
        try:
            if watch:
                return keep_current(opened, sources or [], options, threading.Event(), as_json)
            with stages() as shown:
                if upgrade:
                    report = opened.upgrade(**recipe, scheduler=scheduler, **shown.callbacks)
                elif sources:
                    report = opened.add(
                        *sources, **options, retry=retry, scheduler=scheduler, **shown.callbacks
                    )
                elif retry:
                    report = opened.retry(**shown.callbacks)
                else:
                    report = opened.refresh(collection, scheduler=scheduler, **shown.callbacks)
        except KeyboardInterrupt:
            say("Stopped. What was done is kept, and `shapeseek index` goes on from there.")
            raise Exit(130) from None
        except EncoderError:
            if opened.status().unencoded:
                say(f"The index lists {counted(len(opened), 'item')}, to find by name, size and geometry.")
            raise
        if as_json:
            print_json(_as_dict(report, len(opened)))
        else:
            print(summary(report, len(opened)))
        warn(report)
        if upgrade:
            if not report.encoded:
                say(f"The recipe is {opened.recipe.name}.")
            for note in opened.status().notes:
                say(note)
        if report.faults or any(not os.path.exists(absolute(source)) for source in sources or ()):
            raise Exit(1)


def stop_on_sigterm() -> None:
    """Dying of the signal would leave unpacked archives behind, and the cursor hidden."""
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))


def keep_current(
    opened: Index, sources: list[str], options: dict[str, Any], stop: threading.Event, as_json: bool = False
) -> None:
    """A line for each run that changed anything."""
    is_first = True

    def tell(report: Report) -> None:
        nonlocal is_first
        shown.end()
        text = json.dumps(_as_dict(report, len(opened))) if as_json else summary(report, len(opened))
        print(text, flush=True)
        warn(report, with_counts=is_first)
        if is_first:
            say("Watching for changes (Ctrl-C stops)")
        is_first = False

    with stages() as shown:
        opened.watch(*sources, **options, stop=stop, on_report=tell, **shown.callbacks)


def _as_dict(report: Report, items: int) -> dict[str, Any]:
    counts = {"unsupported": dict(report.unsupported), "passed_over": dict(report.passed_over)}
    return asdict(report) | counts | {"items": items}


def status(as_json: Json = False, folder: IndexFolder = None) -> None:
    """Show what the index holds, its sources, and what was left out."""
    state = existing_index(folder).status()
    if as_json:
        print_json(asdict(state))
        return
    for line in status_lines(state):
        print(printable(line))
    if state.failures:
        print_table(["file", "cause"], [(failure.location, failure.cause) for failure in state.failures])


def remove(
    targets: Annotated[list[str] | None, Argument(metavar="[ID|FILE|FOLDER]...")] = None,
    collection: Annotated[
        str | None, Option(metavar="NAME", help="Only in this collection; alone, all of it.")
    ] = None,
    folder: IndexFolder = None,
) -> None:
    """Forget items or sources, and leave them out from now on. Your files are never touched."""
    with existing_index(folder) as opened:
        print(f"Removed {counted(opened.remove(*targets or (), collection=collection), 'item')}.")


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
    standalone: Annotated[
        bool, Option("--standalone", help="A part alone as STL, or a model with its companions as a zip.")
    ] = False,
    folder: IndexFolder = None,
) -> None:
    """Copy an item's file out, from inside an archive too."""
    with existing_index(folder) as opened:
        print(printable(opened.extract(item, destination, standalone=standalone)))


def export(
    destination: Annotated[Path, Argument(metavar="FOLDER", help="A new or empty folder.")],
    collection: Collection = None,
    thumbnails: Annotated[bool, Option(help="Write a JPEG for each item.")] = True,
    folder: IndexFolder = None,
) -> None:
    """Write vectors, ids and thumbnails as ordinary files."""
    count = existing_index(folder).export(destination, collection, thumbnails)
    print(f"Wrote {count:,} items to {printable(destination)}")
