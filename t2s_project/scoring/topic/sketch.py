"""The few terms of a page that its scores depend on: small enough to keep and score again."""

from collections.abc import Mapping
from zlib import crc32

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.knowledge.memo import Memo
from t2s_project.knowledge.terms import PageTerms

TOP_TERMS = 80
CANDIDATES = 200  # the commonest terms of a long page, of which the top ones are chosen
TOP_MATCHES = 40
MAX_TITLE = 12
MAX_LEAD = 24
MAX_RARITY = 7.0  # past this a word is not more telling, only more likely a typo
UNIT = 1000  # weights are whole numbers, which pack smaller


class Sketch(Struct, frozen=True, array_like=True):
    """A page in about 1.3 KB."""

    key: int  # equal for equal vectors
    vector: dict[str, int]  # its heaviest terms by TF-IDF; of length UNIT
    matches: dict[str, int]  # counts of the topic's terms
    length: int  # count of all terms
    title: tuple[str, ...]
    lead: tuple[str, ...]  # the topic's terms in its opening words
    kind: tuple[str, ...]  # what its opening says that it is about
    embedding: bytes = b""  # with a model


class Sketcher:
    """Makes sketches for one topic, whose terms are given with their weights."""

    def __init__(self, analyzer: Analyzer, vocabulary: Mapping[str, float]) -> None:
        def rarities(language: str) -> Memo[str, float]:
            return Memo(lambda term: min(analyzer.rarity(term, language), MAX_RARITY), 100_000)

        self._vocabulary = vocabulary
        self._rarities = Memo(rarities, 3)

    def sketch(self, terms: PageTerms) -> Sketch:
        counts, vocabulary = terms.counts, self._vocabulary
        found = list(filter(vocabulary.__contains__, counts))
        if len(found) > TOP_MATCHES:
            found.sort(key=lambda term: -counts[term] * vocabulary[term])
        frequencies = np.fromiter(counts.values(), np.int64, len(counts))
        vector = self._vector(list(counts), frequencies, terms.language)
        return Sketch(
            key=crc32(" ".join(vector).encode(errors="replace"), sum(vector.values())),
            vector=vector,
            matches={term: counts[term] for term in found[:TOP_MATCHES]},
            length=int(frequencies.sum()),
            title=terms.title[:MAX_TITLE],
            lead=tuple(filter(vocabulary.__contains__, terms.lead[:MAX_LEAD])),
            kind=terms.kind[:MAX_TITLE],
        )

    def _vector(self, names: list[str], counts: NDArray[np.int64], language: str) -> dict[str, int]:
        if not names:
            return {}
        if len(names) > CANDIDATES and np.count_nonzero(counts > 1) >= TOP_TERMS:
            commonest = np.argsort(-counts, kind="stable")[:CANDIDATES]
            commonest = commonest[counts[commonest] > 1]
            names, counts = [names[place] for place in commonest.tolist()], counts[commonest]
        rarities = map(self._rarities[language].__getitem__, names)
        weights = np.sqrt(counts) * np.fromiter(rarities, float, len(names))
        top = np.argsort(-weights, kind="stable")[:TOP_TERMS]
        scaled = np.rint(weights[top] * (UNIT / np.linalg.norm(weights[top]))).astype(int)
        return dict(zip([names[place] for place in top.tolist()], scaled.tolist(), strict=True))


def dot(vector: Mapping[str, int], weights: Mapping[str, float]) -> float:
    """A sketch's vector, at unit length, times some weights."""
    return sum([weights[term] * value for term, value in vector.items() if term in weights]) / UNIT


def cosine(one: Mapping[str, int], other: Mapping[str, int]) -> float:
    return sum([one[term] * other[term] for term in one.keys() & other.keys()]) / UNIT**2
