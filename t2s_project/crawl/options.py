"""What a user asks of a crawl, from the command line or from `scrapy crawl -a`."""

import json
import re
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import PurePath
from typing import Annotated, Any, Literal, get_origin

import msgspec
from msgspec import Meta, Struct

from t2s_project.errors import InputError
from t2s_project.scoring.spec import Adaptation, Measure, Strategy
from t2s_project.store.times import duration

Count = Annotated[int, Meta(ge=1, le=10**12)]
Share = Annotated[float, Meta(ge=0, le=1)]
Name = Annotated[str, Meta(pattern=r"\A\w[\w.-]{0,79}\Z")]

# Where `-a` names differ from the fields, they are the command line's.
_FLAGS = {"class": "classes", "concept": "concepts", "exclude_concept": "excluded_concepts"}
_COMMA_LISTS = ("engine", "scope", "ontology", "region")
_URL_LISTS = ("seed", "like", "unlike")
_WORDS = {"yes": "true", "on": "true", "no": "false", "off": "false"}


class Options(Struct, frozen=True, kw_only=True):
    """None or empty means "not given": a resumed crawl then keeps what it has."""

    query: Annotated[str, Meta(max_length=2000)] | None = None
    crawl: Name | None = None
    data: str | None = None
    # The topic, which is fixed when the crawl is created.
    language: str | None = None
    strategy: Strategy | None = None
    taxonomy: str | None = None
    ontology: tuple[str, ...] = ()
    fetch_imports: bool = False
    classes: tuple[str, ...] = ()
    concepts: tuple[str, ...] = ()
    excluded_concepts: tuple[str, ...] = ()
    measure: Measure | None = None
    threshold: Share | None = None
    like: tuple[str, ...] = ()
    unlike: tuple[str, ...] = ()
    wikipedia: str | None = None
    wikipedia_api: str | None = None
    topic: str | None = None
    adapt: Adaptation | None = None
    model: str | None = None
    region: tuple[str, ...] = ()
    # The plan, which all workers share and a later run may change.
    seed: tuple[str, ...] = ()
    seeds: str | None = None
    engine: tuple[str, ...] = ()
    seed_count: Annotated[int, Meta(ge=1, le=10_000)] | None = None
    contact: Annotated[str, Meta(max_length=200)] | None = None
    max_pages: Count | None = None
    target: Count | None = None
    delay: Annotated[float, Meta(ge=0, le=86400)] | None = None
    patience: Share | None = None
    scope: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    allow_private: bool | None = None
    keep_going: bool | None = None
    render: Literal["never", "auto"] | None = None
    # This run on this node.
    workers: Annotated[int, Meta(ge=1, le=64)] = 1
    out: str | None = None
    format: str = "jsonl"
    warc: str | None = None
    refresh: bool = False
    every: str | None = None

    def __post_init__(self) -> None:
        if self.every is not None:
            seconds(self.every)

    @property
    def subject(self) -> str:
        """The words that name the topic; empty for a node that only joins."""
        files = [PurePath(name).stem for name in (self.topic, *self.like) if name]
        named = (self.query, *self.classes, *self.concepts, self.wikipedia, *files)
        return next((text.strip() for text in named if text and text.strip()), "")


def read_options(arguments: Mapping[str, object]) -> Options:
    """Check options that come as text or as values. Raises InputError."""
    fields = {field.name: field.type for field in msgspec.structs.fields(Options)}
    values = {}
    for given, value in arguments.items():
        name = given.replace("-", "_")
        name = _FLAGS.get(name, name)
        if name not in fields:
            hint = "".join(f" Did you mean {m}?" for m in get_close_matches(name, fields, 1))
            raise InputError(f"Unknown option {given}.{hint}")
        if value is not None:
            values[name] = _read(name, fields[name], value)
    return Options(**values)


def flag(field: str) -> str:
    """A field's option on the command line.

    >>> flag("max_pages"), flag("classes")
    ('--max-pages', '--class')
    """
    typed = next((typed for typed, name in _FLAGS.items() if name == field), field)
    return f"--{typed.replace('_', '-')}"


def _read(name: str, kind: Any, value: object) -> Any:
    plain = msgspec.to_builtins(value, enc_hook=str)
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
        raise InputError(f"Bad value for {flag(name)}: {why}.") from None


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
        raise InputError(f"Bad value for --every: {text!r}. Write it like 90m, 24h or 7d.")
    return length


def slug(subject: str) -> str:
    """A crawl's default name.

    >>> slug("Energía solar, -tax"), slug("+++")
    ('energía-solar-tax', 'crawl')
    """
    return "-".join(re.findall(r"[^\W_]+", subject.lower()))[:60].rstrip("-") or "crawl"
