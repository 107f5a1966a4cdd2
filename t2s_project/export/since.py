"""What `--since` means. `last` reaches back far enough that no change is ever skipped."""

import time
from contextlib import suppress

from t2s_project.errors import InputError
from t2s_project.store.database import StoreError
from t2s_project.store.store import Store
from t2s_project.store.times import parse_time

_FINISHED, _DELIVERED, _LAST = "run_finished", "delivered", "changes_since"


def note_run_start(store: Store, crawl: str) -> None:
    """From now on `last` is the end of the latest whole run, or the `last` export before it."""
    with store.transaction():
        store.mark_shown()
        finished = _time(store, crawl, _FINISHED) or _time(store, crawl, _LAST) or time.time()
        _note(store, crawl, _LAST, min(finished, _time(store, crawl, _DELIVERED) or finished))


def note_run_end(store: Store, crawl: str) -> None:
    _note(store, crawl, _FINISHED, time.time())


def note_delivery(store: Store, crawl: str, text: str, began: float) -> None:
    """After an export with this --since, which `began` at that time."""
    if _is_last(text):
        with suppress(StoreError):  # then the next one reaches further back
            _note(store, crawl, _DELIVERED, began)


def resolve_since(store: Store, crawl: str, text: str) -> float:
    """The Unix time of a date, of a duration ago, or of `last`."""
    if not _is_last(text):
        return parse_time(text, time.time())
    started = _time(store, crawl, _LAST) or store.options(crawl).get("run_started")
    if started is None:
        raise InputError(f"The crawl {crawl!r} has no run on record. Give --since a date.")
    return float(started)


def _is_last(text: str) -> bool:
    return text.strip().lower() == "last"


def _time(store: Store, crawl: str, name: str) -> float:
    return float(store.note(crawl, name) or 0)


def _note(store: Store, crawl: str, name: str, when: float) -> None:
    store.save_note(crawl, name, repr(when).encode())
