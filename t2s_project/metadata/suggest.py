"""Propose concepts, synonyms, instances and relations from a stored crawl."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from t2s_project.errors import InputError
from t2s_project.knowledge.conformance import Checker
from t2s_project.knowledge.model import Knowledge, Relation
from t2s_project.metadata.frequency import Frequencies
from t2s_project.metadata.graphs import crawl_knowledge, page_graphs
from t2s_project.metadata.mentions import Index, sentences
from t2s_project.metadata.proposals import KINDS, Claim, Sighting, Suggestion, Support
from t2s_project.metadata.stated import stated_claims
from t2s_project.metadata.wording import Sentence
from t2s_project.rdf.triples import Triple
from t2s_project.store.store import Store

MAX_EVIDENCE = 5  # pages listed for one suggestion
MAX_TEXT = 100_000  # characters read of one page
_OPENING = 4  # sentences within which a page defines its subject


class PageFacts(NamedTuple):
    """What is read of one page."""

    url: str
    title: str
    text: str
    language: str = "en"
    triples: Sequence[Triple] = ()


def suggest(
    store: Store, crawl: str, knowledge: Knowledge | None = None, *, everything: bool = False
) -> list[Suggestion]:
    """Suggestions for the crawl's ontology, or for `knowledge`, from its on-topic pages or all."""

    def pages() -> Iterator[PageFacts]:
        for graph in page_graphs(store, crawl, wanted=not everything):
            if (page := store.find(crawl, graph.url)) and not page.duplicate_of:
                text = store.text(page.id)
                yield PageFacts(page.url, page.title, text, page.language, graph.triples)

    return suggest_from(pages(), knowledge or crawl_knowledge(store, crawl))


def suggest_from(pages: Iterable[PageFacts], knowledge: Knowledge) -> list[Suggestion]:
    """The suggestions by kind, the best supported first."""
    index, checker = Index(knowledge.concepts), Checker(knowledge.concepts)
    frequencies = Frequencies(index, checker)
    support: dict[str, _Support] = defaultdict(_Support)
    for page in pages:
        for sighting in _sightings(page, index, checker, frequencies):
            support[sighting.claim.identity()].add(page.url, sighting)
    for url, sighting in frequencies.sightings():
        support[sighting.claim.identity()].add(url, sighting)
    weighed = (_weighed(s.suggestion(key), index, checker) for key, s in support.items())
    found = list(filter(None, weighed))
    placed = {s.claim.subject.iri for s in found if s.claim.target and s.claim.kind != "relation"}
    return sorted(
        (s for s in found if _is_news(s.claim, checker, placed)),
        key=lambda s: (KINDS.index(s.claim.kind), *_doubt(s), s.claim.subject.label, s.id),
    )


def pick(suggestions: Sequence[Suggestion], ids: Iterable[str]) -> list[Suggestion]:
    """The suggestions with these ids; raises InputError for an id that none has."""
    wanted = set(ids)
    if unknown := wanted - {suggestion.id for suggestion in suggestions}:
        raise InputError(f"No suggestion has the id {', '.join(sorted(unknown))}.")
    return [suggestion for suggestion in suggestions if suggestion.id in wanted]


def _sightings(
    page: PageFacts, index: Index, checker: Checker, frequencies: Frequencies
) -> Iterator[Sighting]:
    yield from stated_claims(list(page.triples), checker, index)
    frequencies.start_page()
    text = page.text[:MAX_TEXT]
    prose = 0
    for quote, words in sentences(text):
        sentence = Sentence(words, index, page.language)
        frequencies.add(page.url, page.language, quote, words, sentence.mentions)
        claims = list(sentence.claims(checker))
        prose += quote.endswith(".")
        if prose <= _OPENING and page.language in ("en", ""):
            claims += sentence.definition(page.title, text)
        yield from (Sighting(claim, "wording", quote) for claim in claims)


def _weighed(suggestion: Suggestion, index: Index, checker: Checker) -> Suggestion | None:
    """WordNet seconds a common noun's parent. If it knows better, one page is not enough."""
    claim = suggestion.claim
    is_worded = "wording" in suggestion.sources and claim.kind in ("concept", "instance")
    if not (is_worded and claim.target and (kinds := index.kinds_of(claim.subject.label))):
        return suggestion
    if checker.fits((kind.iri for kind in kinds), [claim.target.iri]):
        return replace(suggestion, sources=(*suggestion.sources, "wordnet"))
    return suggestion if suggestion.pages > 1 or claim.kind == "instance" else None


def _is_news(claim: Claim, checker: Checker, placed: set[str]) -> bool:
    """Not in the ontology yet, and not a vaguer form of another suggestion."""
    if claim.target is None:
        return claim.subject.iri not in placed
    if claim.property and (subject := checker.find(claim.subject.iri)):
        return Relation(claim.property.iri, claim.target.iri) not in subject.relations
    return True


def _doubt(suggestion: Suggestion) -> tuple[bool, float]:
    """What has a place in the ontology comes first. A statement counts as three mere uses."""
    pages = suggestion.pages / (3 if "frequency" in suggestion.sources else 1)
    return suggestion.claim.target is None, -pages - (len(suggestion.sources) - 1)


@dataclass
class _Support:
    first: Sighting | None = None
    sources: set[str] = field(default_factory=set)
    quotes: dict[str, str] = field(default_factory=dict)  # by URL; empty past the first few

    def add(self, url: str, sighting: Sighting) -> None:
        self.first = self.first or sighting
        self.sources.add(sighting.source)
        self.quotes.setdefault(url, sighting.quote if len(self.quotes) < MAX_EVIDENCE else "")

    def suggestion(self, key: str) -> Suggestion:
        assert self.first is not None
        evidence = tuple(Support(*pair) for pair in islice(self.quotes.items(), MAX_EVIDENCE))
        sources = tuple(sorted(self.sources))
        return Suggestion(key, self.first.claim, sources, len(self.quotes), evidence)
