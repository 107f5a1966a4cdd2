"""Scrapy's FEEDS whose URIs have %(cluster)s. They get the final records at the end of a run.

A copy of Scrapy's own FeedExporter is opened and closed for each cluster in turn.
"""

import asyncio
import copy
import hashlib
from collections.abc import Iterable
from contextlib import ExitStack
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

from msgspec import Struct, msgpack
from scrapy import Spider
from scrapy.exporters import CsvItemExporter, JsonItemExporter, XmlItemExporter
from scrapy.extensions.feedexport import FeedExporter, FeedSlot, FileFeedStorage, S3FeedStorage
from scrapy.utils.misc import load_object

from t2s_project.config.options import Options
from t2s_project.crawl.stock import cluster_uris, try_out
from t2s_project.crawl.summary import Summary
from t2s_project.errors import InputError, T2SError
from t2s_project.export.bucket import check_access, destination
from t2s_project.export.entries import Contents
from t2s_project.export.feeds import FORMATS, by_cluster, permitted
from t2s_project.export.folder import FeedOptions
from t2s_project.frontier.connection import redacted
from t2s_project.scoring.placement import UNSORTED
from t2s_project.store import privacy
from t2s_project.store.locks import crawl_lock
from t2s_project.store.store import Store
from t2s_project.terminal import some

_FAILURES = "feedexport/failed_count/", "feedexport/conflicts/"


class Written(Struct):
    """What the store remembers of a place that a feed has been written to."""

    until: float = 0.0
    batches: dict[str, int] = {}  # how many files each cluster has
    appends: bool = False


