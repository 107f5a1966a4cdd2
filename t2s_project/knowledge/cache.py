"""The cache of what is slow to build or to fetch: files of MessagePack, named by their keys."""

import hashlib
import os
import tempfile
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from msgspec import DecodeError, msgpack

from t2s_project.paths import cache_folder

KEPT_ENTRIES = 50  # of one folder

T = TypeVar("T")
Hook = Callable[..., Any] | None  # for the types that msgspec lacks


def cache_path(folder: str, *key: object) -> Path:
    return cache_folder() / folder / hashlib.sha256(repr(key).encode()).hexdigest()


def read_cached(path: Path, kind: type[T], hook: Hook = None, *, max_age: float = 0) -> T | None:
    """None for a file that is missing or damaged, or older than any `max_age` in seconds."""
    with suppress(OSError, zlib.error, DecodeError):  # zlib's checksum catches the damage
        if not max_age:
            with suppress(OSError):
                os.utime(path)  # the least recently used are dropped
        elif time.time() - path.stat().st_mtime >= max_age:
            return None
        return msgpack.decode(zlib.decompress(path.read_bytes()), type=kind, dec_hook=hook)
    return None


def write_cached(path: Path, value: object, hook: Hook = None) -> None:
    """Write the file at once or not at all, and drop its folder's oldest."""
    with suppress(OSError, UnicodeError):
        content = zlib.compress(msgpack.encode(value, enc_hook=hook), 1)
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
            file.write(content)
        Path(file.name).replace(path)
        by_age = sorted(path.parent.iterdir(), key=lambda other: other.stat().st_mtime)
        for old in by_age[:-KEPT_ENTRIES]:
            old.unlink()
