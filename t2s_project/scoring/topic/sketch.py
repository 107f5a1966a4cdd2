"""The few terms of a page that its scores depend on: small enough to keep and score again."""

from collections.abc import Mapping

import numpy as np
from msgspec import Struct

from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.knowledge.memo import Memo
from t2s_project.knowledge.terms import PageTerms

TOP_TERMS = 80
TOP_MATCHES = 40
MAX_TITLE = 12
MAX_LEAD = 24
MAX_RARITY = 7.0  # past this a word is not more telling, only more likely a typo
UNIT = 1000  # weights are whole numbers, which pack smaller


class Sketch(Struct, frozen=True, array_like=True):
    """A page in about 1.5 KB."""

    vector: dict[str, int]  # its heaviest terms by TF-IDF; of length UNIT
    matches: dict[str, int]  # counts of the topic's terms
    length: int  # count of all terms
    title: tuple[str, ...]
    lead: tuple[str, ...]


class Sketcher:
    """Makes sketches for one topic, whose terms are given with their weights."""

    def __init__(self, analyzer: Analyzer, vocabulary: Mapping[str, float]) -> None:
        self._vocabulary = vocabulary
        self.rarities: Memo[str, Memo[str, float]] = Memo(
            lambda language: Memo(
                lambda term: min(analyzer.rarity(term, language), MAX_RARITY), 150_000
            ),
            4,
        )

    def sketch(self, terms: PageTerms) -> Sketch:
        counts, vocabulary = terms.counts, self._vocabulary
        found = sorted(
            counts.keys() & vocabulary.keys(), key=lambda t: (-counts[t] * vocabulary[t], t)
        )
        matches = {term: counts[term] for term in found[:TOP_MATCHES]}
        title, lead = terms.title[:MAX_TITLE], terms.lead[:MAX_LEAD]
        return Sketch(self._vector(terms), matches, sum(counts.values()), title, lead)

    def _vector(self, terms: PageTerms) -> dict[str, int]:
        names = [term for term, count in terms.counts.items() if count > 1]
        if len(names) < TOP_TERMS:
            names = list(terms.counts)
        if not names:
            return {}
        counts = np.fromiter(map(terms.counts.__getitem__, names), float, len(names))
        rarities = np.fromiter(map(self.rarities[terms.language].__getitem__, names), float)
        weights = np.sqrt(counts) * rarities
        top = np.argsort(-weights, kind="stable")[:TOP_TERMS]
        scaled = np.rint(weights[top] * (UNIT / np.linalg.norm(weights[top]))).astype(int)
        return dict(zip([names[place] for place in top.tolist()], scaled.tolist(), strict=True))


def dot(vector: Mapping[str, int], weights: Mapping[str, float]) -> float:
    """A sketch's vector, at unit length, times some weights."""
    return sum([weights[term] * value for term, value in vector.items() if term in weights]) / UNIT
