"""Run readers in child processes, so that a hang, a crash or a huge file costs that file alone.

A file is blamed only for what happened while a worker was at it, and could have come from its bytes.
"""

import contextlib
import logging
import os
import pickle
import shutil
import signal
import subprocess
import sys
import threading
import time
import weakref
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

from shapeseek.cache import cache_folder
from shapeseek.errors import InternalError, JobFault, ReadError, ShapeseekError

SECONDS_A_FILE = 600
MEMORY_A_FILE = 8 * 2**30

_log = logging.getLogger(__name__)
# What a native reader does on bad bytes. Any other signal comes from the user or the system.
_CRASHES = {getattr(signal, name, None) for name in ("SIGSEGV", "SIGABRT", "SIGBUS", "SIGFPE", "SIGTRAP")}
# Windows has only exit statuses: ended by another program, by logging off, by Ctrl-C, and two for no memory.
_STOPPED_ON_WINDOWS = {1, 0x40010004, 0xC000013A, 0xC0000017, 0xC000012D}


class ReaderDied(ReadError):
    """A worker hung or crashed, where a reader would have refused the file."""


def usable_cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class Workers:
    """A pool that grows to as many processes as there are calls at once, up to ``most``.

    These are plain subprocesses: `multiprocessing` would import the user's script again.
    """

    def __init__(self, most: int, seconds: float = SECONDS_A_FILE, memory: int = MEMORY_A_FILE) -> None:
        self._seconds, self._memory = seconds, memory
        self._slots = threading.Semaphore(most)
        self._idle: list[_Worker] = []
        self._all: set[_Worker] = set()
        self._alive = weakref.finalize(self, _stop_all, self._all)
        # Where Python may not write bytecode, as in many containers, compiling Numba's source would cost
        # each worker a second. So it goes to our own cache, and still not beside the source.
        self._bytecode = cache_folder() / "bytecode" if sys.dont_write_bytecode else None
        self._bytecode_is_new = False

    def call[Result](
        self,
        function: Callable[..., Result],
        *arguments: Any,
        helper: Callable[[Any], Any] | None = None,
        patient: bool = False,
    ) -> Result:
        """Call a module-level function in a worker.

        With a ``helper``, the function gets one more argument, which calls the helper in this process.
        A ``patient`` call, such as unpacking a whole archive, gets twenty times as long.
        """
        seconds = self._seconds * (20 if patient else 1)
        request = pickle.dumps((function, arguments)), helper is not None, seconds
        with self._slots:
            worker, kind, value = self._try(request, helper)
            # Once more, afresh: the process's past, or the bytecode that it loaded, may be the cause.
            is_dead = kind in {"unstarted", "died"} and worker.spent < seconds
            if ((is_dead or kind == "fault") and self._forget_bytecode()) or is_dead:
                worker, kind, value = self._try(request, helper, fresh=True)
        if kind == "result":
            return value  # type: ignore[no-any-return]
        if kind in {"error", "fault"}:
            raise value
        self._require_open()
        raise worker.cause_of_death(kind == "died", seconds)

    def close(self) -> None:
        """Stop every worker now. Calls in progress raise."""
        self._alive()

    def _try(
        self, request: Any, helper: Callable[[Any], Any] | None, fresh: bool = False
    ) -> tuple[_Worker, str, Any]:
        while True:
            worker, was_idle = self._take(fresh)
            kind = "died"
            try:
                kind, value = worker.run(request, helper)
            finally:
                if kind in {"result", "error", "fault"}:
                    self._idle.append(worker)
                else:
                    worker.stop()
                    self._all.discard(worker)
            if not (was_idle and kind == "unstarted"):
                return worker, kind, value
            _log.debug("An idle worker had died, with exit status %s.", worker.status)

    def _take(self, fresh: bool) -> tuple[_Worker, bool]:
        self._require_open()
        if not fresh:
            with contextlib.suppress(IndexError):
                return self._idle.pop(), True
        try:
            self._all.add(worker := _Worker(self._memory, self._bytecode))
        except OSError as error:
            raise InternalError(f"A worker process could not be started: {error}") from error
        return worker, False

    def _require_open(self) -> None:
        if not self._alive.alive:
            raise ShapeseekError("The workers were stopped.")

    def _forget_bytecode(self) -> bool:
        """Python does not notice damage in it. Returns whether there was any from before this pool."""
        if not self._bytecode or self._bytecode_is_new or not self._alive.alive:
            return False
        self._bytecode_is_new = True
        shutil.rmtree(self._bytecode, ignore_errors=True)
        return True


