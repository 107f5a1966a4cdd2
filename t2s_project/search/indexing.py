"""What search needs and a crawl leaves undone: positions for phrases, headings and vectors.

Each step keeps its work as it goes, so it goes on after a kill.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from t2s_project.search import sections
from t2s_project.search.catalog import Catalog, Mask, PageIds
from t2s_project.search.semantic import Models
from t2s_project.search.vectors import kind_of, page_vector
from t2s_project.store.phrases import PhraseIndex
from t2s_project.store.store import Store
from t2s_project.text.embeddings import Encoder


class Step(NamedTuple):
    name: str
    pages: int
    work: Iterable[int]  # doing it gives the pages done, a few at a time


def steps(store: Store, models: Models, load: Callable[[str], Encoder | None]) -> Iterator[Step]:
    """The quickest comes first. One that has no model is left out."""
    catalog, phrases = Catalog(store), PhraseIndex(store.database)
    store.index.searcher()
    yield Step("Phrases", phrases.backlog(), phrases.extend())
    catalog.refresh()

    def step(name: str, kind: str, pages: Mask, do: Callable[[int], object]) -> Step:
        """For the pages that lack a value of this kind. The most relevant come first."""
        kept = np.fromiter(store.derived.stamps(kind), (np.int64, 2))
        known, stamps = kept[kept[:, 0] < len(pages)].T
        lacking = pages.copy()
        lacking[known[catalog["stamp"][known] == stamps]] = False
        found = np.flatnonzero(lacking)
        ordered = found[np.argsort(-catalog["relevance"][found], kind="stable")]
        return Step(name, len(ordered), _each(do, ordered))

    yield step("Sections", sections.KIND, catalog["listed"], partial(sections.headings_of, store))
    of_crawls = (catalog.of_crawls([store.crawl_id(name)]) for name in store.crawl_names())
    counts = (catalog.languages(catalog["listed"] & own) for own in of_crawls)
    wanted = {name for own in counts for name in models.wanted(own)}
    for name in models.names:
        # A model that too few pages are for is not fetched, though a filtered search may have.
        pages = models.readable(name, catalog)
        if encoder := pages.any() and (load if name in wanted else models.at_hand)(name):
            yield step("Vectors", kind_of(encoder), pages, partial(page_vector, store, encoder))


def _each(do: Callable[[int], object], pages: PageIds) -> Iterator[int]:
    for page in pages:
        do(int(page))
        yield 1
