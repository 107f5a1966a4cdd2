"""The store of a data folder: its crawls and their pages."""

import json
import secrets
from collections.abc import Hashable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, Self, TypeVar

from msgspec import msgpack
from msgspec.structs import replace

from t2s_project.errors import InputError
from t2s_project.page.document import PageKind
from t2s_project.store.database import Database
from t2s_project.store.derived import Derived
from t2s_project.store.index import Index
from t2s_project.store.model import Correction, CrawlInfo, Filing, Page, merged
from t2s_project.store.quarantine import Settled
from t2s_project.store.reader import Reader, path_key
from t2s_project.store.records import Record, Visit
from t2s_project.store.results import load_divisions
from t2s_project.store.writer import CORRECTION, ReadsAlike, Writer, correction_of

__all__ = ["CrawlInfo", "Store"]

T = TypeVar("T")

FILE_NAME = "store.sqlite"
# Indexing in large batches costs less than half as much. A search indexes the remainder itself.
INDEX_BATCH = 1000
_PAGE_TABLES = (
    "placements analyses contents fingerprints doubts former_places results outlines".split()
)
_MOVES = """
    SELECT id FROM pages WHERE crawl = :crawl AND successor = :url UNION
    SELECT id FROM pages WHERE crawl = :crawl
        AND url = (SELECT successor FROM pages WHERE crawl = :crawl AND url = :url)
"""
_REPLACE_TERMS = """
    REPLACE INTO analyses (page, terms, outlinks, instances)
    SELECT page, ?2, outlinks, instances FROM analyses WHERE page = ?1 AND terms != ?2
"""
_CORRECT = """
    INSERT INTO corrections VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT (crawl, url) DO UPDATE SET
        is_example = CASE WHEN ?3 ISNULL OR ?3 IS path THEN is_example ELSE ?5 END,
        path = coalesce(?3, path), on_topic = coalesce(?4, on_topic)
"""
_WRONGLY_CHOSEN = """
    SELECT id, NOT is_chosen FROM pages WHERE crawl = ?1 AND is_chosen != (
        coalesce(duplicate_of, url) IN (
            SELECT coalesce(duplicate_of, url) FROM corrections JOIN pages USING (crawl, url)
            WHERE crawl = ?1 AND corrections.on_topic
        )
    )
"""
_WITH_SITES_DESCRIPTION = """
    SELECT id FROM pages WHERE crawl = ?1 AND description NOTNULL AND kind = 'article'
    AND (host, description) IN (
        SELECT host, description FROM pages
        WHERE crawl = ?1 AND description NOTNULL AND gone_at ISNULL
        GROUP BY 1, 2 HAVING count(DISTINCT coalesce(canonical, url)) >= 3
    )
"""
_SET_KIND = "UPDATE pages SET kind = ?3, revision = ?1 WHERE id = ?2"
_CHOOSE = "UPDATE pages SET is_chosen = ?3, revision = ?1 WHERE id = ?2"
_COUNT_UP = "INSERT INTO facts VALUES (?, 1) ON CONFLICT (name) DO UPDATE SET value = value + 1"


