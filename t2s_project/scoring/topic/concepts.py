"""Widening through an ontology, by the measures of ontology-focused crawling."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from t2s_project.errors import InputError
from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.knowledge.model import Concept
from t2s_project.scoring.spec import Measure
from t2s_project.scoring.topic.model import Source, raise_to

STEP = 0.5
MAX_STEPS = 4  # halved four times, a concept no longer counts
MAX_REACH = 20_000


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

    def label(self, iri: str) -> str:
        return self._concepts[iri].labels[0].text

    def __contains__(self, iri: object) -> bool:
        return iri in self._concepts

    def source(self, iri: str, measure: Measure | None, weight: float = 1.0) -> Source:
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
        return Source(
            "concept", iri, weight, self._terms(named), self._terms(related), self.label(iri)
        )

    def _spread(
        self, start: str, following: Callable[[str], Iterable[str]], step: float
    ) -> dict[str, float]:
        weights, queue = {start: 1.0}, [start]
        for iri in queue:
            if weights[iri] * step < STEP**MAX_STEPS or len(queue) > MAX_REACH:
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
