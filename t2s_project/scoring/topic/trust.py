"""Which senses of an ambiguous word the seeds and the example pages use."""

from collections.abc import Sequence

from msgspec.structs import replace

from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.knowledge.terms import PageTerms
from t2s_project.scoring.topic.match import SHORT_PAGE, count_hits, general_density
from t2s_project.scoring.topic.model import RIVALS, Part, Source, Topic, raise_to
from t2s_project.scoring.topic.sketch import Sketch, Sketcher

NOISE = 0.002  # a density of a sense's other terms that shows nothing
CLEAR = 3.0  # how many times their general density is half-way to proof
LEAST_TRUST = 0.1
SIGN = 0.3
ALWAYS = 100.0  # a weight that keeps the query's own words in every sketch


def sketcher_for(topic: Topic, analyzer: Analyzer) -> Sketcher:
    """Sketches outlive a change of senses, so they note the terms of every sense."""
    vocabulary: dict[str, float] = {}
    for source in (*topic.sources(), *topic.excluded):
        for terms in (source.names, source.cues, dict.fromkeys(source.signs, SIGN)):
            raise_to(vocabulary, terms, max(source.weight, 0.5))
    words = {term for source in topic.sources() if source.kind == "word" for term in source.names}
    words.update(pair for parts in topic.alternatives for part in parts for pair in part.pairs)
    return Sketcher(analyzer, vocabulary | dict.fromkeys(words, ALWAYS))


def with_senses_of(topic: Topic, pages: Sequence[PageTerms], analyzer: Analyzer) -> Topic:
    """The topic, with its senses weighted as example pages use them."""
    sketcher = sketcher_for(topic, analyzer)
    trust = weigh_senses(topic, [sketcher.sketch(page) for page in pages], analyzer)

    def reweighted(part: Part) -> Part:
        sources = (replace(s, weight=trust.get(s.name, s.weight)) for s in part.sources)
        return replace(part, sources=tuple(sources))

    return replace(topic, alternatives=tuple(tuple(map(reweighted, a)) for a in topic.alternatives))


def weigh_senses(topic: Topic, seeds: Sequence[Sketch], analyzer: Analyzer) -> dict[str, float]:
    """New weights for the senses, classes and concepts that compete for one word."""
    trust: dict[str, float] = {}
    for part in (part for parts in topic.alternatives for part in parts):
        for name, weight in _weigh_part(part, seeds, analyzer).items():
            trust[name] = max(weight, trust.get(name, 0.0))
    return trust


def _weigh_part(part: Part, seeds: Sequence[Sketch], analyzer: Analyzer) -> dict[str, float]:
    word, rivals = part.sources[0], [source for source in part.sources if source.kind in RIVALS]
    pages = [page for page in seeds if count_hits(page, word.names)]
    if part.settled or word.kind != "word" or len(rivals) < 2 or not pages:
        return {}
    support = {source.name: _support(source, word, pages, analyzer) for source in rivals}
    if max(support.values()) < 0.5:  # the seeds show nothing clearly
        return {}
    # Sources that agree never have quite the same support, so half of the best counts in full.
    enough = max(support.values()) / 2
    odds = {s.name: s.weight * min(support[s.name] / enough, 1.0) ** 2 for s in rivals}
    best = max(odds.values()) or 1.0
    return {name: round(max(odds[name] / best, LEAST_TRUST), 1) for name in odds}


def _support(source: Source, word: Source, pages: Sequence[Sketch], analyzer: Analyzer) -> float:
    """0 to 1, as the source's terms, other than the word itself, are commoner here than usual."""
    terms = dict.fromkeys(source.signs, 1.0) | source.cues | source.names
    terms = {t: w for t, w in terms.items() if t not in word.names and t not in word.cues}
    found = sum(count_hits(page, terms) / (page.length + SHORT_PAGE) for page in pages) / len(pages)
    lift = (found + NOISE) / (2 * general_density(terms, analyzer) + NOISE)
    return lift**2 / (lift**2 + CLEAR**2)
