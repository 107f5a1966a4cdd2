"""Paths as users give them."""

import os
import re
from pathlib import Path

from t2s_project.errors import InputError

# A `Path` has made one slash of the two. fsspec chains its schemes with `::`.
_URI = re.compile(r"\s*((?:[a-z][\w+.-]+::?)+)/", re.IGNORECASE)
_PARAMETER = re.compile(r"%\(\w+\)\d*[sd]")


def local_path(given: str | os.PathLike[str]) -> Path:
    """With `~` expanded. Raises InputError for what would be taken for a file's name by mistake.

    >>> local_path("runs/03:00").name
    '03:00'
    """
    text = os.fspath(given)
    if uri := _URI.match(text):  # the rest may hold a password
        raise InputError(
            f"{uri[1]}//… is a URI, and T2S reads and writes local files only. Give a local path, "
            "and copy to or from there with a tool such as rclone."
        )
    if parameter := _PARAMETER.search(text):
        raise InputError(
            f"{parameter[0]} is not filled in in {text}. Give a plain path: in a folder of feeds, "
            "each cluster gets its own file."
        )
    return Path(os.path.expanduser(text))  # noqa: PTH111 (Path's raises for `~nobody-known`)
