"""The work at a crawl's home: its records go from Redis to the store, and are filed there."""

import logging
import threading
from asyncio import AbstractEventLoop
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from operator import add
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from t2s_project.clusters.templates import follow_templates
from t2s_project.crawl.analysis import PageAnalyzer
from t2s_project.crawl.home import has_store, home_fields
from t2s_project.crawl.logins import keep_locked_out, screen_earlier_pages
from t2s_project.crawl.naming import ModelNamer
from t2s_project.crawl.plan import Plan, change_plan, read_plan
from t2s_project.errors import T2SError
from t2s_project.frontier.frontier import Frontier
from t2s_project.frontier.messages import CrawlState
from t2s_project.frontier.server import OutageError
from t2s_project.page.document import PageError
from t2s_project.page.parse import parse_page
from t2s_project.page.template import Templates
from t2s_project.scoring.topic.model import Topic, unpack_topic
from t2s_project.store import privacy, records
from t2s_project.store.locks import Purpose, crawl_lock
from t2s_project.store.model import CrawlInfo, Moved, Response, Selection
from t2s_project.store.outlines import stored_templates
from t2s_project.store.quarantine import Settled
from t2s_project.store.records import Record, Visit, pack_terms, unpack_body
from t2s_project.store.store import Store

logger = logging.getLogger(__name__)
_BATCH = 100
_PAUSE_SECONDS = 0.5
_LONGEST_HOLD = 0.1  # seconds
_JUDGED_PAUSE_SECONDS = 0.1  # a judge sees a page only once it is stored


class StoredPlan(Struct, frozen=True):
    """The store's copy of the plan, with the crawl in Redis that it was taken from."""

    plan: Plan
    crawl_id: str
    revision: int


def stored_plan(data: Path, crawl: str) -> StoredPlan | None:
    if has_store(data):
        with Store.open(data) as store:
            if note := store.note(crawl, "plan"):
                return msgspec.json.decode(note, type=StoredPlan)
    return None


def forget_options(data: Path, crawl: str) -> None:
    """So that a crawl which was deleted from Redis is not taken for one that Redis has lost."""
    if stored_plan(data, crawl):
        with Store.open(data) as store:
            for name in ("plan", "seeds"):
                store.save_note(crawl, name, b"")


class Collector:
    """Any step may be repeated after a crash."""

    def __init__(self, frontier: Frontier, data: Path, warc: Path | None = None) -> None:
        self.frontier, self.data, self.crawl = frontier, data, frontier.name
        self._home = home_fields(data)
        self._revision = -1  # of the plan in the store
        self._plan = Plan()
        self.lockout = ""  # after `finish`: why the run seems to have had no valid login
        self.moved = Moved()  # by all calls of `finish`
        self._log = None
        if warc:
            from t2s_project.export.warc import WarcLog

            with self.lock("store"):
                self._log = WarcLog(warc)

    def register(self, **options: Any) -> None:
        """Make the store know the crawl, and add to what it knows of the run."""
        self.frontier.upgrade()
        plan = read_plan(self.frontier)
        options |= {"regions": plan.regions, "custom_regions": plan.custom_regions}
        options |= {"page_languages": plan.page_languages}
        with Store.open(self.data) as store, store.transaction():
            if self.crawl in store.crawl_names():
                info = store.crawl(self.crawl)  # `recluster` may have given it other knowledge
            else:
                topic, knowledge = self.frontier.blob("topic"), self.frontier.blob("knowledge")
                info = CrawlInfo(self.crawl, plan.query, topic, knowledge)
            store.save_crawl(replace(info, options=info.options | options))
            has_login = privacy.has_login(store, self.crawl)
        if has_login:  # Redis may have forgotten the crawl, or be an earlier release's
            change_plan(self.frontier, lambda plan: replace(plan, has_login=True))

    def templates(self) -> Templates:
        with Store.open(self.data) as store:
            return stored_templates(store, self.crawl)

    def lock(self, purpose: Purpose, *, wait: bool = True) -> AbstractContextManager[bool]:
        return crawl_lock(self.data, self.crawl, purpose, wait=wait)

    def agrees(self, store: Store) -> bool:
        """Whether the store has got all that has left the stream, and nothing else."""
        return store.note(self.crawl, "checkpoint") == self._checkpoint()

    def save_checkpoint(self, store: Store) -> None:
        store.save_note(self.crawl, "checkpoint", self._checkpoint())

    def collect(self, store: Store) -> None:
        """Store the plan and the waiting records. A batch leaves the stream once it is stored."""
        while self._collect_batch(store) == _BATCH:
            pass
        if self._plan.has_login and not store.note(self.crawl, privacy.NOTE):
            with self.lock("store"):
                screen_earlier_pages(self.frontier, store, self._plan)
                privacy.note_login(store, self.crawl)

    def follow(self, done: threading.Event, loop: AbstractEventLoop, is_judged: bool) -> None:
        """Collect in a thread beside the loop, until told to stop and through any outage."""
        try:
            with Store.open(self.data) as store:
                while not done.wait(_JUDGED_PAUSE_SECONDS if is_judged else _PAUSE_SECONDS):
                    with _holding(loop), suppress(OutageError):
                        self.collect(store)
        except (T2SError, OSError) as error:
            raise T2SError(f"{error} The pages wait in Redis until the next run.") from None

    def finish(
        self,
        analyzer: PageAnalyzer | None = None,
        *,
        is_whole: bool,
        namer: ModelNamer | None = None,
    ) -> Settled:
        """Store all that is committed, then judge and file it under the topic as it now stands.

        Only a run that `is_whole` shows whether pages are gone, or their site is unwell.
        """
        if not has_store(self.data):
            raise T2SError(
                f"The store in {self.data} is gone. The next run fetches its pages again."
            )
        with Store.open(self.data) as store:
            self.collect(store)
            with self.lock("store"):
                settle_language(store, self.crawl, unpack_topic(self.frontier.blob("topic")))
                is_tried = is_whole and self._plan.has_login
                self.lockout = keep_locked_out(store, self.crawl, self._plan) if is_tried else ""
                settled = store.settle(self.crawl) if is_whole else Settled()
                moved = file_finally(store, self.crawl, analyzer, namer)
                self.moved = Moved(*map(add, self.moved, moved))
        return settled

    def note_failure(self, why: str) -> None:
        """Unless another data folder has become the home."""
        if self._is_home(self.frontier.state()):
            self.frontier.note_run_failure(why)

    def _is_home(self, state: CrawlState) -> bool:
        return (state.home, state.home_place) == self._home

    def _checkpoint(self) -> bytes:
        return f"{self.frontier.id} {self.frontier.state().collected}".encode()

    def _collect_batch(self, store: Store) -> int:
        with self.lock("store"):
            # The records first, so that the plan is no older than they are.
            packed, state = self.frontier.records(_BATCH), self.frontier.state()
            if state.id == self.frontier.id and not self._is_home(state):
                raise T2SError(f"Another data folder has become the home of {self.crawl!r}.")
            if state.id == self.frontier.id and state.revision != self._revision:
                self._follow(read_plan(self.frontier))
                plan = StoredPlan(self._plan.without_secrets(), state.id, state.revision)
                store.save_note(self.crawl, "plan", msgspec.json.encode(plan))
                self._revision = state.revision
            if packed:
                agreed = self.agrees(store)
                batch = [record for record in map(_decoded, packed.values()) if record]
                if released := [r for r in batch if isinstance(r, Record) and r.instances is None]:
                    from t2s_project.upgrade import upgrade_records

                    upgrade_records(store, self.crawl, released)
                store.add(self.crawl, batch, reads_alike)
                if self._log:
                    self._log.write(batch)
                self.frontier.remove_records(packed)
                if agreed:
                    self.save_checkpoint(store)
        return len(packed)

    def _follow(self, plan: Plan) -> None:
        self._plan = plan
        if plan.has_login:
            privacy.close_folder(self.data)
            if self._log:
                privacy.owner_only(self._log.path)


