"""Static word vectors, by term, in one space for all languages. tools/build_vectors.py makes them.

A text's vector is the sum of its terms' vectors. Their lengths say how much each term counts.
"""

import math
import zlib
from collections.abc import Mapping
from functools import cache, lru_cache
from hashlib import blake2b
from importlib.resources import files
from itertools import accumulate, count
from typing import TypeVar

import numpy as np
from msgspec import Struct, msgpack
from numpy.typing import NDArray

from t2s_project.text.lexicon import BROADER, load_lexicon
from t2s_project.text.memo import Memo
from t2s_project.text.rarity import member_terms
from t2s_project.text.terms import Ids, TermColumn, TermCounts, Tokens

Vectors = NDArray[np.float32]  # one vector, or one a row
Float = TypeVar("Float", bound=np.floating)

LANGUAGES = ("en", "de", "es", "fr", "it", "pt", "nl", "ru", "ja", "zh")
SLICES, SLICE_WIDTH = 48, 5  # a vector is cut into slices, and a byte names each one's centroid
DIMENSIONS = SLICES * SLICE_WIDTH
LENGTH_UNIT = 100  # a length of 1, in a row's last byte
_UNKNOWN_LENGTH = 80
_ROW = SLICES + 1  # bytes
_STEPS = 240  # of a byte, in a length of 1; hardly any dimension of a term is above a half
_LONGEST_SPAN = 256  # terms, whose sum fits in 16 bits
_BATCH = 200  # spans that are summed at once
_SLICE_STARTS = np.arange(SLICES) * 256

MOST_RELATED = 12


class VectorFile(Struct, frozen=True):
    """One language's file."""

    terms: bytes  # compressed; one a line, commonest first
    rows: bytes  # for each term, a byte a slice and then its length


class WordVectors:
    """The vectors of one language's terms."""

    def __init__(self, language: str) -> None:
        self._language = language
        table = VectorFile(zlib.compress(b""), b"")
        if language in LANGUAGES:
            table = msgpack.decode(_read(f"{language}.bin"), type=VectorFile)
        self._numbers = dict(zip(zlib.decompress(table.terms).decode().split(), count()))
        self._rows = table.rows
        self._packed = Memo(self._look_up, 50_000)
        self._coarse = TermColumn(self._coarsened, np.int8, (DIMENSIONS,))  # a byte a dimension

    def knows(self, term: str) -> bool:
        return term in self._numbers or bool(member_terms(term, self._language))

    def length(self, term: str) -> float:
        """How much the term says: about 0.4 for "research", and 1.2 for "diabetes"."""
        return self._packed[term][-1] / LENGTH_UNIT if term in self._numbers else math.inf

    def of_text(self, weights: Mapping[str, float]) -> Vectors:
        """The unit vector of a text with these terms; zero if it has none."""
        packed = [self._packed[term] for term in weights]
        repeats = np.fromiter(map(len, packed), int, len(packed)) // _ROW
        scales = np.fromiter(weights.values(), np.float32, len(packed)).repeat(repeats)
        return unit(scales @ _unpack(b"".join(packed)))

    def of_counts(self, counts: TermCounts, weights: NDArray[np.floating]) -> Vectors:
        """`of_text` for a page's terms. `weights` has one for each, or a row for each text."""
        return unit(weights.astype(np.float32) @ self._coarse[counts].astype(np.float32))

    def of_spans(self, tokens: Tokens, starts: Ids, stops: Ids) -> Vectors:
        """The unit vector of each slice of the tokens, from its first few hundred."""
        ids = tokens.ids if len(tokens.ids) else np.zeros(1, np.intp)  # 0 is the empty term
        sizes = np.minimum(stops - starts, _LONGEST_SPAN)
        sums = np.empty((len(starts), DIMENSIONS), np.float32)
        for start in range(0, len(starts), _BATCH):
            rows = slice(start, start + _BATCH)
            steps = np.arange(sizes[rows].max())[:, None]
            padded = ids.take(starts[rows] + steps, mode="clip") * (steps < sizes[rows])
            sums[rows] = np.add.reduce(self._coarse.at(tokens.dictionary, padded), dtype=np.int16)
        return unit(sums)

    def _coarsened(self, terms: list[str]) -> NDArray[np.int8]:
        packed = [self._look_up(term) or bytes(_ROW) for term in terms]
        vectors = _unpack(b"".join(packed), _STEPS)
        if len(vectors) > len(terms):  # a compound has a row for each member
            starts = [0, *accumulate(len(rows) // _ROW for rows in packed[:-1])]
            vectors = np.add.reduceat(vectors, starts)
        return np.rint(vectors).clip(-127, 127).astype(np.int8)

    def _look_up(self, term: str) -> bytes:
        if (number := self._numbers.get(term)) is not None:
            return self._rows[number * _ROW : (number + 1) * _ROW]
        if self._language != "en":  # names and jargon are the same everywhere
            members = [] if vectors_in("en").knows(term) else member_terms(term, self._language)
            return b"".join(map(self._look_up, members)) or vectors_in("en")._look_up(term)
        if "_" in term or not term:  # its words speak for it
            return b""
        # A direction of its own, so that an unknown word is at least like itself.
        direction = blake2b(term.encode(errors="replace"), digest_size=SLICES).digest()
        return direction + bytes([_UNKNOWN_LENGTH])


def unit(vectors: NDArray[Float]) -> NDArray[Float]:
    """Each at length 1; zero stays zero."""
    lengths = np.sqrt(np.vecdot(vectors, vectors))[..., None]
    scaled: NDArray[Float] = vectors / np.maximum(lengths, 1e-9)
    return scaled


@cache
def vectors_in(language: str) -> WordVectors:
    return WordVectors(language)


def _unpack(packed: bytes, scale: float = 1) -> Vectors:
    rows = np.frombuffer(packed, np.uint8).reshape(-1, _ROW)
    vectors = _centroids().take(rows[:, :-1] + _SLICE_STARTS, axis=0).reshape(-1, DIMENSIONS)
    vectors *= rows[:, -1:] * np.float32(scale / LENGTH_UNIT)
    return vectors


@cache
def _centroids() -> Vectors:
    return np.frombuffer(_read("centroids.bin"), "<f4").reshape(-1, SLICE_WIDTH)


def _read(name: str) -> bytes:
    return files("t2s_project.text").joinpath("data", "vectors", name).read_bytes()


@lru_cache(maxsize=4096)
def sense_vector(sense: int, without: str = "") -> Vectors:
    """From its synonyms and the senses next to it, less the term that all the rivals share."""
    lexicon = load_lexicon()
    parents = lexicon.related(sense, *BROADER, "topic")
    further = [above for parent in parents for above in lexicon.related(parent, *BROADER)]
    further += lexicon.related(sense, "hyponym", "instance")[:MOST_RELATED]
    weights = {
        term: weight
        for senses, weight in ((further, 0.4), ([sense, *parents], 1.0))
        for related in senses
        for term, _, _ in lexicon.terms(related)
        if term and term != without
    }
    return vectors_in("en").of_text(weights)
