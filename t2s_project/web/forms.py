"""From a form's fields to the orders that the JSON API takes, and back."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, get_args, get_origin

from pydantic import BaseModel
from starlette.datastructures import ImmutableMultiDict

from t2s_project.config.options import HELP
from t2s_project.errors import InputError, NotFound, Outdated, T2SError
from t2s_project.service.requests import Model, Unwanted, validated
from t2s_project.service.schemas import TopicPreview, reworded
from t2s_project.service.topics import amends, choices

Fields = ImmutableMultiDict[str, Any]

LABELS = {name: shown.label for name, shown in HELP.items() if shown.label} | {
    "query": "Subject",
    "name": "Name",
    "keep_verdicts": "Let my earlier yeses and noes count, even for another subject",
    "forget_verdicts": "Withdraw my earlier yeses and noes",
    "afresh": "Bring back any senses and terms that I unticked earlier",
    "since": "Only what changed since",
    "published_since": "Only pages dated since",
    "chunks": "Cut into chunks of",
    "cluster": "Cluster",
    "min_relevance": "Least relevance",
    "text": "Text as",
    "one_file": "One feed for all clusters",
    "link_targets": "Keep the addresses of links",
    "embeddings": "Add a vector to each record",
}
# What else than a new line may stand between a list's values.
_LIST_SIGNS = {"seed": r"[\s,;]+(?=https?://)", "scope": r"[\s,;]+", "engine": r"[\s,;]+"}
# For a faulty field that the others' checks need.
_STAND_INS = {"query": [("query", "pages")], "chunks": [("chunks", "1500")]}


@dataclass(frozen=True)
class Filled:
    """A form as it is shown: what it holds, and what is wrong with that."""

    values: Fields = field(default_factory=Fields)
    error: T2SError | None = None
    others: tuple[InputError, ...] = ()  # in further fields

    @classmethod
    def checked(cls, form: Fields, error: T2SError, check: Callable[[Fields], object]) -> "Filled":
        """With all its faults. A check ends at the first, so it is repeated without that field."""
        found: dict[str, InputError] = {}
        fault, rest = error, form.multi_items()
        while isinstance(fault, InputError) and fault.field and fault.field not in found:
            found[name := fault.field] = fault
            rest = [pair for pair in rest if pair[0] != name] + _STAND_INS.get(name, [])
            try:
                check(Fields(rest))
            except T2SError as another:
                fault = another
        place = {name: number for number, name in enumerate(form)}
        faults = sorted(found.values(), key=lambda fault: place.get(fault.field, 0))
        return cls(form, faults[0], tuple(faults[1:])) if faults else cls(form, error)

    @classmethod
    def of(cls, order: BaseModel) -> "Filled":
        given = order.model_dump(exclude_defaults=True).items()
        lists = ((name, value if isinstance(value, list) else [value]) for name, value in given)
        return cls(Fields([(name, str(value)) for name, values in lists for value in values]))

    @property
    def faulty(self) -> str:
        """The name of the field at fault, if one is."""
        return self.error.field if isinstance(self.error, InputError) else ""

    @property
    def why(self) -> str:
        why = in_labels(self.error.why) if isinstance(self.error, InputError) else str(self.error)
        sentence = f"{why[:1].upper()}{why[1:]}{'' if why.endswith(('.', '?')) else '.'}"
        return sentence if self.faulty else why

    @property
    def faults(self) -> dict[str, str]:
        """What is wrong, by the field; by "" if it is no field's fault."""
        each = [self, *(Filled(error=other) for other in self.others)] if self.error else []
        return {one.faulty: one.why for one in each}

    def text(self, name: str) -> str:
        return "\n".join(map(str, self.values.getlist(name)))

    def touches(self, *names: str) -> bool:
        return any(name in self.faults or self.text(name) for name in names)


def status_of(error: Exception) -> int:
    kinds = {NotFound: 404, Outdated: 409, InputError: 400}
    return next((status for kind, status in kinds.items() if isinstance(error, kind)), 503)


def in_labels(message: str) -> str:
    return reworded(message, lambda name: f"“{LABELS.get(name, name)}”")


def read_form(model: type[Model], form: Fields) -> Model:
    """The model's own fields, less the empty ones. Raises InputError."""
    values: dict[str, object] = {}
    for name, declared in model.model_fields.items():
        texts = [str(value).strip() for value in form.getlist(name)]
        if get_origin(declared.annotation) is list:
            values[name] = listed(form, name)
        elif texts and texts[-1]:
            values[name] = _number(name, declared.annotation, texts[-1])
    return validated(model, values)


def listed(form: Fields, name: str) -> list[str]:
    """A list has one value a line.

    >>> listed(Fields({"engine": "mwmbl, yacy=http://a.org/?in=a,b\\r\\n\\r\\narxiv"}), "engine")
    ['mwmbl', 'yacy=http://a.org/?in=a,b', 'arxiv']
    """
    lines = [line for text in form.getlist(name) for line in str(text).splitlines()]
    if name in _LIST_SIGNS:
        lines = [part for line in lines for part in _split(name, line)]
    return list(filter(None, map(str.strip, lines)))


def _split(name: str, line: str) -> list[str]:
    # After an engine's equals sign, a comma belongs to its URL.
    head, sign, url = line.partition("=") if name == "engine" else (line, "", "")
    *first, last = re.split(_LIST_SIGNS[name], head.rstrip() if sign else head)
    return [*first, f"{last}{sign}{url}"]


def _number(name: str, kind: Any, text: str) -> str:
    """As people type it: 1,000 pages, and 0,5 seconds."""
    while get_args(kind):  # without its limits, and without None
        kind = get_args(kind)[0]
    if kind is int and "." in text:
        raise InputError("give a whole number without a dot.", name)
    if kind is int:
        return re.sub(r"(?<=\d)[,\s](?=\d{3}\b)", "", text)
    return re.sub(r"\A(\d+),(\d\d?)\Z", r"\1.\2", text) if kind is float else text


def is_previewed(form: Fields) -> bool:
    """Whether the form's boxes were offered for the subject that it now holds."""
    previewed, query = (str(form.get(name, "")).casefold() for name in ("previewed", "query"))
    return previewed.split() == query.split()


def unticked(form: Fields, topic: TopicPreview | None) -> Unwanted:
    """A browser sends only the ticked boxes, so the form also says which it has offered.

    Of those that were offered for quite another subject, only the ones that `topic` offers count.
    """
    sources, terms = (
        set(listed(form, f"offered_{name}")).difference(listed(form, name))
        for name in ("source", "term")
    )
    if topic and not (is_previewed(form) or amends(topic, str(form.get("previewed", "")))):
        parts = choices(topic)
        sources &= {source.name for part in parts for source in part.sources}
        terms &= {term.term for part in parts for term in part.terms}
    return Unwanted.model_construct(without_sources=sorted(sources), without_terms=sorted(terms))
