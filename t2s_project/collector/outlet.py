"""Which data folder a folder of feeds is written from. Two would replace each other's feeds."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from t2s_project.collector.home import has_store
from t2s_project.errors import InputError
from t2s_project.store.store import Store

NOTE = ".t2s-data"  # the store's id, and the way to its folder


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
