"""A crawl's fitted model, its grown clusters, and what it gives for each page before any answer.

The pages' own rows show these results with the answers on top, so an answer can be withdrawn.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from msgspec import DecodeError, Struct, msgpack
from msgspec.structs import replace

from t2s_project.knowledge.cache import Hook
from t2s_project.store.reader import LISTED_IDS, Reader
from t2s_project.store.writer import PROVISIONAL

if TYPE_CHECKING:
    from t2s_project.store.store import Store

_NOTE = "grown"

T = TypeVar("T")

ROWS_AT_ONCE = 2000

_LISTED = "crawl = ?1 AND gone_at ISNULL AND NOT is_rdf"
_MISSING = f"{_LISTED} AND id NOT IN (SELECT page FROM results)"
_ROWS = """
    SELECT id, url, duplicate_of, soft_error, pages.relevance, on_topic, placements.placement,
        model, results.relevance, results.placement, home,
        CASE WHEN ?2 THEN terms END, CASE WHEN ?3 THEN point END
    FROM pages NOT INDEXED JOIN results ON results.page = id JOIN placements ON placements.page = id
"""
_COPIES = """
    REPLACE INTO results
    SELECT copy.id, new.model, new.relevance, new.alone,
        new.placement, new.home, new.terms, new.point
    FROM pages copy INDEXED BY copies
    JOIN pages original ON original.url = copy.duplicate_of AND original.crawl = ?1
    JOIN results new ON new.page = original.id JOIN results old ON old.page = copy.id
    WHERE copy.duplicate_of NOTNULL AND copy.crawl = ?1 AND copy.gone_at ISNULL
        AND (old.model, old.relevance, old.placement, old.home)
            IS NOT (new.model, new.relevance, new.placement, new.home)
"""


class TypicalPage(Struct, frozen=True):
    url: str
    title: str


class Grounds(Struct, frozen=True):
    """What makes a cluster's name true of a page. Any one of these is enough."""

    phrase: str = ""  # that the page is about
    terms: tuple[str, ...] = ()  # the phrase's
    kind: str = ""  # the WordNet sense that the page's subject is a kind of
    folder: str = ""  # the URL that the page lies under
    chapter: str = ""  # that of a page which lists it
    listed: tuple[int, ...] = ()  # the hashes of the URLs there


class GrownCluster(Struct, frozen=True):
    """What a cluster is about."""

    path: tuple[str, ...]
    key_phrases: tuple[str, ...]
    typical_pages: tuple[TypicalPage, ...]
    grounds: Grounds | None = None  # without any, it holds the pages that are like its own
    by_model: bool = False  # a judge has named it


class Member(Struct, frozen=True, array_like=True):
    """A page that clusters were found in."""

    path: tuple[str, ...]
    signature: int  # pages about the same have nearly the same bits


class Division(Struct, frozen=True):
    """How the on-topic pages of one class were divided, or its off-topic ones."""

    source: tuple[str, ...]
    on_topic: bool
    members: dict[int, Member]  # by the hash of the URL
    clusters: tuple[GrownCluster, ...]

    @property
    def paths(self) -> set[tuple[str, ...]]:
        return {cluster.path for cluster in self.clusters}


def load_divisions(store: Store, crawl: str) -> list[Division]:
    return store.noted(crawl, _NOTE, list[Division])


def has_divisions(store: Store, crawl: str) -> bool:
    """Whether any were ever saved, if only none. A crawl as 0.1.0 has left it has no such note."""
    return bool(store.note(crawl, _NOTE))


def save_divisions(store: Store, crawl: str, divisions: list[Division]) -> None:
    store.save_note(crawl, _NOTE, msgpack.encode(divisions))


def grown_clusters(store: Store, crawl: str) -> dict[tuple[str, ...], GrownCluster]:
    """By path. A typical page that has since left its cluster or the feeds is not listed."""

    def current(cluster: GrownCluster, on_topic: bool) -> GrownCluster:
        stored = (store.find(crawl, typical.url) for typical in cluster.typical_pages)
        pages = tuple(
            TypicalPage(page.url, page.title)
            for page in stored
            if page and not page.gone_at and (page.is_wanted or not on_topic)
            if page.placement.path[: len(cluster.path)] == cluster.path
        )
        return replace(cluster, typical_pages=pages)

    divisions = load_divisions(store, crawl)
    return {c.path: current(c, d.on_topic) for d in divisions for c in d.clusters}


class CorpusModel(Struct, frozen=True):
    """The part that describes the others. What the verdicts have learned is in `CrawlInfo`."""

    version: int = 0  # counts the fits of the clusters
    verdicts_basis: bytes = b""
    clusters_basis: bytes = b""
    fitted: int = 0  # pages that the verdicts were fitted among
    applied: int = 0  # and those that have come or changed since
    learned_from: tuple[int, ...] = ()  # the pages that the verdicts have learned from
    instances: tuple[tuple[str, str], ...] = ()  # that the sample's metadata names
    classes: tuple[tuple[str, ...], ...] = ()  # those that a page's point has gaps for
    usual_likeness: float = 0.0  # of a page to its class


class Original(NamedTuple):
    """A page that is no copy."""

    id: int
    url: str
    depth: int
    soft_error: bool
    model: int  # the version that has filed it, or PROVISIONAL
    relevance: float
    alone: float | None  # its relevance without its neighbours; None while that is provisional


