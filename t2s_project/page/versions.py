"""The version of a document that its URL names."""

import math
import re

_NAMES = {  # from the oldest up; all are newer than any number
    name: rank
    for rank, names in enumerate(["master main devel dev nightly", "stable current", "latest"], 1)
    for name in names.split()
}
_NAMED = "|".join(_NAMES)
_NUMBER = r"\d{1,9}(?:\.(?:\d{1,9}|x)){0,4}(?:[-.]?(?:a|b|rc|alpha|beta|pre|dev)\d{0,9})?"
_VERSION = re.compile(
    rf"[?&](?:v|ver|version|rev|revision|release)=(v?{_NUMBER}|{_NAMED})(?=&|$)"
    rf"|(?<!/)/({_NAMED}|v{_NUMBER}|(?:(?<=docs/)|(?<=doc/)|(?<=manual/)|(?=\d+\.)){_NUMBER})(?=/|$)"
    rf"|(?:(?<=/version)[-_]?|[-_](?=v|\d+\.[\dx]))(v?{_NUMBER})(?=/|$|\.[a-z]+$)",
    re.I,
)

Age = tuple[float, ...]


def split_version(url: str) -> tuple[str, Age]:
    """The URL without its version, and a key that sorts the newest first; () if it names none.

    >>> sorted(["/1.9/a", "/latest/a", "/1.10/a", "/1.10rc1/a"], key=split_version)
    ['/latest/a', '/1.10/a', '/1.10rc1/a', '/1.9/a']
    """
    age: list[float] = []

    def noted(found: re.Match[str]) -> str:
        age.extend(_age(next(filter(None, found.groups())).lower()))
        return "?" * found[0].startswith("?")

    return _VERSION.sub(noted, url).replace("?&", "?").removesuffix("?"), tuple(age)


def _age(version: str) -> Age:
    if version in _NAMES:
        return (-_NAMES[version],)
    number, early = re.split(r"(?=[-.]?[a-w])|$", version.removeprefix("v"), maxsplit=1)
    parts = [-math.inf if part == "x" else -int(part) for part in number.split(".")]
    return (0, *parts, *[0] * (5 - len(parts)), bool(early))
