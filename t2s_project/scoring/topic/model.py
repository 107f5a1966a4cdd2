"""A compiled topic, as plain data."""

from collections.abc import Collection, Container, Iterable, Iterator
from typing import Literal

from msgspec import Struct, msgpack
from msgspec.structs import replace

from t2s_project.config.spec import TopicSpec
from t2s_project.errors import InputError
from t2s_project.knowledge.analyzer import Analyzer, labels_of
from t2s_project.knowledge.model import Knowledge

SourceKind = Literal["word", "sense", "class", "concept", "wikipedia", "examples", "terms"]
# A page must be about a subject: "NURSING education and research". A setting only narrows the
# other parts down: "COMPUTER law and ethics".
Role = Literal["", "subject", "setting"]
RIVALS = ("sense", "class", "concept")  # these may be wrong readings of a word


class Source(Struct, frozen=True):
    """One reason to look for some terms. All weights run from 0 to 1."""

    kind: SourceKind
    name: str  # the word, "bird.n.01", the class's path or the concept's IRI
    weight: float = 1.0  # the chance that the user means it
    names: dict[str, float] = {}  # things that fall under it: "albatross"
    cues: dict[str, float] = {}  # words that go with it: "beak"
    note: str = ""  # tells a reader which sense or concept this is, or what a word is short for
    signs: tuple[str, ...] = ()  # broader terms, which only show that this sense is meant


class Part(Struct, frozen=True):
    """A word or phrase of the query, widened by itself."""

    text: str
    rarity: float  # a rare part counts for more than a common one
    sources: tuple[Source, ...]
    pairs: tuple[str, ...] = ()  # the terms that it forms with its neighbours in the query
    settled: bool = False  # the user has set the weights, so the seeds do not
    quoted: bool = False  # a page must have it
    is_name: bool = False  # beside other parts, a page must have it or be about it
    role: Role = ""
    ruled_out: tuple[Source, ...] = ()  # senses that the user does not mean

    @property
    def narrows(self) -> bool:
        """Whether it only narrows the other parts down, so that more of it shows nothing more."""
        return self.is_name or self.role == "setting"

    def keeping(self, sources: Collection[Source]) -> "Part":
        """The part with these sources, the likeliest sense at 1. Its other senses are ruled out."""
        names = {source.name for source in sources}
        dropped = [s for s in (*self.ruled_out, *self.sources) if s.name not in names]
        top = max((source.weight for source in sources if source.kind == "sense"), default=0) or 1
        lifted = (replace(s, weight=s.weight / top) if s.kind == "sense" else s for s in sources)
        ruled_out = tuple(source for source in dropped if source.kind == "sense")
        return replace(self, sources=tuple(lifted), ruled_out=ruled_out)


class Examples(Struct, frozen=True):
    """A logistic regression over unit-length TF-IDF vectors, from --like and --unlike pages."""

    weights: dict[str, float]
    liked: int
    unliked: int


class Topic(Struct, frozen=True, kw_only=True):
    """A page is on topic if it is about all the parts of one alternative."""

    spec: TopicSpec
    phrases: tuple[str, ...]  # what the analyzer must find and never drop
    alternatives: tuple[tuple[Part, ...], ...]
    context: tuple[Source, ...] = ()  # broader classes: they guide links but satisfy no part
    excluded: tuple[Source, ...] = ()
    examples: Examples | None = None
    is_language_open: bool = False  # the query was too short to tell, so the first page decides

    def analyzer(self, knowledge: Knowledge) -> Analyzer:
        """What makes the terms of this topic's pages, in the crawl and in the final filing."""
        paper = self.spec.strategy == "paper"
        return Analyzer(knowledge, self.phrases, language=self.spec.language, paper=paper)

    def parts(self) -> Iterator[Part]:
        return (part for parts in self.alternatives for part in parts)

    def sources(self) -> Iterator[Source]:
        """Everything that counts for the topic."""
        yield from (source for part in self.parts() for source in part.sources)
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

        parts = [[p.keeping(prune(p.sources)) for p in row] for row in self.alternatives]
        alternatives = tuple(tuple(row) for row in parts if all(part.sources for part in row))
        if not alternatives:
            raise InputError("Nothing is left of the topic.")
        return replace(self, alternatives=alternatives, context=prune(self.context))

    def with_labels(self, knowledge: Knowledge) -> "Topic":
        """The topic with the labels that it looks for among its phrases, so they stay its terms."""
        analyzer = self.analyzer(knowledge)
        used = {t for s in (*self.sources(), *self.excluded) for t in (*s.names, *s.cues)}
        labels = (
            label.text
            for label in labels_of(knowledge)
            if (term := analyzer.term(label.text)) in used and not analyzer.is_plain(term)
        )
        return replace(self, phrases=tuple(dict.fromkeys([*self.phrases, *labels])))


def unpack_topic(packed: bytes) -> Topic:
    """From the form in which Redis and the store keep it."""
    return msgpack.decode(packed, type=Topic)


def less_terms(source: Source, terms: Container[str]) -> Source:
    names = {term: weight for term, weight in source.names.items() if term not in terms}
    cues = {term: weight for term, weight in source.cues.items() if term not in terms}
    return replace(source, names=names, cues=cues)


def terms_of(sources: Iterable[Source]) -> dict[str, float]:
    """Their names and cues, each with its greatest weight."""
    terms: dict[str, float] = {}
    for source in sources:
        raise_to(terms, source.names, source.weight)
        raise_to(terms, source.cues, source.weight)
    return terms


def raise_to(weights: dict[str, float], others: dict[str, float], scale: float = 1.0) -> None:
    """Merge `others`, scaled, into `weights`; the larger weight of a term stays."""
    for term, weight in others.items():
        if weight * scale > weights.get(term, 0.0):
            weights[term] = weight * scale
