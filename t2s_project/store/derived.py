"""What is worked out from pages after their crawl, such as vectors. It can always be made again.

It has a database of its own beside the index, so that its writers never hold up a crawl.
"""

import hashlib
import json
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from t2s_project.store.database import Database, StoreError

_TABLES = (
    """CREATE TABLE derived (
        serial INTEGER PRIMARY KEY AUTOINCREMENT,
        kind TEXT NOT NULL,
        page INTEGER NOT NULL,
        stamp INTEGER NOT NULL,  -- of the page, when this was made
        key BLOB NOT NULL,  -- a hash of the kind and the source, by which copies share the work
        value BLOB NOT NULL
    )""",
    "CREATE INDEX by_page ON derived (kind, page, stamp)",
    "CREATE INDEX by_key ON derived (key)",
)
_OF_PAGE = "FROM derived WHERE kind = ? AND page = ?"


def stamp_of(title: str, digest: bytes) -> int:
    """A number above 0 that differs when a page's title or text does."""
    return zlib.crc32(title.encode(), zlib.crc32(digest)) + 1


class Derived:
    """For one thread. In a read-only or full folder, what it lacks is made but not kept."""

    def __init__(self, store: Database) -> None:
        self._store = store
        identity = store.value("SELECT value FROM facts WHERE name = 'id'")
        self.folder = store.path.parent / "index"
        self._path = self.folder / f"derived-1-{identity}.sqlite"
        self._opened: Database | None = None

    def close(self) -> None:
        if self._opened:
            self._opened.close()

    def values(
        self,
        kind: str,
        page: int,
        stamp: int,
        sources: Sequence[bytes],
        make: Callable[[int], bytes],
    ) -> list[bytes]:
        """The page's value for each source; `make` gets the place of one that is new.

        They replace those that it had of this kind.
        """
        keys = [hashlib.sha256(kind.encode() + source).digest()[:16] for source in sources]
        own = list(self._rows(f"SELECT key, stamp, value {_OF_PAGE} ORDER BY serial", kind, page))
        if [row[:2] for row in own] == [(key, stamp) for key in keys]:
            return [row[2] for row in own]
        values = []
        for place, key in enumerate(keys):
            known = list(self._rows("SELECT value FROM derived WHERE key = ? LIMIT 1", key))
            values.append(known[0][0] if known else make(place))
        if (database := self._database()) and not database.is_read_only:
            with suppress(StoreError), database.writing():
                database.write(f"DELETE {_OF_PAGE}", (kind, page))
                # Its crawl may have been deleted meanwhile.
                if self._store.row("SELECT 1 FROM pages WHERE id = ?", (page,)):
                    rows = [(kind, page, stamp, *pair) for pair in zip(keys, values, strict=True)]
                    database.write_each("INSERT INTO derived VALUES (NULL, ?, ?, ?, ?, ?)", rows)
        return values

    def last_serial(self) -> int:
        return int(next(self._rows("SELECT max(serial) FROM derived"), [0])[0] or 0)

    def between(self, kind: str, after: int, last: int) -> Iterator[tuple[int, int, int, bytes]]:
        """The serial, page, stamp and value of the rows between two serials."""
        sql = "SELECT serial, page, stamp, value FROM derived WHERE serial > ? AND serial <= ?"
        return self._rows(f"{sql} AND +kind = ?", after, last, kind)

    def at(self, serials: list[int]) -> dict[int, bytes]:
        """The values of those rows that have not been replaced."""
        sql = "SELECT serial, value FROM derived WHERE serial IN (SELECT value FROM json_each(?))"
        return dict(self._rows(sql, json.dumps(serials)))

    def stamps(self, kind: str) -> Iterator[tuple[int, int]]:
        """Each page that has a value of this kind, with its stamp."""
        return self._rows("SELECT page, stamp FROM derived WHERE kind = ?", kind)

    def forget_deleted(self) -> None:
        if self._path.exists() and (database := self._database()):
            pages = json.dumps(self._store.column("SELECT id FROM pages"))
            sql = "DELETE FROM derived WHERE page NOT IN (SELECT value FROM json_each(?))"
            database.write(sql, (pages,))

    def _rows(self, sql: str, *values: object) -> Iterator[Any]:
        try:
            if database := self._database():
                yield from database.rows(sql, values)
        except StoreError as error:
            raise StoreError(
                f"The search index failed ({error.__cause__}). Delete {self.folder}: "
                "the next search makes it again from the store."
            ) from error

    def _database(self) -> Database | None:
        if self._opened is None and (self._path.exists() or not self._store.is_read_only):
            with suppress(OSError):
                self._store.make_folder(self.folder)
            with suppress(StoreError):
                self._opened = self._open()
        return self._opened

    def _open(self) -> Database:
        try:
            database = Database(self._path, (_TABLES,))
        except StoreError as error:
            if error.is_damage:
                with suppress(OSError):
                    self._path.unlink()
            database = Database(self._path, (_TABLES,))
        database.row("PRAGMA synchronous = NORMAL")  # a power cut loses only the last rows
        return database
