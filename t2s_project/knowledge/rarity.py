"""How rare a term is in general language."""

import math
from functools import lru_cache

from t2s_project.knowledge.frequencies import word_frequencies


@lru_cache(maxsize=8)
def _table(language: str) -> dict[str, float]:
    return {word: share for share, words in word_frequencies(language) for word in words}


def rarity(words: list[str], language: str) -> float:
    table = _table(language)
    share = min(table.get(word, 1e-7) for word in words) / 10 ** (len(words) > 1)
    return 0.3 - math.log(-math.expm1(-500 * share))
