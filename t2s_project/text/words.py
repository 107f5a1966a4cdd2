"""Tokenising: text to words, in any script."""

import re
import unicodedata
from functools import cache
from itertools import pairwise

import regex

from t2s_project.page.language import HAN, HIRAGANA, KATAKANA, SOUTHEAST_ASIAN, UNSPACED

BREAK = "."  # stands for punctuation that no phrase crosses
BREAKS = ".,;:!?()[]{}|\n"
LONGEST_WORD = 48  # letters; anything longer is a hash, a sequence or a run-on

_SIGNS = r"(?:(?<=(?<![A-Za-z0-9])[A-Za-z])(?:\+\+|#))?"  # C++, C#
_POSSESSIVE = r"(?:['’][sS](?![A-Za-z0-9]))?"
_ASCII_WORD = re.compile(rf"([A-Za-z0-9]+{_SIGNS}){_POSSESSIVE}|[{re.escape(BREAKS)}]")
_INVISIBLE = re.compile("[\u00ad\u200c\u200d\u2060\ufeff™]")
_ACCENTS = re.compile("[\u0300-\u036f]")
_SHAPE = bytes(
    ord("." if c in b"_.:" else "a" if bytes([c]).isalnum() else " ") for c in range(256)
)
_JOINT = re.compile(rb"\.a[^ ]*")  # in a text's shape, since a literal is found quickest
_MEMBER = re.compile(rb"\w+")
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


def identifiers(text: bytes) -> list[bytes]:
    """The names in UTF-8 text that `split_words` takes apart. A dotted one is given in pairs.

    >>> identifiers(b"See os.path.join(MAX_PATH), e.g. in 3.11.")
    [b'os.path', b'path.join', b'max_path']
    """
    shape, found = text.translate(_SHAPE), []
    for joint in _JOINT.finditer(shape):
        members = _MEMBER.findall(
            text[shape.rfind(b" ", 0, joint.start()) + 1 : joint.end()].lower()
        )
        found += [member for member in members if b"_" in member and member.strip(b"_")]
        pairs = (b"%b.%b" % pair for pair in pairwise(members) if not pair[1][:1].isdigit())
        found += [pair for pair in pairs if len(pair) > len("e.g")]
    return found


@cache
def _any_word() -> "regex.Pattern[str]":
    """A run of any one unspaced script is taken as a word here."""
    letters, scripts = r"\p{L}\p{M}\p{N}", (HAN, HIRAGANA, KATAKANA, SOUTHEAST_ASIAN)
    spaced = rf"[[\p{{L}}\p{{N}}]--[{UNSPACED}]][[{letters}]--[{UNSPACED}]]*{_SIGNS}"
    runs = "|".join(rf"[[{script}]&&[{letters}]]+" for script in scripts)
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
