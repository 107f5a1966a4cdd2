"""From a form's fields to the orders that the JSON API takes, and back."""

import re
from dataclasses import dataclass, field
from typing import Any, get_origin

from pydantic import BaseModel
from starlette.datastructures import ImmutableMultiDict

from t2s_project.errors import InputError, T2SError
from t2s_project.service.fields import FieldError, Model, validated, without_flags
from t2s_project.service.folder import NotFound, Outdated

Fields = ImmutableMultiDict[str, Any]

LABELS = {
    "query": "Subject",
    "language": "Language",
    "taxonomy": "Taxonomy",
    "ontology": "Ontologies",
    "seed": "Seed pages",
    "engine": "Search engines",
    "max_pages": "Page budget",
    "target": "Target",
    "delay": "Delay",
    "name": "Name",
    "contact": "Contact",
    "workers": "Workers",
    "scope": "Stay within",
    "exclude": "Skip addresses with",
    "region": "Regions",
    "strategy": "Strategy",
    "keep_going": "Go on after the harvest has dried up",
    "allow_private": "Follow links to private addresses",
    "threshold": "Cut-off",
    "keep_verdicts": "Let my earlier yeses and noes count, even for another subject",
    "forget_verdicts": "Withdraw my earlier yeses and noes",
    "afresh": "Bring back the senses and terms that I unticked earlier",
    "since": "Only what changed since",
    "chunks": "Cut into chunks of",
    "cluster": "Move to another cluster",
}
# What else than a new line may stand between a list's values.
_SEPARATORS = {"seed": r"[\s,;]+(?=https?://)", "scope": r"[\s,;]+", "engine": r"[\s,;]+"}
_COUNTS, _FRACTIONS = ("max_pages", "target", "workers", "chunks"), ("delay", "threshold")


@dataclass(frozen=True)
class Filled:
    """A form as it is shown: what it holds, and what is wrong with that."""

    values: Fields = field(default_factory=Fields)
    error: T2SError | None = None

    @classmethod
    def of(cls, order: BaseModel) -> "Filled":
        given = order.model_dump(exclude_defaults=True).items()
        lists = ((name, value if isinstance(value, list) else [value]) for name, value in given)
        return cls(Fields([(name, str(value)) for name, values in lists for value in values]))

    @property
    def status(self) -> int:
        return status_of(self.error) if self.error else 200

    @property
    def faulty(self) -> str:
        """The name of the field at fault, if one is."""
        return self.error.field if isinstance(self.error, FieldError) else ""

    @property
    def why(self) -> str:
        return in_labels(self.error.why if isinstance(self.error, FieldError) else str(self.error))

    def text(self, name: str) -> str:
        return "\n".join(map(str, self.values.getlist(name)))

    def touches(self, *names: str) -> bool:
        return self.faulty in names or any(map(self.text, names))


def status_of(error: Exception) -> int:
    kinds = {NotFound: 404, Outdated: 409, InputError: 400}
    return next((status for kind, status in kinds.items() if isinstance(error, kind)), 503)


def in_labels(message: str) -> str:
    """A command's message, with the form's labels in place of its options."""
    return without_flags(message, lambda name: f"“{LABELS.get(name, name)}”")


def read_form(model: type[Model], form: Fields) -> Model:
    """The model's own fields, less the empty ones. Raises FieldError."""
    values: dict[str, object] = {}
    for name, declared in model.model_fields.items():
        texts = [str(value).strip() for value in form.getlist(name)]
        if get_origin(declared.annotation) is list:
            values[name] = listed(form, name)
        elif texts and texts[-1]:
            values[name] = _number(name, texts[-1])
    return validated(model, values)


def listed(form: Fields, name: str) -> list[str]:
    """A list has one value a line.

    >>> listed(Fields({"engine": "mwmbl, yacy=http://a.org/?in=a,b\\r\\n\\r\\narxiv"}), "engine")
    ['mwmbl', 'yacy=http://a.org/?in=a,b', 'arxiv']
    """
    lines = [line for text in form.getlist(name) for line in str(text).splitlines()]
    if name in _SEPARATORS:
        lines = [part for line in lines for part in _split(name, line)]
    return list(filter(None, map(str.strip, lines)))


def _split(name: str, line: str) -> list[str]:
    # After an engine's equals sign, a comma belongs to its URL.
    head, sign, url = line.partition("=") if name == "engine" else (line, "", "")
    *first, last = re.split(_SEPARATORS[name], head.rstrip() if sign else head)
    return [*first, f"{last}{sign}{url}"]


def _number(name: str, text: str) -> str:
    """As people type it: 1,000 pages, and 0,5 seconds."""
    if name in _COUNTS and "." in text:
        raise FieldError(name, "give a whole number without a dot")
    if name in _COUNTS:
        return re.sub(r"(?<=\d)[,\s](?=\d{3}\b)", "", text)
    return re.sub(r"\A(\d+),(\d\d?)\Z", r"\1.\2", text) if name in _FRACTIONS else text
