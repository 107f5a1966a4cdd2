"""What a user asks of a crawl, on the command line, with `-a`, in settings or in the web page."""

import json
import os
import re
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import PurePath
from typing import Annotated, Any, Literal, NamedTuple, get_args, get_origin, get_type_hints

import msgspec
from msgspec import Meta, Struct

from t2s_project.config.spec import Adaptation, Measure, Strategy
from t2s_project.config.times import duration
from t2s_project.errors import Advice, InputError
from t2s_project.paths import archive_source, bucket_and_key, local_path

Count = Annotated[int, Meta(ge=1, le=10**12)]
Share = Annotated[float, Meta(ge=0, le=1)]
Name = Annotated[str, Meta(pattern=r"\A\w[\w.-]{0,79}\Z")]
Line = Annotated[str, Meta(max_length=2000)]
Texts = tuple[str, ...]
DEFAULT_DATA = "t2s-data"
FORMATS = ("jsonl", "csv", "parquet", "markdown", "atom", "warc")

# The groups of `--help`. The first three say what the topic is, which is fixed at the start.
TOPIC, KNOWLEDGE, SCORING = "the topic", "knowledge", "scoring"
SEEDS, LIMITS = "seeds (any of the first three ends the defaults)", "limits"
NETWORK, IDENTITY, RUNNING = "politeness and safety", "identity", "running and results"
ARCHIVES = "pages from archives (no site and no engine is asked)"
JUDGE = "a language model as judge (page text is sent to it)"

# Where `-a` names differ from the fields, they are the command line's.
_FLAGS = {"class": "classes", "concept": "concepts", "exclude_concept": "excluded_concepts"}
_COMMA_LISTS = ("engine", "scope", "ontology", "region", "page_language")
_URL_LISTS = ("seed", "like", "unlike")
_OUTPUTS = ("data", "out", "warc")
_LIMITS = "max_pages", "target"
_EXCLUSIVE = ("public_only", "allow_private"), *(("unlimited", limit) for limit in _LIMITS)
_INPUTS = ("seeds", "like", "unlike", "topic", "taxonomy", "ontology", "model", "cookies")
_WORDS = {"yes": "true", "on": "true", "no": "false", "off": "false"}


class Help(NamedTuple):
    """How the command line, the JSON API and the forms show an option."""

    group: str
    metavar: str
    text: str
    label: str = ""  # of one that a form has