class Store(Reader):
    """One thread's handle on a store. Any number of threads and processes may hold one."""

    def __init__(self, database: Database) -> None:
        super().__init__(database)
        self.index = Index(database)
        self.derived = Derived(database)
        self._unindexed = 0

    @classmethod
    def open(cls, data: Path, *, create: bool = False) -> Self:
        path = data / FILE_NAME
        if data.exists() and not data.is_dir():
            raise InputError(f"The data folder {data} is a file. Give --data a folder.")
        if create:
            data.mkdir(parents=True, exist_ok=True)
        elif not path.exists():
            raise InputError(
                f"There is no crawl in {data}. Start one with `t2s crawl QUERY`, "
                "or name another folder with --data."
            )
        store = cls(Database(path))
        if store.database.row("SELECT 1 FROM facts WHERE name GLOB 'upgrade:*'"):
            from t2s_project.upgrade import upgrade_store

            try:
                upgrade_store(store)
            except BaseException:
                store.database.close()
                raise
        return store

    def close(self) -> None:
        """Index what this handle has added, and let go of the files."""
        try:
            self._index_from(1)
        finally:
            self.derived.close()
            self.index.close()
            self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *details: object) -> None:
        if failure:
            self._unindexed = 0
        self.close()

    @property
    def data(self) -> Path:
        """The data folder."""
        return self.database.path.parent

    @property
    def id(self) -> str:
        """Random, and the same for the store's whole life."""
        return str(self._fact("id"))

    @property
    def revision(self) -> int:
        """A number that grows whenever a page changes."""
        return int(self._fact("revision"))

    @property
    def crawls_revision(self) -> int:
        """A number that grows whenever a crawl is saved."""
        return self._fact("saves") or 0

    @property
    def deletions(self) -> int:
        """How many crawls have been deleted. In no other way does a page leave the store."""
        return self._fact("deletions") or 0

    def version(self, crawl: str) -> Hashable:
        """Differs after any change to this crawl or to one of its pages."""
        return self.id, self._fact(f"revision:{crawl}"), self._fact(f"saves:{crawl}")

    def choose_crawl(self, name: str | None) -> str:
        """The named crawl if it exists, else the only one."""
        if name is not None:
            self.crawl_id(name)
            return name
        if not (names := self.crawl_names()):
            raise InputError(f"There is no crawl in {self.data}. Start one with `t2s crawl QUERY`.")
        if len(names) > 1:
            raise InputError(f"Choose a crawl with --crawl: {', '.join(names)}.")
        return names[0]

    def save_crawl(self, info: CrawlInfo) -> None:
        """Create the crawl, or replace what is known about it. Its pages stay."""
        options = json.dumps(info.options, default=str)
        with self.database.writing() as connection:
            if info.name not in self.crawl_names():  # a deleted crawl may have had its name
                self.save_note(info.name, "id", secrets.token_hex(8).encode())
            connection.execute(
                "INSERT INTO crawls (name, query, topic, knowledge, learned, options)"
                " VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT (name) DO UPDATE SET"
                " query = ?2, topic = ?3, knowledge = ?4, learned = ?5, options = ?6",
                (info.name, info.query, info.topic, info.knowledge, info.learned, options),
            )
            connection.executemany(_COUNT_UP, [("saves",), (f"saves:{info.name}",)])

    def delete_crawl(self, name: str) -> None:
        """Remove all that is known of the crawl. Later pages reuse the space that this frees."""
        with self.database.writing() as connection:
            crawl = (self.crawl_id(name),)
            own = "SELECT id FROM pages WHERE crawl = ?"
            for table in _PAGE_TABLES:
                connection.execute(f"DELETE FROM {table} WHERE page IN ({own})", crawl)
            had_pages = connection.execute("DELETE FROM pages WHERE crawl = ?", crawl).rowcount
            for table in ("corrections", "model_answers", "models"):
                connection.execute(f"DELETE FROM {table} WHERE crawl = ?", crawl)
            connection.execute("DELETE FROM crawls WHERE id = ?", crawl)
            notes = "DELETE FROM facts WHERE substr(name, instr(name, ':')) = ?"
            connection.execute(notes, (f":{name}",))
            connection.executemany(_COUNT_UP, [("saves",), ("revision",), ("deletions",)])
        if had_pages:
            self.index.rebuild()
            self.derived.forget_deleted()

    def crawl(self, name: str) -> CrawlInfo:
        sql = "SELECT name, query, topic, knowledge, learned, options FROM crawls WHERE id = ?"
        *parts, options = self.database.row(sql, (self.crawl_id(name),))
        return replace(CrawlInfo(*parts), options=json.loads(options))

    def options(self, crawl: str) -> dict[str, Any]:
        """`crawl(name).options`, without reading the knowledge."""
        sql = "SELECT options FROM crawls WHERE id = ?"
        return dict(json.loads(self.database.value(sql, (self.crawl_id(crawl),))))

    def note(self, crawl: str, name: str) -> bytes:
        """What the collector has noted of a crawl under this name; empty if nothing."""
        return self._fact(f"{name}:{crawl}") or b""

    def noted(self, crawl: str, name: str, kind: type[T]) -> T:
        """A note that holds a list or a dictionary as MessagePack."""
        note = self.note(crawl, name)
        return msgpack.decode(note, type=kind) if note else kind()

    def save_note(self, crawl: str, name: str, value: bytes) -> None:
        self.database.write("REPLACE INTO facts VALUES (?, ?)", (f"{name}:{crawl}", value))

    def add(
        self, crawl: str, records: Iterable[Record | Visit], reads_alike: ReadsAlike | None = None
    ) -> None:
        """Store all the records or none. They are on disk on return; a repeat is harmless.

        A refresh gives `reads_alike`, so that a better parser does not make every page a change.
        """
        if not self.database.in_transaction:
            self.index.check()
        with self._writer(crawl) as writer:
            for record in records:
                writer.add(record, reads_alike)
                self._unindexed += isinstance(record, Record)
        self._index_from(INDEX_BATCH)

    def reread(self, crawl: str, records: Iterable[Record]) -> int:
        """Take new readings of stored bodies; how many have another title or text."""
        with self._writer(crawl) as writer:
            return sum(map(writer.reread, records))

    def settle(self, crawl: str) -> Settled:
        """After a whole run: let pages go, or take their new texts, where that is believable."""
        with self._writer(crawl) as writer:
            return writer.settle()

    def mark_blocked(self, pages: Iterable[int]) -> None:
        """Their doubted answers came from a wall, and are never to be believed."""
        self.database.write_each("UPDATE doubts SET kind = 'blocked' WHERE page = ?", zip(pages))

    def replace_headers(self, page: int, headers: dict[str, str]) -> None:
        sql = "UPDATE contents SET headers = ?1 WHERE page = ?2 AND headers != ?1"
        self.database.write(sql, (msgpack.encode(headers), page))

    def begin_refresh(self, crawl: str) -> None:
        """Bring every page one refresh nearer to its next visit."""
        sql = "UPDATE pages SET due_in = due_in - 1 WHERE crawl = ?"
        self.database.write(sql, (self.crawl_id(crawl),))

    def mark_shown(self) -> None:
        """From now on, an export of changes says so if one of these pages leaves the feeds."""
        last = "(SELECT coalesce(max(id), 0) FROM pages)"
        is_behind = self.database.value(f"SELECT value < {last} FROM facts WHERE name = 'shown'")
        if is_behind and not self.database.is_read_only:
            self.database.write(f"UPDATE facts SET value = {last} WHERE name = 'shown'")

    def replace_fingerprints(self, packed: Iterable[tuple[int, bytes]]) -> None:
        """By page id."""
        self.database.write_each("REPLACE INTO fingerprints VALUES (?, ?)", packed)

    def update(
        self,
        crawl: str,
        filings: Iterable[Filing],
        verdicts: Iterable[tuple[int, float, bool]] = (),
    ) -> None:
        """Replace verdicts with placements, and verdicts alone; all or none."""
        with self._writer(crawl) as writer:
            for filing in filings:
                writer.refile(filing)
            sql = "UPDATE pages SET relevance = ?3, on_topic = ?4, revision = ?1 WHERE id = ?2"
            self.database.write_each(sql, [(writer.revision, *verdict) for verdict in verdicts])

    def mark_duplicates(self, crawl: str, originals: Iterable[tuple[int, str | None]]) -> None:
        """Set `duplicate_of` by page id."""
        with self._writer(crawl) as writer:
            for page, original in originals:
                writer.mark_duplicate(page, original)

    def replace_terms(
        self, crawl: str, terms: Iterable[tuple[int, bytes]], *, is_news: bool = False
    ) -> None:
        """Set the packed terms by page id. With `is_news`, the pages count as changed."""
        with self._writer(crawl) as writer:
            for page, packed in terms:
                if is_news:
                    writer.unfile(page)
                self.database.write(_REPLACE_TERMS, (page, packed))
                self._unindexed += 1

    def transaction(self) -> AbstractContextManager[object]:
        """A block whose writes all happen, or none."""
        return self.database.writing()

    def correct(self, crawl: str, correction: Correction) -> None:
        """Apply the user's word to a page and its copies now, and whenever they are refetched."""
        with self._writer(crawl) as writer:
            page = self.find(crawl, correction.url)
            if page is None:
                raise InputError(f"The crawl {crawl!r} has no page {correction.url}.")
            path = None if correction.path is None else path_key(correction.path)
            said = path, correction.on_topic, self._is_example(page, correction.path)
            is_first = self.correction(page) == Correction(page.url)
            for copy in self.lineage(page):
                if is_first:
                    writer.keep_result(copy.id, copy.relevance, copy.placement)
                if copy is page or writer.correction(copy.url):
                    self.database.write(_CORRECT, (self.crawl_id(crawl), copy.url, *said))
                writer.refile(correction.applied_to(copy.filing))
                if correction.on_topic is not None:
                    self.database.write(_CHOOSE, (writer.revision, copy.id, correction.on_topic))

    def set_kinds(self, crawl: str, kinds: Iterable[tuple[int, PageKind]]) -> None:
        with self._writer(crawl) as writer:
            self.database.write_each(_SET_KIND, [(writer.revision, *row) for row in kinds])

    def mark_stubs(self, crawl: str) -> None:
        """A description that several pages of a host have for their text is the site's."""
        if pages := self.database.column(_WITH_SITES_DESCRIPTION, (self.crawl_id(crawl),)):
            self.set_kinds(crawl, ((page, "stub") for page in pages))

    def mark_chosen(self, crawl: str) -> None:
        """Set `is_chosen` by the user's answers, which may have been withdrawn or gained copies."""
        with self._writer(crawl) as writer:
            wrong = list(self.database.rows(_WRONGLY_CHOSEN, (self.crawl_id(crawl),)))
            self.database.write_each(_CHOOSE, [(writer.revision, *row) for row in wrong])

    def forget_correction(self, crawl: str, url: str) -> bool:
        """Leave the page and its copies to the next refiling. False if they had no correction."""
        with self.transaction():
            copies = self.lineage(page) if (page := self.find(crawl, url)) else []
            sql = "DELETE FROM corrections WHERE crawl = ? AND url = ?"
            own = [(self.crawl_id(crawl), copy.url) for copy in copies]
            return self.database.write_each(sql, own) > 0

    def forget_verdict(self, crawl: str, url: str) -> None:
        """Withdraw what the user has said on the page's being on topic. A move stays."""
        with self.database.writing() as connection:
            own = [(self.crawl_id(crawl), p.url) for p in self.lineage(self.page_at(crawl, url))]
            where = "WHERE crawl = ? AND url = ?"
            connection.executemany(f"DELETE FROM corrections {where} AND path ISNULL", own)
            connection.executemany(f"UPDATE corrections SET on_topic = NULL {where}", own)

    def forget_verdicts(self, crawl: str) -> None:
        """Withdraw all that the user has said on being on topic. Moved pages stay moved."""
        with self.database.writing() as connection:
            own = (self.crawl_id(crawl),)
            connection.execute("DELETE FROM corrections WHERE crawl = ? AND path ISNULL", own)
            connection.execute("UPDATE corrections SET on_topic = NULL WHERE crawl = ?", own)

    def correction(self, page: Page) -> Correction:
        """What the user has said of the page, or of another with the same text."""
        crawl, copies = self.crawl_id(page.crawl), self.with_copies(page)
        rows = (self.database.row(CORRECTION, (crawl, copy.url)) for copy in copies)
        return merged(page.url, (correction_of(*row) for row in rows if row))

    def corrections(self, crawl: str) -> Iterator[Correction]:
        sql = "SELECT url, path, on_topic FROM corrections WHERE crawl = ? ORDER BY url"
        return (correction_of(*row) for row in self.database.rows(sql, (self.crawl_id(crawl),)))

    def class_examples(self, crawl: str) -> dict[str, tuple[str, ...]]:
        """By URL, the classes that the user has moved pages to. Pages like them follow."""
        sql = "SELECT url, path FROM corrections WHERE crawl = ? AND path NOTNULL AND is_example"
        rows = self.database.rows(sql, (self.crawl_id(crawl),))
        return {url: tuple(json.loads(path)) for url, path in rows}

    def lineage(self, page: Page) -> list[Page]:
        """The page first, then its copies, and the same content at its earlier and later URLs."""
        found, crawl, originals = {page.id: page}, self.crawl_id(page.crawl), set()
        for member in (waiting := [page]):
            moves = self.database.column(_MOVES, {"url": member.url, "crawl": crawl})
            others = [self.page(n) for n in moves if n not in found]
            if (original := member.duplicate_of or member.url) not in originals:
                originals.add(original)
                others += self.with_copies(member)
            for other in others:
                if found.setdefault(other.id, other) is other:
                    waiting.append(other)
        return list(found.values())

    @contextmanager
    def _writer(self, crawl: str) -> Iterator[Writer]:
        with self.database.writing() as connection:
            yield Writer(connection, self.crawl_id(crawl))

    def _is_example(self, page: Page, path: tuple[str, ...] | None) -> bool:
        """A move within the page's class, or into a grown cluster, says nothing of other pages."""
        if path is None:
            return False
        old = page.placement
        if old.path[: len(path)] == path and len(path) >= len(old.class_path):
            return False
        return not any(path in division.paths for division in load_divisions(self, page.crawl))

    def _index_from(self, pages: int) -> None:
        # Inside a caller's transaction the pages may yet be rolled back.
        if self._unindexed >= pages and not self.database.in_transaction:
            self._unindexed = 0
            self.index.searcher()
