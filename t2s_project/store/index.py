"""The full-text index: a tantivy copy of the pages' terms, which can always be made again.

It holds the terms that the crawl computed, so nothing is analysed twice and every language that
the analyzer knows can be searched. SQLite is the truth. Each indexed page carries the serial number
of its terms, so the largest one says where to go on, whenever a writer was killed.
"""

import fcntl
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from operator import mul
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import tantivy

from t2s_project.store.database import Database, StoreError
from t2s_project.store.records import stored_terms, unpack_body
from t2s_project.text.words import identifiers

# A change to the fields takes a new number; the old index is then replaced.
LAYOUT = 3
# The first three hold terms. `name` and `numbers` hold what terms leave out, as it was written.
TEXT_FIELDS = ("text", "title", "lead", "name", "numbers", "language")
# BM25 has long stopped telling counts apart by here.
MAX_COUNT = 200
WRITER_HEAP_BYTES = 20_000_000

_WORD = re.compile(r"\w+")
_ONLY_DIGITS = bytes(byte if byte in b"0123456789" else ord(" ") for byte in range(256))


def title_words(title: str) -> list[str]:
    """The words of the `name` field: unstemmed, and with the stop words that terms leave out."""
    return _WORD.findall(title.casefold())


@contextmanager
def panics_as_errors() -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        # Rust panics at some kinds of damage. That exception's class cannot be imported.
        if type(error).__name__ != "PanicException":
            raise
        raise ValueError(str(error)) from error


class Index:
    """The index of one store. Any process may bring it up to date; they take turns."""

    def __init__(self, database: Database) -> None:
        self._database = database
        identity = database.value("SELECT value FROM facts WHERE name = 'id'")
        self._folder = database.path.parent / "index" / f"t2s-{LAYOUT}-{identity}"
        self._scratch = ExitStack()
        self._searcher: tantivy.Searcher | None = None
        self._serial = 0
        self.schema = _schema()

    def close(self) -> None:
        self._scratch.close()

    def searcher(self) -> tantivy.Searcher:
        """A view that holds every stored page. Ask outside a snapshot, which may be behind it."""
        if self._searcher is None or self._serial != self.last_serial():
            with self._turn():
                self._searcher = self._updated()
        return self._searcher

    @contextmanager
    def searching(self) -> Iterator[tantivy.Searcher]:
        """The same view, with a clear error for damage that only a query brings to light."""
        try:
            with panics_as_errors():
                yield self.searcher()
        except ValueError as error:
            raise StoreError(
                f"The search index failed ({error}). Delete {self._folder.parent}: "
                "the next search makes it again from the store."
            ) from error

    def rebuild(self) -> None:
        """After pages were deleted: their terms must neither stay on disk nor count as common."""
        with self._turn():
            self._discard()
            self._searcher = self._updated()

    def check(self) -> None:
        """Before adding pages: a store that was put back to an older copy shows only until then."""
        if self._searcher is None and self._folder.exists():
            self.searcher()

    def _updated(self) -> tantivy.Searcher:
        try:
            return self._catch_up()
        except ValueError:  # tantivy's error for a missing or damaged file
            self._discard()
        return self._catch_up()

    @panics_as_errors()
    def _catch_up(self) -> tantivy.Searcher:
        if not self._folder.exists():
            self._discard()
            self._folder.mkdir()
        index = tantivy.Index(self.schema, str(self._folder))
        index.config_reader("manual")
        self._serial = largest(index.searcher(), "serial")
        if self._serial > self.last_serial():
            raise ValueError("the store was put back to an older copy")
        if self._serial < self.last_serial():
            write(index, self._database, self._serial, _document)
            self._serial = largest(index.searcher(), "serial")
        return index.searcher()

    def last_serial(self) -> int:
        return int(self._database.value("SELECT coalesce(max(serial), 0) FROM analyses"))

    def _discard(self) -> None:
        for folder in self._folder.parent.glob("t2s-*"):
            shutil.rmtree(folder)

    @contextmanager
    def _turn(self) -> Iterator[None]:
        try:
            if self._database.is_read_only and self._searcher is None:
                self._folder = linked_copy(self._folder, self._scratch)
            self._database.make_folder(self._folder.parent)
            with (self._folder.parent / "lock").open("w") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                yield
        except (OSError, ValueError) as error:
            raise unwritable(self._folder, error) from error


def unwritable(folder: Path, error: Exception) -> StoreError:
    return StoreError(
        f"The search index in {folder.parent} cannot be written ({error}). Check "
        "the disk's free space and the folder's permissions. No stored page is lost."
    )


def linked_copy(original: Path, until: ExitStack) -> Path:
    """Even reading takes a lock file. So a temporary folder of links stands in."""
    copy = Path(until.enter_context(TemporaryDirectory(prefix="t2s-")), original.name)
    copy.mkdir()
    for path in original.absolute().glob("*"):
        if path.suffix == ".json":
            shutil.copyfile(path, copy / path.name)
        elif path.suffix != ".lock":
            (copy / path.name).symlink_to(path)
    return copy


@panics_as_errors()
def write(
    index: tantivy.Index,
    database: Database,
    after: int,
    document_of: Callable[[str, bytes, bytes], tantivy.Document],
    limit: int = -1,
) -> int:
    """Add the pages after a serial number, each by its title, terms and text; how many they are."""
    writer, last_page = index.writer(WRITER_HEAP_BYTES, 1), largest(index.searcher(), "page")
    count = 0
    try:
        for serial, page, *content in database.rows(
            "SELECT serial, id, title, terms, text FROM analyses"
            " CROSS JOIN pages ON id = analyses.page CROSS JOIN contents ON id = contents.page"
            " WHERE serial > ? ORDER BY serial LIMIT ?",
            (after, limit),
        ):
            if page <= last_page:
                writer.delete_documents_by_query(
                    tantivy.Query.term_query(index.schema, "page", page)
                )
            document = document_of(*content)
            document.add_integer("page", page)
            document.add_integer("serial", serial)
            writer.add_document(document)
            count += 1
        writer.commit()
    finally:
        writer.wait_merging_threads()
    index.reload()
    return count


def numbered_fields() -> tantivy.SchemaBuilder:
    builder = tantivy.SchemaBuilder()
    builder.add_integer_field("page", indexed=True, fast=True)
    builder.add_integer_field("serial", fast=True)
    return builder


def _schema() -> tantivy.Schema:
    builder = numbered_fields()
    for field in TEXT_FIELDS:
        builder.add_text_field(field, tokenizer_name="whitespace", index_option="freq")
    return builder.build()


def _document(title: str, packed_terms: bytes, text: bytes) -> tantivy.Document:
    terms, text = stored_terms(packed_terms), unpack_body(text)
    lines, counts = terms.lines_and_counts()
    repeated = map(mul, lines.splitlines(keepends=True), np.minimum(counts, MAX_COUNT).tolist())
    literals = [
        *text.translate(_ONLY_DIGITS).split(),
        *identifiers(b"%b %b" % (title.encode(), text)),
    ]
    document = tantivy.Document()
    document.add_text("text", b"".join(repeated).decode())
    document.add_text("title", " ".join(terms.title))
    document.add_text("lead", " ".join(terms.lead))
    document.add_text("name", " ".join(title_words(title)))
    document.add_text("numbers", b" ".join(literals).decode())
    document.add_text("language", terms.language)
    return document


def largest(searcher: tantivy.Searcher, field: str) -> int:
    found = searcher.search(tantivy.Query.all_query(), 1, count=False, order_by_field=field)
    return int(found.hits[0][0]) if found.hits else 0