class Originals:
    """To be gone through many times. They are kept packed, in a quarter of their objects' room."""

    def __init__(self, rows: Iterator[tuple[Any, ...]]) -> None:
        self._blocks, self._count = list[bytes](), 0
        while block := list(islice(rows, ROWS_AT_ONCE)):
            self._blocks.append(msgpack.encode(block))
            self._count += len(block)

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Original]:
        return map(Original._make, chain.from_iterable(map(msgpack.decode, self._blocks)))


class Row(NamedTuple):
    """A page as it is shown, and then its result. Placements are packed."""

    id: int
    url: str
    duplicate_of: str | None
    soft_error: bool
    shown_relevance: float
    shown_on_topic: bool
    shown_placement: bytes
    model: int
    relevance: float
    placement: bytes
    home: bytes | None  # its placement while it is on topic, if that is another
    terms: bytes | None
    point: bytes | None


class Assignment(NamedTuple):
    """What the model of the clusters gives for a page; see `Row`."""

    id: int
    placement: bytes
    home: bytes | None = None
    point: bytes = b""


class Results:
    """Those of one crawl."""

    def __init__(self, store: Reader, crawl: str) -> None:
        self._database, self._crawl = store.database, store.crawl_id(crawl)

    def load(self, kind: type[T], hook: Hook = None) -> T | None:
        """A part of the model. None if it is missing, or has another shape."""
        sql = "SELECT data FROM models WHERE crawl = ? AND part = ?"
        data = self._database.value(sql, (self._crawl, kind.__name__))
        with suppress(DecodeError):
            return msgpack.decode(data or b"", type=kind, dec_hook=hook)
        return None

    def save(self, part: object, hook: Hook = None) -> None:
        self.save_part(type(part).__name__, msgpack.encode(part, enc_hook=hook))

    def save_part(self, name: str, data: bytes) -> None:
        self._database.write("REPLACE INTO models VALUES (?, ?, ?)", (self._crawl, name, data))

    def missing(self) -> set[int]:
        """The pages without a result: those that an earlier release has stored."""
        return set(self._database.column(f"SELECT id FROM pages WHERE {_MISSING}", (self._crawl,)))

    def has(self, page: int) -> bool:
        return bool(self._database.row("SELECT 1 FROM results WHERE page = ?", (page,)))

    def complete(self) -> None:
        """Give those pages a provisional one."""
        self._database.write(
            "INSERT INTO results (page, relevance, placement) SELECT id, relevance, placement"
            f" FROM pages JOIN placements ON page = id WHERE {_MISSING}",
            (self._crawl,),
        )

    def unfiled(self) -> set[int]:
        """The pages that have come or changed since the last final filing, or have no result."""
        sql = f"SELECT id FROM pages LEFT JOIN results ON page = id WHERE {_LISTED}"
        values = self._crawl, PROVISIONAL
        return set(self._database.column(f"{sql} AND coalesce(model, ?2) = ?2", values))

    def entries(self) -> Originals:
        """By URL, so that the order of arrival leaves no trace."""
        rows = self._database.rows(
            "SELECT id, url, depth, soft_error, model, results.relevance, alone FROM pages"
            f" JOIN results ON page = id WHERE {_LISTED} AND duplicate_of ISNULL ORDER BY +url",
            (self._crawl,),
        )
        return Originals(rows)

    def first_pages(self, count: int) -> list[int]:
        sql = f"SELECT id FROM pages WHERE {_LISTED} AND duplicate_of ISNULL ORDER BY id LIMIT ?2"
        return self._database.column(sql, (self._crawl, count))

    def rows(self, pages: Iterable[int], *, point: bool = False) -> list[Row]:
        """With their terms. A page without a result is left out."""
        values = json.dumps(ids := list(pages)), True, point
        rows = self._database.rows(f"{_ROWS} WHERE id IN {LISTED_IDS}", values)
        found = {row[0]: Row._make(row) for row in rows}
        return [found[page] for page in ids if page in found]

    def batches(self, *, terms: bool, point: bool) -> Iterator[list[Row]]:
        """All pages. The caller may write between two batches."""
        sql, last = f"{_ROWS} WHERE {_LISTED} AND id > ?4 ORDER BY id LIMIT {ROWS_AT_ONCE}", 0
        while found := list(self._database.rows(sql, (self._crawl, terms, point, last))):
            yield list(map(Row._make, found))
            last = found[-1][0]

    def save_verdicts(self, rows: Iterable[tuple[float, float | None, int]]) -> None:
        """Each is the relevance with neighbours and without, and the page. None changes nothing."""
        sql = "UPDATE results SET relevance = ?, alone = coalesce(?, alone) WHERE page = ?"
        self._database.write_each(sql, rows)

    def save_terms(self, rows: Iterable[tuple[bytes, int]]) -> None:
        sql = "UPDATE results SET terms = ?1 WHERE page = ?2 AND terms IS NOT ?1"
        self._database.write_each(sql, rows)

    def save_clusters(self, version: int, pages: Iterable[Assignment]) -> None:
        sql = "UPDATE results SET model = ?1, placement = ?3, home = ?4, point = ?5 WHERE page = ?2"
        self._database.write_each(sql, ((version, *page) for page in pages))

    def pass_to_copies(self) -> None:
        self._database.write(_COPIES, (self._crawl,))
