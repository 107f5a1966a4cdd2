"""A k-nearest-neighbour graph: the pages of the sample most alike in content, links and section."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array, hstack, vstack

from t2s_project.clusters.batch import Bag, PageFeatures, blocks
from t2s_project.scoring.arrays import Floats, Ints, find
from t2s_project.text.vectors import unit

MOST_FEATURES = 15_000

NEIGHBOURS = 7
LINKS, SECTIONS, MEANING = 2.5, 1.0, 0.3  # in a likeness, beside 1 for the terms
MENU = 0.4  # a link or a section that more than this share of the pages have says nothing
ALONE = 0.1  # a page whose neighbours weigh this much in all takes half as much from them
PAGES_FOR_CENTRE = 20  # the mean of so few pages is their subject, so only half of it is taken out
COMMON_FEATURE = 300  # what more pages have is slow to compare and says little
ROUNDS = 4


@dataclass(init=False)
class Space:
    """TF-IDF. What one page of the sample has, or more than the share `most`, gets no column."""

    keys: Ints  # of the columns
    _rarity: Floats
    _used: NDArray[np.bool_]

    def __init__(self, sample: Sequence[Bag], most: float = 1.0) -> None:
        keys, pages = np.unique(np.concatenate([bag.keys for bag in sample]), return_counts=True)
        shared = np.flatnonzero(pages > 1)
        shared = np.sort(shared[np.argsort(-pages[shared], kind="stable")[:MOST_FEATURES]])
        self.keys, pages = keys[shared], np.append(pages[shared], 1)  # the last is for all others
        self._rarity = np.log((len(sample) + 1) / pages).astype(np.float32)
        self._used = (pages > 1) & (pages <= most * len(sample))

    def vectors(self, bags: Sequence[Bag]) -> csr_array:
        """A row for each page. Its length is 1 with what has no column, so it is at most that."""
        return csr_array(vstack([self._vectors(bags[rows]) for rows in blocks(len(bags))]))

    def _vectors(self, bags: Sequence[Bag]) -> csr_array:
        keys, weights = map(np.concatenate, zip(*bags, strict=True))
        rows = np.arange(len(bags), dtype=np.int32).repeat([len(bag.keys) for bag in bags])
        columns = find(self.keys, keys).astype(np.int32)
        values = weights * self._rarity[columns]
        lengths = np.sqrt(np.bincount(rows, values**2)).astype(np.float32)
        used = self._used[columns]
        rows, columns = rows[used], columns[used]
        shape = len(bags), len(self.keys)
        return csr_array((values[used] / lengths[rows], (rows, columns)), shape=shape)


def main_axes(vectors: csr_array, keys: Ints, most: int) -> Floats:
    """The directions in which the rows vary most, as columns: a randomised SVD.

    Its random signs are hashes of the columns' `keys`, so a page more or less hardly changes it.
    """
    multipliers = np.random.default_rng(0).integers(2**31, size=most, dtype=np.uint32) * 2 + 1
    signs = np.sign(np.outer(keys, multipliers).view(np.int32), dtype=np.float32)
    probes = _orthonormal(vectors @ (vectors.T @ _orthonormal(vectors @ signs)))
    return _orthonormal(vectors.T @ probes)


def _orthonormal(columns: Floats) -> Floats:
    """Through the Gram matrix, which is far cheaper than QR for tall columns."""
    squares, turn = np.linalg.eigh((columns.T @ columns).astype(float))
    real = squares > 1e-6 * squares.max(initial=0)
    return np.asarray(columns @ (turn[:, real] / np.sqrt(squares[real])).astype(np.float32))


class Located(NamedTuple):
    """Pages among those of the sample. The matrices have a row for each page."""

    terms: csr_array
    keys: Ints  # of its columns
    meanings: Floats  # word vectors, less what the sample's share
    neighbours: csr_array  # a weight for a few pages of the sample; under 1 in all

    def nearest(self, row: int) -> list[tuple[int, float]]:
        """A page's neighbours, each with its weight."""
        span = slice(*self.neighbours.indptr[row : row + 2])
        others, weights = self.neighbours.indices[span], self.neighbours.data[span]
        return list(zip(others.tolist(), weights.tolist(), strict=True))

    def blend(self, own: Floats, sample: Floats, share: float) -> Floats:
        """Each page's `own` row, moved toward its neighbours' rows of `sample`."""
        kept = 1 - share * self.neighbours.sum(axis=1)[:, None]
        return np.asarray(kept * own + share * (self.neighbours @ sample))

    def spread(self, own: Floats, share: float) -> Floats:
        """For the sample itself: `blend` again and again, so that it reaches further."""
        blended = own
        for _ in range(ROUNDS):
            blended = self.blend(own, blended, share)
        return blended


@dataclass(init=False)
class NeighbourGraph:
    """`sample` is where the sample's own pages lie. It is not stored."""

    terms: Space
    _links: Space
    _sections: Space
    _centre: Floats
    _meanings: Floats
    _by_feature: csr_array

    def __init__(self, pages: Sequence[PageFeatures]) -> None:
        self.terms = Space([page.terms for page in pages])
        self._links = Space([page.links for page in pages], MENU)
        self._sections = Space([page.sections for page in pages], MENU)
        total = np.sum([page.vector for page in pages], axis=0)
        self._centre = total / (len(pages) + PAGES_FOR_CENTRE)
        terms, self._meanings, features = self._describe(pages)
        features.data *= (np.bincount(features.indices) <= COMMON_FEATURE)[features.indices]
        features.eliminate_zeros()
        self._by_feature = features.T.tocsr()
        weights = self._nearest(self._meanings, features, is_sample=True)
        del features
        mutual = _shares((weights + weights.T) / 2)
        self.sample = Located(terms, self.terms.keys, self._meanings, mutual)

    def locate(self, pages: Sequence[PageFeatures]) -> Located:
        """Pages from outside the sample."""
        terms, meanings, features = self._describe(pages)
        return Located(terms, self.terms.keys, meanings, _shares(self._nearest(meanings, features)))

    def _describe(self, pages: Sequence[PageFeatures]) -> tuple[csr_array, Floats, csr_array]:
        terms = self.terms.vectors([page.terms for page in pages])
        links = self._links.vectors([page.links for page in pages])
        sections = self._sections.vectors([page.sections for page in pages])
        features = hstack([terms, LINKS**0.5 * links, SECTIONS**0.5 * sections], format="csr")
        vectors = np.array([page.vector for page in pages])
        meanings = unit(vectors - self._centre) * vectors.any(axis=1, keepdims=True)
        return terms, meanings, features

    def _nearest(self, meanings: Floats, features: csr_array, is_sample: bool = False) -> csr_array:
        size = len(self._meanings)
        count = min(NEIGHBOURS, size)
        columns, weights = [], []
        for rows in blocks(len(meanings)):
            likeness = (features[rows] @ self._by_feature).toarray()
            likeness += MEANING * meanings[rows] @ self._meanings.T
            if is_sample:
                np.fill_diagonal(likeness[:, rows], 0)
            columns.append(np.argpartition(likeness, -count, axis=1)[:, -count:].copy())
            weights.append(np.take_along_axis(likeness, columns[-1], 1).clip(0) ** 2)
        starts = np.arange(len(meanings) + 1) * count
        parts = np.concatenate(weights).ravel(), np.concatenate(columns).ravel(), starts
        return csr_array(parts, shape=(len(meanings), size))


def _shares(weights: csr_array) -> csr_array:
    return csr_array(diags_array(1 / (weights.sum(axis=1) + ALONE)) @ weights, dtype=np.float32)
