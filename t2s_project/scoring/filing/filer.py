"""Files one page at a time, from the taxonomy and the ontology alone."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.knowledge.model import Knowledge
from t2s_project.scoring.filing import levels
from t2s_project.scoring.filing.arrays import Floats
from t2s_project.scoring.filing.explanation import Explanation, Level, notes_on, shares, strongest
from t2s_project.scoring.filing.facets import Describer
from t2s_project.scoring.filing.gist import gist
from t2s_project.scoring.filing.hierarchy import TOP, Hierarchy
from t2s_project.scoring.filing.kinds import Kinds
from t2s_project.scoring.filing.names import NameReader
from t2s_project.scoring.filing.ontology import Ontology, OntologyMatch
from t2s_project.scoring.filing.paper import PaperMeasures
from t2s_project.scoring.filing.profiles import Profiles
from t2s_project.scoring.placement import Placement, Scores
from t2s_project.scoring.spec import Strategy
from t2s_project.text.memo import Memo
from t2s_project.text.terms import PageTerms

__all__ = ["Filer", "OntologyMatch"]

KEPT_LANGUAGES = 32
SEMANTIC_WEIGHT = 0.15  # the most by which the semantic measure raises a class's fit
MOST_CONTENDERS = 4


class _Tables(NamedTuple):
    profiles: Profiles
    kinds: Kinds


class _Reasons(NamedTuple):
    scores: Scores
    terms: dict[str, float]
    rivals: dict[int, float]


class Filer:
    """The three measures of T2S. `analyzer` must be the one that made the pages' terms.

    The tables for a language are built at its first page.
    """

    def __init__(
        self,
        knowledge: Knowledge,
        analyzer: Analyzer,
        *,
        strategy: Strategy = "t2s",
        model: str | None = None,
    ) -> None:
        self.knowledge, self.analyzer = knowledge, analyzer
        self.published = strategy == "paper"
        self.model = model  # it has its say in the final filing, which has the pages' text
        self.tree = Hierarchy(entry.path for entry in knowledge.classes)
        self.ontology = Ontology(knowledge, self.tree, analyzer)
        self._tables = Memo(self._build_tables, KEPT_LANGUAGES)
        self._paper = Memo(self._build_paper, KEPT_LANGUAGES)
        self._latest = (PageTerms("", {}),) * 2

    def match(self, terms: PageTerms) -> OntologyMatch:
        """The ontology's classes, properties and instances that the page names."""
        return self.ontology.match(self._gist(terms), self._language(terms))

    def place(self, terms: PageTerms, match: OntologyMatch) -> Placement:
        """Choose the best root, then the best child, for as long as one fits."""
        if self.published:
            measures = self._paper[self._language(terms)]
            if steps := measures.descend(measures.widen(terms.counts)):
                return Placement(self.tree.paths[steps[-1][0]], steps[-1][1], match.concepts)
        elif (number := levels.descend(fit := self.fit(self._gist(terms), match))) != TOP:
            scores = self._scores(number, fit, match)
            return Placement(self.tree.paths[number], scores, match.concepts)
        return Placement(concepts=match.concepts)

    def place_query(self, text: str) -> Placement:
        """A query's class, found the way a page's is."""
        found = tuple(self.analyzer.terms(text))
        terms = PageTerms(self.analyzer.language, dict(Counter(found)), found)
        return self.place(terms, self.match(terms))

    def fit(self, terms: PageTerms, match: OntologyMatch) -> Floats:
        """How well a page's `gist` fits each class under the default measures; 0 or more."""
        profiles, kinds = self._tables[self._language(terms)]
        fit = levels.in_context(self.tree, profiles.evidence(terms)) * kinds.factors(terms)
        # The semantic measure costs the most, so it is taken only where it can change the choice.
        close = np.flatnonzero(fit > fit.max(initial=0) / (1 + SEMANTIC_WEIGHT))
        if len(close) > 1:
            for number in close[np.argsort(-fit[close], kind="stable")[:MOST_CONTENDERS]].tolist():
                fit[number] *= 1 + SEMANTIC_WEIGHT * self.ontology.fit(number, match).score
        return fit

    def explain(self, terms: PageTerms, match: OntologyMatch, placement: Placement) -> Explanation:
        """Which of the page's own terms and concepts gave which score, at each level."""
        number = self.tree.numbers.get(placement.path[: len(placement.path) - placement.grown], TOP)
        steps = tuple(self._level(step, terms, match) for step in self.tree.lineage(number))
        return Explanation(steps, notes_on(placement, self.place(terms, match)))

    def _gist(self, terms: PageTerms) -> PageTerms:
        """`match` and `place` are called on one page in turn, so the latest is kept."""
        if (latest := self._latest)[0] is not terms:
            latest = self._latest = terms, gist(terms)
        return latest[1]

    def _language(self, terms: PageTerms) -> str:
        return terms.language or self.analyzer.language

    def _scores(self, number: int, fit: Floats, match: OntologyMatch) -> Scores:
        subtree = fit[self.tree.roots == self.tree.roots[number]]
        return levels.combine(subtree, fit[number], self.ontology.fit(number, match).score)

    def _level(self, number: int, terms: PageTerms, match: OntologyMatch) -> Level:
        language, domain = self._language(terms), self.ontology.fit(number, match)
        rivals = [c for c in self.tree.children[self.tree.parents[number]].tolist() if c != number]
        find_reasons = self._published_reasons if self.published else self._default_reasons
        reasons = find_reasons(number, rivals, terms, match)
        kinds = {} if self.published else self._tables[language].kinds.memberships(terms)
        return Level(
            self.tree.paths[number][-1],
            reasons.scores,
            shares(reasons.terms, lambda term: self.analyzer.surface(term, language)),
            self.ontology.shown({c: match.scores[c] for c in domain.members}, language),
            domain.inside,
            domain.outside,
            kinds.get(number, 0.0),
            strongest({self.tree.paths[c][-1]: score for c, score in reasons.rivals.items()}),
        )

    def _default_reasons(
        self, number: int, rivals: list[int], terms: PageTerms, match: OntologyMatch
    ) -> _Reasons:
        fit = self.fit(terms := gist(terms), match)
        support = levels.lifted(self.tree, fit)
        subtree = fit[self.tree.roots == self.tree.roots[number]]
        return _Reasons(
            levels.combine(subtree, support[number], self.ontology.fit(number, match).score),
            self._tables[self._language(terms)].profiles.contributions(terms, number),
            {rival: levels.squash(support[rival]) for rival in rivals},
        )

    def _published_reasons(
        self, number: int, rivals: list[int], terms: PageTerms, match: OntologyMatch
    ) -> _Reasons:
        measures = self._paper[self._language(terms)]
        page = measures.widen(terms.counts)
        measure = "topical" if self.tree.parents[number] == TOP else "t2s"
        return _Reasons(
            measures.scores(number, page),
            dict.fromkeys(sorted(measures.terms[number] & page), 1.0),
            {rival: getattr(measures.scores(rival, page), measure) for rival in rivals},
        )

    def _build_tables(self, language: str) -> _Tables:
        names = NameReader(self.analyzer, language)
        classes = Describer(self.knowledge.classes, self.ontology, names, language).descriptions()
        return _Tables(Profiles(classes, self.analyzer, language), Kinds(self.tree, names))

    def _build_paper(self, language: str) -> PaperMeasures:
        return PaperMeasures(self.knowledge, self.tree, self.ontology, self.analyzer, language)
