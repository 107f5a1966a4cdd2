"""Finds the terms of a long text, as `Vocabulary.terms` would, with no Python loop over words.

A table indexed by hash gives each chunk's token, and another shows where a phrase may go on.
Python runs only for what has not been seen before.
"""

import threading
from collections import Counter
from collections.abc import Sequence
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from t2s_project.text.chunks import LONGEST_CHUNK, Chunks, ChunkTable, cut
from t2s_project.text.memo import Memo
from t2s_project.text.phrases import END, LONGEST_PHRASE
from t2s_project.text.term_ids import Ids, TermCounts, Tokens, dictionary_of, forget_terms
from t2s_project.text.vocabulary import Vocabulary
from t2s_project.text.words import BREAK, split_words

Numbers = NDArray[np.uint64]

# A token is a number: whether it is a term, its stem's checksum, and its stem's id.
# Sorted, a page's terms thus come in an order that does not depend on the pages before it.
_KEPT = 1 << 62
_ID_BITS = 30
_ID_MASK = (1 << _ID_BITS) - 1
_CODE_MASK = (1 << 32) - 1
_SEVERAL = 0  # in place of a token: the chunk has none, or more than one

_MULTIPLIER = 0x9E3779B97F4A7C15
_WORD = (1 << 64) - 1
_HINT_BITS = 20


