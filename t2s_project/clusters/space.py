"""Pages as sparse vectors of their terms, links and sections, weighted by their rarity here."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from t2s_project.page.urls import origin_of
from t2s_project.scoring.filing.arrays import Floats, Ints
from t2s_project.text.term_ids import TermColumn
from t2s_project.text.terms import PageTerms

MOST_COLUMNS = 15_000
MOST_SECTIONS = 12
TITLE = 1.0
LEAD = 3.0

_SECTION_END = re.compile(r"[/\-_.]")


class Bag(NamedTuple):
    """What a page has, each thing once by its `key`, with its weight on the page."""

    keys: Ints
    weights: Floats


def key(text: str) -> int:
    return crc32(text.encode(errors="replace"))


_TERM_KEYS = TermColumn.of_each(key, np.uint32)


def bag_of(texts: Iterable[str]) -> Bag:
    keys = np.unique(_keys(texts))
    return Bag(keys, np.ones(len(keys), np.float16))


def term_bag(page: PageTerms) -> Bag:
    title, lead = dict.fromkeys(page.title), dict.fromkeys(page.lead)
    counts = 1 + np.log(page.counts.frequencies)
    weights = np.concatenate([counts, [TITLE] * len(title), [LEAD] * len(lead)])
    dictionary = page.counts.dictionary
    ids = np.concatenate([page.counts.ids, dictionary.ids([*title, *lead])])
    keys, places = np.unique(_TERM_KEYS.at(dictionary, ids), return_inverse=True)
    return Bag(keys, np.bincount(places, weights).astype(np.float16))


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

    _keys: Ints
    _rarity: Floats
    _used: NDArray[np.bool_]

    def __init__(self, sample: Sequence[Bag], most: float = 1.0) -> None:
        keys, pages = np.unique(np.concatenate([bag.keys for bag in sample]), return_counts=True)
        shared = np.flatnonzero(pages > 1)
        shared = np.sort(shared[np.argsort(-pages[shared], kind="stable")[:MOST_COLUMNS]])
        # The last column stands for everything else.
        self._keys, pages = np.append(keys[shared], np.uint32(0)), np.append(pages[shared], 1)
        self._rarity = np.log((len(sample) + 1) / pages).astype(np.float32)
        self._used = (pages > 1) & (pages <= most * len(sample))

    def vectors(self, bags: Sequence[Bag]) -> csr_array:
        """A row for each page. Its length is 1 with what has no column, so it is at most that."""
        return csr_array(vstack([self._vectors(bags[rows]) for rows in blocks(len(bags))]))

    def _vectors(self, bags: Sequence[Bag]) -> csr_array:
        keys, weights = map(np.concatenate, zip(*bags, strict=True))
        rows = np.arange(len(bags), dtype=np.int32).repeat([len(bag.keys) for bag in bags])
        columns = self._keys[:-1].searchsorted(keys).astype(np.int32)
        columns[self._keys[columns] != keys] = len(self._keys) - 1
        values = weights * self._rarity[columns]
        lengths = np.sqrt(np.bincount(rows, values**2)).astype(np.float32)
        used = self._used[columns]
        rows, columns = rows[used], columns[used]
        shape = len(bags), len(self._keys)
        return csr_array((values[used] / lengths[rows], (rows, columns)), shape=shape)


def main_axes(vectors: csr_array, most: int) -> Floats:
    """The directions in which the rows vary most, as columns: a seeded randomised SVD."""
    probes = np.random.default_rng(0).standard_normal((vectors.shape[0], most), np.float32)
    probes = vectors @ _orthonormal(vectors.T @ probes)
    return _orthonormal(vectors.T @ probes)


def blocks(size: int) -> list[slice]:
    """Pages are worked on a few at a time, where a step makes arrays with a row for each."""
    return [slice(start, start + 200) for start in range(0, size, 200)]


def _keys(texts: Iterable[str]) -> Ints:
    """The `key` of each, several times as fast. No term or URL holds a line break."""
    return np.fromiter(
        map(crc32, "\n".join(texts).encode(errors="replace").splitlines()), np.uint32
    )


def _orthonormal(columns: Floats) -> Floats:
    """Through the Gram matrix, which is far cheaper than QR for tall columns."""
    squares, turn = np.linalg.eigh((columns.T @ columns).astype(float))
    real = squares > 1e-6 * squares.max(initial=0)
    return np.asarray(columns @ (turn[:, real] / np.sqrt(squares[real])).astype(np.float32))
