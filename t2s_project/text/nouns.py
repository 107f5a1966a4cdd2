"""Part-of-speech tagging for English noun phrases, by WordNet's counts for each word alone."""

import re
from functools import cache, lru_cache

from t2s_project.text.frequencies import ENGLISH_STOP_WORDS
from t2s_project.text.lexicon import load_lexicon

_UNCHANGED = "species", "series", "news"
_NO_PLURAL = *_UNCHANGED, "ics", "fish", "fowl", "deer", "sheep", "craft", "cattle", "ware"


@lru_cache(2**17)
def is_noun(word: str) -> bool:
    """Whether a third of the word's uses are as a noun. Names and jargon are nouns."""
    return _is_mostly(word, "n")


@lru_cache(2**17)
def is_modifier(word: str) -> bool:
    """The same for nouns and adjectives together."""
    return _is_mostly(word, "na")


def _is_mostly(word: str, parts: str) -> bool:
    if not word[0].isalpha() or re.search("['’]", word) or word.lower() in ENGLISH_STOP_WORDS:
        return False
    if not (readings := load_lexicon().senses(word)):
        return parts != "n" or not word.endswith(("ed", "ing", "ic", "al", "like"))
    share = sum(reading.share for reading in readings if reading.part in parts)
    return share >= 1 / 3 or (word[0].isupper() and readings[0].part == "n")


def is_plural(word: str) -> bool:
    return singular(word) != word


@lru_cache(2**17)
def singular(word: str) -> str:
    """The word without a plural ending, if WordNet has it so and not as a name.

    >>> [singular(word) for word in ("Birds", "galaxies", "genus", "Adams", "sys", "itertools")]
    ['Bird', 'galaxy', 'genus', 'Adams', 'sys', 'itertools']
    """
    lexicon, lower = load_lexicon(), word.lower()
    if not word.endswith("s") or word.endswith(("ss", "us", "is", "ics")) or lower in _UNCHANGED:
        return word
    lemmas: set[str] = set()
    for sense, *_ in lexicon.senses(lower, "n"):
        if not lexicon.is_instance(sense):
            lemmas.update(lexicon.lemmas(sense))
        elif word[0].isupper() and lower in lexicon.lemmas(sense):
            return word
    forms = word[:-1], word[:-2], word[:-3] + "y", word[:-3] + "f"
    return next((form for form in forms if len(form) > 2 and form.lower() in lemmas), word)


def plural(noun: str) -> str:
    """Of a noun or a phrase. It stays as it is if it is plural already, or has no other form.

    >>> [plural(noun) for noun in ("bird of prey", "goose", "galaxy", "thrush", "reptiles")]
    ['birds of prey', 'geese', 'galaxies', 'thrushes', 'reptiles']
    """
    head, of, rest = noun.partition(" of ")
    before, space, word = head.rpartition(" ")
    if word in _irregular_plurals():
        word = _irregular_plurals()[word]
    elif not (is_plural(word) or word.endswith(_NO_PLURAL)):
        word = re.sub(r"(?<=[^aeiou])y$", "ie", word)
        word += "es" if word.endswith(("s", "x", "z", "ch", "sh")) else "s"
    return f"{before}{space}{word}{of}{rest}"


@cache
def _irregular_plurals() -> dict[str, str]:
    """WordNet's exceptions do not say which are nouns, so these go by their endings."""
    endings = ("oose", "eese"), ("ouse", "ice"), ("man", "men"), ("f", "ves"), ("sis", "ses")
    return {
        lemma: form
        for form, lemma in load_lexicon().tables.irregular.items()
        if any(lemma.endswith(one) and form.endswith(many) for one, many in endings)
    }
