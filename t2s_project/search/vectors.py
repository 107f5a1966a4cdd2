"""The pages' sentence vectors. They stay on disk, and a searcher holds only their signs.

The nearest pages are found by the Hamming distance of the signs, and those are then scored in full.
"""

import math
import time
from collections.abc import Iterable
from itertools import islice

import numpy as np

from t2s_project.search.catalog import Catalog, Mask, PageIds
from t2s_project.store.store import Store
from t2s_project.text.embeddings import Encoder, opening
from t2s_project.text.vectors import Vectors

STORED_TYPE = "<f2"

_RESCORED = 1000
_ROWS_AT_ONCE = 2000


def kind_of(encoder: Encoder, form: str = "page") -> str:
    return f"{form} {encoder.version}"


def page_vector(store: Store, encoder: Encoder, page: int) -> tuple[int, Vectors]:
    """Of its title and opening, with the page's stamp. It is worked out only once."""
    stamp, title, text = store.stamped_text(page)
    return stamp, kept_vectors(store, encoder, "page", page, stamp, [opening(title, text)], 128)[0]


def kept_vectors(
    store: Store, encoder: Encoder, form: str, page: int, stamp: int, texts: list[str], tokens: int
) -> Vectors:
    """They take the place of the page's earlier ones in this form."""

    def make(place: int) -> bytes:
        # One at a time: a quantised model's output shifts a little with the rest of its batch.
        return encoder.encode([texts[place]], tokens).astype(STORED_TYPE).tobytes()

    sources = [text.encode(errors="replace") for text in texts]
    packed = store.derived.values(kind_of(encoder, form), page, stamp, sources, make)
    rows = np.frombuffer(b"".join(packed), STORED_TYPE).reshape(len(texts), encoder.dimensions)
    return rows.astype(np.float32)


class PageVectors:
    """One model's, by page id. `refresh` reads only the new ones."""

    def __init__(self, store: Store, catalog: Catalog, encoder: Encoder) -> None:
        self._store, self._catalog, self.encoder = store, catalog, encoder
        self._serial = 0
        self._stamps, self._serials = np.zeros(0, np.int64), np.zeros(0, np.int64)
        self._signs = _signs(np.zeros((0, encoder.dimensions), np.float32))
        self._own: dict[int, bytes] = {}  # made here; a read-only folder never takes them

    def refresh(self) -> None:
        derived = self._store.derived
        self._make_room(len(self._catalog["stamp"]))
        rows = derived.between(kind_of(self.encoder), self._serial, last := derived.last_serial())
        while batch := list(islice(rows, _ROWS_AT_ONCE)):
            serials, pages, stamps, packed = map(list, zip(*batch, strict=True))
            self._make_room(max(pages) + 1)
            self._serials[pages], self._stamps[pages] = serials, stamps
            self._signs[:, pages] = _signs(self._unpacked(packed))
            for page in self._own.keys() & pages:
                del self._own[page]
        self._serial = last

    def held(self) -> Mask:
        """The pages whose present text has a vector."""
        stamps = self._catalog["stamp"]
        return np.asarray(self._stamps[: len(stamps)] == stamps)

    def embed(self, pages: Iterable[int], until: float = math.inf) -> None:
        """In their order, until this time of the monotonic clock."""
        for page in map(int, pages):
            if time.monotonic() >= until:
                return
            self._stamps[page], vector = page_vector(self._store, self.encoder, page)
            self._signs[:, [page]] = _signs(vector[None])
            self._own[page] = vector.astype(STORED_TYPE).tobytes()

    def of(self, pages: PageIds) -> Vectors:
        """Zero for one that another process has replaced since the last refresh."""
        kept = self._store.derived.at(serials := self._serials[pages].tolist())
        zero = np.zeros(self.encoder.dimensions, STORED_TYPE).tobytes()
        pairs = zip(pages.tolist(), serials, strict=True)
        packed = [self._own.get(page) or kept.get(serial, zero) for page, serial in pairs]
        return self._unpacked(packed).astype(np.float32)

    def nearest(self, query: Vectors, among: Mask, count: int) -> PageIds:
        if len(pages := np.flatnonzero(among)) > _RESCORED:
            differing = np.zeros(len(self._stamps), np.int16)
            for row, bits in zip(self._signs, _signs(query[None]), strict=True):
                differing += np.bitwise_count(row ^ bits)
            pages = pages[np.argpartition(differing[pages], _RESCORED)[:_RESCORED]]
        return pages[np.argsort(-(self.of(pages) @ query), kind="stable")[:count]]

    def _make_room(self, size: int) -> None:
        if size > len(self._stamps):
            room = (0, size + size // 8 - len(self._stamps))
            self._stamps, self._serials = np.pad(self._stamps, room), np.pad(self._serials, room)
            self._signs = np.pad(self._signs, ((0, 0), room))

    def _unpacked(self, packed: list[bytes]) -> Vectors:
        return np.frombuffer(b"".join(packed), STORED_TYPE).reshape(-1, self.encoder.dimensions)


def _signs(rows: Vectors) -> np.typing.NDArray[np.uint64]:
    """A column of bits for each row."""
    bits = np.packbits(~np.signbit(rows), axis=1)
    return np.pad(bits, ((0, 0), (0, -bits.shape[1] % 8))).view(np.uint64).T.copy()
