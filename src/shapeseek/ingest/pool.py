"""One pass of a run: threads do the jobs, and the calling thread commits each as it is done."""

import contextlib
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

from shapeseek.errors import StoreError
from shapeseek.progress import Monitor
from shapeseek.store.database import Database


class Pass[Job]:
    def __init__(self, database: Database, monitor: Monitor, stage: str, total: int) -> None:
        self._database, self._monitor, self._stage = database, monitor, stage
        self.total = total
        """It may grow as archives are listed."""

    def run(
        self, jobs: Iterator[Job], work: Callable[[Job], Job], commit: Callable[[Job], None], threads: int
    ) -> bool:
        """Returns whether it reached the end. Few jobs are in hand at once, so memory stays flat."""
        pool, done, monitor = ThreadPoolExecutor(threads), 0, self._monitor
        running: set[Future[Job]] = set()
        is_stopped = False
        try:
            self._database.set_setting("progress", f"0 {self.total} {self._stage}")
            monitor.on_stage(self._stage)
            monitor.progress(done, self.total)
            while True:
                while not is_stopped and len(running) < 3 * threads and (job := next(jobs, None)):
                    running.add(pool.submit(work, job))
                if not running:
                    return not is_stopped
                finished, running = wait(running, 0.2, FIRST_COMPLETED)
                if monitor.should_stop():
                    is_stopped, running = True, {future for future in running if not future.cancel()}
                for future in finished:
                    job, done = future.result(), done + 1
                    with self._database.transaction(write=True):
                        self._database.set_setting("progress", f"{done} {self.total} {self._stage}")
                        commit(job)
                    monitor.progress(done, self.total)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            with contextlib.suppress(StoreError):
                self._database.set_setting("progress", "")
