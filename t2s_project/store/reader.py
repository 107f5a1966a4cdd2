"""Every question that can be put to the stored pages."""

import json
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any, Literal

from msgspec import msgpack

from t2s_project.errors import InputError
from t2s_project.page.language import ALL
from t2s_project.page.media import kept_headers
from t2s_project.page.urls import canonical_url
from t2s_project.scoring.placement import Placement
from t2s_project.store.database import Database
from t2s_project.store.derived import stamp_of
from t2s_project.store.model import (
    Analysis,
    Changes,
    Counts,
    Page,
    Response,
    Revisit,
    Revisited,
    Selection,
)
from t2s_project.store.records import decode, unpack_body, unpack_links, unpack_terms, unpack_text
from t2s_project.text.fingerprints import BANDS_BYTES, DuplicateIndex, Fingerprint
from t2s_project.text.terms import PageTerms

Order = Literal["arrival", "relevance", "url", "newest"]

EVERY_PAGE = Selection()
# A plus sign keeps SQLite from walking the index of URLs, which is slower than a scan.
_ORDERS: dict[Order, str] = {
    "arrival": "id",
    "relevance": "relevance DESC, +url",
    "url": "url",
    "newest": "coalesce(gone_at, changed_at) DESC, +url",
}
_PAGE = """
    SELECT pages.id, crawls.name, url, title, host, language, date, canonical, media_type,
        relevance, on_topic, soft_error, placement, found_via, depth, duplicate_of, seed_regions,
        first_seen_at, changed_at, fetched_at, gone_at, updated_at, opt_outs, license, restated_at,
        kind, is_chosen, is_translation
    FROM pages JOIN crawls ON crawls.id = crawl JOIN placements ON page = pages.id
"""
_ANALYSIS = """
    SELECT id, url, title, terms, outlinks, soft_error, duplicate_of, depth
    FROM pages JOIN analyses ON page = id
"""
LISTED_IDS = "(SELECT value FROM json_each(?1))"
_ON_TOPIC = "on_topic AND duplicate_of ISNULL"
_ARTICLE = "(kind = 'article' OR is_chosen)"
_WANTED = f"{_ON_TOPIC} AND {_ARTICLE}"
_IN_CLUSTER = "cluster IN (SELECT id FROM clusters WHERE path = ?4 OR path BETWEEN ?5 AND ?6)"
_PLACEMENT = msgpack.Decoder(Placement)
_HEADERS = msgpack.Decoder(dict[str, str])


