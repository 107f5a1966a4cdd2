"""Work that takes too long for a visitor to wait: charts, site maps, suggestions, a far Redis."""

import math
import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import Future, wait
from typing import Generic, NamedTuple, TypeVar

T = TypeVar("T")

PATIENT = 5.0  # seconds that a program waits for Redis, or for a result that is up to date
UNTIL_DONE = 86400.0
_REST = 3  # times its cost in CPU, before a view that reloads itself has work done again


def in_background(work: Callable[[], T]) -> Future[T]:
    """In a daemon, which unlike an executor's thread does not keep the server from ending."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, name="t2s-background", daemon=True).start()
    return future


class Latest(NamedTuple, Generic[T]):
    value: T | None  # None while the first is being worked out
    current: bool


class Background(Generic[T]):
    """One result, which a thread works out again when another version is asked for."""

    def __init__(self) -> None:
        self.value: T | None = None
        self._version: Hashable = None
        self._made_at, self._cost = -math.inf, 0.0
        self._work: Future[None] | None = None
        self._lock = threading.Lock()

    def get(
        self, version: Hashable, make: Callable[[], T], timeout: float, max_age: float = math.inf
    ) -> Latest[T]:
        """This version if it comes in time, or else the last. Raises what `make` raised."""
        asked = time.monotonic()

        def is_current() -> bool:
            return self._version == version and asked - self._made_at <= max_age

        for _ in ("work that was under way", "our own"):
            with self._lock:
                is_resting = timeout < self._cost and asked < self._made_at + _REST * self._cost
                if is_current() or (is_resting and timeout < PATIENT and not self._work):
                    break
                work = self._work = self._work or in_background(lambda: self._make(version, make))
            if not wait([work], max(asked + timeout - time.monotonic(), 0)).done:
                break
            with self._lock:
                self._work = None if self._work is work else self._work
            work.result()
        with self._lock:
            return Latest(self.value, is_current())

    def _make(self, version: Hashable, make: Callable[[], T]) -> None:
        value = make()
        with self._lock:
            self.value, self._version = value, version
            self._made_at, self._cost = time.monotonic(), time.thread_time()
