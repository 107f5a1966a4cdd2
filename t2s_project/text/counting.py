"""Vectorised tokenising and phrase counting: `Vocabulary.terms` with no Python loop over words.

The text is cut into chunks: runs of word characters, or of ASCII punctuation that ends a phrase.
Nearly every one is a single word; `split_words` decides for the others. A table indexed by hash
gives each chunk's token, and a Bloom filter shows where a phrase may go on. Python runs only for
what has not been seen before.
"""

import secrets
import threading
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from t2s_project.text.memo import Memo
from t2s_project.text.terms import Ids, TermCounts, Tokens, dictionary_of, forget_terms, term_key
from t2s_project.text.vocabulary import END, MAX_PHRASE_STEMS, Vocabulary
from t2s_project.text.words import BREAK, BREAKS, split_words

Hashes = NDArray[np.int64]
Windows = NDArray[np.uint64]  # eight bytes each
PhraseAt = tuple[int, int]  # the place of its first word, and its own token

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
_LEAD_TOKENS = 100

LONGEST_CHUNK = 48  # bytes that are hashed

_WINDOW = 8
_MASKS = np.array([(1 << 8 * size) - 1 for size in range(_WINDOW + 1)], np.uint64)
_CASE_BITS = np.uint64(0x2020202020202020)
# Random, so that no page can be written to make two words collide.
_MIXER = np.uint64(secrets.randbits(64) | 1)
# Read as ASCII, so that "1914–18" is two known chunks and not a new one.
_TYPOGRAPHY = {"—": ".", "’": "'"} | dict.fromkeys("–“”\xa0", " ")
_KINDS = bytes(  # 1 for a byte of a word, and 2 for a break
    1 if c > "\x7f" or c.isalnum() or c in "'+#" else 2 if c in BREAKS else 0
    for c in map(chr, range(256))
)


