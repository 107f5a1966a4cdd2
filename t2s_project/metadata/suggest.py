"""Ontology learning: concepts, synonyms, instances and relations from a stored crawl."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from t2s_project.errors import InputError
from t2s_project.knowledge.annotations import Checker
from t2s_project.knowledge.model import Knowledge, Relation
from t2s_project.knowledge.rdf.triples import Triple
from t2s_project.metadata.graphs import crawl_knowledge, page_graphs
from t2s_project.metadata.mentions import Frequencies, LabelIndex, sentences
from t2s_project.metadata.patterns import Quoted, Sentence, StatedClaims
from t2s_project.metadata.proposals import Claim, Suggestion, Support
from t2s_project.metadata.senses import LEAST_WORTH, ClaimRanker, Disambiguator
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
    store: Store,
    crawl: str,
    knowledge: Knowledge | None = None,
    *,
    everything: bool = False,
    most: int | None = None,
) -> list[Suggestion]:
    """Suggestions for the crawl's ontology, or for `knowledge`, from its on-topic pages or all.

    With `most`, only so many of them are read, the most relevant.
    """

    def pages() -> Iterator[PageFacts]:
        for graph in page_graphs(store, crawl, wanted=not everything, most=most):
            if (page := store.find(crawl, graph.url)) and not page.duplicate_of:
                text = store.text(page.id)
                yield PageFacts(page.url, page.title, text, page.language, graph.triples)

    return suggest_from(pages(), knowledge or crawl_knowledge(store, crawl))


def suggest_from(pages: Iterable[PageFacts], knowledge: Knowledge) -> list[Suggestion]:
    """The suggestions that are worth showing, the best first."""
    index = LabelIndex(knowledge.concepts)
    senses, frequencies = Disambiguator(knowledge.concepts, index), Frequencies(index)
    tally, subject = _Tally(), senses.vector("")
    for page in pages:
        subject += senses.vector(f"{page.title}. {page.text[:_SUBJECT]}", page.language)
        for claim, quote in StatedClaims(page.triples, index):
            tally.add(claim, "metadata", page.url, quote)
        for claim, quote in _worded_claims(page, index, frequencies):
            tally.add(claim, "wording", page.url, quote)
    for sighting in frequencies.sightings():
        tally.add(*sighting)
    ranker = ClaimRanker(index, senses, unit(subject))
    settled = filter(None, map(ranker.settled, tally.suggestions()))
    worths = [(ranker.worth(found), found) for found in settled if _is_news(found.claim, index)]
    worths.sort(key=lambda pair: (-pair[0], pair[1].claim.sentence()))
    good = (found for worth, found in worths if worth >= LEAST_WORTH)
    return [_shown(found, index) for found in _one_place_each(good, index)]


def pick(suggestions: Sequence[Suggestion], ids: Iterable[str]) -> list[Suggestion]:
    """The suggestions with these ids; raises InputError for an id that none has."""
    wanted = set(ids)
    if unknown := wanted - {suggestion.id for suggestion in suggestions}:
        raise InputError(f"No suggestion has the id {', '.join(sorted(unknown))}.")
    return [suggestion for suggestion in suggestions if suggestion.id in wanted]


def _worded_claims(page: PageFacts, index: LabelIndex, frequencies: Frequencies) -> Quoted:
    """The page's phrases are counted on the way."""
    frequencies.start_page()
    text, prose, is_english = page.text[:MAX_TEXT], 0, page.language in ("en", "")
    for quote, words in sentences(text):
        sentence = Sentence(words, index, page.language)
        yield from ((claim, quote) for claim in sentence.claims())
        prose += quote.endswith(".")
        if is_english:
            frequencies.add(page.url, quote, words)
        if is_english and prose <= _OPENING:
            yield from ((claim, quote) for claim in sentence.definition(page.title, text))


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
        target = claim.target
        if target and target != place and (not place or checker.fits([target.iri], [place.iri])):
            chosen[name] = suggestion
    # "Kepler" adds nothing to "Johannes Kepler".
    things = {key: s.claim.subject.label for key, s in chosen.items() if s.claim.kind == "instance"}
    ends = {words[-1] for words in map(str.split, things.values()) if len(words) > 1}
    return (suggestion for key, suggestion in chosen.items() if things.get(key) not in ends)


def _shown(suggestion: Suggestion, checker: Checker) -> Suggestion:
    """With its id, and the sense of its class."""
    claim = suggestion.claim
    if claim.target and (concept := checker.find(claim.target.iri)):
        above = next(filter(None, map(checker.find, concept.parents)), None)
        sense = above.labels[0].text if above else ""
        claim = replace(claim, target=replace(claim.target, sense=sense))
    return replace(suggestion, id=claim.identity(), claim=claim)


class _Tally:
    """For each claim: its first form, its sources, and by URL the first few pages' quotes."""

    def __init__(self) -> None:
        self._found: dict[str, tuple[Claim, set[str], dict[str, str]]] = {}

    def add(self, claim: Claim, source: str, url: str, quote: str) -> None:
        _, sources, quotes = self._found.setdefault(claim.identity(), (claim, set(), {}))
        sources.add(source)
        quotes.setdefault(url, quote if len(quotes) < MAX_EVIDENCE else "")

    def suggestions(self) -> Iterator[Suggestion]:
        for claim, sources, quotes in self._found.values():
            evidence = tuple(Support(*pair) for pair in islice(quotes.items(), MAX_EVIDENCE))
            yield Suggestion("", claim, tuple(sorted(sources)), len(quotes), evidence)
