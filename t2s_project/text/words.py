"""Text to words, in any script."""

import re
import unicodedata
from functools import cache

import regex

BREAK = "."  # stands for punctuation that no phrase crosses
BREAKS = ".,;:!?()[]{}|\n"
LONGEST_WORD = 48  # letters; anything longer is a hash, a sequence or a run-on

# Written without spaces between words. A run of any one group is taken as a word here.
_UNSPACED = (
    r"\p{Unified_Ideograph}々",
    r"\p{Hiragana}",
    r"\p{Katakana}ー",
    r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}",
)
_SIGNS = r"(?:(?<=(?<![A-Za-z0-9])[A-Za-z])(?:\+\+|#))?"  # C++, C#
_POSSESSIVE = r"(?:['’][sS](?![A-Za-z0-9]))?"
_ASCII_WORD = re.compile(rf"([A-Za-z0-9]+{_SIGNS}){_POSSESSIVE}|[{re.escape(BREAKS)}]")
_INVISIBLE = re.compile("[\u00ad\u200c\u200d\u2060\ufeff™]")
_ACCENTS = re.compile("[\u0300-\u036f]")
_UNDECOMPOSED = str.maketrans({"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ß": "ss"})


def split_words(text: str) -> list[str]:
    """The words as written, with BREAK for punctuation.

    >>> split_words("Darwin's finches, in C++")
    ['Darwin', 'finches', '.', 'in', 'C++']
    """
    if text.isascii():
        return [word or BREAK for word in _ASCII_WORD.findall(text)]
    text = unicodedata.normalize("NFKC", _INVISIBLE.sub("", text))
    return [word or BREAK for word in _any_word().findall(text)]


@cache
def _any_word() -> "regex.Pattern[str]":
    letters, unspaced = r"\p{L}\p{M}\p{N}", "".join(_UNSPACED)
    spaced = rf"[[\p{{L}}\p{{N}}]--[{unspaced}]][[{letters}]--[{unspaced}]]*{_SIGNS}"
    runs = "|".join(rf"[[{group}]&&[{letters}]]+" for group in _UNSPACED)
    breaks = f"[{re.escape(BREAKS)}—•。、،؛؟।]"
    return regex.compile(f"(?|({spaced}){_POSSESSIVE}|({runs}))|{breaks}", regex.VERSION1)


def script_of(word: str) -> str:
    """The first word of Unicode's name for the first letter: LATIN, CYRILLIC, CJK and so on."""
    return "LATIN" if word < "\u0370" else unicodedata.name(word[0], "").partition(" ")[0]


def strip_accents(word: str) -> str:
    """For a lower-case word.

    >>> strip_accents("énergía"), strip_accents("łódź")
    ('energia', 'lodz')
    """
    if word.isascii():
        return word
    bare = _ACCENTS.sub("", unicodedata.normalize("NFD", word))
    return unicodedata.normalize("NFC", bare).translate(_UNDECOMPOSED)
