"""The published measures, for `--strategy paper`: ratios of sets of terms.

The paper leaves some details open, and these are our reading. A class's terms are the words of its
name, its listed terms and the lemmas of its listed senses. The subclasses of a matched class are
its direct ones. The ratios favour classes with few terms, and a long page's T holds most common
words, which is why these measures file poorly.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence, Set
from functools import lru_cache, partial

from t2s_project.knowledge.model import TaxonomyClass
from t2s_project.scoring.filing.explanation import Reasons
from t2s_project.scoring.filing.hierarchy import TOP
from t2s_project.scoring.filing.ontology import Ontology, listed_terms, senses_of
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


class PaperMethod:
    """The published measures over the pages of one language."""

    def __init__(self, classes: Sequence[TaxonomyClass], ontology: Ontology, language: str) -> None:
        self._tree, self._ontology = ontology.tree, ontology
        self._analyzer, self._language = ontology.analyzer, language
        self._terms = list(map(self._class_terms, classes))
        self._subtrees: dict[int, set[str]] = defaultdict(set)
        for number, terms in enumerate(self._terms):
            self._subtrees[self._tree.roots[number]] |= terms
        self._index = ontology.index(language)
        self._useful = set(self._index).union(*self._terms)
        self._owners = defaultdict(list)
        for concept, properties in ontology.properties.items():
            for number in properties:
                self._owners[number].append(concept)
        self._synonyms = lru_cache(CACHED_TERMS)(self._find_synonyms)
        self._widened = lru_cache(CACHED_TERMS)(self._widen)

    def place(self, terms: Iterable[str]) -> tuple[int, Scores]:
        """The best root, then the best child of each level, for as long as one has a term in T."""
        (page, matched), children = self._read(terms), self._tree.children
        number = max(self._subtrees, key=lambda r: coverage(page, self._subtrees[r]), default=TOP)
        if number == TOP or page.isdisjoint(self._subtrees[number]):
            return TOP, Scores()
        scores = partial(self._scores, page, matched, coverage(page, self._subtrees[number]))
        while fitting := [int(n) for n in children.get(number, ()) if page & self._terms[n]]:
            number = max(fitting, key=lambda child: scores(child).t2s)
        return number, scores(number)

    def reasons(self, number: int, rivals: list[int], terms: Iterable[str]) -> Reasons:
        page, matched = self._read(terms)

        def scores(other: int) -> Scores:
            topical = coverage(page, self._subtrees[self._tree.roots[other]])
            return self._scores(page, matched, topical, other)

        measure = "topical" if self._tree.parents[number] == TOP else "t2s"
        used = dict.fromkeys(sorted(self._terms[number] & page), 1.0)
        return Reasons(scores(number), used, {n: getattr(scores(n), measure) for n in rivals})

    def _read(self, terms: Iterable[str]) -> tuple[set[str], set[int]]:
        """T, and the ontology classes that it names by their own labels or their properties'.

        T is the terms with two rounds of synonyms, less those that no measure would count.
        """
        page = set[str]().union(*map(self._widened, terms))
        named = {concept for term in page for concept in self._index.get(term, ())}
        named.update([owner for concept in named for owner in self._owners.get(concept, ())])
        return page, self._classes(named)

    def _scores(self, page: Set[str], matched: Set[int], topical: float, number: int) -> Scores:
        taxonomic = coverage(page, self._terms[number])
        return combine(topical, self._semantic(number, matched), taxonomic)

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
        listed = listed_terms(entry, self._language)
        terms = {self._analyzer.term(text, self._language) for text in listed}
        terms.update(self._analyzer.terms(entry.path[-1], self._language))
        if self._language == "en":
            terms.update(t for s in senses_of([entry]) for t, _, _ in load_lexicon().terms(s))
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
