"""Fingerprints of a page's main text, for finding its exact and near copies.

The sketch is a one-permutation MinHash over shingles of the page's token array. Two pages that
share a band are candidates. Terms leave out numbers and small words, so a sketch cannot tell
whether the pages state the same facts. Until their texts are compared, only the digest and the gist
make a copy, and those are hashes of the text. Hashes of its paragraphs show where a page may be
contained in others, and one of its address which pages may be its translations.
"""

from hashlib import blake2b, sha256
from typing import NamedTuple, Self
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from t2s_project.page.document import Document
from t2s_project.page.statements import without_remarks
from t2s_project.page.translations import without_codes
from t2s_project.text.terms import TERM_KEYS, PageTerms, Tokens

MIN_BYTES = 100  # less text than this says nothing about being a copy
NEAR = 0.8  # share of shingles in common, for pages with the same headline
NEAR_RETITLED = 0.95  # for pages with different headlines, which may share only a template
MIN_RETITLED_BYTES = 1000

_SHINGLE, _SHINGLE_UNSPACED = 2, 6  # tokens; in scripts without spaces, one for each character
_BINS = 128
_BANDS, _BAND_SIZE = 6, 5
BANDS_BYTES = 8 * _BANDS
_EMPTY = 2**64 - 1
_MULTIPLIER = 0x9E3779B97F4A7C15
_HEADLINE = slice(_BINS, _BINS + 4)
_SKETCH_BYTES = _BINS + 5
_GIST_BYTES = 12
PARTS_START = BANDS_BYTES + _SKETCH_BYTES + _GIST_BYTES
_PARAGRAPH = 64  # bytes: the least of one, and the start by which it is known
_EDGE = 200  # characters at each end of a text, where remarks are looked for


class Fingerprint(NamedTuple):
    """The same on every machine. Equal digests mean an exact copy."""

    digest: bytes
    bands: tuple[bytes, ...]
    sketch: bytes
    gist: bytes = b""  # a digest without spacing and the remarks at the text's ends
    parts: bytes = b""  # 32-bit hashes: of its URL without language codes, and of each paragraph

    @property
    def keys(self) -> list[bytes]:
        """A page with any of them is surely a copy."""
        return [key for key in (self.digest, self.gist) if key]

    @property
    def packed(self) -> bytes:
        """Without the digest. The bands take the first BANDS_BYTES."""
        return b"".join([*self.bands, self.sketch, self.gist, self.parts])

    @classmethod
    def unpacked(cls, digest: bytes, packed: bytes) -> Self:
        bands = tuple(packed[at : at + 8] for at in range(0, BANDS_BYTES if packed else 0, 8))
        end = BANDS_BYTES + _SKETCH_BYTES
        gist, parts = packed[end:PARTS_START], packed[PARTS_START:]
        return cls(digest, bands, packed[BANDS_BYTES:end], gist, parts)


def fingerprint(document: Document, terms: PageTerms) -> Fingerprint:
    """A page with too little text has its URL in its digest, and no bands: it has no copy."""
    text = document.text.encode()
    if len(text) < MIN_BYTES or (document.needs_scripts and not document.is_filled):
        return Fingerprint(_hash(b"url " + document.url.encode() + text, 12), (), b"")
    headline = _hash(_headline(document).encode(), 4)
    minima = _minima(terms.counts.tokens, len(document.text))
    # Short texts leave many bins empty, so the bands are cut from wider ones.
    packed, size = (minima << 7).reshape(-1, 4).min(axis=1).astype("<u8").tobytes(), 8 * _BAND_SIZE
    bands = tuple(_hash(bytes([i]) + packed[i * size : (i + 1) * size], 8) for i in range(_BANDS))
    marks = np.where(minima == _EMPTY, 0, minima % 255 + 1).astype(np.uint8).tobytes()
    is_long = len(text) >= MIN_RETITLED_BYTES
    gist = sha256((b"" if is_long else headline) + _gist(document.text)).digest()[:_GIST_BYTES]
    sketch = marks + headline + bytes([is_long])
    starts = {crc32(line[:_PARAGRAPH]) for line in text.split(b"\n") if len(line) >= _PARAGRAPH}
    parts = np.array([crc32(without_codes(document.url).encode()), *starts], "<u4").tobytes()
    return Fingerprint(sha256(headline + text).digest()[:12], bands, sketch, gist, parts)


def is_near(a: bytes, b: bytes) -> bool:
    """Whether two sketches are of nearly the same page."""
    if not a or len(a) != len(b):
        return False
    used = [x == y for x, y in zip(a[:_BINS], b[:_BINS], strict=True) if x or y]
    shared = sum(used) / max(len(used), 1)
    if a[_HEADLINE] == b[_HEADLINE]:
        return shared >= NEAR
    return bool(a[-1] and b[-1]) and shared >= NEAR_RETITLED


class DuplicateIndex:
    """Finds copies among the pages of one process, as the frontier does among all workers'."""

    def __init__(self) -> None:
        self._seen: dict[bytes, str] = {}

    def find_original(self, url: str, mark: Fingerprint) -> str | None:
        """The URL of an earlier sure copy. An original is noted for later ones to find."""
        if original := next(filter(None, map(self._seen.get, mark.keys)), None):
            return None if original == url else original
        self._seen.update(dict.fromkeys(mark.keys, url))
        return None


def _gist(text: str) -> bytes:
    head, rest = text[:_EDGE], text[_EDGE:]
    stated = without_remarks(head) + rest[:-_EDGE] + without_remarks(rest[-_EDGE:])
    return stated.encode().translate(None, b" \n")


def _headline(document: Document) -> str:
    """The title, less the site's name where the text's first line shows which part that is."""
    first = document.text[:300].partition("\n")[0].casefold()
    title = document.title.casefold()
    return first if first in title or not title else title


def _minima(tokens: Tokens | None, length: int) -> NDArray[np.uint64]:
    """The least shingle hash in each bin; a hash's top seven bits choose its bin."""
    if tokens is None:
        raise ValueError("Stored terms have no order. Count them from the text.")
    ids = tokens.ids[tokens.lines[1] :]  # line 0 is the title
    keys = TERM_KEYS.at(tokens.dictionary, ids).astype(np.uint64)
    hashes, is_unspaced = keys * _MULTIPLIER, 3 * len(keys) > length
    for step in range(1, _SHINGLE_UNSPACED if is_unspaced else _SHINGLE):
        hashes = (hashes[:-1] + keys[step:]) * _MULTIPLIER
    hashes ^= hashes >> 32
    hashes *= _MULTIPLIER
    minima = np.full(_BINS, _EMPTY, np.uint64)
    np.minimum.at(minima, (hashes >> 57).astype(np.intp), hashes)
    return minima


def _hash(data: bytes, size: int) -> bytes:
    return blake2b(data, digest_size=size).digest()
