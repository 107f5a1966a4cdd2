"""A crawl's live figures, read from its Redis without making a view wait for that."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Hashable
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from scrapy.settings import BaseSettings

from t2s_project.engines.protocol import EngineReport
from t2s_project.errors import T2SError
from t2s_project.frontier.frontier import Frontier
from t2s_project.frontier.messages import Status, Steering
from t2s_project.runner.connect import existing_crawl, remembered_url, shared_url
from t2s_project.runner.summary import why_failed
from t2s_project.worker.seeding import read_asked

_INTERVAL, _SHARED_EXPIRY, _LINGER = 1.0, 10.0, 30.0  # seconds
_SAMPLED_FAILURES = 2000


@dataclass(frozen=True)
class Live:
    """What Redis said at one moment, or why it said nothing."""

    status: Status | None = None
    engines: list[EngineReport] = field(default_factory=list)
    errors: list[tuple[str, int, str]] = field(default_factory=list)  # reason, count, a URL
    failure: str = ""  # of a crawl at its end
    problem: str = ""


class Watch:
    """One crawl. Its Redis stays open while it has workers and somebody is looking."""

    def __init__(self, settings: BaseSettings, data: Path, crawl: str) -> None:
        self._settings, self._data, self._crawl = settings, data, crawl
        self._live = Live()
        self._seen: Hashable = None
        self._asked = 0.0
        self._thread: threading.Thread | None = None
        self._lock, self._reading = threading.Lock(), threading.Lock()
        self._fresh, self._closed = threading.Event(), threading.Event()

    def look(self, timeout: float) -> tuple[Live, bool]:
        """The latest figures, and whether they are current. Newer ones get `timeout` seconds."""
        with self._lock:
            self._asked = time.monotonic()
            is_followed = self._thread is not None and self._thread.is_alive()
            if not is_followed and (self._has_workers() or self._seen != self._signature()):
                self._fresh.clear()
                self._thread = threading.Thread(target=self._follow, daemon=True)
                self._thread.start()
        is_current = self._fresh.wait(timeout)
        return self._live, is_current

    def steer(self, state: Steering, when: Callable[[Status], bool] = lambda _: True) -> Status:
        """Set the crawl running, paused or stopped, `when` it is fit for that. Raises T2SError."""
        with self._open() as frontier:
            if when(frontier.status()):
                frontier.steer(state)
            return self._read(frontier)

    def close(self) -> None:
        self._closed.set()

    def has_redis(self) -> bool:
        return self._is_shared() or (self._data / "redis").is_dir()

    def _open(self) -> AbstractContextManager[Frontier]:
        if not self.has_redis():
            raise T2SError("The data folder no longer holds this crawl's queue.")
        return existing_crawl(self._settings, self._data, self._crawl)

    def _follow(self) -> None:
        try:
            with self._open() as frontier:
                while self._read(frontier).workers and time.monotonic() < self._asked + _LINGER:
                    if self._closed.wait(_INTERVAL):
                        break
        except (T2SError, OSError) as error:
            self._live, self._seen = Live(problem=str(error)), self._signature()
        finally:
            self._fresh.set()

    def _read(self, frontier: Frontier) -> Status:
        with self._reading:  # an older reading must not replace a newer one
            seen, status = self._signature(), frontier.status()
            failure = "" if status.workers else why_failed(frontier, status)
            self._live = Live(status, read_asked(frontier).reports, _errors(frontier), failure)
            self._seen = seen
        self._fresh.set()
        return status

    def _has_workers(self) -> bool:
        return bool(self._live.status and self._live.status.workers)

    def _is_shared(self) -> bool:
        try:
            return bool(shared_url(self._settings) or remembered_url(self._data, self._crawl))
        except T2SError:  # its password is not stored
            return True

    def _signature(self) -> Hashable:
        """Differs whenever Redis may say something new.

        Asking a private Redis means starting it, but its append-only file shows any change.
        """
        if not self._is_shared():
            with suppress(OSError):
                return max(
                    (f.stat().st_mtime for f in self._data.glob("redis/**/*.aof")), default=0
                )
        return time.monotonic() // _SHARED_EXPIRY


def _errors(frontier: Frontier) -> list[tuple[str, int, str]]:
    sample = islice(frontier.failures(), _SAMPLED_FAILURES)
    failed = [(reason.partition(" to http")[0], url) for url, reason in sample]
    examples, tally = dict(failed), Counter(reason for reason, _ in failed)
    return [(reason, count, examples[reason]) for reason, count in tally.most_common(8)]
