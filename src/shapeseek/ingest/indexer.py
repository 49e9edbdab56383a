"""Bring a collection up to date with its sources, committing each model as it is done."""

import logging
import os
import shutil
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from functools import cached_property

from shapeseek.describe.describer import Describer
from shapeseek.errors import JobFault, Unreachable
from shapeseek.formats.kinds import is_unsupported, suffix_of
from shapeseek.ingest.changes import Survey, find_changes, state_of
from shapeseek.ingest.departures import Departures
from shapeseek.ingest.ids import Ids
from shapeseek.ingest.reading import Job, OpenFile, Reading
from shapeseek.ingest.report import Report
from shapeseek.progress import Progress
from shapeseek.sources.disk import Disk
from shapeseek.store.id_register import Place
from shapeseek.store.reader import Reader
from shapeseek.store.writer import Writer

_log = logging.getLogger(__name__)


class Indexer:
    """One run. Each thread takes a model through a worker process and the encoder in turn, so each
    keeps exactly one core busy. Only the calling thread writes."""

    def __init__(
        self,
        reader: Reader,
        describer: Callable[[], Describer],
        collection: str,
        surveys: list[Survey],
        retry: bool,
        report: Report,
    ) -> None:
        self._describer = describer
        self._reader, self._database, self._writer = reader, reader.database, Writer(reader.database)
        self._collection, self._up, self._report = collection, reader.up_axis(collection), report
        self._scans = [scan for scan, _ in surveys]
        disk = Disk(self._scans)
        again = set(map(os.fsdecode, reader.geometry.unmeasured_files(collection)))
        again.update(file.path for _, files in surveys for file in files if retry and file.has_failed)
        self._changes = changes = find_changes(surveys, disk, self._up, again, report)
        departures = Departures(self._writer.ids, collection, disk, changes, self._members_of)
        self._ids = Ids(reader, collection, departures, report)
        self._members: dict[str, set[str] | None] = {}
        self._scratch = self._database.folder / "scratch"
        self._total, self._logged_faults = len(changes.to_read), set[str]()

    def run(self, progress: Progress) -> None:
        with self._database.transaction(write=True):
            for found in self._changes.new_origins:
                self._writer.files.set_origin(found.path, self._collection, found.origin)
        if self._changes.to_read:
            self._read_all(progress)
        self._drop_deleted()
        if self._changes.to_read or self._report.removed:
            self._writer.prune()
        failures = (failure for failure in self._reader.failures() if failure.path in self._changes.found)
        self._report.failed = list(dict.fromkeys(failures))

    @cached_property
    def _reading(self) -> Reading:
        return Reading(self._describer(), self._up, self._reader)

    def _read_all(self, progress: Progress) -> None:
        """Few jobs are in hand at once, so memory stays flat."""
        reading, threads = self._reading, self._describer().threads
        pool, jobs, done = ThreadPoolExecutor(threads), self._jobs(), 0
        running: set[Future[Job]] = set()
        try:
            progress(done, self._total)
            while True:
                while len(running) < 3 * threads and (job := next(jobs, None)):
                    running.add(pool.submit(reading.read, job))
                if not running:
                    break
                finished, running = wait(running, return_when=FIRST_COMPLETED)
                for future in finished:
                    job, done = future.result(), done + 1
                    self._commit(job, done)
                    reading.forget(job.digest)
                    progress(done, self._total)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            shutil.rmtree(self._scratch, ignore_errors=True)

    def _jobs(self) -> Iterator[Job]:
        for number, found in enumerate(self._changes.to_read.values()):
            for position, job in enumerate(self._reading.jobs(found, str(self._scratch / str(number)))):
                if position == 0 and job.file.is_listed:
                    self._total += job.file.jobs_left - 1
                    self._members[found.path] = set(job.file.members)
                yield job

    def _members_of(self, path: str) -> set[str] | None:
        """An archive is listed before its turn if one of its members turns up elsewhere."""
        if path in self._changes.to_read and path not in self._members:
            file = next(self._reading.jobs(self._changes.to_read[path], str(self._scratch / "early"))).file
            self._members[path] = set(file.members) if file.is_listed else None
            shutil.rmtree(file.scratch, ignore_errors=True)
        return self._members.get(path)

    def _commit(self, job: Job, done: int) -> None:
        file = job.file
        with self._database.transaction(write=True):
            self._database.set_setting("progress", f"{done} {self._total}" if done < self._total else "")
            if isinstance(job.error, Unreachable | JobFault):
                self._set_aside(job)
            elif job.location:
                found, member = file.found, job.location.member
                key = self._open(file)
                if job.error:
                    _log.debug("%s was refused.", job.location.name, exc_info=job.error)
                    self._writer.put_failure(key, member, str(job.error))
                else:
                    is_new = self._reader.content_of(job.digest) is None
                    self._report.encoded += is_new
                    if not is_new and self._reader.geometry.is_wanting(job.digest):
                        self._report.measured += 1
                        self._database.mark_changed()
                    self._writer.put_descriptions(job.digest, job.descriptions)
                    place = Place(key, found.path, found.root, member, found.origin)
                    self._ids.put(place, job.location.format, job.digest)
            file.jobs_left -= 1
            if not file.jobs_left:
                self._close(file, job.companions)

    def _set_aside(self, job: Job) -> None:
        """Nothing is known against the file, so what the index has of it stays."""
        job.file.is_whole, cause = False, str(job.error)
        if isinstance(job.error, Unreachable):
            self._report.unreachable.setdefault(job.file.found.path, cause)
            return
        name = job.location.name if job.location else job.file.found.path
        self._report.faults[name] = cause
        level = logging.DEBUG if cause in self._logged_faults else logging.ERROR
        _log.log(level, "shapeseek went wrong at %s: %s", name, cause, exc_info=job.error)
        self._logged_faults.add(cause)

    def _open(self, file: OpenFile) -> int:
        found = file.found
        return self._writer.files.open(self._collection, found.path, found.root, found.mount, self._up)

    def _close(self, file: OpenFile, companions: dict[str, str]) -> None:
        if file.is_whole:
            key = self._open(file)
            # Members that only a missing extra could read stay, as loose files of their kind do.
            unread = [name for name in self._writer.files.members(key) if is_unsupported(suffix_of(name))]
            self._report.removed += self._writer.keep_members(
                key, [*file.members, *unread], keep_places=not file.is_listed
            )
            state = state_of(file.found, self._up, companions)
            self._writer.files.close(key, state, list(companions), file.unsupported)
        self._report.unsupported += file.unsupported
        shutil.rmtree(file.scratch, ignore_errors=True)

    def _drop_deleted(self) -> None:
        """Last, as a deleted file may have moved. It must be gone both before the run and after it."""
        disk = Disk(self._scans)
        gone = [file for file in self._changes.deleted if disk.is_gone(file.path, file.root, file.mount)]
        with self._database.transaction(write=True):
            keys = (self._writer.files.key(file.path, self._collection) for file in gone)
            self._report.removed += self._writer.remove(filter(None, keys))
            self._ids.forget_emptied_files(disk)
