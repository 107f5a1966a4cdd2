"""What `--archive` names, as WARC files that any worker can open."""

import gzip
import io
import logging
import os
import re
import threading
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO, Any
from urllib.parse import urljoin

import ada_url
from msgspec import Struct
from msgspec.structs import replace
from scrapy.settings import BaseSettings

from t2s_project.crawl.archive.records import starts_well
from t2s_project.crawl.archive.remote import RemoteFile, Unreadable, http_opener, s3_opener
from t2s_project.crawl.archive.stream import Stream
from t2s_project.crawl.fetch.scope import Scope
from t2s_project.crawl.plan import Plan
from t2s_project.errors import InputError
from t2s_project.export.bucket import s3_client, s3_errors
from t2s_project.knowledge.readers.source import SourceFile
from t2s_project.page.urls import canonical_url, host_of
from t2s_project.paths import bucket_and_key, is_web_address
from t2s_project.terminal import plain

logger = logging.getLogger(__name__)
COMMON_CRAWL = "https://data.commoncrawl.org/"
_SNAPSHOTS = "crawl-data/"
_WARC = re.compile(r"(?i)\.w?arc(\.gz)?$")
_WACZ = re.compile(r"(?i)\.wacz$")
_OTHER = re.compile(r"(?i)\.w?arc\.(zstd?|bz2|xz|zip|lz4)$")
_LIST = re.compile(r"(?i)\.paths(\.gz)?$")
_LONGEST_LIST = 2**26  # bytes; a snapshot's has 10 MB
_ERRORS = (OSError, EOFError, UnicodeError, zipfile.BadZipFile, zlib.error, NotImplementedError)


class ArchiveFile(Struct, frozen=True, array_like=True):
    location: str  # an absolute path, or a URL
    size: int = 0  # 0 if that is not known before it is read
    host: str = ""  # that the user has named, so it may be private
    member: str = ""  # of a WACZ

    def __str__(self) -> str:
        return shown(self.location) + (f" ({self.member})" if self.member else "")


def shown(location: str) -> str:
    """Without a URL's query, which may be a signature."""
    return location.partition("?")[0] if is_web_address(location) else location


def listed_location(line: str, listing: str) -> str:
    """Where a line of a list of paths leads. Common Crawl's start at the root of its bucket.

    >>> listed_location("crawl-data/A/0.warc.gz", "s3://commoncrawl/crawl-data/A/warc.paths.gz")
    's3://commoncrawl/crawl-data/A/0.warc.gz'
    >>> listed_location("crawl-data/A/0.warc.gz", "/nowhere/warc.paths.gz")
    'https://data.commoncrawl.org/crawl-data/A/0.warc.gz'
    >>> listed_location("b/0.warc.gz", "https://example.org/a/my.paths?key=1")
    'https://example.org/a/b/0.warc.gz'
    """
    root, is_in_snapshot, _ = shown(listing).rpartition(f"/{_SNAPSHOTS}")
    if not (is_in_snapshot and line.startswith(_SNAPSHOTS)):
        root = shown(listing).rpartition("/")[0]
    if is_web_address(line) or is_web_address(listing):
        return urljoin(f"{root}/" if is_web_address(listing) else "", line)
    if bucket_and_key(line):
        return line
    if bucket_and_key(listing):
        return f"{root}/{line}"
    is_elsewhere = line.startswith(_SNAPSHOTS) and not Path(root, line).exists()
    return COMMON_CRAWL + line if is_elsewhere else str(Path(root or "/", line))