class TermCounter:
    """Remembers about `limit` stems, and then starts afresh."""

    def __init__(self, vocabulary: Vocabulary, limit: int) -> None:
        self._vocabulary = vocabulary
        self._limit = limit
        self._lock = threading.Lock()
        self._reset()

    def read(
        self, data: bytes, spans: Sequence[tuple[int, int]]
    ) -> tuple[TermCounts, list[tuple[str, ...]]]:
        """The counts of the terms in UTF-8 text, and those of each span of bytes in order."""
        with self._lock:
            tokens, offsets = self._tokens(data)
            phrases = self._phrases(tokens)
            kept, frequencies = np.unique(tokens[tokens >= _KEPT], return_counts=True)
            found = Counter([term for _, term in phrases])
            counts = TermCounts.of_ids(
                self._dictionary,
                np.concatenate([_ids(kept), self._dictionary.ids(list(found))]),
                np.concatenate([frequencies, np.fromiter(found.values(), np.intp)]),
            )
            counts.tokens = self._kept(data, tokens, offsets)
            places = offsets.searchsorted(spans).tolist()
            return counts, [self._in_order(tokens, phrases, *span) for span in places]

    def tokens(self, data: bytes) -> Tokens:
        """Without the search for phrases."""
        with self._lock:
            return self._kept(data, *self._tokens(data))

    def _kept(self, data: bytes, tokens: Numbers, offsets: Ids) -> Tokens:
        is_kept = tokens >= _KEPT
        return Tokens(data, self._dictionary, _ids(tokens[is_kept]), offsets[is_kept])

    def _reset(self) -> None:
        self._table = ChunkTable(self._limit)
        self._dictionary = dictionary_of(self._vocabulary.language)
        self._numbers: dict[str, int] = {}
        self._several = Memo(self._numbers_of, self._limit // 10)
        # By the hash of a row of stems: its term; "" if it only leads to one; None until it is met.
        self._rows: dict[int, str | None] = {}
        self._hints = bytearray(1 << _HINT_BITS)

    def _tokens(self, data: bytes) -> tuple[Numbers, Ids]:
        """The text's tokens, and the offset of each one's chunk."""
        if len(self._numbers) > self._limit:
            forget_terms(self._vocabulary.language)
        if dictionary_of(self._vocabulary.language) is not self._dictionary:
            self._reset()
        chunks = cut(data)
        tokens, new = self._table.get(chunks.hashes)
        if len(new):
            keys = chunks.hashes[new].tolist()
            spans = zip(chunks.starts[new].tolist(), chunks.stops[new].tolist(), strict=True)
            distinct = dict(zip(keys, spans, strict=True))
            learned = {key: self._learn(data[i:j]) for key, (i, j) in distinct.items()}
            tokens[new] = np.array([learned[key] for key in keys], np.uint64)
            self._table.put(chunks.hashes[new], tokens[new])
        return self._expand(data, chunks, tokens)

    def _expand(
        self, data: bytes, chunks: Chunks, tokens: Numbers
    ) -> tuple[Numbers, NDArray[np.intp]]:
        """Put in the tokens of chunks such as "l'oiseau" or a Thai sentence."""
        places = (tokens == _SEVERAL).nonzero()[0]
        spans = zip(chunks.starts[places].tolist(), chunks.stops[places].tolist(), strict=True)
        rows = [
            self._several[data[i:j]] if j - i <= LONGEST_CHUNK else self._numbers_of(data[i:j])
            for i, j in spans
        ]
        sizes = np.ones(len(tokens), np.intp)
        sizes[places] = [len(row) for row in rows]
        sources = np.arange(len(tokens)).repeat(sizes)
        tokens = tokens[sources]
        tokens[tokens == _SEVERAL] = np.array([n for row in rows for n in row], np.uint64)
        return tokens, chunks.starts[sources]

    def _learn(self, chunk: bytes) -> int:
        if len(chunk) > LONGEST_CHUNK:
            return _SEVERAL
        if chunk.isalnum():
            return self._number(*self._vocabulary.ascii_token(chunk.decode()))
        numbers = self._several[chunk]
        return numbers[0] if len(numbers) == 1 else _SEVERAL

    def _numbers_of(self, chunk: bytes) -> tuple[int, ...]:
        words = split_words(chunk.decode())
        return tuple(self._number(*t) for word in words for t in self._vocabulary.tokens(word))

    def _number(self, stem: str, kept: bool) -> int:
        number = self._numbers.get(stem)
        if number is None:
            code = crc32(stem.encode())
            number = self._numbers[stem] = code << _ID_BITS | self._dictionary.id(stem)
            if followers := self._vocabulary.phrases.followers(stem):
                self._expect(code * _MULTIPLIER, followers)
        return number | _KEPT if kept else number

    def _expect(self, key: int, followers: frozenset[str]) -> None:
        for stem in followers - {END}:
            longer = (key + crc32(stem.encode())) * _MULTIPLIER & _WORD
            self._hints[longer >> 64 - _HINT_BITS] |= 1 << (longer >> 32 & 7)
            self._rows.setdefault(longer, None)

    def _phrases(self, tokens: Numbers) -> list[tuple[int, str]]:
        """Each phrase with the place of its first token, the shorter ones first."""
        codes = np.append(tokens >> _ID_BITS & _CODE_MASK, np.uint64(0))
        hints = np.frombuffer(self._hints, np.uint8)
        starts, keys = np.arange(len(tokens)), codes[:-1] * _MULTIPLIER
        found: list[tuple[int, str]] = []
        for length in range(2, LONGEST_PHRASE + 1):
            keys = (keys + codes.take(starts + (length - 1), mode="clip")) * _MULTIPLIER
            bits = hints.take((keys >> 64 - _HINT_BITS).astype(np.intp))
            alive = (bits >> (keys >> 32 & 7) & 1).astype(bool).nonzero()[0]
            if not len(alive):
                break
            starts, keys = starts[alive], keys[alive]
            for start, key in zip(starts.tolist(), keys.tolist(), strict=True):
                term = self._rows.get(key, "")
                if term is None:
                    term = self._meet(key, self._stems_of(tokens[start : start + length]))
                if term:
                    found.append((start, term))
        return found

    def _meet(self, key: int, stems: list[str]) -> str:
        words = "_".join([stem for stem in stems if stem != BREAK])
        followers = self._vocabulary.phrases.followers(words)
        self._expect(key, followers)
        term = self._rows[key] = words if END in followers and stems[-1] != BREAK else ""
        return term

    def _stems_of(self, tokens: Numbers) -> list[str]:
        return self._dictionary.terms(_ids(tokens))

    def _in_order(
        self, tokens: Numbers, phrases: list[tuple[int, str]], start: int, stop: int
    ) -> tuple[str, ...]:
        places = (tokens[start:stop] >= _KEPT).nonzero()[0] + start
        found = list(zip(places.tolist(), self._stems_of(tokens[places]), strict=True))
        found += [phrase for phrase in phrases if start <= phrase[0] < stop]
        return tuple([term for _, term in sorted(found)])


def _ids(tokens: Numbers) -> Ids:
    return (tokens & _ID_MASK).astype(np.intp)