class TermCounter:
    """Remembers about `limit` terms, and then starts afresh."""

    def __init__(self, vocabulary: Vocabulary, limit: int) -> None:
        self._vocabulary = vocabulary
        self._limit = limit
        self._lock = threading.Lock()
        self._reset()

    def read(self, text: str, lead: int) -> tuple[TermCounts, tuple[str, ...], tuple[str, ...]]:
        """The counts of a text's terms, its first line's terms, and some from a line on."""
        with self._lock:
            tokens, lines = self._tokens(text)
            phrases, kept = self._phrases(tokens), (tokens >= _KEPT).nonzero()[0]
            words, found = tokens.take(kept), np.array([token for _, token in phrases], np.int64)
            terms, frequencies = np.unique(np.concatenate([words, found]), return_counts=True)
            counts = TermCounts.of_ids(self._dictionary, terms & _ID_MASK, frequencies)
            counts.tokens = Tokens(self._dictionary, words & _ID_MASK, kept.searchsorted(lines))
            title = self._in_order(tokens, phrases, 0, lines.item(1))
            start = lines.item(lead)
            return counts, title, self._in_order(tokens, phrases, start, start + _LEAD_TOKENS)

    def tokens(self, text: str) -> Tokens:
        """Without the search for phrases."""
        with self._lock:
            tokens, lines = self._tokens(text)
            kept = (tokens >= _KEPT).nonzero()[0]
            return Tokens(self._dictionary, tokens.take(kept) & _ID_MASK, kept.searchsorted(lines))

    def _reset(self) -> None:
        self._table = ChunkTable(self._limit)
        self._dictionary = dictionary_of(self._vocabulary.language)
        self._heads: set[str] = set()  # stems whose phrases are expected
        self._several = Memo(self._tokens_of, self._limit // 10)
        # By the hash of a row of stems: its token; 0 if it only leads to one; None until it is met.
        self._rows: dict[int, int | None] = {}
        self._hints = bytearray(1 << _HINT_BITS)

    def _tokens(self, text: str) -> tuple[Ids, Ids]:
        """The text's tokens, and the places where its lines begin and the last one ends."""
        if len(dictionary_of(self._vocabulary.language)) > self._limit:
            forget_terms(self._vocabulary.language)
        if dictionary_of(self._vocabulary.language) is not self._dictionary:
            self._reset()
        chunks = cut(text, has_han=self._vocabulary.language in ("zh", "ja"))
        tokens, new = self._table.get(chunks.hashes)
        if len(new):
            hashes = chunks.hashes[new]
            distinct = dict(zip(keys := hashes.tolist(), chunks.texts(new), strict=True))
            learned = dict(zip(distinct, map(self._learn, distinct.values()), strict=True))
            tokens[new] = numbers = np.array([learned[key] for key in keys])
            self._table.put(hashes, numbers)
        offsets = chunks.starts
        if len(several := (tokens == _SEVERAL).nonzero()[0]):
            sizes, rows = np.ones(len(tokens), np.intp), list(map(self._row, chunks.texts(several)))
            sizes[several] = [len(row) for row in rows]
            tokens, offsets = tokens.repeat(sizes), offsets.repeat(sizes)
            tokens[tokens == _SEVERAL] = [token for row in rows for token in row]
        return tokens, offsets.searchsorted(chunks.lines)

    def _learn(self, chunk: bytes) -> int:
        if len(chunk) > LONGEST_CHUNK:
            return _SEVERAL
        if (word := chunk.removesuffix(b"'s")).isalnum():
            return self._token(*self._vocabulary.ascii_token(word.decode()))
        if chr(chunk[0]) in BREAKS:  # a run of them does what one does
            return self._token(BREAK, False)
        return row[0] if len(row := self._several[chunk]) == 1 else _SEVERAL

    def _row(self, chunk: bytes) -> tuple[int, ...]:
        """The tokens of a chunk such as "l'oiseau" or a Thai sentence."""
        return self._several[chunk] if len(chunk) <= LONGEST_CHUNK else self._tokens_of(chunk)

    def _tokens_of(self, chunk: bytes) -> tuple[int, ...]:
        words = split_words(chunk.decode())
        return tuple([self._token(*t) for word in words for t in self._vocabulary.tokens(word)])

    def _token(self, stem: str, kept: bool) -> int:
        code = term_key(stem)
        if stem not in self._heads and (followers := self._vocabulary.followers(stem)):
            self._heads.add(stem)
            self._expect(code * _MULTIPLIER, followers)
        return kept * _KEPT | code << _ID_BITS | self._dictionary.id(stem)

    def _expect(self, key: int, followers: frozenset[str]) -> None:
        for stem in followers - {END}:
            longer = (key + term_key(stem)) * _MULTIPLIER & _WORD
            self._hints[longer >> 64 - _HINT_BITS] |= 1 << (longer >> 32 & 7)
            self._rows.setdefault(longer, None)

    def _phrases(self, tokens: Ids) -> list[PhraseAt]:
        """The shorter ones come first."""
        codes = np.zeros(len(tokens) + MAX_PHRASE_STEMS, np.uint64)
        codes[: len(tokens)] = tokens >> _ID_BITS & _CODE_MASK
        keys = (codes[:-1] * _MULTIPLIER + codes[1:]) * _MULTIPLIER
        starts = self._hinted(keys)
        keys, rows, length = keys[starts], self._rows, 2
        found: list[PhraseAt] = []
        while len(starts) and length <= MAX_PHRASE_STEMS:
            for start, key in zip(starts.tolist(), keys.tolist(), strict=True):
                if (token := rows.get(key, 0)) is None:
                    token = self._meet(key, tokens[start : start + length])
                if token:
                    found.append((start, token))
            keys = (keys + codes.take(starts + length)) * _MULTIPLIER
            alive = self._hinted(keys)
            starts, keys, length = starts[alive], keys[alive], length + 1
        return found

    def _hinted(self, keys: NDArray[np.uint64]) -> Ids:
        """The places of the keys that may be in `_rows`, by a Bloom filter."""
        bits = np.frombuffer(self._hints, np.uint8).take((keys >> 64 - _HINT_BITS).view(np.intp))
        return (bits >> ((keys >> 32).astype(np.uint8) & 7) & 1).view(bool).nonzero()[0]

    def _meet(self, key: int, tokens: Ids) -> int:
        stems = self._dictionary.terms(tokens & _ID_MASK)
        words = "_".join([stem for stem in stems if stem != BREAK])
        followers, token = self._vocabulary.followers(words), 0
        self._expect(key, followers)
        if END in followers and stems[-1] != BREAK:
            token = _KEPT | term_key(words) << _ID_BITS | self._dictionary.id(words)
        self._rows[key] = token
        return token

    def _in_order(
        self, tokens: Ids, phrases: list[PhraseAt], start: int, stop: int
    ) -> tuple[str, ...]:
        found = [word for word in enumerate(tokens[start:stop].tolist(), start) if word[1] >= _KEPT]
        found += [phrase for phrase in phrases if start <= phrase[0] < stop]
        found.sort(key=itemgetter(0))
        return tuple([self._dictionary.term(token & _ID_MASK) for _, token in found])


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
    data = b"\n%b\n%b" % (text.encode(errors="replace"), b" " * _WINDOW)
    codes, kinds = np.frombuffer(data, np.uint8), np.frombuffer(data.translate(_KINDS), np.uint8)
    changes = kinds[1:] != kinds[:-1]
    if has_han:  # three bytes, from E4 to E9 on
        characters = (codes[1:] - np.uint8(0xE4) < 6).nonzero()[0]
        changes[characters] = changes[characters + 3] = True
    edges = changes.nonzero()[0] + 1
    filled = (kinds.take(edges) != 0).nonzero()[0]
    starts, stops = edges.take(filled), edges.take(filled + 1)
    hashes = _hashes(data, starts, stops - starts)
    return Chunks(data, starts, stops, hashes, (codes == ord("\n")).nonzero()[0])


def _hashes(data: bytes, starts: Ids, sizes: Ids) -> Hashes:
    windows = np.ndarray(len(data) - _WINDOW, "<u8", data, strides=(1,))  # eight bytes from each on
    part, lower = _part(windows[starts], sizes)
    hashes = _mix(lower) + (sizes * 2 + (part & _CASE_BITS == 0)).view(np.uint64)
    longer = (sizes > _WINDOW).nonzero()[0]
    for offset in range(_WINDOW, LONGEST_CHUNK, _WINDOW):
        if not len(longer):
            break
        left = sizes[longer] - offset
        _, lower = _part(windows[starts[longer] + offset], left)
        hashes[longer] = _mix(_mix(hashes[longer]) ^ lower)
        longer = longer[left > _WINDOW]
    return np.asarray(hashes * _MIXER).view(np.int64)


def _part(windows: Windows, sizes: Ids) -> tuple[Windows, Windows]:
    """Their first bytes, as they are and in lower case. A letter has bit 6, and not bit 7."""
    part = windows & _MASKS.take(sizes, mode="clip")
    return part, np.bitwise_or(part, (part >> 1) & ~(part >> 2) & _CASE_BITS)


def _mix(numbers: Windows) -> Windows:
    numbers *= _MIXER
    numbers ^= numbers >> 32
    return numbers
