"""How well a page holds the topic's own terms. This needs no statistics from the crawl."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.scoring.topic.model import RIVALS, Part, Source, Topic, raise_to
from t2s_project.scoring.topic.sketch import Sketch

# A density is a share of a page's terms.
LEAST_DENSITY = 0.01  # what a page needs of a word that is otherwise never seen
TITLE = 1.0  # a title that names a part is, by itself, all the density that the part needs
LEAD = 0.3
KIND = 0.5  # "The albatross is a seabird"
OTHER_KIND = 0.7  # what is left to a page that says it is about something else
SHORT_PAGE = 4  # terms added to every page's length
TRACE = 0.03  # keeps a logarithm finite
PAIR = 2.0  # extra hits for a word that stands beside its neighbour in the query
SHORTENED = 2.0  # uses of a phrase's last word that count, for each use of the phrase
SURPLUS = 4.0  # more than this of one part does not make up for another
STEEPNESS = 2.0
PASSING_MENTION = 0.005  # the density of excluded terms that halves a page's relevance

Spans = list[tuple[str, float]]


class Wording(NamedTuple):
    """A part's terms, with its sources merged."""

    terms: dict[str, float]
    share: float = 1.0  # of its alternative
    needed: float = 1.0  # the density at which a page is as likely about it as not
    pairs: tuple[str, ...] = ()
    heads: tuple[str, ...] = ()  # of its phrase, where nothing else makes them terms
    own: tuple[str, ...] = ()  # as the user wrote it


class Matcher:
    """`trust` overrides the weights of sources, by name, once the seeds have shown the senses."""

    def __init__(
        self, topic: Topic, analyzer: Analyzer, trust: Mapping[str, float] | None = None
    ) -> None:
        self._alternatives = []
        self._context = _merge(topic.context, trust)
        self.excluded = _merge(topic.excluded, trust)
        self.terms = dict(self._context)
        for parts in topic.alternatives:
            whole, wordings = sum(math.sqrt(part.rarity) for part in parts), []
            for part in parts:
                wordings.append(_wording(part, math.sqrt(part.rarity) / whole, analyzer, trust))
                raise_to(self.terms, wordings[-1].terms, wordings[-1].share)
            self._alternatives.append(wordings)

    def match(self, page: Sketch) -> tuple[float, float]:
        """The log-odds that the page is on topic, and how fully it holds every part (0 to 1)."""
        title = spans_of(page.title)
        best, fullest = TRACE**2, 0.0
        for parts in self._alternatives:
            strength = held = 1.0
            for part in parts:
                hits = _hits(page, part)
                own = _strength(page, title, part, hits)
                strength *= (own if len(parts) == 1 else min(own, SURPLUS)) ** part.share
                held *= 1 - 0.9 * math.exp(-2 * hits)
            best, fullest = max(best, strength * held), max(fullest, held)
        return STEEPNESS * math.log(best), fullest

    def allowance(self, page: Sketch) -> float:
        """1, falling to 0 as the page is about something excluded."""
        if not self.excluded:
            return 1.0
        density = count_hits(page, self.excluded) / (page.length + SHORT_PAGE)
        titled = _strongest(page.title, self.excluded)
        return (1 - titled) / (1 + (density / PASSING_MENTION) ** 2)

    def literalness(self, page: Sketch) -> float:
        """0 to 1, as the page uses the query's own words and not just what they were widened to."""
        uses = max(
            min(sum(page.matches.get(term, 0) for term in part.own) for part in parts)
            for parts in self._alternatives
        )
        return uses / (uses + LEAST_DENSITY * (page.length + SHORT_PAGE))

    def naming(self, terms: Sequence[str]) -> float:
        """How surely a short text, such as an anchor, names something under the topic; 0 to 1."""
        if self.terms.keys().isdisjoint(terms):
            return 0.0
        spans = spans_of(terms)
        best = max(
            sum(part.share * _naming(spans, part.terms) for part in parts)
            for parts in self._alternatives
        )
        return max(best, _naming(spans, self._context)) * (1 - _strongest(terms, self.excluded))


