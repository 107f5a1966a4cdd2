"""What finding a crawl's copies reads and writes."""

import json
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from msgspec import Struct

from t2s_project.store.reader import LISTED_IDS
from t2s_project.store.results import Results
from t2s_project.store.store import Store
from t2s_project.store.writer import PROVISIONAL
from t2s_project.text.fingerprints import PARTS_START

_PRESENT = "crawl = ? AND gone_at ISNULL AND NOT is_rdf"
_IS_ARTICLE = "(kind = 'article' OR is_chosen) AND NOT soft_error"


class Listed(NamedTuple):
    """A page that is not gone."""

    id: int
    url: str
    language: str
    duplicate_of: str | None
    is_translation: bool


class Source(Struct, frozen=True, array_like=True):
    """Why a page is a copy. Its original may be a copy in turn."""

    # same: it has the original's text. contained: other pages hold all its text.
    # partial: it stands in another language's part of the site, with little or nothing translated.
    kind: Literal["same", "contained", "partial", "translation"]
    original: str
    pages: tuple[int, ...] = ()  # it holds while these stay as they are


class Sources(Struct, frozen=True):
    """A part of the model of the corpus: of the pages for which `duplicate_of` does not say all."""

    by_page: dict[int, Source] = {}
    language: str = ""  # the topic's, which the originals of translations are in


class Copies:
    """Those of one crawl."""

    def __init__(self, store: Store, crawl: str) -> None:
        self._store, self._name, self._crawl = store, crawl, (store.crawl_id(crawl),)
        self._results = Results(store, crawl)
        self.saved = self._results.load(Sources) or Sources()

    def marked(self, others: Iterable[int]) -> dict[int, Listed]:
        """The pages that are marked as copies, and those of the `others` that are present."""
        test = f"duplicate_of NOTNULL OR is_translation OR id IN {LISTED_IDS}"
        return {page.id: page for page in self._listed(test, json.dumps(list(others)))}

    def ids_at(self, urls: Iterable[str]) -> dict[str, int]:
        pages = self._listed(f"url IN {LISTED_IDS}", json.dumps(list(urls)))
        return {page.url: page.id for page in pages}

    def articles(self) -> Iterator[Listed]:
        return self._listed(_IS_ARTICLE)

    def parts(self) -> Iterator[tuple[int, bytes]]:
        """By page id, those of each article's fingerprint that has any."""
        return self._store.database.rows(
            f"SELECT id, substr(fingerprint, {PARTS_START + 1}) FROM pages JOIN fingerprints"
            f" ON page = id WHERE {_PRESENT} AND {_IS_ARTICLE}"
            f" AND length(fingerprint) > {PARTS_START}",
            self._crawl,
        )

    def _listed(self, test: str, *values: str) -> Iterator[Listed]:
        rows = self._store.database.rows(
            "SELECT id, url, language, duplicate_of, is_translation FROM pages"
            f" WHERE ({test}) AND {_PRESENT}",
            (*values, *self._crawl),
        )
        return map(Listed._make, rows)

    def save(self, marks: Iterable[tuple[Listed, str | None, bool]], sources: Sources) -> None:
        """Each mark is a page, its original, and whether it is a translation of that."""
        store, write = self._store, self._store.database.write_each
        new = [m for m in marks if m[1:] != (m[0].duplicate_of, m[0].is_translation)]
        if not new and sources == self.saved:
            return
        with store.transaction():
            store.mark_duplicates(self._name, ((page.id, url) for page, url, _ in new))
            flags = ((is_translation, page.id) for page, _, is_translation in new)
            write("UPDATE pages SET is_translation = ? WHERE id = ?", flags)
            # These have had the verdict and the cluster of another text.
            freed = self.saved.by_page.keys() & {page.id for page, url, _ in new if not url}
            sql = "UPDATE results SET model = ?, alone = NULL WHERE page = ?"
            write(sql, ((PROVISIONAL, page) for page in freed))
            self._results.save(sources)
