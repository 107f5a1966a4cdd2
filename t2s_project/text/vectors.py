"""Static word vectors, by term, in one space for all languages. tools/build_vectors.py makes them.

A text's vector is the sum of its terms' vectors. Their lengths say how much each term counts.
"""

import math
import zlib
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from hashlib import blake2b
from importlib.resources import files
from itertools import count

import numpy as np
from msgspec import Struct, msgpack
from numpy.typing import NDArray

from t2s_project.text.compounds import member_terms
from t2s_project.text.memo import Memo

Vectors = NDArray[np.float32]  # one vector, or one a row

LANGUAGES = ("en", "de", "es", "fr", "it", "pt", "nl", "ru", "ja", "zh")
SLICES, SLICE_WIDTH = 48, 5  # a vector is cut into slices, and a byte names each one's centroid
DIMENSIONS = SLICES * SLICE_WIDTH
LENGTH_UNIT = 100  # a length of 1, in a row's last byte
_UNKNOWN_LENGTH = 80
_ROW = SLICES + 1  # bytes
_BATCH = 200  # texts unpacked at once
_SLICE_STARTS = np.arange(SLICES) * 256


class Table(Struct, frozen=True):
    """One language's file."""

    terms: bytes  # compressed; one a line, commonest first
    rows: bytes  # for each term, a byte a slice and then its length


class WordVectors:
    """The vectors of one language's terms."""

    def __init__(self, language: str) -> None:
        self._language = language
        table = Table(zlib.compress(b""), b"")
        if language in LANGUAGES:
            table = msgpack.decode(_read(f"{language}.bin"), type=Table)
        self._numbers = dict(zip(zlib.decompress(table.terms).decode().split(), count()))
        self._rows = table.rows
        self._packed = Memo(self._look_up, 50_000)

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

    def of_texts(self, texts: Sequence[Mapping[str, float]]) -> Vectors:
        """`of_text` for a few at once, which is faster."""
        packed = [self._packed[term] for weights in texts for term in weights]
        scales, start = np.zeros((len(texts), len(packed)), np.float32), 0
        for row, weights in zip(scales, texts, strict=True):
            row[start : (start := start + len(weights))] = list(weights.values())
        repeats = np.fromiter(map(len, packed), int, len(packed)) // _ROW
        return unit(scales.repeat(repeats, axis=1) @ _unpack(b"".join(packed)))

    def pack(self, terms: Iterable[str]) -> bytes:
        """The terms' vectors in a form that can be cached and joined, for `cosines`."""
        return b"".join([self._packed[term] for term in terms])

    def _look_up(self, term: str) -> bytes:
        if (number := self._numbers.get(term)) is not None:
            return self._rows[number * _ROW : (number + 1) * _ROW]
        if self._language != "en":  # names and jargon are the same everywhere
            members = [] if vectors_in("en").knows(term) else member_terms(term, self._language)
            return self.pack(members) if members else vectors_in("en").pack([term])
        if "_" in term:  # its words speak for it
            return b""
        # A direction of its own, so that an unknown word is at least like itself.
        direction = blake2b(term.encode(errors="replace"), digest_size=SLICES).digest()
        return direction + bytes([_UNKNOWN_LENGTH])


def cosines(texts: Sequence[bytes], directions: Vectors) -> Vectors:
    """A row for each packed text, with its cosine to each of some unit vectors."""
    found = np.zeros((len(texts), len(directions)), np.float32)
    filled = [row for row, text in enumerate(texts) if text]
    for start in range(0, len(filled), _BATCH):
        rows = filled[start : start + _BATCH]
        starts = np.cumsum([0, *(len(texts[row]) // _ROW for row in rows[:-1])])
        sums = np.add.reduceat(_unpack(b"".join([texts[row] for row in rows])), starts)
        found[rows] = unit(sums) @ directions.T
    return found


def unit(vectors: Vectors) -> Vectors:
    """Each at length 1; zero stays zero."""
    lengths = np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True))
    scaled: Vectors = vectors / lengths.clip(1e-9)
    return scaled


@cache
def vectors_in(language: str) -> WordVectors:
    return WordVectors(language)


def _unpack(packed: bytes) -> Vectors:
    rows = np.frombuffer(packed, np.uint8).reshape(-1, _ROW)
    vectors = _centroids().take(rows[:, :-1] + _SLICE_STARTS, axis=0).reshape(-1, DIMENSIONS)
    vectors *= rows[:, -1:] * np.float32(1 / LENGTH_UNIT)
    return vectors


@cache
def _centroids() -> Vectors:
    return np.frombuffer(_read("centroids.bin"), "<f4").reshape(-1, SLICE_WIDTH)


def _read(name: str) -> bytes:
    return files("t2s_project.text").joinpath("data", "vectors", name).read_bytes()
