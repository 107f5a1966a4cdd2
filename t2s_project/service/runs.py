"""The `t2s crawl` processes that this server has started."""

import os
import subprocess
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from t2s_project.crawl.processes import start_child
from t2s_project.errors import InputError

MOST_AT_ONCE = 8
FOLDER = "web"  # in the data folder
Suffix = Literal[".log", ".failure", ".order.json", ".topic.toml", ".decisions.json", ".undo.json"]
_STREAMS: tuple[Suffix, Suffix] = ".log", ".failure"
_SPIDER = "t2s_project.spiders.t2s.T2SSpider"
_CLOSING_SECONDS = 20


class RunFailure(NamedTuple):
    """Why a run has failed. A run that began after that was started elsewhere."""

    text: str = ""
    time: float = 0.0


@dataclass
class CrawlProcess:
    query: str
    options: Mapping[str, object]
    process: subprocess.Popen[bytes]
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


def logged_names(data: Path) -> list[str]:
    """The crawls that a server has started."""
    return [file.stem for file in data.glob(f"{FOLDER}/*.failure")]


def delete_files(data: Path, crawl: str) -> None:
    for suffix in get_args(Suffix):
        (data / FOLDER / f"{crawl}{suffix}").unlink(missing_ok=True)


class CrawlProcesses:
    """The latest run of each crawl."""

    def __init__(self, data: Path) -> None:
        self._data = data
        self._runs: dict[str, CrawlProcess] = {}
        self.lock = threading.RLock()  # hold it from choosing a name until its run has started

    def get(self, crawl: str) -> CrawlProcess | None:
        """None also if the crawl has been deleted since, with its log."""
        run = self._runs.get(crawl)
        return run if run and (run.is_alive or self.file(crawl, ".log").exists()) else None

    def names(self) -> set[str]:
        """Those that ran under this server, or failed under an earlier one."""
        return {n for n in logged_names(self._data) if self.get(n) or self.failure(n).text}

    def is_alive(self, crawl: str) -> bool:
        return bool((run := self.get(crawl)) and run.is_alive)

    def file(self, crawl: str, suffix: Suffix) -> Path:
        """The place of one of the server's own files."""
        return self._data / FOLDER / f"{crawl}{suffix}"

    def save(self, crawl: str, suffix: Suffix, content: bytes) -> Path:
        """Replace one of those files, whole or not at all."""
        file = self.file(crawl, suffix)
        file.parent.mkdir(parents=True, exist_ok=True)
        draft = file.with_suffix(".part")
        draft.write_bytes(content)
        return draft.replace(file)

    def failure(self, crawl: str) -> RunFailure:
        """The command's own message, if the latest run has failed."""
        file, run = self.file(crawl, ".failure"), self.get(crawl)
        if self.is_alive(crawl):
            return RunFailure()
        with suppress(FileNotFoundError):
            text, written = file.read_text("utf-8", "replace").strip(), file.stat().st_mtime
            if text or not run or run.interrupted or not (status := run.process.returncode):
                return RunFailure(text, written)
            how = f"was ended by signal {-status}" if status < 0 else f"ended with status {status}"
            log = self.file(crawl, ".log")
            text = f"The crawl's process {how}. Its messages are in {log}."
            written = max(log.stat().st_mtime, written)
            file.write_text(text, "utf-8")
            os.utime(file, (written, written))
            return RunFailure(text, written)
        return RunFailure()

    def start(self, crawl: str, query: str, options: Mapping[str, object]) -> None:
        """Run the crawl with these options. Raises InputError."""
        arguments = {**options, "data": self._data.absolute(), "crawl": crawl}
        with self.lock:
            if self.is_alive(crawl):
                raise InputError(f"The crawl {crawl!r} is still running.")
            if sum(map(self.is_alive, self._runs)) >= MOST_AT_ONCE:
                raise InputError(f"{MOST_AT_ONCE} crawls are running already. Stop one first.")
            log, failure = (self.save(crawl, suffix, b"") for suffix in _STREAMS)
            started = time.time()
            with log.open("ab") as errors, failure.open("ab") as output:
                process = start_child(_SPIDER, arguments, {}, stdout=output, stderr=errors)
            self._runs[crawl] = CrawlProcess(query, options, process, started)

    def close(self) -> None:
        """Interrupt every run. One that needs longer to file its pages ends by itself."""
        waiting = [run for run in self._runs.values() if run.is_alive and not run.interrupted]
        for run in waiting:
            run.interrupt()
        deadline = time.monotonic() + _CLOSING_SECONDS
        for run in waiting:
            with suppress(subprocess.TimeoutExpired):
                run.process.wait(max(deadline - time.monotonic(), 0))
