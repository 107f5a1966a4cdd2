"""An output folder and its manifest: feeds appear whole, and nobody else's files are touched.

Feeds are written under a hidden folder and moved into place only when all are complete. The new
manifest waits beside them and moves last, so an export that was killed while moving is finished
by the next one.
"""

import fcntl
import hashlib
import os
import shutil
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from operator import methodcaller
from pathlib import Path, PurePosixPath
from typing import BinaryIO, Literal

from msgspec import DecodeError, Struct, json

from t2s_project.config.times import parse_time
from t2s_project.errors import InputError, T2SError
from t2s_project.store.model import Selection
from t2s_project.store.privacy import owner_only
from t2s_project.store.results import TypicalPage

# Arrow skips names that start with an underscore, so a folder of Parquet feeds reads as one table.
MANIFEST = "_manifest.json"

STAGING = ".t2s-export"


class Feed(Struct, frozen=True):
    """One written file."""

    path: str  # relative, with forward slashes
    cluster: str
    pages: int
    bytes: int
    sha256: str


class FeedOptions(Struct, frozen=True):
    """Which pages an export holds, and in what form."""

    all: bool = False
    cluster: tuple[str, ...] = ()
    min_relevance: float = 0.0
    text: str = "plain"
    chunks: int = 0  # the most characters of a passage; 0 for whole pages
    link_targets: bool = False  # in passages
    all_kinds: bool = False
    languages: tuple[str, ...] = ()
    use: str = ""
    published_since: str = ""  # as typed, so that a reader with `7d` keeps its cursor
    one_file: bool = False
    embeddings: str = ""  # the sentence model

    def selection(self, since: float | None = None) -> Selection:
        return Selection(
            wanted=not self.all,
            all_kinds=self.all_kinds,
            languages=self.languages,
            cluster=self.cluster,
            min_relevance=self.min_relevance,
            since=since,
            use=self.use,
            published=parse_time(when, time.time()) if (when := self.published_since) else None,
        )


class Embeddings(Struct, frozen=True):
    """How the records' vectors were made. A query's must be made likewise."""

    model: str
    dimensions: int
    pooling: str = "mean"
    normalized: bool = True


class Export(Struct, frozen=True):
    """The last export in one format."""

    exported_at: str
    all: bool
    since: str | None
    pages: int
    left_out: int
    files: list[Feed]
    until: str = ""  # the next changes are those since this time
    options: FeedOptions | None = None
    embeddings: Embeddings | None = None


class ClusterNote(Struct, frozen=True):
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
    clusters: list[ClusterNote] = []
    cards: list[Feed] = []  # of the last export in a format that has rows

    def feeds(self) -> dict[str, Feed]:
        lists = [*(export.files for export in self.formats.values()), self.cards]
        return {feed.path: feed for files in lists for feed in files}

    def encoded(self) -> bytes:
        return json.format(json.encode(self)) + b"\n"


def read_manifest(folder: Path) -> Manifest | None:
    """None if there is none. Any other file of that name is an error, as it may not be replaced."""
    path = folder / MANIFEST
    if not path.exists() and not path.is_symlink():
        return None
    data = b""
    with suppress(OSError):
        data = path.read_bytes()
    return decode_manifest(data, path)


def decode_manifest(data: bytes, path: Path | str) -> Manifest:
    try:
        manifest = json.decode(data, type=Manifest)
    except (DecodeError, UnicodeDecodeError, RecursionError):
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


class Output(ABC):
    """One export's way to a folder or a bucket."""

    def __init__(self, staging: Path, set_aside: bool) -> None:
        self._staging, self._sets_aside = staging, set_aside
        self.renamed: list[str] = []

    def stage(
        self, path: str, cluster: str, pages: int, write: Callable[[BinaryIO], object]
    ) -> Feed:
        """Write a feed out of sight."""
        part = self._part(path)
        _write_durably(part, write)
        return Feed(path, cluster, pages, part.stat().st_size, checksum(part))

    def stage_texts(self, texts: Mapping[str, str]) -> list[Feed]:
        """By path. One that the user has written or edited stays as it is."""
        return [
            self.stage(path, "", 0, methodcaller("write", texts[path].encode()))
            for path in self._replaceable(texts)
        ]

    @abstractmethod
    def publish(self, manifest: Manifest) -> list[str]:
        """Put the staged feeds in place. Returns the stale ones that stay, being edited."""

    @abstractmethod
    def _replaceable(self, paths: Iterable[str]) -> list[str]: ...

    def _part(self, path: str) -> Path:
        return self._staging / f"{hashlib.sha256(path.encode()).hexdigest()}.part"

    def _staged(self, manifest: Manifest) -> list[str]:
        return [path for path in manifest.feeds() if self._part(path).exists()]

    def _name_aside(self, path: str) -> str:
        self.renamed.append(f"{path}.edited-{time.time_ns() // 10**6}")
        return self.renamed[-1]


