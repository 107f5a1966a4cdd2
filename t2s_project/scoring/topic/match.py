"""Term matching: the density of the topic's own terms. It needs no statistics from the crawl."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.scoring.topic.model import Part, Topic, raise_to, terms_of
from t2s_project.scoring.topic.sketch import ALWAYS, Sketch

Spans = list[tuple[str, float]]
_WORD = re.compile(r"[^\W\d]+")


class MatchParameters(NamedTuple):
    """The fitted weights rest on these. A density is a share of a page's terms."""

    least_density: float = 0.01  # what a page needs of a word that is otherwise never seen
    title: float = 1.0  # a title that names a part is, by itself, all the density that it needs
    lead: float = 0.3
    kind: float = 0.5  # "The albatross is a seabird"
    other_kind: float = 0.7  # what is left to a page that says it is about something else
    short_page: int = 4  # terms added to every page's length
    trace: float = 0.03  # keeps a logarithm finite
    pair: float = 2.0  # extra hits for a word that stands beside its neighbour in the query
    shortened: float = 2.0  # uses of a phrase's last word that count, for each use of the phrase
    surplus: float = 8.0  # more than this of one part does not make up for another
    name_surplus: float = 1.5
    required: float = 0.4  # the strength of a name in a page that is more than in passing about it
    subject: float = 1.0  # the same for "nursing" in "nursing research"
    naming: float = 0.75  # the least weight of a term that stands for its whole part
    # A page may mention what is excluded so often against the topic's terms, and against all terms.
    passing: float = 0.6
    passing_density: float = 0.005


P = MatchParameters()


class Wording(NamedTuple):
    """A part's terms, with its sources merged."""

    terms: dict[str, float]
    share: float  # of its alternative
    needed: float  # the density at which a page is as likely about it as not
    part: Part
    heads: tuple[str, ...]  # of its phrase, where nothing else makes them terms


class Match(NamedTuple):
    """A page against one alternative."""

    words: float  # log(1 + the geometric mean of its parts' strengths)
    held: list[float]  # for each part: 1, falling to 0 as the page lacks it


class Matcher:
    def __init__(self, topic: Topic, analyzer: Analyzer) -> None:
        self.alternatives: list[list[Wording]] = []
        self._context = terms_of(topic.context)
        own = {t for source in topic.sources() if source.kind == "word" for t in source.names}
        # "python -snake" must not exclude every page for saying "python".
        self.excluded = {t: w for t, w in terms_of(topic.excluded).items() if t not in own}
        self.terms = dict(self._context)
        for parts in topic.alternatives:
            whole, wordings = sum(math.sqrt(part.rarity) for part in parts), []
            for part in parts:
                wordings.append(self._wording(part, math.sqrt(part.rarity) / whole, analyzer))
                raise_to(self.terms, wordings[-1].terms, wordings[-1].share)
            self.alternatives.append(wordings)
        texts = (" ".join(part.text for part in parts).lower() for parts in topic.alternatives)
        self._glued = {
            a + b: f"{a} {b}" for text in texts for a, b in pairwise(_WORD.findall(text))
        }

    def unglued(self, text: str) -> str:
        """With neighbours in the query apart, where a URL has joined them: /solarpanels/."""
        if not any(map(text.lower().__contains__, self._glued)):
            return text
        return _WORD.sub(lambda word: self._glued.get(word[0].lower(), word[0]), text)

    def match(self, page: Sketch) -> Iterator[Match]:
        """For each alternative."""
        for parts in self.alternatives:
            words, held = 0.0, []
            has_subject = not all(part.part.narrows for part in parts)
            for part, strength in zip(parts, strengths(page, parts), strict=True):
                most = P.name_surplus if part.part.narrows and has_subject else P.surplus
                words += part.share * math.log(min(strength + P.trace, most))
                required = P.subject if part.part.role == "subject" else P.required
                held.append(1 - math.exp(-((strength / required) ** 2)))
            yield Match(math.log1p(math.exp(words)), held)

    def allowance(self, page: Sketch) -> float:
        """1, falling to 0 as the page is about something excluded rather than about the topic."""
        if not self.excluded:
            return 1.0
        passing = P.passing * count_hits(page, self.terms) + P.passing_density * page.length
        ratio = count_hits(page, self.excluded) / max(passing, 1e-9)
        subject = spans_of(page.title or page.lead[:1])
        # "A planet larger than Earth" is a planet.
        kind = [term for term in page.kind if term in self.terms or term in self.excluded][:1]
        named = max(_naming(subject, self.excluded), P.kind * _strongest(kind, self.excluded))
        return (1 - named) / (1 + ratio**4)

    def naming(self, terms: Sequence[str]) -> float:
        """How surely a short text, such as an anchor, names something under the topic; 0 to 1."""
        if self.terms.keys().isdisjoint(terms):
            return 0.0
        spans = spans_of(terms)
        best = max(
            sum(part.share * _naming(spans, part.terms) for part in parts)
            for parts in self.alternatives
        )
        return max(best, _naming(spans, self._context)) * (1 - _strongest(terms, self.excluded))

    def coverage(self, terms: Sequence[str]) -> float:
        """The share of the topic's parts that a short text names, in any order.

        Narrower terms do not count: all that a /wiki/ holds is not about the Internet.
        """
        best = max(
            sum(part.share for part in parts if _strongest(terms, part.terms) >= P.naming)
            for parts in self.alternatives
        )
        return best * (1 - _strongest(terms, self.excluded))

    def _wording(self, part: Part, share: float, analyzer: Analyzer) -> Wording:
        terms = {t: w for t, w in terms_of(part.sources).items() if self.excluded.get(t, 0) < w}
        cues = {t: w for s in part.sources if s.kind == "word" for t, w in s.cues.items()}
        heads = tuple(term for term, weight in cues.items() if terms.get(term) == weight)
        # The parts of one alternative have to share the page.
        needed = _needed_density(terms, analyzer) * math.sqrt(share)
        return Wording(terms, share, needed, part, heads)


