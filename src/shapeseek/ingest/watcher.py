"""Keeping an index current for as long as a process runs."""

import contextlib
import logging
import os
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from shapeseek.describe.setup import Setup
from shapeseek.errors import Busy, EncoderError, StoreError
from shapeseek.formats.files import CHANGED
from shapeseek.formats.kinds import ARCHIVE_SUFFIXES, PICTURE_SUFFIXES, readable_suffixes, suffix_of
from shapeseek.ingest.inheriting import inherit_sources
from shapeseek.ingest.library import Library
from shapeseek.ingest.reading import ARRIVING_SECONDS, STILL_ARRIVING
from shapeseek.ingest.report import Report
from shapeseek.ingest.run import Run
from shapeseek.paths import passes_a_link, upwards
from shapeseek.progress import Monitor
from shapeseek.sources.events import Events
from shapeseek.sources.passing_over import Rules
from shapeseek.store.drives import is_on_network
from shapeseek.store.files import Files
from shapeseek.store.reader import Reader
from shapeseek.store.sources import Source

_TICK_SECONDS, _GRACE_SECONDS, _RETRY_SECONDS = 0.2, 20, 60
# Whole scans catch what no event tells. They are spaced to take this share of a core at most.
_SHARE_OF_A_CORE = 1 / 200
_LEAST_SECONDS = {True: 2, False: 30}
"""Between two of them, by whether they are all there is to go by."""
_SECONDS_A_FILE = 40e-6
_log = logging.getLogger(__name__)

_Places = list[tuple[Source, str]]


@dataclass
class _Timer:
    due: float = 0
    cost: float = 0
    """The processor's time for a scan that found nothing new."""


