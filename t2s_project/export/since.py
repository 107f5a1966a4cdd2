"""Cursors of change feeds: `--since last` reaches back so that no reader misses a change."""

import hashlib
import re
import time
from contextlib import suppress
from functools import partial

from msgspec.structs import astuple

from t2s_project.config.times import parse_time, unix_time
from t2s_project.errors import InputError
from t2s_project.export.folder import Export, FeedOptions
from t2s_project.store.database import StoreError
from t2s_project.store.store import Store

_FINISHED, _LAST, _FIRST_READ = "run_finished", "changes_since", "first_read"
_DELIVERED = "delivered"  # store format 3 had this one cursor for all readers
# Only digits that can hardly be anything but a date: other numbers may tell readers apart.
_MONTH, _DAY = "(?:0[1-9]|1[0-2])", r"(?:0[1-9]|[12]\d|3[01])"
_TIME = r"T\d\d(?:[-:]?\d\d)*|[-_./ ]?[0-2]\d(?:(?:[-_.:]?[0-5]\d){2}|:\d\d)"
_DATE = re.compile(
    rf"(?<!\d)(?:(?:20\d\d([-_./]?){_MONTH}\1{_DAY}|{_DAY}[-_.]{_DAY}[-_.]20\d\d)(?:{_TIME})?"
    rf"|20\d\d(?:[-_./]{_MONTH}|[-_./]?W[0-5]\d))(?!\d)"
)


def note_run_start(store: Store, crawl: str) -> None:
    """From now on the latest run reaches back to the end of the last whole one."""
    with store.transaction():
        store.mark_shown()
        finished = _time(store, crawl, _FINISHED) or _time(store, crawl, _LAST) or time.time()
        _note(store, crawl, _LAST, finished)


def note_run_end(store: Store, crawl: str) -> None:
    _note(store, crawl, _FINISHED, time.time())


def last_run_end(store: Store, crawl: str) -> float:
    """When the last whole run ended, or 0."""
    return _time(store, crawl, _FINISHED) or 0


def resolve_since(store: Store, crawl: str, text: str) -> float:
    """The Unix time of a date, of a duration ago, or for `last` of the latest run's start."""
    if not is_last(text):
        return parse_time(text, time.time())
    started = _time(store, crawl, _LAST) or store.options(crawl).get("run_started")
    if started is None:
        raise InputError(f"The crawl {crawl!r} has no run on record. Give --since a date.")
    return float(started)


def is_last(text: str) -> bool:
    return text.strip().lower() == "last"


def note_reader(store: Store, crawl: str, since: float) -> None:
    """Somebody has a copy from this time on. A reader that is not known may be that one."""
    if _time(store, crawl, _FIRST_READ) is None:
        with suppress(StoreError):  # it is read-only
            _note(store, crawl, _FIRST_READ, since)


class Cursor:
    """How far a reader has read. Readers differ in their folder, format or options.

    A new folder goes on from those whose paths differ from its own only in a date. A counter is
    not enough, since nothing tells `night-1` and `night-2` from `team1` and `team2`.
    """

    def __init__(
        self, store: Store, crawl: str, path: str, format: str, options: FeedOptions
    ) -> None:
        self._store, self._crawl, self._options = store, crawl, options
        self._time = partial(_time, store, crawl)
        series = _DATE.sub(lambda date: re.sub(r"\d", "\0", date[0]), path)
        keys = (ascii((name, format, astuple(options))).encode() for name in (path, series))
        self._own, self._series = (f"read_{hashlib.sha256(key).hexdigest()[:20]}" for key in keys)
        self._is_new = self._time(self._own) is None

    def position(self, earlier: Export | None) -> tuple[float, bool]:
        """The time, and whether the reader is sure to have had all that came before it.

        `earlier` is what the folder holds, which serves where the store is read-only.
        """
        known = [self._time(self._own)]
        if earlier and earlier.options == self._options:
            known.append(unix_time(earlier.until))
        elif earlier and earlier.since and not earlier.until:  # it has shared its cursor
            return unix_time(earlier.exported_at) or 0.0, False
        if times := [when for when in known if when is not None]:
            return min(times), True
        if (series := self._time(self._series)) is not None:
            return series, True
        if (shared := self._time(_DELIVERED)) or self._store.database.is_read_only:
            return shared or 0.0, False
        first = self._time(_FIRST_READ)
        return time.time() if first is None else first, True

    def move(self, until: float) -> None:
        with suppress(StoreError), self._store.transaction():  # or the next reaches further back
            for name in {self._own, self._series} if self._is_new else {self._own}:
                _note(self._store, self._crawl, name, until)


def _time(store: Store, crawl: str, name: str) -> float | None:
    return float(note) if (note := store.note(crawl, name)) else None


def _note(store: Store, crawl: str, name: str, when: float) -> None:
    store.save_note(crawl, name, repr(when).encode())
