"""Bring the engines' results for a query into the store, so that they rank with the rest."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

from t2s_project.engines.protocol import FetchError, Seed
from t2s_project.page.document import PageError
from t2s_project.page.duplicates import DuplicateIndex, Fingerprint
from t2s_project.store.records import Record
from t2s_project.store.store import Store


class FetchedPage(Protocol):
    """A page, at the URL where its redirects ended. The crawl layer, above this one, fetches it."""

    @property
    def url(self) -> str: ...
    @property
    def headers(self) -> Mapping[str, str]: ...
    @property
    def body(self) -> bytes: ...


FetchPage = Callable[[str], Awaitable[FetchedPage]]
# The URL, the body, the headers and the engine to a record; None for a page that must not be kept.
MakeRecord = Callable[[str, bytes, Mapping[str, str], str], Record | None]


@dataclass
class Intake:
    """Fetches the results that the store lacks, and counts what became of them."""

    store: Store
    crawl: str
    make_record: MakeRecord
    anywhere: bool = True  # a page in any crawl of the store is not fetched again
    known: int = 0
    stored: int = 0
    failed: dict[str, str] = field(default_factory=dict)  # the reason, by URL

    @cached_property
    def _originals(self) -> DuplicateIndex:
        return self.store.originals(self.crawl)

    async def take(self, seeds: Sequence[Seed], fetch: FetchPage) -> None:
        await asyncio.gather(*(self._take_one(seed, fetch) for seed in seeds))

    async def _take_one(self, seed: Seed, fetch: FetchPage) -> None:
        if self._count_if_known(seed.url):
            return
        try:
            page = await fetch(seed.url)
            if self._count_if_known(page.url):
                return
            record = self.make_record(page.url, page.body, page.headers, seed.engine)
        except (FetchError, PageError) as error:
            self.failed[seed.url] = str(error)
            return
        if record is None:
            self.failed[seed.url] = "it asks not to be indexed, or is only a list of links"
            return
        mark = Fingerprint.unpacked(record.digest, record.fingerprint or b"")
        record.duplicate_of = self._originals.find_original(record.url, mark)
        record.seed_regions = [seed.region] if seed.region else []
        self.store.add(self.crawl, [record])
        self.stored += 1

    def _count_if_known(self, url: str) -> bool:
        known = self.store.has(None if self.anywhere else self.crawl, url)
        self.known += known
        return known
