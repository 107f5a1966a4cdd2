"""What the JSON API takes. The forms and the MCP tools make the same orders."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from t2s_project.scoring.spec import Strategy

Line = Annotated[str, Field(max_length=2000, pattern=r"^[^\x00-\x08\x0a-\x1f\x7f]*$")]
Lines = Annotated[list[Line], Field(max_length=1000)]
Decision = Literal["open", "accepted", "rejected"]
Count = Annotated[int, Field(ge=1, le=10**12)]
PageId = Annotated[int, Field(ge=1, lt=2**63)]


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
    max_pages: Count | None = None
    target: Count | None = None
    delay: Annotated[float, Field(ge=0, le=86400)] | None = None
    workers: Annotated[int, Field(ge=1, le=64)] | None = None
    """A resumed crawl has as many as its last run."""
    contact: Annotated[Line, Field(max_length=200)] | None = None
    scope: Lines = []
    exclude: Lines = []
    allow_private: bool = False
    public_only: bool = False
    """No private address is reached, not even a seed's."""
    keep_going: bool = False


class Unwanted(Order):
    without_sources: Lines = []
    """The `name` of each sense, class or concept of the preview that is not meant."""
    without_terms: Lines = []
    """The `term` of each of the preview's terms that is not meant."""


class CrawlOrder(Unwanted, RunOrder, TopicOrder):
    name: Line | None = None
    """By default it is made from the query."""
    strategy: Strategy | None = None
    region: Lines = []


class RejudgeOrder(Unwanted):
    query: Line | None = None
    """Another subject."""
    threshold: Annotated[float, Field(ge=0, le=1)] | None = None
    """Another cut-off: the least relevance of a page on topic."""
    afresh: bool = False
    """Read the subject anew, with the senses and terms that were taken from it before."""
    keep_verdicts: bool = False
    """Let the earlier yeses and noes count, even if the subject seems to be another."""
    forget_verdicts: bool = False
    """Withdraw them. Otherwise they count for their own subject, and rest under another."""
    dry_run: bool = False
    """Only say what would change."""
    preview: Line | None = None
    """That of a dry run. If the crawl or this order has changed since, the status is 409."""


class Seen(BaseModel):
    """The crawl that a request is meant for."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    if_id: str = ""
    """Act only if the crawl still has this `id`. Otherwise the status is 409."""
    if_query: str = ""
    """The same for its `query`."""
    if_version: str = ""
    """The same for its `version`."""


class CorrectionOrder(Order):
    on_topic: bool | None = None
    cluster: Line | None = None
    """A path such as `Science/Biology`, or its unique end. An unknown one makes a new cluster."""


class AnswerOrder(Order):
    answer: Literal["yes", "no", "skip", "undo"]
    """Whether the page is on topic; `undo` withdraws any of the other three."""


class DecisionOrder(Order):
    decision: Decision | None = None
    subject: Annotated[Line, Field(max_length=200)] | None = None
    """Another name for the new concept, instance or synonym."""
    target: Line | None = None
    """Another concept of the ontology to put it under: its label or IRI."""


class DecisionsOrder(DecisionOrder):
    ids: Annotated[list[Line], Field(max_length=50_000)]
