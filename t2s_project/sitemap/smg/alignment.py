"""The Block Cluster: like blocks are found by seeded local alignment, as BLAST finds them."""

from array import array
from collections import Counter
from collections.abc import Sequence
from zlib import crc32

LONGEST = 96  # residues of a block that are compared
_WORD = 3
_SEEDS = 6  # words indexed for each cluster
_TRIED = 4  # diagonals extended for each block
_DROP = 12
_LIKE = 0.7  # of a perfect score
_SAME, _REWORDED, _OTHER = 2, -1, -3
_MOST_WORDS = 500_000


def residue(letter: str, content: str = "") -> int:
    """A letter in the low byte, under a digest of its text."""
    return (crc32(content.strip().encode()) & 0xFFFFFF00) | ord(letter)


def substitution(a: int, b: int) -> int:
    """The scoring matrix: the same markup with other words is a mild mismatch."""
    return _SAME if a == b else _OTHER if (a ^ b) & 0xFF else _REWORDED


def extend(a: Sequence[int], b: Sequence[int], i: int, j: int) -> int:
    """The score of the best gapless alignment through a[i] and b[j].

    >>> extend(b"WLIAIAIAY", b"DDLIAIAIA", 3, 4)
    14
    """
    total = 0
    for xs, ys in ((a[i:], b[j:]), (a[:i][::-1], b[:j][::-1])):
        score = best = 0
        for x, y in zip(xs, ys, strict=False):
            score += substitution(x, y)
            if score > best:
                best = score
            elif score < best - _DROP:
                break
        total += best
    return total


class Clusters:
    """Each cluster is represented by its first block, so the cost per block does not grow."""

    def __init__(self) -> None:
        self.pages: list[int] = []  # how many pages each cluster occurs on
        self._last_page: list[int] = []
        self._models: list[array[int]] = []
        self._words: dict[int, int] = {}  # a word's digest -> its cluster and position

    def assign(self, residues: Sequence[int], page: int) -> int:
        """The cluster of a block. A page's blocks must be given together."""
        chain = array("I", residues[:LONGEST])
        words = _words(chain)
        cluster = self._search(chain, words)
        if cluster is None:
            cluster = len(self.pages)
            self.pages.append(0)
            self._last_page.append(-1)
            room = len(self._words) < _MOST_WORDS
            self._models.append(chain if room else chain[:0])
            fresh = sorted(word for word in words if word not in self._words)
            for word in fresh[: _SEEDS if room else 0]:
                self._words[word] = cluster * LONGEST + words[word]
        if self._last_page[cluster] != page:
            self._last_page[cluster] = page
            self.pages[cluster] += 1
        return cluster

    def _search(self, chain: "array[int]", words: dict[int, int]) -> int | None:
        hits: Counter[tuple[int, int]] = Counter()
        seeds = {}
        for word, i in words.items():
            if (place := self._words.get(word)) is not None:
                cluster, j = divmod(place, LONGEST)
                hits[cluster, j - i] += 1
                seeds[cluster, j - i] = i
        for (cluster, shift), _ in hits.most_common(_TRIED):
            model, i = self._models[cluster], seeds[cluster, shift]
            if extend(chain, model, i, i + shift) >= _LIKE * _SAME * max(len(chain), len(model)):
                return cluster
        return None


def _words(chain: "array[int]") -> dict[int, int]:
    """The digest and position of each word, and of the whole chain."""
    words = {crc32(chain[i : i + _WORD]): i for i in range(len(chain) - _WORD + 1)}
    return words | {crc32(chain) >> 12: 0}  # small, so that it is always among the seeds
