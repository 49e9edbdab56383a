"""A run's second pass: give their looks to the contents that lack them."""

import contextlib
from collections.abc import Callable, Iterator
from concurrent.futures import wait
from dataclasses import dataclass, field

from shapeseek.describe.describer import Describer
from shapeseek.describe.locator import Locator
from shapeseek.describe.shelf import Shelf
from shapeseek.errors import JobFault, ReadError, Unreachable
from shapeseek.ingest.pool import Pass
from shapeseek.ingest.report import Report
from shapeseek.paths import upwards
from shapeseek.progress import Monitor
from shapeseek.store.looks import ENCODER_TROUBLE
from shapeseek.store.reader import Reader
from shapeseek.store.records import Failure, Item, Looks
from shapeseek.store.writer import Writer

_MOST_COPIES_TRIED = 8


@dataclass
class _Job:
    """The bytes of one file, wherever they lie."""

    digest: str
    path: str
    lacking: dict[int, int]
    """The content of each part."""
    looks: dict[int, Looks] = field(default_factory=dict)
    error: ReadError | JobFault | None = None


class Encoding:
    """Each thread takes a model through a worker process and the encoder in turn, so each keeps exactly
    one core busy. Only the calling thread writes."""

    def __init__(self, reader: Reader, shelf: Shelf, report: Report, upgrading: bool = False) -> None:
        self._reader, self._shelf, self._report, self._upgrading = reader, shelf, report, upgrading
        self._locator = Locator(reader)

    def work_in(self, places: set[tuple[str, str]]) -> dict[str, str]:
        """A path for each digest that lacks looks at or below some (collection, path), and is in reach."""
        work: dict[str, str] = {}
        for digest, collection, path in self._reader.looks.files_lacking(self._upgrading):
            above = list(upwards(path))
            is_wanted = any((collection, place) in places for place in above)
            if is_wanted and self._report.unreachable.keys().isdisjoint(above):
                work.setdefault(digest, path)
        return work

    def run(self, work: dict[str, str], describer: Describer, monitor: Monitor) -> bool:
        """Returns whether it reached the end."""
        if describer.is_local and not self._has_loaded(describer, monitor.should_stop):
            return False
        stage = "Upgrading" if self._upgrading else "Encoding"
        return Pass[_Job](self._reader.database, monitor, stage, len(work)).run(
            self._jobs(work), lambda job: self._look(job, describer), self._commit, describer.threads
        )

    def _jobs(self, work: dict[str, str]) -> Iterator[_Job]:
        for digest, path in work.items():
            yield _Job(digest, path, self._reader.looks.parts_lacking(digest, self._upgrading))

    def _look(self, job: _Job, describer: Describer) -> _Job:
        """A part that cannot be drawn alone has no signature, and takes the whole's vectors."""
        drawn = self._reader.signatures_of(job.lacking.values())
        parts = sorted({part if content in drawn else 0 for part, content in job.lacking.items()})
        try:
            slot = self._shelf.holding(job.digest)
            job.looks = describer.look_on_shelf(slot, parts) if slot else {}
            job.looks = job.looks or self._from_any_copy(job, parts, describer)
        except (ReadError, JobFault) as error:
            job.error = error
        return job

    def _from_any_copy(self, job: _Job, parts: list[int], describer: Describer) -> dict[int, Looks]:
        entries = self._reader.items(contents=self._reader.contents_with(job.digest).values())
        copies = {item.location: item for _, item in entries}
        first, *others = sorted(copies.values(), key=lambda item: item.path != job.path)

        def look(item: Item) -> dict[int, Looks]:
            return describer.look(self._locator.expecting(self._locator.locate(item), job.digest), parts)

        try:
            return look(first)
        except Unreachable:
            for item in others[:_MOST_COPIES_TRIED]:
                with contextlib.suppress(Unreachable):
                    return look(item)
            raise

    def _commit(self, job: _Job) -> None:
        self._shelf.clear(job.digest)
        if isinstance(job.error, JobFault):
            self._report.note_fault(job.path, job.error)
        elif job.error and not (isinstance(job.error, Unreachable) or self._upgrading):
            self._fail(job.digest, str(job.error))
        elif job.error:
            self._report.unreachable.setdefault(job.path, f"its looks could not be made: {job.error}")
        else:
            self._report.encoded += 0 in job.lacking
            for part, content in job.lacking.items():
                looks = job.looks.get(part) or job.looks[0]._replace(facts={})
                self._reader.looks.put(content, looks, self._upgrading)

    def _fail(self, digest: str, cause: str) -> None:
        """Its bytes are at fault, as when drawing it takes too long. Trying again each run would not help."""
        writer = Writer(self._reader.database)
        for _, item in list(self._reader.items(contents=self._reader.contents_with(digest).values())):
            if item.path and (file := writer.files.key(item.path, item.collection)):
                writer.put_failure(file, item.member, cause)
                self._report.failed = list(
                    dict.fromkeys([*self._report.failed, Failure(item.path, item.member, cause)])
                )
        writer.prune()

    def _has_loaded(self, describer: Describer, should_stop: Callable[[], bool]) -> bool:
        """A download may take long, and other work should not wait for it. Searches tell of a failure."""
        loading = describer.start_loading()
        while wait([loading], 0.2).not_done:
            if should_stop():
                return False
        if not self._upgrading:
            self._reader.database.set_setting(ENCODER_TROUBLE, str(loading.exception() or ""))
        loading.result()
        return True
