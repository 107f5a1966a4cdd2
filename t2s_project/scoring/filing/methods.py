"""The two ways to file a page, ours and the published one, behind one interface."""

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
from t2s_project.scoring.filing.names import NameReader
from t2s_project.scoring.filing.ontology import Ontology, OntologyMatch
from t2s_project.scoring.filing.paper import PaperMeasures
from t2s_project.scoring.filing.profiles import Profiles
from t2s_project.scoring.placement import Scores
from t2s_project.text.terms import PageTerms

SEMANTIC_WEIGHT = 0.15  # the most by which the semantic measure raises a class's fit
MOST_CONTENDERS = 4


class Reasons(NamedTuple):
    """Why a class was chosen among its siblings."""

    scores: Scores
    terms: dict[str, float]
    rivals: dict[int, float]
    membership: float = 0.0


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
    ) -> None:
        self._tree, self._ontology = tree, ontology
        names = NameReader(analyzer, language)
        classes = Describer(knowledge.classes, ontology, names, language).descriptions()
        self._profiles, self._kinds = Profiles(classes, analyzer, language), Kinds(tree, names)

    def fit(self, essence: PageTerms, match: OntologyMatch) -> Floats:
        """How well the page fits each class; 0 or more."""
        evidence = levels.in_context(self._tree, self._profiles.evidence(essence))
        fit = evidence * self._kinds.factors(essence)
        # The semantic measure costs the most, so it is taken only where it can change the choice.
        close = np.flatnonzero(fit > fit.max(initial=0) / (1 + SEMANTIC_WEIGHT))
        if len(close) > 1:
            for number in close[np.argsort(-fit[close], kind="stable")[:MOST_CONTENDERS]].tolist():
                fit[number] *= 1 + SEMANTIC_WEIGHT * self._ontology.fit(number, match).score
        return fit

    def place(
        self, terms: PageTerms, essence: PageTerms, match: OntologyMatch
    ) -> tuple[int, Scores] | None:
        number = levels.descend(fit := self.fit(essence, match))
        return None if number == TOP else (number, self._scores(number, fit, fit[number], match))

    def reasons(
        self, number: int, rivals: list[int], terms: PageTerms, match: OntologyMatch
    ) -> Reasons:
        fit = self.fit(essence := gist(terms), match)
        support = levels.lifted(self._tree, fit)
        return Reasons(
            self._scores(number, fit, support[number], match),
            self._profiles.contributions(essence, number),
            {rival: levels.squash(support[rival]) for rival in rivals},
            self._kinds.memberships(terms).get(number, 0.0),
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
