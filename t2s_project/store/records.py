"""What a worker commits for one page. It packs the bulky parts once; they stay packed on disk."""

import sys
from collections.abc import Iterable
from typing import Literal

import numpy as np
from msgspec import DecodeError, Struct, msgpack
from numpy.typing import NDArray

from t2s_project.errors import T2SError
from t2s_project.page.document import PageKind, SiteLabels, Stated
from t2s_project.page.outline import Outline
from t2s_project.scoring.placement import Placement
from t2s_project.text.terms import PageTerms, TermCounts

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

LEVEL = 1
# Above any response that a crawl accepts, so only a damaged record can reach it.
MAX_UNPACKED_BYTES = 256 * 2**20

# Documents of these types describe a page. They are stored, but are not pages themselves.
RDF_MEDIA_TYPES = frozenset(
    {
        "application/ld+json",
        "application/n-quads",
        "application/n-triples",
        "application/rdf+xml",
        "application/trig",
        "application/x-turtle",
        "text/n3",
        "text/turtle",
    }
)

VisitResult = Literal["unchanged", "gone", "blocked"]


class StoredTerms(Struct, array_like=True):
    language: str
    # The terms, one a line, and their counts as 32-bit integers. Formats 1 to 3 have a map.
    counts: tuple[bytes, bytes] | dict[str, int]
    title: tuple[str, ...] = ()
    lead: tuple[str, ...] = ()
    kind: tuple[str, ...] = ()
    last: SiteLabels | bytes = SiteLabels()  # format 3 has the page's sketch here

    @property
    def labels(self) -> SiteLabels:
        return self.last if isinstance(self.last, SiteLabels) else SiteLabels()

    def lines_and_counts(self) -> tuple[bytes, NDArray[np.uint32]]:
        if isinstance(self.counts, dict):
            lines = "".join([f"{term}\n" for term in self.counts]).encode()
            return lines, np.fromiter(self.counts.values(), np.uint32)
        return self.counts[0], np.frombuffer(self.counts[1], "<u4")


_TERMS, _DERIVED = msgpack.Decoder(StoredTerms), msgpack.Decoder(tuple[bytes, bytes])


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


def pack_terms(terms: PageTerms, sketch: bytes = b"", features: bytes = b"") -> bytes:
    """What a worker has made of them for the verdict and for filing follows, uncompressed."""
    counts = terms.counts.lines(), terms.counts.frequencies.astype("<u4").tobytes()
    stored = StoredTerms(terms.language, counts, terms.title, terms.lead, terms.kind, terms.labels)
    return pack_body(msgpack.encode(stored)) + msgpack.encode((sketch, features))


def unpack_sketch(packed: bytes) -> bytes:
    """The sketch in packed terms; empty if there is none."""
    return unpack_derived(packed)[0]


def unpack_terms(packed: bytes) -> PageTerms:
    stored = stored_terms(packed)
    lines, frequencies = stored.lines_and_counts()
    counts = TermCounts.of_terms(stored.language, lines.decode().split("\n")[:-1], frequencies)
    return PageTerms(stored.language, counts, stored.title, stored.lead, stored.kind, stored.labels)


def stored_terms(packed: bytes) -> StoredTerms:
    try:
        return _TERMS.decode(unpack_body(packed)) if packed else StoredTerms("", {})
    except DecodeError as error:
        raise T2SError(f"A stored page is damaged: {error}") from error


def unpack_derived(packed: bytes) -> tuple[bytes, bytes]:
    """The sketch and the filer's features."""
    try:
        rest = packed and packed[zstd.get_frame_size(packed) :]
        return _DERIVED.decode(rest) if rest else (b"", b"")
    except (DecodeError, zstd.ZstdError) as error:
        raise T2SError(f"A stored page is damaged: {error}") from error


def pack_links(urls: Iterable[str]) -> bytes:
    return pack_text("\n".join(urls))


def unpack_links(packed: bytes) -> list[str]:
    return unpack_text(packed).split("\n") if packed else []


class Record(Struct, kw_only=True, tag="page"):
    """One fetched page. It travels through Redis as MessagePack."""

    url: str
    fetched_at: float  # Unix time
    read_at: float | None = None  # when it was taken from an archive
    title: str = ""
    language: str = ""
    date: str | None = None
    canonical: str | None = None
    media_type: str = "text/html"
    headers: dict[str, str] = {}  # lower-case names; no cookies
    body: bytes = b""  # packed; see store.packing
    text: bytes = b""  # packed
    terms: bytes = b""  # packed PageTerms
    instances: tuple[tuple[str, str], ...] | None = None  # that its metadata names, if it was read
    outlinks: list[str] = []
    relevance: float = 0.0
    untaught: float | None = None  # its relevance without the answers, if any have counted
    on_topic: bool = False
    soft_error: bool = False
    stand_in: str = ""  # see Document
    kind: PageKind = "article"
    needs_scripts: bool = False
    description: int | None = None  # see Document
    placement: Placement = Placement()
    found_via: str = ""  # an engine's name, "seed", or the parent's URL
    depth: int = 0
    duplicate_of: str | None = None
    digest: bytes = b""  # of the main text; it differs when the page has changed
    fingerprint: bytes | None = None  # packed
    reader: int = 1  # the version of the code that has made the text from the body
    stated: Stated | None = None  # None from an earlier release
    outline: Outline | None = None
    seed_regions: list[str] = []
    extra: dict[str, object] = {}  # fields that a user's pipeline added


class Visit(Struct, frozen=True, kw_only=True, tag="visit"):
    """A refresh that brought no new content."""

    url: str
    fetched_at: float
    result: VisitResult
    read_at: float | None = None  # as a record's
    moved_to: str = ""  # the target of a permanent redirect
    headers: dict[str, str] = {}  # those of a 304 that say what may be done with the page


_ENCODER = msgpack.Encoder(enc_hook=str)  # a user's pipeline may add a value of any type
_DECODER: msgpack.Decoder[Record | Visit] = msgpack.Decoder(Record | Visit)


def encode(value: object) -> bytes:
    """A record as it waits in Redis, or a part of it as the store keeps it."""
    return _ENCODER.encode(value)


def decode(data: bytes) -> Record | Visit:
    """The inverse of `encode`. Raises ValueError for anything else."""
    try:
        return _DECODER.decode(data)
    except (DecodeError, RecursionError) as error:
        raise ValueError(f"not a page record: {error}") from error
