"""A query for the engines: plain words, which none reads as a command, and query expansion."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import TypeVar

from t2s_project.query.expansion import forms_of, noun_spans, synonyms_of
from t2s_project.query.syntax import scan
from t2s_project.text.frequencies import ENGLISH_STOP_WORDS
from t2s_project.text.lexicon import Lexicon, load_lexicon

QUERY_CHARACTERS = 280  # Wikipedia, the strictest engine, refuses more than 300
QUERY_WORDS = 40  # Brave refuses more than 50

# Punctuation stays only where it is spelling: "e-mail", "node.js", "Crohn's", "C++", "C#".
_WORD = re.compile(r"[^\s\-.'+#]+(?:[-.'][^\s\-.'+#]+)*(?:\+\+|[+#])?")
_OPERATORS = frozenset({"AND", "OR", "NOT", "ANDNOT", "XOR", "NEAR", "ADJ"})
_CONJUNCTIONS = frozenset({"and", "or"})

# Weights in the fusion, against 1 for the user's own query.
ALTERNATIVE, SYNONYM, WORD_FORM = 0.9, 0.6, 0.5
MAX_ALTERNATIVES = 4
MAX_REWORDINGS = 4

T = TypeVar("T")


@dataclass(frozen=True)
class EngineQuery:
    """Words and quoted phrases. A part with a space in it is a phrase."""

    parts: tuple[str, ...]
    excluded: tuple[str, ...] = ()
    commas: frozenset[int] = frozenset()  # the positions of the parts that follow a comma

    def text(self, *, phrases: bool = False, minus: str | None = None) -> str:
        """The query for an engine. `minus` is its prefix for an excluded word, if it has one.

        >>> query = engine_query('!g "solar cell" site:example.org -silicon')
        >>> query.text(phrases=True, minus="-")
        'g "solar cell" site example.org -silicon'
        >>> query.text()
        'g solar cell site example.org'
        """
        parts = dict.fromkeys(self.parts) if self.commas else self.parts  # alternatives share words
        words = [quoted(part) if phrases else part for part in parts]
        if minus is not None:
            words += [minus + quoted(p) for p in self.excluded if phrases or " " not in p]
        return " ".join(words)

    def alternatives(self) -> list["EngineQuery"]:
        """The queries that "and", "or" and commas separate.

        >>> [query.text() for query in engine_query("bats, barn owls or moths").alternatives()]
        ['bats', 'barn owls', 'moths']
        """
        groups: list[list[str]] = [[]]
        for position, part in enumerate(self.parts):
            joins = part.lower() in _CONJUNCTIONS
            if joins or position in self.commas:
                groups.append([])
            if not joins:
                groups[-1].append(part)
        return [EngineQuery(tuple(group), self.excluded) for group in groups if group] or [self]

    def rules_out(self, title: str) -> bool:
        """Whether a title holds an excluded word; not every engine can exclude."""
        if not self.excluded:
            return False
        padded = f" {' '.join(_words(title))} ".casefold()
        return any(f" {part.casefold()} " in padded for part in self.excluded)


def quoted(part: str) -> str:
    """A phrase in quotes, or a word as it is."""
    return f'"{part}"' if " " in part else part


def engine_query(text: str) -> EngineQuery:
    """The typed query's words, phrases and exclusions. Past the limits it loses its end."""
    parts: list[str] = []
    excluded: list[str] = []
    commas = set()
    room, words_left = QUERY_CHARACTERS, QUERY_WORDS
    for kind, word in scan(text[: 8 * QUERY_CHARACTERS]):
        if kind == "comma":
            commas.add(len(parts))
        words = _words(word.text)[:words_left]
        while words and len(" ".join(words)) + 4 > room:
            words.pop()
        if not words:
            continue
        room -= len(" ".join(words)) + 4  # with quotes, a sign and a space
        words_left -= len(words)
        if kind == "excluded":
            excluded.append(" ".join(words))
        else:
            parts += [" ".join(words)] if word.quoted else words
    return EngineQuery(tuple(parts), tuple(excluded), frozenset(commas))


def _words(text: str) -> list[str]:
    kept = "".join(
        character if unicodedata.category(character)[0] in "LMN" or character in "-.'+#" else " "
        for character in text.replace("’", "'")
    )
    return [word.lower() if word in _OPERATORS else word for word in _WORD.findall(kept)]


def wider_queries(query: EngineQuery, language: str) -> Iterator[tuple[EngineQuery, float]]:
    """Each alternative alone, then synonyms and word forms, with their weights.

    >>> next(wider_queries(engine_query("hereditary diseases"), "en"))[0].text()
    'genetic disease'
    """
    options = query.alternatives()[:MAX_ALTERNATIVES]
    if len(options) > 1:
        yield from ((option, ALTERNATIVE) for option in options)
    if language == "en":  # the lexicon is English
        lexicon = load_lexicon()
        yield from in_turn(_rewordings(option, lexicon) for option in options)[:MAX_REWORDINGS]


def _rewordings(query: EngineQuery, lexicon: Lexicon) -> list[tuple[EngineQuery, float]]:
    """The query with one word or compound swapped: a synonym and a word form by turns."""
    synonyms, forms = [], []
    for start, stop in noun_spans(lexicon, query.parts):
        before, span, after = query.parts[:start], query.parts[start:stop], query.parts[stop:]
        text = " ".join(span).lower()
        # It must have a meaning of its own, and a quoted phrase is meant as it stands.
        if len(text) > 2 and text not in ENGLISH_STOP_WORDS and not any(" " in p for p in span):
            synonyms.append([(before, word, after, SYNONYM) for word in synonyms_of(lexicon, text)])
            forms.append([(before, word, after, WORD_FORM) for word in forms_of(lexicon, text)])
    found: dict[EngineQuery, float] = {}
    for before, word, after, weight in in_turn([in_turn(synonyms), in_turn(forms)]):
        if not query.rules_out(word):
            found.setdefault(replace(query, parts=(*before, word, *after)), weight)
    return list(found.items())


def in_turn(lanes: Iterable[Iterable[T]]) -> list[T]:
    """Round robin: the first of each, then the second of each, and so on."""
    return [item for turn in zip_longest(*lanes) for item in turn if item is not None]
