"""Finding words and phrases in a page's text, for snippets and quoted phrases.

The index keeps no positions, so the pages that have the words are read.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

from t2s_project.page.language import UNSPACED
from t2s_project.search.model import Snippet
from t2s_project.text.words import strip_accents

SNIPPET_LENGTH = 240
RUN_UP = 90  # characters before the first match, in which the start of its sentence is looked for
# Characters read, in turn, until every term has been seen. Reading is most of a search's time.
REACHES = (2_000, 10_000, 50_000, 250_000)
MAX_MATCHES = 100  # of one word

_WORD = re.compile(r"[^\s!-/:-@\[-`{-~\u2010-\u2027\u3001\u3002«»¿¡]+")
_UNSPACED = re.compile(f"[{UNSPACED}]")
_SENTENCE_START = re.compile(r"[.!?] |[\n。！？]")

_PHRASE_WORD = re.compile(rf"[{UNSPACED}]|[^\W_{UNSPACED}]+")
_LETTER = rf"[^\W_{UNSPACED}]"
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_GAP = r"(?:[^\w.,;:!?\n。、，！？]|_)"  # what may stand between two words of a phrase
_bare = lru_cache(20_000)(strip_accents)


class Occurrence(NamedTuple):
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
        matches = sorted([Occurrence(*phrase, ""), *apart])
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
) -> list[Occurrence]:
    # Stemming every word of a long page is slow, so only those that begin like a term are tried.
    beginnings = {_folded_start(word[:2]) for word in (*terms, *_WORD.findall(typed))}
    forms = {term: term for term in terms if _UNSPACED.match(term)}
    for word in set(_WORD.findall(text)):
        if _folded_start(word[:2]) in beginnings and not _UNSPACED.search(word):
            forms.update((word, term) for term in (word, *terms_of(word)) if term in terms)
    matches = []
    for form, term in forms.items():
        places = zip(range(MAX_MATCHES), re.finditer(re.escape(form), text), strict=False)
        matches += [Occurrence(*found.span(), term) for _, found in places if _stands_alone(found)]
    return sorted(matches)


@lru_cache(20_000)
def _folded_start(letters: str) -> str:
    return strip_accents(letters.lower())


def _stands_alone(found: re.Match[str]) -> bool:
    text, (start, stop) = found.string, found.span()
    neighbours = text[max(start - 1, 0) : start] + text[stop : stop + 1]
    return bool(_UNSPACED.match(found[0])) or not _WORD.search(neighbours)


def _best_window(matches: list[Occurrence], weights: Mapping[str, float]) -> int:
    def worth(first: int) -> float:
        limit = matches[first].start + SNIPPET_LENGTH - RUN_UP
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
    latest = start + SNIPPET_LENGTH
    if latest >= len(text):
        return len(text)
    space = text.rfind(" ", latest - 30, latest + 1)
    return space if space > 0 else latest


class ExactPhrase:
    """Its words in their order, in any case, with or without accents; the last may be a plural.

    >>> phrase = ExactPhrase("the sea lion")
    >>> [phrase.is_in(text) for text in ("The sea-lions", "in the sea. Lions", "the sea lioness")]
    [True, False, False]
    """

    def __init__(self, text: str) -> None:
        text = " ".join(text.split())
        self.is_one_word = len(_PHRASE_WORD.findall(text)) < 2
        self._folded = re.compile(_pattern(_folded(text)))
        self._typed = re.compile(_pattern(text), re.IGNORECASE)

    def is_in(self, text: str) -> bool:
        return bool(self._folded.search(_folded(text)))

    def span(self, text: str) -> tuple[int, int] | None:
        """Where it first stands with the accents that it was typed with."""
        return found.span() if (found := self._typed.search(text)) else None


def _folded(text: str) -> str:
    """Run by run, which is many times quicker for a text that is mostly ASCII."""
    return _NOT_ASCII.sub(lambda run: _bare(run[0]), text.lower())


def _pattern(text: str) -> str:
    parts: list[str] = []
    end, was_unspaced = 0, False
    for word in _PHRASE_WORD.finditer(text):
        own, is_unspaced = re.escape(word[0]), bool(_UNSPACED.match(word[0]))
        if not parts:  # the look behind comes second, as a search is quickest for a literal start
            parts.append(own if is_unspaced else f"{own}(?<!{_LETTER}{own})")
        else:
            gap = f"{_GAP}{'*' if is_unspaced or was_unspaced else '+'}"
            typed = text[end : word.start()].strip()
            parts.append(rf"(?:{gap}|\s*{re.escape(typed)}\s*){own}" if typed else gap + own)
        end, was_unspaced = word.end(), is_unspaced
    return "".join(parts) + ("" if was_unspaced else f"(?:e?s)?(?!{_LETTER})")