class ClusterFeeds:
    """Make it before Scrapy opens its feeds, since it takes these from them. Raises InputError."""

    def __init__(self, spider: Spider) -> None:
        self._spider, self._feeds = spider, dict[str, dict[str, Any]]()
        self._stem, self._batch, self._time = UNSORTED, 0, _now()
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

    def check(self, options: Options) -> None:
        """At the crawl's home, before its first request. Raises InputError."""
        for uri in self._feeds:
            slot, shown = self._open(uri, UNSORTED), redacted(uri)
            if self._appends(slot) and _is_like(slot, JsonItemExporter, XmlItemExporter):
                raise InputError(
                    f"The feed {shown} appends, so a second run would leave it invalid as "
                    f"{slot.format}. Overwrite it (-O, or the mode overwrite), or write JSON lines."
                )
            if options.out and options.format in FORMATS:
                own = destination(options.out) / (UNSORTED + FORMATS[options.format].suffix)
                if _place(slot) == str(own.absolute() if isinstance(own, Path) else own):
                    raise InputError(f"The feed {shown} and out= name the same files. Give one.")
            if isinstance(storage := slot.storage, S3FeedStorage):
                failure = f"Cannot write the feed {shown}"
                check_access(storage.s3_client, storage.bucketname, storage.keyname, failure)

    async def write(self, summary: Summary, chosen: FeedOptions) -> None:
        """At the crawl's home, whose processes take turns. Raises T2SError."""
        if not (self._feeds and summary.data):
            return
        with Store.open(data := Path(summary.data)) as store, ExitStack() as held:
            await asyncio.to_thread(held.enter_context, crawl_lock(data, summary.crawl, "feeds"))
            self._time = _now()
            store.mark_shown()
            for uri in self._feeds:
                try:
                    summary.feeds.append(await self._write(uri, store, summary.crawl, chosen))
                except (OSError, T2SError) as error:
                    raise T2SError(f"Cannot write the feed {redacted(uri)}: {error}") from None

    async def _write(self, uri: str, store: Store, crawl: str, chosen: FeedOptions) -> str:
        """A feed that appends gets the changes. Any other gets all, and loses its old clusters."""
        sample, mode = self._open(uri, UNSORTED), self._feeds[uri]["mode"]
        appends, batches = self._appends(sample), dict[str, int]()
        name = f"feed_{hashlib.sha256(ascii(_place(sample)).encode()).hexdigest()[:20]}"
        note, is_private = store.note(crawl, name), privacy.has_login(store, crawl)
        earlier = msgpack.decode(note, type=Written) if note else Written()
        selection = chosen.selection(earlier.until if appends else None)
        with store.snapshot():
            until = store.complete_until()
            places = permitted(store, crawl, selection, "relevance")[0]
            files = {stem: pages for stem, _, pages in by_cluster(places, ())}
            for stem, held in files.items():
                pages = Contents(store, crawl, held, selection, chosen, earlier.until)
                slot = self._open(uri, stem)
                if appends and earlier.appends:
                    _leave_out_header(slot)
                batches[stem] = await self._fill(slot, pages.records(), is_private)
        for stem, had in earlier.batches.items():
            if appends or mode == "create":
                batches[stem] = max(batches.get(stem, 0), had)
            for batch in range(batches.get(stem, 0), had):
                await self._fill(self._open(uri, stem, batch + 1), (), is_private)
        if not _is_timed(uri):
            store.save_note(crawl, name, msgpack.encode(Written(until, batches, appends)))
        count = some(len(places), "change" if appends else "page")
        return f"Wrote {count} in {some(len(files), 'cluster')} to {redacted(uri)}."

    def _appends(self, slot: FeedSlot) -> bool:
        mode, is_local = slot.feed_options["mode"], isinstance(slot.storage, FileFeedStorage)
        return (mode == "append" or (mode is None and is_local)) and not _is_timed(
            slot.uri_template
        )

    def _open(self, uri: str, stem: str, batch: int = 0) -> FeedSlot:
        exporter, self._stem, self._batch = self._exporter, stem, batch
        exporter.feeds, exporter.slots = {uri: self._feeds[uri] | {"store_empty": True}}, []
        exporter.filters[uri].item_classes = ()  # it only ever gets pages
        exporter.open_spider(self._spider)
        return exporter.slots[0]

    async def _fill(
        self, slot: FeedSlot, records: Iterable[dict[str, Any]], is_private: bool
    ) -> int:
        """Returns the number of files, which is over 1 with `batch_item_count`."""
        exporter, spider, failures = self._exporter, self._spider, self._failures()
        if is_private and isinstance(slot.storage, FileFeedStorage):
            privacy.owner_only(Path(slot.storage.path))
        for record in records:
            await exporter.item_scraped({**record, "extra": record.get("extra", {})}, spider)
            await asyncio.sleep(0)
        # Its `close_spider` would signal that all feeds are closed.
        exporter._schedule_slot_close(last := exporter.slots[0], spider)
        await asyncio.gather(*exporter._pending_close_tasks)
        if self._failures() > failures:
            raise T2SError("Scrapy has logged why. The pages stay in the store.")
        return max(last.batch_id - (not last.itemcount), 1)

    def _failures(self) -> int:
        stats = self._spider.crawler.stats.get_stats()
        return sum(n for key, n in stats.items() if key.startswith(_FAILURES))

    def _parameters(
        self, uri: str, theirs: Any, known: dict[str, Any], spider: Spider
    ) -> dict[str, Any]:
        """All clusters of a run have one `time`."""
        known = known | {"cluster": in_uri(self._stem, urlsplit(uri).scheme), "time": self._time}
        known["batch_id"] = self._batch or known["batch_id"]
        return (theirs and load_object(theirs)(known, spider)) or known


def in_uri(stem: str, scheme: str) -> str:
    """A cluster's path, so that the storage reads it back whole. Only `file:` decodes it.

    >>> in_uri("C#/%2E%2E", ""), in_uri("C#/%2E%2E", "file"), in_uri("C#/%2E%2E", "s3")
    ('C#/%2E%2E', 'C%23/%252E%252E', 'C%23/%2E%2E')
    """
    if scheme == "file":
        return quote(stem)
    return stem.replace("#", "%23").replace(";", "%3B") if scheme else stem


def _place(slot: FeedSlot) -> str:
    storage = slot.storage
    return str(Path(storage.path).absolute()) if isinstance(storage, FileFeedStorage) else slot.uri


def _is_timed(uri: str) -> bool:
    """Whether each run writes to a place of its own."""
    return "%(time)s" in uri or "%(batch_time)s" in uri


def _is_like(slot: FeedSlot, *exporters: type) -> bool:
    return issubclass(slot.exporters[slot.format], exporters)


def _leave_out_header(slot: FeedSlot) -> None:
    """Of a CSV file that has one from an earlier run."""
    if _is_like(slot, CsvItemExporter) and (file := Path(_place(slot))).is_file():
        more = {"include_headers_line": False} if file.stat().st_size else {}
        given = slot.feed_options["item_export_kwargs"]
        slot.feed_options = slot.feed_options | {"item_export_kwargs": given | more}


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds").replace(":", "-")
