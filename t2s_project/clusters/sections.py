"""The pages that head a group in its own site: a chapter's page, or a folder's index."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from statistics import median

from t2s_project.clusters.batch import PageFeatures
from t2s_project.page.urls import folders_of
from t2s_project.scoring.filing.arrays import term_key

MOST_HEADS = 2
LEAST_PAGES = 4
STANDS_OUT = 2  # a head is linked with this many times more of the group than its usual page is
OWN = 3  # and this many times more often with the group's pages than with others
MOST_LINKS = 120  # a page with more is the index of a whole site

_INDEX = re.compile(r"(?<=/)(?:(?:index|default)\.\w+)?$")


class Sections:
    """For the pages of a sample, by their rows."""

    def __init__(self, pages: Sequence[PageFeatures]) -> None:
        self._pages = pages
        self._rows = {term_key(page.url): row for row, page in enumerate(pages)}
        indexes = ((_INDEX.search(page.url), row) for row, page in enumerate(pages))
        self._indexes = {found.string[: found.start()]: row for found, row in indexes if found}
        self._links = lru_cache(1000)(lambda row: set(pages[row].links.keys.tolist()))
        self.of = cache(self._of)

    def heads(self, group: Sequence[int], others: Sequence[int]) -> set[int]:
        """In an encyclopedia all of a group link to each other, and none stands out."""
        inside, outside = (Counter(h for r in rows for h in self.of(r)) for rows in (group, others))
        least = max(LEAST_PAGES, STANDS_OUT * median(inside[row] for row in group))
        fitting = (
            head
            for head, count in inside.items()
            if count >= least and count * len(others) >= OWN * outside[head] * len(group)
            if len(self._pages[head].links.keys) <= MOST_LINKS or head in self._indexes.values()
        )
        return set(sorted(fitting, key=lambda head: (-inside[head], head))[:MOST_HEADS])

    def _of(self, row: int) -> set[int]:
        """The page, the index pages of its folders, and the pages that it links to and from."""
        indexes = map(self._indexes.get, folders_of(self._pages[row].url))
        return {row, *self._linked(row), *(index for index in indexes if index is not None)}

    def _linked(self, row: int) -> Iterator[int]:
        own = term_key(self._pages[row].url)
        linked = map(self._rows.__getitem__, self._rows.keys() & self._links(row))
        return (other for other in linked if own in self._links(other))
