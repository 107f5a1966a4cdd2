"""Every change to the stored pages, inside one transaction."""

import hashlib
import json
import sqlite3
import time
from collections.abc import Callable
from functools import cached_property
from urllib.parse import urlsplit

from msgspec import msgpack
from msgspec.structs import asdict, replace

from t2s_project.page.document import Document
from t2s_project.page.media import TRUNCATED
from t2s_project.page.outline import Outline
from t2s_project.scoring.placement import Placement
from t2s_project.store.model import Correction, Filing, Response
from t2s_project.store.quarantine import Settled, Stored, doubt_of, settle
from t2s_project.store.reader import path_key
from t2s_project.store.records import (
    RDF_MEDIA_TYPES,
    Record,
    Visit,
    decode,
    encode,
    pack_links,
    pack_text,
    unpack_body,
    unpack_links,
    unpack_text,
)
from t2s_project.store.rights import Rights
from t2s_project.text.fingerprints import Fingerprint

PROVISIONAL = 0  # in the place of a model's version, for what a worker has made of a page

# A refetch leaves the page's place in the crawl alone: first_seen_at, found_via, depth, regions.
_UPSERT = """
    INSERT INTO pages (
        crawl, revision, is_rdf, cluster, grown, t2s, relevance, on_topic, soft_error,
        duplicate_of, host, language, date, depth, first_seen_at, changed_at, fetched_at,
        checked_at, url, title, found_via, seed_regions, media_type, canonical, digest, reader,
        kind, needs_scripts, description
    ) VALUES (
        :crawl, :revision, :is_rdf, :cluster, :grown, :t2s, :relevance, :on_topic, :soft_error,
        :duplicate_of, :host, :language, :date, :depth, :seen, :seen, :now,
        :now, :url, :title, :found_via, :seed_regions, :media_type, :canonical, :digest, :reader,
        :kind, :needs_scripts, :description
    ) ON CONFLICT (url, crawl) DO UPDATE SET
        revision = :revision, is_rdf = :is_rdf, soft_error = :soft_error, language = :language,
        date = :date, title = :title, media_type = :media_type, canonical = :canonical,
        kind = CASE WHEN description = :description THEN kind ELSE :kind END,
        needs_scripts = :needs_scripts, description = :description,
        digest = :digest, reader = :reader, fetched_at = :now, changes = changes + :is_changed,
        changed_at = CASE WHEN :is_changed THEN :seen ELSE changed_at END,
        restated_at = CASE WHEN (date, canonical) IS (:date, :canonical) THEN restated_at
            ELSE max(restated_at, :seen) END
"""
_STORED = """
    SELECT id, checked_at, gone_at, soft_error, on_topic, duplicate_of, title, text, outlinks,
        digest, reader
    FROM pages JOIN contents ON contents.page = id JOIN analyses ON analyses.page = id
    WHERE url = ? AND crawl = ?
"""
_FOUND = """
    UPDATE pages SET
        revision = :revision, checked_at = :now, visits = visits + 1, misses = 0, due_in = 0,
        successor = NULL,
        changed_at = CASE WHEN gone_at NOTNULL THEN :seen ELSE changed_at END, gone_at = NULL
    WHERE id = :page
"""
# It is asked for again 1, 2, 4, 8 … refreshes after it went.
_GONE = """
    UPDATE pages SET
        revision = :revision, checked_at = :now, gone_at = coalesce(gone_at, :seen),
        due_in = (1 << max(misses - 1, 0)) - 1, misses = misses + 1
    WHERE id = :page
"""
# A page that an earlier run has stored is another page, whatever redirects to it.
_MOVED = """
    UPDATE pages SET successor = :target
    WHERE crawl = :crawl AND {} = :url AND NOT EXISTS (
        SELECT 1 FROM pages JOIN crawls ON crawls.id = crawl
        WHERE url = :target AND crawl = :crawl
            AND first_seen_at < json_extract(options, '$.run_started')
    )
"""
_DOUBT = """
    INSERT INTO doubts (page, kind, record) VALUES (:page, :kind, :record)
    ON CONFLICT (page) DO UPDATE SET
        runs = runs * (kind = :kind), kind = :kind, is_fresh = 1, record = :record
"""
_OUTLINED = """
    INSERT INTO outlines VALUES (?1, ?2, 1, ?4, ?3) ON CONFLICT (page) DO UPDATE SET
        site = ?2, is_new = 1, outline = ?3, digest = CASE WHEN ?4 NOTNULL THEN digest END
    WHERE outline != ?3 OR ?4 ISNULL
"""
_RECUT = """
    UPDATE pages SET
        kind = CASE WHEN description = ?2 THEN kind ELSE ?1 END, description = ?2,
        language = ?, soft_error = ?, needs_scripts = ?, digest = ?, title = ?, revision = ?
    WHERE id = ?
"""
OUTLINE = "SELECT outline FROM outlines WHERE page = ?"
CORRECTION = "SELECT url, path, on_topic FROM corrections WHERE crawl = ? AND url = ?"

