"""Stored pages as the arrays that the model of the clusters is fitted on and applied to."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import repeat
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.knowledge.load import shipped_classes
from t2s_project.page.document import Document
from t2s_project.page.urls import origin_of
from t2s_project.scoring.arrays import Floats, Ints
from t2s_project.scoring.filing.features import (
    TERM,
    ClassEvidence,
    Features,
    unpack_features,
    vectors_of,
)
from t2s_project.scoring.filing.filer import Filer
from t2s_project.scoring.filing.hierarchy import LEAST_FIT, ClassPath
from t2s_project.scoring.placement import ConceptMatch, Placement
from t2s_project.store.model import Analysis
from t2s_project.store.store import Store
from t2s_project.text.embeddings import EmbeddingCache, load_encoder, opening
from t2s_project.text.memo import Memo
from t2s_project.text.terms import PageTerms, term_keys

COMPARED_CLASSES = 200  # that are compared over the crawl: those that the most pages come near
VOTERS = 1000  # pages of the sample that choose them
CANDIDATE_CLASSES = 8  # classes whose fit is kept for a page in any case
READ_LINKS = 300
MOST_SECTIONS = 12
_CELLS = 100_000  # pages times classes, that are worked on at once
_BY_COUNT = 1 + np.log(np.arange(256, dtype=np.float32).clip(1))
_SECTION_END = re.compile(r"[/\-_.]")

Fits = dict[int, float]  # of a page to its candidate classes, the best first


class Bag(NamedTuple):
    """What a page has, each thing once by its `term_keys`, with its weight on the page."""

    keys: Ints
    weights: Floats


class TopicVerdict(NamedTuple):
    """A page against the crawl's topic. The answers count in `on_topic` only."""

    relevance: float = 0.0
    on_topic: bool = False
    home: ClassPath | None = None  # the class made for a query that matches none
    was: Placement | None = None  # by the model's previous fit


class PageFeatures(NamedTuple):
    """One page."""

    id: int
    url: str
    title: str
    own: Features
    verdict: TopicVerdict
    concepts: tuple[ConceptMatch, ...]
    fits: Fits
    vector: Floats
    links: Bag  # with its own URL, so that a page is like those that link to it
    sections: Bag
    outlinks: Ints  # their keys, in the page's order

    @property
    def terms(self) -> Bag:
        terms = np.frombuffer(self.own.terms, TERM)
        return Bag(terms["key"], _BY_COUNT[terms["count"]] + terms["opening"])

    @property
    def own_home(self) -> ClassPath | None:
        """The query's class, if the page belongs there."""
        return self.verdict.home if self.verdict.on_topic else None


class Batch(NamedTuple):
    """The arrays have a row for each page."""

    pages: list[PageFeatures]
    evidence: ClassEvidence  # for the classes that are compared
    embeddings: Floats  # without a model, they have no columns


