"""Compression of a record's bulky parts. The worker packs them once; they stay packed on disk."""

import sys
from collections.abc import Iterable

from msgspec import DecodeError, Raw, msgpack
from msgspec.structs import astuple

from t2s_project.errors import T2SError
from t2s_project.text.terms import PageTerms

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

LEVEL = 1
# Above any response that a crawl accepts, so only a damaged record can reach it.
MAX_UNPACKED_BYTES = 256 * 2**20

_TERMS = msgpack.Decoder(PageTerms)
_FIELDS = msgpack.Decoder(list[Raw])


def pack_body(body: bytes) -> bytes:
    """One Zstandard frame; nothing for an empty body."""
    return zstd.compress(body, LEVEL) if body else b""


def unpack_body(packed: bytes) -> bytes:
    """The inverse of `pack_body`.

    >>> unpack_body(pack_body(b"<p>Hello"))
    b'<p>Hello'
    """
    if not packed:
        return b""
    decompressor = zstd.ZstdDecompressor()
    try:
        body = decompressor.decompress(packed, MAX_UNPACKED_BYTES)
    except zstd.ZstdError as error:
        raise T2SError(f"A stored page is damaged: {error}") from error
    if not decompressor.eof:
        raise T2SError("A stored page is damaged: it is cut short or too large.")
    return body


def pack_text(text: str) -> bytes:
    return pack_body(text.encode(errors="replace"))


def unpack_text(packed: bytes) -> str:
    return unpack_body(packed).decode(errors="replace")


def pack_terms(terms: PageTerms, sketch: bytes = b"") -> bytes:
    """The packed sketch that a worker has made of them follows their fields."""
    return pack_body(msgpack.encode((*astuple(terms), sketch) if sketch else terms))


def unpack_sketch(packed: bytes) -> bytes:
    """The sketch in packed terms; empty if there is none."""
    fields = (
        _FIELDS.decode(unpack_body(packed))[len(PageTerms.__struct_fields__) :] if packed else []
    )
    return msgpack.decode(fields[0], type=bytes) if fields else b""


def unpack_terms(packed: bytes) -> PageTerms:
    if not packed:
        return PageTerms("", {})
    try:
        return _TERMS.decode(unpack_body(packed))
    except DecodeError as error:
        raise T2SError(f"A stored page is damaged: {error}") from error


def pack_links(urls: Iterable[str]) -> bytes:
    return pack_text("\n".join(urls))


def unpack_links(packed: bytes) -> list[str]:
    return unpack_text(packed).split("\n") if packed else []
