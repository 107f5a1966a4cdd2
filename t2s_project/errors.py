"""Errors whose message is written for the user."""

from collections.abc import Iterator
from contextlib import contextmanager


class T2SError(Exception):
    """The job failed. The command prints the message, with no traceback."""

    exit_status = 1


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
