"""General-language word frequencies, from wordfreq. Its data is CC BY-SA, so T2S copies none."""

from collections.abc import Iterable, Iterator
from functools import cache

import wordfreq

_TABLES = {"no": "nb", "hr": "sh", "sr": "sh", "bs": "sh", "tl": "fil"}


def word_frequencies(language: str, size: str = "small") -> Iterator[tuple[float, list[str]]]:
    """Each frequency with its words, commonest first; nothing for a language with no table.

    "small" goes down to one in a million words, and "large" to one in a hundred million, for
    the languages that have it.
    """
    name = _TABLES.get(language, language)
    file = _files(size).get(name) or _files("small").get(name)
    # `get_frequency_list` would keep every table that was ever read.
    for centibels, words in enumerate(wordfreq.read_cBpack(file) if file else ()):
        if words:
            yield 10 ** (-centibels / 100), words


def has_frequencies(language: str) -> bool:
    return _TABLES.get(language, language) in _files("small")


def look_up(words: Iterable[str], language: str, size: str) -> dict[str, float]:
    """The frequencies of those of a few lower-case words that a table has."""
    folded = {word.casefold(): word for word in words}
    return {
        folded[word]: frequency
        for frequency, band in word_frequencies(language, size)
        for word in filter(folded.__contains__, band)
    }


@cache
def _files(size: str) -> dict[str, str]:
    return wordfreq.available_languages(size)
