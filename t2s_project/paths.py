"""Paths as users give them."""

import os
import re
from pathlib import Path

from platformdirs import user_cache_path

from t2s_project.errors import InputError

# A `Path` has made one slash of the two. fsspec chains its schemes with `::`.
_URI = re.compile(r"\s*((?:[a-z][\w+.-]+::?)+)/", re.IGNORECASE)
_PARAMETER = re.compile(r"%\(\w+\)\d*[sd]")


def bucket_and_key(given: str | os.PathLike[str]) -> tuple[str, str] | None:
    """Those of an s3:// URI; None for anything else. Raises InputError.

    >>> bucket_and_key("S3://corpus/a b/c"), bucket_and_key("s3://corpus"), bucket_and_key("s3")
    (('corpus', 'a b/c'), ('corpus', ''), None)
    """
    scheme, is_uri, rest = os.fspath(given).strip().partition("://")
    if not is_uri or scheme.lower() != "s3":
        return None
    bucket, _, key = rest.partition("/")
    if not re.fullmatch(r"[\w.-]{1,255}", bucket, re.ASCII) or _PARAMETER.search(key):
        raise InputError(
            "Give a place in S3 as s3://BUCKET/PREFIX, with no parameter. The keys go into "
            "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and another server into AWS_ENDPOINT_URL."
        )
    return bucket, key


def is_web_address(text: str) -> bool:
    return text.lower().startswith(("http://", "https://"))


def archive_source(given: str) -> str:
    """A URL as it is, and a path in full, so that other workers find it. Raises InputError."""
    if not (text := given.strip()):
        raise InputError("give a file, a folder or a URL.", "archive")
    if is_web_address(text) and "@" in text.split("/")[2]:
        raise InputError("all workers see the URL, so it may have no password.", "archive")
    if is_web_address(text) or bucket_and_key(text):
        return text
    if _URI.match(text):
        raise InputError("give a path, or an https:// or s3:// URL.", "archive")
    return os.path.abspath(os.path.expanduser(given))  # noqa: PTH100, PTH111


def local_path(given: str | os.PathLike[str]) -> Path:
    """With `~` expanded. Raises InputError for what would be taken for a file's name by mistake.

    >>> local_path("runs/03:00").name
    '03:00'
    """
    text = os.fspath(given)
    if uri := _URI.match(text):  # the rest may hold a password
        raise InputError(
            f"{uri[1]}//… is a URI. Give a local path, or for a folder of feeds one in S3. "
            "Copy to or from other places with a tool such as rclone."
        )
    if parameter := _PARAMETER.search(text):
        raise InputError(
            f"{parameter[0]} is not filled in in {text}. Give a plain path: in a folder of feeds, "
            "each cluster gets its own file."
        )
    return Path(os.path.expanduser(text))  # noqa: PTH111 (Path's raises for `~nobody-known`)


def cache_folder() -> Path:
    """$T2S_CACHE_DIR, else the platform's."""
    return local_path(os.environ.get("T2S_CACHE_DIR") or user_cache_path("t2s"))
