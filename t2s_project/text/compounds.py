"""Compound splitting by frequency, for German and its neighbours."""

from functools import lru_cache

from t2s_project.text.rarity import UNSEEN_RARITY, usage_in
from t2s_project.text.stemming import stemming_for
from t2s_project.text.words import LONGEST_WORD

COMPOUNDING = frozenset({"de", "nl", "sv", "da", "no", "fi"})
_SHORTEST = 4  # letters, and one less at the end; shorter words turn up inside others by chance
_COST = 1.0  # rarity that a split must gain
_MOST_MEMBERS = 4


@lru_cache(maxsize=50_000)
def compound_members(word: str, language: str) -> tuple[str, ...]:
    """The words that a compound or its stem is made of; nothing for any other word.

    A word is split where its members are commoner than the whole (Koehn and Knight, 2003).

    >>> compound_members("Sicherheitslücken", "de"), compound_members("Sicherheit", "de")
    (('sicherheit', 'lucken'), ())
    """
    if language not in COMPOUNDING or not word.isalpha() or len(word) > LONGEST_WORD:
        return ()
    members = _best_split(stemming_for(language).fold(word), language, _MOST_MEMBERS)[1]
    return members if len(members) > 1 else ()


def member_terms(term: str, language: str) -> list[str]:
    """The terms of a compound's members."""
    return [_term(member, language) for member in compound_members(term, language)]


def _best_split(word: str, language: str, most: int) -> tuple[float, tuple[str, ...]]:
    """The least mean rarity of known members, and those members."""
    best: tuple[float, tuple[str, ...]] = _rarity(word, language), (word,)
    for cut in range(_SHORTEST, len(word) - _SHORTEST + 2 if most > 1 else 0):
        # The stemmer takes off most joints, and an s is the only other common one.
        rarity, first = min((_rarity(w, language), w) for w in (word[:cut], word[:cut].rstrip("s")))
        if rarity < UNSEEN_RARITY and len(first) >= _SHORTEST:
            rest_rarity, rest = _best_split(word[cut:], language, most - 1)
            mean = (rarity + rest_rarity * len(rest)) / (1 + len(rest)) + _COST
            if rest_rarity < UNSEEN_RARITY and mean < best[0]:
                best = mean, (first, *rest)
    return best


def _term(member: str, language: str) -> str:
    """The last member of a stem has lost its ending already."""
    return min(stemming_for(language).stems(member)[0], member, key=usage_in(language).rarity)


def _rarity(member: str, language: str) -> float:
    term = _term(member, language)
    is_grammar = term in stemming_for(language).grammar
    return UNSEEN_RARITY if is_grammar else usage_in(language).rarity(term)
