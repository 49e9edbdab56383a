"""The SQLite file: its schema, version, transactions and the lock that admits one writer."""

import contextlib
import os
import sqlite3
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from shapeseek.errors import StoreError, UsageError
from shapeseek.paths import PathLike, absolute

if TYPE_CHECKING:
    from filelock import BaseFileLock

FORMAT_VERSION = 1
_APPLICATION_ID = 0x53534B31
_SCHEMA = """
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);

-- What a file looks like, stored once however many files hold the same bytes.
CREATE TABLE contents (
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    digest TEXT NOT NULL,
    part INTEGER NOT NULL,
    facts TEXT NOT NULL,
    signature BLOB,
    signature_lead REAL,
    UNIQUE (digest, part)
);
CREATE INDEX contents_by_signature ON contents (signature_lead) WHERE signature_lead IS NOT NULL;
CREATE TABLE views (
    content INTEGER PRIMARY KEY REFERENCES contents ON DELETE CASCADE,
    count INTEGER NOT NULL,
    vectors BLOB NOT NULL
);
CREATE TABLE thumbnails (
    content INTEGER PRIMARY KEY REFERENCES contents ON DELETE CASCADE,
    image BLOB NOT NULL
);

-- Paths are bytes, as a file name need not be valid Unicode.
CREATE TABLE files (
    key INTEGER PRIMARY KEY,
    collection TEXT NOT NULL,
    path BLOB NOT NULL,
    root BLOB NOT NULL,
    mount BLOB NOT NULL,
    stamp TEXT NOT NULL,
    companions TEXT NOT NULL,
    unsupported TEXT NOT NULL DEFAULT '{}',
    UNIQUE (path, collection)
);
CREATE TABLE items (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    collection TEXT NOT NULL,
    content INTEGER NOT NULL REFERENCES contents,
    file INTEGER REFERENCES files ON DELETE CASCADE,
    member TEXT NOT NULL DEFAULT '',
    part INTEGER NOT NULL DEFAULT 0,
    format TEXT NOT NULL DEFAULT ''
);
CREATE INDEX items_by_content ON items (content);
CREATE INDEX items_by_collection ON items (collection, content);
CREATE INDEX items_by_file ON items (file, member) WHERE file IS NOT NULL;
CREATE VIRTUAL TABLE names USING fts5 (words, tokenize = 'porter unicode61');
CREATE TRIGGER forget_names AFTER DELETE ON items BEGIN DELETE FROM names WHERE rowid = old.number; END;
CREATE TABLE failures (
    file INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
    member TEXT NOT NULL,
    cause TEXT NOT NULL,
    PRIMARY KEY (file, member)
);
CREATE TABLE adaptations (
    token TEXT PRIMARY KEY,
    source TEXT NOT NULL,
    target TEXT NOT NULL,
    state BLOB NOT NULL
);
"""


class Database:
    """One index's database. Each thread gets its own connection, and readers never wait."""

    def __init__(self, folder: PathLike, create: bool = True) -> None:
        self.folder = folder = Path(absolute(folder))
        if not create and not (folder / "index.sqlite").exists():
            raise UsageError(f"There is no index in {folder}. Make one with: shapeseek index FOLDER")
        self._local = threading.local()
        with self._explained():
            folder.mkdir(parents=True, exist_ok=True)
            if not self.value("SELECT count(*) FROM sqlite_master"):
                self._create()
            version = self.value("PRAGMA user_version")
            if self.value("PRAGMA application_id") != _APPLICATION_ID:
                raise StoreError(f"{folder} holds an index.sqlite that is not a shapeseek index.")
        if version > FORMAT_VERSION:
            raise StoreError(
                f"The index in {folder} has format {version}, and this shapeseek reads up to"
                f" {FORMAT_VERSION}. Upgrade shapeseek, or choose another folder with --index."
            )

    @property
    def connection(self) -> sqlite3.Connection:
        if not hasattr(self._local, "connection"):
            connection = sqlite3.connect(self.folder / "index.sqlite", timeout=60, isolation_level=None)
            connection.execute("PRAGMA foreign_keys = ON")
            connection.execute("PRAGMA cache_size = -64000")  # a large batch's random inserts stay in memory
            connection.execute("PRAGMA recursive_triggers = ON")  # so that REPLACE fires them too
            # With a write-ahead log this survives a kill; a power cut can undo only whole commits.
            connection.execute("PRAGMA synchronous = NORMAL")
            self._local.connection = connection
        return self._local.connection  # type: ignore[no-any-return]

    def rows(self, sql: str, *parameters: Any) -> sqlite3.Cursor:
        return self.connection.execute(sql, parameters)

    def value(self, sql: str, *parameters: Any) -> Any:
        """The first column of the first row, or None."""
        row = self.rows(sql, *parameters).fetchone()
        return row and row[0]

    def setting(self, name: str) -> str | None:
        return self.value("SELECT value FROM settings WHERE name = ?", name)  # type: ignore[no-any-return]

    def set_setting(self, name: str, value: str) -> None:
        self.rows("INSERT OR REPLACE INTO settings VALUES (?, ?)", name, value)

    @property
    def generation(self) -> str:
        """A token that changes whenever the items do. Derived data is filed under it."""
        return self.setting("generation") or "empty"

    @property
    def identity(self) -> str:
        """Tells this database from an earlier one in the same folder, whose content keys meant others."""
        return self.setting("identity") or ""

    def mark_changed(self) -> None:
        self.set_setting("generation", os.urandom(8).hex())

    @contextlib.contextmanager
    def transaction(self, write: bool = False) -> Iterator[None]:
        """All or nothing for a writer; one unchanging state of the index for a reader."""
        if self.connection.in_transaction:
            yield
            return
        with self._explained():
            self.rows("BEGIN IMMEDIATE" if write else "BEGIN")
            try:
                yield
                self.connection.commit()
            finally:
                self.connection.rollback()

    @contextlib.contextmanager
    def sole_writer(self) -> Iterator[None]:
        """Hold the index for a whole run. The system frees the lock if the process dies."""
        from filelock import Timeout

        with contextlib.ExitStack() as held, self._explained():
            try:
                held.enter_context(self._lock().acquire(timeout=2))
            except Timeout:
                raise StoreError(
                    f"Another process is writing to the index in {self.folder}. Try again when it"
                    " has finished; searching works meanwhile."
                ) from None
            yield

    def is_being_written(self) -> bool:
        try:
            with self._lock().acquire(timeout=0):
                return False
        except OSError as error:  # a folder that cannot be written has no writer
            return isinstance(error, TimeoutError)

    def close(self) -> None:
        if hasattr(self._local, "connection"):
            self._local.connection.close()
        self._local = threading.local()

    def _lock(self) -> "BaseFileLock":
        from filelock import FileLock

        return FileLock(self.folder / "writer.lock")

    def _create(self) -> None:
        self.rows("PRAGMA journal_mode = WAL")
        with self.transaction(write=True):
            if not self.value("SELECT count(*) FROM sqlite_master"):  # unless another process won
                for statement in _SCHEMA.split(";\n"):
                    self.rows(statement)
                self.set_setting("identity", os.urandom(8).hex())
                self.rows(f"PRAGMA application_id = {_APPLICATION_ID}")
                self.rows(f"PRAGMA user_version = {FORMAT_VERSION}")

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.DatabaseError, OSError) as error:
            if isinstance(error, sqlite3.IntegrityError | sqlite3.ProgrammingError):
                raise
            raise StoreError(
                f"The index in {self.folder} could not be read or written: {error}."
                " Everything committed before is kept."
            ) from error
