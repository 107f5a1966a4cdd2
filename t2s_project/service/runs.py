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
Suffix = Literal[
    ".log", ".failure", ".stopped", ".order.json", ".topic.toml", ".decisions.json", ".undo.json"
]
_STREAMS: tuple[Suffix, Suffix] = ".log", ".failure"
_SPIDER = "t2s_project.spiders.t2s.T2SSpider"
_CLOSING_SECONDS = 20


class LatestRun(NamedTuple):
    """A crawl's latest run from a server. One that began after its end was started elsewhere."""

    started: float = 0.0  # Unix time; 0 under an earlier server
    is_alive: bool = False
    is_interrupted: bool = False
    is_stopped: bool = False  # by the user, before it could be steered
    ended: float = 0.0  # when it last wrote
    failure: str = ""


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
        """Those that ran under this server or an earlier one."""
        return set(logged_names(self._data))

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

    def latest(self, crawl: str) -> LatestRun:
        """Its failure is the command's own message, if that has given one."""
        file, log, run = self.file(crawl, ".failure"), self.file(crawl, ".log"), self.get(crawl)
        if run and run.is_alive:
            return LatestRun(run.started, is_alive=True, is_interrupted=run.interrupted)
        with suppress(FileNotFoundError):
            text = file.read_text("utf-8", "replace").strip()
            ended = max(each.stat().st_mtime for each in (file, log) if each.exists())
            if run and not (text or run.interrupted) and (code := run.process.returncode):
                how = f"was ended by signal {-code}" if code < 0 else f"ended with status {code}"
                text = f"The crawl's process {how}. Its messages are in {log}."
                file.write_text(text, "utf-8")
                os.utime(file, (ended, ended))
            is_stopped = self.file(crawl, ".stopped").exists()
            started = run.started if run else 0
            return LatestRun(started, is_stopped=is_stopped, ended=ended, failure=text)
        return LatestRun()

    def start(self, crawl: str, query: str, options: Mapping[str, object]) -> None:
        """Run the crawl with these options. Raises InputError."""
        arguments = {**options, "data": self._data.absolute(), "crawl": crawl}
        with self.lock:
            if self.is_alive(crawl):
                raise InputError(f"The crawl {crawl!r} is still running.")
            if sum(map(self.is_alive, self._runs)) >= MOST_AT_ONCE:
                raise InputError(f"{MOST_AT_ONCE} crawls are running already. Stop one first.")
            log, failure = (self.save(crawl, suffix, b"") for suffix in _STREAMS)
            self.file(crawl, ".stopped").unlink(missing_ok=True)
            started = time.time()
            with log.open("ab") as errors, failure.open("ab") as output:
                process = start_child(_SPIDER, arguments, {}, stdout=output, stderr=errors)
            self._runs[crawl] = CrawlProcess(query, options, process, started)

    def stop(self, crawl: str) -> None:
        """For a run that cannot be steered through its Redis."""
        with self.lock:
            if (run := self.get(crawl)) and run.is_alive:
                self.save(crawl, ".stopped", b"")
                run.interrupt()

    def close(self) -> None:
        """Interrupt every run. One that needs longer to file its pages ends by itself."""
        waiting = [run for run in self._runs.values() if run.is_alive and not run.interrupted]
        for run in waiting:
            run.interrupt()
        deadline = time.monotonic() + _CLOSING_SECONDS
        for run in waiting:
            with suppress(subprocess.TimeoutExpired):
                run.process.wait(max(deadline - time.monotonic(), 0))
