"""Words in scripts that put no spaces between them.

Pages are not cut into words, since a cut that differed from the query's would hide a match. Each
character is a stem, and every dictionary word or label is found as a phrase wherever it occurs.
"""

import math
import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import cache
from importlib.resources import files

from t2s_project.page.scripts import HAN, HIRAGANA, KATAKANA
from t2s_project.text.frequencies import word_frequencies

_HAN = re.compile(f"[{HAN}]")
_RUN = re.compile(f"[{HAN}{HIRAGANA}]+|(?P<loanword>[{KATAKANA}]+)")
_LONGEST = 8  # characters in a dictionary word
_UNKNOWN_COST = 18.0  # a little rarer than the dictionary's rarest word
_KOREAN_PARTICLES = re.compile(
    "(?<=..)(?:에서|으로|에게|부터|까지|처럼|보다|이다|[은는이가을를의에와과도로만들])+$|(?<=.)[은는을를]$"
)


class Dictionary:
    """The common words of Chinese or Japanese."""

    def __init__(self, language: str) -> None:
        self._costs: dict[str, float] = {}
        for share, words in word_frequencies(language):
            for word in filter(_RUN.fullmatch, words):
                self._costs.setdefault(simplify(word), -math.log(share))
        # Words in hiragana alone are mostly grammar.
        self._terms = sorted("_".join(w) for w in self._costs if len(w) > 1 and _HAN.search(w))

    def terms_from(self, words: str) -> list[str]:
        """The term with just these characters, and those that go on from them."""
        start = bisect_left(self._terms, words)
        return self._terms[start : bisect_left(self._terms, words + "`", start)]

    def split(self, run: str) -> list[str]:
        """The likeliest cut of a run of characters into words."""
        plain = simplify(run)
        best = [(0.0, 0)]  # for each length: the least cost, and where its last word starts
        for stop in range(1, len(run) + 1):
            starts = range(max(0, stop - _LONGEST), stop)
            best.append(min((best[i][0] + self._cost(plain[i:stop]), i) for i in starts))
        words, stop = [], len(run)
        while stop:
            words.append(run[best[stop][1] : stop])
            stop = best[stop][1]
        return words[::-1]

    def split_loanword(self, run: str) -> list[str]:
        """Katakana is cut only into long, known words: its short ones turn up by chance."""
        words = self.split(run)
        return words if all(len(word) > 2 and word in self._costs for word in words) else [run]

    def _cost(self, word: str) -> float:
        return self._costs.get(word, _UNKNOWN_COST if len(word) == 1 else math.inf)


@cache
def dictionary(language: str) -> Dictionary:
    return Dictionary(language)


def is_han(character: str) -> bool:
    return _HAN.match(character) is not None


def simplify(run: str) -> str:
    """Traditional, simplified and Japanese forms of a character are one stem."""
    return run.translate(_simplified_forms())


@cache
def _simplified_forms() -> dict[int, str]:
    text = files("t2s_project.text").joinpath("data", "simplified.txt").read_text("utf-8")
    return {ord(pair[0]): pair[1] for pair in text.split()}


def looks_japanese(runs: Sequence[str]) -> bool:
    """For runs of Han alone, which both languages write. Japan has forms of its own: 発, 済."""
    text = "".join(runs)
    return _encodes(text, "shift_jis") and not (_encodes(text, "gb2312") or _encodes(text, "big5"))


def _encodes(text: str, encoding: str) -> bool:
    return b"?" not in text.encode(encoding, "replace")


def letter_pairs(run: str) -> list[str]:
    """For Thai and its neighbours, which have no dictionary here.

    >>> letter_pairs("abcd"), letter_pairs("a")
    (['ab', 'bc', 'cd'], ['a'])
    """
    return [run[place : place + 2] for place in range(max(len(run) - 1, 1))]


def strip_particles(word: str) -> str:
    """Korean writes its case particles on to the noun.

    >>> strip_particles("조류는"), strip_particles("새를")
    ('조류', '새')
    """
    return _KOREAN_PARTICLES.sub("", word)


def space_words(text: str, language: str, grammar: Callable[[], frozenset[str]]) -> str:
    """Put spaces between the Chinese or Japanese words of a query. A -word stays whole.

    Lone characters in a row stay together, unless they are `grammar`: they spell a rare word.
    """

    def spaced(run: re.Match[str]) -> str:
        if run["loanword"]:
            return f" {run[0]} "
        words = dictionary(language).split(run[0])
        lone = (len(word) == 1 and is_han(word) and word not in grammar() for word in words)
        return " " + "".join(w if x else f" {w} " for w, x in zip(words, lone, strict=True)) + " "

    if not _RUN.search(text):
        return text
    pieces = (piece if piece[0] == "-" else _RUN.sub(spaced, piece) for piece in text.split())
    return " ".join(" ".join(pieces).split())
