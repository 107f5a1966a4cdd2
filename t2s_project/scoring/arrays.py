"""Sparse rows on plain NumPy, which for one page is several times as quick as SciPy."""

from array import array
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

K = TypeVar("K")
Ints = NDArray[np.integer]
Floats = NDArray[np.floating]
_GAP_STEPS, _POINT_STEPS = 10, 127  # in a byte, for each unit
_LOOKED_UP_AT_ONCE = 100_000


class Numbers(dict[K, int]):
    """Gives each new key the next number."""

    def __missing__(self, key: K) -> int:
        return self.setdefault(key, len(self))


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


def leading(keys: Ints, weights: Floats, count: int) -> Ints:
    """The places of the `count` greatest weights of each key; of equals, the earlier.

    >>> leading(np.array([7, 3, 7]), np.array([0.1, 0.2, 0.9]), 1)
    array([1, 2])
    """
    order = np.lexsort((-weights, keys))
    ordered = keys[order]
    return np.asarray(order[np.arange(len(order)) - ordered.searchsorted(ordered) < count])


def sharing(rows: Iterable[tuple[int, bytes]], kind: type[np.integer]) -> dict[int, bytes]:
    """Those rows of packed numbers that hold one which is held twice. The rest are never objects.

    >>> sharing([(1, b"ab"), (2, b"c"), (3, b""), (4, b"db")], np.uint8)
    {1: b'ab', 4: b'db'}
    """
    ids, bounds, packed = array("q"), array("q", [0]), bytearray()
    for key, own in rows:
        packed += own
        ids.append(key)
        bounds.append(len(packed))
    ordered = np.sort(values := np.frombuffer(packed, kind))
    repeated = np.unique(ordered[1:][ordered[1:] == ordered[:-1]])
    ends, is_kept = np.array(bounds[1:]) // values.itemsize, np.zeros(len(ids), bool)
    for start in range(0, len(values), _LOOKED_UP_AT_ONCE):
        is_repeated = find(repeated, values[start : start + _LOOKED_UP_AT_ONCE]) < len(repeated)
        is_kept[ends.searchsorted(start + np.flatnonzero(is_repeated), "right")] = True
    return {ids[n]: bytes(packed[bounds[n] : bounds[n + 1]]) for n in np.flatnonzero(is_kept)}


def encode_array(value: Any) -> object:
    """An `enc_hook` for MessagePack."""
    if isinstance(value, np.generic):
        return value.item()
    return value.dtype.str, value.shape, np.ascontiguousarray(value).reshape(-1).data.cast("B")


def decode_array(kind: type, value: Any) -> Any:
    """The `dec_hook` to match. The array is read-only."""
    dtype, shape, data = value
    return np.frombuffer(data, dtype).reshape(shape)


def pack_points(odds: Floats, points: Floats) -> list[bytes]:
    """For each page, how far each class is behind its best, and where it lies among the pages."""
    gaps = (odds.max(axis=1, keepdims=True) - odds) * _GAP_STEPS
    packed = np.hstack([np.minimum(gaps, 127), points * _POINT_STEPS]).round().astype(np.int8)
    return [row.tobytes() for row in packed]


def unpack_points(packed: Sequence[bytes], classes: int) -> tuple[Floats, Floats]:
    """The gaps and the points, with a row for each page."""
    rows = np.frombuffer(b"".join(packed), np.int8).reshape(len(packed), -1)
    return rows[:, :classes] / np.float32(_GAP_STEPS), rows[:, classes:] / np.float32(_POINT_STEPS)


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


class Weighted(NamedTuple):
    """A sparse matrix by its entries: items, each with the number of its owner and a weight."""

    owners: Ints
    items: Ints
    weights: Floats

    def pick(self, which: Ints | np.ndarray) -> "Weighted":
        return Weighted(self.owners[which], self.items[which], self.weights[which])

    def keys(self) -> Ints:
        return self.owners.astype(np.int64) << 32 | self.items

    def distinct(self) -> "Weighted":
        """Each owner's items once, with their greatest weight."""
        return self.pick(leading(self.keys(), self.weights, 1))

    def follow(self, edges: Rows, least: float) -> "Weighted":
        places, sources = spans(edges.starts, self.items)
        weights = self.weights[sources] * edges.values[places]
        return Weighted(self.owners[sources], edges.columns[places], weights).pick(weights >= least)


def joined(*parts: Weighted) -> Weighted:
    return Weighted(*map(np.concatenate, zip(*parts, strict=True)))


def table(rows: Sequence[Collection[tuple[int, float]]]) -> Weighted:
    """From each owner's items and their weights."""
    pairs = np.array([pair for row in rows for pair in row], float).reshape(-1, 2)
    owners = np.arange(len(rows)).repeat([len(row) for row in rows])
    return Weighted(owners, pairs[:, 0].astype(np.intp), pairs[:, 1])
