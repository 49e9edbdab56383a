"""A worker process: it answers its parent's calls, within limits of time and memory."""

import faulthandler
import os
import pickle
import sys
import time
import traceback
from typing import Any

from shapeseek.errors import JobFault, ReadError, ShapeseekError


def serve(memory: int) -> None:
    """Until the parent goes away."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # native readers print to standard output
    faulthandler.enable()
    if sys.platform == "win32":
        import msvcrt

        # A crash must end the process, and not wait for a click on a dialogue box.
        msvcrt.SetErrorMode(msvcrt.SEM_FAILCRITICALERRORS | msvcrt.SEM_NOGPFAULTERRORBOX)
    out_of_memory = _limit_memory(memory)
    left = resumed = 0.0

    def send(kind: str, value: Any) -> None:
        faulthandler.cancel_dump_traceback_later()
        replies.write(pickle.dumps((kind, value)))
        replies.flush()

    def start_timer() -> float:
        # It runs outside the interpreter, so it also ends a hang in native code.
        faulthandler.dump_traceback_later(max(left, 0.01), exit=True)
        return time.perf_counter()

    def ask(value: Any) -> Any:
        """Call the parent's helper. Time spent waiting for it is not the file's."""
        nonlocal left, resumed
        left -= time.perf_counter() - resumed
        send("help", value)
        answer = pickle.load(sys.stdin.buffer)
        resumed = start_timer()
        return answer

    while True:
        call, helped, left = pickle.load(sys.stdin.buffer)
        send("started", None)
        resumed = start_timer()
        try:
            function, arguments = pickle.loads(call)  # this imports the function's module, which may fail
            send("result", function(*arguments, ask) if helped else function(*arguments))
        except ShapeseekError as error:
            send("error", _with_traceback(error))
        except MemoryError:
            send("error", out_of_memory)
        except Exception as error:
            send("fault", _with_traceback(JobFault(f"{type(error).__name__}: {error}")))


def _limit_memory(memory: int) -> ShapeseekError:
    """Returns the error for running out. Where no limit can be set, that says nothing against a file."""
    if sys.platform != "linux":
        return JobFault("the system is short of memory")
    import resource

    ceiling = resource.getrlimit(resource.RLIMIT_DATA)[1]
    memory = memory if ceiling == resource.RLIM_INFINITY else min(memory, ceiling)
    resource.setrlimit(resource.RLIMIT_DATA, (memory, ceiling))
    return ReadError(f"needs more memory than the limit of {memory / 2**30:.3g} GiB")


def _with_traceback(error: Exception) -> Exception:
    """Pickling drops a traceback, but keeps notes."""
    error.add_note(f"In the worker process:\n{traceback.format_exc()}")
    return error


if __name__ == "__main__":
    serve(int(sys.argv[1]))
