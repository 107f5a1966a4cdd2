"""Work that goes on after the request that asked for it."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import TypeVar

from t2s_project.reports.changes import Feeds
from t2s_project.service.orders import RejudgeOrder
from t2s_project.service.schemas import Rejudgement

T = TypeVar("T")


def in_background(
    work: Callable[[], T], turn: AbstractContextManager[object] | None = None
) -> Future[T]:
    """In a daemon, which unlike an executor's thread does not keep the server from ending."""
    future: Future[T] = Future()

    def run() -> None:
        with turn or nullcontext():
            future.set_running_or_notify_cancel()
            try:
                future.set_result(work())
            except Exception as error:
                future.set_exception(error)

    threading.Thread(target=run, name="t2s-job", daemon=True).start()
    return future


@dataclass
class Rejudging:
    order: RejudgeOrder
    result: Future[Rejudgement] = field(init=False)
    version: str = ""  # of the store, once it is done


class Jobs:
    """Those that judge and file all of one crawl's pages again. They take turns."""

    def __init__(self) -> None:
        self.turn, self._lock = threading.Lock(), threading.Lock()
        self._following: Future[None] | None = None
        self.rejudging: Rejudging | None = None  # the latest
        self.corrected: tuple[int, Feeds] | None = None  # the latest page, and the feeds before
        self.followed = ""  # the crawl's version when its pages had last followed

    def follow(self, work: Callable[[], None]) -> None:
        """Let the pages follow an answer. A job that has yet to begin will see it too."""
        with self._lock:
            if (last := self._following) is None or last.running() or last.done():
                self._following = in_background(work, self.turn)

    @property
    def is_following(self) -> bool:
        return bool(self._following and not self._following.done())

    @property
    def is_rejudging(self) -> bool:
        return bool(self.rejudging and not self.rejudging.result.done())

    @property
    def problem(self) -> str:
        """Why the pages have not followed the latest answer."""
        last = self._following
        return str(last.exception() or "") if last and last.done() else ""

    def wait(self, timeout: float) -> None:
        """Until the pages have followed the answers."""
        wait([self._following] if self._following else [], timeout)
