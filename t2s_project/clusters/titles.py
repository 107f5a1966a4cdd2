"""Pages' titles without their numbering and the names of their sites."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

FEW_TITLES = 4  # a part that so many titles have may be a site's name
LONGEST_TITLE = 300

_SEPARATOR = re.compile(r"\s[-–—|@/·»:]+\s|:\s|\s(?=\()")
_NUMBERING = re.compile(
    r"^(?:第\s?\d+\s?章|(?:[^\W\d]+\s)?(?:\d+|[A-Z]|[IVX]+)(?:\.\d+)*\.|[\d.]+)\s"
)


class Title(NamedTuple):
    own: list[str]
    site: list[str]


class Titles:
    """Learns from all the titles which of their parts recur."""

    def __init__(self, titles: Iterable[str]) -> None:
        self._counts = Counter(part for title in titles for part in set(_parts(title)))

    def read(self, title: str) -> Title:
        """
        >>> Titles(f"{n}. Topic {n} — Acme" for n in range(5)).read("Chapter 2. Owls — Acme")
        Title(own=['Owls'], site=['Acme'])
        """
        parts = _parts(title)
        counts = [self._counts[part] for part in parts]
        bar = max(FEW_TITLES, max(counts, default=0) / 2, min(counts, default=0) + 1)
        own = [part for part in parts if self._counts[part] < bar]
        return Title(own, [part for part in parts if part not in own])


def _parts(title: str) -> list[str]:
    parts = _SEPARATOR.split(_NUMBERING.sub("", " ".join(title[:LONGEST_TITLE].split())))
    return [part for part in parts if part]
