"""The SQLite connection: transactions, format versions and errors that a user can act on."""

import os
import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import Any

from t2s_project.errors import InputError, T2SError
from t2s_project.store.schema import APPLICATION_ID, MIGRATIONS

LOCK_WAIT_SECONDS = 60.0

Parameters = Sequence[Any] | Mapping[str, Any]

_DAMAGED = "is damaged. Restore it from a copy, or salvage it with sqlite3's .recover command"
_ADVICE = {
    sqlite3.SQLITE_FULL: "cannot grow: the disk is full. Free some space and run the command again",
    sqlite3.SQLITE_IOERR: "cannot be read or written. Check that the disk has room and is sound",
    sqlite3.SQLITE_BUSY: "is locked by another program. Close that one and run the command again",
    sqlite3.SQLITE_READONLY: "is read-only. Check the permissions of the file and its folder",
    sqlite3.SQLITE_CANTOPEN: "cannot be opened. Check the permissions of the file and its folder",
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_NOTADB: _DAMAGED,
}


class StoreError(T2SError):
    """The database failed. The transaction in hand was rolled back."""

    @property
    def is_damage(self) -> bool:
        cause = self.__cause__
        return isinstance(cause, sqlite3.Error) and _ADVICE.get(_primary_code(cause)) is _DAMAGED


class Database:
    """One connection, for one thread."""

    def __init__(self, path: Path, migrations: Sequence[Sequence[str]] = ()) -> None:
        self.path, self._migrations = path, migrations or MIGRATIONS
        self.is_read_only = path.exists() and not all(
            os.access(part, os.W_OK) for part in (path, path.parent)
        )
        mode = "rwc"
        if self.is_read_only:  # without a log, SQLite would have to make one before it could read
            mode = "ro" if Path(f"{path}-wal").exists() else "ro&immutable=1"
        self._connection = self._connect(f"{path.absolute().as_uri()}?mode={mode}")
        try:
            self._prepare()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._connection.close()

    @property
    def in_transaction(self) -> bool:
        return self._connection.in_transaction

    def make_folder(self, folder: Path) -> None:
        """For what is made of its contents: closed to other users if the database is."""
        folder.mkdir(0o777 if self.path.stat().st_mode & 0o077 else 0o700, exist_ok=True)

    def rows(self, sql: str, parameters: Parameters = ()) -> Iterator[Any]:
        """The rows of a query, read as they are asked for."""
        with self._errors():
            cursor = self._connection.execute(sql, parameters)
            while batch := cursor.fetchmany(16):
                yield from batch

    def row(self, sql: str, parameters: Parameters = ()) -> Any:
        """The first row, or None."""
        with self._errors():
            return self._connection.execute(sql, parameters).fetchone()

    def value(self, sql: str, parameters: Parameters = ()) -> Any:
        """The first column of the first row, or None."""
        row = self.row(sql, parameters)
        return None if row is None else row[0]

    def column(self, sql: str, parameters: Parameters = ()) -> list[Any]:
        """The first column of every row."""
        return [row[0] for row in self.rows(sql, parameters)]

    def write(self, sql: str, parameters: Parameters = ()) -> int:
        """Run one statement. Returns how many rows it has changed."""
        return self.write_each(sql, [parameters])

    def write_each(self, sql: str, rows: Iterable[Parameters]) -> int:
        """The same for each set of parameters, in one transaction."""
        with self.writing():
            return self._connection.executemany(sql, rows).rowcount

    def writing(self) -> AbstractContextManager[sqlite3.Connection]:
        """A transaction that is on disk when the block ends, or else changes nothing."""
        return self._transaction("BEGIN IMMEDIATE")

    def snapshot(self) -> AbstractContextManager[sqlite3.Connection]:
        """Inside the block, every read sees one state, whatever other processes write."""
        return self._transaction("BEGIN")

    def _connect(self, uri: str) -> sqlite3.Connection:
        with self._errors():
            return sqlite3.connect(uri, LOCK_WAIT_SECONDS, isolation_level=None, uri=True)

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[sqlite3.Connection]:
        with self._errors():
            if self.in_transaction:
                yield self._connection
                return
            self._connection.execute(begin)
            with self._connection:
                yield self._connection

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            advice = _ADVICE.get(_primary_code(error), "failed")
            raise StoreError(f"The store {self.path} {advice} ({error}).") from error

    def _prepare(self) -> None:
        version = self._checked_version()
        self.row("PRAGMA synchronous = FULL")
        if version == len(self._migrations):
            return
        if self.is_read_only:  # a temporary copy is migrated in its place
            with self._errors(), closing(self._connection) as original:
                self._connection = self._connect("")
                original.backup(self._connection)
        else:
            self._use_write_ahead_log()
        with self.writing() as connection:
            # Another process may have migrated while this one waited for the lock.
            for migration in self._migrations[self._checked_version() :]:
                for statement in migration:
                    connection.execute(statement)
            connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            connection.execute(f"PRAGMA user_version = {len(self._migrations)}")
        self.row(f"PRAGMA query_only = {self.is_read_only}")

    def _checked_version(self) -> int:
        with self.snapshot():
            version: int = self.value("PRAGMA user_version")
            ours = self.value("PRAGMA application_id") == APPLICATION_ID
            if not ours and self.value("SELECT count(*) FROM sqlite_master"):
                raise InputError(f"{self.path} is another program's database, not a T2S store.")
        if version > len(self._migrations):
            raise T2SError(
                f"The store {self.path} has format version {version}, and this T2S reads up to "
                f"version {len(self._migrations)}. Upgrade t2s-crawler to open it."
            )
        return version

    def _use_write_ahead_log(self) -> None:
        # SQLite does not wait for a lock during this switch, and two processes may start together.
        deadline = time.monotonic() + LOCK_WAIT_SECONDS
        with self._errors():
            while True:
                try:
                    self._connection.execute("PRAGMA journal_mode = WAL")
                    return
                except sqlite3.OperationalError as error:
                    if _primary_code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                        raise
                    time.sleep(0.02)


def _primary_code(error: sqlite3.Error) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF
