"""Has workers compare shapes, and remembers what they find."""

import contextlib
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from typing import Any, TypeVar

from shapeseek.describe import relating
from shapeseek.describe.relating import Subject, key_of
from shapeseek.describe.unpacker import Unpacker
from shapeseek.describe.workers import usable_cores
from shapeseek.geometry.comparison import Comparison
from shapeseek.sources.location import Location
from shapeseek.store.answers import Answers

# Raise this when a reader or a rule of `geometry` changes what two files come to.
RULES = 1
# A revision is as large as its query, so a little more than a quick placing finds it.
_REVISION_EFFORT = 3

Given = TypeVar("Given")
Result = TypeVar("Result")


class Judge:
    """Threads may share it. An answer holds for the bytes that were compared, wherever they lie now."""

    def __init__(self, answers: Answers, unpacker: Callable[[], Unpacker]) -> None:
        self.answers, self._unpacker = answers, unpacker

    def compare(self, first: Subject, second: Subject, in_part: bool = True) -> Comparison:
        return self._remembered(
            ("in part" if in_part else "whole", key_of(first), key_of(second)),
            lambda: self.call(relating.compare, first, second, in_part),
        )

    def overlay(self, first: Subject, second: Subject) -> Comparison:
        """Quicker than `compare`, and at true scale only. It never finds two shapes to be one."""
        return self._remembered(
            ("overlaid", key_of(first), key_of(second)),
            lambda: self.call(relating.fit, first, second, _REVISION_EFFORT).comparison,
        )

    def call(self, job: Callable[..., Result], *arguments: Any) -> Result:
        """In a worker, with any members of archives made ready to read."""
        unpacker = self._unpacker()
        with contextlib.ExitStack() as held:
            ready = [
                held.enter_context(unpacker.opened(each)) if isinstance(each, Location) else each
                for each in arguments
            ]
            return unpacker.workers.call(job, *ready)

    def _remembered(self, question: tuple[str, ...], work: Callable[[], Comparison]) -> Comparison:
        if known := self.answers.get(RULES, *question):
            return comparison_from(known)
        found = work()
        self.answers.put(RULES, *question, answer=asdict(found))
        return found


def comparison_from(values: dict[str, Any]) -> Comparison:
    """From JSON, which has made lists of its tuples."""

    def frozen(value: Any) -> Any:
        return tuple(map(frozen, value)) if isinstance(value, list) else value

    return Comparison(**{name: frozen(value) for name, value in values.items()})


def on_every_core(work: Callable[[Given], Result], tasks: Iterable[Given]) -> Sequence[Result]:
    tasks = list(tasks)
    if len(tasks) < 2:
        return list(map(work, tasks))
    pool = ThreadPoolExecutor(usable_cores())
    try:
        return list(pool.map(work, tasks))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
