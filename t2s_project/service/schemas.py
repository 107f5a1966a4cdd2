"""The JSON API's responses. The pages show the same values."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, PlainSerializer, SkipValidation

from t2s_project.engines.protocol import EngineReport
from t2s_project.errors import Advice, worded
from t2s_project.service.requests import CorrectionOrder, Decision, Schema

State = Literal[
    "starting", "running", "paused", "stopping", "finishing", "waiting",
    "finished", "stopped", "interrupted", "failed", "unknown",
]  # fmt: skip
# Redis keeps these two as plain text, to which each is equal.
_STORED_ADVICE = (
    Advice("a private address (see {allow_private})", allow_private="--allow-private"),
    Advice("too many requests; {contact} raises the limit", contact="--contact"),
)


def reworded(message: str, name_of: Callable[[str], str] = str) -> str:
    """As `worded`, also for a message that has come from Redis."""
    return worded(next((each for each in _STORED_ADVICE if each == message), message), name_of)


Message = Annotated[str, SkipValidation, PlainSerializer(lambda text: reworded(text), str)]


class Problem(Schema):
    detail: str
    field: str | None = None
    """The field of the request that is at fault, if one is."""


class TopicTerm(Schema):
    term: str
    text: str
    weight: float


class TopicSource(Schema):
    """The word itself, or a sense, class or concept that it may stand for."""

    kind: str
    name: str
    note: str
    weight: float


class TopicPart(Schema):
    """A word or phrase of the query, with the terms that will matter most."""

    text: str = ""
    sources: list[TopicSource]
    terms: list[TopicTerm]
    term_count: int


class TopicPreview(Schema):
    query: str
    language: str
    reading: str
    """How the query was read, in a line."""
    alternatives: list[list[TopicPart]]
    """A page is on topic if it holds every part of one alternative."""
    context: TopicPart
    """Broader classes, which only guide the choice of links."""
    excluded: TopicPart


class Failure(Schema):
    reason: Message
    urls: int
    example: str


class Queue(Schema):
    """A crawl's state in Redis. A budget or target of 0 is none."""

    condition: str
    spent: int
    budget: int
    target: int
    pages: int
    on_topic: int
    queued: int
    hosts: int
    leased: int
    retrying: int
    retries: int
    failed: int
    uncollected: int
    rate: float
    workers: list[str]
    slowest: dict[str, float]
    awaited: dict[str, str]
    """The reason, for each host that has work left and gives no pages now."""
    resting: dict[str, str]
    dead_seeds: dict[str, Message]
    """The reason, for each given seed that has failed, is barred or is on a host that is down."""
    engines: list[EngineReport]
    errors: list[Failure]
    reading: dict[str, Any] | None = None
    """How far a crawl of archives is. Its `most_read` then stands for the budget."""


class Crawl(Schema):
    name: str
    id: str = ""
    """Empty until it is stored. A crawl that takes a deleted one's name has another."""
    version: str
    """Differs after any change to the crawl, its pages or its corrections."""
    query: str
    state: State
    detail: Message
    """The state in words; for a failed crawl, the command's message."""
    changing: bool
    """Whether asking again in a moment may give other figures."""
    stored: bool = False
    """False until the crawl's process has entered it in the store."""
    pages: int = 0
    on_topic: int = 0
    duplicates: int = 0
    wanted: int = 0
    """The pages in the default feeds."""
    listings: int = 0
    """On topic and no duplicates, but out of the feeds for their kind."""
    stubs: int = 0
    """Likewise."""
    shells: int = 0
    """The pages that show next to nothing without their scripts."""
    queue: Queue | None = None
    """Null if the crawl's Redis is gone or has not answered."""
    notes: list[Message] = []
    """What the command would say: how the subject is read, and why pages were not kept.

    Only where one crawl is asked for."""


class HarvestPoint(Schema):
    pages: int
    on_topic: int
    recent: float


class CrawlFigures(Schema):
    harvest: list[HarvestPoint]
    hosts: dict[str, int]
    """Pages of the 1,000 largest hosts."""
    regions: dict[str, dict[str, int]]
    """Pages by their seeds' region, then by their own."""


class Cluster(Schema):
    path: list[str]
    pages: int
    """Without those of the clusters below it."""

    @classmethod
    def all_of(cls, counts: Mapping[tuple[str, ...], int]) -> list[Self]:
        return [cls(path=list(path), pages=pages) for path, pages in counts.items()]


class Concept(Schema):
    iri: str
    label: str
    score: float


