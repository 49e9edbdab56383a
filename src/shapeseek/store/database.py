"""The SQLite file: its version, transactions and the lock that admits one writer."""

import contextlib
import os
import sqlite3
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from shapeseek.errors import Busy, StoreError, UsageError
from shapeseek.paths import PathLike, absolute
from shapeseek.store.connections import Connector, Session
from shapeseek.store.schema import APPLICATION_ID, FORMAT_VERSION, LACKS_SOURCES, STEPS
from shapeseek.store.words import folder_words, own_words

if TYPE_CHECKING:
    from filelock import BaseFileLock

# By the index's real path, so that threads queue whichever `Database` each of them holds.
_turns: dict[str, threading.RLock] = {}


class Database:
    """One index's database. Each thread gets its own connection, and readers never wait."""

    def __init__(self, folder: PathLike, create: bool = True) -> None:
        self.folder = Path(absolute(folder))
        self._local, self._closings = threading.local(), 0
        with self._own_files():
            self._connector = Connector(self.folder)
            if not self._connector.file.exists():
                if not create:
                    raise UsageError(
                        f"There is no index in {self.folder}. Make one with: shapeseek index FOLDER"
                    )
                self._require_local_disk()
                self.folder.mkdir(parents=True, exist_ok=True)
        if not self.value("SELECT count(*) FROM sqlite_master"):
            self.rows("PRAGMA journal_mode = WAL")
            self._migrate()
        if self.value("PRAGMA application_id") != APPLICATION_ID:
            raise StoreError(f"{self.folder} holds an index.sqlite that is not a shapeseek index.")
        self._require_known_format()

    @property
    def version(self) -> int:
        return int(self.value("PRAGMA user_version"))

    @property
    def is_read_only(self) -> bool:
        """Whether nothing should be written in the index's folder."""
        return self._session().snapshot_of is not None or not os.access(self.folder, os.W_OK)

    def rows(self, sql: str, *parameters: Any) -> sqlite3.Cursor:
        try:
            return self._session().connection.execute(sql, parameters)
        except sqlite3.DatabaseError as error:
            raise self._explained(error) from error.__cause__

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
        """Tells this database from an earlier one in the same folder, whose contents or looks were others."""
        return self.setting("identity") or ""

    @property
    def listing(self) -> str:
        """As `generation`, but it stays while items only gain their looks."""
        return self.setting("listing") or self.generation

    def mark_changed(self) -> None:
        self.renew("generation", "listing")

    def renew(self, *tokens: str) -> None:
        for name in tokens:
            self.set_setting(name, os.urandom(8).hex())

    @contextlib.contextmanager
    def transaction(self, write: bool = False) -> Iterator[None]:
        """All or nothing for a writer; one unchanging state of the index for a reader."""
        session = self._session()
        if session.connection.in_transaction:
            yield
            return
        self.rows("BEGIN IMMEDIATE" if write else "BEGIN")
        try:
            yield
            session.connection.commit()
        except sqlite3.DatabaseError as error:
            raise self._explained(error) from error.__cause__
        finally:
            if session.close.alive:
                session.connection.rollback()
            if session.snapshot_of and session.snapshot_of[0] != self._connector.stamps()[0]:
                raise self._connector.changed_meanwhile()

    @contextlib.contextmanager
    def sole_writer(self) -> Iterator[None]:
        """Hold the index for a whole run. Threads wait their turn; another process is refused.

        The system frees the lock if the process dies.
        """
        from filelock import Timeout

        self._require_local_disk()
        with (
            _turns.setdefault(os.path.realpath(self.folder), threading.RLock()),
            contextlib.ExitStack() as held,
        ):
            if not all(os.access(path, os.W_OK) for path in (self.folder, self._connector.file)):
                raise StoreError(f"The index in {self.folder} is read-only, so it can only be searched.")
            with self._own_files():
                try:
                    held.enter_context(self._lock().acquire(timeout=2))
                except Timeout:
                    raise Busy(
                        f"Another process is writing to the index in {self.folder}. Try again when it"
                        " has finished; searching works meanwhile."
                    ) from None
            if self._session().snapshot_of:  # the disk was full, or read-only, when it was opened
                self.close()
                if self._session().snapshot_of:
                    raise StoreError(f"The index in {self.folder} cannot be written. Its disk may be full.")
            if self.version != FORMAT_VERSION:
                self._migrate()
            try:
                yield
            finally:
                self._empty_the_log()

    def is_being_written(self) -> bool:
        if self._connector.on_network:
            return False
        try:
            with self._lock().acquire(timeout=0):
                return False
        except OSError as error:  # a folder that cannot be written has no writer that we could see
            return isinstance(error, TimeoutError)

    def close(self) -> None:
        """Other threads open their connections anew before their next transaction."""
        self._closings += 1
        if hasattr(self._local, "session"):
            self._local.session.close()
            del self._local.session

    def _session(self) -> Session:
        session: Session | None = getattr(self._local, "session", None)
        if session and not session.connection.in_transaction:
            is_stale = session.snapshot_of and session.snapshot_of != self._connector.stamps()
            if is_stale or self._local.closings != self._closings:
                session = None
        if session is None:
            with self._own_files():
                session = self._connector.connect()
            for function in own_words, folder_words:
                session.connection.create_function(function.__name__, 4, function, deterministic=True)
            self._local.session, self._local.closings = session, self._closings
        return session

    def _lock(self) -> BaseFileLock:
        from filelock import FileLock

        return FileLock(self.folder / "writer.lock")

    def _migrate(self) -> None:
        with self.transaction(write=True):
            self._require_known_format()  # within the transaction, as another process may have been first
            if self.version == 0:
                self.rows(f"PRAGMA application_id = {APPLICATION_ID}")
            elif self.version < 3:
                self.set_setting(LACKS_SOURCES, "yes")
            for step in STEPS[self.version :]:
                for statement in step.split(";\n"):
                    self.rows(statement)
            self.rows("INSERT OR IGNORE INTO settings VALUES ('identity', ?)", os.urandom(8).hex())
            self.rows(f"PRAGMA user_version = {FORMAT_VERSION}")

    def _empty_the_log(self) -> None:
        """So that index.sqlite is whole by itself. A search that is under way is not waited for."""
        with contextlib.suppress(StoreError):
            self.rows("PRAGMA busy_timeout = 0")
            try:
                self.value("PRAGMA wal_checkpoint(TRUNCATE)")
            finally:
                self.rows("PRAGMA busy_timeout = 60000")

    def _require_known_format(self) -> None:
        if self.version > FORMAT_VERSION:
            raise StoreError(
                f"The index in {self.folder} has format {self.version}, and this shapeseek reads up to"
                f" {FORMAT_VERSION}. Upgrade shapeseek, or choose another folder with --index."
            )

    def _require_local_disk(self) -> None:
        if self._connector.on_network:
            raise StoreError(
                f"{self.folder} is on a network drive, where writing could damage an index. Keep the index"
                " on this machine's own disk, with --index or SHAPESEEK_INDEX. The models may stay on the"
                " network, and a finished index may be copied there and searched."
            )

    @contextlib.contextmanager
    def _own_files(self) -> Iterator[None]:
        """For work on the index's folder alone, where any error of the system is about the index."""
        try:
            yield
        except (sqlite3.DatabaseError, OSError) as error:
            raise self._explained(error) from error.__cause__

    def _explained(self, error: Exception) -> Exception:
        if isinstance(error, sqlite3.IntegrityError | sqlite3.ProgrammingError):
            return error  # a fault of the program
        if getattr(error, "sqlite_errorcode", 0) & 0xFF in {sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB}:
            return StoreError(
                f"The index in {self.folder} is damaged: {error}. Restore it from a backup, or index your"
                " files again in a new folder."
            )
        return StoreError(
            f"The index in {self.folder} could not be read or written: {error}. Everything committed before"
            " is kept."
        )
