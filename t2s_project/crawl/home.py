"""A crawl's home: the data folder that stores its records, files them and writes its feeds."""

import fcntl
import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from msgspec import msgpack
from msgspec.structs import replace

from t2s_project.crawl.analysis import Analyst
from t2s_project.crawl.connect import has_store
from t2s_project.crawl.plan import read_plan
from t2s_project.errors import T2SError
from t2s_project.frontier import crawls
from t2s_project.frontier.scripts import Keyspace, OutageError
from t2s_project.scoring.topic.model import Topic
from t2s_project.store import records
from t2s_project.store.model import CrawlInfo, Selection
from t2s_project.store.packing import pack_terms
from t2s_project.store.records import Record, Visit
from t2s_project.store.store import Store

logger = logging.getLogger(__name__)
_BATCH = 100
_PAUSE_SECONDS = 0.5


class Home:
    """Moves committed records from Redis to the store. Any step may be repeated after a crash."""

    def __init__(self, keys: Keyspace, data: Path, warc: Path | None = None) -> None:
        self.keys, self.data, self.crawl = keys, data, keys.crawl
        self._log = None
        if warc:
            from t2s_project.export.warc import WarcLog

            with self.lock("store"):
                self._log = WarcLog(warc)

    def enrol(self, **options: Any) -> None:
        """Make the store know the crawl, and add to what it knows of the run."""
        plan = read_plan(self.keys)
        options |= {"regions": plan.regions, "custom_regions": plan.custom_regions}
        with Store.open(self.data) as store, store.transaction():
            if self.crawl in store.crawl_names():
                info = store.crawl(self.crawl)  # `recluster` may have given it other knowledge
            else:
                topic, knowledge = (crawls.blob(self.keys, n) for n in ("topic", "knowledge"))
                info = CrawlInfo(self.crawl, plan.query, topic, knowledge)
            store.save_crawl(replace(info, options=info.options | options))

    @contextmanager
    def lock(self, purpose: str, *, wait: bool = True) -> Iterator[bool]:
        """Exclude the folder's other processes; yields False if one has the lock."""
        folder = self.data / "locks"
        folder.mkdir(exist_ok=True)
        with (folder / f"{self.crawl}.{purpose}").open("a") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
                locked = True
            except BlockingIOError:
                locked = False
            yield locked

    def collect(self, store: Store) -> int:
        """Store one batch of records, and only then take it off the stream; how many."""
        with self.lock("store"):
            entries = self.keys.command(
                "XRANGE", f"{self.keys.own}records", "-", "+", "COUNT", _BATCH
            )
            packed = {key.decode(): fields.get(b"record", b"") for key, fields in entries}
            if packed:
                batch = [record for record in map(_decoded, packed.values()) if record]
                store.add(self.crawl, batch)
                if self._log:
                    self._log.write(batch)
                self.keys.run("collected", sizes={key: len(value) for key, value in packed.items()})
        return len(packed)

    @contextmanager
    def collecting(self, on_failure: Callable[[Exception], object]) -> Iterator[None]:
        """Collect in a thread, for as long as the block runs."""
        done = threading.Event()

        def work() -> None:
            try:
                with Store.open(self.data) as store:
                    while not done.wait(
                        0 if self._collect_if_up(store) == _BATCH else _PAUSE_SECONDS
                    ):
                        pass
            except (T2SError, OSError) as error:
                on_failure(T2SError(f"{error} The pages wait in Redis until the next run."))
            except Exception as error:
                on_failure(error)

        thread = threading.Thread(target=work, name="t2s-collector", daemon=True)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()

    def finish(self, analyst: Analyst | None = None) -> None:
        """Store all that is committed, then judge and file it under the topic as it now stands."""
        from t2s_project.clusters.refile import refile  # its SciPy would delay the first request

        with Store.open(self.data) as store:
            while self.collect(store) == _BATCH:
                pass
            with self.lock("store"):
                info = self._with_settled_topic(store)
                _credit_linked_metadata(store, self.crawl)
                refile(store, self.crawl, analyst.lend_filer(info) if analyst else None)

    def _with_settled_topic(self, store: Store) -> CrawlInfo:
        """The stored crawl, with the language that its first page has decided."""
        info = store.crawl(self.crawl)
        stored = msgpack.decode(info.topic, type=Topic)
        if stored.is_language_open:
            settled = msgpack.decode(crawls.blob(self.keys, "topic"), type=Topic)
            spec = replace(stored.spec, language=settled.spec.language)  # `recluster` has a say
            topic = replace(settled, spec=spec)
            store.save_crawl(info := replace(info, topic=msgpack.encode(topic)))
        return info

    def _collect_if_up(self, store: Store) -> int:
        try:
            return self.collect(store)
        except OutageError:
            return 0


def _credit_linked_metadata(store: Store, crawl: str) -> None:
    """Add what linked RDF documents say to the terms of the pages that link to them."""
    analyst = None
    for document in store.pages(crawl, Selection(rdf=True)):
        if page := store.find(crawl, document.found_via):
            analyst = analyst or Analyst.for_crawl(store.crawl(crawl))
            headers, body = store.response(document.id)
            headers |= {"content-type": document.media_type}
            old = store.terms(page.id)
            if (new := analyst.annotated(old, document.url, body, headers)) != old:
                store.replace_terms(crawl, [(page.id, pack_terms(new))])


def _decoded(packed: bytes) -> Record | Visit | None:
    try:
        return records.decode(packed)
    except ValueError as error:
        logger.warning("An entry of the record stream is skipped: %s", error)
        return None


def is_or_becomes_home(keys: Keyspace, data: Path, *, force: bool = False) -> bool:
    """Whether the folder is the crawl's home. It adopts a crawl that has none."""
    if not (force or has_store(data)) and crawls.fact(keys, "home"):
        return False
    with Store.open(data, create=True) as store:
        return bool(keys.run("adopt", home=store.id, force=force) == store.id)