# fmt: off
class Options(Struct, frozen=True, kw_only=True):
    """None or empty means "not given": a resumed crawl then keeps what it has."""

    query: Line | None = None
    data: str | None = None

    seed: Annotated[Texts, Help(SEEDS, "URL", "a page to start from", "Seed pages")] = ()
    seeds: Annotated[str | None, Help(SEEDS, "FILE", "a file of such URLs, or bookmarks")] = None
    engine: Annotated[Texts, Help(
        SEEDS, "NAME[=URL]", "an engine to ask; see `t2s engines`", "Search engines")] = ()
    seed_count: Annotated[Annotated[int, Meta(ge=1, le=10_000)] | None, Help(
        SEEDS, "N", "how many engine results become seeds (default: 50)")] = None
    region: Annotated[Texts, Help(
        SEEDS, "LIST", "regions to share seeds and budget: au,cn,major", "Regions")] = ()

    archive: Annotated[Texts, Help(
        ARCHIVES, "SOURCE", "a WARC or WACZ file, a folder of them, or a list such as Common "
        "Crawl's warc.paths.gz; as a path, or an https:// or s3:// URL")] = ()
    live: Annotated[bool, Help(
        ARCHIVES, "", "let a crawl of archives go on, on the web, from its best pages' links"
    )] = False

    language: Annotated[str | None, Help(
        TOPIC, "CODE", "the topic's language, as an ISO 639-1 code (default: the query's, else en)",
        "Language")] = None
    classes: Annotated[Texts, Help(TOPIC, "PATH", "a taxonomy class that is on topic")] = ()
    concepts: Annotated[Texts, Help(
        TOPIC, "IRI|LABEL", "an ontology concept that is on topic")] = ()
    excluded_concepts: Annotated[Texts, Help(
        TOPIC, "IRI|LABEL", "a concept that is off topic")] = ()
    like: Annotated[Texts, Help(TOPIC, "URL|FILE", "an example of a page that is on topic")] = ()
    unlike: Annotated[Texts, Help(TOPIC, "URL|FILE", "an example of a page that is off topic")] = ()
    wikipedia: Annotated[str | None, Help(
        TOPIC, "CATEGORY", "a Wikipedia category whose articles are on topic")] = None
    wikipedia_api: Annotated[str | None, Help(
        TOPIC, "URL", "the api.php that --wikipedia asks (default: Wikipedia in the topic's "
        "language)")] = None
    topic: Annotated[str | None, Help(TOPIC, "FILE", "a topic file from `t2s topic --save`")] = None

    taxonomy: Annotated[str | None, Help(
        KNOWLEDGE, "FILE", "a subject tree, or none to grow all clusters from the pages "
        "(default: the general one)", "Taxonomy")] = None
    ontology: Annotated[Texts, Help(
        KNOWLEDGE, "FILE", "an OWL, RDFS, SKOS or OBO ontology (default: the shipped ones)",
        "Ontologies")] = ()
    fetch_imports: Annotated[bool, Help(
        KNOWLEDGE, "", "download the ontologies' imports that are not found among local files"
    )] = False

    strategy: Annotated[Strategy | None, Help(
        SCORING, "", "t2s (default); paper: the published formulas; bfs: follow links "
        "breadth-first", "Strategy")] = None
    measure: Annotated[Measure | None, Help(
        SCORING, "", "which concepts count beside a target: none (single), its super- and "
        "subclasses (taxonomic), those joined by a property (relational) or both (total) "
        "(default: all under it in full, and their relations half)")] = None
    threshold: Annotated[Share | None, Help(
        SCORING, "X", "the least relevance of an on-topic page, 0 to 1 (default: 0.5)", "Cut-off"
    )] = None
    adapt: Annotated[Adaptation | None, Help(
        SCORING, "", "how the crawl's own pages reweight the topic: by information gain, by ratio "
        "of sum of information, or not at all (default: ig)")] = None
    model: Annotated[str | None, Help(
        SCORING, "NAME", "add sentence embeddings from this ONNX model, a Hugging Face name or a "
        "folder")] = None

    max_pages: Annotated[Count | None, Help(
        LIMITS, "N", Advice("page requests over all workers (default: 1000 without {target})",
        target="--target"), "Page budget")] = None
    target: Annotated[Count | None, Help(
        LIMITS, "N", "stop at this many on-topic pages", "Target")] = None
    unlimited: Annotated[bool, Help(
        LIMITS, "", "have no page budget and no target, even if an earlier run had",
        "No page budget and no target")] = False
    max_depth: Annotated[Annotated[int, Meta(ge=0, le=10**12)] | None, Help(
        LIMITS, "N", "go at most this many links from a seed; 0 fetches the seeds alone")] = None
    scope: Annotated[Texts, Help(
        LIMITS, "HOST|URL", "stay on this host, or under this URL", "Stay within")] = ()
    exclude: Annotated[Texts, Help(
        LIMITS, "PATTERN", "skip URLs with this text (* is any run) or regex",
        "Skip addresses with")] = ()
    page_language: Annotated[Texts, Help(
        LIMITS, "LIST|all", "keep only pages in these languages, such as en,de; all keeps every "
        "translation (default: any language, and translations count as copies)", "Page languages"
    )] = ()
    patience: Annotated[Share | None, Help(
        LIMITS, "X", "0 never waits for a better host, 1 always does (default: 0.85)")] = None
    keep_going: Annotated[bool | None, Help(
        LIMITS, "", "go on after the harvest has dried up", "Go on after the harvest has dried up"
    )] = None

    contact: Annotated[Annotated[str, Meta(max_length=200)] | None, Help(
        NETWORK, "TEXT", "your e-mail address or URL, sent in the User-Agent", "Contact")] = None
    delay: Annotated[Annotated[float, Meta(ge=0, le=86400)] | None, Help(
        NETWORK, "SECONDS", "the least time between two requests to one host, over all workers "
        "(default: 1)", "Delay")] = None
    allow_private: Annotated[bool | None, Help(
        NETWORK, "", "also go to private and loopback addresses that you did not name",
        "Follow links to private addresses")] = None
    public_only: Annotated[bool | None, Help(
        LIMITS, "", "go to no private or loopback address, not even one that you name",
        "Reach no private address, not even a seed's")] = None

    user_agent: Annotated[Line | None, Help(
        IDENTITY, "TEXT", "the User-Agent (default: t2s-crawler, with its version)")] = None
    header: Annotated[Texts, Help(
        IDENTITY, '"NAME: VALUE"', "a request header; a secret one goes to the seeds' hosts only"
    )] = ()
    cookies: Annotated[str | None, Help(
        IDENTITY, "FILE", "cookies for the seeds' hosts: a cookies.txt, or a browser's JSON"
    )] = None

    judge: Annotated[Line | None, Help(
        JUDGE, "URL", "an OpenAI-compatible endpoint that answers for pages and names clusters; "
        "its key comes from T2S_JUDGE_KEY")] = None
    judge_model: Annotated[Line | None, Help(JUDGE, "NAME", "the model to ask there")] = None
    judge_budget: Annotated[Count | None, Help(
        JUDGE, "N", "the most questions about pages, over all workers and runs (default: 100); "
        "names take up to 30 more a run, or N if that is less")] = None

    crawl: Annotated[Name | None, Help(
        RUNNING, "NAME", "the crawl's name (default: made from the query)")] = None
    workers: Annotated[Annotated[int, Meta(ge=1, le=64)] | None, Help(
        RUNNING, "N", "processes on this machine (default: 1)", "Workers")] = None
    refresh: Annotated[bool, Help(
        RUNNING, "", "revisit the crawl's pages and ask the engines again")] = False
    render: Annotated[Literal["never", "auto"] | None, Help(
        RUNNING, "", "auto: run the scripts of pages that are empty without them")] = None
    every: Annotated[str | None, Help(
        RUNNING, "DURATION", "stay, and refresh at this interval: 90m, 24h, 7d")] = None
    stay: Annotated[bool, Help(
        RUNNING, "", "stay when the crawl ends, and work again whenever it goes on")] = False
    health: Annotated[Line | None, Help(
        RUNNING, "[HOST:]PORT", "answer health checks over HTTP (default host: 127.0.0.1)")] = None
    out: Annotated[str | None, Help(
        RUNNING, "DIR", "write the clustered feeds here, or to s3://BUCKET/PREFIX, at the end of "
        "each run")] = None
    format: Annotated[str, Help(
        RUNNING, "|".join(FORMATS), "the feeds' format (default: jsonl)")] = "jsonl"
    warc: Annotated[str | None, Help(
        RUNNING, "[FILE]", "append responses to a WARC file (default: in DATA/warc)")] = None
    # fmt: on

    def __post_init__(self) -> None:
        if self.format not in FORMATS:
            raise InputError(f"{self.format!r} is not a format. Choose from: {', '.join(FORMATS)}.")
        for one, other in _EXCLUSIVE:
            if getattr(self, one) and getattr(self, other):
                flags = {name: flag(name) for name in (one, other)}
                raise InputError(Advice(f"Give {{{one}}} or {{{other}}}, not both.", **flags))
        if self.archive and self.live:
            raise InputError("Read the archives first. Then run the crawl again with --live alone.")
        if self.every is not None:
            seconds(self.every)
        if self.health is not None:
            host_and_port(self.health)

    @property
    def is_unattended(self) -> bool:
        """Whether the process outlasts a run."""
        return self.stay or bool(self.every)

    @property
    def subject(self) -> str:
        """The words that name the topic; empty for a node that only joins."""
        files = [PurePath(name).stem for name in (self.topic, *self.like) if name]
        named = (self.query, *self.classes, *self.concepts, self.wikipedia, *files)
        return next((text.strip() for text in named if text and text.strip()), "")


