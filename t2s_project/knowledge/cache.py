"""Compiled knowledge on disk, found by the content of its sources. Losing it only costs time."""

import hashlib
import os
import tempfile
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from importlib.resources import files
from pathlib import Path

import msgspec
from platformdirs import user_cache_path

from t2s_project import __version__
from t2s_project.errors import InputError
from t2s_project.knowledge.model import Knowledge
from t2s_project.knowledge.readers.neighbours import Look, Neighbours, observe
from t2s_project.knowledge.readers.source import Source
from t2s_project.paths import local_path

KEPT_ENTRIES = 50

Warn = Callable[[str], None]
Compile = Callable[[Neighbours, Warn], Knowledge]


class _Entry(msgspec.Struct):
    knowledge: Knowledge
    warnings: list[str]
    seen: list[tuple[Look, str]]  # the imports, and the places searched for them
    places: list[str]  # of the sources; they matter only if there are imports or warnings


def cache_folder() -> Path:
    """$T2S_CACHE_DIR, else the platform's cache folder."""
    return local_path(os.environ.get("T2S_CACHE_DIR") or user_cache_path("t2s"))


def cached(purpose: str, sources: Sequence[Source], build: Compile, warn: Warn) -> Knowledge:
    """What `build` gives for these sources, from the cache if nothing that it read has changed."""
    path = cache_folder() / "knowledge" / _key(purpose, sources)
    places = [f"{source.folder and source.folder.absolute()} {source.name}" for source in sources]
    entry = _read(path, places)
    if entry is None:
        neighbours = Neighbours()
        warnings: list[str] = []
        knowledge = build(neighbours, warnings.append)
        entry = _Entry(knowledge, warnings, list(neighbours.seen.items()), places)
        if not neighbours.fetched:
            with suppress(OSError, UnicodeError):
                _write(path, entry)
    for warning in entry.warnings:
        warn(warning)
    return entry.knowledge


def _key(purpose: str, sources: Sequence[Source]) -> str:
    contents = [(Path(s.name).name, hashlib.sha256(s.content).digest()) for s in sources]
    return hashlib.sha256(repr((_readers_digest(), purpose, contents)).encode()).hexdigest()


@cache
def _readers_digest() -> str:
    """Changes with the code, so that a corrected reader never meets its old results."""
    digest = hashlib.sha256(repr((__version__, Knowledge.__struct_fields__)).encode())
    for package in ("t2s_project.knowledge.readers", "t2s_project.rdf"):
        for module in sorted(files(package).iterdir(), key=lambda entry: entry.name):
            if module.name.endswith(".py"):
                digest.update(module.read_bytes())
    return digest.hexdigest()


def _read(path: Path, places: list[str]) -> _Entry | None:
    try:
        # zlib's checksum catches a damaged file.
        entry = msgspec.msgpack.decode(zlib.decompress(path.read_bytes()), type=_Entry)
        if (entry.seen or entry.warnings) and entry.places != places:
            return None
        if any(observe(look) != then for look, then in entry.seen):
            return None
    except (OSError, zlib.error, msgspec.DecodeError, InputError):
        return None
    with suppress(OSError):
        path.touch()
    return entry


def _write(path: Path, entry: _Entry) -> None:
    content = zlib.compress(msgspec.msgpack.encode(entry), 1)
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
        file.write(content)
    Path(file.name).replace(path)
    by_age = sorted(path.parent.iterdir(), key=lambda other: other.stat().st_mtime)
    for old in by_age[:-KEPT_ENTRIES]:
        old.unlink()
