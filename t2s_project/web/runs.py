"""The `t2s crawl` processes that this server has started."""

import subprocess
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from t2s_project.errors import InputError
from t2s_project.runner.processes import start_child

MOST_AT_ONCE = 8
_SPIDER = "t2s_project.spiders.t2s.T2SSpider"
_CLOSING_SECONDS = 20


@dataclass
class CrawlProcess:
    """One process, and the file that takes its messages."""

    query: str
    process: subprocess.Popen[bytes]
    log: Path
    started: float  # Unix time
    interrupted: bool = False

    @property
    def is_alive(self) -> bool:
        return self.process.poll() is None

    def interrupt(self) -> None:
        """As Ctrl-C: requests in flight are finished, and the pages are filed."""
        if not self.interrupted:  # a second signal would cut that short
            self.interrupted = True
            self.process.terminate()

    def log_written(self) -> float:
        """When it last said something. A run that began after that was started elsewhere."""
        return self.log.stat().st_mtime if self.log.exists() else self.started

    def failure(self) -> str:
        """The command's own message, if it has failed."""
        if not (status := self.process.poll()) or self.interrupted:
            return ""
        if status > 0 and self._last_words:
            return self._last_words
        how = f"was ended by signal {-status}" if status < 0 else f"ended with status {status}"
        return f"The crawl's process {how}. Its messages are in {self.log}."

    @cached_property
    def _last_words(self) -> str:
        return self.process.stdout.read().decode().strip() if self.process.stdout else ""


class CrawlProcesses:
    """The latest run of each crawl."""

    def __init__(self, data: Path) -> None:
        self._data = data
        self._runs: dict[str, CrawlProcess] = {}
        self.lock = threading.RLock()  # hold it from choosing a name until its run has started

    def get(self, crawl: str) -> CrawlProcess | None:
        return self._runs.get(crawl)

    def names(self) -> list[str]:
        return list(self._runs)

    def is_alive(self, crawl: str) -> bool:
        return bool((run := self.get(crawl)) and run.is_alive)

    def file(self, crawl: str, suffix: str) -> Path:
        """The place of one of the server's own files."""
        return self._data / "web" / f"{crawl}{suffix}"

    def start(self, crawl: str, query: str, options: Mapping[str, object]) -> None:
        """Run the crawl with these options. Raises InputError."""
        options = {**options, "data": self._data.absolute(), "crawl": crawl}
        log = self.file(crawl, ".log")
        with self.lock:
            if self.is_alive(crawl):
                raise InputError(f"The crawl {crawl!r} is still running.")
            if sum(map(self.is_alive, self._runs)) >= MOST_AT_ONCE:
                raise InputError(f"{MOST_AT_ONCE} crawls are running already. Stop one first.")
            log.parent.mkdir(parents=True, exist_ok=True)
            started = time.time()
            with log.open("wb") as file:
                process = start_child(_SPIDER, options, {}, stdout=subprocess.PIPE, stderr=file)
            self._runs[crawl] = CrawlProcess(query, process, log, started)

    def close(self) -> None:
        """Interrupt every run. One that needs longer to file its pages ends by itself."""
        waiting = [run for run in self._runs.values() if run.is_alive and not run.interrupted]
        for run in waiting:
            run.interrupt()
        deadline = time.monotonic() + _CLOSING_SECONDS
        for run in waiting:
            with suppress(subprocess.TimeoutExpired):
                run.process.wait(max(deadline - time.monotonic(), 0))
