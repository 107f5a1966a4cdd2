"""Every change to the stored pages, inside one transaction."""

import hashlib
import json
import sqlite3
from functools import cached_property
from urllib.parse import urlsplit

from msgspec import msgpack
from msgspec.structs import replace

from t2s_project.scoring.placement import Placement
from t2s_project.store.model import Correction, Filing
from t2s_project.store.packing import pack_links
from t2s_project.store.records import RDF_MEDIA_TYPES, Record, Visit

# A refetch leaves the page's place in the crawl alone: first_seen_at, found_via, depth, regions.
_UPSERT = """
    INSERT INTO pages (
        crawl, revision, is_rdf, cluster, grown, t2s, relevance, on_topic, soft_error,
        duplicate_of, host, language, date, depth, first_seen_at, changed_at, fetched_at,
        checked_at, url, title, found_via, seed_regions, media_type, canonical, digest
    ) VALUES (
        :crawl, :revision, :is_rdf, :cluster, :grown, :t2s, :relevance, :on_topic, :soft_error,
        :duplicate_of, :host, :language, :date, :depth, :now, :now, :now,
        :now, :url, :title, :found_via, :seed_regions, :media_type, :canonical, :digest
    ) ON CONFLICT (url, crawl) DO UPDATE SET
        revision = :revision, is_rdf = :is_rdf, cluster = :cluster, grown = :grown, t2s = :t2s,
        relevance = :relevance, on_topic = :on_topic, soft_error = :soft_error,
        duplicate_of = :duplicate_of, language = :language, date = :date, title = :title,
        media_type = :media_type, canonical = :canonical, digest = :digest,
        fetched_at = :now, checked_at = :now, visits = visits + 1, gone_at = NULL,
        changes = changes + (digest != :digest),
        changed_at = CASE WHEN digest != :digest OR gone_at NOTNULL THEN :now ELSE changed_at END
    WHERE checked_at < :now
"""
_VISIT = """
    UPDATE pages SET
        revision = :revision, checked_at = :now, visits = visits + 1,
        gone_at = CASE WHEN :gone THEN coalesce(gone_at, :now) END,
        changed_at = CASE WHEN gone_at NOTNULL AND NOT :gone THEN :now ELSE changed_at END
    WHERE url = :url AND crawl = :crawl AND checked_at < :now
"""
_ENCODER = msgpack.Encoder(enc_hook=str)


