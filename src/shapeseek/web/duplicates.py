"""Searches for duplicates as jobs. They outlast a request, and an answer is kept for as long as it holds."""

import threading
import time
from collections.abc import Callable, Collection
from concurrent.futures import Future, wait
from functools import partial

from shapeseek.duplicates.groups import Duplicates, checked_kinds
from shapeseek.index import Index

_JUST_NOW_SECONDS = 2
_WAIT_SECONDS = 0.1
_JOBS_KEPT = 32


class _Superseded(Exception):
    """Nobody asks for a job any more, and another waits. What it has compared is remembered."""


class Job:
    def __init__(self, index: Index, rehashes: bool) -> None:
        self.progress, self.rehashes = (0, 0), rehashes
        self.answer: Future[Duplicates] = Future()
        self._index, self._generation, self._was_fetched = index, index.generation, False
        self._started = self._ended = self._asked = time.monotonic()

    @property
    def is_wanted(self) -> bool:
        return time.monotonic() < self._asked + _JUST_NOW_SECONDS

    def run(self, search: Callable[..., Duplicates], must_yield: Callable[[], bool]) -> None:
        def note(done: int, total: int) -> None:
            self.progress = done, total
            if not self.is_wanted and must_yield():
                raise _Superseded

        try:
            self._started, self._generation = time.monotonic(), self._index.generation
            note(0, 0)
            found = search(rehash=self.rehashes, progress=note)
        except _Superseded:
            self.answer.cancel()
            self.answer.set_running_or_notify_cancel()
        except Exception as error:
            self._ended = time.monotonic()
            self.answer.set_exception(error)
        else:
            self._ended = time.monotonic()
            self.answer.set_result(found)

    def result(self, seconds: float) -> Duplicates | None:
        """None if it has no answer within that time."""
        self._asked = time.monotonic()
        is_done = bool(wait([self.answer], seconds).done)
        if not is_done or self.answer.cancelled():
            return None
        self._was_fetched = True
        return self.answer.result()

    def holds(self) -> bool:
        if not self.answer.done():
            return True
        if self.answer.cancelled():
            return False
        age = time.monotonic() - self._ended
        is_news = not self._was_fetched and age < _JUST_NOW_SECONDS
        if self.answer.exception():
            return is_news
        found = self.answer.result()
        if not found.is_current():
            return False
        if is_news:  # even if the index has changed, or no search would end during a run of `index`
            return True
        if self._generation != self._index.generation:
            return False
        # What could not be checked may only have been out of reach. A slow search is not repeated at once.
        return not found.unchecked or age < self._ended - self._started - _JUST_NOW_SECONDS


class Jobs:
    """One runs at a time, as each takes every core."""

    def __init__(self, index: Index) -> None:
        self._index, self._lock, self._turn = index, threading.Lock(), threading.Lock()
        self._jobs: dict[tuple[str | None, frozenset[str]], Job] = {}

    def answer(
        self, collection: str | None, kinds: Collection[str], is_given_up: Callable[[], bool], rehash: bool
    ) -> tuple[Duplicates | None, Job]:
        """None if the wait for it is given up."""
        job = self._job_for(collection, kinds, rehash)
        while (found := job.result(_WAIT_SECONDS)) is None and not is_given_up():
            if job.answer.cancelled():
                job = self._job_for(collection, kinds, rehash)
        return found, job

    def _job_for(self, collection: str | None, kinds: Collection[str], rehash: bool) -> Job:
        """With ``rehash`` it is one that has not ended, and reads every loose file again."""
        question = collection, frozenset(checked_kinds(kinds))
        with self._lock:
            job = self._jobs.pop(question, None)
            if job and rehash and (job.answer.done() or not job.rehashes):
                job = None
            if job is None or not job.holds():
                job = Job(self._index, rehash)
                search = partial(self._index.duplicates, collection, kinds=question[1])
                # A daemon, as a long search must not keep a stopped server alive.
                threading.Thread(target=self._run, args=[job, search], daemon=True).start()
            self._jobs[question] = job
            if len(self._jobs) > _JOBS_KEPT:
                del self._jobs[next(iter(self._jobs))]
        return job

    def _run(self, job: Job, search: Callable[..., Duplicates]) -> None:
        def is_another_wanted() -> bool:
            others = (each for each in list(self._jobs.values()) if each is not job)
            return any(each.is_wanted and not each.answer.done() for each in others)

        with self._turn:
            job.run(search, is_another_wanted)
