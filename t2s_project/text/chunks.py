"""Cuts a text into chunks and hashes them, in numpy: a page has too many words for Python.

A chunk is a run of word characters, or of ASCII punctuation that ends a phrase. Nearly every one
is a single word; `words.split_words` decides for the others.
"""

import secrets
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from t2s_project.text.words import BREAKS

LONGEST_CHUNK = 48  # bytes that are hashed

_WINDOW = 8
_MASKS = np.array([(1 << 8 * size) - 1 for size in range(_WINDOW + 1)], np.uint64)
_CASE_BITS = np.uint64(0x2020202020202020)
# Random, so that no page can be written to make two words collide.
_MIXER = np.uint64(secrets.randbits(64) | 1)


def _kind(code: int) -> int:
    if code >= 128 or chr(code).isalnum() or chr(code) in "'+#":
        return 1
    return 2 if chr(code) in BREAKS else 0


# ASCII of the same length, so that "1914–18" is two known chunks and not a new one.
_TYPOGRAPHY = {mark.encode(): b" " * len(mark.encode()) for mark in "–“”\xa0"}
_KINDS = bytes(map(_kind, range(256)))


class Chunks(NamedTuple):
    """Equal hashes mean equal bytes, up to the case of ASCII letters. ALL CAPITALS stay apart."""

    starts: NDArray[np.intp]
    stops: NDArray[np.intp]
    hashes: NDArray[np.uint64]


class ChunkTable:
    """Numbers by hash, many at a time. A hash has two slots; when both are taken, one is lost."""

    def __init__(self, size: int) -> None:
        self._slots = np.zeros((2 << size.bit_length(), 2), np.uint64)  # hash, number

    def get(self, hashes: NDArray[np.uint64]) -> tuple[NDArray[np.uint64], NDArray[np.intp]]:
        """The numbers, and the places of the hashes that have none."""
        found = self._slots.take(self._slot(hashes), axis=0)
        absent = (found[:, 0] != hashes).nonzero()[0]
        wanted = hashes[absent]
        second = self._slots.take(self._slot(wanted, 32), axis=0)
        numbers = found[:, 1].copy()
        numbers[absent] = second[:, 1]
        return numbers, absent[second[:, 0] != wanted]

    def put(self, hashes: NDArray[np.uint64], numbers: NDArray[np.uint64]) -> None:
        first = self._slot(hashes)
        slots = np.where(self._slots[first, 0] == 0, first, self._slot(hashes, 32))
        self._slots[slots] = np.column_stack([hashes, numbers])

    def _slot(self, hashes: NDArray[np.uint64], shift: int = 0) -> NDArray[np.intp]:
        return (hashes >> shift & len(self._slots) - 1).astype(np.intp)


def cut(data: bytes) -> Chunks:
    for mark, plain in _TYPOGRAPHY.items():
        data = data.replace(mark, plain)
    kinds = np.frombuffer(b"\0" + data.translate(_KINDS) + b"\0", np.uint8)
    changes = kinds[1:] != kinds[:-1]
    # A Chinese character, three bytes from E4 to E9 on, is a chunk by itself.
    characters = (np.frombuffer(data, np.uint8) - np.uint8(0xE4) < 6).nonzero()[0]
    changes[characters] = changes[characters + 3] = True
    filled = kinds != 0
    starts = (changes & filled[1:]).nonzero()[0]
    stops = (changes & filled[:-1]).nonzero()[0]
    return Chunks(starts, stops, _hashes(data, starts, stops - starts))


def _hashes(data: bytes, starts: NDArray[np.intp], sizes: NDArray[np.intp]) -> NDArray[np.uint64]:
    lower, masks = _windows(data.lower()), _MASKS.take(sizes, mode="clip")
    capitals = (_windows(data)[starts] & masks & _CASE_BITS) == 0
    hashes = _mix(_mix(lower[starts] & masks) + sizes.astype(np.uint64) * 2 + capitals)
    longer = (sizes > _WINDOW).nonzero()[0]
    for offset in range(_WINDOW, LONGEST_CHUNK, _WINDOW):
        if not len(longer):
            break
        left = sizes[longer] - offset
        part = lower[starts[longer] + offset] & _MASKS.take(left, mode="clip")
        hashes[longer] = _mix(hashes[longer] ^ part)
        longer = longer[left > _WINDOW]
    return hashes


def _windows(data: bytes) -> NDArray[np.uint64]:
    """The eight bytes from each place on, as one number."""
    return np.ndarray(len(data), "<u8", data + bytes(_WINDOW), strides=(1,))


def _mix(numbers: NDArray[np.uint64]) -> NDArray[np.uint64]:
    numbers *= _MIXER
    numbers ^= numbers >> 32
    return numbers
