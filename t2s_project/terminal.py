"""Text for people: counts in words, and text from the web that cannot drive a terminal."""

import re
from collections.abc import Callable, Mapping

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: str, replacement: str | Callable[[re.Match[str]], str] = "\ufffd") -> str:
    r"""The text without escape sequences or direction overrides; tabs and newlines stay.

    >>> plain("a\x1b[2Jb", "?")
    'a?[2Jb'
    """
    return _CONTROLS.sub(replacement, text)


def with_reasons(reasons: Mapping[str, str], most: int = 5) -> str:
    """In one line.

    >>> with_reasons({"a": "HTTP 404", "b": "HTTP 403", "c": "HTTP 410"}, most=2)
    'a: HTTP 404; b: HTTP 403; and 1 more'
    """
    named = [f"{name}: {why}" for name, why in reasons.items()]
    return "; ".join(named[:most] + [f"and {len(named) - most:,} more"] * (len(named) > most))


def some(count: int, noun: str) -> str:
    """A count with its noun.

    >>> some(1, "page"), some(1200, "page")
    ('1 page', '1,200 pages')
    """
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def size_of(count: float) -> str:
    """Bytes in the unit that suits them.

    >>> size_of(999), size_of(1_250_000), size_of(9e13)
    ('999 bytes', '1.2 MB', '90.0 TB')
    """
    for power, unit in ((4, "TB"), (3, "GB"), (2, "MB"), (1, "kB")):
        if count >= 1000**power:
            return f"{count / 1000**power:,.1f} {unit}"
    return some(int(count), "byte")
