"""What a store is asked, and what it answers."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from msgspec import Struct

from t2s_project.page.document import PageKind
from t2s_project.page.language import is_among
from t2s_project.scoring.placement import Placement, Scores
from t2s_project.store.records import Record, Visit, unpack_derived, unpack_links, unpack_terms
from t2s_project.text.terms import PageTerms


class CrawlInfo(Struct, frozen=True):
    """What it takes to judge and file a crawl's pages again."""

    name: str
    query: str
    topic: bytes = b""
    knowledge: bytes = b""
    learned: bytes = b""
    options: dict[str, Any] = {}  # JSON values


class Page(Struct, frozen=True):
    """A stored page without its bulky parts. Times are Unix times."""

    id: int
    crawl: str
    url: str
    title: str
    host: str
    language: str
    date: str | None
    canonical: str | None
    media_type: str
    relevance: float
    on_topic: bool
    soft_error: bool
    placement: Placement
    found_via: str
    depth: int
    duplicate_of: str | None
    seed_regions: list[str]
    first_seen_at: float
    changed_at: float  # when its present text was first fetched
    fetched_at: float  # when its stored body was
    gone_at: float | None
    updated_at: float  # when its record last changed in more than its scores
    opt_outs: str  # with spaces between them
    license: str | None
    restated_at: float = 0.0  # when its site last changed its date, canonical URL or rights
    kind: PageKind = "article"
    is_chosen: bool = False  # the user has said yes to it, so its kind does not keep it out
    is_translation: bool = False  # of its original, and no copy of another translation

    @property
    def is_wanted(self) -> bool:
        """Whether it is in the default feeds."""
        return self.is_in(Selection(wanted=True))

    def is_in(self, selection: "Selection") -> bool:
        """Whether it is there, and wanted if only such pages are selected."""
        is_right_kind = self.kind == "article" or self.is_chosen or selection.all_kinds
        languages = selection.languages
        is_own = self.duplicate_of is None or bool(languages and self.is_translation)
        is_there = self.gone_at is None and is_among(self.language, languages)
        return is_there and (not selection.wanted or (self.on_topic and is_own and is_right_kind))

    @property
    def filing(self) -> "Filing":
        return Filing(self.id, self.relevance, self.on_topic, self.placement)


class Selection(Struct, frozen=True, kw_only=True):
    """Which of a crawl's records are meant. The default is every page that is not gone."""

    wanted: bool = False  # only the articles that are on topic and not duplicates
    all_kinds: bool = False  # with `wanted`: such listings and stubs too
    languages: tuple[str, ...] = ()  # codes, or "all"; with any, translations are wanted too
    cluster: tuple[str, ...] = ()
    below: bool = True  # with the clusters under `cluster`
    min_relevance: float = 0.0
    since: float | None = None  # only those that came, changed or left since then
    use: str = ""  # with one, it is a change when a page's opt-outs become known
    published: float | None = (
        None  # only those whose own date is no earlier; a day lasts to its end
    )
    rdf: bool = False  # the linked RDF documents, instead of the pages


class Response(NamedTuple):
    """What the server sent, with the body decompressed."""

    headers: dict[str, str]
    body: bytes


class Analysis(NamedTuple):
    """What refiling reads."""

    id: int
    url: str
    title: str
    packed_terms: bytes
    packed_links: bytes
    soft_error: bool
    duplicate_of: str | None
    depth: int

    def terms(self) -> PageTerms:
        return unpack_terms(self.packed_terms)

    def features(self) -> bytes:
        return unpack_derived(self.packed_terms)[1]

    def links(self) -> list[str]:
        return unpack_links(self.packed_links)


class Filing(NamedTuple):
    """What refiling writes."""

    id: int
    relevance: float
    on_topic: bool
    placement: Placement


class Correction(NamedTuple):
    """What the user said about a page. None leaves that part to the scores."""

    url: str
    path: tuple[str, ...] | None = None
    on_topic: bool | None = None

    def applied_to(self, filing: Filing) -> Filing:
        if self.on_topic is not None:
            filing = filing._replace(on_topic=self.on_topic)
        if self.path is not None and self.path != filing.placement.path:
            moved = Placement(self.path, Scores(), filing.placement.concepts)
            filing = filing._replace(placement=moved)
        return filing


def merged(url: str, corrections: Iterable[Correction]) -> Correction:
    """The first cluster and the first verdict that these give."""
    said = list(corrections)
    path = next((c.path for c in said if c.path is not None), None)
    return Correction(url, path, next((c.on_topic for c in said if c.on_topic is not None), None))


class Counts(NamedTuple):
    """A crawl's pages. Those that are gone count as nothing else."""

    pages: int
    on_topic: int
    duplicates: int
    wanted: int  # in the default feeds
    gone: int
    listings: int = 0  # that only their kind keeps out of those feeds
    stubs: int = 0  # likewise
    shells: int = 0  # pages that are empty without their scripts

    @property
    def has_many_shells(self) -> bool:
        """Five and a twentieth of the pages; or most, since one may be all that a site shows."""
        return self.shells >= max(5, self.pages / 20) or 2 * self.shells > self.pages


class Changes(NamedTuple):
    """How many pages changed since some time, and how."""

    new: int
    changed: int
    gone: int


class Moved(NamedTuple):
    """What a final filing has done to the feeds."""

    gained: int = 0  # new or changed pages that a worker had taken for off topic
    lost: int = 0  # and for on topic
    came: int = 0  # the rest are earlier pages
    went: int = 0
    refiled: int = 0


class Revisit(NamedTuple):
    """What a refresh needs to ask for a page again."""

    url: str
    etag: str | None
    last_modified: str | None
    relevance: float
    depth: int
    visits: int
    changes: int
    overdue: int  # the refreshes, this one included, that it has been due in
    checked_at: float = 0.0


class Revisited(NamedTuple):
    """A page that has been asked for again."""

    id: int
    url: str
    digest: bytes
    doubt: str | None  # see quarantine.py
    answer: Record | Visit | None  # that raised the doubt
