"""Stored pages, read once and boiled down to what the final filing needs."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import repeat
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from scipy.sparse import csr_array

from t2s_project.clusters.embedder import ClassEmbedder
from t2s_project.clusters.sample import CorpusSample
from t2s_project.clusters.space import Bag, Numbering
from t2s_project.knowledge.load import shipped_classes
from t2s_project.scoring.filing.arrays import Floats, Ints
from t2s_project.scoring.filing.filer import Filer, OntologyMatch
from t2s_project.scoring.filing.gist import gist
from t2s_project.scoring.filing.hierarchy import ClassPath
from t2s_project.scoring.filing.levels import LEAST_FIT
from t2s_project.store.model import Analysis
from t2s_project.store.store import Store
from t2s_project.text.embeddings import opening
from t2s_project.text.terms import PageTerms

CANDIDATES = 48  # classes whose fit is kept for a page
MOST_LINKS = 500


class Verdict(NamedTuple):
    """A page against the crawl's topic."""

    relevance: float = 0.0
    on_topic: bool = False
    home: ClassPath | None = None  # the class made for a query that matches none


Judge = Callable[[Analysis], Verdict]


class PageFeatures(NamedTuple):
    """One page."""

    id: int
    url: str
    language: str
    verdict: Verdict
    said: ClassPath | None  # by the user
    match: OntologyMatch
    classes: Ints  # its candidates, best first
    fits: Floats
    bag: Bag
    links: Ints  # to rows of the sample


class Batch(NamedTuple):
    """Some pages, with a row of `embeddings` for each if there is a model."""

    pages: list[PageFeatures]
    embeddings: Floats | None

    def links(self, sample_size: int) -> csr_array:
        """Which pages of the sample each page links to."""
        starts = np.cumsum([0, *(len(page.links) for page in self.pages)])
        targets = np.concatenate([page.links for page in self.pages])
        ones = np.ones(len(targets), np.float32)
        return csr_array((ones, targets, starts), shape=(len(self.pages), sample_size))


class BatchReader:
    """Reads the sample first: its terms are the ones that get numbers."""

    def __init__(
        self,
        store: Store,
        corpus: CorpusSample,
        filer: Filer,
        terms_of: Callable[[Analysis], PageTerms],
        judge: Judge,
    ) -> None:
        self._store, self._corpus, self._filer = store, corpus, filer
        self._terms_of, self._judge = terms_of, judge
        self._embedder = ClassEmbedder(filer.model, filer.tree, store.data) if filer.model else None
        rows = {page.url: row for row, page in enumerate(corpus.sample)}
        self._rows = rows | {
            copy: rows[url] for copy, url in corpus.originals.items() if url in rows
        }
        self.numbering = Numbering()

    @cached_property
    def _own_taxonomy(self) -> bool:
        return self._filer.knowledge.classes != shipped_classes()

    def read(self, pages: Sequence[Analysis]) -> Batch:
        if self._embedder is None:
            return Batch(list(map(self._read, pages)), None)
        texts = [opening(page.title, self._store.text(page.id)) for page in pages]
        embeddings = self._embedder.embed(texts)
        return Batch(list(map(self._read, pages, embeddings)), embeddings)

    def _read(self, page: Analysis, embedding: Floats | None = None) -> PageFeatures:
        terms = self._terms_of(page)
        verdict = self._judge(page)
        if page.soft_error:  # what an error page says is not about anything
            terms, embedding = PageTerms(terms.language, {}), None
        # Sorted, since the order of a page's terms can depend on what its worker saw before.
        terms = replace(terms, counts=dict(sorted(gist(terms).counts.items())))
        match = self._filer.ontology.match(terms, terms.language or self._filer.analyzer.language)
        fit = self._filer.fit(terms, match)
        if self._embedder and embedding is not None:
            fit = self._embedder.weigh(fit, embedding)
        if verdict.home and self._own_taxonomy and fit.max(initial=0) >= LEAST_FIT:
            verdict = verdict._replace(home=None)  # the user brought these classes to be used
        classes = _best(fit)
        return PageFeatures(
            page.id,
            page.url,
            terms.language,
            verdict,
            self._corpus.correction(page.url).path,
            match,
            classes,
            fit[classes],
            self.numbering.bag(terms),
            self._links(page),
        )

    def _links(self, page: Analysis) -> Ints:
        rows = set(map(self._rows.get, page.links()[:MOST_LINKS], repeat(-1)))
        return np.array(sorted(rows - {-1, self._rows.get(page.url, -1)}), np.int32)


def _best(fit: Floats) -> Ints:
    classes = np.flatnonzero(fit)
    if len(classes) > CANDIDATES:
        classes = np.sort(classes[np.argpartition(fit[classes], -CANDIDATES)[-CANDIDATES:]])
    return classes[np.argsort(-fit[classes], kind="stable")]
