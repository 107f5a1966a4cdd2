"""Stored pages, read once and boiled down to what the final filing needs."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from t2s_project.clusters.embedder import ClassEmbedder
from t2s_project.clusters.space import Bag, bag_of, sections_of, term_bag
from t2s_project.knowledge.load import shipped_classes
from t2s_project.scoring.filing.arrays import Floats, Ints
from t2s_project.scoring.filing.filer import Filer, OntologyMatch
from t2s_project.scoring.filing.hierarchy import ClassPath
from t2s_project.scoring.filing.levels import LEAST_FIT, Evidence
from t2s_project.scoring.placement import Placement
from t2s_project.store.model import Analysis
from t2s_project.store.results import Entry
from t2s_project.store.store import Store
from t2s_project.text.embeddings import opening
from t2s_project.text.terms import PageTerms

MOST_CLASSES = 200  # that are compared over the crawl: those that the most pages come near
VOTERS = 1000  # pages of the sample that choose them
CANDIDATES = 8  # classes whose fit is kept for a page in any case
MOST_LINKS = 300
FEW_PAGES = 100  # among more, its neighbours put right a page that one word has misled


class Verdict(NamedTuple):
    """A page against the crawl's topic. The answers count in `on_topic` only."""

    relevance: float = 0.0
    on_topic: bool = False
    home: ClassPath | None = None  # the class made for a query that matches none
    was: Placement | None = None  # by the model's previous fit


Judge = Callable[[Sequence[Entry]], list[Verdict]]


def unjudged(pages: Sequence[Entry]) -> list[Verdict]:
    """For pages without a topic."""
    return [Verdict()] * len(pages)


class PageFeatures(NamedTuple):
    """One page."""

    id: int
    url: str
    title: str
    language: str
    verdict: Verdict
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

    @property
    def own_home(self) -> ClassPath | None:
        """The query's class, if the page belongs there."""
        return self.verdict.home if self.verdict.on_topic else None


def evidence_of(pages: Sequence[PageFeatures]) -> Evidence:
    """With a row for each page."""
    return Evidence(*np.stack([page.evidence for page in pages], axis=1, dtype=np.float32))


class BatchReader:
    """`compared` are the classes that pages keep their evidence for."""

    def __init__(
        self, store: Store, filer: Filer, terms_of: Callable[[Analysis], PageTerms], judge: Judge
    ) -> None:
        self._store, self.filer, self.terms_of, self._judge = store, filer, terms_of, judge

    def read_sample(self, pages: Sequence[Entry]) -> tuple[Ints, list[PageFeatures]]:
        """The classes to compare, and the pages."""
        every = np.arange(len(self.filer.tree))
        if len(every) <= MOST_CLASSES:
            return every, self.read(pages, every, len(pages) < FEW_PAGES)
        step = len(pages) // VOTERS + 1
        voters = self.read(pages[::step], every, len(pages) < FEW_PAGES)
        compared = _most_wanted(voters)
        found = self.read([page for n, page in enumerate(pages) if n % step], compared)
        found += (page._replace(evidence=page.evidence[:, compared]) for page in voters)
        return compared, sorted(found, key=lambda page: page.url)

    def read(
        self, entries: Sequence[Entry], compared: Ints, is_wary: bool = False
    ) -> list[PageFeatures]:
        embeddings: Iterable[Floats | None] = [None] * len(entries)
        if self._embedder and entries:
            titles = (self._store.page(entry.id).title for entry in entries)
            texts = map(opening, titles, (self._store.text(entry.id) for entry in entries))
            embeddings = self._embedder.embed(list(texts))
        return [
            self._read(self._store.analysis(entry.id), verdict, embedding, compared, is_wary)
            for entry, verdict, embedding in zip(
                entries, self._judge(entries), embeddings, strict=True
            )
        ]

    @cached_property
    def _embedder(self) -> ClassEmbedder | None:
        filer = self.filer
        return ClassEmbedder(filer.model, filer.tree, self._store.data) if filer.model else None

    @cached_property
    def _own_taxonomy(self) -> bool:
        return self.filer.knowledge.classes != shipped_classes()

    def _read(
        self,
        page: Analysis,
        verdict: Verdict,
        embedding: Floats | None,
        compared: Ints,
        is_wary: bool,
    ) -> PageFeatures:
        terms, links = self.terms_of(page), page.links()[:MOST_LINKS]
        if page.soft_error:  # what an error page says is not about anything
            terms, links = PageTerms.of(terms.language, {}), []
            embedding = None if embedding is None else 0 * embedding
        terms, language, match, vector, evidence = self.filer.read(terms)
        if self._embedder and embedding is not None:
            evidence = evidence._replace(model=self._embedder.cosines(embedding))
        fit = evidence.fit(self.filer.weights)
        if verdict.home and self._own_taxonomy and fit.max(initial=0) >= LEAST_FIT:
            verdict = verdict._replace(home=None)  # the user brought these classes to be used
        if verdict.was and {c.iri for c in verdict.was.concepts} != {c.iri for c in match.concepts}:
            verdict = verdict._replace(was=None)  # other pages' metadata has named something on it
        classes = _best(fit)
        return PageFeatures(
            page.id,
            page.url,
            page.title,
            language,
            verdict,
            match,
            classes,
            fit[classes],
            self.filer.doubt(terms, fit) if is_wary else 0.0,
            np.array(evidence, np.float16).take(compared, axis=1),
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
