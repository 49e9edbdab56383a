"""Results go to standard output; messages and progress go to standard error."""

import contextlib
import io
import json
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from shapeseek.spreadsheet import write_csv

_SECONDS_BETWEEN_LOG_LINES = 30


def prepare_streams() -> None:
    """Let them take any file's name. Windows gives pipes and files a code page that lacks most letters."""
    wants_utf8 = sys.platform == "win32" and not os.environ.get("PYTHONIOENCODING")
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8" if wants_utf8 else None, errors="backslashreplace")


def printable(text: object) -> str:
    """Escape control characters, so that a file's name cannot command the terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(text))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2))


def print_json_rows(rows: Iterable[Any]) -> None:
    """A list with an entry a line, as the whole text for a large index would take much memory."""
    print("[", end="")
    for place, row in enumerate(rows):
        print("," if place else "", json.dumps(row), sep="\n", end="")
    print("\n]")


def print_csv(headings: Iterable[str], rows: Iterable[Iterable[Any]]) -> None:
    """Each row is sent on before the next is asked for."""
    sys.stdout.flush()
    output = sys.stdout.buffer  # below the layer that would change the encoding and the line ends

    def flushed_rows() -> Iterator[Iterable[Any]]:
        output.flush()
        for row in rows:
            yield row
            output.flush()

    write_csv(output, headings, flushed_rows())


def print_table(headings: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    """Aligned columns that never wrap or cut a path."""
    lines = [[f"{c:.3f}" if isinstance(c, float) else printable(c) for c in row] for row in (headings, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip())


@contextlib.contextmanager
def progress_bar(title: str) -> Iterator[Callable[[int, int], None]]:
    """A callback that draws a bar with the time left, or logs a line now and then to a file."""
    if not sys.stderr.isatty():
        yield _progress_log(title)
        return
    from rich import progress
    from rich.console import Console

    columns = progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeRemainingColumn()
    bar = progress.Progress(title, *columns, "left", console=Console(stderr=True), transient=True)
    task = bar.add_task(title)

    def advance(done: int, total: int) -> None:
        bar.update(task, completed=done, total=total)
        if done:  # a job that has nothing to do shows none
            bar.start()

    try:
        yield advance
    finally:
        bar.stop()


def _progress_log(title: str) -> Callable[[int, int], None]:
    started = logged = time.monotonic()

    def advance(done: int, total: int) -> None:
        nonlocal started, logged
        if not done:
            started = logged = time.monotonic()
        elif time.monotonic() - logged >= _SECONDS_BETWEEN_LOG_LINES:
            logged = time.monotonic()
            say(f"{title} {done:,} of {total:,}, about {(logged - started) * (total / done - 1):.0f} s left")

    return advance
