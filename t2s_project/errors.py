"""Errors whose message is written for the user."""


class T2SError(Exception):
    """The job failed. The command prints the message, with no traceback."""

    exit_status = 1


class InputError(T2SError):
    """An option or a file is wrong."""

    exit_status = 2
