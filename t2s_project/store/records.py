"""What a worker commits for one page, and the collector stores."""

from typing import Literal

from msgspec import DecodeError, Struct, msgpack

from t2s_project.scoring.placement import Placement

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


class Record(Struct, kw_only=True, tag="page"):
    """One fetched page. It travels through Redis as MessagePack."""

    url: str
    fetched_at: float  # Unix time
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
    placement: Placement = Placement()
    found_via: str = ""  # an engine's name, "seed", or the parent's URL
    depth: int = 0
    duplicate_of: str | None = None
    digest: bytes = b""  # of the main text; it differs when the page has changed
    fingerprint: bytes | None = None  # packed
    reader: int = 1  # the version of the code that has made the text from the body
    seed_regions: list[str] = []
    extra: dict[str, object] = {}  # fields that a user's pipeline added


class Visit(Struct, frozen=True, kw_only=True, tag="visit"):
    """A refresh that brought no new content."""

    url: str
    fetched_at: float
    result: VisitResult
    moved_to: str = ""  # the target of a permanent redirect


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
