"""The `t2s crawl` processes that this server has started."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from t2s_project.errors import InputError

MOST_AT_ONCE = 8
_LOG_TAIL = 8000  # bytes
_CLOSING_SECONDS = 20


@dataclass
class Run:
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
        tail = ""
        with suppress(OSError), self.log.open("rb") as file:
            file.seek(max(file.seek(0, os.SEEK_END) - _LOG_TAIL, 0))
            tail = file.read().decode(errors="replace")
        _, found, message = f"\n{tail}".rpartition("\nt2s: ")
        if found and status > 0:
            return message.strip()
        how = f"was ended by signal {-status}" if status < 0 else f"ended with status {status}"
        return f"The crawl's process {how}. Its messages are in {self.log}."


class Runs:
    """The latest run of each crawl."""

    def __init__(self, data: Path) -> None:
        self._data = data
        self._runs: dict[str, Run] = {}
        self.lock = threading.RLock()  # hold it from choosing a name until its run has started

    def get(self, crawl: str) -> Run | None:
        return self._runs.get(crawl)

    def names(self) -> list[str]:
        return list(self._runs)

    def is_alive(self, crawl: str) -> bool:
        return bool((run := self.get(crawl)) and run.is_alive)

    def file(self, crawl: str, suffix: str) -> Path:
        """The place of one of the server's own files."""
        return self._data / "web" / f"{crawl}{suffix}"

    def start(self, crawl: str, query: str, arguments: Sequence[str]) -> None:
        """Run `t2s crawl` with these arguments. Raises InputError."""
        command = [sys.executable, "-m", "t2s_project", "crawl"]
        command += [f"--data={self._data.absolute()}", f"--crawl={crawl}", *arguments]
        log = self.file(crawl, ".log")
        with self.lock:
            if self.is_alive(crawl):
                raise InputError(f"The crawl {crawl!r} is still running.")
            if sum(map(self.is_alive, self._runs)) >= MOST_AT_ONCE:
                raise InputError(f"{MOST_AT_ONCE} crawls are running already. Stop one first.")
            log.parent.mkdir(parents=True, exist_ok=True)
            started = time.time()
            with log.open("wb") as file:
                process = subprocess.Popen(
                    command,
                    stdin=subprocess.DEVNULL,
                    stdout=file,
                    stderr=file,
                    start_new_session=True,  # Ctrl-C reaches it once, through `close`
                )
            self._runs[crawl] = Run(query, process, log, started)

    def close(self) -> None:
        """Interrupt every run. One that needs longer to file its pages ends by itself."""
        waiting = [run for run in self._runs.values() if run.is_alive and not run.interrupted]
        for run in waiting:
            run.interrupt()
        deadline = time.monotonic() + _CLOSING_SECONDS
        for run in waiting:
            with suppress(subprocess.TimeoutExpired):
                run.process.wait(max(deadline - time.monotonic(), 0))
