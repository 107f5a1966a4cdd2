"""Ontology learning: concepts, synonyms, instances and relations from a stored crawl."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from t2s_project.errors import InputError
from t2s_project.knowledge.conformance import Checker
from t2s_project.knowledge.model import Knowledge, Relation
from t2s_project.knowledge.rdf.triples import Triple
from t2s_project.metadata.graphs import crawl_knowledge, page_graphs
from t2s_project.metadata.mentions import Frequencies, LabelIndex, sentences
from t2s_project.metadata.patterns import Sentence
from t2s_project.metadata.proposals import Claim, Sighting, Suggestion, Support
from t2s_project.metadata.senses import LEAST_WORTH, ClaimRanker, Disambiguator
from t2s_project.metadata.stated import stated_claims
from t2s_project.store.store import Store
from t2s_project.text.vectors import unit

MAX_EVIDENCE = 5  # pages listed for one suggestion
MAX_TEXT = 100_000  # characters read of one page
_SUBJECT = 1000  # characters of each page that give the crawl's subject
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
    """The suggestions that are worth showing, the best first."""
    index, checker = LabelIndex(knowledge.concepts), Checker(knowledge.concepts)
    senses, frequencies = Disambiguator(knowledge.concepts, checker), Frequencies(index)
    support: dict[str, _Support] = defaultdict(_Support)
    subject = senses.vector("")
    for page in pages:
        subject += senses.vector(f"{page.title}. {page.text[:_SUBJECT]}", page.language)
        for sighting in _sightings(page, index, checker, frequencies):
            support[sighting.claim.identity()].add(page.url, sighting)
    for url, sighting in frequencies.sightings():
        support[sighting.claim.identity()].add(url, sighting)
    judge = ClaimRanker(index, checker, senses, unit(subject))
    settled = filter(None, (judge.settled(found.suggestion()) for found in support.values()))
    worths = [(judge.worth(found), found) for found in settled if _is_news(found.claim, checker)]
    worths.sort(key=lambda pair: (-pair[0], pair[1].claim.sentence()))
    good = (found for worth, found in worths if worth >= LEAST_WORTH)
    return [_shown(found, checker) for found in _one_place_each(good, checker)]


def pick(suggestions: Sequence[Suggestion], ids: Iterable[str]) -> list[Suggestion]:
    """The suggestions with these ids; raises InputError for an id that none has."""
    wanted = set(ids)
    if unknown := wanted - {suggestion.id for suggestion in suggestions}:
        raise InputError(f"No suggestion has the id {', '.join(sorted(unknown))}.")
    return [suggestion for suggestion in suggestions if suggestion.id in wanted]


def _sightings(
    page: PageFacts, index: LabelIndex, checker: Checker, frequencies: Frequencies
) -> Iterator[Sighting]:
    yield from stated_claims(list(page.triples), checker, index)
    frequencies.start_page()
    text = page.text[:MAX_TEXT]
    prose, is_english = 0, page.language in ("en", "")
    for quote, words in sentences(text):
        sentence = Sentence(words, index, page.language)
        if is_english:
            frequencies.add(page.url, quote, words)
        claims = list(sentence.claims(checker))
        prose += quote.endswith(".")
        if prose <= _OPENING and is_english:
            claims += sentence.definition(page.title, text)
        yield from (Sighting(claim, "wording", quote) for claim in claims)


def _is_news(claim: Claim, checker: Checker) -> bool:
    if claim.property and claim.target and (subject := checker.find(claim.subject.iri)):
        return Relation(claim.property.iri, claim.target.iri) not in subject.relations
    return True


def _one_place_each(ranked: Iterable[Suggestion], checker: Checker) -> Iterable[Suggestion]:
    """A new name gets its best supported class, or one under that if a page gives one."""
    chosen: dict[str, Suggestion] = {}
    for suggestion in ranked:
        claim = suggestion.claim
        name = claim.subject.iri if claim.kind in ("concept", "instance") else claim.identity()
        place = chosen.setdefault(name, suggestion).claim.target
        if (
            claim.target
            and claim.target != place
            and (not place or checker.fits([claim.target.iri], [place.iri]))
        ):
            chosen[name] = suggestion
    # "Kepler" adds nothing to "Johannes Kepler".
    things = (s.claim.subject.label.split() for s in chosen.values() if s.claim.kind == "instance")
    ends = {words[-1] for words in things if len(words) > 1}
    return (
        s
        for s in chosen.values()
        if s.claim.kind != "instance" or s.claim.subject.label not in ends
    )


def _shown(suggestion: Suggestion, checker: Checker) -> Suggestion:
    """With its id, and the sense of its class."""
    claim = suggestion.claim
    if claim.target and (concept := checker.find(claim.target.iri)):
        above = next(filter(None, map(checker.find, concept.parents)), None)
        sense = above.labels[0].text if above else ""
        claim = replace(claim, target=replace(claim.target, sense=sense))
    return replace(suggestion, id=claim.identity(), claim=claim)


@dataclass
class _Support:
    first: Sighting | None = None
    sources: set[str] = field(default_factory=set)
    quotes: dict[str, str] = field(default_factory=dict)  # by URL; empty past the first few

    def add(self, url: str, sighting: Sighting) -> None:
        self.first = self.first or sighting
        self.sources.add(sighting.source)
        self.quotes.setdefault(url, sighting.quote if len(self.quotes) < MAX_EVIDENCE else "")

    def suggestion(self) -> Suggestion:
        assert self.first is not None
        evidence = tuple(Support(*pair) for pair in islice(self.quotes.items(), MAX_EVIDENCE))
        sources = tuple(sorted(self.sources))
        return Suggestion("", self.first.claim, sources, len(self.quotes), evidence)
