"""A compiled topic, as plain data."""

from collections.abc import Collection, Container, Iterator
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from t2s_project.errors import InputError
from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.knowledge.model import Knowledge
from t2s_project.scoring.spec import TopicSpec

SourceKind = Literal["word", "sense", "class", "concept", "wikipedia", "examples", "terms"]
RIVALS = ("sense", "class", "concept")  # these may be wrong readings of a word


class Source(Struct, frozen=True):
    """One reason to look for some terms. All weights run from 0 to 1."""

    kind: SourceKind
    name: str  # the word, "bird.n.01", the class's path or the concept's IRI
    weight: float = 1.0  # the chance that the user means it
    names: dict[str, float] = {}  # things that fall under it: "albatross"
    cues: dict[str, float] = {}  # words that go with it: "beak"
    note: str = ""  # tells a reader which sense or concept this is
    signs: tuple[str, ...] = ()  # broader terms, which only show that this sense is meant


class Part(Struct, frozen=True):
    """A word or phrase of the query, widened by itself."""

    text: str
    rarity: float  # a rare part counts for more than a common one
    sources: tuple[Source, ...]
    pairs: tuple[str, ...] = ()  # the terms that it forms with its neighbours in the query
    settled: bool = False  # the user has set the weights, so the seeds do not


class Examples(Struct, frozen=True):
    """A logistic regression over unit-length TF-IDF vectors, from --like and --unlike pages."""

    weights: dict[str, float]
    liked: int
    unliked: int


class Topic(Struct, frozen=True, kw_only=True):
    """A page is on topic if it holds every part of one alternative."""

    spec: TopicSpec
    phrases: tuple[str, ...]  # what the analyzer must find and never drop
    alternatives: tuple[tuple[Part, ...], ...]
    context: tuple[Source, ...] = ()  # broader classes: they guide links but satisfy no part
    excluded: tuple[Source, ...] = ()
    examples: Examples | None = None

    def analyzer(self, knowledge: Knowledge) -> Analyzer:
        """What makes the terms of this topic's pages, in the crawl and in the final filing."""
        paper = self.spec.strategy == "paper"
        return Analyzer(knowledge, self.phrases, language=self.spec.language, paper=paper)

    def sources(self) -> Iterator[Source]:
        """Everything that counts for the topic."""
        for parts in self.alternatives:
            for part in parts:
                yield from part.sources
        yield from self.context

    def without(self, sources: Collection[str] = (), terms: Collection[str] = ()) -> "Topic":
        """The topic less the named senses, classes and concepts, and less the given terms."""
        unwanted = set(terms)

        def prune(old: tuple[Source, ...]) -> tuple[Source, ...]:
            return tuple(
                source if source.kind == "word" else less_terms(source, unwanted)
                for source in old
                if source.kind == "word" or source.name not in sources
            )

        parts = [
            [replace(p, sources=_lifted(prune(p.sources))) for p in a] for a in self.alternatives
        ]
        alternatives = tuple(tuple(a) for a in parts if all(part.sources for part in a))
        if not alternatives:
            raise InputError("Nothing is left of the topic.")
        return replace(self, alternatives=alternatives, context=prune(self.context))


def _lifted(sources: tuple[Source, ...]) -> tuple[Source, ...]:
    """Scale the senses so that the likeliest has weight 1."""
    top = max((source.weight for source in sources if source.kind == "sense"), default=0) or 1
    return tuple(replace(s, weight=s.weight / top) if s.kind == "sense" else s for s in sources)


def less_terms(source: Source, terms: Container[str]) -> Source:
    names = {term: weight for term, weight in source.names.items() if term not in terms}
    cues = {term: weight for term, weight in source.cues.items() if term not in terms}
    return replace(source, names=names, cues=cues)


def raise_to(weights: dict[str, float], others: dict[str, float], scale: float = 1.0) -> None:
    """Merge `others`, scaled, into `weights`; the larger weight of a term stays."""
    for term, weight in others.items():
        if weight * scale > weights.get(term, 0.0):
            weights[term] = weight * scale
