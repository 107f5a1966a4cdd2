"""The features that filing reads of a page, and how they add up to its fit to a class."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct, msgpack

from t2s_project.scoring.arrays import Floats, Ints
from t2s_project.scoring.filing.hierarchy import CLEAR_FIT
from t2s_project.scoring.placement import Scores
from t2s_project.text.terms import TERM_KEYS, PageTerms, TermCounts
from t2s_project.text.vectors import DIMENSIONS, Vectors, unit, vectors_in

GIST_TERMS = 200
MOST_CLASSES = 128  # whose evidence is stored; that of the others is next to none
STAMP_BYTES = 8

# A term's place in the opening is 1 for the title, plus 3 for the lead: its extra weight there.
TERM = np.dtype([("key", "<u4"), ("count", "u1"), ("opening", "u1")])
CLASS = np.dtype([("number", "<u4"), ("words", "<f2")])

_FADING = np.exp(-np.arange(100) / 30)
_SHARES = np.array([1, 0.35, 0.5], np.float32)  # in a page's vector: its body, title and lead


class FilingWeights(Struct, frozen=True):
    """benchmarks/fit_filing.py fits most. A *fit* is in natural logarithms of the odds."""

    # A page by itself. Its terms' evidence has a weight of 1.
    meaning: float = 6.0  # times the cosine of the page's word vector and the class's
    kind: float = 1.2  # times the logarithm of the factor for being one of the class's things
    model: float = 0.0  # times the cosine of their embeddings, with `--model`

    # The pages of a crawl together.
    neighbours: float = 0.5  # the share of a page's fits that is that of the pages most like it
    member: float = 1.8  # in place of `kind`, for a class that has pages of its kind
    names: float = 2.0  # times the cosine of its terms and the class's, by their rarity here
    likeness: float = 4.0  # times its cosine with the class's pages
    branch: float = 1.5  # times the logarithm of the crawl's share under the class's root
    spread: float = 0.9  # the power by which the spreads of the classes' fits are evened out
    sharpness: float = 4.0  # from fits to confidence


PLAIN_WEIGHTS = FilingWeights()
MODEL_WEIGHTS = FilingWeights(
    meaning=3.0, model=3.0, neighbours=0.6, names=0.5, likeness=8.0, spread=0.6, sharpness=2.0
)


class ClassEvidence(NamedTuple):
    """For each class; or for each page, in rows."""

    words: Floats  # a logarithm, 0 or more
    meaning: Floats  # cosines
    kind: Floats  # a logarithm: over 0 if the page is one of the class's things
    model: Floats | float = 0.0  # cosines, with a model

    def subject(self, weights: FilingWeights = PLAIN_WEIGHTS) -> Floats:
        """The fit by what the page is about, which pages like it share."""
        return np.asarray(self.words + weights.meaning * self.meaning + weights.model * self.model)

    def fit(self, weights: FilingWeights = PLAIN_WEIGHTS) -> Floats:
        """On one scale, with a model or without. The kind counts as far as the subject fits."""
        subject = np.maximum(self.subject() + weights.model * self.model, 0)
        kind = weights.kind / CLEAR_FIT * self.kind
        return np.asarray(subject + kind * np.minimum(subject, CLEAR_FIT))


def squash(fit: float) -> float:
    """A fit as a score from 0 to 1.

    >>> squash(3.0)
    0.5
    """
    square = max(float(fit), 0.0) ** 2
    return square / (square + CLEAR_FIT**2)


def combine(root: float, own: float, semantic: float) -> Scores:
    """The default scores, from the best fit under a root and that of one class there.

    >>> combine(6.0, 3.0, 0.5)
    Scores(topical=0.8, semantic=0.5, taxonomic=0.5, t2s=0.30000000000000004)
    """
    topical, taxonomic = squash(max(root, own)), squash(own)
    return Scores(topical, semantic, taxonomic, topical * taxonomic * (1 + semantic) / 2)


class Gist(NamedTuple):
    """Some of a page's terms. The arrays have a value for each."""

    counts: TermCounts
    keys: Ints  # see `term_key`
    in_title: Floats  # 0 or 1
    in_lead: Floats  # 0, or from 1 down by its place there

    def vector(self, language: str) -> Vectors:
        """Of unit length; zero for a page without terms."""
        parts = np.sqrt(self.counts.frequencies), self.in_title, np.sign(self.in_lead)
        return unit(_SHARES @ vectors_in(language).of_counts(self.counts, np.array(parts)))

    def cosines(self, language: str, direction: Vectors) -> Floats:
        """Roughly what each term adds to the page's cosine with a unit vector."""
        cosines = vectors_in(language).of_counts(self.counts, np.eye(len(self.counts))) @ direction
        return np.asarray(np.sqrt(self.counts.frequencies) * np.maximum(cosines, 0) ** 3)

    def packed(self) -> bytes:
        terms = np.empty(len(self.keys), TERM)
        terms["key"], terms["count"] = self.keys, np.minimum(self.counts.frequencies, 255)
        terms["opening"] = self.in_title + 3 * np.sign(self.in_lead)
        return terms.tobytes()


class Features(Struct, frozen=True, array_like=True):
    """A page by itself, in about 3 KB. The final filing reads this, and not its terms."""

    language: str
    concepts: dict[int, float]  # as in `OntologyMatch.scores`
    memberships: dict[int, float]  # see `Kinds`
    penalty: float  # for its best class, if one word may have misled
    vector: bytes  # of 16-bit floats
    classes: bytes  # of CLASS
    terms: bytes  # of TERM
    kind: tuple[str, ...] = ()  # as in `PageTerms`
    labels: tuple[str, ...] = ()  # its site's: breadcrumbs and tags


def gist(page: PageTerms, most: int = GIST_TERMS) -> Gist:
    """The page's most frequent terms, with those of its title and opening.

    What a long page mentions in passing costs most of the time and changes next to nothing.

    >>> gist(PageTerms.of("en", {"rook": 1, "nest": 4, "egg": 2, "tax": 1}, ["rook"]), 2).counts
    {'rook': 1, 'nest': 4, 'egg': 2}
    """
    counts, lead = page.counts, list(dict.fromkeys(page.lead[: len(_FADING)]))
    places = counts.places_of([*page.title, *lead])
    weights = np.zeros((2, len(counts)), np.float32)
    weights[0, [places[term] for term in page.title if term in places]] = 1
    ranks = [rank for rank, term in enumerate(lead) if term in places]
    weights[1, [places[lead[rank]] for rank in ranks]] = _FADING[ranks]
    if len(counts) > most:
        bar = np.sort(counts.frequencies)[-most - 1]
        kept = counts.frequencies > bar
        if np.count_nonzero(kept) < most // 4:  # nearly all occur equally often, as in a list
            tied = (counts.frequencies == bar).nonzero()[0]
            kept[tied[TERM_KEYS[counts.select(tied)].argsort()[:most]]] = True
        kept[list(places.values())] = True
        counts, weights = counts.select(chosen := kept.nonzero()[0]), weights.take(chosen, axis=1)
    return Gist(counts, TERM_KEYS[counts], *weights)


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
