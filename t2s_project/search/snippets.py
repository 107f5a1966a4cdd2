"""The passage of a page that shows best why it was found."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

from t2s_project.page.scripts import UNSPACED
from t2s_project.search.model import Snippet
from t2s_project.text.words import strip_accents

LENGTH = 240
RUN_UP = 90  # characters before the first match, in which the start of its sentence is looked for
# Characters read, in turn, until every term has been seen. Reading is most of a search's time.
REACHES = (2_000, 10_000, 50_000, 250_000)
MAX_MATCHES = 100  # of one word

_WORD = re.compile(r"[^\s!-/:-@\[-`{-~\u2010-\u2027\u3001\u3002«»¿¡]+")
_UNSPACED = re.compile(f"[{UNSPACED}]")
_SENTENCE_START = re.compile(r"[.!?] |[\n。！？]")


class Match(NamedTuple):
    start: int
    stop: int
    term: str


def snippet(
    text: str,
    weights: Mapping[str, float],
    typed: str,
    terms_of: Callable[[str], Iterable[str]],
    phrase: tuple[int, int] | None = None,
) -> Snippet:
    """The window with the `phrase` at that span, or else with the most weight of the terms."""
    for reach in REACHES:
        matches = _matches(text[:reach], weights, typed, terms_of) if weights else []
        if reach >= len(text) or len({match.term for match in matches}) == len(weights):
            break
    if phrase:
        apart = (m for m in matches if m.stop <= phrase[0] or m.start >= phrase[1])
        matches = sorted([Match(*phrase, ""), *apart])
    start = _start(text, phrase[0] if phrase else _best_window(matches, weights))
    stop = _stop(text, start)
    before, after = "…" if start else "", "…" if stop < len(text) else ""
    shift = len(before) - start
    marks = [
        (m.start + shift, m.stop + shift) for m in matches if start <= m.start < m.stop <= stop
    ]
    return Snippet(before + re.sub(r"\s", " ", text[start:stop]) + after, tuple(marks))


def _matches(
    text: str, terms: Mapping[str, float], typed: str, terms_of: Callable[[str], Iterable[str]]
) -> list[Match]:
    # Stemming every word of a long page is slow, so only those that begin like a term are tried.
    beginnings = {_folded(word[:2]) for word in (*terms, *_WORD.findall(typed))}
    forms = {term: term for term in terms if _UNSPACED.match(term)}
    for word in set(_WORD.findall(text)):
        if _folded(word[:2]) in beginnings and not _UNSPACED.search(word):
            forms.update((word, term) for term in (word, *terms_of(word)) if term in terms)
    matches = []
    for form, term in forms.items():
        places = zip(range(MAX_MATCHES), re.finditer(re.escape(form), text), strict=False)
        matches += [Match(*found.span(), term) for _, found in places if _stands_alone(found)]
    return sorted(matches)


@lru_cache(20_000)
def _folded(letters: str) -> str:
    return strip_accents(letters.lower())


def _stands_alone(found: re.Match[str]) -> bool:
    text, (start, stop) = found.string, found.span()
    neighbours = text[max(start - 1, 0) : start] + text[stop : stop + 1]
    return bool(_UNSPACED.match(found[0])) or not _WORD.search(neighbours)


def _best_window(matches: list[Match], weights: Mapping[str, float]) -> int:
    def worth(first: int) -> float:
        limit = matches[first].start + LENGTH - RUN_UP
        terms = {match.term for match in matches[first : first + 12] if match.stop <= limit}
        return sum(weights[term] for term in sorted(terms))

    return matches[max(range(len(matches)), key=worth)].start if matches else 0


def _start(text: str, match: int) -> int:
    earliest = match - RUN_UP
    if earliest <= 0:
        return 0
    sentences = [found.end() for found in _SENTENCE_START.finditer(text, earliest, match)]
    return sentences[-1] if sentences else text.find(" ", earliest, match) + 1 or earliest


def _stop(text: str, start: int) -> int:
    latest = start + LENGTH
    if latest >= len(text):
        return len(text)
    space = text.rfind(" ", latest - 30, latest + 1)
    return space if space > 0 else latest
