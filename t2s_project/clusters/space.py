"""Pages as sparse vectors of their terms, links and sections, weighted by their rarity here."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from t2s_project.page.urls import origin_of
from t2s_project.scoring.filing.arrays import Floats, Ints, find
from t2s_project.text.term_ids import term_keys

MOST_COLUMNS = 15_000
MOST_SECTIONS = 12

_BY_COUNT = 1 + np.log(np.arange(256, dtype=np.float32).clip(1))
_SECTION_END = re.compile(r"[/\-_.]")


class Bag(NamedTuple):
    """What a page has, each thing once by its `term_keys`, with its weight on the page."""

    keys: Ints
    weights: Floats


def bag_of(texts: Iterable[str]) -> Bag:
    keys = term_keys(set(texts))
    keys.sort()
    return Bag(keys, np.ones(len(keys), np.float32))


def term_bag(terms: NDArray[np.void]) -> Bag:
    """From an array of TERM."""
    return Bag(terms["key"], _BY_COUNT[terms["count"]] + terms["opening"])


def sections_of(url: str) -> list[str]:
    """The parts of a site that a page lies in: its host, its folders and the starts of its name.

    >>> sections_of("http://a.org/doc/wal-intro.html?x")
    ['http://a.org', 'http://a.org/doc', 'http://a.org/doc/wal', 'http://a.org/doc/wal-intro']
    """
    ends = _SECTION_END.finditer(url.partition("?")[0], len(origin_of(url)))
    return [url[: end.start()] for end in ends][:MOST_SECTIONS]


@dataclass(init=False)
class Space:
    """TF-IDF. What one page of the sample has, or more than the share `most`, gets no column."""

    keys: Ints  # of the columns
    _rarity: Floats
    _used: NDArray[np.bool_]

    def __init__(self, sample: Sequence[Bag], most: float = 1.0) -> None:
        keys, pages = np.unique(np.concatenate([bag.keys for bag in sample]), return_counts=True)
        shared = np.flatnonzero(pages > 1)
        shared = np.sort(shared[np.argsort(-pages[shared], kind="stable")[:MOST_COLUMNS]])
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


def blocks(size: int, step: int = 200) -> list[slice]:
    """Pages are worked on a few at a time, where a step makes arrays with a row for each."""
    return [slice(start, start + step) for start in range(0, size, step)]


def _orthonormal(columns: Floats) -> Floats:
    """Through the Gram matrix, which is far cheaper than QR for tall columns."""
    squares, turn = np.linalg.eigh((columns.T @ columns).astype(float))
    real = squares > 1e-6 * squares.max(initial=0)
    return np.asarray(columns @ (turn[:, real] / np.sqrt(squares[real])).astype(np.float32))
