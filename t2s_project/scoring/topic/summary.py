"""A topic put back into words: for a person to check, and for the search engines."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from heapq import nlargest
from itertools import cycle
from typing import Any

from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.query.expansion import corrections
from t2s_project.query.sentence import for_engines
from t2s_project.query.syntax import Query, Word, is_grammar
from t2s_project.scoring.topic.model import Part, Source, Topic, terms_of
from t2s_project.scoring.topic.widener import query_of
from t2s_project.text.lexicon import load_lexicon

_MOST_TELLING = 4.0  # the rarity of a word that is both particular and often met
_UNKNOWN = 9.5
_LANGUAGES = {
    "en": "English", "de": "German", "es": "Spanish", "fr": "French", "it": "Italian",
    "pt": "Portuguese", "nl": "Dutch", "ru": "Russian", "ja": "Japanese", "zh": "Chinese",
}  # fmt: skip


def top_terms(sources: Iterable[Source], analyzer: Analyzer, count: int) -> dict[str, float]:
    """The terms that will matter most: those of high weight that pages do use."""
    weights = terms_of(sources)

    def importance(term: str) -> float:
        # A phrase is far rarer than its words suggest.
        return weights[term] / max(analyzer.rarity(term) + 3 * term.count("_"), _MOST_TELLING)

    return {term: round(weights[term], 2) for term in nlargest(count, weights, key=importance)}


def asked_for(topic: Topic) -> Query:
    """The query without its filler."""
    return query_of(topic.spec, Analyzer(language=topic.spec.language))


def reading(topic: Topic) -> str:
    """How the query was read, and in which language, in a line."""
    rows: dict[str, str] = {}  # a phrase and its words apart read the same
    for parts in topic.alternatives:
        words = " ".join(part.text for part in parts).split()
        said = (word for word in words if not is_grammar(Word(word), topic.spec.language))
        rows.setdefault(" ".join(said), " + ".join(map(_name, parts)))
    line = " OR ".join(rows.values())
    unwanted = (source for source in topic.excluded if source.kind != "sense")
    line += "".join(f", NOT {s.note if s.kind == 'concept' else s.name}" for s in unwanted)
    code, is_open = topic.spec.language, topic.is_language_open
    language = f"{_LANGUAGES[code]} ({code})" if code in _LANGUAGES else code
    line = f"Topic: {line}. Language: {language}{', unless the seeds differ' * is_open}."
    line += "" if topic.spec.literal else _other_reading(topic.spec.query, rows)
    return line + spelling_hint(topic)


def spelling_hint(topic: Topic) -> str:
    """A question to end a line with, if the query seems misspelt."""
    typed = (word.text for row in asked_for(topic).alternatives for word in row if not word.quoted)
    meant = corrections(typed, topic.spec.language).values()
    return f" Did you mean {', '.join(map(repr, meant))}?" if meant else ""


def _other_reading(typed: str, alternatives: Iterable[str]) -> str:
    """How to say the other thing, for a list whose items may or may not share words."""
    said = Counter(re.findall(r"\w+", typed.lower()))
    rows = [text.lower().split() for text in alternatives]
    rows = [row for row in rows if said.keys() >= set(re.findall(r"\w+", " ".join(row)))]
    if len(rows) < 2 or max(map(len, rows)) < 2 or re.search(r"[:;(–—]| - ", typed):
        return ""
    uses = Counter(word for row in rows for word in set(re.findall(r"\w+", " ".join(row))))
    if uses - said:
        return " If the items share no words, put ';' between them."
    return "" if max(uses.values()) > 1 else " If the items share a word, repeat it in each."


def _name(part: Part) -> str:
    def kinds(senses: Iterable[Source]) -> str:
        return ", ".join(s.note.rpartition("(")[2].rstrip(")") for s in senses if s.kind == "sense")

    word, is_one = part.sources[0], sum(source.kind == "sense" for source in part.sources) == 1
    if part.ruled_out:
        return f"{part.text} ({kinds(part.sources) if is_one else 'not ' + kinds(part.ruled_out)})"
    return f"{part.text} ({word.note})" if word.kind == "word" and word.note else part.text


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
        "reading": reading(topic),
        "alternatives": [
            [{"text": part.text, **group(part.sources)} for part in parts]
            for parts in topic.alternatives
        ],
        "context": group(topic.context),
        "excluded": group(topic.excluded),
        "examples": examples and {"like": examples.liked, "unlike": examples.unliked},
    }


def search_query(topic: Topic) -> str:
    """What the engines are asked."""
    return for_engines(topic.spec.query, asked_for(topic), topic.spec.language)


def new_queries(topic: Topic, keywords: Sequence[str], analyzer: Analyzer) -> list[str]:
    """The query's alternatives in turn, each with a keyword; the query keeps a search on topic."""
    stems = [str(Query((words,), ())) for words in asked_for(topic).alternatives]
    terms = list(keywords or top_terms(topic.sources(), analyzer, 40))
    if not stems and terms:
        stems = [analyzer.surface(terms[0])]
    said = {word for stem in stems for word in analyzer.words(stem)}
    said.update(term for source in topic.excluded for term in source.names)
    fresh = [term for term in terms if not said.issuperset(term.split("_")) and term not in said]
    fresh = [term for term in fresh if not said.issuperset(analyzer.words(analyzer.surface(term)))]
    # An unknown word can only be given as its stem, which an engine may not find.
    fresh = [term for term in fresh if not term.isdigit()]
    fresh.sort(key=lambda t: analyzer.rarity(t) > _UNKNOWN and not load_lexicon().surface(t))
    return [f"{stem} {analyzer.surface(term)}" for term, stem in zip(fresh, cycle(stems))]
