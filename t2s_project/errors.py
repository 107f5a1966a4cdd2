"""Errors whose message is written for the user."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Self


class Advice(str):
    """A message that names options. As a string it has their flags; `worded` gives other names.

    A keyword is an option's field, or `cli_only` for words that only the commands print.
    """

    parts: tuple[str, tuple[str, ...], dict[str, str]]

    def __new__(cls, template: str, *texts: str, **flags: str) -> Self:
        advice = super().__new__(cls, template.format(*texts, **flags))
        advice.parts = template, texts, flags
        return advice


def worded(message: str, name_of: Callable[[str], str] = str) -> str:
    """The message with a program's or a form's names for the options. Its other text stays.

    >>> advice = Advice("{} is gone. Give {seed}.", "--seed{}", seed="--seed URL")
    >>> advice, worded(advice)
    ('--seed{} is gone. Give --seed URL.', '--seed{} is gone. Give seed.')
    """
    if not isinstance(message, Advice):
        return message
    template, texts, flags = message.parts
    names = {field: name_of(field) for field in flags} | {"cli_only": ""}
    return template.format(*(worded(text, name_of) for text in texts), **names)


class T2SError(Exception):
    """The job failed. The command prints the message, with no traceback."""

    exit_status = 1


class Shortfall(T2SError):
    """A run has done all that it can, and that is too little. Running it again gains nothing."""


class InputError(T2SError):
    """An option or a file is wrong. `why` can stand beside the `field` of a form."""

    exit_status = 2

    def __init__(self, why: str, field: str = "") -> None:
        super().__init__(f"Bad value for --{field.replace('_', '-')}: {why}" if field else why)
        self.why, self.field = why, field


class NotFound(InputError):
    """The address names nothing."""


class Outdated(InputError):
    """The request was made for a state that has since changed."""


@contextmanager
def blaming(field: str) -> Iterator[None]:
    """Whatever input is found wrong in the block is this field's. The message stays as it is."""
    try:
        yield
    except InputError as error:
        error.field = field
        raise
