"""Quoted phrases: a text as a row of bare words and stops, in which a phrase is a plain run."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import product

from t2s_project.page.language import UNSPACED
from t2s_project.text.words import strip_accents

_STOPS = ".,;:!?\n。、，！？"  # no phrase runs over one, unless it was typed with it
_MOST_STOPS = 4  # in a phrase, of which each by itself may be left out

_LETTER = rf"[^\W_{UNSPACED}]"
_WORD = re.compile(rf"[{UNSPACED}]|{_LETTER}+")
_GAP = rf"(?:[^\w{_STOPS}]|_)"
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_WIDE_SIGN = re.compile(rf"([{UNSPACED}{_STOPS}])|\W")
_SPACED = bytes(c if c > 127 or chr(c).isalnum() or chr(c) in _STOPS else 32 for c in range(256))
_bare = lru_cache(20_000)(strip_accents)


def spaced(text: str) -> str:
    r"""In lower case and without accents, with spaces around each word and stop.

    >>> spaced("Él's sea-ice, 鸟类\nEnd").split()
    ['el', 's', 'sea', 'ice', ',', '鸟', '类', '/', 'end']
    """
    # Run by run and by bytes, which is many times quicker than one pattern for all.
    text = _NOT_ASCII.sub(lambda run: _spaced_run(run[0]), text.lower())
    plain = text.encode(errors="replace").translate(_SPACED).replace(b"\n", b" / ")
    for stop in b".,;:!?":
        plain = plain.replace(b"%c" % stop, b" %c " % stop)
    return plain.decode()


@lru_cache(20_000)
def _spaced_run(run: str) -> str:
    return _WIDE_SIGN.sub(lambda sign: f" {sign[1] or ''} ", strip_accents(run))


class ExactPhrase:
    """Its words in their order, in any case, with or without accents; the last may be a plural.

    >>> phrase = ExactPhrase("the sea lion")
    >>> [phrase.is_in(text) for text in ("The sea-lions", "in the sea. Lions", "the sea lioness")]
    [True, False, False]
    """

    def __init__(self, text: str) -> None:
        text = " ".join(text.split())
        tokens = " ".join(spaced(text).split()).strip(f"{_STOPS} ").split()
        self.is_one_word = len(tokens) < 2
        self.forms = _forms(tokens) if tokens else []  # each a run of `spaced` tokens
        self._folded = re.compile(_pattern(_folded(text)))
        self._typed = re.compile(_pattern(_lower(text)))

    def is_in(self, text: str) -> bool:
        return bool(self._folded.search(_folded(text)))

    def spans(self, text: str) -> Iterator[tuple[int, int]]:
        """Where it stands with the accents that it was typed with."""
        return (found.span() for found in self._typed.finditer(_lower(text)) if self.forms)


def _lower(text: str) -> str:
    """Of the same length. To search it is many times quicker than to ignore case."""
    return text.replace("İ", "i").lower().replace("ς", "σ")


def _folded(text: str) -> str:
    return _NOT_ASCII.sub(lambda run: _bare(run[0]), text.lower())


def _forms(tokens: list[str]) -> list[list[str]]:
    *first, last = tokens
    if sum(token in _STOPS for token in first) <= _MOST_STOPS:
        choices = product(*((token, "") if token in _STOPS else (token,) for token in first))
        starts = [list(filter(None, choice)) for choice in dict.fromkeys(choices)]
    else:
        starts = [first, [token for token in first if token not in _STOPS]]
    endings = ("", "s", "es") if re.match(_LETTER, last) else ("",)
    return [[*start, last + ending] for start in starts for ending in endings]


def _pattern(text: str) -> str:
    parts: list[str] = []
    end, was_unspaced = 0, False
    for word in _WORD.finditer(text):
        own, is_unspaced = re.escape(word[0]), not re.match(_LETTER, word[0])
        if not parts:  # the look behind comes second, as a search is quickest for a literal start
            parts.append(own if is_unspaced else f"{own}(?<!{_LETTER}{own})")
        else:
            gap = f"{_GAP}{'*' if is_unspaced or was_unspaced else '+'}"
            typed = text[end : word.start()].strip()
            parts.append(rf"(?:{gap}|\s*{re.escape(typed)}\s*){own}" if typed else gap + own)
        end, was_unspaced = word.end(), is_unspaced
    return "".join(parts) + ("" if was_unspaced else f"(?:e?s)?(?!{_LETTER})")
