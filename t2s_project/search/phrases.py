"""Quoted phrases. The index keeps no positions, so the pages that have the words are read."""

import re
from functools import lru_cache

from t2s_project.page.scripts import UNSPACED
from t2s_project.text.words import strip_accents

_WORD = re.compile(rf"[{UNSPACED}]|[^\W_{UNSPACED}]+")
_IS_UNSPACED = re.compile(f"[{UNSPACED}]")
_LETTER = rf"[^\W_{UNSPACED}]"
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_GAP = r"(?:[^\w.,;:!?\n。、，！？]|_)"  # what may stand between two words of a phrase
_bare = lru_cache(20_000)(strip_accents)


class Phrase:
    """Its words in their order, in any case, with or without accents; the last may be a plural.

    >>> phrase = Phrase("the sea lion")
    >>> [phrase.is_in(text) for text in ("The sea-lions", "in the sea. Lions", "the sea lioness")]
    [True, False, False]
    """

    def __init__(self, text: str) -> None:
        text = " ".join(text.split())
        self.is_one_word = len(_WORD.findall(text)) < 2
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
    for word in _WORD.finditer(text):
        own, is_unspaced = re.escape(word[0]), bool(_IS_UNSPACED.match(word[0]))
        if not parts:  # the look behind comes second, as a search is quickest for a literal start
            parts.append(own if is_unspaced else f"{own}(?<!{_LETTER}{own})")
        else:
            gap = f"{_GAP}{'*' if is_unspaced or was_unspaced else '+'}"
            typed = text[end : word.start()].strip()
            parts.append(rf"(?:{gap}|\s*{re.escape(typed)}\s*){own}" if typed else gap + own)
        end, was_unspaced = word.end(), is_unspaced
    return "".join(parts) + ("" if was_unspaced else f"(?:e?s)?(?!{_LETTER})")
