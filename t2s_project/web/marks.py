"""Finding known words and phrases in a page's text, in any inflection."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from t2s_project.page.scripts import HAN, HIRAGANA, KATAKANA

_UNSPACED = HAN + HIRAGANA + KATAKANA  # each of these characters is a term
_WORD = re.compile(rf"[{_UNSPACED}]|[^\s!-/:-@\[-`{{-~\u2010-\u2027\u3001\u3002«»{_UNSPACED}]+")
_BREAK = re.compile(r"[.,;:!?()\n。，]")


class MarkedText(NamedTuple):
    """A run of plain text. `kinds` says why it is marked, if it is."""

    text: str
    kinds: tuple[str, ...] = ()


class _Word(NamedTuple):
    start: int
    stop: int
    term: str


def pieces(text: str, spans: Iterable[tuple[int, int, tuple[str, ...]]]) -> Iterator[MarkedText]:
    """The whole text, cut at the spans' edges. A span that overlaps the one before is skipped.

    >>> [piece.text for piece in pieces("a bird sang", [(2, 6, ("x",)), (4, 8, ("y",))])]
    ['a ', 'bird', ' sang']
    """
    done = 0
    for start, stop, kinds in spans:
        if start >= done:
            yield from (MarkedText(text[done:start]), MarkedText(text[start:stop], kinds))
            done = stop
    yield MarkedText(text[done:])


def marked_snippet(text: str, spans: Iterable[tuple[int, int]]) -> Iterator[MarkedText]:
    return pieces(text, ((start, stop, ("query",)) for start, stop in spans))


def marked_lines(
    text: str, labels: Mapping[str, Sequence[str]], terms_of: Callable[[str], Sequence[str]]
) -> list[list[MarkedText]]:
    """The text's lines, with the labels of each kind marked. The longest phrase wins."""
    terms_of = cache(terms_of)
    kinds: dict[tuple[str, ...], tuple[str, ...]] = {}
    for kind, names in labels.items():
        for phrase in {tuple(word.term for word in _words(name, terms_of)) for name in names} - {
            ()
        }:
            kinds[phrase] = (*kinds.get(phrase, ()), kind)
    lengths: dict[str, list[int]] = {}
    for phrase in sorted(kinds, key=len, reverse=True):
        lengths.setdefault(phrase[0], []).append(len(phrase))

    def spans(line: str) -> Iterator[tuple[int, int, tuple[str, ...]]]:
        words = _words(line, terms_of)
        for place, first in enumerate(words):
            for length in lengths.get(first.term, ()):
                run = words[place : place + length]
                found = kinds.get(tuple(word.term for word in run))
                if found and not _BREAK.search(line, first.start, run[-1].stop):
                    yield first.start, run[-1].stop, found

    return [list(pieces(line, spans(line))) for line in text.split("\n") if line.strip()]


def _words(text: str, terms_of: Callable[[str], Sequence[str]]) -> list[_Word]:
    return [
        _Word(*word.span(), term) for word in _WORD.finditer(text) for term in terms_of(word[0])
    ]
