"""Results that take too long to work out while a visitor waits."""

import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

from t2s_project.service.jobs import in_background

T = TypeVar("T")

CHEAP_SECONDS = 0.1  # of CPU; what costs less is always brought up to date first
_REST = 3  # after costly work, this many times its cost passes before it is done again


class Cached(NamedTuple, Generic[T]):
    value: T | None  # None while the first result is being worked out
    current: bool


@dataclass
class _Entry(Generic[T]):
    value: T | None = None
    version: Hashable = None
    cost: float = 0.0
    rested_at: float = 0.0
    work: Future[None] | None = None
    lock: threading.Lock = field(default_factory=threading.Lock)


class Cache(Generic[T]):
    """Keeps the latest result for each key, and serves it while a thread makes the next."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._entries: dict[Hashable, _Entry[T]] = {}
        self._lock = threading.Lock()

    def get(
        self,
        key: Hashable,
        version: Hashable,
        make: Callable[[], T],
        timeout: float | None = None,
        insist: bool = False,
    ) -> Cached[T]:
        """The result for this version, or else an earlier one. Raises what `make` raised.

        A first or cheap result is awaited for `timeout` seconds, and with `insist` any other too.
        None waits until it is there.
        """
        entry = self._entry(key)
        with entry.lock:
            if entry.value is not None and entry.version == version:
                return Cached(entry.value, True)
            is_awaited = insist or entry.cost < CHEAP_SECONDS
            is_idle = entry.work is None or (entry.work.done() and not entry.work.exception())
            if is_idle and (is_awaited or time.monotonic() >= entry.rested_at):
                entry.work = in_background(lambda: _remake(entry, version, make))
            work = entry.work
        if work and wait([work], timeout if is_awaited else 0).done and work.exception():
            entry.work = None
            work.result()
        return Cached(entry.value, entry.value is not None and entry.version == version)

    def _entry(self, key: Hashable) -> _Entry[T]:
        with self._lock:
            entry = self._entries.pop(key, _Entry())
            self._entries[key] = entry  # last, as the most recently used
            if len(self._entries) > self._size:
                del self._entries[next(iter(self._entries))]
            return entry


def _remake(entry: _Entry[T], version: Hashable, make: Callable[[], T]) -> None:
    value = make()
    with entry.lock:
        entry.value, entry.version, entry.cost = value, version, time.thread_time()
        entry.rested_at = time.monotonic() + _REST * entry.cost
