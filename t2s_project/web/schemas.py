"""What the JSON API takes and gives. The pages show the same values."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from t2s_project.engines.protocol import EngineReport
from t2s_project.scoring.spec import Strategy

Line = Annotated[str, Field(max_length=2000, pattern=r"^[^\x00-\x08\x0a-\x1f\x7f]*$")]
Lines = Annotated[list[Line], Field(max_length=1000)]
Decision = Literal["open", "accepted", "rejected"]
State = Literal[
    "starting", "running", "paused", "stopping", "finishing",
    "finished", "stopped", "interrupted", "failed", "unknown",
]  # fmt: skip


class Answer(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class Order(BaseModel):
    """A request's body. A field that we do not know, such as a model's path, is refused."""

    model_config = ConfigDict(use_attribute_docstrings=True, extra="forbid")


class TopicOrder(Order):
    query: Line
    """The subject."""
    language: Line | None = None
    """An ISO 639-1 code; by default the query's."""
    taxonomy: Line | None = None
    """A file in the data folder, or `none`; by default the general taxonomy."""
    ontology: Lines = []
    """Files in the data folder; by default the shipped ontologies."""


class RunOrder(Order):
    """These are the options of `t2s crawl` that a later run may change."""

    seed: Lines = []
    """URLs to start from."""
    engine: Lines = []
    """NAME or NAME=URL. A new crawl with neither seeds nor engines asks the default engines."""
    max_pages: int | None = None
    target: int | None = None
    delay: float | None = None
    workers: int | None = None
    contact: Line | None = None
    scope: Lines = []
    exclude: Lines = []
    allow_private: bool = False
    keep_going: bool = False


class CrawlOrder(RunOrder, TopicOrder):
    name: Line | None = None
    """By default it is made from the query."""
    strategy: Strategy | None = None
    region: Lines = []
    without_sources: Lines = []
    """The `name` of each sense, class or concept of the preview that is not meant."""
    without_terms: Lines = []
    """The `term` of each of the preview's terms that is not meant."""


class CorrectionOrder(Order):
    on_topic: bool | None = None
    cluster: Line | None = None
    """A path such as `Science/Biology`, or its unique end. An unknown one makes a new cluster."""


class DecisionOrder(Order):
    decision: Decision


class Problem(Answer):
    detail: str


class TopicTerm(Answer):
    term: str
    text: str
    weight: float


class TopicSource(Answer):
    """The word itself, or a sense, class or concept that it may stand for."""

    kind: str
    name: str
    note: str
    weight: float


class TopicPart(Answer):
    """A word or phrase of the query, with the terms that will matter most."""

    text: str = ""
    sources: list[TopicSource]
    terms: list[TopicTerm]
    term_count: int


class TopicPreview(Answer):
    query: str
    language: str
    reading: str
    """How the query was read, in a line."""
    alternatives: list[list[TopicPart]]
    """A page is on topic if it holds every part of one alternative."""
    context: TopicPart
    """Broader classes, which only guide the choice of links."""
    excluded: TopicPart


class Failure(Answer):
    reason: str
    urls: int
    example: str


class Queue(Answer):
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
    resting: dict[str, str]
    engines: list[EngineReport]
    errors: list[Failure]


class Crawl(Answer):
    name: str
    query: str
    state: State
    detail: str
    """The state in words; for a failed crawl, the command's message."""
    changing: bool
    """Whether asking again in a moment may give other figures."""
    stored: bool = False
    """False until the crawl's process has entered it in the store."""
    pages: int = 0
    on_topic: int = 0
    duplicates: int = 0
    queue: Queue | None = None
    """Null if the crawl's Redis is gone or has not answered."""


class HarvestPoint(Answer):
    pages: int
    on_topic: int
    recent: float


class CrawlFigures(Answer):
    harvest: list[HarvestPoint]
    hosts: dict[str, int]
    """Pages of the 1,000 largest hosts."""
    regions: dict[str, dict[str, int]]
    """Pages by their seeds' region, then by their own."""


class Cluster(Answer):
    path: list[str]
    pages: int
    """Without those of the clusters below it."""


class Concept(Answer):
    iri: str
    label: str
    score: float


class PageRecord(Answer):
    """The record that `t2s export` writes; it has further fields."""

    model_config = ConfigDict(extra="allow")

    id: int
    crawl: str
    url: str
    title: str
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


class Step(Answer):
    id: int
    url: str
    title: str
    found_via: str


class Statement(Answer):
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


class Hit(PageRecord):
    snippet: str
    marks: list[tuple[int, int]]
    """Where the query's words start and stop in the snippet, in code points."""
    score: float
    rank: int
    duplicates: list[str]


class SearchResults(Answer):
    query: str
    total: int
    more: bool
    """Whether weaker matches exist beyond `total`."""
    hits: list[Hit]
    clusters: list[Cluster]


class Quote(Answer):
    url: str
    quote: str


class Proposal(Answer):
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


class MapNode(Answer):
    url: str
    title: str
    parent: str | None
    depth: int
    evidence: str
