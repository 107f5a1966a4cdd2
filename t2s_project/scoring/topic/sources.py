"""The terms under a WordNet sense, a taxonomy's class or an ontology's concept.

Concepts are weighed by the measures of ontology-focused crawling.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from difflib import get_close_matches
from functools import cached_property

from t2s_project.config.spec import Measure
from t2s_project.errors import InputError
from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.knowledge.model import Concept, TaxonomyClass
from t2s_project.query.expansion import signs_of, widen
from t2s_project.scoring.filing.ontology import senses_of
from t2s_project.scoring.topic.model import Source, raise_to
from t2s_project.text.lexicon import BROADER, Lexicon, load_lexicon
from t2s_project.text.terms import Label

TYPICAL = 0.7  # a class's listed term, which may be a name for it or just go with it
MAX_NAMED = 3
_LISTING = re.compile(r"\s*(?:,|&|\band\b)\s*")

STEP = 0.5
FURTHEST = 4  # halved four times, a concept no longer counts
MAX_CONCEPTS = 20_000


class Classes:
    """Finds the classes that a query names, and the terms of their subtrees."""

    def __init__(self, classes: Sequence[TaxonomyClass], analyzer: Analyzer) -> None:
        self._classes = classes
        self._analyzer = analyzer

    def __contains__(self, path: str) -> bool:
        return any("/".join(item.path) == path for item in self._classes)

    def at(self, path: str) -> TaxonomyClass:
        """The class with this path, or the only one whose path ends so."""
        wanted = "/" + path.strip().strip("/").casefold()
        paths = {"/".join(item.path): item for item in self._classes}
        found = [name for name in paths if f"/{name.casefold()}" == wanted] or [
            name for name in paths if f"/{name.casefold()}".endswith(wanted)
        ]
        if len(found) == 1:
            return paths[found[0]]
        if found:
            raise InputError(f"The class '{path}' is ambiguous: {', '.join(found[:5])}.")
        leaves = {item.path[-1].casefold(): name for name, item in paths.items()}
        close = get_close_matches(wanted.rpartition("/")[2], leaves, 3)
        hint = f" Close to it: {', '.join(leaves[leaf] for leaf in close)}." if close else ""
        raise InputError(f"The taxonomy has no class '{path}'.{hint}")

    def named(self, text: str) -> list[TaxonomyClass]:
        """The classes that go by this name, alone ("Birds") or with a parent's ("bird biology")."""
        words = self._words(text)
        found = [
            item
            for item, names in zip(self._classes, self._names, strict=True)
            if (rests := [words - name for name in names if name and name <= words])
            if any(rest <= self._words(", ".join(item.path)) for rest in rests)
        ]
        return sorted(found, key=lambda item: len(item.path))[:MAX_NAMED]

    def listing(self, text: str) -> list[TaxonomyClass]:
        """The classes that have the text among their terms; they are broader than it."""
        term, start = self._analyzer.term(text), text[:3].casefold()
        return [
            item
            for item in self._classes
            if any(
                label.text[:3].casefold() == start and self._term(label) == term
                for label in item.terms
            )
        ][:MAX_NAMED]

    def exceeds(self, item: TaxonomyClass, words: set[str]) -> bool:
        """Whether the class's name has a word beyond these."""
        return not self._words(item.path[-1]) <= words

    def source(self, top: TaxonomyClass, weight: float = 1.0) -> Source:
        """All the terms of the class's subtree."""
        subtree = [item for item in self._classes if item.path[: len(top.path)] == top.path]
        names, cues = widen(load_lexicon(), senses_of(subtree))
        for item in subtree:
            listed = {self._term(label): TYPICAL for label in item.terms}
            # A subclass's name may mean little without its parent's: "History", "Equipment".
            own = 1.0 if item is top else TYPICAL
            titles = {self._analyzer.term(name): own for name in _LISTING.split(item.path[-1])}
            raise_to(cues, listed)
            raise_to(names if item is top else cues, titles)
        names.pop("", None)
        cues.pop("", None)
        return Source("class", "/".join(top.path), weight, names, cues)

    @cached_property
    def _names(self) -> list[list[frozenset[str]]]:
        """Per class: its name, each name that it lists, and its names in the query's language."""
        language = self._analyzer.language
        return [
            [
                *map(self._words, {item.path[-1], *_LISTING.split(item.path[-1])}),
                *(self._words(t.text) for t in item.terms if t.language == language != "en"),
            ]
            for item in self._classes
        ]

    def _words(self, text: str) -> frozenset[str]:
        return frozenset(self._analyzer.words(text))

    def _term(self, label: Label) -> str:
        return self._analyzer.term(label.text, label.language or None)