_DECLARED = get_type_hints(Options, include_extras=True)
HELP: dict[str, Help] = {
    name: get_args(kind)[1] for name, kind in _DECLARED.items() if get_origin(kind) is Annotated
}
TYPES = {name: get_args(kind)[0] if name in HELP else kind for name, kind in _DECLARED.items()}


def names_in(*groups: str) -> list[str]:
    return [name for name, shown in HELP.items() if shown.group in groups]


def field_of(argument: str) -> str:
    """The field that `-a NAME=` sets, or would if there were one."""
    name = argument.replace("-", "_")
    return _FLAGS.get(name, name)


def read_options(arguments: Mapping[str, object]) -> Options:
    """Check options that come as text or as values. Raises InputError."""
    values = {}
    for given, value in arguments.items():
        if (name := field_of(given)) not in TYPES:
            hint = "".join(f" Did you mean {m}?" for m in get_close_matches(name, TYPES, 1))
            raise InputError(f"Unknown option {given}.{hint}")
        if value is not None:
            values[name] = _expanded(name, _read(name, TYPES[name], value))
    return Options(**values)


def underlying(lower: Mapping[str, object], higher: Mapping[str, object]) -> dict[str, object]:
    """What still counts of one source of options, by their fields, under a stronger one.

    >>> underlying({"target": 9, "delay": 1, "query": "owls"}, {"unlimited": "yes", "delay": 2})
    {'query': 'owls'}
    >>> underlying({"unlimited": True}, {"max_pages": 9})
    {}
    """
    replaced = set(higher)
    if not replaced.isdisjoint(_LIMITS):
        replaced.add("unlimited")
    if _read("unlimited", TYPES["unlimited"], higher.get("unlimited", False)):
        replaced.update(_LIMITS)
    return {name: value for name, value in lower.items() if name not in replaced}