def _wording(
    part: Part, share: float, analyzer: Analyzer, trust: Mapping[str, float] | None
) -> Wording:
    terms = _merge(part.sources, trust)
    words = [source for source in part.sources if source.kind == "word"]
    cues = {term: weight for word in words for term, weight in word.cues.items()}
    own = tuple(term for word in words for term in word.names)
    heads = tuple(term for term, weight in cues.items() if terms.get(term) == weight)
    # The parts of one alternative have to share the page.
    needed = needed_density(terms, analyzer) * math.sqrt(share)
    return Wording(terms, share, needed, part.pairs, heads, own)


def _hits(page: Sketch, part: Wording) -> float:
    """Once a page has said "solar cell" it may go on with "cell"; that alone shows nothing."""
    short = {head: page.matches.get(head, 0) for head in part.heads}
    firm = max(count_hits(page, part.terms) - sum(part.terms[h] * n for h, n in short.items()), 0)
    pairs = sum(page.matches.get(pair, 0) for pair in part.pairs)
    return firm + min(sum(short.values()), SHORTENED * firm) + PAIR * pairs


def _strength(page: Sketch, title: Spans, part: Wording, hits: float) -> float:
    """How much of the part the page has, where 1 is just enough."""
    kind = _strongest(page.kind, part.terms)
    strength = hits / (page.length + SHORT_PAGE) / part.needed + TRACE + KIND * kind
    strength += TITLE * _naming(title, part.terms) + LEAD * _strongest(page.lead, part.terms)
    return strength * (OTHER_KIND + (1 - OTHER_KIND) * kind if page.kind else 1.0)


def needed_density(terms: Mapping[str, float], analyzer: Analyzer) -> float:
    """Any page has a few words for illnesses or for colours, so a wide part needs more of them."""
    return LEAST_DENSITY + 2 / 3 * math.sqrt(general_density(terms, analyzer))


def general_density(terms: Mapping[str, float], analyzer: Analyzer) -> float:
    """The terms' density in general language, from the share of 500-word texts that hold each."""
    chances = (min(math.exp(0.3 - analyzer.rarity(term)), 0.999) for term in terms)
    return sum(-w * math.log1p(-p) for w, p in zip(terms.values(), chances, strict=True)) / 500


def count_hits(page: Sketch, terms: Mapping[str, float]) -> float:
    return sum([terms[term] * count for term, count in page.matches.items() if term in terms])


def spans_of(terms: Sequence[str]) -> Spans:
    """Each term of a name, with how much of the name it stands for.

    The last words are the head: a "black swan" is a swan, but "Swan Lake" is less so. A word
    inside a known phrase counts less again: a "sea horse" is no horse.

    >>> spans_of(["swan", "lake"])
    [('swan', 0.5), ('lake', 0.8)]
    """
    words = [term for term in terms if "_" not in term]
    inside = {word for term in terms if "_" in term for word in term.split("_")}
    spans = []
    for term in terms:
        own = term.split("_")
        span = 1.0 if len(own) >= len(words) else 0.8 if own[-1] == words[-1] else 0.5
        spans.append((term, span * 0.6 if term in inside and span < 1 else span))
    return spans


def _naming(spans: Spans, terms: Mapping[str, float]) -> float:
    return max([terms[term] * span for term, span in spans if term in terms], default=0.0)


def _strongest(found: Iterable[str], terms: Mapping[str, float]) -> float:
    return max([terms[term] for term in found if term in terms], default=0.0)


def _merge(sources: Iterable[Source], trust: Mapping[str, float] | None) -> dict[str, float]:
    terms: dict[str, float] = {}
    for source in sources:
        weight = source.weight
        if trust and source.kind in RIVALS:
            weight = trust.get(source.name, weight)
        raise_to(terms, source.names, weight)
        raise_to(terms, source.cues, weight)
    return terms
