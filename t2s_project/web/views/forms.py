"""From a form's fields to the orders that the JSON API takes."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar, get_origin

from pydantic import BaseModel, ValidationError
from starlette.datastructures import ImmutableMultiDict

from t2s_project.errors import InputError

Model = TypeVar("Model", bound=BaseModel)


def read_form(model: type[Model], form: ImmutableMultiDict[str, Any]) -> Model:
    """The model's own fields, less the empty ones. A list has one value a line."""
    values: dict[str, object] = {}
    for name, field in model.model_fields.items():
        texts = [str(value).strip() for value in form.getlist(name)]
        if get_origin(field.annotation) is list:
            lines = (line.strip() for text in texts for line in text.splitlines())
            values[name] = list(filter(None, lines))
        elif texts and texts[-1]:
            values[name] = texts[-1]
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise InputError(complaint(error.errors())) from None


def complaint(errors: Sequence[Mapping[str, Any]]) -> str:
    """The first fault that validation found, in a sentence."""
    error = errors[0]
    name = next((part for part in reversed(error["loc"]) if isinstance(part, str)), "the request")
    is_pattern = error["type"] == "string_pattern_mismatch"
    why = "It holds a control character" if is_pattern else error["msg"]
    return f"Bad value for {name.replace('_', ' ')}: {why[0].lower()}{why[1:]}."
