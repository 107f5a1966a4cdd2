"""Files one page at a time, from the taxonomy and the ontology alone."""

from collections import Counter

from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.knowledge.memo import Memo
from t2s_project.knowledge.model import Knowledge
from t2s_project.knowledge.terms import PageTerms
from t2s_project.scoring.filing import levels
from t2s_project.scoring.filing.arrays import Floats
from t2s_project.scoring.filing.explanation import (
    SHOWN_RIVALS,
    SHOWN_TERMS,
    Explanation,
    Level,
    Share,
)
from t2s_project.scoring.filing.facets import Describer
from t2s_project.scoring.filing.hierarchy import TOP, Hierarchy
from t2s_project.scoring.filing.ontology import Ontology, OntologyMatch
from t2s_project.scoring.filing.paper import PaperMeasures
from t2s_project.scoring.filing.profiles import Profiles
from t2s_project.scoring.placement import Placement, Scores
from t2s_project.scoring.spec import Strategy

__all__ = ["Filer", "OntologyMatch"]

KEPT_LANGUAGES = 32


class Filer:
    """The three measures of T2S. `analyzer` must be the one that made the pages' terms."""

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
        self.model = model  # it has its say in the final filing, where pages are embedded in bulk
        self.tree = Hierarchy(entry.path for entry in knowledge.classes)
        self.ontology = Ontology(knowledge, self.tree, analyzer)
        self._profiles = Memo(self._build_profiles, KEPT_LANGUAGES)
        self._paper = Memo(self._build_paper, KEPT_LANGUAGES)

    def match(self, terms: PageTerms) -> OntologyMatch:
        """The ontology's classes, properties and instances that the page names."""
        return self.ontology.match(terms, self.language(terms))

    def place(self, terms: PageTerms, match: OntologyMatch) -> Placement:
        """Choose the best root, then the best child, for as long as one fits."""
        if self.published:
            measures = self._paper[self.language(terms)]
            steps = measures.descend(measures.widen(terms.counts))
            number, scores = steps[-1] if steps else (TOP, Scores())
        else:
            fit = self.fit(terms)
            support = levels.lifted(self.tree, fit)
            number = levels.descend(
                self.tree, fit, support, lambda c: self.ontology.fit(c, match).score
            )
            scores = self._scores(number, fit, support, match)
        if number == TOP:
            return Placement(concepts=match.concepts)
        return Placement(self.tree.paths[number], scores, match.concepts)

    def place_query(self, text: str) -> Placement:
        """A query's class, found the way a page's is."""
        found = tuple(self.analyzer.terms(text))
        terms = PageTerms(self.analyzer.language, dict(Counter(found)), found)
        return self.place(terms, self.match(terms))

    def explain(self, terms: PageTerms, match: OntologyMatch, placement: Placement) -> Explanation:
        """Which terms and concepts gave which score, at each level of the placement."""
        number = self.tree.numbers.get(placement.path[: len(placement.path) - placement.grown], TOP)
        return Explanation(tuple(self._level(c, terms, match) for c in self.tree.lineage(number)))

    def fit(self, terms: PageTerms) -> Floats:
        """How well the page fits each class, under the default measure."""
        return levels.standing(self.tree, self._profiles[self.language(terms)].evidence(terms))

    def language(self, terms: PageTerms) -> str:
        return terms.language or self.analyzer.language

    def _scores(self, number: int, fit: Floats, support: Floats, match: OntologyMatch) -> Scores:
        if number == TOP:
            return Scores()
        topical = levels.squash(support[self.tree.lineage(number)[0]])
        taxonomic, semantic = levels.squash(fit[number]), self.ontology.fit(number, match).score
        return Scores(topical, semantic, taxonomic, topical * taxonomic * (1 + semantic) / 2)

    def _level(self, number: int, terms: PageTerms, match: OntologyMatch) -> Level:
        language, tree = self.language(terms), self.tree
        siblings = tree.children[tree.parents[number]].tolist()
        if self.published:
            measures = self._paper[language]
            page = measures.widen(terms.counts)
            scores = measures.scores(number, page)
            amounts = dict.fromkeys(sorted(measures.terms[number] & page), 1.0)
            rivals = {c: measures.scores(c, page).t2s for c in siblings}
        else:
            fit = self.fit(terms)
            support = levels.lifted(tree, fit)
            scores = self._scores(number, fit, support, match)
            amounts = self._profiles[language].contributions(terms, number)
            rivals = {c: levels.squash(support[c]) for c in siblings}
        total, domain = sum(amounts.values()), self.ontology.fit(number, match)
        others = sorted(
            (c for c in siblings if c != number and rivals[c]), key=lambda c: -rivals[c]
        )
        return Level(
            tree.paths[number][-1],
            scores,
            tuple(
                Share(self.analyzer.surface(t, language), amounts[t] / total)
                for t in list(amounts)[:SHOWN_TERMS]
            ),
            self.ontology.shown({c: match.scores[c] for c in domain.members}, language),
            domain.inside,
            domain.outside,
            tuple(Share(tree.paths[c][-1], rivals[c]) for c in others[:SHOWN_RIVALS]),
        )

    def _build_profiles(self, language: str) -> Profiles:
        describer = Describer(self.ontology, self.analyzer, language)
        classes = list(map(describer.describe, self.knowledge.classes, self.ontology.own_domains))
        return Profiles(classes, self.analyzer, language)

    def _build_paper(self, language: str) -> PaperMeasures:
        return PaperMeasures(self.knowledge, self.tree, self.ontology, self.analyzer, language)