def vocabulary_of(topic: Topic) -> dict[str, float]:
    """What sketches note. They outlive a change of senses, so that is the terms of every sense."""
    vocabulary: dict[str, float] = {}
    for source in (*topic.sources(), *topic.excluded):
        weight = ALWAYS if source.kind == "word" else max(source.weight, 0.5)
        raise_to(vocabulary, source.names, weight)
        raise_to(vocabulary, source.cues, weight)
    return vocabulary | {pair: ALWAYS for part in topic.parts() for pair in part.pairs}


def _hits(page: Sketch, part: Wording) -> float:
    """Once a page has said "solar cell" it may go on with "cell"; that alone shows nothing."""
    short = {head: page.matches.get(head, 0) for head in part.heads}
    firm = max(count_hits(page, part.terms) - sum(part.terms[h] * n for h, n in short.items()), 0)
    pairs = sum(page.matches.get(pair, 0) for pair in part.part.pairs)
    return firm + min(sum(short.values()), P.shortened * firm) + P.pair * pairs


def strengths(page: Sketch, parts: Iterable[Wording]) -> Iterator[float]:
    """How much of each part the page has, where 1 is just enough."""
    title = spans_of(page.title)
    for part in parts:
        hits, kind = _hits(page, part), _strongest(page.kind, part.terms)
        if part.heads and not hits:
            yield 0.0
            continue
        strength = hits / (page.length + P.short_page) / part.needed + P.kind * kind
        strength += P.title * _naming(title, part.terms) + P.lead * _strongest(
            page.lead, part.terms
        )
        yield strength * (P.other_kind + (1 - P.other_kind) * kind if page.kind else 1.0)


def _needed_density(terms: Mapping[str, float], analyzer: Analyzer) -> float:
    """Any page has a few words for illnesses or for colours, so a wide part needs more of them.

    Their density in general language comes from the share of 500-word texts that hold each.
    """
    chances = (min(math.exp(0.3 - analyzer.rarity(term)), 0.999) for term in terms)
    usual = sum(-w * math.log1p(-p) for w, p in zip(terms.values(), chances, strict=True)) / 500
    return P.least_density + 2 / 3 * math.sqrt(usual)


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
