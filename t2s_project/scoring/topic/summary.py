"""A topic put back into words: for a person to check, and for the search engines."""

from collections.abc import Iterable, Sequence
from heapq import nlargest
from itertools import cycle
from typing import Any

from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.knowledge.lexicon import load_lexicon
from t2s_project.scoring.topic.model import Source, Topic, raise_to
from t2s_project.scoring.topic.query import parse_query

_MOST_TELLING = 4.0  # the rarity of a word that is both particular and often met
_UNKNOWN = 9.5


def top_terms(sources: Iterable[Source], analyzer: Analyzer, count: int) -> dict[str, float]:
    """The terms that will matter most: those of high weight that pages do use."""
    weights: dict[str, float] = {}
    for source in sources:
        raise_to(weights, source.names, source.weight)
        raise_to(weights, source.cues, source.weight)

    def importance(term: str) -> float:
        # A phrase is far rarer than its words suggest.
        return weights[term] / max(analyzer.rarity(term) + 3 * term.count("_"), _MOST_TELLING)

    return {term: round(weights[term], 2) for term in nlargest(count, weights, key=importance)}


def describe(topic: Topic, analyzer: Analyzer, count: int = 20) -> dict[str, Any]:
    """Plain data for a preview. `Topic.without` takes its sources' `name` and its terms' `term`."""

    def group(sources: Sequence[Source]) -> dict[str, Any]:
        return {
            "sources": [
                {"kind": s.kind, "name": s.name, "note": s.note, "weight": round(s.weight, 2)}
                for s in sources
            ],
            "terms": [
                {"term": term, "text": analyzer.surface(term), "weight": weight}
                for term, weight in top_terms(sources, analyzer, count).items()
            ],
            "term_count": len({term for s in sources for term in (*s.names, *s.cues)}),
        }

    examples = topic.examples
    return {
        "query": topic.spec.query,
        "language": topic.spec.language,
        "alternatives": [
            [{"text": part.text, **group(part.sources)} for part in parts]
            for parts in topic.alternatives
        ],
        "context": group(topic.context),
        "excluded": group(topic.excluded),
        "examples": examples and {"like": examples.liked, "unlike": examples.unliked},
    }


def new_queries(topic: Topic, keywords: Sequence[str], analyzer: Analyzer) -> list[str]:
    """The query's alternatives in turn, each with a keyword; the query keeps a search on topic."""
    alternatives = parse_query(topic.spec.query, topic.spec.language).alternatives
    stems = [
        " ".join(f'"{word.text}"' if word.quoted else word.text for word in words)
        for words in alternatives
    ]
    terms = list(keywords or top_terms(topic.sources(), analyzer, 40))
    if not stems and terms:
        stems = [analyzer.surface(terms[0])]
    said = {word for stem in stems for word in analyzer.words(stem)}
    said.update(term for source in topic.excluded for term in source.names)
    fresh = [term for term in terms if not said.issuperset(term.split("_")) and term not in said]
    # An unknown word can only be given as its stem, which an engine may not find.
    fresh = [term for term in fresh if not term.isdigit()]
    fresh.sort(key=lambda t: analyzer.rarity(t) > _UNKNOWN and not load_lexicon().surface(t))
    return [f"{stem} {analyzer.surface(term)}" for term, stem in zip(fresh, cycle(stems))]
