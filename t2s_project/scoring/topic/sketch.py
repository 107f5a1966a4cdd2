"""The little of a page that its scores depend on: small enough to keep and score again."""

from collections.abc import Iterable, Mapping
from itertools import compress
from zlib import crc32

import numpy as np
from msgspec import Struct, msgpack
from numpy.typing import NDArray

from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.text.compounds import COMPOUNDING, member_terms
from t2s_project.text.memo import Memo
from t2s_project.text.term_ids import Ids, TermColumn, TermCounts, TermDictionary
from t2s_project.text.terms import PageTerms
from t2s_project.text.vectors import Vectors, unit, vectors_in

TOP_TERMS = 80
TOP_MATCHES = 40
MAX_TITLE = 12
MAX_LEAD = 24
OPENING = 2.5  # how many times a term counts if the title or the lead has it
ALWAYS = 100.0  # the weight of the query's own words, which keeps them in every sketch
OWN_MEANING = 0.5  # they are counted apart, so the other words have more say in the meaning
MAX_RARITY = 7.0  # past this a word is not more telling, only more likely a typo
STAMP_BYTES = 8  # before a stored sketch; they tell its topic
UNIT = 1000  # weights are whole numbers, which pack smaller


class Sketch(Struct, frozen=True, array_like=True):
    """A page in about 1.5 KB."""

    key: int  # equal for equal vectors
    language: str
    vector: dict[str, int]  # its heaviest terms by TF-IDF; of length UNIT
    meaning: bytes  # the sum of those terms' word vectors
    matches: dict[str, int]  # counts of the topic's terms
    length: int  # count of all terms
    title: tuple[str, ...]
    lead: tuple[str, ...]
    kind: tuple[str, ...]  # what its opening says that it is about
    embedding: bytes = b""  # with a model


class Sketcher:
    """Makes sketches for one topic, whose terms are given with their weights.

    Terms that only the taxonomy brings are passed over, so that it has no say in a verdict.
    """

    def __init__(self, analyzer: Analyzer, vocabulary: Mapping[str, float]) -> None:
        self._analyzer, self._vocabulary = analyzer, vocabulary
        own = (term for term, weight in vocabulary.items() if weight == ALWAYS)
        self._own = {word for term in own for word in (term, *term.split("_"))}
        self._matching = Memo(self._matching_column, 3)

    def sketch(self, terms: PageTerms) -> Sketch:
        language, counts = terms.language or self._analyzer.language, terms.counts
        rarity, is_match = self._rarities(counts.dictionary, counts.ids, language)
        title, lead, kind = self._opening(terms, language)
        weight = np.sqrt(counts.frequencies)
        weight[counts.among((*title, *lead))] *= OPENING
        heavy = weight * rarity
        least = np.partition(heavy, -TOP_TERMS)[-TOP_TERMS] if len(heavy) > TOP_TERMS else 0
        rows = np.flatnonzero((heavy >= least) & (heavy > 0))
        # Ties go by spelling, since the order of a page's terms depends on the others it has.
        names = counts.dictionary.terms(counts.ids[rows])
        best = sorted(zip((-heavy[rows]).tolist(), names, rows.tolist(), strict=True))[:TOP_TERMS]
        chosen, top = [term for _, term, _ in best], np.array([row for *_, row in best], np.intp)
        scaled = np.rint(unit(heavy[top]) * UNIT).astype(int).tolist()
        say = weight[top] * [OWN_MEANING if term in self._own else 1.0 for term in chosen]
        return Sketch(
            crc32(" ".join(chosen).encode(errors="replace"), sum(scaled)),
            language,
            dict(zip(chosen, scaled, strict=True)),
            pack_vector(vectors_in(language).of_counts(counts.select(top), say)),
            _matches(counts.select(is_match), self._vocabulary, language),
            int(counts.frequencies[rarity > 0].sum()),
            with_members(title, language),
            with_members(lead, language),
            kind,
        )

    def _opening(self, terms: PageTerms, language: str) -> list[tuple[str, ...]]:
        """The title, the lead and the kind, without the terms that do not count."""
        parts = (terms.title, MAX_TITLE), (terms.lead, MAX_LEAD), (terms.kind, MAX_TITLE)
        every, dictionary = (*terms.title, *terms.lead, *terms.kind), terms.counts.dictionary
        rarities = self._rarities(dictionary, dictionary.ids(every), language)[0]
        counted = set(compress(every, rarities.tolist()))
        return [tuple(filter(counted.__contains__, found))[:most] for found, most in parts]

    def _rarities(
        self, dictionary: TermDictionary, ids: Ids, language: str
    ) -> tuple[NDArray[np.floating], NDArray[np.bool_]]:
        """0 for a term that does not count; and which terms are the topic's, or hold one."""
        plain = self._analyzer.plain_rarities(language).at(dictionary, ids)
        own = self._matching[language].at(dictionary, ids)
        return np.minimum(np.maximum(plain, own), MAX_RARITY), own != 0

    def _matching_column(self, language: str) -> TermColumn:
        """The rarity of the topic's own terms, and -1 for a compound that has one as a member."""
        vocabulary, has_compounds = self._vocabulary, language in COMPOUNDING

        def mark(term: str) -> float:
            if term in vocabulary:
                return self._analyzer.rarity(term, language)
            return -(has_compounds and any(m in vocabulary for m in member_terms(term, language)))

        return TermColumn.of_each(mark, float)


def _matches(counts: TermCounts, vocabulary: Mapping[str, float], language: str) -> dict[str, int]:
    found = {term: count for term, count in counts.items() if term in vocabulary}
    for term in counts if language in COMPOUNDING else ():
        for member in filter(vocabulary.__contains__, member_terms(term, language)):
            found[member] = found.get(member, 0) + counts[term]
    best = sorted(found, key=lambda term: (-found[term] * vocabulary[term], term))[:TOP_MATCHES]
    return {term: found[term] for term in best}


def with_members(terms: Iterable[str], language: str) -> tuple[str, ...]:
    """Each compound is followed by its members."""
    if language not in COMPOUNDING:
        return tuple(terms)
    return tuple(found for term in terms for found in (term, *member_terms(term, language)))


def kept_sketch(kept: bytes) -> Sketch:
    """One that was stored with a page, for whichever topic it was made."""
    return msgpack.decode(kept[STAMP_BYTES:], type=Sketch)


def pack_vector(vector: Vectors) -> bytes:
    """A direction, at a byte for each dimension."""
    return np.rint(vector * (127 / max(np.abs(vector).max(), 1e-9))).astype(np.int8).tobytes()


def unpack_vector(packed: bytes) -> Vectors:
    return unit(np.frombuffer(packed, np.int8).astype(np.float32))


def dot(vector: Mapping[str, int], weights: Mapping[str, float]) -> float:
    """A sketch's vector, at unit length, times some weights."""
    return sum([weights[term] * value for term, value in vector.items() if term in weights]) / UNIT


def cosine(one: Mapping[str, int], other: Mapping[str, int]) -> float:
    return sum([one[term] * other[term] for term in one.keys() & other.keys()]) / UNIT**2
