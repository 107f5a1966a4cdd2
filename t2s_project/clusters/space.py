"""Pages as vectors, weighted by the statistics of the pages themselves."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count, repeat
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from t2s_project.scoring.filing.arrays import Floats, Ints
from t2s_project.text.terms import PageTerms

MOST_NUMBERED = 400_000
MOST_COLUMNS = 40_000
TITLE = 1.0
LEAD = 3.0


class Bag(NamedTuple):
    """A page's terms by number, each with its weight on the page."""

    terms: Ints
    weights: Floats


class Numbering:
    """Numbers the terms of the sample. Once frozen it ignores new ones, which bounds its size."""

    def __init__(self) -> None:
        self.numbers: dict[str, int] = defaultdict(count().__next__)
        self._frozen = False

    def freeze(self) -> None:
        self._frozen = True

    def bag(self, page: PageTerms) -> Bag:
        weights = 1 + np.log(np.fromiter(page.counts.values(), np.float32, len(page.counts)))
        title, lead = dict.fromkeys(page.title), dict.fromkeys(page.lead)
        names = [*page.counts, *title, *lead]
        extra = np.array([TITLE] * len(title) + [LEAD] * len(lead), np.float32)
        if self._frozen or len(self.numbers) >= MOST_NUMBERED:
            terms = np.fromiter(map(self.numbers.get, names, repeat(-1)), np.int32, len(names))
        else:
            terms = np.fromiter(map(self.numbers.__getitem__, names), np.int32, len(names))
        return Bag(terms, np.concatenate([weights, extra]))


class Space:
    """TF-IDF over the terms that several pages of the sample have."""

    def __init__(self, numbering: Numbering, sample: Sequence[Bag]) -> None:
        numbering.freeze()
        size = len(numbering.numbers)
        pages = np.zeros(size + 1, np.int32)
        for bag in sample:
            pages[bag.terms] += 1  # once for a term that the title or the opening repeats
        shared = np.flatnonzero(pages[:size] >= (3 if len(sample) >= 100 else 2))
        shared = np.sort(shared[np.argsort(-pages[shared], kind="stable")[:MOST_COLUMNS]])
        names = list(numbering.numbers)
        self.terms = [names[number] for number in shared.tolist()]
        self._columns = np.full(size + 1, -1, np.int32)  # the last is for unknown terms
        self._columns[shared] = np.arange(len(shared))
        # The root is gentler than IDF: what most pages of a focused crawl share is their subject.
        self._rarity = np.sqrt(np.log1p(len(sample) / pages[shared])).astype(np.float32)

    def vectors(self, bags: Sequence[Bag]) -> csr_array:
        """A row of unit length for each page; of zeros if it shares no term."""
        terms, weights = map(np.concatenate, zip(*bags, strict=True))
        rows = np.arange(len(bags), dtype=np.int32).repeat([len(bag.terms) for bag in bags])
        known = (columns := self._columns[terms]) >= 0
        rows, columns = rows[known], columns[known]
        values = weights[known] * self._rarity[columns]
        return unit_rows(csr_array((values, (rows, columns)), shape=(len(bags), len(self.terms))))


def unit_rows(vectors: csr_array) -> csr_array:
    """Scales the rows to length 1, in place."""
    sizes = np.diff(vectors.indptr)
    rows = np.arange(len(sizes)).repeat(sizes)
    vectors.data /= np.sqrt(np.bincount(rows, vectors.data**2)[rows])
    return vectors


def main_axes(vectors: csr_array, most: int) -> Floats:
    """The directions in which the rows vary most, as columns: a seeded randomised SVD."""
    probes = np.random.default_rng(0).standard_normal((vectors.shape[0], most), np.float32)
    probes = vectors @ _orthonormal(vectors.T @ probes)
    return _orthonormal(vectors.T @ probes)


def unit(rows: Floats) -> Floats:
    """The rows at length 1; a row of zeros stays one."""
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-9))


def _orthonormal(columns: Floats) -> Floats:
    """Through the Gram matrix, which is far cheaper than QR for tall columns."""
    squares, turn = np.linalg.eigh((columns.T @ columns).astype(float))
    real = squares > 1e-6 * squares.max(initial=0)
    return np.asarray(columns @ (turn[:, real] / np.sqrt(squares[real])).astype(np.float32))