class Watcher:
    """It is the index's writer only while there is work, so other commands can write in between."""

    def __init__(
        self,
        reader: Reader,
        setup: Setup,
        learn: Callable[[], None],
        named: list[Source],
        collection: str | None,
    ) -> None:
        """With no ``named`` sources it watches all, or a collection's; those that are added later too."""
        self._reader, self._database, self._files = reader, reader.database, Files(reader.database)
        self._setup, self._learn, self._named, self._collection = setup, learn, named, collection
        self._run, self._events = Run(reader, setup), Events(str(reader.database.folder))
        self._library, self._token = Library(reader), reader.sources.token
        self._sources: dict[Source, bool] = {}
        """Whether each is silent: missing, or where the system reports no changes."""
        self._timers = {True: _Timer(), False: _Timer()}
        self._places: _Places = []
        self._looks_due = self._paused_until = 0.0
        self._said: set[str] = set()

    def run(self, stop: threading.Event, monitor: Monitor, on_report: Callable[[Report], None]) -> None:
        is_first = True
        with contextlib.closing(self._events):
            while not stop.is_set():
                now = time.monotonic()
                if now < self._paused_until or not (self._has_news() or now >= self._looks_due):
                    stop.wait(_TICK_SECONDS)
                    continue
                try:
                    with self._database.sole_writer():
                        self._work(replace(monitor, should_stop=stop.is_set), on_report, is_first)
                    is_first = False
                except Busy:
                    self._say_once("Another process is writing to the index. Changes wait for it.", 0)
                except StoreError as error:
                    if is_first:
                        raise
                    self._say_once(str(error), _RETRY_SECONDS)

    def _has_news(self, grace: float = 0) -> bool:
        """``grace`` is how long a whole scan may be overdue."""
        if paths := self._events.settled():
            self._places += self._places_for(paths)
        is_due = any(time.monotonic() >= timer.due + grace for timer in self._timers.values())
        return is_due or bool(self._places) or self._reader.sources.token != self._token

    def _work(self, monitor: Monitor, on_report: Callable[[Report], None], is_first: bool) -> None:
        started, spent, report = time.monotonic(), time.thread_time(), Report()
        if self._reader.sources.token != self._token:
            self._timers = {True: _Timer(), False: _Timer()}
        due = [is_silent for is_silent, timer in self._timers.items() if started >= timer.due]
        wholes = self._listen(report, due) if due else []
        places = _outermost([*((source, source.path) for source in wholes), *self._places])
        places = [(source, path) for source, path in places if source in self._sources]
        self._library = library = Library(self._reader)
        if places:
            self._run.survey(library, places, report, monitor, is_patient=True)
        self._places, self._token = [], self._reader.sources.token
        self._look_again_later(report)
        for is_silent in due:
            self._set_timer(
                is_silent, report, None if report.has_changes else time.thread_time() - spent, started
            )
        has_changes = report.has_changes
        if is_first or has_changes:
            self._looks_due = started
        is_done = started >= self._looks_due and self._encode(report, monitor)
        report.seconds = time.monotonic() - started
        if self._has_new_trouble(report) or is_first or has_changes or (is_done and report.encoded):
            on_report(report)

    def _encode(self, report: Report, monitor: Monitor) -> bool:
        """It gives way to new files, as a large library takes hours. Returns whether it got to the end."""

        def should_stop() -> bool:
            return monitor.should_stop() or self._has_news(_GRACE_SECONDS)

        places = {(source.collection, source.path) for source in self._sources}
        try:
            if not self._run.encode(places, report, replace(monitor, should_stop=should_stop)):
                return False
        except EncoderError as error:
            self._say_once(f"{error} Names and geometry are kept current meanwhile.", 0)
        else:
            self._run.close()
        is_lacking = self._reader.looks.count_lacking() or self._setup.upgrading_to()
        self._looks_due = time.monotonic() + _RETRY_SECONDS if is_lacking else float("inf")
        self._learn()
        return True

    def _listen(self, report: Report, due: list[bool]) -> list[Source]:
        """Before a scan, so that nothing falls between the two. Returns the sources that are due for one."""
        library = Library(self._reader)
        report.unreachable |= inherit_sources(self._reader, library)
        if self._named:
            sources = library.with_inner(self._named)
        else:
            sources = [each for each in library.sources if self._collection in {None, each.collection}]
        drives = {source.path: Rules.plain(source.path).root for source in sources}
        on_network = {folder: is_on_network(Path(folder)) for folder in set(drives.values())}
        self._events.listen_to([path for path, folder in drives.items() if not on_network[folder]])
        before, self._token = self._sources, self._reader.sources.token
        self._sources = {
            source: on_network[drives[source.path]] or self._events.is_deaf or not os.path.exists(source.path)
            for source in sources
        }
        for is_silent in set(self._sources.values()) - set(before.values()):
            self._timers[is_silent].due = 0
        return [
            source
            for source, is_silent in self._sources.items()
            if is_silent in due or is_silent != before.get(source)
        ]

    def _set_timer(self, is_silent: bool, report: Report, cost: float | None, started: float) -> None:
        timer, files = self._timers[is_silent], report.added + report.unchanged + report.passed_over.total()
        if is_silent and not any(self._sources.values()):
            timer.due = float("inf")
            return
        timer.cost = max(timer.cost if cost is None else cost, _SECONDS_A_FILE * files)
        waited = 0 if cost is None else 4 * (time.monotonic() - started)  # as on a slow network
        timer.due = time.monotonic() + max(_LEAST_SECONDS[is_silent], timer.cost / _SHARE_OF_A_CORE, waited)

    def _places_for(self, paths: list[str]) -> _Places:
        """What must be scanned after a change at these paths."""
        places, indexed = [], readable_suffixes() | ARCHIVE_SUFFIXES
        for path in {*paths, *self._files.needing(set(paths))}:
            for source in self._library.readers_of(path):
                if source not in self._sources or self._library.rules(source).keeps_out(path):
                    continue
                is_folder = os.path.isdir(path)
                is_model = suffix_of(path) in indexed
                # Only a whole scan knows whether a linked folder is read under another name.
                if passes_a_link(path, source.path) or (not is_model and self._may_be_photos(path, source)):
                    places.append((source, source.path))
                elif is_model or is_folder or self._files.has_any_under(path, source.collection):
                    places.append((source, path))
        return places

    def _may_be_photos(self, path: str, source: Source) -> bool:
        """Which pictures are photo sets depends on the whole source."""
        if os.path.isfile(path) and suffix_of(path) not in PICTURE_SUFFIXES:
            return False
        has_any = self._files.has_any_under
        return (
            source.photos
            or not has_any(source.path, source.collection)
            or has_any(source.path, source.collection, of_photos=True)
        )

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

    def _say_once(self, message: str, pause: float) -> None:
        if message not in self._said:
            _log.warning("%s", message)
        self._said.add(message)
        self._paused_until = time.monotonic() + pause


def _outermost(places: _Places) -> _Places:
    chosen = set(places)
    return [
        (source, path)
        for source, path in dict.fromkeys(places)
        if not any((source, above) in chosen for above in upwards(path) if above != path)
    ]
