"""Scrapy's FEEDS whose URIs have %(cluster)s. They get the final records at the end of a run.

A copy of Scrapy's own FeedExporter is opened and closed for each cluster in turn.
"""

import asyncio
import copy
import hashlib
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

from msgspec import Struct, msgpack
from scrapy import Spider
from scrapy.extensions.feedexport import FeedExporter, FeedSlot, FileFeedStorage
from scrapy.utils.misc import load_object

from t2s_project.crawl.stock import cluster_uris, try_out
from t2s_project.crawl.summary import Summary
from t2s_project.errors import InputError, T2SError
from t2s_project.export.entries import Contents
from t2s_project.export.feeds import by_cluster, permitted
from t2s_project.export.folder import FeedOptions
from t2s_project.frontier.connection import redacted
from t2s_project.scoring.placement import UNSORTED
from t2s_project.store import privacy
from t2s_project.store.store import Store
from t2s_project.terminal import some

_FAILURES = "feedexport/failed_count/", "feedexport/conflicts/"


class Written(Struct):
    """What the store remembers of a place that a feed has been written to."""

    until: float = 0.0
    stems: list[str] = []


class ClusterFeeds:
    """Make it before Scrapy opens its feeds, since it takes these from them. Raises InputError."""

    def __init__(self, spider: Spider) -> None:
        self._spider, self._feeds = spider, dict[str, dict[str, Any]]()
        self._stem, self._time = UNSORTED, _now()
        stock = spider.crawler.get_extension(FeedExporter)
        for uri in cluster_uris(spider) if stock else ():
            options = self._feeds[uri] = stock.feeds.pop(uri) if stock else {}
            options["uri_params"] = partial(self._parameters, uri, options["uri_params"])
        if stock and self._feeds:
            self._exporter = copy.copy(stock)
            self._exporter.feeds, self._exporter.slots = dict(self._feeds), []
            try:
                try_out(self._exporter, spider)
            except InputError:
                stock.feeds.clear()  # or it would empty their files
                raise

    async def write(self, summary: Summary, chosen: FeedOptions) -> None:
        """At the crawl's home. Raises T2SError."""
        if not (self._feeds and summary.data):
            return
        self._time = _now()
        with Store.open(Path(summary.data)) as store:
            store.mark_shown()
            for uri in self._feeds:
                try:
                    summary.feeds.append(await self._write(uri, store, summary.crawl, chosen))
                except (OSError, T2SError) as error:
                    raise T2SError(f"Cannot write the feed {redacted(uri)}: {error}") from None

    async def _write(self, uri: str, store: Store, crawl: str, chosen: FeedOptions) -> str:
        """A feed that appends gets the changes. Any other gets all, and loses its old clusters."""
        sample, mode = self._open(uri, UNSORTED), self._feeds[uri]["mode"]
        is_local = isinstance(sample.storage, FileFeedStorage)
        appends = mode == "append" or (mode is None and is_local)
        place = str(Path(sample.uri).absolute()) if is_local else sample.uri
        name = f"feed_{hashlib.sha256(ascii(place).encode()).hexdigest()[:20]}"
        note, is_private = store.note(crawl, name), privacy.has_login(store, crawl)
        earlier = msgpack.decode(note, type=Written) if note else Written()
        selection = chosen.selection(earlier.until if appends else None)
        with store.snapshot():
            until = store.complete_until()
            places = permitted(store, crawl, selection, "relevance")[0]
            files = {stem: pages for stem, _, pages in by_cluster(places, ())}
            stale = [] if appends or mode == "create" else earlier.stems
            for stem in {**files, **dict.fromkeys(stale)}:
                pages = Contents(
                    store, crawl, files.get(stem, []), selection, chosen, earlier.until
                )
                await self._fill(self._open(uri, stem), pages.records(), is_private)
        stems = {*files, *earlier.stems} if appends else files
        if "%(time)s" not in uri and "%(batch_time)s" not in uri:  # or else no run comes here again
            store.save_note(crawl, name, msgpack.encode(Written(until, sorted(stems))))
        count = some(len(places), "change" if appends else "page")
        return f"Wrote {count} in {some(len(files), 'cluster')} to {redacted(uri)}."

    def _open(self, uri: str, stem: str) -> FeedSlot:
        exporter, self._stem = self._exporter, stem
        exporter.feeds, exporter.slots = {uri: self._feeds[uri] | {"store_empty": True}}, []
        exporter.filters[uri].item_classes = ()  # it only ever gets pages
        exporter.open_spider(self._spider)
        return exporter.slots[0]

    async def _fill(
        self, slot: FeedSlot, records: Iterable[dict[str, Any]], is_private: bool
    ) -> None:
        exporter, spider, failures = self._exporter, self._spider, self._failures()
        if is_private and isinstance(slot.storage, FileFeedStorage):
            privacy.owner_only(Path(slot.storage.path))
        for record in records:
            await exporter.item_scraped({**record, "extra": record.get("extra", {})}, spider)
            await asyncio.sleep(0)
        # Its `close_spider` would signal that all feeds are closed.
        exporter._schedule_slot_close(exporter.slots[0], spider)
        await asyncio.gather(*exporter._pending_close_tasks)
        if self._failures() > failures:
            raise T2SError("Scrapy has logged why. The pages stay in the store.")

    def _failures(self) -> int:
        stats = self._spider.crawler.stats.get_stats()
        return sum(n for key, n in stats.items() if key.startswith(_FAILURES))

    def _parameters(
        self, uri: str, theirs: Any, known: dict[str, Any], spider: Spider
    ) -> dict[str, Any]:
        """All clusters of a run have one `time`."""
        known = known | {"cluster": in_uri(self._stem, urlsplit(uri).scheme), "time": self._time}
        return (theirs and load_object(theirs)(known, spider)) or known


def in_uri(stem: str, scheme: str) -> str:
    """A cluster's path, so that the storage reads it back whole. Only `file:` decodes it.

    >>> in_uri("C#/%2E%2E", ""), in_uri("C#/%2E%2E", "file"), in_uri("C#/%2E%2E", "s3")
    ('C#/%2E%2E', 'C%23/%252E%252E', 'C%23/%2E%2E')
    """
    if scheme == "file":
        return quote(stem)
    return stem.replace("#", "%23").replace(";", "%3B") if scheme else stem


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds").replace(":", "-")