def flag(field: str) -> str:
    """A field's option on the command line.

    >>> flag("max_pages"), flag("classes")
    ('--max-pages', '--class')
    """
    return f"--{_typed(field).replace('_', '-')}"


def _typed(field: str) -> str:
    return next((typed for typed, name in _FLAGS.items() if name == field), field)


def _read(name: str, kind: Any, value: object) -> Any:
    plain = msgspec.to_builtins(value, enc_hook=str)
    if name == "health" and isinstance(plain, int):  # a port, in a file of settings
        plain = str(plain)
    try:
        if isinstance(plain, str) and get_origin(kind) is tuple:
            plain = _split(name, plain)
        elif isinstance(plain, str) and kind in (bool, bool | None):
            plain = _WORDS.get(plain.lower(), plain.lower())
        msgspec.json.encode(plain)  # refuses bytes that the shell could not decode
        return msgspec.convert(plain, kind, strict=False)
    except (msgspec.ValidationError, ValueError) as error:
        why = re.sub(r"`| \| null", "", str(error)).replace("float", "a number")
        if name == "crawl":
            why = "use up to 80 letters, digits, dots and hyphens"
        raise InputError(f"{why}.", _typed(name)) from None


def _expanded(name: str, value: Any) -> Any:
    if name == "out" and bucket_and_key(value):
        return value
    if name == "archive":
        return tuple(map(archive_source, value))
    if name in _OUTPUTS:
        return value and str(local_path(value))
    if name not in _INPUTS:
        return value
    expand = os.path.expanduser
    return expand(value) if isinstance(value, str) else tuple(map(expand, value))


def _split(name: str, text: str) -> Any:
    if text.startswith('["'):
        return json.loads(text)
    if name in _COMMA_LISTS:
        return [part.strip() for part in text.split(",") if part.strip()]
    return re.split(r"[\s,]+(?=https?://)", text.strip()) if name in _URL_LISTS else [text]


def seconds(text: str) -> float:
    """The length of a duration such as 90m, 24h or 7d.

    >>> seconds("1.5h")
    5400.0
    """
    if not (length := duration(text)):
        raise InputError(f"{text!r}. Write it like 90m, 24h or 7d.", "every")
    return length


def host_and_port(text: str) -> tuple[str, int]:
    """
    >>> host_and_port("8090"), host_and_port("[::]:80")
    (('127.0.0.1', 8090), ('::', 80))
    """
    host, _, port = text.strip().rpartition(":")
    if not (re.fullmatch(r"[0-9]{1,5}", port) and 0 < int(port) < 2**16) or "/" in host:
        raise InputError(f"{text!r}. Write it like 8090 or 0.0.0.0:8090.", "health")
    return host.strip("[]") or "127.0.0.1", int(port)


def slug(subject: str) -> str:
    """A crawl's default name.

    >>> slug("Energía solar, -tax"), slug("+++")
    ('energía-solar-tax', 'crawl')
    """
    return "-".join(re.findall(r"[^\W_]+", subject.lower()))[:60].rstrip("-") or "crawl"
