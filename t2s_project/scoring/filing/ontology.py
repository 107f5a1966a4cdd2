"""Dictionary matching of the concepts that a page names, and the semantic measure."""

import math
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import filterfalse, islice

import numpy as np
from msgspec import Struct

from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.knowledge.model import Knowledge, TaxonomyClass
from t2s_project.scoring.arrays import Ints, find
from t2s_project.scoring.filing.features import Gist
from t2s_project.scoring.filing.hierarchy import TOP, Hierarchy
from t2s_project.scoring.placement import ConceptMatch
from t2s_project.text.lexicon import load_lexicon
from t2s_project.text.memo import Memo
from t2s_project.text.terms import Label, term_keys

SHOWN_CONCEPTS = 8
MOST_MATCHES = 48  # of a page; a long one names many more concepts in passing
TITLE_MENTIONS = 4  # what a word of the title counts as
HALF_EVIDENCE = 20.0  # log-count times rarity at which a concept scores 0.5
HALF_DOMAIN = 1.0  # summed concept scores at which a domain scores 0.5


class OntologyMatch(Struct, frozen=True):
    """The concepts that a page names."""

    concepts: tuple[ConceptMatch, ...] = ()  # the best few, best first
    scores: dict[int, float] = {}  # 0 to 1, by position in `Knowledge.concepts`


class DomainFit(Struct, frozen=True):
    """What the default semantic measure is made of."""

    members: tuple[int, ...] = ()  # the matched concepts within the domain
    inside: int = 0  # their relations to matched concepts in the domain
    outside: int = 0  # and to matched concepts out of it
    score: float = 0.0


def labels_in(labels: Sequence[Label], language: str) -> list[str]:
    """The labels in a language or in none; failing those the first, which may be a name."""
    fitting = [label.text for label in labels if label.language in (language, "")]
    return fitting or [label.text for label in labels if label.language == labels[0].language]


def listed_terms(entry: TaxonomyClass, language: str) -> list[str]:
    """Those of a class that are in the language, or in none."""
    return [label.text for label in entry.terms if label.language in ("", language)]


def senses_of(classes: Sequence[TaxonomyClass]) -> list[int]:
    found = (load_lexicon().sense(name) for item in classes for name in item.senses)
    return [sense for sense in found if sense is not None]


