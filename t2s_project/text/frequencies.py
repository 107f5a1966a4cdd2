"""General-language word frequencies, read in place from the installed wordfreq package.

Its data is CC BY-SA, so none of it is copied into T2S. Importing wordfreq costs more than reading
a table, and its tokenizers are not needed, so the files are opened directly.
"""

import gzip
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from msgspec import msgpack

_TABLES = {"no": "nb", "hr": "sh", "sr": "sh", "bs": "sh", "tl": "fil"}


def word_frequencies(language: str, size: str = "small") -> Iterator[tuple[float, list[str]]]:
    """Each frequency with its words, commonest first; nothing for a language with no table.

    "small" goes down to one in a million words, and "large" to one in a hundred million, for
    the languages that have it.
    """
    name = _TABLES.get(language, language)
    for centibels, words in enumerate(_read(f"{size}_{name}") or _read(f"small_{name}")):
        if words:
            yield 10 ** (-centibels / 100), words


def has_frequencies(language: str) -> bool:
    return (_folder() / f"small_{_TABLES.get(language, language)}.msgpack.gz").is_file()


def look_up(words: Iterable[str], language: str, size: str) -> dict[str, float]:
    """The frequencies of those of a few lower-case words that a table has."""
    folded = {word.casefold(): word for word in words}
    return {
        folded[word]: frequency
        for frequency, band in word_frequencies(language, size)
        for word in filter(folded.__contains__, band)
    }


@cache
def simplified_forms() -> dict[int, str]:
    """For `str.translate`: traditional Chinese characters to simplified ones."""
    data = gzip.decompress((_folder() / "_chinese_mapping.msgpack.gz").read_bytes())
    return msgpack.decode(data, type=dict[int, str])


def _read(name: str) -> list[list[str]]:
    path = _folder() / f"{name}.msgpack.gz"
    if not name.isidentifier() or not path.is_file():
        return []
    _header, *bands = msgpack.decode(gzip.decompress(path.read_bytes()))
    return list(bands)


def _folder() -> Path:
    spec = find_spec("wordfreq")
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError("No module named 'wordfreq'")
    return Path(spec.origin).parent / "data"
