"""Run readers in child processes, so that a hang, a crash or a huge file costs that file alone."""

import contextlib
import faulthandler
import os
import pickle
import subprocess
import sys
import threading
import time
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from shapeseek.cache import cache_folder
from shapeseek.errors import ReadError, ShapeseekError

SECONDS_A_FILE = 600
MEMORY_A_FILE = 8 * 2**30

Result = TypeVar("Result")
_Process = subprocess.Popen[bytes]


class ReaderDied(ReadError):
    """A worker hung or crashed, where a reader would have refused the file."""


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


class Workers:
    """A pool that grows to as many processes as there are calls at once, up to ``most``.

    These are plain subprocesses: `multiprocessing` would import the user's script again.
    """

    def __init__(self, most: int, seconds: float = SECONDS_A_FILE, memory: int = MEMORY_A_FILE) -> None:
        self._seconds, self._memory = seconds, memory
        self._slots = threading.Semaphore(most)
        self._idle: list[_Process] = []
        self._all: list[_Process] = []
        self._alive = weakref.finalize(self, _stop, self._all)

    def call(
        self,
        function: Callable[..., Result],
        *arguments: Any,
        helper: Callable[[Any], Any] | None = None,
        patient: bool = False,
    ) -> Result:
        """Call a module-level function in a worker. Any failure there becomes a `ReadError`.

        With a ``helper``, the function gets one more argument, which calls the helper in this process.
        A ``patient`` call, such as unpacking a whole archive, gets twenty times as long.
        """
        seconds = self._seconds * (20 if patient else 1)
        request = function, arguments, helper is not None, seconds
        with self._slots:
            # Twice, as a process can also be killed for a reason that is not the file's.
            for _ in range(2):
                process, spent = self._take(), 0.0
                message: Any = request
                try:
                    while True:
                        started = time.monotonic()
                        kind, value = _exchange(process, message)
                        spent += time.monotonic() - started
                        if kind != "help" or helper is None:
                            break
                        message = helper(value)
                except BaseException:
                    _stop([process])
                    raise
                if kind == "died":
                    _stop([process])
                    if spent >= seconds:
                        raise ReaderDied(f"took longer than the limit of {seconds:g} s")
                    continue
                self._idle.append(process)
                if kind == "error":
                    raise value
                return value  # type: ignore[no-any-return]
        raise ReaderDied(f"the reader crashed (exit status {process.returncode})")

    def close(self) -> None:
        """Stop every worker now. Calls in progress raise."""
        self._alive()

    def _take(self) -> _Process:
        if not self._alive.alive:
            raise ShapeseekError("The workers were stopped.")
        with contextlib.suppress(IndexError):
            return self._idle.pop()
        single_threaded = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL")}
        search_path = os.pathsep.join(str(Path(entry).resolve()) for entry in sys.path)
        settings = single_threaded | {"PYTHONPATH": search_path}
        if sys.dont_write_bytecode:
            # As in many containers. Compiling Numba's source would cost each worker a second, so
            # its bytecode goes to our own cache, and still not beside the source.
            settings |= {
                "PYTHONDONTWRITEBYTECODE": "",
                "PYTHONPYCACHEPREFIX": str(cache_folder() / "bytecode"),
            }
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(self._memory)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | settings,
            start_new_session=True,  # Ctrl-C is for the parent; here it would look like a bad file
        )
        self._all.append(process)
        return process


def _exchange(process: _Process, message: Any) -> tuple[str, Any]:
    assert process.stdin and process.stdout
    try:
        pickle.dump(message, process.stdin)
        process.stdin.flush()
        return pickle.load(process.stdout)  # type: ignore[no-any-return]
    except (EOFError, OSError, ValueError, pickle.UnpicklingError):
        return "died", None


def _stop(processes: list[_Process]) -> None:
    for process in processes:
        process.kill()
        process.wait()
        for pipe in filter(None, (process.stdin, process.stdout)):
            with contextlib.suppress(OSError):
                pipe.close()


def _serve(memory: int) -> None:
    """Answer requests until the parent goes away."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # native readers print to standard output
    if sys.platform == "linux":
        import resource

        ceiling = resource.getrlimit(resource.RLIMIT_DATA)[1]
        memory = memory if ceiling == resource.RLIM_INFINITY else min(memory, ceiling)
        resource.setrlimit(resource.RLIMIT_DATA, (memory, ceiling))
    left = resumed = 0.0

    def send(kind: str, value: Any) -> None:
        faulthandler.cancel_dump_traceback_later()
        pickle.dump((kind, value), replies)
        replies.flush()

    def start_timer() -> float:
        # It runs outside the interpreter, so it also ends a hang in native code.
        faulthandler.dump_traceback_later(max(left, 0.01), exit=True)
        return time.monotonic()

    def ask(value: Any) -> Any:
        """Call the parent's helper. Time spent waiting for it is not the file's."""
        nonlocal left, resumed
        left -= time.monotonic() - resumed
        send("help", value)
        answer = pickle.load(sys.stdin.buffer)
        resumed = start_timer()
        return answer

    while True:
        function, arguments, helped, left = pickle.load(sys.stdin.buffer)
        resumed = start_timer()
        try:
            reply = "result", function(*arguments, *[ask] * helped)
        except ShapeseekError as error:
            reply = "error", error
        except MemoryError:
            reply = "error", ReadError(f"needs more memory than the limit of {memory / 2**30:.3g} GiB")
        except Exception as error:
            reply = "error", ReadError(f"could not be read: {error!r}")
        send(*reply)


if __name__ == "__main__":
    _serve(int(sys.argv[1]))
