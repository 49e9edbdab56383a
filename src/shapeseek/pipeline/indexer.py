"""Bring a collection up to date with its sources, committing each file as it is done."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from shapeseek.errors import ReadError
from shapeseek.pipeline.report import Progress, Report
from shapeseek.pipeline.workers import usable_cores
from shapeseek.sources import Found, Scan, is_gone, stamp_of
from shapeseek.store.catalogue import Catalogue
from shapeseek.store.ledger import KnownFile, Ledger, is_under
from shapeseek.store.records import Description

if TYPE_CHECKING:
    from shapeseek.pipeline.describer import Describer


@dataclass
class _Outcome:
    found: Found
    kind: str
    digest: str = ""
    companions: list[str] = field(default_factory=list)
    descriptions: Sequence[Description] = ()
    """Empty if the store has them already."""
    failure: str | None = None


def file_stamp(found: Found, companions: Sequence[str], up: str) -> str:
    """What must stay the same for a file to need no reading."""
    return f"{found.stamp} {up} {stamp_of(companions) if companions else ''}"


class Indexer:
    """One run. Each thread takes a file through a worker process and the encoder in turn, so each
    keeps exactly one core busy. Only the calling thread writes."""

    def __init__(
        self, catalogue: Catalogue, describer: Callable[[], "Describer"], collection: str, up: str
    ) -> None:
        self._catalogue, self._ledger = catalogue, Ledger(catalogue.database)
        self._describer, self._collection, self._up = describer, collection, up
        self._describing: dict[str, Future[list[Description]]] = {}
        self._lock = threading.Lock()
        self._report = Report()

    def run(self, scans: Sequence[Scan], retry: bool, progress: Progress) -> Report:
        report, known = self._report, self._ledger.known_files(self._collection)
        found = {each.path: each for scan in scans for each in scan.found}
        failed = {path for _, path, _, _ in self._ledger.failed_files(self._collection)}
        again = failed if retry else set()
        changed = [
            each for path, each in found.items() if path in again or self._differs(each, known.get(path))
        ]
        report.unchanged = len(found.keys() - {each.path for each in changed} - failed)
        if changed:
            progress(0, len(changed))
            for done, outcome in enumerate(self._outcomes(changed), start=1):
                self._commit(outcome)
                progress(done, len(changed))
        for scan in scans:
            report.unsupported += scan.unsupported
            report.unreachable |= scan.unreachable
            self._drop_deleted(scan, {path: file for path, file in known.items() if path not in found})
        if changed or report.removed:
            self._ledger.prune()
        report.failed = list(dict.fromkeys(f for f in self._catalogue.failures() if f.path in found))
        return report

    def _differs(self, found: Found, known: KnownFile | None) -> bool:
        return known is None or known.stamp != file_stamp(found, known.companions, self._up)

    def _outcomes(self, changed: Iterable[Found]) -> Iterator[_Outcome]:
        """Outcomes as they finish. Few are in hand at once, so memory stays flat."""
        describer, threads = self._describer(), usable_cores()
        pool = ThreadPoolExecutor(threads)
        running: set[Future[_Outcome]] = set()
        try:
            for found in changed:
                running.add(pool.submit(self._read, describer, found))
                if len(running) >= 3 * threads:
                    finished, running = wait(running, return_when=FIRST_COMPLETED)
                    yield from (future.result() for future in finished)
            while running:
                finished, running = wait(running, return_when=FIRST_COMPLETED)
                yield from (future.result() for future in finished)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def _read(self, describer: "Describer", found: Found) -> _Outcome:
        from shapeseek.pipeline.describe import Location

        location = Location(found.path, found.root, found.pictures, self._up)
        outcome = _Outcome(found, location.format)
        try:
            outcome.digest, outcome.companions = describer.digest(location)
            outcome.descriptions = self._once(outcome.digest, lambda: describer.describe(location))
        except ReadError as error:
            outcome.failure = str(error)
        return outcome

    def _once(self, digest: str, describe: Callable[[], list[Description]]) -> list[Description]:
        """Describe a content unless the store has it or another thread is at it."""
        mine: Future[list[Description]] = Future()
        with self._lock:
            if self._catalogue.content_of(digest) is not None:
                return []
            shared = self._describing.setdefault(digest, mine)
        if shared is mine:
            try:
                mine.set_result(describe())
            except Exception as error:
                mine.set_exception(error)
        return shared.result()

    def _commit(self, outcome: _Outcome) -> None:
        ledger, found, report = self._ledger, outcome.found, self._report
        with self._catalogue.database.transaction(write=True):
            file = ledger.open_file(self._collection, found.path, found.root, found.mount)
            if outcome.failure:
                ledger.put_failure(file, "", outcome.failure)
            else:
                report.encoded += self._catalogue.content_of(outcome.digest) is None
                ledger.put_descriptions(outcome.digest, outcome.descriptions)
                change = ledger.put_items(file, "", outcome.kind, outcome.digest, is_gone)
                setattr(report, change, getattr(report, change) + 1)
            ledger.close_file(file, file_stamp(found, outcome.companions, self._up), outcome.companions, [""])
        with self._lock:
            self._describing.pop(outcome.digest, None)

    def _drop_deleted(self, scan: Scan, unseen: dict[str, KnownFile]) -> None:
        """Remove files that the scan should have met, unless their absence may be a drive's."""
        missing = {path: file for path, file in unseen.items() if is_under(path, scan.source)}
        if missing and not scan.found:
            self._report.unreachable[scan.source] = "it holds no models now; is its drive mounted?"
            return
        deleted = []
        for path, file in missing.items():
            if any(is_under(path, place) for place in scan.unreachable):
                continue
            if is_gone(path, file.mount):
                deleted.append(file.key)
            elif not os.path.ismount(file.mount):
                self._report.unreachable[file.mount] = "the drive is not mounted"
        if deleted:
            self._report.removed += self._ledger.remove(deleted)
