"""Text to words, in any script."""

import re
import unicodedata
from functools import cache

import regex

BREAK = "."  # stands for punctuation that no phrase crosses
LONGEST_WORD = 48  # letters; anything longer is a hash, a sequence or a run-on

# Written without spaces between words.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_BREAKS = r".,;:!?()\[\]{}|\n"
_SIGNS = r"(?:(?<=\b[A-Za-z])(?:\+\+|#))?"  # C++, C#
_ASCII_WORD = re.compile(rf"([A-Za-z0-9]+{_SIGNS})(?:'[sS]\b)?|[{_BREAKS}]")
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200c\u200d\u2060\ufeff"))


def split_words(text: str) -> list[str]:
    """The words as written, with BREAK for punctuation. A run of unspaced script is one word.

    >>> split_words("Darwin's finches, in C++")
    ['Darwin', 'finches', '.', 'in', 'C++']
    """
    if text.isascii():
        return [word or BREAK for word in _ASCII_WORD.findall(text)]
    text = unicodedata.normalize("NFKC", text.translate(_INVISIBLE).replace("™", " "))
    return [word or BREAK for word in _any_word().findall(text)]


@cache
def _any_word() -> "regex.Pattern[str]":
    spaced = rf"[[\p{{L}}\p{{N}}]--[{UNSPACED}]][[\p{{L}}\p{{M}}\p{{N}}]--[{UNSPACED}]]*"
    unspaced = rf"[[{UNSPACED}]&&[\p{{L}}\p{{M}}\p{{N}}]]+"
    word = rf"({spaced}{_SIGNS}|{unspaced})(?:['’][sS]\b)?"
    return regex.compile(rf"{word}|[{_BREAKS}—•。、،؛؟।]", regex.VERSION1)


def strip_accents(word: str) -> str:
    """
    >>> strip_accents("énergía")
    'energia'
    """
    parts = unicodedata.normalize("NFD", word)
    bare = "".join(part for part in parts if not "\u0300" <= part <= "\u036f")
    return unicodedata.normalize("NFC", bare)
