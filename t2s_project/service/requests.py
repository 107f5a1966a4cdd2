"""The JSON API's request bodies and parameters. The forms and the MCP tools make the same.

The fields that are options of `t2s crawl` have their types, limits and help from `Options`.
"""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, TypeVar

from msgspec import inspect
from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model, model_validator

from t2s_project.config.options import FORMATS, HELP, TYPES
from t2s_project.errors import InputError, worded
from t2s_project.export.entries import SMALLEST_CHUNK
from t2s_project.page.rights import USES

Model = TypeVar("Model", bound=BaseModel)
Line = Annotated[str, Field(max_length=2000, pattern=r"^[^\x00-\x08\x0a-\x1f\x7f]*$")]
Lines = Annotated[list[Line], Field(max_length=1000)]
Decision = Literal["open", "accepted", "rejected"]
PageId = Annotated[int, Field(ge=1, lt=2**63)]

_FAULTS = {
    "int_parsing": "give a whole number in digits, such as 200.",
    "float_parsing": "give a number in digits, such as 0.5.",
    "greater_than_equal": "give {ge:,.15g} or more.",
    "less_than_equal": "give {le:,.15g} or less.",
    "string_pattern_mismatch": "it holds a control character.",
    "string_too_long": "it may have {max_length:,} characters.",
    "too_long": "it may have {max_length:,} entries.",
    "missing": "it is needed.",
}


class Schema(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class Order(Schema):
    """A request's body. A field that we do not know, such as a model's path, is refused."""

    model_config = ConfigDict(extra="forbid")


def _options(names: str) -> Any:
    """An order with these options as its fields."""
    return create_model("Options", __base__=Order, **{n: _field(n) for n in names.split()})


def _field(name: str) -> Any:
    """An option's type and default, as pydantic takes them."""
    declared, text = inspect.type_info(TYPES[name]), HELP[name].text
    about: dict[str, Any] = {"description": worded(text)}
    match declared.types[0] if isinstance(declared, inspect.UnionType) else declared:
        case inspect.VarTupleType():
            return Lines, Field([], **about)
        case inspect.BoolType():
            return bool, Field(False, **about)
        case inspect.IntType(ge=least, le=most):
            return Annotated[int, Field(ge=least, le=most)] | None, Field(None, **about)
        case inspect.FloatType(ge=lowest, le=highest):
            return Annotated[float, Field(ge=lowest, le=highest)] | None, Field(None, **about)
        case inspect.StrType(max_length=length):
            return Annotated[Line, Field(max_length=length or 2000)] | None, Field(None, **about)
    return TYPES[name], Field(None, **about)


def message_of(error: Exception) -> str:
    """For a program, which knows fields and no flags."""
    if not isinstance(error, InputError):
        return str(error)
    return f"Bad value for {error.field}: " * bool(error.field) + worded(error.why)


def validated(model: type[Model], values: Mapping[str, object]) -> Model:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise first_fault(error.errors()) from None


def first_fault(errors: Sequence[Mapping[str, Any]]) -> InputError:
    """Of those that validation has found."""
    error = errors[0]
    field = next((part for part in reversed(error["loc"]) if isinstance(part, str)), "the request")
    if error["type"] in _FAULTS:
        return InputError(_FAULTS[error["type"]].format(**error.get("ctx", {})), field)
    return InputError(f"{error['msg'][0].lower()}{error['msg'][1:]}.", field)


_TopicOptions = _options("language taxonomy ontology")
_RunOptions = _options(
    "seed engine max_pages target delay workers contact scope exclude allow_private public_only "
    "unlimited keep_going page_language"
)
_StartOptions, _CutOffOption = _options("strategy region"), _options("threshold")


class TopicOrder(_TopicOptions):  # type: ignore[misc, valid-type]
    """A taxonomy and the ontologies are files in the data folder."""

    query: Line
    """The subject."""


class RunOrder(_RunOptions):  # type: ignore[misc, valid-type]
    """The options that a later run may change. It has as many workers as the last, by default."""


class Unwanted(Order):
    without_sources: Lines = []
    """The `name` of each sense, class or concept of the preview that is not meant."""
    without_terms: Lines = []
    """The `term` of each of the preview's terms that is not meant."""


class CrawlOrder(Unwanted, _StartOptions, RunOrder, TopicOrder):  # type: ignore[misc, valid-type]
    name: Line | None = None
    """By default it is made from the query."""


class RejudgeOrder(Unwanted, _CutOffOption):  # type: ignore[misc, valid-type]
    query: Line | None = None
    """Another subject."""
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


class Precondition(Schema):
    """The crawl that a request is meant for."""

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
    """A class of the ontology, or an accepted concept, to put it under: its label or IRI."""


class DecisionsOrder(DecisionOrder):
    ids: Annotated[list[Line], Field(max_length=50_000)]


class ExportOrder(Schema):
    format: Annotated[str, Field(json_schema_extra={"enum": [*FORMATS]})] = "jsonl"
    all: bool = False
    """Off-topic and duplicate pages too, and listings and stubs."""
    all_kinds: bool = False
    """The listings and stubs that are on topic too."""
    use: Annotated[str, Field(json_schema_extra={"enum": ["", *USES]})] = ""
    """Leaves out the pages that refuse this use, or whose opt-outs are unknown."""
    page_language: Line = ""
    """Codes such as `en,de`, or `all`; translations into them are written too."""
    since: str = ""
    """A date, a duration ago (7d), or `last`."""
    published_since: Line = ""
    """Only pages whose own date is no earlier than this date, or this duration ago."""
    one_file: bool = False
    """One feed for all clusters."""
    chunks: Annotated[int, Field(ge=SMALLEST_CHUNK, le=10**9)] | None = None
    """A record for each passage of at most this many characters."""
    text: Literal["plain", "markdown"] = "plain"
    link_targets: bool = False
    """Keeps the addresses of links and pictures in passages of Markdown."""
    embeddings: bool = False
    """Adds each record's vector, by the server's sentence model or one for the crawl's language."""
    min_relevance: Annotated[float, Field(ge=0, le=1)] = 0
    cluster: Line = ""
    """Only the cluster with this path, and those under it."""


class Search(Schema):
    """The parameters of a search's address. An empty filter is none."""

    q: Annotated[str, Field(max_length=2000)] = ""
    """Any text; a "quoted phrase" must occur, and a -word must not."""
    crawl: Lines = []
    cluster: Lines = []
    """A path such as `Science/Biology`, or its unique end; it takes in the clusters below it."""
    host: Lines = []
    """A host name; it takes in its subdomains."""
    language: Lines = []
    after: Line = ""
    """A date (2026-03-01) or a duration ago (7d)."""
    before: Line = ""
    on_topic: bool = False
    limit: Annotated[int, Field(ge=1, le=100)] = 10
    offset: Annotated[int, Field(ge=0, le=10_000)] = 0

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: dict[str, object]) -> dict[str, object]:
        """A form or an OpenSearch client leaves blank what it does not know."""
        return {
            name: [each for each in value if each] if isinstance(value, list) else value
            for name, value in given.items()
            if value != ""
        }
