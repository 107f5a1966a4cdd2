"""Files one page at a time, from the taxonomy and the ontology alone: a linear classifier.

A page's fit to a class is ln(1 + its terms' evidence / HALF_WORDS), plus a multiple of the cosine
of their word vectors, plus or minus its being one of the class's things. The ontology settles near
ties. It needs no statistics of a corpus, so a query is filed as a long page is.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
from msgspec import msgpack

from t2s_project.config.spec import Strategy
from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.knowledge.model import Knowledge
from t2s_project.scoring.arrays import Floats
from t2s_project.scoring.filing.explanation import Explanation, Reasons, level_of, notes_on
from t2s_project.scoring.filing.features import (
    CLASS,
    MODEL_WEIGHTS,
    PLAIN_WEIGHTS,
    STAMP_BYTES,
    ClassEvidence,
    Features,
    Gist,
    combine,
    gist,
    pack_classes,
    squash,
    vectors_of,
)
from t2s_project.scoring.filing.hierarchy import LEAST_FIT, TOP, ClassPath, Hierarchy, peak
from t2s_project.scoring.filing.ontology import Ontology, OntologyMatch, listed_terms
from t2s_project.scoring.filing.paper import PaperMethod
from t2s_project.scoring.filing.tables import TableBuilder, Tables
from t2s_project.scoring.placement import Placement, Scores
from t2s_project.text.memo import Memo
from t2s_project.text.terms import PageTerms
from t2s_project.text.vectors import Vectors, vectors_in

__all__ = ["Filer", "OntologyMatch"]

KEPT_LANGUAGES = 32
_KEPT_GISTS = 100

HALF_WORDS = 6.0  # the terms' evidence, in standard deviations, that doubles the odds
SEMANTIC_WEIGHT = 0.2  # the most that the semantic measure adds to a class's fit
MOST_CONTENDERS = 4
FEW_WORDS, MOST_EVIDENCE, ENOUGH_TERMS = 3, 0.9, 25
PENALTY, USUAL_GAP = 22.0, 0.12  # times the cosine by which the rest is nearer to another class
WITHOUT_WORDNET = 2.5  # times the cosine: what stands in for WordNet in other languages


class T2SMethod:
    """For the pages of one language. `page` is the `gist` of `terms`."""

    def __init__(self, ontology: Ontology, language: str, tables: Tables) -> None:
        self._tree, self._ontology, self._language = ontology.tree, ontology, language
        self._profiles, self._kinds, self._vectors = tables.profiles, tables.kinds, tables.vectors
        self._context = self._tree.context_shares() / HALF_WORDS

    def evidence(
        self, words: Floats, vectors: Vectors, memberships: Sequence[Mapping[int, float]]
    ) -> ClassEvidence:
        """Pages by classes, from the parts of their `Features`."""
        cosines = self._vectors.cosines(vectors)
        words = words if self._language == "en" else words + WITHOUT_WORDNET * cosines
        return ClassEvidence(words, cosines, self._kinds.logarithms(self._tree, memberships))

    def place(
        self, terms: PageTerms, page: Gist, match: OntologyMatch
    ) -> tuple[int, Scores, Features]:
        words, vector, memberships, _, fit = self._read(terms, page, match)
        penalty = self._penalty(page, fit)
        arrays = vector.astype("<f2").tobytes(), pack_classes(words), page.packed()
        names = terms.kind, terms.labels.sections + terms.labels.tags
        features = Features(self._language, match.scores, memberships, penalty, *arrays, *names)
        number = self._tree.descend(fit, penalty)
        scores = Scores() if number == TOP else self._scores(number, fit, match)
        return number, scores, features

    def reasons(
        self, number: int, rivals: list[int], terms: PageTerms, match: OntologyMatch
    ) -> Reasons:
        page = gist(terms)
        _, _, memberships, evidence, fit = self._read(terms, page, match)
        words, meaning = (max(float(part[0, number]), 0.0) for part in evidence[:2])
        by_words = self._profiles.contributions(page, number)
        by_meaning = page.cosines(self._language, self._vectors.own[number])
        amounts = words * by_words / (by_words.sum() or 1)
        amounts += PLAIN_WEIGHTS.meaning * meaning * by_meaning / (by_meaning.sum() or 1)
        ranked = sorted(zip((-amounts).tolist(), page.counts, strict=True))
        return Reasons(
            self._scores(number, fit, match),
            {term: -amount for amount, term in ranked if amount},
            {rival: squash(self._tree.lifted(fit, rival)) for rival in rivals},
            memberships.get(number, 0.0),
            meaning,
        )

    def _read(
        self, terms: PageTerms, page: Gist, match: OntologyMatch
    ) -> tuple[Floats, Vectors, dict[int, float], ClassEvidence, Floats]:
        """The page's side of the evidence, the evidence itself, and the fits."""
        tree, own = self._tree, self._profiles.evidence(page)
        words = np.log1p(np.bincount(tree.lower, own.take(tree.upper) * self._context, len(tree)))
        vector, memberships = page.vector(self._language), self._kinds.memberships(terms)
        evidence = self.evidence(words[None], vector[None], [memberships])
        fit = evidence.fit()[0]
        # The semantic measure costs the most, so it is taken only where it can change the choice.
        close = (fit > peak(fit) - SEMANTIC_WEIGHT).nonzero()[0].tolist()
        if len(close) > 1:
            for number in sorted(close, key=fit.__getitem__, reverse=True)[:MOST_CONTENDERS]:
                gain = SEMANTIC_WEIGHT * self._ontology.fit(number, match.scores).score
                words[number] += gain
                fit[number] += gain
        return words, vector, memberships, evidence, fit

    def _penalty(self, page: Gist, fit: Floats) -> float:
        """What the best class loses if it rests on a word or two, and the rest point elsewhere."""
        if peak(fit) < LEAST_FIT or len(page.keys) < ENOUGH_TERMS:
            return 0.0
        if not self._tree.stands_alone(fit, best := int(fit.argmax())):
            return 0.0
        amounts = self._profiles.contributions(page, best)
        main = amounts.argpartition(-FEW_WORDS)[-FEW_WORDS:]
        if amounts[main].sum() <= MOST_EVIDENCE * amounts.sum():
            return 0.0
        rest = np.ones(len(amounts))
        rest[main[amounts[main] > 0]] = 0
        counts = page.counts
        vector = vectors_in(self._language).of_counts(counts, rest * np.sqrt(counts.frequencies))
        cosines = self._vectors.cosines(vector[None])[0]
        return PENALTY * max(float(cosines.max() - cosines[best]) - USUAL_GAP, 0)

    def _scores(self, number: int, fit: Floats, match: OntologyMatch) -> Scores:
        root, own = (self._tree.lifted(fit, n) for n in (self._tree.roots[number], number))
        return combine(root, own, self._ontology.fit(number, match.scores).score)