@contextmanager
def _holding(loop: AbstractEventLoop) -> Iterator[None]:
    """Make the loop wait a moment. Two busy threads pass the GIL to and fro at each array call."""
    finished = threading.Event()
    loop.call_soon_threadsafe(finished.wait, _LONGEST_HOLD)
    try:
        yield
    finally:
        finished.set()


def reads_alike(record: Record, old: Response) -> bool:
    """Whether this release reads the same text in both. A better reader is no change of a page."""
    try:
        then = parse_page(record.url, old.body, old.headers)
        now = parse_page(record.url, unpack_body(record.body), record.headers)
    except PageError:
        return False
    return (then.title, then.text) == (now.title, now.text)


def settle_language(store: Store, crawl: str, settled: Topic) -> None:
    """Give the stored topic the language that the first page has decided, and nothing else."""
    info = store.crawl(crawl)
    if (stored := unpack_topic(info.topic)).is_language_open:
        spec = replace(stored.spec, language=settled.spec.language)  # `recluster` has a say
        store.save_crawl(replace(info, topic=msgspec.msgpack.encode(replace(settled, spec=spec))))


def file_finally(
    store: Store, crawl: str, analyzer: PageAnalyzer | None, namer: ModelNamer | None = None
) -> Moved:
    """The final verdicts and clusters. A worker's analyzer lends its tables."""
    from t2s_project.clusters.refile import refile  # its SciPy would delay the first request

    credit_linked_metadata(store, crawl)
    if analyzer is None:
        return refile(store, crawl, namer=namer)
    recut, is_current = set(), analyzer.is_for(store.crawl(crawl))
    if is_current:  # while it still knows the pages' words
        recut = follow_templates(store, crawl, analyzer.definition.knowledge, analyzer.analyzer)
    analyzer.forget_texts()
    moved = refile(store, crawl, analyzer.filer if is_current else None, recut=recut, namer=namer)
    analyzer.templates = stored_templates(store, crawl)  # for its next run
    return moved


def credit_linked_metadata(store: Store, crawl: str) -> None:
    """Add what linked RDF documents say to the terms of the pages that link to them."""
    analyzer = None
    for document in store.pages(crawl, Selection(rdf=True)):
        if page := store.find(crawl, document.found_via):
            analyzer = analyzer or PageAnalyzer.for_crawl(store.crawl(crawl))
            headers, body = store.response(document.id)
            headers |= {"content-type": document.media_type}
            old = store.terms(page.id)
            if (new := analyzer.annotated(old, document.url, body, headers)) != old:
                store.replace_terms(crawl, [(page.id, pack_terms(new))], is_news=True)


def _decoded(packed: bytes) -> Record | Visit | None:
    try:
        return records.decode(packed)
    except ValueError as error:
        logger.warning("An entry of the record stream is skipped: %s", error)
        return None
