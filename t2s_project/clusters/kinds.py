"""What WordNet says that the subject of an English page is a kind of: a snowy owl, an owl."""

import re
from collections.abc import Sequence
from functools import lru_cache

from t2s_project.text.lexicon import BROADER, load_lexicon

LONGEST_SUBJECT = 4  # words; a longer title is a sentence
MOST_SENSES = 6
LEAST_DEPTH = 5  # what is nearer to "entity" says nothing of a page

_COUNTED = {f"noun.{name}" for name in "animal plant person artifact object location".split()}
_THINGS = _COUNTED | {f"noun.{name}" for name in "food substance body state".split()}
_AFTER_HEAD = re.compile(r" (?:of|in|on|for|and|at|to|with) .*|,.*")


def subjects(title: str, defined: Sequence[str]) -> list[str]:
    """The nouns that a page is about: its title's, and the one that its defining sentence ends in.

    `defined` are the terms of that sentence, as `PageTerms.kind` has them.

    >>> subjects("Eurasian Tawny Owl", ["large", "bird"]), subjects("Why we all love an owl", [])
    (['tawny owl', 'bird'], [])
    """
    lexicon, found = load_lexicon(), []
    if 0 < len(words := title.lower().split()) <= LONGEST_SUBJECT:
        head = _AFTER_HEAD.sub("", whole := " ".join(words)).split()
        ends = whole, *(" ".join(head[n:]) for n in range(len(head)))
        found.append(next(filter(senses_of, ends), ""))
    if last := next((term for term in reversed(defined) if "_" not in term), ""):
        term = max((term for term in defined if term.rpartition("_")[2] == last), key=len)
        found.append(lexicon.surface(term) or lexicon.surface(last) or "")
    return list(filter(senses_of, found))


@lru_cache(5000)
def kinds_of(noun: str) -> frozenset[int]:
    """All its senses and what is above them. Pages that share a kind show which sense is meant."""
    return frozenset().union(*(_lineage(sense)[0] for sense in senses_of(noun)))


def is_counted(sense: int) -> bool:
    """Whether things of this kind are surely spoken of in the plural."""
    lexicon = load_lexicon()  # "poultry" and "machinery" are many already
    return lexicon.category(sense) in _COUNTED and not lexicon.lemmas(sense)[0].endswith("ry")


@lru_cache(5000)
def senses_of(noun: str) -> tuple[int, ...]:
    lexicon = load_lexicon()
    senses = (reading.sense for reading in lexicon.senses(noun, "n")[:MOST_SENSES])
    return tuple(sense for sense in senses if lexicon.category(sense) in _THINGS)


@lru_cache(5000)
def _lineage(sense: int) -> tuple[frozenset[int], int]:
    """Those of it and its ancestors that are telling kinds, and its depth."""
    lexicon = load_lexicon()
    above = list(map(_lineage, lexicon.related(sense, *BROADER)))
    depth = 1 + max((depth for _, depth in above), default=0)
    is_kind = depth > LEAST_DEPTH and lexicon.category(sense) in _THINGS
    own = frozenset([sense] if is_kind and not lexicon.is_instance(sense) else [])
    return own.union(*(kinds for kinds, _ in above)), depth
