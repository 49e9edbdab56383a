"""Opening the SQLite file: in the usual way, or as a snapshot where nothing may be written beside it."""

import os
import shutil
import sqlite3
import tempfile
import threading
import weakref
from pathlib import Path
from urllib.parse import quote

from shapeseek.errors import StoreError
from shapeseek.stamps import stamp_at
from shapeseek.store.drives import is_on_network

# Even a reader of a write-ahead log makes files. These are the answers where it cannot.
_CANNOT_MAKE_FILES = {
    sqlite3.SQLITE_READONLY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
}


class _Copy:
    """A temporary folder that lasts as long as anything refers to it. Windows deletes no open file."""

    def __init__(self, stamps: tuple[str, str]) -> None:
        self.stamps, self.folder = stamps, Path(tempfile.mkdtemp(prefix="shapeseek-"))
        weakref.finalize(self, shutil.rmtree, self.folder, ignore_errors=True)


class Session:
    """One thread's connection, closed when the thread ends."""

    def __init__(
        self,
        connection: sqlite3.Connection,
        snapshot_of: tuple[str, str] | None = None,
        copy: _Copy | None = None,
    ) -> None:
        self.connection = connection
        self.snapshot_of = snapshot_of
        """For a connection that takes no locks and sees no writer: the stamps of the file and its log."""
        self.close = weakref.finalize(self, _close, connection, copy)
        self.close.atexit = False  # a background thread may still be using it


def _close(connection: sqlite3.Connection, _held_until_now: _Copy | None) -> None:
    connection.close()


class Connector:
    def __init__(self, folder: Path) -> None:
        self.file, self._log = folder / "index.sqlite", folder / "index.sqlite-wal"
        self.on_network = is_on_network(folder)
        self._copy: _Copy | None = None
        self._copying = threading.Lock()

    def connect(self) -> Session:
        if not self.on_network:
            try:
                return Session(_opened(self.file, ""))
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode & 0xFF not in _CANNOT_MAKE_FILES or not self.file.is_file():
                    raise
        stamps = self.stamps()
        if self._log.exists() and self._log.stat().st_size:
            copy = self._copy_with_log(stamps)
            return Session(_opened(copy.folder / self.file.name, "?mode=ro"), stamps, copy)
        return Session(_opened(self.file, "?mode=ro&immutable=1"), stamps)

    def stamps(self) -> tuple[str, str]:
        return stamp_at(self.file), stamp_at(self._log)

    def changed_meanwhile(self) -> StoreError:
        return StoreError(
            f"The index in {self.file.parent} was written to while it was being read. Try again."
        )

    def _copy_with_log(self, stamps: tuple[str, str]) -> _Copy:
        """A writer that was killed left its last commits in the log, which a snapshot would not read."""
        with self._copying:
            if self._copy is None or self._copy.stamps != stamps:
                self._copy, copy = None, _Copy(stamps)
                for file in self.file, self._log:
                    shutil.copyfile(file, copy.folder / file.name)
                if self.stamps() != stamps:
                    raise self.changed_meanwhile()
                self._copy = copy
            return self._copy


def _opened(file: Path, options: str) -> sqlite3.Connection:
    # The system's own path, escaped whole: SQLite takes no host name, and a Windows share's URI has one.
    address = "file:" + quote(os.fsencode(file), safe="")
    connection = sqlite3.connect(
        address + options, timeout=60, isolation_level=None, check_same_thread=False, uri=True
    )
    try:
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA cache_size = -64000")  # a large batch's random inserts stay in memory
        connection.execute("PRAGMA recursive_triggers = ON")  # so that REPLACE fires them too
        # With a write-ahead log this survives a kill; a power cut can undo only whole commits.
        connection.execute("PRAGMA synchronous = NORMAL")
        connection.execute("SELECT 1 FROM sqlite_master LIMIT 1").fetchall()
    except sqlite3.Error:
        connection.close()
        raise
    return connection
