"""--workers: more processes of the spider, with the same arguments and settings."""

import asyncio
import logging
import os
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from signal import SIGTERM
from subprocess import DEVNULL
from typing import Any, cast

from scrapy.crawler import Crawler

from t2s_project.crawl.processes import start_child
from t2s_project.crawl.stock import changed_settings, import_path
from t2s_project.crawl.worker import Worker, WorkerState
from t2s_project.errors import InputError, T2SError
from t2s_project.frontier.claims import worker_name
from t2s_project.frontier.messages import ENDINGS, Status

logger = logging.getLogger(__name__)
_LOOK_SECONDS = 1.0
_LOOKS_MISSED = 4  # after its heartbeat has lapsed; an outage of Redis may have done that
_START_SECONDS = 120
_FINISH_SECONDS = 15  # once no page is being fetched
_LONGEST_PAUSE = 60


@asynccontextmanager
async def worker_processes(crawler: Crawler, worker: Worker, count: int) -> AsyncIterator[None]:
    """Keep this many at work during the block."""
    frontier, spider = worker.frontier, cast(Any, crawler.spider)
    own = {"REDIS_URL": frontier.server.url, "LOG_FILE": None, "T2S_CHILD": frontier.name}
    settings = changed_settings(crawler.settings) | own if count else {}
    order = _portable([type(spider), spider.given, settings]) if count else []
    children = [Child(worker, order) for _ in range(count)]
    watching = [asyncio.ensure_future(child.keep_alive()) for child in children]
    try:
        yield
    finally:
        for task in watching:
            task.cancel()
        longest = crawler.settings.getfloat("DOWNLOAD_TIMEOUT") + _FINISH_SECONDS
        await asyncio.gather(*(child.finish(longest) for child in children))


class Child:
    """One worker process, and those that take its place."""

    def __init__(self, worker: Worker, order: list[Any]) -> None:
        self._worker, self._order = worker, order
        self._process = start_child(*order, stdout=DEVNULL)

    async def keep_alive(self) -> None:
        pause = 0.0  # it grows while each new one dies soon
        while True:
            started = time.monotonic()
            logger.warning("A worker process %s. Starting another.", await self._failure(started))
            self._process.kill()
            self._process.communicate()
            await asyncio.sleep(pause := pause if time.monotonic() < started + 30 else 0)
            pause = min(2 * pause + 1, _LONGEST_PAUSE)
            self._process = start_child(*self._order, stdout=DEVNULL)

    async def finish(self, longest: float) -> None:
        process, began = self._process, time.monotonic()
        if process.returncode is not None and process.stdin and process.stdin.closed:
            return  # its end has been reported
        if process.stdin:
            with suppress(OSError):
                process.stdin.close()  # this tells it to finish
        while process.poll() is None:
            waited = time.monotonic() - began
            status = await self._status() if waited > _FINISH_SECONDS else None
            if waited > longest or (status and not status.leased):
                logger.warning("A worker process does not end, and is killed.")
                process.kill()
                process.wait()
                return
            await asyncio.sleep(0.05)
        if process.returncode not in (0, -SIGTERM):
            logger.warning("A worker process has ended with status %s.", process.returncode)

    async def _failure(self, started: float) -> str:
        """Wait until the process is dead or frozen while there is work for it, and say which."""
        is_expected, missed = False, 0
        while True:
            await asyncio.sleep(_LOOK_SECONDS)
            code, status = self._process.poll(), await self._status()
            if not status or status.condition in ENDINGS:
                continue
            if code is not None and self._worker.state is not WorkerState.CLOSING:
                return f"was killed by signal {-code}" if code < 0 else f"ended with status {code}"
            is_listed = worker_name(self._process.pid) in status.workers
            is_expected |= is_listed or time.monotonic() > started + _START_SECONDS
            missed = missed + 1 if is_expected and not is_listed else 0
            if code is None and missed >= _LOOKS_MISSED:
                return "is frozen"

    async def _status(self) -> Status | None:
        with suppress(T2SError):
            return await asyncio.to_thread(self._worker.frontier.status)
        return None


def _portable(value: Any) -> Any:
    """As JSON can carry it to another process, with a class as its import path."""
    if isinstance(value, Mapping):
        return {_portable(key): _portable(each) for key, each in value.items()}
    if isinstance(value, list | tuple | set):
        return [_portable(each) for each in value]
    if isinstance(value, str | int | float | Path | None):
        return os.fspath(value) if isinstance(value, Path) else value
    if isinstance(value, type) and value.__module__ != "__main__" and "." not in value.__qualname__:
        return import_path(value)
    raise InputError(
        f"--workers cannot pass {getattr(value, '__name__', type(value).__name__)} to another "
        "process. Put classes into a module of their own, and other objects into settings.py."
    )
