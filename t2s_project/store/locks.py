"""Locks among the processes that share a data folder."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from t2s_project.errors import T2SError

Purpose = Literal["run", "store"]  # a run at the crawl's home; storing or filing its pages


@contextmanager
def crawl_lock(data: Path, crawl: str, purpose: Purpose, *, wait: bool = True) -> Iterator[bool]:
    """Yields False if another process has the lock, and this one is not to wait."""
    (folder := data / "locks").mkdir(exist_ok=True)
    with (folder / f"{crawl}.{purpose}").open("a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
            locked = True
        except BlockingIOError:
            locked = False
        yield locked


@contextmanager
def while_idle(data: Path, crawl: str) -> Iterator[None]:
    """A block for work that a run at the crawl's home would spoil. Raises T2SError during one."""
    with crawl_lock(data, crawl, "run", wait=False) as is_idle:
        if not is_idle:
            raise T2SError(f"The crawl {crawl!r} is running. Stop it first.")
        yield