class _Worker:
    """The parent's end of one process. `worker_main.serve` is the other."""

    def __init__(self, memory: int, bytecode: Path | None) -> None:
        settings = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL")}
        settings["PYTHONPATH"] = os.pathsep.join(str(Path(entry).resolve()) for entry in sys.path)
        settings["PYTHONIOENCODING"] = "utf-8"  # as `_listen` reads it
        if bytecode:
            settings |= {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(bytecode)}
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "shapeseek.describe.worker_main", str(memory)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=os.environ | settings,
            **_apart_from_the_terminal(),
        )
        self.spent = 0.0
        """Seconds that the last call took in the process."""
        self._last_words: deque[str] = deque(maxlen=60)
        self._listener = threading.Thread(
            target=_listen, args=(self._process.stderr, self._last_words), daemon=True
        )
        self._listener.start()

    @property
    def status(self) -> int:
        return self._process.returncode

    def run(self, request: Any, helper: Callable[[Any], Any] | None) -> tuple[str, Any]:
        """The kind of its last reply, or else "unstarted" or "died"; and the reply's value."""
        self.spent = 0.0
        if not self._send(request) or self._receive()[0] != "started":
            return "unstarted", None
        while True:
            kind, value = self._receive()
            if kind != "help" or helper is None:
                return kind, value
            if not self._send(helper(value)):
                return "died", None

    def cause_of_death(self, had_started: bool, seconds: float) -> ShapeseekError:
        self._listener.join(timeout=1)
        error: ShapeseekError
        if not had_started:
            said = f": {self._last_words[-1]}" if self._last_words else "."
            error = InternalError(f"Worker processes stop as they start (exit status {self.status}){said}")
        elif self.spent >= seconds:
            error = ReaderDied(f"took longer than the limit of {seconds:g} s")
        elif cause := _outside_cause(self.status):
            error = JobFault(f"its worker was stopped {cause}; the system may be short of memory")
        else:
            error = ReaderDied(f"the reader crashed (exit status {self.status})")
        error.add_note("\n".join(self._last_words))
        return error

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()
        for pipe in filter(None, (self._process.stdin, self._process.stdout)):
            with contextlib.suppress(OSError):
                pipe.close()

    def _send(self, message: Any) -> bool:
        assert self._process.stdin
        try:
            pickle.dump(message, self._process.stdin)
            self._process.stdin.flush()
        except OSError, ValueError:
            return False
        return True

    def _receive(self) -> tuple[str, Any]:
        assert self._process.stdout
        started = time.perf_counter()  # on Windows, `monotonic` is too coarse to tell that the time ran out
        try:
            return pickle.load(self._process.stdout)  # type: ignore[no-any-return]
        except EOFError, OSError, ValueError, pickle.UnpicklingError:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(2)  # for its own exit status, and not that of our kill
            return "died", None
        finally:
            self.spent += time.perf_counter() - started


def _apart_from_the_terminal() -> dict[str, Any]:
    """Ctrl-C is for the parent; in a worker it would look like a bad file."""
    if sys.platform == "win32":
        return {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW}
    return {"start_new_session": True}


def _outside_cause(status: int) -> str | None:
    """How the user or the system ended a process. None if it crashed by itself."""
    if sys.platform == "win32":
        return f"with exit status {status:#x}" if status in _STOPPED_ON_WINDOWS else None
    return f"by signal {-status}" if status < 0 and -status not in _CRASHES else None


def _listen(stream: IO[bytes], last_words: deque[str]) -> None:
    with stream:
        for line in stream:
            if text := line.decode(errors="replace").rstrip():
                last_words.append(text)
                _log.debug("A worker says: %s", text)


def _stop_all(workers: set[_Worker]) -> None:
    for worker in list(workers):
        worker.stop()
