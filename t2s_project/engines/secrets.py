"""Passwords and tokens in engines' addresses and headers. They stay on the node that has them."""

import re
from collections.abc import Mapping
from typing import Any

HIDDEN = "***"
SECRET_NAME = re.compile(r"key|token|secret|passw|pwd|auth|sig|cookie|session", re.IGNORECASE)
_PUBLIC_NAME = re.compile(
    r"(?i)format|fmt|output|db|lang(?:uage)?|hl|locale|engines?|categor(?:y|ies)|safesearch|type|sort"
    r"|order|mode|resource|count|limit|size|rows|(?:per_?)?page|fields"
)
_RANDOM_STEP = re.compile(r"(?<=[^/]/)(?=[\w-]*\d)(?=[\w-]*[A-Za-z])[\w-]{20,}")
_PUBLIC_HEADERS = ("accept", "accept-language", "content-type", "user-agent", "referer")


def hidden_url(url: str) -> str:
    """Without its user and password, and any parameter or folder that could be a token.

    >>> hidden_url("omega=http://ann:pw@a.org/s?DB=default&key=abc&k=x7Tq9&P={searchTerms}")
    'omega=http://***@a.org/s?DB=default&key=***&k=***&P={searchTerms}'
    """
    address, mark, query = re.sub(r"(?<=://)[^/?]*@", f"{HIDDEN}@", url).partition("?")
    pairs = (pair.partition("=") for pair in query.split("&"))
    shown = [f"{name}{sign}{_hidden_value(name, value)}" for name, sign, value in pairs]
    return f"{_RANDOM_STEP.sub(HIDDEN, address)}{mark}{'&'.join(shown)}"


def hidden_description(entry: Any) -> Any:
    """An entry of T2S_CUSTOM_ENGINES, with the same hidden in its `url` and `headers`."""
    if not isinstance(entry, Mapping):
        return entry
    shown = dict(entry)
    if isinstance(url := entry.get("url"), str):
        shown["url"] = hidden_url(url)
    if isinstance(headers := entry.get("headers"), Mapping):
        shown["headers"] = {
            name: text if str(name).lower() in _PUBLIC_HEADERS or "{key}" in str(text) else HIDDEN
            for name, text in headers.items()
        }
    return shown


def _hidden_value(name: str, value: str) -> str:
    return value if _PUBLIC_NAME.fullmatch(name) or "{" in value or not value else HIDDEN