class Folder(Output):
    """Use through `exporting`, which holds the folder's lock."""

    def __init__(self, out: Path, set_aside: bool, is_private: bool) -> None:
        super().__init__(out / STAGING, set_aside)
        self.out, self._is_private = out, is_private

    def publish(self, manifest: Manifest) -> list[str]:
        self._check_room(manifest)
        part = self._part(MANIFEST)
        _write_durably(part, lambda file: file.write(manifest.encoded()))
        part.replace(self._staging / MANIFEST)
        try:
            return self._move_in(manifest)
        except KeyboardInterrupt:
            self._move_in(manifest)
            raise

    def recover(self) -> None:
        """Finish an export that was complete but not yet in place; drop any other."""
        if pending := read_manifest(self._staging):
            self._check_room(pending)
            self._move_in(pending)
        self.tidy()
        self._staging.mkdir(0o700 if self._is_private else 0o777)

    def tidy(self) -> None:
        if self._staging.exists() and not (self._staging / MANIFEST).exists():
            shutil.rmtree(self._staging)

    def _replaceable(self, paths: Iterable[str]) -> list[str]:
        ours = {path for path, feed in self._ours().items() if not _edited(self.out, feed)}
        return [path for path in paths if path in ours or not os.path.lexists(self.out / path)]

    def _ours(self) -> dict[str, Feed]:
        manifest = read_manifest(self.out)
        return manifest.feeds() if manifest else {}

    def _check_room(self, manifest: Manifest) -> None:
        ours = self._ours()
        for path in self._staged(manifest):
            for parent in _folders(self.out, path):
                if parent.is_symlink() or (parent.exists() and not parent.is_dir()):
                    raise _refusal(parent, "is not a plain folder")
                if parent.exists():
                    _check_writable(parent)
            if path in ours and self._sets_aside and _edited(self.out, ours[path]):
                (self.out / path).rename(self.out / self._name_aside(path))
            elif path in ours:
                check_unedited(self.out, ours[path])
            elif os.path.lexists(self.out / path):
                raise in_the_way(self.out / path, is_ours=False)

    def _move_in(self, manifest: Manifest) -> list[str]:
        current = manifest.feeds()
        stale = [feed for path, feed in self._ours().items() if path not in current]
        for path in self._staged(manifest):
            (self.out / path).parent.mkdir(parents=True, exist_ok=True)
            if self._is_private:  # the names of the folders are words of the pages too
                for each in (self._part(path), *_folders(self.out, path)):
                    owner_only(each)
            self._part(path).replace(self.out / path)
        kept = [feed.path for feed in stale if not self._remove(feed)]
        if self._is_private:
            owner_only(self._staging / MANIFEST)
        with suppress(FileNotFoundError):  # moved just before an interrupt
            (self._staging / MANIFEST).replace(self.out / MANIFEST)
        return kept

    def _remove(self, feed: Feed) -> bool:
        if _edited(self.out, feed):
            return False
        (self.out / feed.path).unlink(missing_ok=True)
        with suppress(OSError):  # the first folder that still holds something
            for parent in _folders(self.out, feed.path):
                parent.rmdir()
        return True


@contextmanager
def exporting(out: Path, set_aside: bool = False, *, is_private: bool = False) -> Iterator[Folder]:
    """The folder, for this export alone. One made here is removed again if the export fails."""
    made = not out.exists()
    try:
        out.mkdir(0o700 if is_private else 0o777, parents=True, exist_ok=True)
        lock = os.open(out, os.O_RDONLY)
        with ExitStack() as stack:
            stack.callback(os.close, lock)
            fcntl.flock(lock, fcntl.LOCK_EX)
            folder = Folder(out, set_aside, is_private)
            try:
                folder.recover()
                yield folder
            finally:
                folder.tidy()
                if made and not any(out.iterdir()):
                    out.rmdir()
    except OSError as error:
        raise T2SError(f"Cannot write the export to {out}: {error}.") from error


def check_folder(out: Path) -> None:
    """Raise InputError unless files can be written in the folder, or it can be made."""
    nearest = next(path for path in (out, *out.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise InputError(f"Cannot export to {out}: {nearest} is not a folder.")
    _check_writable(nearest)


def check_unedited(out: Path, feed: Feed) -> None:
    if _edited(out, feed):
        raise in_the_way(out / feed.path, is_ours=True)


def _check_writable(folder: Path) -> None:
    if not os.access(folder, os.W_OK | os.X_OK):
        raise InputError(f"Cannot export to {folder}: no permission to write there.")


def _edited(out: Path, feed: Feed) -> bool:
    path = out / feed.path
    if any(part.is_symlink() for part in (path, *_folders(out, feed.path))):
        return True
    if not path.is_file():
        return path.exists()
    return path.stat().st_size > 0 and checksum(path) != feed.sha256  # readers empty their input


def _folders(out: Path, path: str) -> list[Path]:
    """Those between a file and the output folder, innermost first."""
    return [out / parent for parent in PurePosixPath(path).parents[:-1]]


def in_the_way(path: Path | str, *, is_ours: bool) -> InputError:
    if is_ours:
        return _refusal(path, "has been changed since it was exported")
    return _refusal(path, "was not written by an export to this folder")


def _refusal(path: Path | str, reason: str) -> InputError:
    return InputError(
        f"{path} {reason}, so nothing was exported. Move it away, or choose another --out."
    )


def _write_durably(path: Path, write: Callable[[BinaryIO], object]) -> None:
    with path.open("wb") as file:
        write(file)
        file.flush()
        os.fsync(file.fileno())