class Concepts:
    """Finds target concepts, and weighs the others by their distance from a target."""

    def __init__(self, concepts: Sequence[Concept], analyzer: Analyzer) -> None:
        self._concepts = {concept.iri: concept for concept in concepts}
        self._analyzer = analyzer

    def find(self, name: str) -> list[str]:
        """The concepts with this IRI, local name, OBO id or label."""
        if name in self._concepts:
            return [name]
        endings = tuple(joint + name.replace(":", "_") for joint in "#/:")
        found = [iri for iri in self._concepts if iri.endswith(endings)] or self.named(name)
        if not found:
            raise InputError(f"The ontology has no concept '{name}'. Give its IRI or a label.")
        return found

    def named(self, text: str) -> list[str]:
        # Looking at the first letters first spares stemming every label of a large ontology.
        term, start = self._analyzer.term(text), text[:3].casefold()
        return [
            iri
            for iri, concept in self._concepts.items()
            if any(
                label.text[:3].casefold() == start and self._analyzer.term(label.text) == term
                for label in concept.labels
            )
        ]

    def __contains__(self, iri: object) -> bool:
        return iri in self._concepts

    def source(self, iri: str, measure: Measure | None) -> Source:
        """With no measure, all that is under the target counts in full, and its relations half."""
        named, related = {iri: 1.0}, {}
        if measure is None:
            named = self._spread(iri, self._children.__getitem__, 1.0)
            related = {other: STEP for under in named for other in self._joined[under]}
        if measure in ("taxonomic", "total"):
            named = self._spread(iri, self._children.__getitem__, STEP)
            named |= self._spread(iri, lambda other: self._concepts[other].parents, STEP)
        if measure in ("relational", "total"):
            raise_to(named, dict.fromkeys(self._joined[iri], STEP))
        label = self._concepts[iri].labels[0].text
        return Source("concept", iri, 1.0, self._terms(named), self._terms(related), label)

    def _spread(
        self, start: str, following: Callable[[str], Iterable[str]], step: float
    ) -> dict[str, float]:
        weights, queue = {start: 1.0}, [start]
        for iri in queue:
            if weights[iri] * step < STEP**FURTHEST or len(queue) > MAX_CONCEPTS:
                break
            for other in following(iri):
                if other not in weights:
                    # An instance is its class, not a step away from it.
                    is_instance = self._concepts[other].kind == "instance"
                    weights[other] = weights[iri] * (1.0 if is_instance else step)
                    queue.append(other)
        return weights

    def _terms(self, weights: dict[str, float]) -> dict[str, float]:
        terms: dict[str, float] = {}
        for iri, weight in weights.items():
            labels = self._concepts[iri].labels
            found = (self._analyzer.term(label.text, label.language or None) for label in labels)
            raise_to(terms, dict.fromkeys(filter(None, found), weight))
        return terms

    @cached_property
    def _children(self) -> dict[str, list[str]]:
        children = defaultdict(list)
        for concept in self._concepts.values():
            for parent in concept.parents:
                children[parent].append(concept.iri)
        return children

    @cached_property
    def _joined(self) -> dict[str, list[str]]:
        """Concepts joined by a property, either way round."""
        joined = defaultdict(list)
        for concept in self._concepts.values():
            pairs = [(concept.iri, relation.target) for relation in concept.relations]
            pairs += [(domain, to) for domain in concept.domains for to in concept.ranges]
            for one, other in pairs:
                if one in self._concepts and other in self._concepts:
                    joined[one].append(other)
                    joined[other].append(one)
        return joined


def sense_source(lexicon: Lexicon, sense: int, weight: float) -> Source:
    names, cues = widen(lexicon, [sense])
    broader = lexicon.related(sense, *BROADER, "pertainym", "similar")[:1]
    note = ", ".join(lexicon.lemmas(sense)[:4])
    note += "".join(f" ({lexicon.lemmas(other)[0]})" for other in broader)
    return Source("sense", lexicon.name(sense), weight, names, cues, note, signs_of(lexicon, sense))