class BatchReader:
    """Features that were stored under `stamp` hold for a page that has none of the `names`.

    Those are the instances that the crawl's metadata has added to the filer's knowledge.
    `judge` takes the pages' ids. Without it they have no topic.
    """

    def __init__(
        self,
        store: Store,
        filer: Filer,
        judge: Callable[[Sequence[int]], list[TopicVerdict]] | None = None,
        stamp: bytes = b"",
        names: Sequence[str] = (),
    ) -> None:
        self._store, self.filer, self._judge = store, filer, judge
        self._stamp = stamp or filer.stamp
        self._names = Memo(partial(_Names, filer.analyzer, names), 32)

    def classes_to_compare(self, sample: Sequence[int]) -> Ints:
        if len(self.filer.tree) <= COMPARED_CLASSES:
            return np.arange(len(self.filer.tree))
        votes = Counter[int]()
        voters = sample[:: len(sample) // VOTERS + 1]
        for *_, evidence in self._blocks(voters, self._embeddings(voters)):
            for fits in _best(evidence.fit(self.filer.weights)):
                votes.update(dict(zip(fits, (4, 1, 1), strict=False)))
        return np.sort(sorted(votes, key=lambda n: (-votes[n], n))[:COMPARED_CLASSES]).astype(int)

    def read(self, ids: Sequence[int], compared: Ints) -> Batch:
        pages, filer, embeddings = list[PageFeatures](), self.filer, self._embeddings(ids)
        kept = np.empty((len(ClassEvidence._fields), len(ids), len(compared)), np.float32)
        for rows, stored, features, evidence in self._blocks(ids, embeddings):
            for part, found in zip(kept, evidence, strict=True):
                part[rows] = np.broadcast_to(found, evidence.words.shape)[:, compared]
            verdicts = self._judge(ids[rows]) if self._judge else repeat(TopicVerdict())
            fits = _best(evidence.fit(filer.weights))
            pages += map(self._page, stored, features, verdicts, fits, vectors_of(features))
        return Batch(pages, ClassEvidence(*kept), embeddings)

    def terms(self, page: Analysis) -> PageTerms:
        """With the instances' names of several words. Only a page with their words is read."""
        terms = page.terms()
        names = self._names[self.filer.language_of(terms)]
        keys = term_keys(terms.counts) if names else np.arange(0)
        if not (wanted := [name for name in names.among(keys) if name not in terms.counts]):
            return terms
        text = self._store.text(page.id)
        document = Document(url="", title=page.title, text=text, language=terms.language)
        fresh = self.filer.analyzer.page_terms(document)
        found = {name: fresh.counts[name] for name in wanted if name in fresh.counts}
        return replace(terms.raised_to(found), title=fresh.title, lead=fresh.lead)

    def _blocks(
        self, ids: Sequence[int], embeddings: Floats
    ) -> Iterator[tuple[slice, list[Analysis], list[Features], ClassEvidence]]:
        for rows in blocks(len(ids), _CELLS // (len(self.filer.tree) + 200) + 1):
            stored = self._store.analyses_of(ids[rows])
            evidence = self.filer.evidence(features := list(map(self._features, stored)))
            if self.filer.model:
                evidence = evidence._replace(model=embeddings[rows] @ self._class_embeddings.T)
            yield rows, stored, features, evidence

    def _features(self, page: Analysis) -> Features:
        """Those that its worker has stored, if they still hold."""
        if (packed := page.features()).startswith(self._stamp) and not page.soft_error:
            features = unpack_features(packed)
            names = self._names[features.language]
            if not (names and names.among(np.frombuffer(features.terms, TERM)["key"])):
                return features
        # What an error page says is not about anything.
        terms = PageTerms.of(page.terms().language, {}) if page.soft_error else self.terms(page)
        return unpack_features(self.filer.file(terms, self.filer.match(terms))[1])

    def _page(
        self, page: Analysis, own: Features, verdict: TopicVerdict, fits: Fits, vector: Floats
    ) -> PageFeatures:
        concepts = self.filer.ontology.shown(own.concepts, own.language)
        if verdict.home and self._own_taxonomy and max(fits.values(), default=0) >= LEAST_FIT:
            verdict = verdict._replace(home=None)  # the user brought these classes to be used
        if verdict.was and {c.iri for c in verdict.was.concepts} != {c.iri for c in concepts}:
            verdict = verdict._replace(was=None)  # other pages' metadata has named something on it
        outlinks = term_keys([] if page.soft_error else page.links()[:READ_LINKS])
        keys = outlinks if page.soft_error else np.union1d(outlinks, term_keys([page.url]))
        links = Bag(keys, np.ones(len(keys), np.float32))
        sections = bag_of([] if page.soft_error else sections_of(page.url))
        found = own, verdict, concepts, fits, vector, links, sections, outlinks
        return PageFeatures(page.id, page.url, page.title, *found)

    def _embeddings(self, ids: Sequence[int]) -> Floats:
        if not self.filer.model:
            return np.zeros((len(ids), 0), np.float32)
        pages = list(map(self._store.page, ids))
        found = self._embed([opening(page.title, self._store.text(page.id)) for page in pages])
        return np.where([[page.soft_error] for page in pages], 0, found)

    @cached_property
    def _embed(self) -> Callable[[list[str]], Floats]:
        return EmbeddingCache(load_encoder(str(self.filer.model)), self._store.data).encode

    @cached_property
    def _class_embeddings(self) -> Floats:
        """Of each class's name and its parent's."""
        return self._embed([", ".join(path[::-1][:2]) for path in self.filer.tree.paths])

    @cached_property
    def _own_taxonomy(self) -> bool:
        return self.filer.knowledge.classes != shipped_classes()


class _Names:
    """The instances' names in one language, by the keys of their words."""

    def __init__(self, analyzer: Analyzer, names: Sequence[str], language: str) -> None:
        self._by_rarest = defaultdict[int, dict[str, set[int]]](dict)
        for name in names:
            words = analyzer.words(name, language)
            words = sorted(words, key=lambda word: analyzer.rarity(word, language))
            if keys := term_keys(words).tolist():
                self._by_rarest[keys[-1]][analyzer.term(name, language)] = set(keys)

    def __bool__(self) -> bool:
        return bool(self._by_rarest)

    def among(self, keys: Ints) -> list[str]:
        """The terms of the names whose words are all there."""
        present = set(keys.tolist())
        names = (self._by_rarest[key] for key in sorted(self._by_rarest.keys() & present))
        return [name for some in names for name, words in some.items() if words <= present]


def bag_of(texts: Iterable[str]) -> Bag:
    keys = term_keys(set(texts))
    keys.sort()
    return Bag(keys, np.ones(len(keys), np.float32))


def sections_of(url: str) -> list[str]:
    """The parts of a site that a page lies in: its host, its folders and the starts of its name.

    >>> sections_of("http://a.org/doc/wal-intro.html?x")
    ['http://a.org', 'http://a.org/doc', 'http://a.org/doc/wal', 'http://a.org/doc/wal-intro']
    """
    ends = _SECTION_END.finditer(url.partition("?")[0], len(origin_of(url)))
    return [url[: end.start()] for end in ends][:MOST_SECTIONS]


def blocks(size: int, step: int = 200) -> list[slice]:
    """Pages are worked on a few at a time, where a step makes arrays with a row for each."""
    return [slice(start, start + step) for start in range(0, size, step)]


def _best(fit: Floats) -> list[Fits]:
    count = min(CANDIDATE_CLASSES, fit.shape[1])
    classes = np.sort((-fit).argpartition(count - 1)[:, :count]) if count else fit.astype(int)
    order = np.take_along_axis(-fit, classes, 1).argsort(stable=True)
    classes = np.take_along_axis(classes, order, 1)
    rows = zip(classes.tolist(), np.take_along_axis(fit, classes, 1).tolist(), strict=True)
    return [{n: value for n, value in zip(*row, strict=True) if value > 0} for row in rows]
