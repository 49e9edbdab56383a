"""Keeping an index current for as long as a process runs."""

import contextlib
import logging
import math
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from shapeseek.describe.setup import Setup
from shapeseek.errors import Busy, EncoderError, StoreError
from shapeseek.formats.files import CHANGED
from shapeseek.ingest.indexer import Manner
from shapeseek.ingest.inheriting import inherit_sources
from shapeseek.ingest.library import Library
from shapeseek.ingest.places import Place, outermost, places_after
from shapeseek.ingest.reading import ARRIVING_SECONDS, STILL_ARRIVING
from shapeseek.ingest.report import Report
from shapeseek.ingest.run import Run
from shapeseek.ingest.timetable import Timetable
from shapeseek.progress import Monitor
from shapeseek.sources.events import Events
from shapeseek.sources.passing_over import Rules
from shapeseek.store.drives import is_on_network
from shapeseek.store.files import Files
from shapeseek.store.reader import Reader
from shapeseek.store.sources import Source

_TICK_SECONDS, _GRACE_SECONDS, _RETRY_SECONDS = 0.2, 20, 60
_NOTHING = "no token of the sources"
_log = logging.getLogger(__name__)


class Watcher:
    """It is the index's writer only while there is work, so other commands can write in between."""

    def __init__(
        self,
        reader: Reader,
        setup: Setup,
        learn: Callable[[], None],
        choose: Callable[[Library], list[Source]],
    ) -> None:
        """``choose`` says which sources to watch. It is asked again whenever they change."""
        self._reader, self._setup, self._learn, self._choose = reader, setup, learn, choose
        self._run, self._events = Run(reader, setup), Events(str(reader.database.folder))
        self._library, self._timetable = Library(reader), Timetable()
        self._sources: set[Source] = set()
        self._heard: set[Source] = set()
        """Those of them whose changes the system reports."""
        self._folders: set[str] = set()
        self._arranged_for: str | None = _NOTHING
        self._places: list[Place] = []
        self._looks_due = 0.0
        self._said: set[str] = set()

    def run(self, stop: threading.Event, monitor: Monitor, on_report: Callable[[Report], None]) -> None:
        monitor, is_first = replace(monitor, should_stop=stop.is_set), True
        with contextlib.closing(self._events):
            while not stop.is_set():
                if not self._has_news() and time.monotonic() < self._looks_due:
                    stop.wait(_TICK_SECONDS)
                    continue
                try:
                    with self._reader.database.sole_writer():
                        report = self._work(monitor)
                except Busy:
                    self._say_once("Another process is writing to the index. Changes wait for it.")
                    continue
                except StoreError as error:
                    if is_first:
                        raise
                    self._say_once(str(error))
                    stop.wait(_RETRY_SECONDS)
                    continue
                if self._has_new_trouble(report) or report.has_changes or is_first:
                    on_report(report)
                if is_first and not stop.is_set():
                    self._setup.describer().start_a_worker()  # so that the first new file does not wait
                is_first = False

    def _has_news(self, grace: float = 0) -> bool:
        if paths := self._events.settled():
            if any(path in self._folders for path in paths):  # one that was replaced is no longer watched
                self._arranged_for = _NOTHING
            places = places_after(paths, self._library, Files(self._reader.database))
            self._places += [(source, path) for source, path in places if source in self._sources]
        return bool(self._places or self._timetable.due(grace)) or self._needs_arranging()

    def _needs_arranging(self) -> bool:
        has_other_sources = self._reader.sources.token != self._arranged_for
        return has_other_sources or self._events.has_broken_off or self._timetable.has_one_returned()

    def _work(self, monitor: Monitor) -> Report:
        started, spent, report = time.monotonic(), time.thread_time(), Report()
        self._library = Library(self._reader)
        if self._needs_arranging() or not self._listens_anew():
            report.unreachable |= self._arrange()
        places, away = self._due_places(), self._library.missing_with_files()
        scans = (
            self._run.survey(self._library, places, report, monitor, Manner(is_patient=True))
            if places
            else {}
        )
        self._places = []
        if report.moved:
            self._library.forget_vanished(away, but=self._sources)
        self._look_again_later(report)
        idle = time.thread_time() - spent, time.monotonic() - started
        self._timetable.note_scans(scans, None if report.has_changes else idle)
        if report.has_changes or time.monotonic() >= self._looks_due:
            self._encode(report, monitor)
        return replace(report, seconds=time.monotonic() - started)

    def _due_places(self) -> list[Place]:
        wholes = [(source, source.path) for source in sorted(self._timetable.due())]
        return outermost([*wholes, *(place for place in self._places if place[0] in self._sources)])

    def _arrange(self) -> dict[str, str]:
        """Returns the folders of an earlier version's index that cannot be looked at, with the cause."""
        waiting = inherit_sources(self._reader, self._library)
        self._sources, self._arranged_for = set(self._choose(self._library)), self._reader.sources.token
        folders = {source: Rules.plain(source.path).root for source in self._sources}
        self._folders = {folder for source, folder in folders.items() if folder == source.path}
        on_network = {folder: is_on_network(Path(folder)) for folder in set(folders.values())}
        self._heard = {source for source, folder in folders.items() if not on_network[folder]}
        self._events.listen_to([source.path for source in self._heard])
        if self._events.is_deaf:
            self._heard = set()
        self._timetable.arrange(self._sources, self._sources - self._heard, waiting)
        return waiting

    def _listens_anew(self) -> bool:
        """Before each scan of all, as a drive that was unplugged is no longer watched. False if refused."""
        if self._heard and self._heard <= self._timetable.due():
            self._events.listen_to([source.path for source in self._heard])
            return not self._events.is_deaf
        return True

    def _encode(self, report: Report, monitor: Monitor) -> None:
        """It gives way to new files, as a large library takes hours."""

        def should_stop() -> bool:
            return monitor.should_stop() or self._has_news(_GRACE_SECONDS)

        places, self._looks_due = {(source.collection, source.path) for source in self._sources}, 0
        try:
            if not self._run.encode(places, report, replace(monitor, should_stop=should_stop)):
                return
            self._run.close()
        except EncoderError as error:
            self._say_once(f"{error} Names and geometry are kept current meanwhile.")
        is_lacking = self._reader.looks.count_lacking() or self._setup.upgrading_to()
        self._looks_due = time.monotonic() + _RETRY_SECONDS if is_lacking else math.inf
        self._learn()

    def _look_again_later(self, report: Report) -> None:
        """Further writing is an event of its own, so this is for a file that stays as it is."""
        for path, cause in list(report.unreachable.items()):
            if cause in {STILL_ARRIVING, CHANGED}:
                self._events.remind(path, ARRIVING_SECONDS if cause == STILL_ARRIVING else 2)
                del report.unreachable[path]

    def _has_new_trouble(self, report: Report) -> bool:
        troubles = {f"{path}: {cause}" for path, cause in (report.unreachable | report.faults).items()}
        troubles.update(f"{failure.location}: {failure.cause}" for failure in report.failed)
        is_new = not troubles <= self._said
        self._said |= troubles
        return is_new

    def _say_once(self, message: str) -> None:
        if message not in self._said:
            _log.warning("%s", message)
        self._said.add(message)
