"""The pages that a user names: files, folders, WARC files and URLs."""

import argparse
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
    """Reads `args.sources` in order, after `fetch`. What cannot be read is reported and skipped."""

    def __init__(self, args: argparse.Namespace) -> None:
        self._args = args
        self.urls = list(dict.fromkeys(filter(_is_url, args.sources)))
        self._fetched: dict[str, list[StandaloneDocument]] = {}
        self.failed = False  # one that was named, not one met in a folder or an archive
        for name in args.sources:
            if not _is_url(name) and not Path(name).exists():
                raise InputError(f"{name} is not a file, a folder or an http(s) URL.")

    def __iter__(self) -> Iterator[StandaloneDocument]:
        for name in dict.fromkeys(self._args.sources):
            if _is_url(name):
                pages = iter(self._fetched[name])
            else:
                pages = _folder(Path(name)) if Path(name).is_dir() else _file(Path(name))
            if first := next(pages, None):
                yield first
                yield from pages
            else:
                self.failed = True
                if Path(name).is_dir():
                    say(f"t2s: {name} holds no HTML, PDF, DOCX, text, Markdown or WARC file.")
                elif not _is_url(name) and _is_archive(Path(name)):
                    say(f"t2s: {name} holds no page to read.")

    async def fetch(self, client: "Client") -> None:
        found = await asyncio.gather(*(_download(client, url) for url in self.urls))
        self._fetched = dict(zip(self.urls, found, strict=True))


async def _download(client: "Client", url: str) -> list[StandaloneDocument]:
    from t2s_project.engines.protocol import FetchError

    try:
        page = await client.page(url)
    except FetchError as error:
        say(f"t2s: skipped {url}: {error}")
        return []
    return list(_response(page.url, page.body, page.headers, time.time()))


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
