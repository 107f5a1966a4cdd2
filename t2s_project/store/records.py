"""What a worker commits for one page, and the collector stores."""

from typing import Literal

from msgspec import Struct

from t2s_project.scoring.placement import Placement


class Record(Struct, kw_only=True):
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
    outlinks: list[str] = []
    relevance: float = 0.0
    on_topic: bool = False
    soft_error: bool = False
    placement: Placement = Placement()
    found_via: str = ""  # an engine's name, "seed", or the parent's URL
    depth: int = 0
    duplicate_of: str | None = None
    digest: bytes = b""  # of the main text; it differs when the page has changed
    seed_regions: list[str] = []
    extra: dict[str, object] = {}  # fields that a user's pipeline added


class Visit(Struct, frozen=True, kw_only=True):
    """A refresh that brought no new content."""

    url: str
    fetched_at: float
    result: Literal["unchanged", "gone"]
