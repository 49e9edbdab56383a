"""Bring a collection up to date with its sources, committing each model as it is done."""

import os
import shutil
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field, replace

from shapeseek.describe.describer import Describer
from shapeseek.describe.location import Location
from shapeseek.errors import ReadError
from shapeseek.formats.kinds import ARCHIVE_SUFFIXES, readable_suffixes, suffix_of
from shapeseek.ingest.report import Report
from shapeseek.paths import is_under
from shapeseek.progress import Progress
from shapeseek.sources import Found, Scan, is_gone, stamp_of
from shapeseek.sources.archives import Listing, list_archive
from shapeseek.store.reader import Reader
from shapeseek.store.records import Description
from shapeseek.store.writer import KnownFile, Writer


@dataclass
class _File:
    """A file that is being read. An archive stays open until its last member is committed."""

    found: Found
    scratch: str
    members: list[str] = field(default_factory=lambda: [""])
    unsupported: Counter[str] = field(default_factory=Counter)
    committed: int = 0


@dataclass
class _Job:
    """One model or photo set, on its way to the store."""

    file: _File
    location: Location
    failure: str | None = None
    digest: str = ""
    companions: list[str] = field(default_factory=list)
    descriptions: Sequence[Description] = ()
    """Empty if the store has them already."""


class Indexer:
    """One run. Each thread takes a model through a worker process and the encoder in turn, so each
    keeps exactly one core busy. Only the calling thread writes."""

    def __init__(
        self,
        reader: Reader,
        describer: Callable[[], "Describer"],
        collection: str,
        report: Report | None = None,
    ) -> None:
        self._reader, self._writer = reader, Writer(reader.database)
        self._describer, self._collection, self._up = describer, collection, reader.up_axis(collection)
        self._scratch = reader.database.folder / "scratch"
        self._describing: dict[str, Future[list[Description]]] = {}
        self._lock = threading.Lock()
        self._report, self._total = report or Report(), 0

    def run(self, scans: Sequence[Scan], retry: bool, progress: Progress) -> Report:
        report, known = self._report, self._writer.known_files(self._collection)
        found = {each.path: each for scan in scans for each in scan.found}
        again = {path for path, _ in self._writer.failed_files(self._collection)} if retry else set()
        changed = []
        for path, each in found.items():
            if (
                (file := known.get(path))
                and path not in again
                and file.stamp == self._stamp(each, file.companions)
            ):
                report.unchanged += file.models
                report.unsupported.update(file.unsupported)
            else:
                changed.append(each)
        if changed:
            self._index(changed, progress)
        for scan in scans:
            report.unsupported += scan.unsupported
            report.unreachable |= scan.unreachable
            self._drop_deleted(scan, {path: file for path, file in known.items() if path not in found})
        if changed or report.removed:
            self._writer.prune()
        report.failed = list(dict.fromkeys(f for f in self._reader.failures() if f.path in found))
        return report

    def _stamp(self, found: Found, companions: Sequence[str]) -> str:
        """What must stay the same for a file to need no reading. A new extra reopens archives."""
        readers = len(readable_suffixes()) if suffix_of(found.path) in ARCHIVE_SUFFIXES else ""
        return f"{found.stamp} {self._up} {readers} {stamp_of(companions) if companions else ''}"

    def _index(self, changed: list[Found], progress: Progress) -> None:
        """Few jobs are in hand at once, so memory stays flat."""
        describer, done, self._total = self._describer(), 0, len(changed)
        pool, jobs = ThreadPoolExecutor(describer.threads), self._jobs(describer, changed)
        running: set[Future[_Job]] = set()
        try:
            progress(done, self._total)
            while True:
                while len(running) < 3 * describer.threads and (job := next(jobs, None)):
                    running.add(pool.submit(self._read, describer, job))
                if not running:
                    break
                finished, running = wait(running, return_when=FIRST_COMPLETED)
                for future in finished:
                    self._commit(future.result(), done := done + 1)
                    progress(done, self._total)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            shutil.rmtree(self._scratch, ignore_errors=True)

    def _jobs(self, describer: "Describer", changed: list[Found]) -> Iterator[_Job]:
        for number, found in enumerate(changed):
            file, whole = (
                _File(found, str(self._scratch / str(number))),
                Location(found.path, found.root, found.pictures, self._up),
            )
            if found.pictures or whole.suffix not in ARCHIVE_SUFFIXES:
                yield _Job(file, whole)
                continue
            try:
                listing = describer.workers.call(list_archive, found.path, file.scratch, patient=True)
            except ReadError as error:
                listing = Listing(failures={"": str(error)})
            file.members, file.unsupported = [*listing.models, *listing.failures], listing.unsupported
            self._total += len(file.members) - 1
            if not file.members:
                file.unsupported = file.unsupported or Counter({f"{whole.suffix} without models": 1})
                self._close(file, [])
            for member in file.members:
                location = replace(whole, member=member, entry=listing.models.get(member))
                yield _Job(file, location, listing.failures.get(member))

    def _read(self, describer: "Describer", job: _Job) -> _Job:
        try:
            if not job.failure:
                job.digest, job.companions = describer.digest(job.location)
                job.descriptions = self._once(job.digest, lambda: describer.describe(job.location))
        except ReadError as error:
            job.failure = str(error)
        return job

    def _once(self, digest: str, describe: Callable[[], list[Description]]) -> list[Description]:
        """Describe a content unless the store has it or another thread is at it."""
        mine: Future[list[Description]] = Future()
        with self._lock:
            if self._reader.content_of(digest) is not None:
                return []
            shared = self._describing.setdefault(digest, mine)
        if shared is mine:
            try:
                mine.set_result(describe())
            except Exception as error:
                mine.set_exception(error)
        return shared.result()

    def _commit(self, job: _Job, done: int) -> None:
        writer, report, member = self._writer, self._report, job.location.member
        with self._reader.database.transaction(write=True):
            self._reader.database.set_setting(
                "progress", f"{done} {self._total}" if done < self._total else ""
            )
            key = self._open(job.file.found)
            if job.failure:
                writer.put_failure(key, member, job.failure)
            else:
                report.encoded += self._reader.content_of(job.digest) is None
                writer.put_descriptions(job.digest, job.descriptions)
                change = writer.put_items(key, member, job.location.format, job.digest, is_gone)
                setattr(report, change, getattr(report, change) + 1)
            job.file.committed += 1
            if job.file.committed == len(job.file.members):
                self._close(job.file, job.companions)
        with self._lock:
            self._describing.pop(job.digest, None)

    def _open(self, found: Found) -> int:
        return self._writer.open_file(self._collection, found.path, found.root, found.mount)

    def _close(self, file: _File, companions: list[str]) -> None:
        stamp = self._stamp(file.found, companions)
        self._report.removed += self._writer.close_file(
            self._open(file.found), stamp, companions, file.members, file.unsupported
        )
        self._report.unsupported += file.unsupported
        shutil.rmtree(file.scratch, ignore_errors=True)

    def _drop_deleted(self, scan: Scan, unseen: dict[str, KnownFile]) -> None:
        """Remove files that the scan should have met, unless their absence may be a drive's."""
        missing = {path: file for path, file in unseen.items() if is_under(path, scan.source)}
        if missing and not scan.found:
            self._report.unreachable.setdefault(
                scan.source, "it holds no models now; its drive may not be mounted"
            )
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
            self._report.removed += self._writer.remove(deleted)
