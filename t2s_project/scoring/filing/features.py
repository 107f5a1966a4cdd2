"""The part of a page's terms that filing reads, and what is stored of that reading."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct, msgpack

from t2s_project.scoring.filing.arrays import Floats, Ints
from t2s_project.text.term_ids import TermColumn, TermCounts, term_keys
from t2s_project.text.terms import PageTerms
from t2s_project.text.vectors import DIMENSIONS, Vectors, unit, vectors_in

MOST_TERMS = 200
MOST_CLASSES = 128  # whose evidence is stored; that of the others is next to none
STAMP_BYTES = 8

# A term's place in the opening is 1 for the title, plus 3 for the lead: its extra weight there.
TERM = np.dtype([("key", "<u4"), ("count", "u1"), ("opening", "u1")])
CLASS = np.dtype([("number", "<u4"), ("words", "<f2")])

_FADING = np.exp(-np.arange(100) / 30)
_SHARES = np.array([1, 0.35, 0.5], np.float32)  # in a page's vector: its body, title and lead
_KEYS = TermColumn(term_keys, np.uint32)


class Gist(NamedTuple):
    """Some of a page's terms. The arrays have a value for each."""

    counts: TermCounts
    keys: Ints  # see `term_key`
    in_title: Floats  # 0 or 1
    in_lead: Floats  # 0, or from 1 down by its place there


class Features(Struct, frozen=True, array_like=True):
    """A page by itself, in about 3 KB. The final filing reads this, and not its terms."""

    language: str
    concepts: dict[int, float]  # as in `OntologyMatch.scores`
    memberships: dict[int, float]  # see `Kinds`
    penalty: float  # for its best class, if one word may have misled
    vector: bytes  # of 16-bit floats
    classes: bytes  # of CLASS
    terms: bytes  # of TERM


def gist(page: PageTerms, most: int = MOST_TERMS) -> Gist:
    """The page's most frequent terms, with those of its title and opening.

    What a long page mentions in passing costs most of the time and changes next to nothing.

    >>> gist(PageTerms.of("en", {"rook": 1, "nest": 4, "egg": 2, "tax": 1}, ["rook"]), 2).counts
    {'rook': 1, 'nest': 4, 'egg': 2}
    """
    counts, lead = page.counts, list(dict.fromkeys(page.lead[: len(_FADING)]))
    ids, opening = counts.ids, counts.dictionary.ids([*page.title, *lead])
    weights = np.empty((len(counts.dictionary), 2), np.float32)  # by id
    pairs = weights.view(np.uint64)[:, 0]  # both of a term's weights at once
    pairs[ids], weights[opening[: len(page.title)], 0] = 0, 1
    weights[opening[len(page.title) :], 1] = _FADING[: len(lead)]
    if len(ids) > most:
        bar = np.sort(counts.frequencies)[-most - 1]
        kept = counts.frequencies > bar
        if np.count_nonzero(kept) < most // 4:  # nearly all occur equally often, as in a list
            tied = (counts.frequencies == bar).nonzero()[0]
            kept[tied[_KEYS.at(counts.dictionary, ids[tied]).argsort()[:most]]] = True
        counts = counts.select(np.logical_or(kept, pairs.take(ids)).nonzero()[0])
    return Gist(counts, _KEYS[counts], *weights.take(counts.ids, axis=0).T)


def page_vector(page: Gist, language: str) -> Vectors:
    """Of unit length; zero for a page without terms."""
    parts = np.sqrt(page.counts.frequencies), page.in_title, np.sign(page.in_lead)
    return unit(_SHARES @ vectors_in(language).of_counts(page.counts, np.array(parts)))


def term_cosines(page: Gist, language: str, direction: Vectors) -> Floats:
    """Roughly what each of the page's terms adds to its cosine with a unit vector."""
    cosines = vectors_in(language).of_counts(page.counts, np.eye(len(page.counts))) @ direction
    return np.asarray(np.sqrt(page.counts.frequencies) * np.maximum(cosines, 0) ** 3)


def pack_gist(page: Gist) -> bytes:
    terms = np.empty(len(page.keys), TERM)
    terms["key"], terms["count"] = page.keys, np.minimum(page.counts.frequencies, 255)
    terms["opening"] = page.in_title + 3 * np.sign(page.in_lead)
    return terms.tobytes()


def pack_classes(words: Floats) -> bytes:
    """The classes for which the page's terms say most."""
    numbers = words.nonzero()[0]
    if len(numbers) > MOST_CLASSES:
        numbers = numbers[words[numbers].argpartition(-MOST_CLASSES)[-MOST_CLASSES:]]
    classes = np.empty(len(numbers), CLASS)
    classes["number"], classes["words"] = numbers, words[numbers]
    return classes.tobytes()


def unpack_features(packed: bytes) -> Features:
    return msgpack.decode(packed[STAMP_BYTES:], type=Features)


def vectors_of(pages: Sequence[Features]) -> Vectors:
    packed = b"".join([page.vector for page in pages])
    return np.frombuffer(packed, "<f2").astype(np.float32).reshape(-1, DIMENSIONS)
