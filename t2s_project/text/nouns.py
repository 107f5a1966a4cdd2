"""English words as the parts of a noun phrase, from how WordNet finds them used."""

import re
from functools import lru_cache

from t2s_project.text.lexicon import load_lexicon
from t2s_project.text.stopwords import ENGLISH_STOP_WORDS

_UNCHANGED = "species", "series", "news"


def is_noun(word: str) -> bool:
    """Whether a third of the word's uses are as a noun. Names and jargon are nouns."""
    return _is_mostly(word, "n")


def is_modifier(word: str) -> bool:
    """The same for nouns and adjectives together."""
    return _is_mostly(word, "na")


@lru_cache(2**15)
def _is_mostly(word: str, parts: str) -> bool:
    if not word[0].isalpha() or re.search("['’]", word) or word.lower() in ENGLISH_STOP_WORDS:
        return False
    if not (shares := _shares(word.lower())):
        return parts != "n" or not word.endswith(("ed", "ing", "ic", "al", "like"))
    share = sum(shares.get(part, 0) for part in parts)
    return share >= 1 / 3 or (word[0].isupper() and "n" in shares)


@lru_cache(2**14)
def _shares(word: str) -> dict[str, float]:
    """Of its uses, by part of speech."""
    shares: dict[str, float] = {}
    for reading in load_lexicon().senses(word):
        shares[reading.part] = shares.get(reading.part, 0) + reading.share
    return shares


@lru_cache(2**17)
def singular(word: str) -> str:
    """The word without a plural ending, if WordNet has it so and not as a name.

    >>> [singular(word) for word in ("Birds", "galaxies", "genus", "Adams", "sys", "itertools")]
    ['Bird', 'galaxy', 'genus', 'Adams', 'sys', 'itertools']
    """
    lexicon, lower = load_lexicon(), word.lower()
    if not word.endswith("s") or word.endswith(("ss", "us", "is", "ics")) or lower in _UNCHANGED:
        return word
    senses = [reading.sense for reading in lexicon.senses(lower, "n")]
    names = {
        m.lower() for sense in senses if lexicon.is_instance(sense) for m in lexicon.lemmas(sense)
    }
    lemmas = {
        m.lower()
        for sense in senses
        if not lexicon.is_instance(sense)
        for m in lexicon.lemmas(sense)
    }
    if word[0].isupper() and lower in names:
        return word
    forms = word[:-1], word[:-2], word[:-3] + "y", word[:-3] + "f"
    return next((form for form in forms if len(form) > 2 and form.lower() in lemmas), word)