class Sources:
    """Its methods block. Setting `stop` ends their waits for a server."""

    def __init__(self, plan: Plan, settings: BaseSettings) -> None:
        self.plan, self._settings, self.stop = plan, settings, threading.Event()

    def files(self, source: str) -> list[ArchiveFile]:
        """All that a source holds. Raises InputError."""
        try:
            with _explained():
                found = list(self._files(source))
        except Unreadable as error:
            raise InputError(f"Cannot read the archive {shown(source)}: {error}.") from None
        if not found:
            raise InputError(f"{shown(source)} holds no WARC, ARC or WACZ file.")
        return found

    def check(self, source: str) -> None:
        """Raise InputError if this node could read none of a source that another has named."""
        if bucket_and_key(source):
            self.files(source)
        elif not (is_web_address(source) or Path(source).exists()):
            raise InputError(
                f"The crawl reads {source}, which this node does not have. Mount it at that path, "
                "or keep the archives on a web server or in S3."
            )

    @contextmanager
    def opened(self, file: ArchiveFile) -> Iterator[tuple[IO[bytes], Callable[[], int]]]:
        """The file, and its size as far as that is known by now. Raises Unreadable."""
        with _explained(), ExitStack() as stack:
            raw = self._raw(file)
            whole: IO[bytes] = stack.enter_context(io.BufferedReader(raw, 2**16))
            if file.member:
                archive = stack.enter_context(zipfile.ZipFile(whole))
                if file.member not in archive.namelist():
                    raise Unreadable("it has changed")
                packed = stack.enter_context(archive.open(file.member))
                is_stored = archive.getinfo(file.member).compress_type == zipfile.ZIP_STORED
                # zipfile would read all that lies before a position.
                whole = io.BufferedReader(_Span(whole, file.size)) if is_stored else packed
            yield whole, lambda: file.size or getattr(raw, "size", 0)

    @cached_property
    def _s3(self) -> Any:
        return s3_client(self._settings)

    def _files(self, source: str) -> Iterator[ArchiveFile]:
        if place := bucket_and_key(source):
            named = self._objects(*place)
        elif is_web_address(source):
            named = [self._probed(_at(source, host_of(canonical_url(source) or "")))]
        elif Path(source).is_dir():
            paths = (path for path in sorted(_walk(source)) if _is_wanted(str(path)))
            named = [_at(str(path)) for path in paths]
        else:
            named = [self._probed(_at(source))]
        for file in named:
            for each in self._listed(file) if _LIST.search(shown(file.location)) else [file]:
                yield from self._members(each) if _WACZ.search(shown(each.location)) else [each]

    def _probed(self, named: ArchiveFile) -> ArchiveFile:
        """With its size. A wrong name should fail before the crawl takes it on."""
        if _LIST.search(shown(named.location)) or _WACZ.search(shown(named.location)):
            return named
        with self.opened(named) as (file, size):
            if not starts_well(Stream(file)):
                raise Unreadable("it is no WARC, ARC or WACZ file, and no list named *.paths.gz")
            return replace(named, size=size())

    def _objects(self, bucket: str, key: str) -> list[ArchiveFile]:
        """The object of that key, or else the archives in that folder."""
        if _is_archive(key) or _LIST.search(key):
            return [self._probed(ArchiveFile(f"s3://{bucket}/{key}"))]
        folder = f"{key.rstrip('/')}/".lstrip("/")
        with s3_errors(f"Cannot list s3://{bucket}/{key}"):
            pages = self._s3.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=folder)
            return [
                ArchiveFile(f"s3://{bucket}/{each['Key']}", each["Size"])
                for page in pages
                for each in page.get("Contents", ())
                if _is_wanted(each["Key"])
            ]

    def _listed(self, listing: ArchiveFile) -> Iterator[ArchiveFile]:
        """Only a local list counts as the user's own word for the hosts in it."""
        with self.opened(listing) as (file, _):
            is_packed = shown(listing.location).lower().endswith(".gz")
            text = (gzip.GzipFile(fileobj=file) if is_packed else file).read(_LONGEST_LIST + 1)
        if len(text) > _LONGEST_LIST:
            raise Unreadable(f"a list may have {_LONGEST_LIST >> 20} MB")
        is_local = "://" not in listing.location
        for number, typed in SourceFile(str(listing), text).lines():
            location = listed_location(line := typed.strip(), listing.location)
            is_foreign = is_web_address(listing.location) and not is_web_address(location)
            if is_foreign or not line.isprintable():
                raise Unreadable(f"it lists {line[:80]!r}, which is no file on the web")
            own = host_of(canonical_url(location) or "") if is_local else listing.host
            try:
                with _explained():
                    found = _at(location, own)
            except Unreadable as error:
                raise Unreadable(f"line {number}, {shown(line)[:200]}: {error}") from None
            yield found

    def _members(self, wacz: ArchiveFile) -> list[ArchiveFile]:
        with self.opened(wacz) as (file, _), zipfile.ZipFile(file) as archive:
            return [
                ArchiveFile(wacz.location, info.file_size, wacz.host, info.filename)
                for info in archive.infolist()
                if _WARC.search(info.filename) and not info.flag_bits & 1  # or it is encrypted
            ]

    def _raw(self, file: ArchiveFile) -> io.RawIOBase:
        plan = self.plan
        if place := bucket_and_key(file.location):
            opener = s3_opener(self._s3, *place)
        elif is_web_address(file.location):
            scope = Scope([file.host], plan.allow_private, public_only=plan.public_only)
            timeout = self._settings.getfloat("DOWNLOAD_TIMEOUT")
            opener = http_opener(file.location, scope, plan.policy.agent, timeout)
        else:
            return io.FileIO(file.location)
        return RemoteFile(str(file), opener, plan.outage_wait, self.stop)


class _Span(io.RawIOBase):
    """The next `size` bytes of a file."""

    def __init__(self, file: IO[bytes], size: int) -> None:
        self._file, self._start, self._size = file, file.tell(), size

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._file.seek(offset + (0 if whence else self._start), whence) - self._start

    def readinto(self, buffer: Any) -> int:
        data = self._file.read(max(min(len(buffer), self._size - self.tell()), 0))
        buffer[: len(data)] = data
        return len(data)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except _ERRORS as error:
        raise Unreadable(getattr(error, "strerror", None) or str(error)) from None


def _at(location: str, host: str = "") -> ArchiveFile:
    if bucket_and_key(location):
        return ArchiveFile(location)
    if not is_web_address(location):
        if not Path(location).is_file() and Path(location).exists():
            raise Unreadable("it is no regular file")
        return ArchiveFile(location, Path(location).stat().st_size)
    if not canonical_url(location):
        raise Unreadable(f"{shown(location)[:80]!r} is no valid address")
    return ArchiveFile(ada_url.normalize_url(location), 0, host)


def _is_archive(name: str) -> bool:
    return bool(_WARC.search(name) or _WACZ.search(name))


def _is_wanted(name: str) -> bool:
    """Of a file in a folder. One that looks like an archive is not left out in silence."""
    if _OTHER.search(name):
        logger.warning("%s", plain(f"{name} is not read: only plain and gzipped archives are."))
    return _is_archive(name)


def _walk(root: str) -> Iterator[Path]:
    def fail(error: OSError) -> None:
        raise Unreadable(f"{error.filename}: {error.strerror}")

    for folder, below, names in os.walk(root, onerror=fail):
        below[:] = [name for name in below if not name.startswith(".")]
        yield from (Path(folder, name) for name in names if not name.startswith("."))
