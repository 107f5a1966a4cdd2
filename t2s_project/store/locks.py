"""Locks among the processes that share a data folder."""

import errno
import fcntl
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, TextIO

from t2s_project.errors import T2SError

# A run at the crawl's home; storing or filing its pages; indexing all crawls for search;
# writing Scrapy's feeds.
Purpose = Literal["run", "store", "index", "feeds"]

_storing: set[tuple[Path, int]] = set()  # the store locks that this process has, with their threads


@contextmanager
def crawl_lock(
    data: Path, crawl: str, purpose: Purpose, *, wait: bool = True, shared: bool = False
) -> Iterator[bool]:
    """Yields False if another process has the lock, and this one is not to wait.

    The thread that has a store lock may take it again.
    """
    path = data.resolve() / "locks" / f"{crawl}.{purpose}"
    if (holder := (path, threading.get_ident())) in _storing:
        yield True
        return
    with _opened(path) as file:
        kind = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
        try:
            fcntl.flock(file, kind | (0 if wait else fcntl.LOCK_NB))
            locked = True
        except BlockingIOError:
            locked = False
        if locked and purpose == "store":
            _storing.add(holder)
        try:
            yield locked
        finally:
            _storing.discard(holder)


@contextmanager
def while_idle(data: Path, crawl: str) -> Iterator[None]:
    """A block in which nothing else stores or files the crawl's pages.

    Raises T2SError during a run at its home, and waits for any other work.
    """
    with crawl_lock(data, crawl, "run", wait=False) as is_idle:
        if not is_idle:
            raise T2SError(f"The crawl {crawl!r} is running. Stop it first.")
        with crawl_lock(data, crawl, "store"):
            yield


def _opened(lock: Path) -> TextIO:
    try:
        lock.parent.mkdir(exist_ok=True)
        return lock.open("a")
    except OSError as error:
        if error.errno not in (errno.EACCES, errno.EROFS):
            raise
        raise T2SError(f"{lock.parents[1]} is read-only. Check the folder's permissions.") from None