class Ontology:
    """Concepts by term, and the domain of each taxonomy class."""

    def __init__(self, knowledge: Knowledge, tree: Hierarchy, analyzer: Analyzer) -> None:
        self.concepts, self.tree, self.analyzer = knowledge.concepts, tree, analyzer
        self._numbers = {concept.iri: number for number, concept in enumerate(self.concepts)}
        self.below: dict[int, list[int]] = defaultdict(list)  # subclasses and instances
        self.properties: dict[int, list[int]] = defaultdict(list)
        self._related: dict[int, set[int]] = defaultdict(set)
        for number in range(len(self.concepts)):
            self._link(number)
        self.index, self.members = cache(self._index), cache(self._members)
        self._labels = Memo(self._labels_in, 32)
        self._captions = Memo(self._caption, 20_000)
        self._is_property = {n for n, each in enumerate(self.concepts) if each.kind == "property"}
        self.own_domains = [self._domain_of(entry) for entry in knowledge.classes]
        self.domains: list[int | None] = []
        for own, parent in zip(self.own_domains, tree.parents, strict=True):
            self.domains.append(self.domains[parent] if own is None and parent != TOP else own)

    def terms(self, concept: int, language: str) -> list[str]:
        texts = labels_in(self.concepts[concept].labels, language)
        return [t for t in dict.fromkeys(self.analyzer.term(x, language) for x in texts) if t]

    def match(self, page: Gist, language: str) -> OntologyMatch:
        """Score each named concept by how often and how rare its labels are."""
        (keys, labels), evidence = self._labels[language], defaultdict[int, float](float)
        named = (find(keys, page.keys) < len(keys)).nonzero()[0]
        counts = (page.counts.frequencies + TITLE_MENTIONS * page.in_title).take(named).tolist()
        terms = page.counts.dictionary.terms(page.counts.ids.take(named))
        for term, count in zip(terms, counts, strict=True):
            rarity, concepts = labels[term]
            for concept in concepts:
                evidence[concept] += (1 + math.log(count)) * rarity
        best = sorted(sorted(evidence), key=evidence.__getitem__, reverse=True)[:MOST_MATCHES]
        scores = {n: evidence[n] / (evidence[n] + HALF_EVIDENCE) for n in best}
        return OntologyMatch(self.shown(scores, language), scores)

    def shown(self, scores: Mapping[int, float], language: str) -> tuple[ConceptMatch, ...]:
        """The first few classes and instances, labelled in the page's language."""
        things = islice(filterfalse(self._is_property.__contains__, scores), SHOWN_CONCEPTS)
        return tuple([ConceptMatch(*self._captions[n, language], scores[n]) for n in things])

    def descend(self, concept: int, stops: Container[int] = ()) -> dict[int, int]:
        """The concept and all below it, with their distances, not entering any of `stops`."""
        depths, queue = {concept: 0}, [concept]
        for parent in queue:
            for child in self.below.get(parent, ()):
                if child not in depths and child not in stops:
                    depths[child] = depths[parent] + 1
                    queue.append(child)
        return depths

    def fit(self, number: int, scores: Mapping[int, float]) -> DomainFit:
        """The default semantic measure of a taxonomy class, 0 to 1, from a match's `scores`.

        The matched concepts of its domain count for it, and so do the relations among them.
        A relation that leads to a matched concept outside the domain counts against it.
        """
        domain = self.domains[number]
        if domain is None:
            return DomainFit()
        members = self.members(domain)
        found = [concept for concept in scores if concept in members]
        ends = [end for c in found for end in self._related.get(c, ()) if end in scores]
        inside = sum(end in members for end in ends) // 2  # each was met from both of its ends
        outside = sum(end not in members for end in ends)
        mass = sum(scores[concept] for concept in found)
        mass *= (len(found) + 2 * inside) / (len(found) + inside + outside) if found else 0
        return DomainFit(tuple(found), inside, outside, mass / (mass + HALF_DOMAIN))

    def _index(self, language: str) -> dict[str, list[int]]:
        """The concepts that each term names, on a page in this language."""
        index = defaultdict(list)
        for number in range(len(self.concepts)):
            for term in self.terms(number, language):
                index[term].append(number)
        return dict(index)

    def _members(self, domain: int) -> frozenset[int]:
        """A class with its subclasses, their instances and their properties."""
        found = self.descend(domain)
        return frozenset([*found, *(p for one in found for p in self.properties.get(one, ()))])

    def _labels_in(self, language: str) -> tuple[Ints, Mapping[str, tuple[float, list[int]]]]:
        """The keys of the terms that name concepts; and by term, its rarity and its concepts."""
        index, rarity = self.index(language), self.analyzer.rarity
        labels = Memo[str, tuple[float, list[int]]](
            lambda term: (rarity(term, language), index.get(term, [])), 20_000
        )
        return np.unique(term_keys(index)), labels

    def _caption(self, key: tuple[int, str]) -> tuple[str, str]:
        """A concept's IRI, and its label in a language."""
        concept = self.concepts[key[0]]
        return concept.iri, labels_in(concept.labels, key[1])[0]

    def _link(self, number: int) -> None:
        concept = self.concepts[number]
        if concept.kind == "property":
            for domain in self._known(concept.domains):
                self.properties[domain].append(number)
                self._relate(domain, concept.ranges)
        else:
            for parent in self._known(concept.parents):
                self.below[parent].append(number)
            self._relate(number, [relation.target for relation in concept.relations])

    def _relate(self, source: int, targets: Iterable[str]) -> None:
        for target in self._known(targets):
            if target != source:
                self._related[source].add(target)
                self._related[target].add(source)

    def _known(self, iris: Iterable[str]) -> list[int]:
        return [self._numbers[iri] for iri in iris if iri in self._numbers]

    def _domain_of(self, entry: TaxonomyClass) -> int | None:
        """The class that the entry names by IRI, else one with its label or WordNet sense."""
        if entry.iri in self._numbers:
            return self._numbers[entry.iri]
        index = self.index(self.analyzer.language)
        named = (concept for term in self._names(entry) for concept in index.get(term, ()))
        return next((n for n in named if self.concepts[n].kind == "class"), None)

    def _names(self, entry: TaxonomyClass) -> Iterator[str]:
        yield self.analyzer.term(entry.path[-1])
        for sense in senses_of([entry]):
            yield from (term for term, rank, _ in load_lexicon().terms(sense) if rank == 1)