class PageRecord(Schema):
    """The record that `t2s export` writes; it has further fields."""

    model_config = ConfigDict(extra="allow")

    id: int
    crawl: str
    url: str
    title: str
    kind: str
    language: str
    fetched_at: str
    relevance: float
    on_topic: bool
    cluster: str
    cluster_path: list[str]
    scores: dict[str, float]
    concepts: list[Concept]
    found_via: str
    depth: int
    duplicate_of: str | None
    opt_outs: list[str]
    """The uses that it refuses; `unknown:` names a source of opt-outs that was not read."""
    license: str | None
    sha256: str
    """Of its text."""


class Step(Schema):
    id: int
    url: str
    title: str
    found_via: str


class Statement(Schema):
    subject: str
    property: str
    value: str


class PageDetails(PageRecord):
    text: str
    verdict: str
    """Why it is on or off topic, in a sentence."""
    matches: dict[str, list[str]]
    """The terms behind `relevance`, `topical`, `semantic` and `taxonomic`."""
    explanation: dict[str, Any]
    """As `t2s classify --explain --json` gives it."""
    trail: list[Step]
    """The pages that led to it, from a seed to itself."""
    metadata: list[Statement]
    """The first 200 RDF triples in its markup."""
    extra: dict[str, Any]
    correction: CorrectionOrder | None
    """What the user has said of it, or of a copy."""
    copies: int
    """How many other pages have the same text."""


class PageText(Schema):
    id: int
    url: str
    title: str
    kind: str
    opt_outs: list[str]
    license: str | None
    markdown: str
    """At most `limit` characters, from `offset`."""
    next_offset: int | None
    """Null at the end of the text."""


class FeedChanges(Schema):
    wanted: int
    """The pages in the feeds afterwards."""
    came_in: int
    went_out: int
    moved: int
    """Those that stay in the feeds, but in another cluster."""
    examples_in: list[PageRecord]
    examples_out: list[PageRecord]
    examples_moved: list[PageRecord]


class CorrectedPage(PageDetails):
    others: FeedChanges | None
    """What else the correction has changed. Null if a later one has come already."""


class Question(PageRecord):
    passage: str


class Review(Schema):
    question: Question | None
    """Null when every page has an answer or was skipped."""
    last: PageRecord | None
    """The page that was answered or skipped last."""
    last_answer: str
    answers: int
    """Those of this review."""
    skipped: int
    stored: dict[str, int]
    """All the answers that count, by a `person` and by a `model`."""
    changes: FeedChanges
    """What the answers of this review have done. After an idle hour another begins."""
    estimate: dict[str, Any] | None
    """As in `t2s status --json`."""
    changing: bool
    """Always false: the other pages have followed when an answer returns."""


class StoredAnswer(Schema):
    id: int
    """The page's."""
    url: str
    title: str
    on_topic: bool
    by_model: bool


class Rejudgement(Schema):
    topic: TopicPreview
    """Before `without_sources` and `without_terms` are taken from it."""
    notes: list[str]
    changes: FeedChanges
    dry_run: bool
    preview: str
    """Names this change to the crawl as it was. Send it back to make just that change."""


class Hit(PageRecord):
    snippet: str
    marks: list[tuple[int, int]]
    """Where the query's words start and stop in the snippet, in code points."""
    passage: str
    """The part of the page that answers the query best."""
    headings: list[str]
    """Those of the passage's section, from the top down."""
    section_url: str
    score: float
    rank: int
    duplicates: list[str]


class SearchResults(Schema):
    query: str
    total: int
    more: bool
    """Whether weaker matches exist beyond `total`."""
    by_meaning: bool
    """Whether no page has the words, so that the hits are only near them in meaning."""
    model: str | None
    """The sentence model that has helped to rank, if any."""
    waiting: int
    """The pages that the model has yet to read, which rank by their words."""
    hits: list[Hit]
    clusters: list[Cluster]
    notes: list[str]
    """One for each cluster that was asked for and does not exist."""


class Quote(Schema):
    url: str
    quote: str


class Proposal(Schema):
    id: str
    kind: str
    subject: str
    link: str
    target: str | None
    sense: str
    """The class above the target, which tells its sense; empty if it has none."""
    pages: int
    evidence: list[Quote]
    decision: Decision
    fits: bool
    """False if it builds on a concept that the grown ontology lacks. It is then left out."""


class MapNode(Schema):
    url: str
    title: str
    parent: str | None
    depth: int
    evidence: str
