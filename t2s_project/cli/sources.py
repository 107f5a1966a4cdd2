"""The pages that a user names: files, folders, WARC files and URLs."""

import asyncio
import os
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from t2s_project.cli.output import say
from t2s_project.clusters.standalone import StandaloneDocument
from t2s_project.errors import InputError
from t2s_project.export.warc import is_warc, read_warc
from t2s_project.page.document import PageError
from t2s_project.page.files import MEDIA_TYPES, read_file
from t2s_project.page.media import kind_of
from t2s_project.page.parse import parse_page

if TYPE_CHECKING:
    from t2s_project.fetch.client import Client

_ARCHIVES = (".warc", ".warc.gz")


class Sources:
    """Reads the names in order, after `fetch`. What cannot be read is reported and skipped."""

    def __init__(self, names: list[str]) -> None:
        self._names = list(dict.fromkeys(names))
        self.urls = list(filter(_is_url, self._names))
        self._fetched: dict[str, Iterator[StandaloneDocument]] = {}
        self.failed = False  # one that was named, not one met in a folder or an archive
        for name in names:
            if not _is_url(name) and not Path(name).exists():
                raise InputError(f"{name} is not a file, a folder or an http(s) URL.")

    def __iter__(self) -> Iterator[StandaloneDocument]:
        for name in self._names:
            path = Path(name)
            pages = self._fetched.get(name) or (_folder(path) if path.is_dir() else _file(path))
            if first := next(pages, None):
                yield first
                yield from pages
                continue
            self.failed = True
            if path.is_dir():
                say(f"t2s: {name} holds no HTML, PDF, DOCX, text, Markdown or WARC file.")
            elif not _is_url(name) and _is_archive(path):
                say(f"t2s: {name} holds no page to read.")

    async def fetch(self, client: "Client") -> None:
        from t2s_project.engines.protocol import FetchError

        async def download(url: str) -> None:
            try:
                page = await client.page(url)
                found = list(_response(page.url, page.body, page.headers, time.time()))
            except FetchError as error:
                say(f"t2s: skipped {url}: {error}")
                found = []
            self._fetched[url] = iter(found)

        await asyncio.gather(*map(download, self.urls))


def _is_url(name: str) -> bool:
    return name.lower().startswith(("http://", "https://"))


def _is_archive(path: Path) -> bool:
    return path.is_file() and is_warc(path)


def _folder(root: Path) -> Iterator[StandaloneDocument]:
    for folder, below, names in os.walk(root, onerror=lambda error: say(f"t2s: skipped {error}")):
        below[:] = sorted(name for name in below if not name.startswith("."))
        for name in sorted(names):
            path = Path(folder, name)
            wanted = name.lower().endswith((*MEDIA_TYPES, *_ARCHIVES)) and not name.startswith(".")
            if wanted and path.is_file():
                yield from _file(path)


def _file(path: Path) -> Iterator[StandaloneDocument]:
    if _is_archive(path):
        for page in read_warc(path, lambda message: say(f"t2s: {message}")):
            if kind_of(page.headers.get("content-type", ""), page.body, page.url):
                yield from _response(page.url, page.body, page.headers, page.fetched_at)
        return
    try:
        yield StandaloneDocument(read_file(path), path.stat().st_mtime)
    except PageError as error:
        say(f"t2s: skipped {path}: {error}")


def _response(
    url: str, body: bytes, headers: Mapping[str, str], when: float
) -> Iterator[StandaloneDocument]:
    try:
        yield StandaloneDocument(parse_page(url, body, headers), when)
    except PageError as error:
        say(f"t2s: skipped {url}: {error}")
