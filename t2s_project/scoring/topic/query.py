"""The query's syntax: alternatives, quoted phrases and excluded words."""

import re
import unicodedata
from typing import NamedTuple

from t2s_project.errors import InputError
from t2s_project.knowledge.languages import space_words

MAX_LENGTH = 1000
MAX_WORDS = 64

_CONJUNCTIONS = {
    "ar": "و أو",
    "ca": "i o",
    "cs": "a nebo",
    "da": "og eller",
    "de": "und oder",
    "el": "και ή",
    "es": "y e o u",
    "fi": "ja tai",
    "fr": "et ou",
    "hu": "és vagy",
    "id": "dan atau",
    "it": "e ed o",
    "ja": "と や",
    "nl": "en of",
    "no": "og eller",
    "pl": "i oraz lub albo",
    "pt": "e ou",
    "ro": "și sau",
    "ru": "и или",
    "sv": "och eller",
    "tr": "ve veya",
    "uk": "і й та або",
    "zh": "和 与 或 及 或者",
}
_TOKEN = re.compile(
    r"""(?P<minus>(?<![^\s,;])-)?
        (?: ["“„«](?P<quoted>[^"“”„«»]*)["”“»]? | (?P<word>[^\s,;、،"“”„«»]+) )
        | [,;、،]""",
    re.VERBOSE,
)


class Word(NamedTuple):
    """A word of the query, or a quoted phrase, which must occur as it stands."""

    text: str
    quoted: bool = False


class Query(NamedTuple):
    """A page must hold every word of one alternative, and not be about an excluded word."""

    alternatives: tuple[tuple[Word, ...], ...]
    excluded: tuple[str, ...]


def parse_query(text: str, language: str = "en") -> Query:
    """Split a query at "and", "or" and commas, and take out its -excluded words.

    >>> query = parse_query('"red kite" nests or owls -toy')
    >>> [[word.text for word in words] for words in query.alternatives], query.excluded
    ([['red kite', 'nests'], ['owls']], ('toy',))
    """
    if len(text) > MAX_LENGTH:
        raise InputError(f"The query is longer than {MAX_LENGTH} characters.")
    conjunctions = {"and", "or", "&", "|", *_CONJUNCTIONS.get(language, "").split()}
    alternatives: list[list[Word]] = [[]]
    excluded = []
    for token in _TOKEN.finditer(_spaced(unicodedata.normalize("NFKC", text), language)):
        content = " ".join((token["quoted"] or token["word"] or "").split())
        is_comma = token["quoted"] is None and token["word"] is None
        if is_comma or (not token["minus"] and _is_conjunction(token["word"], conjunctions)):
            alternatives.append([])
        elif not any(character.isalnum() for character in content):
            continue
        elif token["minus"]:
            excluded.append(content)
        else:
            alternatives[-1].append(Word(content, token["quoted"] is not None))
    if sum(map(len, alternatives)) + len(excluded) > MAX_WORDS:
        raise InputError(f"The query has more than {MAX_WORDS} words.")
    return Query(tuple(dict.fromkeys(tuple(w) for w in alternatives if w)), tuple(excluded))


def _spaced(text: str, language: str) -> str:
    """Chinese and Japanese words set apart, other than in quoted and excluded text."""

    def space(token: re.Match[str]) -> str:
        return space_words(token[0], language) if token["word"] and not token["minus"] else token[0]

    return _TOKEN.sub(space, text)


def _is_conjunction(word: str | None, conjunctions: set[str]) -> bool:
    # A lone capital is a name, as in "vitamina E".
    return (
        word is not None and word.lower() in conjunctions and (len(word) > 1 or not word.isupper())
    )
