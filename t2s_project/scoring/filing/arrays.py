"""Sparse rows on plain NumPy, which for one page is several times as quick as SciPy."""

from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer]
Floats = NDArray[np.floating]


def find(known: Ints, keys: Ints) -> Ints:
    """The place of each key among sorted ones. For any other key, the place after the last.

    >>> find(np.array([3, 7]), np.array([7, 5, 3]))
    array([1, 2, 0])
    """
    places = known.searchsorted(keys)
    if len(known):
        places[known.take(places, mode="clip") != keys] = len(known)
    return places


def spans(starts: Ints, rows: Ints) -> tuple[Ints, Ints]:
    """Every place in the given rows, and for each the position in `rows` that it came from.

    >>> spans(np.array([0, 2, 2, 5]), np.array([2, 0]))
    (array([2, 3, 4, 0, 1]), array([0, 0, 0, 1, 1]))
    """
    stops = starts[1:].take(rows)
    sizes = stops - starts.take(rows)
    owners = np.arange(len(rows)).repeat(sizes)
    return np.arange(len(owners)) + (stops - sizes.cumsum()).take(owners), owners


def heaviest(keys: Ints, weights: Floats) -> Ints:
    """The place of the greatest weight of each key, in the order of the keys.

    >>> heaviest(np.array([7, 3, 7]), np.array([0.1, 0.2, 0.9]))
    array([1, 2])
    """
    order = np.lexsort((-weights, keys))
    return np.asarray(order[np.diff(keys[order], prepend=-1) != 0])


def leading(keys: Ints, weights: Floats, count: int) -> Ints:
    """The places of the `count` greatest weights of each key; of equals, the earlier."""
    order = np.lexsort((-weights, keys))
    ordered = keys[order]
    return np.asarray(order[np.arange(len(order)) - ordered.searchsorted(ordered) < count])


def encode_array(value: Any) -> object:
    """An `enc_hook` for MessagePack."""
    if isinstance(value, np.generic):
        return value.item()
    return value.dtype.str, value.shape, np.ascontiguousarray(value).reshape(-1).data.cast("B")


def decode_array(kind: type, value: Any) -> Any:
    """The `dec_hook` to match. The array is read-only."""
    dtype, shape, data = value
    return np.frombuffer(data, dtype).reshape(shape)


class Rows(NamedTuple):
    """A sparse matrix: row i is `columns` and `values` at starts[i]:starts[i + 1]."""

    starts: Ints
    columns: Ints
    values: Floats
    width: int

    @classmethod
    def of(cls, rows: Ints, columns: Ints, values: Floats, shape: tuple[int, int]) -> Self:
        order = rows.argsort(kind="stable")
        starts = np.concatenate([[0], np.bincount(rows, minlength=shape[0]).cumsum()])
        return cls(starts, columns[order], values[order], shape[1])

    def row(self, row: int) -> Iterator[tuple[int, float]]:
        span = slice(self.starts.item(row), self.starts.item(row + 1))
        return zip(self.columns[span].tolist(), self.values[span].tolist(), strict=True)

    def total(self, rows: Ints, weights: Floats) -> Floats:
        """The weighted sum of some rows."""
        places, owners = spans(self.starts, rows)
        amounts = self.values.take(places) * weights.take(owners)
        return np.bincount(self.columns.take(places), amounts, self.width).astype(float, copy=False)
