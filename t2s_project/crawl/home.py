"""Which data folder is a crawl's home, and which one a folder of feeds is written from."""

import fcntl
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

import msgspec
from msgspec import Struct

from t2s_project.errors import InputError
from t2s_project.frontier.frontier import Frontier
from t2s_project.store.store import FILE_NAME, Store

NOTE = ".t2s-data"  # the store's id, and the way to its folder


class Place(Struct, frozen=True):
    """Where a data folder lies. A copy has the same store id, but another place."""

    host: str
    path: str
    inode: int  # a move keeps it, and so does a volume in a new container

    @classmethod
    def of(cls, data: Path) -> Self:
        inode = data.stat().st_ino if data.exists() else 0
        return cls(socket.gethostname(), str(data.resolve()), inode)

    def __str__(self) -> str:
        return f"{self.path} on {self.host}"


def has_store(data: Path) -> bool:
    return (data / FILE_NAME).exists()


def home_fields(data: Path) -> tuple[str, str]:
    """The store's id and the folder's place, as Redis keeps them. The store is made if need be."""
    with Store.open(data, create=True) as store:
        return store.id, msgspec.json.encode(Place.of(data)).decode()


def home_place(frontier: Frontier) -> Place | None:
    """None for a crawl without a home, or one that only 0.1.0 has run."""
    text = frontier.state().home_place
    return msgspec.json.decode(text, type=Place) if text else None


def claim_home(frontier: Frontier, data: Path, *, force: bool = False) -> bool:
    """Whether the folder is the crawl's home, or now becomes it. Raises InputError in a copy."""
    former = frontier.state().home
    if former and not (force or _is_home(frontier, data, former)):
        return False
    return frontier.adopt(former, *home_fields(data)) or _is_home(
        frontier, data, frontier.state().home
    )


def _is_home(frontier: Frontier, data: Path, store_id: str) -> bool:
    here, there = Place.of(data), home_place(frontier)
    is_same_path = there is not None and str(here) == str(there)
    if not (has_store(data) and home_fields(data)[0] == store_id):
        # Its store is lost, unless this is a namesake of a machine that is at work.
        return is_same_path and not frontier.status().workers
    if there is None or is_same_path or here.inode == there.inode:
        return True
    if here.host == there.host and not has_store(Path(there.path)):  # moved to another disk
        return True
    raise InputError(
        f"{data} is a copy of the home of the crawl {frontier.name!r}, which is {there}. To make "
        "the copy its home, run `t2s collect --take-over` on it. To fetch only, use another folder."
    )


@contextmanager
def source_of(out: Path, data: Path, is_chosen: bool) -> Iterator[Path]:
    """The data folder to use: `data`, or unless that `is_chosen` the one that `out` has already.

    One that is neither there nor in use is given up. Raises InputError.
    """
    out.mkdir(parents=True, exist_ok=True)
    with (out / NOTE).open("a+", encoding="utf-8", errors="surrogateescape") as note:
        is_alone = False
        with suppress(BlockingIOError):
            fcntl.flock(note, fcntl.LOCK_EX | fcntl.LOCK_NB)
            is_alone = True
        if not is_alone:
            fcntl.flock(note, fcntl.LOCK_SH)
        note.seek(0)
        owner, _, way = note.read().partition(" ")
        theirs = Path(os.path.normpath(out.resolve() / way))
        if owner and _id(data) != owner:
            is_there = _id(theirs) == owner
            if is_chosen if is_there else not is_alone:
                raise InputError(
                    f"The feeds in {out} are written from another data folder, {theirs}. Set "
                    "T2S_DATA to that one, or choose another T2S_OUT."
                )
            data = theirs if is_there else data
        with Store.open(data, create=True) as store:
            if is_alone:
                note.truncate(0)
                note.write(f"{store.id} {os.path.relpath(data.resolve(), out.resolve())}")
                note.flush()
        fcntl.flock(note, fcntl.LOCK_SH)
        yield data


def _id(data: Path) -> str | None:
    if not has_store(data):
        return None
    with Store.open(data) as store:
        return store.id
