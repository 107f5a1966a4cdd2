"""A page's top TF-IDF terms and what else its scores need: small enough to keep and score again."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import compress
from zlib import crc32

import numpy as np
from msgspec import Struct, msgpack
from numpy.typing import NDArray

from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.page.document import SiteLabels
from t2s_project.scoring.arrays import Floats, Numbers
from t2s_project.text.memo import Memo
from t2s_project.text.rarity import COMPOUNDING, member_terms
from t2s_project.text.terms import Ids, PageTerms, TermColumn, TermCounts, TermDictionary
from t2s_project.text.vectors import Vectors, unit, vectors_in

TOP_TERMS = 80
TOP_MATCHES = 40
MAX_TITLE = 12
MAX_LEAD = 24
OPENING_COUNT = 2.5  # how many times a term counts if the title or the lead has it
ALWAYS = 100.0  # the weight of the query's own words, which keeps them in every sketch
OWN_MEANING = 0.5  # they are counted apart, so the other words have more say in the meaning
MAX_RARITY = 7.0  # past this a word is not more telling, only more likely a typo
AROUND_NAME = 60  # a site's name in a title only matches the topic, as if amid so many more terms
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
    labels: SiteLabels = SiteLabels()


class Sketcher:
    """Makes sketches for one topic, whose terms are given with their weights.

    Terms that only the taxonomy brings are passed over, so that it has no say in a verdict.
    """

    def __init__(self, analyzer: Analyzer, vocabulary: Mapping[str, float]) -> None:
        self._analyzer, self._vocabulary = analyzer, vocabulary
        own = (term for term, weight in vocabulary.items() if weight == ALWAYS)
        self._own = {word for term in own for word in (term, *term.split("_"))}
        self._columns = Memo(self._column, 3)
        self._names = Memo[tuple[str, str], list[str]](lambda key: analyzer.terms(*key), 200)

    def sketch(self, terms: PageTerms) -> Sketch:
        language, counts = terms.language or self._analyzer.language, terms.counts
        rarity, worth = self._columns[language][counts].T
        title, lead, kind = self._opening(terms, language)
        own, length = counts.frequencies, int(counts.frequencies @ (rarity > 0))
        if terms.labels.is_in_title:  # the site's name would outweigh all that a short page says
            name = self._names[terms.labels.site, language]
            title, own = _without(title, name), own - counts.among(name)
            length += AROUND_NAME
        weight = np.sqrt(own)
        weight[counts.among((*title, *lead))] *= OPENING_COUNT
        heavy = weight * rarity
        chosen, top = _heaviest(counts, heavy, TOP_TERMS)
        scaled = np.rint(unit(heavy[top]) * UNIT).astype(int).tolist()
        say = weight[top] * [OWN_MEANING if term in self._own else 1.0 for term in chosen]
        return Sketch(
            crc32(" ".join(chosen).encode(errors="replace"), sum(scaled)),
            language,
            dict(zip(chosen, scaled, strict=True)),
            pack_vector(vectors_in(language).of_counts(counts.select(top), say)),
            self._matches(counts, worth, language),
            length,
            with_members(title, language),
            with_members(lead, language),
            kind,
            labels=terms.labels,
        )

    def counted(self, dictionary: TermDictionary, ids: Ids, language: str) -> NDArray[np.bool_]:
        """Which of these terms have a say."""
        return self._columns[language].at(dictionary, ids)[:, 0] > 0

    def _opening(self, terms: PageTerms, language: str) -> list[tuple[str, ...]]:
        """The title, the lead and the kind, without the terms that do not count."""
        parts = (terms.title, MAX_TITLE), (terms.lead, MAX_LEAD), (terms.kind, MAX_TITLE)
        every, dictionary = (*terms.title, *terms.lead, *terms.kind), terms.counts.dictionary
        counted = self.counted(dictionary, dictionary.ids(every), language)
        counts = set(compress(every, counted.tolist())).__contains__
        return [tuple(filter(counts, found))[:most] for found, most in parts]

    def _matches(self, counts: TermCounts, worth: Floats, language: str) -> dict[str, int]:
        """The counts of the topic's terms that weigh most. A compound counts for its members."""
        if language in COMPOUNDING:
            found: Counter[str] = Counter()
            for term, count in counts.select(worth != 0).items():
                for own in filter(self._vocabulary.__contains__, with_members([term], language)):
                    found[own] += count
            counts = TermCounts.of_terms(language, found, list(found.values()))
            worth = np.array([self._vocabulary[term] for term in found])
        chosen, top = _heaviest(counts, counts.frequencies * worth, TOP_MATCHES)
        return dict(zip(chosen, counts.frequencies[top].tolist(), strict=True))

    def _column(self, language: str) -> TermColumn:
        """A term's rarity, or 0 if it does not count; and its weight in the topic.

        The weight is -1 for a compound that only has a member there.
        """
        vocabulary, analyzer = self._vocabulary, self._analyzer

        def facts(term: str, rarity: float) -> tuple[float, float]:
            if term in vocabulary:
                return min(rarity or analyzer.rarity(term, language), MAX_RARITY), vocabulary[term]
            members = member_terms(term, language) if language in COMPOUNDING else ()
            return min(rarity, MAX_RARITY), -(not vocabulary.keys().isdisjoint(members))

        def rows(terms: list[str]) -> list[tuple[float, float]]:
            return list(map(facts, terms, analyzer.plain_rarities(terms, language)))

        return TermColumn(rows, float, (2,))


def _without(title: Sequence[str], name: Iterable[str]) -> tuple[str, ...]:
    """
    >>> _without(["club", "night", "bird", "club"], ["bird", "club"])
    ('club', 'night')
    """
    rest = list(reversed(title))
    for term in filter(rest.__contains__, name):
        rest.remove(term)
    return tuple(reversed(rest))


def _heaviest(counts: TermCounts, weights: Floats, most: int) -> tuple[list[str], Ids]:
    """The terms of the greatest weights above 0, and their places.

    Ties go by spelling, since the order of a page's terms depends on the others that it has.
    """
    if len(rows := (weights > 0).nonzero()[0]) > most:
        given = weights[rows]
        rows = rows[given >= np.partition(given, -most)[-most]]
    names = counts.dictionary.terms(counts.ids[rows])
    order = sorted(range(len(names)), key=names.__getitem__)
    order.sort(key=weights[rows].tolist().__getitem__, reverse=True)
    return [names[place] for place in order[:most]], rows.take(order[:most])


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


def unpack_vectors(packed: Sequence[bytes]) -> Vectors:
    """A row for each of one or more."""
    joined = np.frombuffer(b"".join(packed), np.int8)
    return unit(joined.reshape(len(packed), -1).astype(np.float32))


def term_matrix(vectors: Sequence[Mapping[str, float]]) -> tuple[list[str], Vectors]:
    """A row for each vector; and the terms of the columns."""
    numbers = Numbers[str]()
    columns = [[numbers[term] for term in vector] for vector in vectors]
    matrix = np.zeros((len(vectors), len(numbers)), np.float32)
    for row, filled, vector in zip(matrix, columns, vectors, strict=True):
        row[filled] = list(vector.values())
    return list(numbers), matrix


def dot(vector: Mapping[str, int], weights: Mapping[str, float]) -> float:
    """A sketch's vector, at unit length, times some weights."""
    return sum([weights[term] * value for term, value in vector.items() if term in weights]) / UNIT
