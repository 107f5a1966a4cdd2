"""The layout of the compiled lexicon's file, shared by its builder and its reader."""

import zlib
from collections.abc import Iterable

import numpy as np
from msgspec import Struct, msgpack


class Tables(Struct, frozen=True):
    """WordNet as columns. Words, terms and senses are row numbers, stored as "<u4".

    A `*_starts` column cuts the columns after it into rows: row i is starts[i]:starts[i + 1].
    """

    words: str  # lower-case lemmas, sorted, one a line
    word_terms: bytes
    word_starts: bytes
    word_senses: bytes  # nouns, verbs, adjectives, adverbs; each in rank order
    word_counts: bytes  # uses in WordNet's tagged corpus
    sense_starts: bytes
    sense_words: bytes
    sense_shares: bytes  # a byte each: the chance that the term means this sense, in 255ths
    sense_ranks: bytes  # a byte each
    pointer_starts: bytes
    pointer_targets: bytes
    pointer_kinds: bytes  # a byte each: an index into `relations`
    relations: list[str]
    sense_categories: bytes  # a byte each: an index into `categories`, plus 128 for a name
    categories: list[str]
    irregular: dict[str, str]  # an inflected form that no suffix rule explains, and its lemma
    odd_forms: dict[str, str]  # a word that is no lemma, and its term, if that is not its stem
    terms: str  # sorted, one a line; the first is empty, for idioms
    term_starts: bytes
    term_words: bytes  # the plainest spelling first
    heads: dict[str, tuple[int, int]]  # the rows of the phrases that begin with a stem


def sense_weight(part: str, rank: int, uses: int) -> float:
    """How common a sense is. Most were never counted; their rank is then all there is to go by."""
    return uses + (1.0 if part == "n" else 0.5) / float(rank**1.5)


def pack_tables(tables: Tables) -> bytes:
    return zlib.compress(msgpack.encode(tables), 9)


def unpack_tables(data: bytes) -> Tables:
    return msgpack.decode(zlib.decompress(data), type=Tables)


def pack_numbers(numbers: Iterable[int]) -> bytes:
    return np.fromiter(numbers, "<u4").tobytes()


def unpack_numbers(data: bytes) -> memoryview:
    """A view that gives plain integers, and copies nothing on a little-endian machine."""
    return np.frombuffer(data, "<u4").astype(np.uint32, copy=False).data
