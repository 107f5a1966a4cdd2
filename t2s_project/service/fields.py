"""Errors that name the field of an order, where the command line's name an option."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from t2s_project.config.options import field_of
from t2s_project.errors import InputError
from t2s_project.service.orders import CrawlOrder, RejudgeOrder

Model = TypeVar("Model", bound=BaseModel)

_FIELDS = {*CrawlOrder.model_fields, *RejudgeOrder.model_fields}
_PREAMBLE = re.compile(r"\A(Bad value for )?--[a-z-]+:? ")
_FLAG = re.compile(r"(?<![^\s(])--([a-z-]+)(?: (?:URL|N|NAME)\b(?!=))?")
_FAULTS = {
    "int_parsing": "give a whole number in digits, such as 200",
    "float_parsing": "give a number in digits, such as 0.5",
    "greater_than_equal": "give {ge:,.15g} or more",
    "less_than_equal": "give {le:,.15g} or less",
    "string_pattern_mismatch": "it holds a control character",
    "string_too_long": "it may have {max_length:,} characters",
    "too_long": "it may have {max_length:,} entries",
    "missing": "it is needed",
}


class FieldError(InputError):
    """`why` is a sentence that can stand beside the field."""

    def __init__(self, field: str, why: str) -> None:
        why = _PREAMBLE.sub("", why)
        why += "" if why.endswith((".", "?")) else "."
        self.field, self.why = field, f"{why[:1].upper()}{why[1:]}"
        super().__init__(f"Bad value for {field}: {why}")


@contextmanager
def blaming(field: str) -> Iterator[None]:
    """Whatever input is found wrong in the block is this field's."""
    try:
        yield
    except InputError as error:
        raise FieldError(field, str(error)) from None


def validated(model: type[Model], values: Mapping[str, object]) -> Model:
    """Raises FieldError."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise first_fault(error.errors()) from None


def first_fault(errors: Sequence[Mapping[str, Any]]) -> FieldError:
    """Of those that validation has found."""
    error = errors[0]
    field = next((part for part in reversed(error["loc"]) if isinstance(part, str)), "the request")
    if error["type"] in _FAULTS:
        return FieldError(field, _FAULTS[error["type"]].format(**error.get("ctx", {})))
    return FieldError(field, f"{error['msg'][0].lower()}{error['msg'][1:]}")


def without_flags(message: str, name_of: Callable[[str], str] = str) -> str:
    """A command's message, with fields in place of its options.

    >>> without_flags("Give --seed URL, or a higher --max-pages. See --help, and '--seed'.")
    "Give seed, or a higher max_pages. See --help, and '--seed'."
    """

    def named(flag: re.Match[str]) -> str:
        field = "name" if flag[1] == "crawl" else field_of(flag[1])
        return name_of(field) if field in _FIELDS else flag[0]

    return _FLAG.sub(named, re.sub(r"--engine (?=\w+=)", "", message))
