"""What an anchor, or the last words of a URL, says about the page behind it."""

import re
from typing import NamedTuple
from urllib.parse import unquote

from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.knowledge.lexicon import load_lexicon
from t2s_project.scoring.topic.match import Matcher
from t2s_project.scoring.topic.sketch import MAX_RARITY

MAX_NAME = 160  # characters
_SEPARATORS = re.compile(r"[_+/=&?.-]+")
_EXTENSION = re.compile(r"(?:/index)?\.[a-z]{2,5}$")


class Name(NamedTuple):
    """All scores run from 0 to 1."""

    naming: float  # it names something under the topic
    foreign: float  # it is an entry of the dictionary, and the topic does not reach it
    rarity: float  # of its rarest word: a specific page, not a general one
    words: tuple[str, ...]


def read_name(text: str, language: str, analyzer: Analyzer, matcher: Matcher) -> Name:
    terms = analyzer.terms(text, language)
    words = tuple(term for term in terms if "_" not in term)
    if not words:
        return Name(0.0, 0.0, 0.0, ())
    naming = matcher.naming(terms)
    longest = max(terms, key=lambda term: term.count("_"))
    is_entry = language == "en" and longest.count("_") + 1 >= len(words)
    is_entry = is_entry and load_lexicon().surface(longest) is not None
    rarity = min(max(analyzer.rarity(word, language) for word in words) / MAX_RARITY, 1.0)
    return Name(naming, is_entry * max(1 - 4 * naming, 0.0), rarity, words)


def url_words(url: str) -> str:
    """The last step of the path, with the query.

    >>> url_words("https://example.org/wiki/Blue_Jay.html"), url_words("https://example.org/")
    ('Blue Jay', '')
    """
    path, _, query = url.split("/", 3)[-1].partition("?")
    last = _EXTENSION.sub("", path).rstrip("/").rpartition("/")[2]
    return _SEPARATORS.sub(" ", unquote(f"{last} {query}"[:MAX_NAME])).strip()
