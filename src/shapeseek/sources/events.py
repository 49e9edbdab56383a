"""What the system says has changed under some paths, once it has been left alone for a moment."""

import logging
import os
import threading
import time
from collections.abc import Collection

from shapeseek.paths import is_under, upwards

QUIET_SECONDS = 1.0
_log = logging.getLogger(__name__)


class Events:
    """Only a hint. A network drive sends none, and a system may drop some."""

    def __init__(self, own_folder: str) -> None:
        self._own_folder = os.path.realpath(own_folder)
        self._due: dict[str, float] = {}
        self._lock = threading.Lock()
        self._listeners: list[_Listener] = []

    @property
    def is_deaf(self) -> bool:
        """Whether the system refused to watch."""
        return any(listener.was_refused for listener in self._listeners)

    @property
    def has_broken_off(self) -> bool:
        """Whether it has stopped listening, as at a name that is not Unicode. `listen_to` mends that."""
        return any(listener.has_broken_off for listener in self._listeners)

    def listen_to(self, paths: Collection[str]) -> None:
        """In place of the earlier ones. Scan them afterwards. Those that are missing are left out."""
        folders = set(filter(os.path.isdir, paths))
        # A program saves a file by replacing it, which only its folder gets to hear.
        homes = set(filter(os.path.isdir, {os.path.dirname(path) for path in paths if path not in folders}))
        groups = (folders, True), (homes, False)
        self.close()  # first, as the system limits the number of watches
        self._listeners = [_Listener(self, places, deep) for places, deep in groups if places]

    def note(self, path: str) -> None:
        with self._lock:
            self._due[path] = time.monotonic() + QUIET_SECONDS

    def remind(self, path: str, seconds: float) -> None:
        """Report a path after a time, unless something happens to it sooner."""
        with self._lock:
            self._due.setdefault(path, time.monotonic() + seconds)

    def is_own(self, real_path: str) -> bool:
        return is_under(real_path, self._own_folder)

    def settled(self) -> list[str]:
        now = time.monotonic()
        with self._lock:
            paths = [path for path, due in self._due.items() if due <= now]
            for path in paths:
                del self._due[path]
        return paths

    def close(self) -> None:
        for listener in self._listeners:
            listener.stop()
        self._listeners = []


class _Listener:
    """A thread that has begun to watch by the time that it is made."""

    def __init__(self, events: Events, folders: set[str], is_deep: bool) -> None:
        self.was_refused = self.has_broken_off = False
        self._events, self._is_deep = events, is_deep
        self._names: dict[str, list[str]] = {}
        for folder in folders:  # macOS reports real paths only
            self._names.setdefault(os.path.realpath(folder), []).append(folder)
        self._stopped, self._ready = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._listen, daemon=True)
        self._thread.start()
        self._ready.wait()

    def stop(self) -> None:
        self._stopped.set()
        self._thread.join()

    def _listen(self) -> None:
        try:
            import watchfiles

            for changes in watchfiles.watch(
                *self._names,
                watch_filter=None,
                debounce=300,
                step=100,
                stop_event=self._stopped,
                rust_timeout=200,
                yield_on_timeout=True,
                force_polling=False,  # its own polling would stat every file three times a second
                recursive=self._is_deep,
                ignore_permission_denied=True,
            ):
                self._ready.set()
                for change, path in changes:
                    if change != watchfiles.Change.modified or not os.path.isdir(path):
                        self._pass_on(path)
        except (OSError, RuntimeError, ValueError) as error:
            if self._ready.is_set():
                self.has_broken_off = True
            else:
                self.was_refused = True
                _log.warning("The system does not report changes (%s), so they are looked for.", error)
        finally:
            self._ready.set()

    def _pass_on(self, path: str) -> None:
        if not self._events.is_own(path):
            for place in upwards(path):
                for name in self._names.get(place, ()):
                    self._events.note(os.path.normpath(os.path.join(name, os.path.relpath(path, place))))
