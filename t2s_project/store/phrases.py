"""The index of phrases: every word of each page with its position.

Positions would double what indexing costs a crawl, so this index is filled afterwards. The pages
that it has not reached are read instead.
"""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import tantivy
from tantivy import Occur, Query

from t2s_project.store.database import Database
from t2s_project.store.index import (
    largest,
    linked_copy,
    numbered_fields,
    panics_as_errors,
    unwritable,
    write,
)
from t2s_project.store.records import unpack_text
from t2s_project.text.phrases import ExactPhrase, spaced

LAYOUT = 1
FIELD = "row"
_BATCH = 2000  # pages that a kill may cost


class PhraseView(NamedTuple):
    searcher: tantivy.Searcher | None
    schema: tantivy.Schema
    behind: set[int]  # the pages that it lacks, or has an older text of

    def holding(
        self, phrases: Sequence[ExactPhrase], limit: int, among: Sequence[int] | None = None
    ) -> set[int]:
        """Pages with all the phrases, by the text that it has of them."""
        if not (self.searcher and limit):
            return set()
        wanted = [self._query(phrase) for phrase in phrases if phrase.forms] or [Query.all_query()]
        if among is not None:
            wanted.append(Query.term_set_query(self.schema, "page", list(among)))
        query = Query.boolean_query([(Occur.Must, each) for each in wanted])
        hits = self.searcher.search(query, limit, count=False, order_by_field="page").hits
        return {int(page) for page, _ in hits}

    def _query(self, phrase: ExactPhrase) -> Query:
        forms = (
            Query.phrase_query(self.schema, FIELD, [*form])
            if form[1:]
            else Query.term_query(self.schema, FIELD, form[0])
            for form in phrase.forms
        )
        return Query.boolean_query([(Occur.Should, form) for form in forms])


class PhraseIndex:
    """Any number of processes may read it, while one extends it."""

    def __init__(self, database: Database) -> None:
        self._database = database
        identity = database.value("SELECT value FROM facts WHERE name = 'id'")
        # By this name, it is discarded whenever the index of terms is.
        self._folder = database.path.parent / "index" / f"t2s-phrases-{LAYOUT}-{identity}"
        builder = numbered_fields()
        builder.add_text_field(FIELD, tokenizer_name="whitespace")
        self._schema = builder.build()

    @contextmanager
    def view(self) -> Iterator[PhraseView]:
        with ExitStack() as stack:
            searcher, serial = None, 0
            with suppress(OSError, ValueError):  # it is missing or damaged
                folder = self._folder
                if self._database.is_read_only:
                    folder = linked_copy(folder, stack)
                if tantivy.Index.exists(str(folder)):
                    index, serial = self._open(folder)
                    searcher = index.searcher()
            behind = self._database.column("SELECT page FROM analyses WHERE serial > ?", (serial,))
            yield PhraseView(searcher, self._schema, set(behind))

    def backlog(self) -> int:
        with self.view() as view:
            return len(view.behind)

    def extend(self) -> Iterator[int]:
        """Catch up with the store, and yield the pages of each batch."""
        try:
            try:
                index, serial = self._open(self._folder)
            except ValueError:
                shutil.rmtree(self._folder, ignore_errors=True)
                self._database.make_folder(self._folder.parent)
                self._folder.mkdir()
                index, serial = self._open(self._folder)
            while count := write(index, self._database, serial, _document, _BATCH):
                serial = largest(index.searcher(), "serial")
                yield count
        except (OSError, ValueError) as error:
            raise unwritable(self._folder, error) from error

    @panics_as_errors()
    def _open(self, folder: Path) -> tuple[tantivy.Index, int]:
        index = tantivy.Index(self._schema, str(folder))
        index.config_reader("manual")
        serial = largest(index.searcher(), "serial")
        if serial > self._database.value("SELECT coalesce(max(serial), 0) FROM analyses"):
            raise ValueError("the store was put back to an older copy")
        return index, serial


def _document(title: str, terms: bytes, text: bytes) -> tantivy.Document:
    document = tantivy.Document()
    document.add_text(FIELD, spaced(f"{title}\n{unpack_text(text)}"))
    return document
