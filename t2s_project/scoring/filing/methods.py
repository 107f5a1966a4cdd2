"""The two ways to file a page, ours and the published one, behind one interface.

In ours, a page's fit to a class is ln(1 + its terms' evidence / HALF_WORDS), plus a multiple of the
cosine of their word vectors, plus or minus its being one of the class's things. The ontology
settles near ties. It needs no statistics of a corpus, so a query is filed as a long page is.
"""

from collections import defaultdict
from typing import NamedTuple, Protocol

import numpy as np

from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.knowledge.model import Knowledge
from t2s_project.scoring.filing import levels
from t2s_project.scoring.filing.arrays import Floats
from t2s_project.scoring.filing.facets import Describer
from t2s_project.scoring.filing.gist import gist
from t2s_project.scoring.filing.hierarchy import TOP, Hierarchy
from t2s_project.scoring.filing.kinds import Kinds
from t2s_project.scoring.filing.levels import Evidence
from t2s_project.scoring.filing.meanings import ClassVectors, page_vector, term_cosines
from t2s_project.scoring.filing.names import NameReader
from t2s_project.scoring.filing.ontology import Ontology, OntologyMatch
from t2s_project.scoring.filing.paper import PaperMeasures
from t2s_project.scoring.filing.profiles import Profiles
from t2s_project.scoring.filing.weights import WEIGHTS
from t2s_project.scoring.placement import Scores
from t2s_project.text.terms import PageTerms
from t2s_project.text.vectors import Vectors

HALF_WORDS = 6.0  # the terms' evidence, in standard deviations, that doubles the odds
SEMANTIC_WEIGHT = 0.2  # the most that the semantic measure adds to a class's fit
MOST_CONTENDERS = 4
FEW_WORDS, MOST_EVIDENCE, ENOUGH_TERMS = 3, 0.9, 25
DOUBT, USUAL_GAP = 22.0, 0.12  # times the cosine by which the rest is nearer to another class
WITHOUT_WORDNET = 2.5  # times the cosine: what stands in for WordNet in other languages


class Reasons(NamedTuple):
    """Why a class was chosen among its siblings."""

    scores: Scores
    terms: dict[str, float]
    rivals: dict[int, float]
    membership: float = 0.0
    meaning: float = 0.0


class Method(Protocol):
    """For the pages of one language. `essence` is the `gist` of `terms`."""

    def place(
        self, terms: PageTerms, essence: PageTerms, match: OntologyMatch
    ) -> tuple[int, Scores] | None: ...

    def reasons(
        self, number: int, rivals: list[int], terms: PageTerms, match: OntologyMatch
    ) -> Reasons: ...


class T2SMethod:
    def __init__(
        self,
        knowledge: Knowledge,
        tree: Hierarchy,
        ontology: Ontology,
        analyzer: Analyzer,
        language: str,
        vectors: ClassVectors,
    ) -> None:
        self._tree, self._ontology, self._language = tree, ontology, language
        names = NameReader(analyzer, language)
        classes = Describer(knowledge.classes, ontology, names, language).descriptions()
        self._profiles, self._kinds = Profiles(classes, analyzer, language), Kinds(tree, names)
        self._vectors = vectors

    def evidence(self, essence: PageTerms, vector: Vectors, match: OntologyMatch) -> Evidence:
        """`vector` is the page's `page_vector`."""
        words = levels.in_context(self._tree, self._profiles.evidence(essence))
        cosines = self._vectors.cosines(vector)
        found = Evidence(
            np.log1p(words / HALF_WORDS) + WITHOUT_WORDNET * cosines * (self._language != "en"),
            cosines,
            self._kinds.logarithms(essence),
            np.zeros_like(words),
        )
        # The semantic measure costs the most, so it is taken only where it can change the choice.
        fit = found.fit()
        close = np.flatnonzero(fit > fit.max(initial=0) - SEMANTIC_WEIGHT)
        if len(close) > 1:
            for number in close[np.argsort(-fit[close], kind="stable")[:MOST_CONTENDERS]].tolist():
                found.words[number] += SEMANTIC_WEIGHT * self._ontology.fit(number, match).score
        return found

    def doubt(self, essence: PageTerms, fit: Floats) -> float:
        """What the best class loses if it rests on a word or two, and the rest point elsewhere."""
        is_weak = fit.max(initial=0) < levels.LEAST_FIT
        if (
            is_weak
            or len(essence.counts) < ENOUGH_TERMS
            or not levels.stands_alone(self._tree, fit)
        ):
            return 0.0
        amounts = self._profiles.contributions(essence, best := int(fit.argmax()))
        main = list(amounts)[:FEW_WORDS]
        if sum(amounts[term] for term in main) <= MOST_EVIDENCE * sum(amounts.values()):
            return 0.0
        rest = PageTerms(essence.language, essence.counts.select(~essence.counts.among(main)))
        cosines = self._vectors.cosines(page_vector(rest, self._language))
        return DOUBT * max(float(cosines.max() - cosines[best]) - USUAL_GAP, 0)

    def place(
        self, terms: PageTerms, essence: PageTerms, match: OntologyMatch
    ) -> tuple[int, Scores] | None:
        fit = self.evidence(essence, page_vector(essence, self._language), match).fit()
        number = levels.descend(self._tree, fit, self.doubt(essence, fit))
        if number == TOP:
            return None
        return number, self._scores(number, fit, levels.lifted(self._tree, fit)[number], match)

    def reasons(
        self, number: int, rivals: list[int], terms: PageTerms, match: OntologyMatch
    ) -> Reasons:
        essence = gist(terms)
        evidence = self.evidence(essence, page_vector(essence, self._language), match)
        support = levels.lifted(self._tree, fit := evidence.fit())
        meaning = max(float(evidence.meaning[number]), 0.0)
        amounts = defaultdict[str, float](float)
        for part, worth in (
            (self._profiles.contributions(essence, number), max(float(evidence.words[number]), 0)),
            (
                term_cosines(essence, self._language, self._vectors.own[number]),
                WEIGHTS.meaning * meaning,
            ),
        ):
            total = sum(part.values())
            for term in filter(part.get, part) if worth else ():
                amounts[term] += worth * part[term] / total
        return Reasons(
            self._scores(number, fit, support[number], match),
            dict(sorted(amounts.items(), key=lambda pair: (-pair[1], pair[0]))),
            {rival: levels.squash(support[rival]) for rival in rivals},
            self._kinds.memberships(terms).get(number, 0.0),
            meaning,
        )

    def _scores(self, number: int, fit: Floats, own: float, match: OntologyMatch) -> Scores:
        subtree = fit[self._tree.roots == self._tree.roots[number]]
        return levels.combine(subtree, own, self._ontology.fit(number, match).score)


class PaperMethod(PaperMeasures):
    def place(
        self, terms: PageTerms, essence: PageTerms, match: OntologyMatch
    ) -> tuple[int, Scores] | None:
        steps = self.descend(self.widen(terms.counts))
        return steps[-1] if steps else None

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
