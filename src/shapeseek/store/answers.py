"""Answers that were slow to work out, such as how two shapes relate. Losing them costs only time."""

import contextlib
import json
import logging
import sqlite3
import threading
import zlib
from collections.abc import Iterator
from typing import Any

from shapeseek.store.database import Database
from shapeseek.store.derived import Derived

_MOST = 2_000_000
_log = logging.getLogger(__name__)


class Answers:
    """A question must name all that its answer rests on. Threads and processes may share the file."""

    def __init__(self, database: Database) -> None:
        self._database, self._file = database, Derived(database).folder / "answers.sqlite"
        self._connection: sqlite3.Connection | None = None
        self._lock = threading.Lock()

    def get(self, *question: Any) -> Any:
        """None if it is not known, or damaged."""
        key = json.dumps(question)
        with self._using(), contextlib.suppress(TypeError):
            sql = "SELECT answer, checksum FROM answers WHERE question = ?"
            answer, checksum = self._open().execute(sql, [key]).fetchone() or (b"", None)
            if checksum == zlib.crc32(key.encode() + answer):
                return json.loads(answer)
        return None

    def put(self, *question: Any, answer: Any) -> None:
        """On a full disk it is simply not kept."""
        key, text = json.dumps(question), json.dumps(answer).encode()
        with self._using(), self._open() as connection:
            row = key, text, zlib.crc32(key.encode() + text)
            newest = connection.execute("INSERT OR REPLACE INTO answers VALUES (?, ?, ?)", row).lastrowid or 0
            connection.execute("DELETE FROM answers WHERE rowid < ?", [newest - _MOST])

    def close(self) -> None:
        with self._lock:
            self._close()

    def _close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    def _open(self) -> sqlite3.Connection:
        """Beside an index that cannot be written, answers last as long as the process."""
        if self._connection is None:
            is_kept = not self._database.is_read_only
            if is_kept:
                self._file.parent.mkdir(parents=True, exist_ok=True)
            file = self._file if is_kept else ""
            self._connection = sqlite3.connect(file, timeout=1, check_same_thread=False)
            self._connection.execute("PRAGMA synchronous = OFF")
            self._connection.execute("CREATE TABLE IF NOT EXISTS answers (question UNIQUE, answer, checksum)")
        return self._connection

    @contextlib.contextmanager
    def _using(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except (sqlite3.Error, OSError, UnicodeError) as error:
                _log.debug("Could not use %s: %s", self._file, error)
                self._close()
                if not self._database.is_read_only and getattr(error, "sqlite_errorcode", 0) & 0xFF not in {
                    sqlite3.SQLITE_BUSY,
                    sqlite3.SQLITE_FULL,
                }:
                    with contextlib.suppress(OSError):
                        self._file.unlink()
