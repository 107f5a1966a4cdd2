"""Cuts a text into chunks and hashes them, in numpy: a page has too many words for Python.

A chunk is a run of word characters, or of ASCII punctuation that ends a phrase. Nearly every one
is a single word; `words.split_words` decides for the others.
"""

import secrets
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from t2s_project.text.term_ids import Ids
from t2s_project.text.words import BREAKS

Hashes = NDArray[np.int64]
Words = NDArray[np.uint64]  # eight bytes each

LONGEST_CHUNK = 48  # bytes that are hashed

_WINDOW = 8
_PADDING = b" " * _WINDOW
_MASKS = np.array([(1 << 8 * size) - 1 for size in range(_WINDOW + 1)], np.uint64)
_CASE_BITS = np.uint64(0x2020202020202020)
# Random, so that no page can be written to make two words collide.
_MIXER = np.uint64(secrets.randbits(64) | 1)


def _kind(code: int) -> int:
    if code >= 128 or chr(code).isalnum() or chr(code) in "'+#":
        return 1
    return 2 if chr(code) in BREAKS else 0


# Read as ASCII, so that "1914–18" is two known chunks and not a new one.
_TYPOGRAPHY = {"—": ".", "’": "'"} | dict.fromkeys("–“”\xa0", " ")
_KINDS = bytes(map(_kind, range(256)))


class Chunks(NamedTuple):
    """Equal hashes mean equal bytes, up to the case of ASCII letters. ALL CAPITALS stay apart."""

    data: bytes
    starts: Ids
    stops: Ids
    hashes: Hashes
    lines: Ids  # the offset of the line break before each line, and of one after the last

    def texts(self, places: Ids) -> list[bytes]:
        spans = zip(self.starts[places].tolist(), self.stops[places].tolist(), strict=True)
        return [self.data[start:stop] for start, stop in spans]


class ChunkTable:
    """Numbers by hash, many at a time. A hash has two slots; when both are taken, one is lost."""

    def __init__(self, size: int) -> None:
        self._slots = np.zeros((2 << size.bit_length(), 2), np.int64)  # hash, number
        self._mask = len(self._slots) - 1

    def get(self, hashes: Hashes) -> tuple[Ids, Ids]:
        """The numbers, and the places of the hashes that have none."""
        found = self._slots.take(hashes >> 32 & self._mask, axis=0)
        absent = (found[:, 0] != hashes).nonzero()[0]
        wanted = hashes[absent]
        second = self._slots.take(wanted >> 44 & self._mask, axis=0)
        numbers = found[:, 1].copy()
        numbers[absent] = second[:, 1]
        return numbers, absent[second[:, 0] != wanted]

    def put(self, hashes: Hashes, numbers: Ids) -> None:
        first = hashes >> 32 & self._mask
        slots = np.where(self._slots[first, 0] == 0, first, hashes >> 44 & self._mask)
        self._slots[slots] = np.array([hashes, numbers]).T


def cut(text: str, *, has_han: bool) -> Chunks:
    """With `has_han`, a Chinese character is a chunk by itself."""
    for mark, plain in _TYPOGRAPHY.items():
        text = text.replace(mark, plain)
    data = b"\n%b\n%b" % (text.encode(errors="replace"), _PADDING)
    codes, kinds = np.frombuffer(data, np.uint8), np.frombuffer(data.translate(_KINDS), np.uint8)
    changes = kinds[1:] != kinds[:-1]
    if has_han:  # three bytes, from E4 to E9 on
        characters = (codes[1:] - np.uint8(0xE4) < 6).nonzero()[0]
        changes[characters] = changes[characters + 3] = True
    edges = changes.nonzero()[0] + 1
    filled = (kinds.take(edges) != 0).nonzero()[0]
    starts, stops = edges.take(filled), edges.take(filled + 1)
    return Chunks(
        data, starts, stops, _hashes(data, starts, stops - starts), (codes == 10).nonzero()[0]
    )


def _hashes(data: bytes, starts: Ids, sizes: Ids) -> Hashes:
    windows = np.ndarray(len(data) - _WINDOW, "<u8", data, strides=(1,))  # eight bytes from each on
    part, lower = _part(windows[starts], sizes)
    hashes = _mix(lower) + (sizes * 2 + (part & _CASE_BITS == 0)).view(np.uint64)
    longer = (sizes > _WINDOW).nonzero()[0]
    for offset in range(_WINDOW, LONGEST_CHUNK, _WINDOW):
        if not len(longer):
            break
        left = sizes[longer] - offset
        hashes[longer] = _mix(
            _mix(hashes[longer]) ^ _part(windows[starts[longer] + offset], left)[1]
        )
        longer = longer[left > _WINDOW]
    return np.asarray(hashes * _MIXER).view(np.int64)


def _part(windows: Words, sizes: Ids) -> tuple[Words, Words]:
    """Their first bytes, as they are and in lower case. A letter has bit 6, and not bit 7."""
    part = windows & _MASKS.take(sizes, mode="clip")
    return part, np.bitwise_or(part, (part >> 1) & ~(part >> 2) & _CASE_BITS)


def _mix(numbers: Words) -> Words:
    numbers *= _MIXER
    numbers ^= numbers >> 32
    return numbers
