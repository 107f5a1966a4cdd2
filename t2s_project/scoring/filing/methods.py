"""The two ways to file a page, ours and the published one, behind one interface.

In ours, a page's fit to a class is ln(1 + its terms' evidence / HALF_WORDS), plus a multiple of the
cosine of their word vectors, plus or minus its being one of the class's things. The ontology
settles near ties. It needs no statistics of a corpus, so a query is filed as a long page is.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from t2s_project.scoring.filing import levels
from t2s_project.scoring.filing.arrays import Floats
from t2s_project.scoring.filing.features import Features, Gist, gist, pack_classes, pack_gist
from t2s_project.scoring.filing.hierarchy import TOP, Hierarchy
from t2s_project.scoring.filing.levels import Evidence
from t2s_project.scoring.filing.meanings import page_vector, term_cosines
from t2s_project.scoring.filing.ontology import Ontology, OntologyMatch
from t2s_project.scoring.filing.paper import PaperMeasures
from t2s_project.scoring.filing.tables import Tables
from t2s_project.scoring.filing.weights import WEIGHTS
from t2s_project.scoring.placement import Scores
from t2s_project.text.terms import PageTerms
from t2s_project.text.vectors import Vectors, vectors_in

HALF_WORDS = 6.0  # the terms' evidence, in standard deviations, that doubles the odds
SEMANTIC_WEIGHT = 0.2  # the most that the semantic measure adds to a class's fit
MOST_CONTENDERS = 4
FEW_WORDS, MOST_EVIDENCE, ENOUGH_TERMS = 3, 0.9, 25
PENALTY, USUAL_GAP = 22.0, 0.12  # times the cosine by which the rest is nearer to another class
WITHOUT_WORDNET = 2.5  # times the cosine: what stands in for WordNet in other languages


class Reasons(NamedTuple):
    """Why a class was chosen among its siblings."""

    scores: Scores
    terms: dict[str, float]
    rivals: dict[int, float]
    membership: float = 0.0
    meaning: float = 0.0


class Decision(NamedTuple):
    number: int  # TOP if no class fits
    scores: Scores = Scores()
    features: Features | None = None


class Method(Protocol):
    """For the pages of one language. `page` is the `gist` of `terms`."""

    def place(self, terms: PageTerms, page: Gist, match: OntologyMatch) -> Decision: ...

    def reasons(
        self, number: int, rivals: list[int], terms: PageTerms, match: OntologyMatch
    ) -> Reasons: ...


class T2SMethod:
    def __init__(self, tree: Hierarchy, ontology: Ontology, language: str, tables: Tables) -> None:
        self._tree, self._ontology, self._language = tree, ontology, language
        self._profiles, self._kinds, self._vectors = tables.profiles, tables.kinds, tables.vectors
        self._context = levels.context_shares(tree) / HALF_WORDS

    def evidence(
        self, words: Floats, vectors: Vectors, memberships: Sequence[Mapping[int, float]]
    ) -> Evidence:
        """Pages by classes, from the parts of their `Features`."""
        cosines = self._vectors.cosines(vectors)
        words = words if self._language == "en" else words + WITHOUT_WORDNET * cosines
        return Evidence(words, cosines, self._kinds.logarithms(self._tree, memberships))

    def place(self, terms: PageTerms, page: Gist, match: OntologyMatch) -> Decision:
        words, vector, memberships, _, fit = self._read(terms, page, match)
        penalty = self._penalty(page, fit)
        arrays = vector.astype("<f2").tobytes(), pack_classes(words), pack_gist(page)
        features = Features(self._language, match.scores, memberships, penalty, *arrays)
        number = levels.descend(self._tree, fit, penalty)
        scores = Scores() if number == TOP else self._scores(number, fit, match)
        return Decision(number, scores, features)

    def reasons(
        self, number: int, rivals: list[int], terms: PageTerms, match: OntologyMatch
    ) -> Reasons:
        page = gist(terms)
        _, _, memberships, evidence, fit = self._read(terms, page, match)
        words, meaning = (max(float(part[0, number]), 0.0) for part in evidence[:2])
        by_words = self._profiles.contributions(page, number)
        by_meaning = term_cosines(page, self._language, self._vectors.own[number])
        amounts = words * by_words / (by_words.sum() or 1)
        amounts += WEIGHTS.meaning * meaning * by_meaning / (by_meaning.sum() or 1)
        ranked = sorted(zip((-amounts).tolist(), page.counts, strict=True))
        return Reasons(
            self._scores(number, fit, match),
            {term: -amount for amount, term in ranked if amount},
            {rival: levels.squash(levels.lifted(self._tree, fit, rival)) for rival in rivals},
            memberships.get(number, 0.0),
            meaning,
        )

    def _read(
        self, terms: PageTerms, page: Gist, match: OntologyMatch
    ) -> tuple[Floats, Vectors, dict[int, float], Evidence, Floats]:
        """The page's side of the evidence, the evidence itself, and the fits."""
        tree, own = self._tree, self._profiles.evidence(page)
        words = np.log1p(np.bincount(tree.lower, own.take(tree.upper) * self._context, len(tree)))
        vector, memberships = page_vector(page, self._language), self._kinds.memberships(terms)
        evidence = self.evidence(words[None], vector[None], [memberships])
        fit = evidence.fit()[0]
        # The semantic measure costs the most, so it is taken only where it can change the choice.
        close = (fit > levels.peak(fit) - SEMANTIC_WEIGHT).nonzero()[0].tolist()
        if len(close) > 1:
            for number in sorted(close, key=fit.__getitem__, reverse=True)[:MOST_CONTENDERS]:
                gain = SEMANTIC_WEIGHT * self._ontology.fit(number, match.scores).score
                words[number] += gain
                fit[number] += gain
        return words, vector, memberships, evidence, fit

    def _penalty(self, page: Gist, fit: Floats) -> float:
        """What the best class loses if it rests on a word or two, and the rest point elsewhere."""
        if levels.peak(fit) < levels.LEAST_FIT or len(page.keys) < ENOUGH_TERMS:
            return 0.0
        if not levels.stands_alone(self._tree, fit, best := int(fit.argmax())):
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
        root, own = (levels.lifted(self._tree, fit, n) for n in (self._tree.roots[number], number))
        return levels.combine(root, own, self._ontology.fit(number, match.scores).score)


class PaperMethod(PaperMeasures):
    def place(self, terms: PageTerms, page: Gist, match: OntologyMatch) -> Decision:
        steps = self.descend(self.widen(terms.counts))
        return Decision(*steps[-1]) if steps else Decision(TOP)

    def reasons(
        self, number: int, rivals: list[int], terms: PageTerms, match: OntologyMatch
    ) -> Reasons:
        page = self.widen(terms.counts)
        measure = "topical" if self._tree.parents[number] == TOP else "t2s"
        return Reasons(
            self.scores(number, page),
            dict.fromkeys(sorted(self.terms[number] & page), 1.0),
            {rival: getattr(self.scores(rival, page), measure) for rival in rivals},
        )