class Filer:
    """The three measures of T2S. `analyzer` must be the one that made the pages' terms.

    The tables for a language are built at its first page, or with `caches` read from the user's
    cache folder.
    """

    def __init__(
        self,
        knowledge: Knowledge,
        analyzer: Analyzer,
        *,
        strategy: Strategy = "t2s",
        model: str | None = None,
        caches: bool = True,
    ) -> None:
        self.knowledge, self.analyzer = knowledge, analyzer
        self.learns = strategy != "paper"  # from the pages of a crawl, in the final filing
        self.model = model  # it has its say in the final filing, which has the pages' text
        self.weights = MODEL_WEIGHTS if model else PLAIN_WEIGHTS  # those of the final filing
        self.tree = Hierarchy(entry.path for entry in knowledge.classes)
        self.ontology = Ontology(knowledge, self.tree, analyzer)
        self._tables, self._caches = TableBuilder(knowledge, self.tree, analyzer.language), caches
        self._t2s = Memo(self._t2s_method, KEPT_LANGUAGES)
        self._paper = Memo(partial(PaperMethod, knowledge.classes, self.ontology), KEPT_LANGUAGES)
        self._gists: dict[int, tuple[PageTerms, Gist]] = {}  # by the identity of the terms

    @property
    def stamp(self) -> bytes:
        """Packed features start with it, and hold only for a filer that has the same."""
        return self._tables.basis[:STAMP_BYTES]

    def match(self, terms: PageTerms) -> OntologyMatch:
        """The ontology's classes, properties and instances that the page names."""
        return self.ontology.match(self._gist(terms), self.language_of(terms))

    def place(self, terms: PageTerms, match: OntologyMatch) -> Placement:
        """Choose the best root, then the best child, for as long as one fits."""
        return self.file(terms, match)[0]

    def file(self, terms: PageTerms, match: OntologyMatch) -> tuple[Placement, bytes]:
        """Its `place`, and its packed `Features` for the final filing, if that has use for any."""
        language, packed = self.language_of(terms), b""
        if self.learns:
            number, scores, features = self._t2s[language].place(terms, self._gist(terms), match)
            packed = self.stamp + msgpack.encode(features)
        else:
            number, scores = self._paper[language].place(terms.counts)
        return Placement(self.tree.path(number), scores, match.concepts), packed

    def language_of(self, terms: PageTerms) -> str:
        return terms.language or self.analyzer.language

    def place_query(self, text: str) -> Placement:
        """A query's class, found the way a page's is."""
        found = tuple(self.analyzer.terms(text))
        terms = PageTerms.of(self.analyzer.language, Counter(found), found)
        return self.place(terms, self.match(terms))

    def evidence(self, pages: Sequence[Features]) -> ClassEvidence:
        """Pages by classes, under the default measures."""
        classes = np.frombuffer(b"".join([page.classes for page in pages]), CLASS)
        rows = np.arange(len(pages)).repeat([len(page.classes) // CLASS.itemsize for page in pages])
        parts = np.zeros((3, len(pages), len(self.tree)), np.float32)
        parts[0, rows, classes["number"]] = classes["words"]
        vectors = vectors_of(pages)
        for language in {page.language for page in pages}:
            own = [row for row, page in enumerate(pages) if page.language == language]
            memberships = [pages[row].memberships for row in own]
            found = self._t2s[language].evidence(parts[0, own], vectors[own], memberships)
            parts[:, own] = found.words, found.meaning, found.kind
        return ClassEvidence(*parts)

    def explain(self, terms: PageTerms, match: OntologyMatch, placement: Placement) -> Explanation:
        """Which of the page's own terms and concepts gave which score, at each level."""
        tree, language, levels = self.tree, self.language_of(terms), []
        for step in tree.lineage(tree.numbers.get(placement.class_path, TOP)):
            rivals = [n for n in tree.children[tree.parents[step]].tolist() if n != step]
            if self.learns:
                reasons = self._t2s[language].reasons(step, rivals, terms, match)
            else:
                reasons = self._paper[language].reasons(step, rivals, terms.counts)
            levels.append(level_of(step, reasons, self.ontology, match, language))
        return Explanation(tuple(levels), notes_on(placement, self.place(terms, match)))

    def terms_of(self, path: ClassPath, language: str) -> list[str]:
        """The terms of a class's name and of those that it lists."""
        number = self.tree.numbers.get(path)
        listed = [] if number is None else listed_terms(self.knowledge.classes[number], language)
        return self.analyzer.terms(". ".join([path[-1], *listed]), language)

    def _t2s_method(self, language: str) -> T2SMethod:
        tables = self._tables.cached(language) if self._caches else self._tables.build(language)
        return T2SMethod(self.ontology, language, tables)

    def _gist(self, terms: PageTerms) -> Gist:
        """Kept from its first use for its second: a batch of pages is matched, and then placed."""
        if kept := self._gists.pop(id(terms), None):
            return kept[1]
        if len(self._gists) >= _KEPT_GISTS:
            self._gists.clear()
        self._gists[id(terms)] = terms, (page := gist(terms))
        return page
