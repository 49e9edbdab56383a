"""A bar for each stage of a long job, on standard error."""

import contextlib
from collections.abc import Iterator
from typing import Any

from shapeseek.cli.output import progress_bar
from shapeseek.progress import Progress, no_progress


class Stages:
    def __init__(self) -> None:
        self._bar = contextlib.ExitStack()
        self._advance: Progress = no_progress

    @property
    def callbacks(self) -> dict[str, Any]:
        """As keywords for the methods of `Index` that index."""
        return {"progress": lambda done, total: self._advance(done, total), "on_stage": self._begin}

    def end(self) -> None:
        self._bar.close()

    def _begin(self, title: str) -> None:
        self.end()
        self._advance = self._bar.enter_context(progress_bar(title))


@contextlib.contextmanager
def stages() -> Iterator[Stages]:
    shown = Stages()
    try:
        yield shown
    finally:
        shown.end()
