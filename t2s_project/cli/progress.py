"""A crawl's progress on standard error: one live line on a terminal, plain lines elsewhere."""

import logging
import shutil
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

from t2s_project.crawl.summary import amount_read
from t2s_project.errors import T2SError
from t2s_project.frontier.messages import ENDINGS, Status
from t2s_project.terminal import plain

_BAR = 16
_UNITS = (("days", 86400), ("h", 3600), ("min", 60), ("s", 1))
_NOTES = {"seeding": "asking engines", "patience": "waiting for a better host", "paused": "paused"}


def progress_line(status: Status) -> str:
    """Pages, share on topic, queue, rate and time left, with a bar on a terminal."""
    if status.hold_up:
        return f"{status.spent:,} pages, {status.hold_up}"
    if status.condition in ENDINGS:
        return ""
    shares = [(status.spent, status.budget)]
    if reading := status.reading:
        shares = [(reading.read, reading.most_read), (reading.bytes_read, reading.all_bytes)]
    done = max(
        part / (whole or 1e99) for part, whole in (*shares, (status.on_topic, status.target))
    )
    bar = f"[{'#' * round(_BAR * min(done, 1)):-<{_BAR}}] " if sys.stderr.isatty() else ""
    budget = f"/{status.budget:,}" if status.budget else ""
    share = min(status.on_topic / max(status.pages, 1), 1)
    found = f"{status.on_topic:,} new" if status.refreshed else f"{share:.0%}"
    line = (
        f"{bar}{status.spent:,}{budget} pages, {found} on topic, {status.queued:,} queued, "
        f"{status.rate:.1f}/s"
    )
    if reading:
        found = f"{reading.read:,} pages, {status.on_topic:,} on topic"
        line = f"{bar}{amount_read(reading)}, {found}, {status.rate:.0f}/s"
    return ", ".join(filter(None, [line, time_left(status), _NOTES.get(status.condition)]))


def time_left(status: Status) -> str:
    """Until the budget is spent or the target reached, at the recent rate; empty if unknown."""
    left = [status.budget - status.spent] if status.budget else []
    if reading := status.reading:
        left = [reading.most_read - reading.read] if reading.most_read else []
        if reading.bytes_read and reading.all_bytes:
            left.append(reading.read * reading.all_bytes // reading.bytes_read - reading.read)
    if status.target and status.on_topic:
        left.append((status.target - status.on_topic) * status.pages // status.on_topic)
    if not (left and status.rate) or status.condition in ("paused", "backlog", "full"):
        return ""
    seconds = max(min(left), 1) / status.rate
    unit, size = next(((u, s) for u, s in _UNITS if seconds >= 2 * s), _UNITS[-1])
    bound = "at most" if min(left) > status.queued + status.leased and not reading else "about"
    return f"{bound} {max(round(seconds / size), 1)} {unit} left"


class ProgressLine(logging.Handler):
    """Also prints the log's messages, so that they do not run into the live line."""

    def __init__(self, plain_interval: float = 5) -> None:
        super().__init__()
        self._live = sys.stderr.isatty()
        self._erase, self._interval = ("\r\x1b[K", 0.25) if self._live else ("", plain_interval)
        self._done = threading.Event()

    def watch(self, read: Callable[[], str]) -> None:
        """Show the line that `read` gives from now on, unless it is empty."""
        threading.Thread(target=self._follow, args=(read,), daemon=True).start()

    def emit(self, record: logging.LogRecord) -> None:
        self._write(f"{plain(self.format(record))}\n")

    def clear(self) -> None:
        """Take the live line away."""
        self._write("")

    def end(self) -> None:
        """Stop for good. This is not `close`, which Scrapy's logging set-up calls at the start."""
        self._done.set()
        self.clear()

    def _write(self, text: str) -> None:
        with suppress(OSError):  # a closed terminal is no reason to end a crawl
            sys.stderr.write(f"{self._erase}{text}")
            sys.stderr.flush()

    def _follow(self, read: Callable[[], str]) -> None:
        last = ""
        while not self._done.wait(self._interval):
            with suppress(T2SError):
                if not (line := read()) or self._done.is_set():
                    continue
                if self._live:
                    self._write(line[: shutil.get_terminal_size().columns - 1])
                elif line != last:
                    self._write(f"{line}\n")
                last = line