# Whether a stored response, parsed today, gives the title and text that a record's own does.
ReadsAlike = Callable[[Record, Response], bool]


class Writer:
    """Changes the pages of one crawl. A record no newer than the stored one changes nothing."""

    def __init__(self, connection: sqlite3.Connection, crawl: int) -> None:
        self._connection, self._sql = connection, connection.execute
        self._crawl, self._rights = crawl, Rights(connection, crawl)
        self._clusters: dict[tuple[str, ...], int] = {}

    @cached_property
    def revision(self) -> int:
        """The store's next one. A writer that changes no page takes none."""
        self._sql("UPDATE facts SET value = value + 1 WHERE name = 'revision'")
        revision = int(self._sql("SELECT value FROM facts WHERE name = 'revision'").fetchone()[0])
        own = "REPLACE INTO facts SELECT 'revision:' || name, ? FROM crawls WHERE id = ?"
        self._sql(own, (revision, self._crawl))
        return revision

    def add(self, record: Record | Visit, reads_alike: ReadsAlike | None) -> None:
        """Store a page or a visit; or, if it would cost a page its text, keep it for `settle`."""
        if (old := self._stored(record.url)) is None:
            if isinstance(record, Record):
                self._write(record, None)
            else:  # it may be a step in a chain of redirects
                self._note_move(record, "successor")
        elif old.checked_at < record.fetched_at:
            if isinstance(record, Record) and self._is_cut_of_whole(record, old):
                record = Visit(url=record.url, fetched_at=record.fetched_at, result="blocked")
            if isinstance(record, Record) and self._is_only_read_better(record, old, reads_alike):
                response = "UPDATE contents SET headers = ?, body = ? WHERE page = ?"
                self._sql(response, (encode(record.headers), record.body, old.id))
                self._rights.update(old.id, record.stated)
                record = Visit(url=record.url, fetched_at=record.fetched_at, result="unchanged")
            if isinstance(record, Record):
                # No later run can confirm a capture, so the newest is believed.
                is_new_text = not record.read_at and self._has_changed(record, old)
                doubt = doubt_of(record, old) if is_new_text else None
            else:
                doubt = None if record.result == "unchanged" else record.result
                self._note_move(record, "url")
            if doubt is None:
                self._accept(record, old)
            elif old.gone_at is None and not record.read_at:
                self._sql(_DOUBT, {"page": old.id, "kind": doubt, "record": encode(record)})
                checked = "UPDATE pages SET checked_at = ?, due_in = 0 WHERE id = ?"
                self._sql(checked, (record.fetched_at, old.id))
            else:
                self._note(_GONE, record, old)

    def settle(self) -> Settled:
        """At the end of a run: act on the doubts that are now believed."""
        believed, settled = settle(self._connection, self._crawl)
        for page in believed:
            found = self._sql("SELECT kind, record FROM doubts WHERE page = ?", (page,))
            kind, packed = found.fetchone()
            if old := self._stored((record := decode(packed)).url):
                is_gone = kind in ("gone", "missing")
                self._note(_GONE, record, old) if is_gone else self._accept(record, old)
        return settled

    def reread(self, record: Record) -> bool:
        """Take a new reading of the stored body. Returns whether its title or text differs."""
        if (old := self._stored(record.url)) is None:
            return False
        self._write(record, old, is_news=False)
        if is_different := _differs(record, old):
            self._sql("UPDATE pages SET updated_at = ? WHERE id = ?", (time.time(), old.id))
            self.unfile(old.id)
        return is_different

    def keep_outline(self, page: int, outline: Outline, filed: bytes | None) -> None:
        """For the next final filing. `filed` is the digest of a page that has no news."""
        self._sql(_OUTLINED, (page, outline.site, encode(outline), filed))

    def recut(self, page: int, document: Document, mark: Fingerprint) -> None:
        """Take the text that its site's template leaves, which is no change of the page."""
        signs = document.language, document.soft_error, document.needs_scripts
        signs_of_kind = document.kind, document.description
        self._sql(
            _RECUT, (*signs_of_kind, *signs, mark.digest, document.title, self.revision, page)
        )
        self._sql("UPDATE contents SET text = ? WHERE page = ?", (pack_text(document.text), page))
        self._sql("REPLACE INTO fingerprints VALUES (?, ?)", (page, mark.packed))

    def note_change(self, page: int) -> None:
        """The lines that its last fetch has added have turned out to be its own."""
        sql = "UPDATE pages SET changed_at = fetched_at, changes = changes + 1, revision = ?"
        self._sql(f"{sql} WHERE id = ?", (self.revision, page))
        self.unfile(page)

    def refile(self, filing: Filing) -> None:
        placement = filing.placement
        where = (self._cluster_id(placement.path), placement.grown, placement.scores.t2s)
        self._sql(
            "UPDATE pages SET cluster = ?, grown = ?, t2s = ?, relevance = ?, on_topic = ?,"
            " revision = ? WHERE id = ?",
            (*where, filing.relevance, filing.on_topic, self.revision, filing.id),
        )
        self._place(filing.id, placement)

    def unfile(self, page: int) -> None:
        """Leave the page to the next final filing."""
        self._sql("UPDATE results SET model = ?, alone = NULL WHERE page = ?", (PROVISIONAL, page))

    def keep_result(self, page: int, relevance: float, placement: Placement) -> None:
        """As a provisional one, for a page that has none."""
        sql = "INSERT OR IGNORE INTO results (page, relevance, placement) VALUES (?, ?, ?)"
        self._sql(sql, (page, relevance, encode(placement)))

    def mark_duplicate(self, page: int, original: str | None) -> None:
        sql = "UPDATE pages SET duplicate_of = ?, revision = ? WHERE id = ?"
        self._sql(sql, (original, self.revision, page))

    def correction(self, url: str) -> Correction | None:
        """The page's own."""
        row = self._sql(CORRECTION, (self._crawl, url)).fetchone()
        return row and correction_of(*row)

    def _note_move(self, visit: Visit, column: str) -> None:
        if visit.moved_to:
            values = {"url": visit.url, "target": visit.moved_to, "crawl": self._crawl}
            self._sql(_MOVED.format(column), values)

    def _is_cut_of_whole(self, record: Record, old: Stored) -> bool:
        if TRUNCATED not in record.headers or old.soft_error:
            return False
        found = self._sql("SELECT headers FROM contents WHERE page = ?", (old.id,))
        return TRUNCATED not in msgpack.decode(found.fetchone()[0])

    def _is_only_read_better(self, record: Record, old: Stored, alike: ReadsAlike | None) -> bool:
        """Whether the stored body would give this text too. The page then keeps the one it has."""
        if alike is None or old.reader >= record.reader:
            return False
        found = self._sql("SELECT headers, body FROM contents WHERE page = ?", (old.id,))
        headers, packed = found.fetchone()
        stored = Response(msgpack.decode(headers), unpack_body(packed))
        return stored.body == unpack_body(record.body) or alike(record, stored)

    def _has_changed(self, record: Record, old: Stored) -> bool:
        return _differs(record, old) and self._added_lines(record, old) is None

    def _added_lines(self, record: Record, old: Stored) -> list[int] | None:
        """Its new lines, if a template may be all that is new. The final filing then decides."""
        new, packed = record.outline, self._sql(OUTLINE, (old.id,)).fetchone()
        if not (new and packed) or record.read_at or record.soft_error or old.soft_error:
            return None
        former = msgpack.decode(packed[0], type=Outline)
        is_retitled = new.titles and new.titles == former.titles and not new.is_edited
        if record.title != old.title and not is_retitled:
            return None
        is_same = (new.texts, new.cut, []) == (former.texts, former.cut, former.added)
        return None if is_same else new.added_to(former)

    def _stored(self, url: str) -> Stored | None:
        row = self._sql(_STORED, (url, self._crawl)).fetchone()
        return row and Stored(*row)

    def _note(self, sql: str, record: Record | Visit, old: Stored) -> None:
        times = {"now": record.fetched_at, "seen": record.read_at or record.fetched_at}
        self._sql(sql, {"page": old.id, "revision": self.revision, **times})
        self._sql("DELETE FROM doubts WHERE page = ?", (old.id,))

    def _accept(self, record: Record | Visit, old: Stored) -> None:
        self._note(_FOUND, record, old)
        if old.gone_at:
            self.unfile(old.id)
        if isinstance(record, Visit) and record.headers:
            self._rights.revalidate(old.id, record.headers)
        if isinstance(record, Record):
            self._write(record, old)
            # A new link to a gone page is a sign that it is back.
            known = () if old.gone_at else unpack_links(old.outlinks)
            self._connection.executemany(
                "UPDATE pages SET due_in = -1 WHERE url = ? AND crawl = ? AND due_in > -1"
                " AND gone_at NOTNULL",
                [(url, self._crawl) for url in set(record.outlinks).difference(known)],
            )

    def _write(self, record: Record, old: Stored | None, is_news: bool = True) -> None:
        lines = self._added_lines(record, old) if is_news and old else None
        is_other = old is not None and lines is None and _differs(record, old)
        is_changed = is_news and is_other
        original = None if record.duplicate_of == record.url else record.duplicate_of
        filing = Filing(old.id if old else 0, record.relevance, record.on_topic, record.placement)
        if said := self.correction(record.url):
            filing = said.applied_to(filing)
        columns = asdict(record) | {
            "crawl": self._crawl,
            "revision": self.revision,
            "is_changed": is_changed,
            "is_rdf": record.media_type in RDF_MEDIA_TYPES,
            "cluster": self._cluster_id(filing.placement.path),
            "grown": filing.placement.grown,
            "t2s": filing.placement.scores.t2s,
            "on_topic": filing.on_topic,
            "duplicate_of": original,
            "host": urlsplit(record.url).hostname or "",
            "now": record.fetched_at,
            "seen": record.read_at or record.fetched_at,
            "seed_regions": json.dumps(record.seed_regions),
            "digest": _digest(record),
        }
        if old and lines is not None and _differs(record, old):  # they stay until the text is final
            sql = "SELECT language, kind FROM pages WHERE id = ?"
            columns["language"], columns["kind"] = self._sql(sql, (old.id,)).fetchone()
            columns["title"] = old.title
        added = self._sql(_UPSERT, columns).lastrowid
        page = old.id if old else added or 0
        if old is None:
            self._place(page, filing.placement)
        elif is_changed:  # or else its final verdict and cluster are better than the worker's
            self.refile(filing)
            self.mark_duplicate(page, original)
        if old is None or is_changed:
            relevance = record.relevance if record.untaught is None else record.untaught
            self._sql("DELETE FROM results WHERE page = ?", (page,))
            self.keep_result(page, relevance, record.placement)
        instances = None if record.instances is None else encode(record.instances)
        self._sql(
            "REPLACE INTO analyses (page, terms, outlinks, instances) VALUES (?, ?, ?, ?)",
            (page, record.terms, pack_links(record.outlinks), instances),
        )
        headers, extra = encode(record.headers), encode(record.extra)
        contents = page, headers, extra, record.text, record.body
        self._sql("REPLACE INTO contents VALUES (?, ?, ?, ?, ?)", contents)
        self._rights.update(page, record.stated)
        if outline := record.outline:
            filed = old.digest if old and not is_other else None
            self.keep_outline(page, replace(outline, added=lines or []), filed)
        elif old:
            self._sql("DELETE FROM outlines WHERE page = ?", (page,))
        if record.fingerprint is None:
            self._sql("DELETE FROM fingerprints WHERE page = ?", (page,))
        else:
            self._sql("REPLACE INTO fingerprints VALUES (?, ?)", (page, record.fingerprint))

    def _place(self, page: int, placement: Placement) -> None:
        self._sql("REPLACE INTO placements VALUES (?, ?)", (page, encode(placement)))

    def _cluster_id(self, path: tuple[str, ...]) -> int:
        if path not in self._clusters:
            key = (path_key(path),)
            self._sql("INSERT OR IGNORE INTO clusters (path) VALUES (?)", key)
            found = self._sql("SELECT id FROM clusters WHERE path = ?", key)
            self._clusters[path] = found.fetchone()[0]
        return self._clusters[path]


def _digest(record: Record) -> bytes:
    return record.digest or hashlib.sha256(record.text or record.body).digest()[:16]


def _differs(record: Record, old: Stored) -> bool:
    """By the text, since format 1 left it out of a very short page's digest."""
    if _digest(record) == old.digest:
        return False
    is_same = record.title == old.title and unpack_text(record.text) == unpack_text(old.text)
    return not (is_same and record.text)


def correction_of(url: str, path: str | None, on_topic: int | None) -> Correction:
    """A row of the corrections table."""
    names = None if path is None else tuple(json.loads(path))
    return Correction(url, names, None if on_topic is None else bool(on_topic))
