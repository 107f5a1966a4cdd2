"""The stored pages of a data folder: counting, reading, searching, exporting and filing them.

Most commands load this module, so a method imports what it alone needs.
"""

from __future__ import annotations

import hashlib
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, TypeVar

from msgspec import DecodeError, msgpack

from t2s_project import __version__
from t2s_project.config.times import parse_time
from t2s_project.errors import InputError, NotFound, blaming
from t2s_project.page.urls import canonical_url, host_of
from t2s_project.scoring.placement import with_ancestors
from t2s_project.search.model import Filters, SearchHit
from t2s_project.store import privacy
from t2s_project.store.database import StoreError
from t2s_project.store.locks import crawl_lock
from t2s_project.store.model import Counts, Page, Selection
from t2s_project.store.reader import Order
from t2s_project.store.results import grown_clusters
from t2s_project.store.store import Store
from t2s_project.store.view import iso_time as iso_time
from t2s_project.store.view import placement_record as placement_record
from t2s_project.store.view import public_record as public_record

if TYPE_CHECKING:
    from t2s_project.clusters.growth import Namer
    from t2s_project.config.spec import Strategy
    from t2s_project.export.bucket import Bucket
    from t2s_project.export.feeds import ExportSummary
    from t2s_project.export.folder import FeedOptions
    from t2s_project.knowledge.model import Knowledge
    from t2s_project.metadata.graphs import PageGraph
    from t2s_project.metadata.proposals import Suggestion
    from t2s_project.reports.regions import RegionReport
    from t2s_project.scoring.scorer import CrawlScorer
    from t2s_project.scoring.topic.model import Topic
    from t2s_project.search.searcher import Searcher
    from t2s_project.sitemap.model import Method, SiteMap

T = TypeVar("T")
ClassPath = tuple[str, ...]
Record = dict[str, Any]
PageOrder = Order


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


class UnknownCluster(InputError):
    """A typed cluster does not exist, and was not to be made."""

    def __init__(self, path: ClassPath, known: Iterable[ClassPath]) -> None:
        from t2s_project.clusters.corrections import near_clusters

        self.path, self.near = path, near_clusters(path, known, 5)
        hint = self.near and f" Did you mean {' or '.join(map('/'.join, self.near))}?"
        super().__init__(f"There is no cluster {'/'.join(path)}.{hint or ''}")


