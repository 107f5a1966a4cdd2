"""The stored outlines of a crawl's pages, and the templates that were learned from them."""

import time
from collections.abc import Iterable, Iterator
from heapq import nlargest
from typing import NamedTuple

from msgspec import Struct, msgpack
from msgspec.structs import replace

from t2s_project.page.document import Document
from t2s_project.page.outline import Cutter, Outline, line_hash
from t2s_project.page.template import SAMPLE, Template, Templates
from t2s_project.store.reader import Reader
from t2s_project.store.results import Results
from t2s_project.store.store import Store
from t2s_project.store.writer import OUTLINE, Writer
from t2s_project.text.fingerprints import Fingerprint

_OUTLINE = msgpack.Decoder(Outline)
_OF_CRAWL = "FROM outlines CROSS JOIN pages ON id = page WHERE crawl = ?"
_SETTLED = """
    UPDATE outlines SET is_new = 0, digest = (SELECT digest FROM pages WHERE id = ?1)
    WHERE page = ?1
"""


class SiteTemplates(Struct, frozen=True):
    """A part of the model of the corpus. A site without a template is left out."""

    by_site: dict[int, Template] = {}


class StoredOutline(NamedTuple):
    id: int
    has_drifted: bool  # a refresh has given it another text, which may be no news
    outline: Outline


class Reading(NamedTuple):
    """A stored page under its site's final template."""

    document: Document
    outline: Outline
    terms: bytes
    fingerprint: Fingerprint


def stored_templates(store: Reader, crawl: str) -> Templates:
    return Templates((Results(store, crawl).load(SiteTemplates) or SiteTemplates()).by_site)


def stored_cutter(store: Reader, page: int) -> Cutter | None:
    """Leaves out of a page's body what its stored text leaves out."""
    packed = store.database.value(OUTLINE, (page,))
    return outline.same_cut if packed and (outline := _OUTLINE.decode(packed)).cut else None


class Outlines:
    """Those of one crawl. A page is new until it has been compared with its site's template."""

    def __init__(self, store: Store, crawl: str) -> None:
        self._store, self._name = store, crawl
        self._database, self._crawl = store.database, store.crawl_id(crawl)

    def new_sites(self) -> list[int]:
        return self._database.column(f"SELECT DISTINCT site {_OF_CRAWL} AND is_new", (self._crawl,))

    def missing(self) -> list[int]:
        """The HTML pages that an earlier release has stored."""
        sql = """SELECT id FROM pages WHERE crawl = ? AND reader < 3 AND media_type LIKE '%html%'
            AND id NOT IN (SELECT page FROM outlines)"""
        return self._database.column(sql, (self._crawl,))

    def add(self, outlines: Iterable[tuple[int, Outline]]) -> None:
        with self._database.writing() as connection:
            writer = Writer(connection, self._crawl)
            for page, outline in outlines:
                writer.keep_outline(page, outline, self._store.fingerprint(page).digest)

    def new_pages(self, site: int) -> Iterator[StoredOutline]:
        """The caller may write meanwhile."""
        sql = f"SELECT page, outlines.digest != pages.digest {_OF_CRAWL} AND site = ? AND is_new"
        for page, has_drifted in list(self._database.rows(sql, (self._crawl, site))):
            yield StoredOutline(page, bool(has_drifted), self._outline(page))

    def sample(self, site: int, least: int) -> list[Outline]:
        """Of the new pages and those found unchanged meanwhile, or else of the `least` latest."""
        sql = f"SELECT page, url, is_new {_OF_CRAWL} AND site = ? ORDER BY checked_at DESC"
        rows = list(self._database.rows(sql, (self._crawl, site)))
        recent = max(least, *(count * is_new for count, (_, _, is_new) in enumerate(rows, 1)))
        chosen = nlargest(
            SAMPLE, rows[:recent], key=lambda row: line_hash(row[1].split("/", 3)[-1])
        )
        return [self._outline(page) for page, _, _ in chosen]

    def _outline(self, page: int) -> Outline:
        return _OUTLINE.decode(self._database.value(OUTLINE, (page,)))

    def count(self, site: int, *, are_filed: bool, most: int) -> int:
        test = f"site = ? AND outlines.digest {'NOTNULL' if are_filed else 'ISNULL'}"
        sql = f"SELECT 1 {_OF_CRAWL} AND {test} LIMIT ?"
        return len(self._database.column(sql, (self._crawl, site, most)))

    def save(self, templates: dict[int, Template], changed: list[int]) -> None:
        """All pages of the `changed` sites are new again."""
        if changed:
            with self._store.transaction():
                Results(self._store, self._name).save(SiteTemplates(templates))
                sql = f"UPDATE outlines SET is_new = 1 WHERE page IN (SELECT page {_OF_CRAWL}"
                sites = [(self._crawl, site) for site in changed]
                self._database.write_each(f"{sql} AND site = ? AND NOT is_new)", sites)

    def forget_templates(self) -> None:
        """They will be learned anew, from all pages."""
        self.save({}, self._database.column(f"SELECT DISTINCT site {_OF_CRAWL}", (self._crawl,)))

    def announce(self, pages: Iterable[int]) -> None:
        """Let feeds of changes bring these pages, though only their template has left them."""
        sql, now = "UPDATE pages SET updated_at = ? WHERE id = ?", time.time()
        self._database.write_each(sql, ((now, page) for page in pages))

    def settle(self, batch: list[tuple[StoredOutline, Reading | None]]) -> list[int]:
        """Store the pages' final texts. Returns those that are only to be filed again."""
        with self._database.writing() as connection:
            writer = Writer(connection, self._crawl)
            due = [(stored, read) for stored, read in batch if read or stored.outline.added]
            recut = [stored.id for stored, read in due if self._take(writer, stored, read)]
            connection.executemany(_SETTLED, [(stored.id,) for stored, _ in batch])
        return recut

    def _take(self, writer: Writer, stored: StoredOutline, reading: Reading | None) -> bool:
        """Whether a page that had been filed gets another text, and has no news."""
        page, final = stored.id, reading.outline if reading else stored.outline
        filed = self._database.value("SELECT digest FROM outlines WHERE page = ?", (page,))
        writer.keep_outline(page, replace(final, added=[]), filed)
        if reading:
            writer.recut(page, reading.document, reading.fingerprint)
            self._store.replace_terms(self._name, [(page, reading.terms)])
        if not set(stored.outline.added) <= set(final.cut):
            writer.note_change(page)
        elif reading and filed and reading.fingerprint.digest != filed:
            writer.unfile(page)
            return True
        return False
