"""A run's first pass: bring a collection's items and their geometry up to date with its sources."""

import logging
import os
import shutil
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

from shapeseek.describe.describer import Describer
from shapeseek.describe.shelf import Shelf
from shapeseek.errors import JobFault, Unreachable
from shapeseek.formats.kinds import is_unsupported, suffix_of
from shapeseek.ingest.changes import Survey, find_changes, state_of
from shapeseek.ingest.departures import Departures
from shapeseek.ingest.ids import Ids
from shapeseek.ingest.pool import Pass
from shapeseek.ingest.reading import Job, OpenFile, Reading
from shapeseek.ingest.report import Report
from shapeseek.progress import Monitor
from shapeseek.sources.disk import Disk
from shapeseek.store.id_register import Place
from shapeseek.store.reader import Reader
from shapeseek.store.writer import Writer

_log = logging.getLogger(__name__)


class Manner(NamedTuple):
    retry: bool = False
    """Files that failed before are read again."""
    restores: bool = False
    """What the user removed comes back, wherever it is met."""
    is_patient: bool = False
    """A file that may still be downloading is left for later."""


class Indexer:
    """Each thread takes a model through a worker process. Only the calling thread writes."""

    def __init__(
        self,
        reader: Reader,
        describer: Callable[[], Describer],
        shelf: Shelf,
        collection: str,
        surveys: list[Survey],
        report: Report,
        manner: Manner,
    ) -> None:
        self._describer, self._shelf, self._is_patient = describer, shelf, manner.is_patient
        self._reader, self._database, self._writer = reader, reader.database, Writer(reader.database)
        self._collection, self._up, self._report = collection, reader.up_axis(collection), report
        self._scans = [scan for scan, _ in surveys]
        disk = Disk(self._scans)
        again = set(map(os.fsdecode, reader.geometry.unmeasured_files(collection)))
        again.update(file.path for _, files in surveys for file in files if manner.retry and file.has_failed)
        self._changes = changes = find_changes(surveys, disk, self._up, again, report)
        departures = Departures(self._writer.ids, collection, disk, changes, self._members_of)
        self._ids = Ids(reader, collection, departures, report, manner.restores)
        self._members: dict[str, set[str] | None] = {}
        self._scratch = self._database.folder / "scratch" / "archives"
        self._has_new_contents = False

    def run(self, monitor: Monitor) -> None:
        with self._database.transaction(write=True):
            for found in self._changes.new_origins:
                self._writer.files.set_origin(found.path, self._collection, found.origin)
        if self._changes.to_read and not self._read_all(monitor):
            return
        self._drop_deleted()
        if self._changes.to_read or self._report.removed:
            self._writer.prune()
        failures = (failure for failure in self._reader.failures() if failure.path in self._changes.found)
        self._report.failed = list(dict.fromkeys([*self._report.failed, *failures]))

    @cached_property
    def _reading(self) -> Reading:
        return Reading(self._describer(), self._up, self._reader, self._shelf, self._is_patient)

    def _read_all(self, monitor: Monitor) -> bool:
        measuring = Pass[Job](self._database, monitor, "Measuring", len(self._changes.to_read))
        try:
            return measuring.run(
                self._jobs(measuring), self._reading.read, self._commit, self._describer().threads
            )
        finally:
            shutil.rmtree(self._scratch, ignore_errors=True)

    def _jobs(self, measuring: Pass[Job]) -> Iterator[Job]:
        for number, found in enumerate(self._changes.to_read.values()):
            for position, job in enumerate(self._reading.jobs(found, str(self._scratch / str(number)))):
                if position == 0 and job.file.is_listed:
                    measuring.total += job.file.jobs_left - 1
                    self._members[found.path] = set(job.file.members)
                yield job

    def _members_of(self, path: str) -> set[str] | None:
        """An archive is listed before its turn if one of its members turns up elsewhere."""
        if path in self._changes.to_read and path not in self._members:
            file = next(self._reading.jobs(self._changes.to_read[path], str(self._scratch / "early"))).file
            self._members[path] = set(file.members) if file.is_listed else None
            shutil.rmtree(file.scratch, ignore_errors=True)
        return self._members.get(path)

    def _commit(self, job: Job) -> None:
        file = job.file
        if isinstance(job.error, Unreachable | JobFault):
            self._set_aside(job, job.error)
        elif job.location and job.error:
            _log.debug("%s was refused.", job.location.name, exc_info=job.error)
            self._writer.put_failure(self._open(file), job.location.member, str(job.error))
        elif job.location:
            found = file.found
            place = Place(self._open(file), found.path, found.root, job.location.member, found.origin)
            self._put_descriptions(job)
            self._ids.put(place, job.location.format, job.digest)
        file.jobs_left -= 1
        if not file.jobs_left:
            self._close(file, job.companions)

    def _put_descriptions(self, job: Job) -> None:
        if self._reader.content_of(job.digest) is not None:
            if self._reader.geometry.is_wanting(job.digest):
                self._report.measured += 1
                self._database.mark_changed()
        elif not self._has_new_contents and self._describer().is_local:
            self._has_new_contents = True
            self._describer().start_loading()  # the second pass will need it, and it may take a download
        self._writer.put_descriptions(job.digest, job.descriptions)
        self._reading.forget(job.digest)

    def _set_aside(self, job: Job, error: Unreachable | JobFault) -> None:
        """Nothing is known against the file, so what the index has of it stays."""
        job.file.is_whole = False
        if isinstance(error, Unreachable):
            self._report.unreachable.setdefault(job.file.found.path, str(error))
        else:
            self._report.note_fault(job.location.name if job.location else job.file.found.path, error)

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
            self._writer.files.close(key, state, list(companions), file.left_out)
        self._report.count_left_out(file.left_out)
        shutil.rmtree(file.scratch, ignore_errors=True)

    def _drop_deleted(self) -> None:
        """Last, as a deleted file may have moved. It must be gone both before the run and after it."""
        disk = Disk(self._scans)
        gone = [file for file in self._changes.deleted if disk.is_gone(file.path, file.root, file.mount)]
        with self._database.transaction(write=True):
            keys = (
                self._writer.files.key(file.path, self._collection) for file in gone + self._changes.unwanted
            )
            self._report.removed += self._writer.remove(filter(None, keys))
            self._ids.forget_emptied_files(disk)
