"""Searches for duplicates as jobs. They outlast a request, and an answer is kept for as long as it holds."""

import threading
import time
from collections.abc import Collection
from concurrent.futures import Future, wait

from shapeseek.duplicates.groups import Duplicates, checked_kinds
from shapeseek.index import Index

_JUST_NOW_SECONDS = 3
_JOBS_KEPT = 32


class Job:
    def __init__(self, index: Index, collection: str | None, kinds: Collection[str], rehash: bool) -> None:
        self.progress = 0, 0
        self.answer: Future[Duplicates] = Future()
        self._index, self._generation, self._was_fetched = index, index.generation, False
        self._started = self._ended = time.monotonic()
        # A daemon, as a long search must not keep a stopped server alive.
        threading.Thread(target=self._run, args=[collection, kinds, rehash], daemon=True).start()

    def result(self, seconds: float | None) -> Duplicates | None:
        """None if it has not ended within that time."""
        if not wait([self.answer], seconds).done:
            return None
        self._was_fetched = True
        return self.answer.result()

    def holds(self) -> bool:
        """Whoever polls gets a new answer once, even if the index has changed meanwhile. Otherwise no
        search would end during a run of `index`."""
        if not self.answer.done():
            return True
        age = time.monotonic() - self._ended
        is_news = not self._was_fetched and age < _JUST_NOW_SECONDS
        if self.answer.exception():
            return is_news
        found = self.answer.result()
        # What could not be checked may only have been out of reach. It is tried again unless that is slow.
        is_settled = not found.unchecked or age < self._ended - self._started - _JUST_NOW_SECONDS
        return (is_news or (is_settled and self._generation == self._index.generation)) and found.is_current()

    def _run(self, collection: str | None, kinds: Collection[str], rehash: bool) -> None:
        def note(done: int, total: int) -> None:
            self.progress = done, total

        try:
            found = self._index.duplicates(collection, kinds=kinds, rehash=rehash, progress=note)
        except Exception as error:
            self._ended = time.monotonic()
            self.answer.set_exception(error)
        else:
            self._ended = time.monotonic()
            self.answer.set_result(found)


class Jobs:
    def __init__(self, index: Index) -> None:
        self._index, self._lock = index, threading.Lock()
        self._jobs: dict[tuple[str | None, frozenset[str]], Job] = {}

    def of(self, collection: str | None, kinds: Collection[str], rehash: bool = False) -> Job:
        """With ``rehash`` it is a new one, which reads every loose file again."""
        question = collection, frozenset(checked_kinds(kinds))
        with self._lock:
            job = self._jobs.pop(question, None)
            if job is None or rehash or not job.holds():
                job = Job(self._index, *question, rehash)
            self._jobs[question] = job
            if len(self._jobs) > _JOBS_KEPT:
                del self._jobs[next(iter(self._jobs))]
        return job
