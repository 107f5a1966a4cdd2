"""How well a page holds the topic's own terms. This needs no statistics from the crawl."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from t2s_project.scoring.topic.model import Source, Topic, raise_to
from t2s_project.scoring.topic.sketch import Sketch

USUAL_DENSITY = 0.03  # share of a page's terms at which it is as likely on topic as not
STEEPNESS = 2.0
TITLE = 0.03  # a title that names the topic counts as this much density
LEAD = 0.01
SHORT_PAGE = 10  # terms added to every page's length
TRACE = 0.001


class Wording(NamedTuple):
    """A part's terms, with its sources merged."""

    share: float  # of its alternative
    names: dict[str, float]
    terms: dict[str, float]  # names and cues


class Matcher:
    """`trust` scales sources by name, as the crawl finds which senses are meant."""

    def __init__(self, topic: Topic, trust: Mapping[str, float]) -> None:
        self.alternatives = [
            [
                Wording(
                    math.sqrt(part.rarity) / sum(math.sqrt(other.rarity) for other in parts),
                    *_merge(part.sources, trust),
                )
                for part in parts
            ]
            for parts in topic.alternatives
        ]
        self.context = Wording(1.0, *_merge(topic.context, trust))
        self.excluded = Wording(1.0, *_merge(topic.excluded, trust))
        self.terms = dict(self.context.terms)
        for parts in self.alternatives:
            for part in parts:
                raise_to(self.terms, part.terms, part.share)

    def match(self, page: Sketch) -> tuple[float, float]:
        """The log-odds that the page is on topic, and a ceiling (0 to 1) for its relevance."""
        density, ceiling = 0.0, 0.0
        for parts in self.alternatives:
            found = [_density(page, part) for part in parts]
            mean = math.prod((d + TRACE) ** p.share for (d, _), p in zip(found, parts, strict=True))
            held = math.prod(1 - 0.9 * math.exp(-2 * hits) for _, hits in found)
            density, ceiling = max(density, mean * held), max(ceiling, held)
        if self.excluded.terms:
            unwanted, _ = _density(page, self.excluded)
            ceiling /= 1 + (unwanted / (USUAL_DENSITY / 6)) ** 2
        return STEEPNESS * math.log(density / USUAL_DENSITY), ceiling

    def naming(self, terms: Sequence[str]) -> float:
        """How surely a short text, such as an anchor, names something under the topic; 0 to 1."""
        if not terms or self.terms.keys().isdisjoint(terms):
            return 0.0
        spans = spans_of(terms)
        best = max(
            sum(part.share * _naming(spans, part) for part in parts) for parts in self.alternatives
        )
        best = max(best, _naming(spans, self.context))
        return best * (1 - _naming(spans, self.excluded))


def spans_of(terms: Sequence[str]) -> list[tuple[str, float]]:
    """Each term of a name with how much of the name it stands for.

    The last words are a name's head: a "black swan" is a swan, but a "swan lake" is less so.
    """
    words = [term for term in terms if "_" not in term]
    inside = {word for term in terms if "_" in term for word in term.split("_")}
    spans = []
    for term in terms:
        own = term.split("_")
        if len(own) >= len(words):
            spans.append((term, 1.0))
        else:
            spans.append(
                (term, (0.8 if own[-1] == words[-1] else 0.5) * (0.6 if term in inside else 1))
            )
    return spans


def _naming(spans: Iterable[tuple[str, float]], part: Wording) -> float:
    return max([part.terms.get(term, 0.0) * span for term, span in spans], default=0.0)


def _density(page: Sketch, part: Wording) -> tuple[float, float]:
    terms = part.terms
    hits = sum([terms[term] * count for term, count in page.matches.items() if term in terms])
    title = _naming(spans_of(page.title), part)
    lead = max([terms.get(term, 0.0) for term in page.lead], default=0.0)
    return hits / (page.length + SHORT_PAGE) + TITLE * title + LEAD * lead, hits


def _merge(
    sources: Iterable[Source], trust: Mapping[str, float]
) -> tuple[dict[str, float], dict[str, float]]:
    names: dict[str, float] = {}
    cues: dict[str, float] = {}
    for source in sources:
        weight = trust.get(source.name, source.weight)
        raise_to(names, source.names, weight)
        raise_to(cues, source.cues, weight)
    raise_to(cues, names)
    return names, cues
