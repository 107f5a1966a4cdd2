"""Stored pages, read once and boiled down to what the final filing needs."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from t2s_project.clusters.embedder import ClassEmbedder
from t2s_project.clusters.sample import CorpusSample
from t2s_project.clusters.space import Bag, bag_of, sections_of, term_bag
from t2s_project.knowledge.load import shipped_classes
from t2s_project.scoring.filing.arrays import Floats, Ints
from t2s_project.scoring.filing.filer import Filer, OntologyMatch
from t2s_project.scoring.filing.gist import MOST_TERMS, gist
from t2s_project.scoring.filing.hierarchy import ClassPath
from t2s_project.scoring.filing.levels import LEAST_FIT, Evidence
from t2s_project.scoring.filing.meanings import page_vector
from t2s_project.store.model import Analysis
from t2s_project.store.store import Store
from t2s_project.text.embeddings import opening
from t2s_project.text.terms import PageTerms

FEWER_TERMS = 40  # that are read of a page outside the sample
MOST_CLASSES = 200  # that are compared over the crawl: those that the most pages come near
VOTERS = 1000  # pages of the sample that choose them
CANDIDATES = 8  # classes whose fit is kept for a page in any case
MOST_LINKS = 300
FEW_PAGES = 100  # among more, its neighbours put right a page that one word has misled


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
    title: str
    language: str
    verdict: Verdict
    said: ClassPath | None  # the class that the user has made it an example of
    match: OntologyMatch
    classes: Ints  # its candidates, best first
    fits: Floats
    doubt: float  # about the first
    evidence: Floats  # the fields of `Evidence` as rows, for the classes that are compared
    vector: Floats
    embedding: Floats | None  # with a model
    terms: Bag
    links: Bag  # with its own URL, so that a page is like those that link to it
    sections: Bag


def evidence_of(pages: Sequence[PageFeatures]) -> Evidence:
    """With a row for each page."""
    return Evidence(*np.stack([page.evidence for page in pages], axis=1, dtype=np.float32))


class BatchReader:
    """Reads the sample at once. `compared` are the classes that pages keep their evidence for."""

    def __init__(
        self,
        store: Store,
        corpus: CorpusSample,
        filer: Filer,
        terms_of: Callable[[Analysis], PageTerms],
        judge: Judge,
    ) -> None:
        self._store, self._corpus, self._filer = store, corpus, filer
        self._terms_of, self.judge = terms_of, judge
        self._embedder = ClassEmbedder(filer.model, filer.tree, store.data) if filer.model else None
        self._most_terms = MOST_TERMS
        self.compared: Ints = np.arange(len(filer.tree))[:MOST_CLASSES]
        if len(filer.tree) > MOST_CLASSES:
            self.compared = _most_wanted(
                self.read(corpus.sample[:: len(corpus.sample) // VOTERS + 1])
            )
        self.sample = self.read(corpus.sample)
        self._most_terms = FEWER_TERMS

    @cached_property
    def _own_taxonomy(self) -> bool:
        return self._filer.knowledge.classes != shipped_classes()

    def read(self, pages: Sequence[Analysis]) -> list[PageFeatures]:
        if self._embedder is None:
            return list(map(self._read, pages))
        texts = [opening(page.title, self._store.text(page.id)) for page in pages]
        return list(map(self._read, pages, self._embedder.embed(texts)))

    def _read(self, page: Analysis, embedding: Floats | None = None) -> PageFeatures:
        terms, verdict, links = self._terms_of(page), self.judge(page), page.links()[:MOST_LINKS]
        if page.soft_error:  # what an error page says is not about anything
            terms, links = PageTerms(terms.language, {}), []
            embedding = None if embedding is None else 0 * embedding
        # Sorted, since the order of a page's terms can depend on what its worker saw before.
        terms = replace(terms, counts=dict(sorted(gist(terms, self._most_terms).counts.items())))
        language = self._filer.language_of(terms)
        match, vector = self._filer.ontology.match(terms, language), page_vector(terms, language)
        evidence = self._filer.evidence(terms, vector, match)
        if self._embedder and embedding is not None:
            evidence = evidence._replace(model=self._embedder.cosines(embedding))
        fit = evidence.fit(self._filer.weights)
        if verdict.home and self._own_taxonomy and fit.max(initial=0) >= LEAST_FIT:
            verdict = verdict._replace(home=None)  # the user brought these classes to be used
        classes = _best(fit)
        return PageFeatures(
            page.id,
            page.url,
            page.title,
            language,
            verdict,
            self._corpus.examples.get(page.url),
            match,
            classes,
            fit[classes],
            self._filer.doubt(terms, fit) if len(self._corpus.sample) < FEW_PAGES else 0.0,
            np.array(evidence, np.float16).take(self.compared, axis=1),
            vector,
            embedding,
            term_bag(terms),
            bag_of([] if page.soft_error else [page.url, *links]),
            bag_of([] if page.soft_error else sections_of(page.url)),
        )


def _best(fit: Floats) -> Ints:
    classes = np.flatnonzero(fit > 0)
    if len(classes) > CANDIDATES:
        classes = np.sort(classes[np.argpartition(fit[classes], -CANDIDATES)[-CANDIDATES:]])
    return classes[np.argsort(-fit[classes], kind="stable")]


def _most_wanted(pages: Sequence[PageFeatures]) -> Ints:
    votes = Counter[int]()
    for page in pages:
        votes.update(dict(zip(page.classes.tolist(), (4, 1, 1), strict=False)))
    return np.sort(sorted(votes, key=lambda n: (-votes[n], n))[:MOST_CLASSES]).astype(int)
