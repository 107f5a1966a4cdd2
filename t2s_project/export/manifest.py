"""The manifest of an output folder: what was exported, and which files are ours."""

import hashlib
from pathlib import Path, PurePosixPath
from typing import Literal

from msgspec import DecodeError, Struct, json

from t2s_project.errors import InputError
from t2s_project.store.grown import TypicalPage

# Arrow skips names that start with an underscore, so a folder of Parquet feeds reads as one table.
NAME = "_manifest.json"


class Feed(Struct, frozen=True):
    """One written file."""

    path: str  # relative, with forward slashes
    cluster: str
    pages: int
    bytes: int
    sha256: str


class Options(Struct, frozen=True):
    """Which pages an export holds, and in what form."""

    all: bool
    cluster: tuple[str, ...]
    min_relevance: float
    text: str
    chunks: int


class Export(Struct, frozen=True):
    """The last export in one format."""

    exported_at: str
    all: bool
    since: str | None
    pages: int
    left_out: int
    files: list[Feed]
    until: str = ""  # the next changes are those since this time
    options: Options | None = None


class Cluster(Struct, frozen=True):
    """A cluster that grew from the pages."""

    cluster: str
    key_phrases: tuple[str, ...]
    typical_pages: tuple[TypicalPage, ...]


class Manifest(Struct, frozen=True):
    """A folder holds one crawl, in any number of formats."""

    t2s_manifest: Literal[1]
    crawl: str
    query: str
    formats: dict[str, Export]
    clusters: list[Cluster] = []

    def feeds(self) -> dict[str, Feed]:
        return {feed.path: feed for export in self.formats.values() for feed in export.files}

    def encode(self) -> bytes:
        return json.format(json.encode(self)) + b"\n"


def read_manifest(folder: Path) -> Manifest | None:
    """None if there is none. Any other file of that name is an error, as it may not be replaced."""
    path = folder / NAME
    if not path.exists() and not path.is_symlink():
        return None
    try:
        manifest = json.decode(path.read_bytes(), type=Manifest)
    except (DecodeError, UnicodeDecodeError, RecursionError, OSError):
        manifest = None
    if manifest is None or not all(map(_stays_inside, manifest.feeds())):
        raise InputError(
            f"{path} is not a manifest that this T2S wrote. Move it, or choose another --out."
        )
    return manifest


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _stays_inside(relative: str) -> bool:
    path = PurePosixPath(relative)
    return bool(path.parts) and not path.is_absolute() and ".." not in path.parts
