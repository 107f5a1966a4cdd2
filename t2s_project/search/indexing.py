"""What search needs and a crawl leaves undone: positions for phrases, headings and vectors.

Each step keeps its work as it goes, so it goes on after a kill.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from t2s_project.search import sections
from t2s_project.search.catalog import Catalog, Mask
from t2s_project.search.semantic import Models, PageVectors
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
    with phrases.view() as view:
        behind = len(view.behind)
    yield Step("Phrases", behind, phrases.extend())
    catalog.refresh()
    kept = store.derived.stamps(sections.KIND)
    is_new = [kept.get(page) != stamp for page, stamp in enumerate(catalog["stamp"].tolist())]
    yield _step(
        "Sections", catalog, catalog["listed"] & is_new, partial(sections.headings_of, store)
    )
    of_crawls = (catalog.of_crawls([store.crawl_id(name)]) for name in store.crawl_names())
    counts = (catalog.languages(catalog["listed"] & own) for own in of_crawls)
    wanted = {name for own in counts for name in models.wanted(own)}
    for name in models.names:
        # A model that too few pages are for is not fetched, though a filtered search may have.
        is_of_use = models.readable(name, catalog).any()
        if encoder := is_of_use and (load if name in wanted else models.at_hand)(name):
            (vectors := PageVectors(store, catalog, encoder)).refresh()
            waiting = models.readable(name, catalog) & ~vectors.held()
            yield _step("Vectors", catalog, waiting, partial(_embed, vectors))


def _embed(vectors: PageVectors, page: int) -> None:
    vectors.embed([page])


def _step(name: str, catalog: Catalog, pages: Mask, do: Callable[[int], object]) -> Step:
    """The most relevant pages come first."""

    def work() -> Iterator[int]:
        for page in ordered.tolist():
            do(page)
            yield 1

    found = np.flatnonzero(pages)
    ordered = found[np.argsort(-catalog["relevance"][found], kind="stable")]
    return Step(name, len(ordered), work())
