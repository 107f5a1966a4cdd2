"""The little of a page that its scores depend on: small enough to keep and score again."""

from collections.abc import Iterable, Mapping
from zlib import crc32

import numpy as np
from msgspec import Struct, msgpack

from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.text.compounds import COMPOUNDING, member_terms
from t2s_project.text.memo import Memo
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
        def rarity(term: str, language: str) -> float:
            counts = term in vocabulary or analyzer.is_plain(term, language)
            return min(analyzer.rarity(term, language), MAX_RARITY) if counts else 0.0

        self._vocabulary, self._language = vocabulary, analyzer.language
        own = (term for term, weight in vocabulary.items() if weight == ALWAYS)
        self._own = {word for term in own for word in (term, *term.split("_"))}
        self._rarities: Memo[str, Memo[str, float]] = Memo(
            lambda language: Memo(lambda term: rarity(term, language), 100_000), 3
        )

    def sketch(self, terms: PageTerms) -> Sketch:
        language, vocabulary = terms.language or self._language, self._vocabulary
        counts, rarities = terms.counts, self._rarities[language]
        title, lead, kind = (
            tuple(filter(rarities.__getitem__, found))[:most]
            for found, most in zip(
                (terms.title, terms.lead, terms.kind), (MAX_TITLE, MAX_LEAD, MAX_TITLE), strict=True
            )
        )
        names, opening = list(counts), {*title, *lead}
        rarity = np.fromiter(map(rarities.__getitem__, names), float, len(names))
        frequency = np.fromiter(counts.values(), np.int64, len(names))
        weight = np.sqrt(frequency)
        weight[np.fromiter(map(opening.__contains__, names), bool, len(names))] *= OPENING
        heavy = weight * rarity
        least = np.sort(heavy)[-TOP_TERMS:][:1]
        # Ties go by spelling, since the order of a page's terms depends on the others it has.
        rows = np.flatnonzero((heavy >= least) & (heavy > 0)).tolist()
        top = sorted(rows, key=lambda row: (-heavy[row], names[row]))[:TOP_TERMS]
        chosen = [names[row] for row in top]
        scaled = np.rint(unit(heavy[top]) * UNIT).astype(int).tolist()
        say = weight[top] * [OWN_MEANING if term in self._own else 1.0 for term in chosen]
        meaning = vectors_in(language).of_text(dict(zip(chosen, say, strict=True)))
        matches = _matches(counts, vocabulary, language)
        return Sketch(
            crc32(" ".join(chosen).encode(errors="replace"), sum(scaled)),
            language,
            dict(zip(chosen, scaled, strict=True)),
            pack_vector(meaning),
            matches,
            int(frequency[rarity > 0].sum()),
            with_members(title, language),
            with_members(lead, language),
            kind,
        )


def _matches(
    counts: Mapping[str, int], vocabulary: Mapping[str, float], language: str
) -> dict[str, int]:
    found = {term: counts[term] for term in filter(vocabulary.__contains__, counts)}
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