class Reader:
    """The reading half of a store. Lists are streamed; bulky parts are read by a page's id."""

    def __init__(self, database: Database) -> None:
        self.database = database

    def snapshot(self) -> AbstractContextManager[object]:
        """A block in which all reads see one state, though a crawl goes on writing."""
        return self.database.snapshot()

    def crawl_names(self) -> list[str]:
        return self.database.column("SELECT name FROM crawls ORDER BY name")

    def crawl_id(self, name: str) -> int:
        found: int | None = self.database.value("SELECT id FROM crawls WHERE name = ?", (name,))
        if found is None:
            known = ", ".join(self.crawl_names()) or "none"
            raise InputError(
                f"There is no crawl named {name!r} in {self.database.path.parent}. It has: {known}."
            )
        return found

    def has(self, crawl: str | None, url: str) -> bool:
        """Whether the crawl, or with None any crawl, has a record of the URL."""
        if crawl is None:
            return bool(self.database.row("SELECT 1 FROM pages WHERE url = ?", (url,)))
        return self.find(crawl, url) is not None

    def find(self, crawl: str, url: str) -> Page | None:
        row = self.database.row(f"{_PAGE} WHERE url = ? AND crawls.name = ?", (url, crawl))
        return None if row is None else _page(row)

    def page_at(self, crawl: str, typed: str) -> Page:
        """The page at a URL as a user has typed it. Raises InputError."""
        page = self.find(crawl, typed) or self.find(crawl, canonical_url(typed) or typed)
        if page is None:
            raise InputError(f"The crawl {crawl!r} has no page {typed}.")
        return page

    def originals(self, crawl: str) -> DuplicateIndex:
        """Finds exact copies of the stored pages at once. The final filing finds the near ones."""
        index = DuplicateIndex()
        for url, digest in self._listed("url, digest", crawl, "AND duplicate_of ISNULL"):
            index.find_original(url, Fingerprint(digest, (), b""))
        return index

    def page(self, page: int) -> Page:
        return _page(self._row(f"{_PAGE} WHERE pages.id = ?", page))

    def pages(
        self,
        crawl: str,
        selection: Selection = EVERY_PAGE,
        *,
        order: Order = "arrival",
        limit: int = -1,
        offset: int = 0,
    ) -> Iterator[Page]:
        rest = f"ORDER BY {_ORDERS[order]} LIMIT {limit:d} OFFSET {offset:d}"
        return map(self.page, self._ids(crawl, rest, selection))

    def ids(self, crawl: str, selection: Selection = EVERY_PAGE) -> list[int]:
        """In the order of arrival."""
        return self._ids(crawl, "ORDER BY id", selection)

    def places(
        self, crawl: str, selection: Selection, order: Order
    ) -> list[tuple[int, tuple[str, ...]]]:
        """The `ids`, each with its cluster."""
        with self.snapshot():
            paths = self.cluster_paths()
            rows = self._listed("id, cluster", crawl, f"ORDER BY {_ORDERS[order]}", selection)
            return [(page, paths[cluster]) for page, cluster in rows]

    def feed_clusters(self, crawl: str) -> dict[int, tuple[str, ...]]:
        """By id, the cluster of each page in the default feeds."""
        return dict(self.places(crawl, Selection(wanted=True), "arrival"))

    def complete_until(self) -> float:
        """A time before every change that this snapshot lacks. Make it the snapshot's first read.

        The clock alone would not do: a long transaction may have dated changes and not yet ended.
        """
        now = time.time() - 0.001  # SQLite's clock counts milliseconds
        latest = self.database.value(
            "SELECT max((SELECT coalesce(max(max(updated_at, rights_at)), 0) FROM pages),"
            " (SELECT coalesce(max(until), 0) FROM former_places))"
        )
        return min(now, float(latest) + 0.0005)

    def text(self, page: int) -> str:
        return unpack_text(self._row("SELECT text FROM contents WHERE page = ?", page)[0])

    def extra(self, page: int) -> dict[str, Any]:
        """The fields that a user's pipeline added."""
        return dict(msgpack.decode(self._row("SELECT extra FROM contents WHERE page = ?", page)[0]))

    def response(self, page: int) -> Response:
        headers, body = self._row("SELECT headers, body FROM contents WHERE page = ?", page)
        return Response(kept_headers(_HEADERS.decode(headers)), unpack_body(body))

    def terms(self, page: int) -> PageTerms:
        return unpack_terms(self._row("SELECT terms FROM analyses WHERE page = ?", page)[0])

    def outlinks(self, page: int) -> list[str]:
        return unpack_links(self._row("SELECT outlinks FROM analyses WHERE page = ?", page)[0])

    def instances(self, page: int) -> list[tuple[str, str]] | None:
        """The names and class IRIs in its metadata, if its worker has noted them."""
        packed = self.database.value("SELECT instances FROM analyses WHERE page = ?", (page,))
        return None if packed is None else msgpack.decode(packed, type=list[tuple[str, str]])

    def analyses(self, crawl: str) -> Iterator[Analysis]:
        """The terms and links of every page, by URL: the order of arrival leaves no trace."""
        return map(self.analysis, self._ids(crawl, "ORDER BY url"))

    def analysis(self, page: int) -> Analysis:
        return Analysis._make(self._row(f"{_ANALYSIS} WHERE pages.id = ?", page))

    def analyses_of(self, pages: Sequence[int]) -> list[Analysis]:
        """In the order given."""
        ids = json.dumps(list(pages))
        rows = self.database.rows(f"{_ANALYSIS} WHERE id IN {LISTED_IDS}", (ids,))
        found = {row[0]: Analysis._make(row) for row in rows}
        return [found[page] for page in pages]

    def relevances(self, crawl: str) -> Iterator[tuple[int, str, float]]:
        """The id, URL and relevance of each page that its verdict can put into the feeds."""
        sound = f"AND duplicate_of ISNULL AND NOT soft_error AND {_ARTICLE}"
        return self._listed("id, url, relevance", crawl, sound)

    def revisits(self, crawl: str) -> Iterator[Revisit]:
        """The pages that a refresh asks for: all but those that are gone and not yet due."""
        return self._revisits(crawl, "gone_at ISNULL OR due_in < 0")

    def gone(self, crawl: str, *, due_before: float | None = None) -> Iterator[Revisit]:
        """The gone pages; or those of them that are due, and were last asked for before a time."""
        if due_before is None:
            return self._revisits(crawl, "gone_at NOTNULL")
        is_due = "gone_at NOTNULL AND due_in < 0 AND checked_at < ?"
        return self._revisits(crawl, is_due, due_before)

    def revisited(self, crawl: str, before: float, since: float) -> Iterator[Revisited]:
        """The sound pages that were first stored before one time, and asked for since another."""
        rows = self.database.rows(
            "SELECT id, url, digest, doubts.kind, record FROM pages LEFT JOIN doubts ON page = id"
            " WHERE crawl = ? AND first_seen_at < ? AND checked_at >= ?"
            " AND gone_at ISNULL AND NOT soft_error",
            (self.crawl_id(crawl), before, since),
        )
        return (Revisited._make((*row, packed and decode(packed))) for *row, packed in rows)

    def changed_since(self, revision: int) -> Iterator[Sequence[Any]]:
        """Of the pages of all crawls, the columns that a search filters and ranks by."""
        return self.database.rows(
            "SELECT id, gone_at ISNULL AND NOT is_rdf, crawl, cluster, t2s, relevance, on_topic,"
            " soft_error, duplicate_of NOTNULL, host, language, date, fetched_at,"
            " coalesce(duplicate_of, url), title, digest FROM pages WHERE revision > ?",
            (revision,),
        )

    def stamped_text(self, page: int) -> tuple[int, str, str]:
        """Its stamp, title and text, of one moment."""
        sql = "SELECT title, digest, text FROM pages JOIN contents ON page = id WHERE id = ?"
        title, digest, text = self._row(sql, page)
        return stamp_of(title, digest), title, unpack_text(text)

    def packed_page(self, page: int) -> tuple[int, bytes, bytes]:
        """Its stamp, with its text and body as they are stored."""
        sql = "SELECT title, digest, text, body FROM pages JOIN contents ON page = id WHERE id = ?"
        title, digest, text, body = self._row(sql, page)
        return stamp_of(title, digest), text, body

    def text_sizes(self, pages: Iterable[int]) -> list[int]:
        """The bytes of their compressed texts."""
        return [self._row("SELECT length(text) FROM contents WHERE page = ?", n)[0] for n in pages]

    def language_counts(self, crawl: str) -> dict[str, int]:
        return self._tally("language", crawl, EVERY_PAGE)

    def with_copies(self, page: Page) -> list[Page]:
        """The page, its original and all the copies of that."""
        ids = self.database.column(
            "SELECT id FROM pages WHERE url = ?1 AND crawl = ?2 UNION"
            " SELECT id FROM pages WHERE duplicate_of = ?1 AND crawl = ?2",
            (page.duplicate_of or page.url, self.crawl_id(page.crawl)),
        )
        return [page, *(self.page(other) for other in ids if other != page.id)]

    def fingerprint(self, page: int) -> Fingerprint:
        sql = """SELECT digest, coalesce(fingerprint, x'')
            FROM pages LEFT JOIN fingerprints ON page = id WHERE id = ?"""
        return Fingerprint.unpacked(*self._row(sql, page))

    def bands(self, crawl: str) -> Iterator[tuple[int, bytes]]:
        """By page id, the packed bands of each fingerprint that has any."""
        where, values = self._where(crawl, EVERY_PAGE)
        return self.database.rows(
            f"SELECT id, substr(fingerprint, 1, {BANDS_BYTES}) FROM pages"
            f" JOIN fingerprints ON page = id WHERE {where} AND length(fingerprint)",
            values,
        )

    def count(self, crawl: str, selection: Selection = EVERY_PAGE) -> int:
        [(count,)] = self._listed("count(*)", crawl, "", selection)
        return int(count)

    def counts(self, crawl: str) -> Counts:
        kinds = (f"{_ON_TOPIC} AND NOT is_chosen AND kind = '{k}'" for k in ("listing", "stub"))
        tests = ("1", "on_topic", "duplicate_of NOTNULL", _WANTED, *kinds, "needs_scripts")
        sums = [f"total(gone_at ISNULL AND {test})" for test in tests]
        sums.insert(Counts._fields.index("gone"), "count(gone_at)")
        sql = f"SELECT {', '.join(sums)} FROM pages WHERE crawl = ? AND NOT is_rdf"
        return Counts(*map(int, self.database.row(sql, (self.crawl_id(crawl),))))

    def changes(self, crawl: str, since: float) -> Changes:
        row = self.database.row(
            "SELECT total(gone_at ISNULL AND first_seen_at >= :since),"
            " total(gone_at ISNULL AND first_seen_at < :since AND changed_at >= :since),"
            " total(gone_at >= :since) FROM pages WHERE crawl = :crawl AND NOT is_rdf",
            {"crawl": self.crawl_id(crawl), "since": since},
        )
        return Changes(*map(int, row))

    def cluster_counts(
        self, crawl: str, selection: Selection = EVERY_PAGE
    ) -> dict[tuple[str, ...], int]:
        """The pages filed at each path itself, without those below it; in path order."""
        with self.snapshot():
            paths, tally = self.cluster_paths(), self._tally("cluster", crawl, selection)
        return dict(sorted((paths[cluster], count) for cluster, count in tally.items()))

    def held_clusters(self, crawl: str) -> list[tuple[str, ...]]:
        """The paths of `cluster_counts`, without a pass over all the pages."""
        where, values = self._where(crawl, EVERY_PAGE)
        own = f"SELECT 1 FROM pages INDEXED BY pages_by_cluster WHERE cluster = c.id AND {where}"
        paths = self.database.column(f"SELECT path FROM clusters c WHERE EXISTS ({own})", values)
        return sorted(tuple(json.loads(path)) for path in paths)

    def cluster_paths(self) -> dict[int, tuple[str, ...]]:
        rows = self.database.rows("SELECT id, path FROM clusters")
        return {cluster: tuple(json.loads(path)) for cluster, path in rows}

    def cluster_at(self, crawl: str, typed: str, *, or_empty: bool = False) -> tuple[str, ...]:
        """The cluster whose path a user has typed, in any letter case. Raises InputError."""
        known = [*(self.cluster_paths().values() if or_empty else ()), *self.held_clusters(crawl)]
        paths = {"/".join(p[:n]): p[:n] for p in known for n in range(1, len(p) + 1)}
        folded = {name.casefold(): path for name, path in paths.items()}
        name = "/".join(step.strip() for step in typed.strip().strip("/").split("/"))
        if found := paths.get(typed) or paths.get(name) or folded.get(name.casefold()):
            return found
        from t2s_project.text.spelling import near_names  # its tokeniser is slow to import

        ends = {path[-1]: full for full, path in reversed(paths.items())}
        near = [ends[end] for end in near_names(name.rpartition("/")[2], ends, 1)]
        hint = f" Did you mean {near[0]}?" if near else ""
        raise InputError(f"The crawl {crawl!r} has no cluster {typed!r}.{hint}")

    def host_counts(self, crawl: str, selection: Selection = EVERY_PAGE) -> dict[str, int]:
        """Pages per host name, most first."""
        return self._tally("host", crawl, selection)

    def urls(self, crawl: str) -> Iterator[str]:
        return (url for (url,) in self._listed("url", crawl))

    def parents(self, crawl: str) -> dict[str, str]:
        """What each page was found through, by URL; those that were visited longest ago first."""
        return dict(self._listed("url, found_via", crawl, "ORDER BY checked_at"))

    def origins(self, crawl: str) -> Iterator[tuple[str, float, list[str]]]:
        """Each page's URL, its relevance and the regions of the seeds that led to it."""
        rows = self._listed("url, relevance, seed_regions", crawl)
        return ((url, relevance, json.loads(regions)) for url, relevance, regions in rows)

    def harvest(self, crawl: str) -> list[bool]:
        """Whether each page is on topic, in the order of first fetch."""
        sql = "SELECT on_topic FROM pages NOT INDEXED WHERE crawl = ? AND NOT is_rdf"
        found = self.database.column(f"{sql} ORDER BY first_seen_at, id", (self.crawl_id(crawl),))
        return list(map(bool, found))

    def trail(self, crawl: str, url: str) -> list[Page]:
        """The stored pages by which the crawl came to this one, ending with it."""
        trail: dict[str, Page] = {}
        while url not in trail and (page := self.find(crawl, url)):
            trail[url] = page
            url = page.found_via
        return list(trail.values())[::-1]

    def _revisits(self, crawl: str, test: str, *values: object) -> Iterator[Revisit]:
        for url, packed, is_sure, *rest in self.database.rows(
            "SELECT url, headers,"
            " gone_at ISNULL AND NOT needs_scripts AND id NOT IN (SELECT page FROM doubts),"
            # One that was in the feeds may have left them for a bad night only.
            " max(relevance, 0.5 * (left_at NOTNULL)),"
            " depth, visits, changes, -due_in, checked_at FROM pages JOIN contents ON page = id"
            f" WHERE crawl = ? AND NOT is_rdf AND ({test})",
            (self.crawl_id(crawl), *values),
        ):
            # A 304 would not say whether a `noindex` header is still there, and cannot be rendered.
            headers = _HEADERS.decode(packed) if is_sure else {}
            yield Revisit(url, headers.get("etag"), headers.get("last-modified"), *rest)

    def _tally(self, column: str, crawl: str, selection: Selection) -> dict[Any, int]:
        # The plus sign keeps SQLite from walking an index, which is slower than one scan here.
        grouped = f"GROUP BY +{column} ORDER BY 2 DESC, 1"
        return dict(self._listed(f"{column}, count(*)", crawl, grouped, selection))

    def _ids(self, crawl: str, rest: str, selection: Selection = EVERY_PAGE) -> list[int]:
        """Scans go by these, so that no cursor stays open and the caller may write meanwhile."""
        return [page for (page,) in self._listed("id", crawl, rest, selection)]

    def _listed(
        self, columns: str, crawl: str, rest: str = "", selection: Selection = EVERY_PAGE
    ) -> Iterator[Any]:
        where, values = self._where(crawl, selection)
        return self.database.rows(f"SELECT {columns} FROM pages WHERE {where} {rest}", values)

    def _fact(self, name: str) -> Any:
        return self.database.value("SELECT value FROM facts WHERE name = ?", (name,))

    def _where(self, crawl: str, selection: Selection) -> tuple[str, list[object]]:
        """The values are numbered, and a caller's own `?` follow them."""
        key = path_key(selection.cluster)
        # As JSON, the paths below ["a"] are those that start with `["a",`.
        below = [f"{key[:-1]},", f"{key[:-1]}-"] if selection.below else [key, key]
        values = [self.crawl_id(crawl), selection.since, selection.min_relevance, key, *below]
        standing = selection.wanted and 2 - selection.all_kinds  # as in `former_places`
        listed = f"gone_at ISNULL AND {('1', _ON_TOPIC, _WANTED)[standing]}"
        if languages := " ".join(selection.languages):
            listed = listed.replace(
                "duplicate_of ISNULL", "(duplicate_of ISNULL OR is_translation)"
            )
            listed += "" if languages == ALL else " AND instr(?7, language)"
            standing = 0  # only `updated_at` tells when a page has left these
        relevant = "round(relevance, 4) >= ?3" if selection.min_relevance else "1"  # as shown
        filed = _IN_CLUSTER if selection.cluster else "1"
        test = f"{listed} AND {relevant} AND {filed}"
        if selection.since is not None:
            left = "left_at" if standing == 2 else "updated_at"
            updated = "max(updated_at, rights_at)" if selection.use else "updated_at"
            changed = f"CASE WHEN {listed} THEN {updated} ELSE {left} END >= ?2"
            former = "EXISTS (SELECT 1 FROM former_places WHERE page = id AND until >= ?2 AND"
            if not (selection.min_relevance or selection.cluster or standing == 1):
                test = changed
            elif languages or selection.since < self._fact("places_since"):
                test = f"({listed} OR {changed})"  # any page may have moved
            else:
                test = (
                    f"CASE WHEN {test} THEN {changed} OR {former} percent < ?3 * 100 - 1e-6)"
                    f" ELSE {former} standing >= {standing:d} AND {filed}"
                    " AND percent + 1 > ?3 * 100 + 1e-6) END"
                )
        if selection.published is not None:
            end = "(julianday(date) - 2440587.5) * 86400 + 86399 * (length(date) = 10) + 0.5"
            test = f"({test}) AND {end} >= {selection.published:f}"
        return f"crawl = ?1 AND {test} AND is_rdf = ?8", [*values, languages, selection.rdf]

    def _row(self, sql: str, page: int) -> Sequence[Any]:
        row: Sequence[Any] | None = self.database.row(sql, (page,))
        if row is None:
            raise InputError(f"The store has no page number {page}.")
        return row


def path_key(path: tuple[str, ...]) -> str:
    """A cluster's path as the tables hold it."""
    return json.dumps(path, ensure_ascii=False)


def _page(row: Sequence[Any]) -> Page:
    values = list(row)
    values[10:13] = bool(row[10]), bool(row[11]), _PLACEMENT.decode(row[12])
    values[16] = json.loads(row[16])
    values[-2:] = map(bool, row[-2:])
    return Page(*values)
