"""Has workers compare shapes, and remembers what they find."""

import contextlib
import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from typing import Any

from shapeseek.describe import relating
from shapeseek.describe.relating import Subject, key_of
from shapeseek.describe.unpacker import Unpacker
from shapeseek.describe.workers import usable_cores
from shapeseek.errors import JobFault, ReadError
from shapeseek.geometry.comparison import UNRELATED, Comparison
from shapeseek.sources.location import Location
from shapeseek.store.answers import Answers

# Raise this when a reader or a rule of `geometry` changes what two files come to.
RULES = 3
# A revision is as large as its query, so a little more than a quick placing finds it.
_REVISION_EFFORT = 3
_log = logging.getLogger(__name__)


class Judge:
    """Threads may share it. An answer holds for the bytes that were compared, wherever they lie now."""

    def __init__(self, answers: Answers, unpacker: Callable[[], Unpacker]) -> None:
        self.answers, self._unpacker = answers, unpacker

    def compare(self, first: Subject, second: Subject, in_part: bool = True) -> Comparison:
        return self._known(first, second, in_part) or self._kept(
            first, second, in_part, self.call(relating.compare, first, second, in_part)
        )

    def compare_wholes(self, first: Subject, others: Mapping[int, Subject]) -> dict[int, Comparison | str]:
        """On every core. Where a file cannot be read, the cause stands in for the comparison."""

        def compared(second: Subject) -> Comparison | str:
            try:
                return self.compare(first, second, in_part=False)
            except (ReadError, JobFault) as error:
                return str(error)

        return self._each(first, others, False, compared)

    def overlay(self, first: Subject, others: Mapping[int, Subject]) -> dict[int, Comparison]:
        """Quicker than `compare`, and at true scale only. It never finds two shapes to be one."""

        def overlaid(second: Subject) -> Comparison:
            try:
                found = self.call(relating.fit, first, second, _REVISION_EFFORT).comparison
            except (ReadError, JobFault) as error:  # one candidate must not cost the search
                _log.error("shapeseek went wrong at a likely revision: %s", error, exc_info=error)
                return UNRELATED
            return self._kept(first, second, "overlaid", found)

        return self._each(first, others, "overlaid", overlaid)

    def call[Result](self, job: Callable[..., Result], *arguments: Any) -> Result:
        """In a worker, with any members of archives made ready to read."""
        unpacker = self._unpacker()
        with contextlib.ExitStack() as held:
            ready = [
                held.enter_context(unpacker.opened(each)) if isinstance(each, Location) else each
                for each in arguments
            ]
            return unpacker.workers.call(job, *ready)

    def _each[Result](
        self, first: Subject, others: Mapping[int, Subject], way: object, work: Callable[[Subject], Result]
    ) -> dict[int, Comparison | Result]:
        """Threads are started only for what is not known."""
        known = {key: self._known(first, second, way) for key, second in others.items()}
        unknown = {key: others[key] for key, found in known.items() if found is None}
        fresh = dict(zip(unknown, on_every_core(work, unknown.values()), strict=True))
        return {key: found or fresh[key] for key, found in known.items()}

    def _known(self, first: Subject, second: Subject, way: object) -> Comparison | None:
        known = self.answers.get(RULES, way, key_of(first), key_of(second))
        return comparison_from(known) if known else None

    def _kept(self, first: Subject, second: Subject, way: object, found: Comparison) -> Comparison:
        self.answers.put(RULES, way, key_of(first), key_of(second), answer=asdict(found))
        return found


def comparison_from(values: dict[str, Any]) -> Comparison:
    """From JSON, which has made lists of its tuples."""

    def frozen(value: Any) -> Any:
        return tuple(map(frozen, value)) if isinstance(value, list) else value

    return Comparison(**{name: frozen(value) for name, value in values.items()})


def on_every_core[Given, Result](work: Callable[[Given], Result], tasks: Iterable[Given]) -> Sequence[Result]:
    tasks = list(tasks)
    if len(tasks) < 2:
        return list(map(work, tasks))
    pool = ThreadPoolExecutor(usable_cores())
    try:
        return list(pool.map(work, tasks))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