class Writer:
    """Changes the pages of one crawl. A record no newer than the stored one changes nothing."""

    def __init__(self, connection: sqlite3.Connection, crawl: int) -> None:
        self._sql = connection.execute
        self._crawl = crawl
        self._clusters: dict[tuple[str, ...], int] = {}

    def add(self, record: Record) -> None:
        record = self._corrected(record)
        if not self._sql(_UPSERT, self._columns(record)).rowcount:
            return
        page = self._page_id(record.url)
        self._place(page, record.placement)
        self._sql(
            "REPLACE INTO analyses (page, terms, outlinks) VALUES (?, ?, ?)",
            (page, record.terms, pack_links(record.outlinks)),
        )
        headers, extra = _ENCODER.encode(record.headers), _ENCODER.encode(record.extra)
        self._sql(
            "REPLACE INTO contents VALUES (?, ?, ?, ?, ?)",
            (page, headers, extra, record.text, record.body),
        )

    def visit(self, visit: Visit) -> None:
        when = {"now": visit.fetched_at, "revision": self._revision}
        self._sql(
            _VISIT, {"url": visit.url, "crawl": self._crawl, "gone": visit.result == "gone", **when}
        )

    def refile(self, filing: Filing) -> None:
        placement = filing.placement
        where = (self._cluster_id(placement.path), placement.grown, placement.scores.t2s)
        self._sql(
            "UPDATE pages SET cluster = ?, grown = ?, t2s = ?, relevance = ?, on_topic = ?,"
            " revision = ? WHERE id = ?",
            (*where, filing.relevance, filing.on_topic, self._revision, filing.id),
        )
        self._place(filing.id, placement)

    def mark_duplicate(self, page: int, original: str | None) -> None:
        self._sql(
            "UPDATE pages SET duplicate_of = ?, revision = ? WHERE id = ?",
            (original, self._revision, page),
        )

    def replace_terms(self, page: int, packed: bytes) -> None:
        self._sql(
            "REPLACE INTO analyses (page, terms, outlinks)"
            " SELECT page, :terms, outlinks FROM analyses WHERE page = :page AND terms != :terms",
            {"page": page, "terms": packed},
        )

    def correct(self, correction: Correction) -> None:
        """Keep the correction, on top of any earlier one for the same page."""
        path = None if correction.path is None else path_key(correction.path)
        self._sql(
            "INSERT INTO corrections VALUES (?, ?, ?, ?) ON CONFLICT (crawl, url) DO UPDATE SET"
            " path = coalesce(excluded.path, path),"
            " on_topic = coalesce(excluded.on_topic, on_topic)",
            (self._crawl, correction.url, path, correction.on_topic),
        )

    @cached_property
    def _revision(self) -> int:
        self._sql("UPDATE facts SET value = value + 1 WHERE name = 'revision'")
        return int(self._sql("SELECT value FROM facts WHERE name = 'revision'").fetchone()[0])

    def _corrected(self, record: Record) -> Record:
        row = self._sql(
            "SELECT path, on_topic FROM corrections WHERE crawl = ? AND url = ?",
            (self._crawl, record.url),
        ).fetchone()
        if row is None:
            return record
        correction = correction_of(record.url, *row)
        filing = corrected(
            Filing(0, record.relevance, record.on_topic, record.placement), correction
        )
        return replace(record, on_topic=filing.on_topic, placement=filing.placement)

    def _columns(self, record: Record) -> dict[str, object]:
        return {
            "crawl": self._crawl,
            "revision": self._revision,
            "is_rdf": record.media_type in RDF_MEDIA_TYPES,
            "cluster": self._cluster_id(record.placement.path),
            "grown": record.placement.grown,
            "t2s": record.placement.scores.t2s,
            "relevance": record.relevance,
            "on_topic": record.on_topic,
            "soft_error": record.soft_error,
            "duplicate_of": None if record.duplicate_of == record.url else record.duplicate_of,
            "host": urlsplit(record.url).hostname or "",
            "language": record.language,
            "date": record.date,
            "depth": record.depth,
            "now": record.fetched_at,
            "url": record.url,
            "title": record.title,
            "found_via": record.found_via,
            "seed_regions": json.dumps(record.seed_regions),
            "media_type": record.media_type,
            "canonical": record.canonical,
            "digest": record.digest or hashlib.sha256(record.text or record.body).digest()[:16],
        }

    def _place(self, page: int, placement: Placement) -> None:
        self._sql("REPLACE INTO placements VALUES (?, ?)", (page, _ENCODER.encode(placement)))

    def _page_id(self, url: str) -> int:
        found = self._sql("SELECT id FROM pages WHERE url = ? AND crawl = ?", (url, self._crawl))
        return int(found.fetchone()[0])

    def _cluster_id(self, path: tuple[str, ...]) -> int:
        if path not in self._clusters:
            key = (path_key(path),)
            self._sql("INSERT OR IGNORE INTO clusters (path) VALUES (?)", key)
            found = self._sql("SELECT id FROM clusters WHERE path = ?", key)
            self._clusters[path] = found.fetchone()[0]
        return self._clusters[path]


def path_key(path: tuple[str, ...]) -> str:
    """A cluster's path as the tables hold it."""
    return json.dumps(path, ensure_ascii=False)


def correction_of(url: str, path: str | None, on_topic: int | None) -> Correction:
    """A row of the corrections table."""
    return Correction(
        url,
        None if path is None else tuple(json.loads(path)),
        None if on_topic is None else bool(on_topic),
    )


def corrected(filing: Filing, correction: Correction) -> Filing:
    """The filing, with the user's word in place of the scores'."""
    if correction.on_topic is not None:
        filing = filing._replace(on_topic=correction.on_topic)
    if correction.path is not None and correction.path != filing.placement.path:
        filing = filing._replace(placement=replace(filing.placement, path=correction.path, grown=0))
    return filing