class StoredCorpus:
    """One thread's view of a store, and of the crawl in it that is named or is the only one."""

    def __init__(self, store: Store, crawl: str | None = None) -> None:
        self.store, self._named = store, crawl  # the store is for this package only

    @classmethod
    def open(cls, data: Path, crawl: str | None = None) -> Self:
        return cls(Store.open(data), crawl)

    def of(self, crawl: str | None) -> StoredCorpus:
        """Another crawl of the same store."""
        return StoredCorpus(self.store, crawl)

    def close(self) -> None:
        self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self.store.__exit__(*failure)

    def crawl_names(self) -> list[str]:
        return self.store.crawl_names()

    def is_private(self) -> bool:
        """Whether any crawl holds pages from behind a login."""
        return any(privacy.has_login(self.store, crawl) for crawl in self.crawl_names())

    def protect(self, out: Path | None) -> None:
        """Before a file is written from the crawl's pages, which may be from behind a login."""
        privacy.close_output(self.store, self.crawl, out)

    @cached_property
    def crawl(self) -> str:
        return self.store.choose_crawl(self._named)

    @cached_property
    def query(self) -> str:
        return self.store.crawl(self.crawl).query

    @cached_property
    def options(self) -> dict[str, Any]:
        return self.store.options(self.crawl)

    @cached_property
    def id(self) -> str:
        """A crawl that takes a deleted one's name has another."""
        return self.store.note(self.crawl, "id").decode() or self.store.id

    def version(self) -> str:
        """Differs after any change to the crawl, its pages or its corrections."""
        return digest(self.id, self.store.version(self.crawl), *self.store.corrections(self.crawl))

    def note(self, name: str, kind: type[T]) -> T | None:
        """None if there is none, or another release has written it."""
        with suppress(DecodeError):
            return msgpack.decode(self.store.note(self.crawl, name), type=kind)
        return None

    def save_note(self, name: str, value: object) -> None:
        self.store.save_note(self.crawl, name, msgpack.encode(value))

    @cached_property
    def topic(self) -> Topic:
        from t2s_project.scoring.topic.model import unpack_topic

        return unpack_topic(self.store.crawl(self.crawl).topic)

    @property
    def cut_off(self) -> float:
        return self.topic.spec.cut_off

    @cached_property
    def scorer(self) -> CrawlScorer:
        from t2s_project.reports.verdicts import stored_scorer

        return stored_scorer(self.store.crawl(self.crawl))

    def counts(self) -> Counts:
        return self.store.counts(self.crawl)

    def clusters(self, everything: bool = False) -> dict[ClassPath, int]:
        """The pages filed at each path itself: those of the feeds, or all."""
        return self.store.cluster_counts(self.crawl, Selection(wanted=not everything))

    def cluster_paths(self) -> list[ClassPath]:
        """Those that hold any page."""
        return self.store.held_clusters(self.crawl)

    def cluster_tree(self, everything: bool = False, limit: int = 30) -> str:
        from t2s_project.clusters.tree import cluster_tree

        return cluster_tree(self.store, self.crawl, everything=everything, limit=limit)

    def about_cluster(self, path: ClassPath) -> tuple[Sequence[str], list[Page]]:
        """The key phrases and typical pages of one that has grown."""
        if not (grown := grown_clusters(self.store, self.crawl).get(path)):
            return (), []
        typical = (self.store.find(self.crawl, known.url) for known in grown.typical_pages)
        return grown.key_phrases, list(filter(None, typical))

    def why_grown(self, page: Page) -> list[str]:
        """Why it is in each cluster that is not the taxonomy's."""
        from t2s_project.clusters.explanation import why_grown

        return list(why_grown(self.store, page, self.store.terms(page.id)))

    def existing_cluster(self, typed: str, crawls: Sequence[str] = ()) -> ClassPath:
        """One that holds pages of these crawls or of any, by its path or the end of that."""
        from t2s_project.clusters.corrections import find_cluster

        names = crawls or self.crawl_names()
        known = with_ancestors(path for name in names for path in self.store.held_clusters(name))
        if (path := find_cluster(typed, known)) not in known:
            raise UnknownCluster(path, known)
        return path

    def cluster_faults(self, typed: Iterable[str], crawls: Sequence[str] = ()) -> Iterator[str]:
        """What is to be said of each that does not exist. A crawl may yet fill it."""
        for each in typed:
            try:
                self.existing_cluster(each, crawls)
            except UnknownCluster as error:
                yield str(error)

    def page(self, number: int) -> Page:
        """Of any crawl. Raises NotFound."""
        try:
            return self.store.page(number)
        except InputError as error:
            raise NotFound(str(error)) from None

    def page_at(self, url: str) -> Page:
        return self.store.page_at(self.crawl, url)

    def best_page_at(self, url: str) -> Page:
        """As a search shows it: in the crawl whose topic it is most on."""
        spellings, names = (url, canonical_url(url) or url), self.crawl_names()
        if not (found := [p for n in names for u in spellings if (p := self.store.find(n, u))]):
            raise NotFound(f"No crawl has the page {url}.")
        return max(found, key=lambda p: (not p.gone_at, p.on_topic, p.relevance, p.fetched_at))

    def pages(self, chosen: Selection, order: Order, limit: int, offset: int) -> list[Page]:
        return list(self.store.pages(self.crawl, chosen, order=order, limit=limit, offset=offset))

    def record(self, page: Page, *, text: bool = False) -> Record:
        """As the feeds have it."""
        record = public_record(page, self.store.text(page.id), self.options)
        return record if text else {name: record[name] for name in record if name != "text"}

    def explain(self, page: Page) -> str:
        """Why it is on or off topic, in a sentence."""
        from t2s_project.reports.verdicts import explain_verdict

        return explain_verdict(self.store, page, self.scorer)

    def filters(
        self,
        *,
        crawl: Sequence[str] = (),
        cluster: Sequence[str] = (),
        host: Sequence[str] = (),
        language: Sequence[str] = (),
        after: str | None = None,
        before: str | None = None,
        on_topic: bool = False,
    ) -> Filters:
        """A search's filters, from what the user has typed."""
        from t2s_project.text.languages import check_language

        def whole(typed: str) -> str:
            with suppress(UnknownCluster):
                return "/".join(self.existing_cluster(typed, crawl))
            return typed

        return Filters(
            crawls=tuple(crawl),
            clusters=tuple(map(whole, cluster)),
            hosts=tuple(map(_host, host)),
            languages=tuple(map(check_language, language)),
            after=None if after is None else parse_time(after, time.time()),
            before=None if before is None else parse_time(before, time.time()),
            on_topic=on_topic,
        )

    def searcher(self, model: str | None = None, *, is_served: bool = False) -> Searcher:
        """Of all crawls. Keep it: its first search loads tables that the later ones reuse."""
        from t2s_project.search.searcher import Searcher

        return Searcher(self.store, model, is_served=is_served)

    def hit_record(self, hit: SearchHit, rank: int) -> Record:
        from t2s_project.search.searcher import hit_record

        return hit_record(self.store, hit, rank)

    def feed_options(
        self,
        *,
        cluster: str | None = None,
        chunks: int | None = None,
        min_relevance: float = 0.0,
        page_language: str | Sequence[str] | None = None,
        use: str | None = None,
        published_since: str | None = None,
        embeddings: bool | str = False,
        of_changes: bool = False,
        **others: Any,
    ) -> FeedOptions:
        """From what the user has typed. A cluster `of_changes` may have lost all its pages."""
        from t2s_project.export.embeddings import chosen_model
        from t2s_project.export.entries import SMALLEST_CHUNK, check_options
        from t2s_project.export.folder import FeedOptions
        from t2s_project.text.languages import page_languages

        if chunks is not None and chunks < SMALLEST_CHUNK:
            raise InputError(f"A chunk needs room for at least {SMALLEST_CHUNK} characters.")
        if cluster is not None:
            with blaming("cluster"):
                others["cluster"] = self.store.cluster_at(self.crawl, cluster, or_empty=of_changes)
        with blaming("page_language"):
            others |= {"languages": page_languages(page_language), "use": use or ""}
        others["published_since"] = (published_since or "").strip()
        if embeddings:
            named = None if embeddings is True else embeddings
            others["embeddings"] = chosen_model(self.store, self.crawl, named)
        options = FeedOptions(min_relevance=float(min_relevance), chunks=chunks or 0, **others)
        check_options(options)
        return options

    def records(self, options: FeedOptions, *, text: bool) -> Iterator[Record]:
        """What `export` would write, in the order of arrival."""
        from t2s_project.export.entries import Contents
        from t2s_project.export.feeds import permitted

        store, selection = self.store, options.selection()
        if selection.use:
            pages = list(permitted(store, self.crawl, selection, "arrival")[0])
        else:  # no page has to be read before its turn
            pages = store.ids(self.crawl, selection)
        return Contents(store, self.crawl, pages, selection, options).records(text=text)

    def export(
        self,
        out: Path | Bucket,
        format: str,
        *,
        since: str | None = None,
        is_kept: bool = False,
        progress: Callable[[int], object] = int,
        **chosen: Any,
    ) -> ExportSummary:
        """Write one feed per cluster. A folder that `is_kept` gets a cursor for `since="last"`."""
        from t2s_project.export.feeds import export
        from t2s_project.export.since import is_last

        options = self.feed_options(of_changes=since is not None, **chosen)
        start = None if since is None else self.moment(since)
        reads: Literal["last", "copy"] = "last" if is_last(since or "") else "copy"
        write = partial(export, since=start, reads=reads if is_kept else None, progress=progress)
        return write(self.store, self.crawl, out, format, options)

    def digest(self, since: str, **chosen: Any) -> str:
        """The changes that `export` would write, as a page to read."""
        from t2s_project.reports.digest import digest_html

        return digest_html(self.store, self.crawl, self.moment(since), self.feed_options(**chosen))

    def moment(self, since: str) -> float:
        """The Unix time that a date, a duration ago or `last` stands for."""
        from t2s_project.export.since import resolve_since

        with blaming("since"):
            return resolve_since(self.store, self.crawl, since)

    def report(self, everything: bool) -> str:
        from t2s_project.reports.report import report_html

        return report_html(self.store, self.crawl, everything=everything)

    def regions(self, crawls: Sequence[str], thresholds: Sequence[float]) -> RegionReport:
        from t2s_project.reports.regions import region_report

        return region_report(self.store, crawls, thresholds)

    def site_map(self, site: str | None, max_pages: int | None, method: Method = "t2s") -> SiteMap:
        from t2s_project.reports.sitemap import stored_map

        return stored_map(self.store, self.crawl, site, method=method, max_pages=max_pages)

    def knowledge(self, ontologies: Sequence[Path] = ()) -> Knowledge:
        """The crawl's, unless ontologies are given."""
        from t2s_project.knowledge.load import load_knowledge
        from t2s_project.metadata.graphs import crawl_knowledge

        if ontologies:
            return load_knowledge(None, ontologies)
        return crawl_knowledge(self.store, self.crawl)

    def graphs(self, wanted: bool) -> Iterable[PageGraph]:
        """The pages' RDF."""
        from t2s_project.metadata.graphs import page_graphs

        return page_graphs(self.store, self.crawl, wanted=wanted)

    def suggestions(
        self, knowledge: Knowledge | None = None, everything: bool = False, most: int | None = None
    ) -> list[Suggestion]:
        """Additions to the ontology, from the pages or from the `most` relevant of them.

        Those from all pages for the crawl's own ontology are kept until the crawl changes.
        """
        from t2s_project.metadata.proposals import Suggestion
        from t2s_project.metadata.suggest import suggest

        find = partial(suggest, self.store, self.crawl, knowledge, everything=everything, most=most)
        if knowledge or most is not None:
            return find()
        key = digest(__version__, self.version(), everything)
        if not (kept := self.note("suggestions", tuple[str, list[Suggestion]])) or kept[0] != key:
            kept = key, find()
            with suppress(StoreError):  # it is read-only
                self.save_note("suggestions", kept)
        return kept[1]

    def recluster(
        self,
        knowledge: Knowledge | None,
        strategy: Strategy | None,
        model: str | None,
        reread: bool,
        namer: Namer | None = None,
    ) -> tuple[int, int]:
        """File the pages again. Of those `reread`: how many have changed, and have failed."""
        from t2s_project.clusters.refile import recluster
        from t2s_project.text.embeddings import load_encoder

        store, crawl, counts = self.store, self.crawl, (0, 0)
        if model:
            load_encoder(model)  # a wrong name must fail before the crawl takes it on
        with crawl_lock(store.data, crawl, "store"):
            if reread:
                from t2s_project.crawl.reread import reread as read_again

                counts = read_again(store, crawl)
            recluster(
                store, crawl, knowledge=knowledge, strategy=strategy, model=model, namer=namer
            )
        return counts


def _host(typed: str) -> str:
    if not (url := canonical_url(typed if "://" in typed else f"http://{typed}")):
        raise InputError(f"{typed!r} is not a host name.", "host")
    return host_of(url)
