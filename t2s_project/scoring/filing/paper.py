"""The published measures, for `--strategy paper`: ratios of sets of terms.

The paper leaves some details open, and these are our reading. A class's terms are the words of its
name, its listed terms and the lemmas of its listed senses. The subclasses of a matched class are
its direct ones. The ratios favour classes with few terms, and a long page's T holds most common
words, which is why these measures file poorly.
"""

from collections import defaultdict
from collections.abc import Iterable, Set
from functools import lru_cache

from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.knowledge.model import Knowledge, TaxonomyClass
from t2s_project.scoring.filing.hierarchy import TOP, Hierarchy
from t2s_project.scoring.filing.ontology import Ontology
from t2s_project.scoring.placement import Scores
from t2s_project.text.lexicon import load_lexicon

CACHED_TERMS = 100_000


def coverage(page: Set[object], vocabulary: Set[object]) -> float:
    """Share of a class's terms that the page uses, 0 to 1.

    >>> coverage({"beak", "nest", "tax"}, {"beak", "nest", "wing", "egg"})
    0.5
    """
    return len(page & vocabulary) / max(len(vocabulary), 1)


def combine(topical: float, semantic: float, taxonomic: float) -> Scores:
    """T2S = topical x taxonomic x (1 + semantic).

    >>> combine(0.5, 1.0, 0.25).t2s
    0.25
    """
    return Scores(topical, semantic, taxonomic, topical * taxonomic * (1 + semantic))


class PaperMeasures:
    """The published measures over the pages of one language."""

    def __init__(
        self,
        knowledge: Knowledge,
        tree: Hierarchy,
        ontology: Ontology,
        analyzer: Analyzer,
        language: str,
    ) -> None:
        self._tree, self._ontology = tree, ontology
        self._analyzer, self._language = analyzer, language
        self.terms = [self._class_terms(entry) for entry in knowledge.classes]
        self._subtrees: dict[int, set[str]] = defaultdict(set)
        for number, terms in enumerate(self.terms):
            self._subtrees[tree.lineage(number)[0]] |= terms
        self._index = ontology.index(language)
        self._useful = set(self._index).union(*self.terms)
        self._owners = defaultdict(list)
        for concept, properties in ontology.properties.items():
            for number in properties:
                self._owners[number].append(concept)
        self._synonyms = lru_cache(CACHED_TERMS)(self._find_synonyms)
        self._widened = lru_cache(CACHED_TERMS)(self._widen)

    def widen(self, terms: Iterable[str]) -> set[str]:
        """T: the terms with two rounds of synonyms, less those that no measure would count."""
        return set().union(*map(self._widened, terms))

    def matched(self, page: Set[str]) -> set[int]:
        """The ontology classes that T names, by their own labels or their properties'."""
        named = {concept for term in page for concept in self._index.get(term, ())}
        named.update([owner for concept in named for owner in self._owners.get(concept, ())])
        return self._classes(named)

    def descend(self, page: Set[str]) -> list[tuple[int, Scores]]:
        """The best root, then the best child of each level, for as long as one has a term in T."""
        matched = self.matched(page)
        root = max(self._subtrees, key=lambda r: coverage(page, self._subtrees[r]), default=TOP)
        if root == TOP or page.isdisjoint(self._subtrees[root]):
            return []
        topical = coverage(page, self._subtrees[root])
        steps = [(root, self._scores(root, topical, page, matched))]
        while True:
            children = map(int, self._tree.children.get(steps[-1][0], ()))
            fitting = [child for child in children if not page.isdisjoint(self.terms[child])]
            if not fitting:
                return steps
            options = [(child, self._scores(child, topical, page, matched)) for child in fitting]
            steps.append(max(options, key=lambda option: option[1].t2s))

    def scores(self, number: int, page: Set[str]) -> Scores:
        """The measures of any one class."""
        topical = coverage(page, self._subtrees[self._tree.lineage(number)[0]])
        return self._scores(number, topical, page, self.matched(page))

    def _scores(self, number: int, topical: float, page: Set[str], matched: Set[int]) -> Scores:
        return combine(topical, self._semantic(number, matched), coverage(page, self.terms[number]))

    def _semantic(self, number: int, matched: Set[int]) -> float:
        """Classes matched / classes + subclasses matched / subclasses of those matched; 0 to 2."""
        domain = self._ontology.domains[number]
        if domain is None:
            return 0.0
        classes = self._classes(self._ontology.members(domain))
        below = (self._ontology.below.get(concept, ()) for concept in classes & matched)
        subclasses = self._classes(child for children in below for child in children)
        return coverage(matched, classes) + coverage(matched, subclasses)

    def _classes(self, concepts: Iterable[int]) -> set[int]:
        return {number for number in concepts if self._ontology.concepts[number].kind == "class"}

    def _class_terms(self, entry: TaxonomyClass) -> set[str]:
        listed = [label.text for label in entry.terms if label.language in ("", self._language)]
        terms = {self._analyzer.term(text, self._language) for text in listed}
        terms.update(self._analyzer.terms(entry.path[-1], self._language))
        if self._language == "en":
            lexicon = load_lexicon()
            senses = [sense for sense in map(lexicon.sense, entry.senses) if sense is not None]
            terms.update(term for sense in senses for term, _, _ in lexicon.terms(sense))
        return terms - {""}

    def _widen(self, term: str) -> tuple[str, ...]:
        second_round = set().union(*map(self._synonyms, self._synonyms(term)))
        return tuple(second_round & self._useful)

    def _find_synonyms(self, term: str) -> tuple[str, ...]:
        if self._language != "en":
            return (term,)
        lexicon = load_lexicon()
        word = " ".join(lexicon.surface(part) or part for part in term.split("_"))
        readings = lexicon.senses(word, "nv")
        return tuple({term, *(t for r in readings for t, _, _ in lexicon.terms(r.sense))})
