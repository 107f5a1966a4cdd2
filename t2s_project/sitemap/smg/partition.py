"""The Page Partitioner: cut a chain where its local complexity changes.

Segments are triggered and extended as in SEG (Wootton and Federhen, 1993), then trimmed.
"""

from collections import Counter
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

WINDOW = 12
# Bits. Markup uses fewer letters than proteins do, so these lie below SEG's 2.2 and 2.5.
TRIGGER = 1.6
EXTENSION = 1.9
_SHARES = np.arange(1, WINDOW + 1) / WINDOW
_BITS = np.concatenate([[0.0], -_SHARES * np.log2(_SHARES)])  # by a letter's count in a window


def complexity(letters: str) -> NDArray[np.float64]:
    """The entropy in bits of the window that starts at each letter.

    >>> complexity("IA" * 6).tolist(), complexity("IATP" * 3).tolist()
    ([1.0], [2.0])
    """
    codes = np.frombuffer(letters.encode(), np.uint8)
    bits = np.zeros(max(len(codes) - WINDOW + 1, 0))
    for letter in sorted(set(letters)):
        seen = np.concatenate([[0], np.cumsum(codes == ord(letter))])
        bits += _BITS[seen[WINDOW:] - seen[:-WINDOW]]
    return bits


def partition(letters: str) -> list[tuple[int, int]]:
    """The start and end of each block: the repetitive segments, and the stretches between.

    >>> partition("DHTPTEKWRCGN" + "IA" * 10 + "DHTPTEKWRCGN")
    [(0, 12), (12, 32), (32, 44)]
    """
    bits = complexity(letters)
    edges = np.flatnonzero(np.diff(bits <= EXTENSION, prepend=False, append=False)).tolist()
    cuts = [0]
    for first, after in zip(edges[::2], edges[1::2], strict=True):
        if bits[first:after].min() <= TRIGGER:
            cuts += _trimmed(letters, max(first, cuts[-1]), after + WINDOW - 1)
    return [(start, end) for start, end in pairwise([*cuts, len(letters)]) if start < end]


def _trimmed(letters: str, start: int, end: int) -> tuple[int, int]:
    """Windows overhang a repeat, so the letters at either end that are not its own are shed."""
    segment = letters[start:end]
    rare = "".join(letter for letter, count in Counter(segment).items() if count < 3)
    start = end - len(segment.lstrip(rare))
    return start, start + len(segment.strip(rare))
