"""Keeping the pages from behind a login to their owner."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from t2s_project.errors import T2SError
from t2s_project.store.store import FILE_NAME, Store

NOTE = "login"
_OWN = (FILE_NAME, "embeddings.sqlite")  # SQLite gives its logs the mode of their database
_OWN_FOLDERS = ("index", "locks", "redis", "warc", "web")
_OTHERS = 0o077


def noted_plan(store: Store, crawl: str) -> dict[str, Any]:
    """The fields of the store's copy of the plan."""
    return dict(json.loads(store.note(crawl, "plan") or b"{}").get("plan", {}))


def has_login(store: Store, crawl: str) -> bool:
    """Whether some run of the crawl has had credentials. The note outlasts the plan."""
    plan = noted_plan(store, crawl)
    return bool(store.note(crawl, NOTE) or plan.get("has_login") or plan.get("credentials"))


def note_login(store: Store, crawl: str) -> None:
    """From now on the crawl's pages are private."""
    store.save_note(crawl, NOTE, b"1")
    close_folder(store.data)


def owner_only(path: Path) -> None:
    """Take all rights from the group and others, if the path is a file or a folder."""
    try:
        if (path.is_file() or path.is_dir()) and (mode := path.stat().st_mode) & _OTHERS:
            path.chmod(mode & ~_OTHERS)
    except FileNotFoundError:
        pass
    except OSError as error:
        raise T2SError(
            f"{path} is to hold pages from behind a login, and cannot be closed to other users: "
            f"{error.strerror}. Choose a place of your own."
        ) from None


def close_new_files() -> None:
    """Whatever this process writes from now on is its owner's only."""
    os.umask(os.umask(_OTHERS) | _OTHERS)


def close_folder(data: Path) -> None:
    """T2S's files in a data folder; and the folder, unless it holds something else too."""
    close_new_files()
    entries = list(data.iterdir())
    own = [path for path in entries if path.name.startswith(_OWN) or path.name in _OWN_FOLDERS]
    for path in own:
        for each in (path, *path.rglob("*")):
            owner_only(each)
    if own == entries:
        with suppress(T2SError):  # a mounted volume may be another user's
            owner_only(data)


def close_output(store: Store, crawl: str, out: Path | None) -> None:
    """Before a command writes what it has made of a crawl's pages to a file."""
    if out and has_login(store, crawl):
        close_new_files()
        owner_only(out)
