"""The sections that a site itself has made of some pages: its folders and its chapters."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np

from t2s_project.clusters.batch import PageFeatures
from t2s_project.page.urls import folders_of
from t2s_project.scoring.filing.features import TERM
from t2s_project.text.terms import term_key

WITHIN = 0.6  # of a section's pages must lie in a class, or it says nothing of that class's
TERMS_FOR_LINK = 30  # at most, on a page that lists others
CHAINED = 0.6  # of the pages in a table of contents lead to the next one
FIRST_LINKS = 4  # the way up is among them
LEAST_LISTED = 4

_INDEX = re.compile(r"(?<=/)(?:(?:index|default)\.\w+)?$")
_BETWEEN_WORDS = re.compile(r"[-_+ ]+")
# In the names of folders and titles that a site's software makes.
PLUMBING = frozenset(
    """page pages tag tags category categories author node content html view file files sites
    default main home index wiki web static item items entry post posts detail details
    contents topic topics sitemap""".split()
)


class Section(NamedTuple):
    url: str  # of the folder, or of the page that heads the chapter
    head: int | None  # that page, or the folder's index
    rows: list[int]
    words: str = ""  # those of the folder's name


class Sections:
    """Among the pages of a sample, by their rows."""

    def __init__(self, pages: Sequence[PageFeatures]) -> None:
        self._pages = pages
        self._rows = {term_key(page.url): row for row, page in enumerate(pages)}
        self._indexes = {_INDEX.sub("", page.url).rstrip("/"): n for n, page in enumerate(pages)}
        self._folders = [folders_of(f"{page.url.partition('?')[0]}/")[1:] for page in pages]
        own = zip(pages, self._folders, strict=True)
        self._sizes = Counter((url, page.verdict.on_topic) for page, urls in own for url in urls)
        self._links = cache(self._find_links)

    def among(self, rows: Sequence[int], least: int) -> Iterator[Section]:
        """Those that hold at least so many of these pages, and few others with their verdict."""
        folders, chapters = defaultdict(list), defaultdict(list)
        for row in rows:
            for folder in self._folders[row]:
                folders[folder].append(row)
            for head in self._heads.get(row, ()):
                chapters[head].append(row)
        on_topic = self._pages[rows[0]].verdict.on_topic
        for folder, inside in folders.items():
            if len(inside) >= max(least, WITHIN * self._sizes[folder, on_topic]):
                words = _BETWEEN_WORDS.sub(" ", unquote(folder.split("/")[-2])).strip()
                if words and PLUMBING.isdisjoint(words.lower().split()):
                    yield Section(folder, self._indexes.get(folder.rstrip("/")), inside, words)
        for head, inside in sorted(chapters.items()):
            url = self._pages[head].url
            if len(inside) >= max(least, WITHIN * self._sizes[url, on_topic]):
                yield Section(url, head, inside)

    @cached_property
    def _heads(self) -> dict[int, list[int]]:
        """Those of the chapters that each page is in."""
        heads = defaultdict(list)
        for head, page in enumerate(self._pages):
            length = np.frombuffer(page.own.terms, TERM)["count"].sum()
            if length <= TERMS_FOR_LINK * len(page.outlinks) and not _INDEX.search(page.url):
                listed = self._chained(head) | self._linking_up(head)
                for row in (head, *listed) if len(listed) >= LEAST_LISTED else ():
                    heads[row].append(head)
                    self._sizes[page.url, self._pages[row].verdict.on_topic] += 1
        return heads

    def _chained(self, head: int) -> set[int]:
        """A table of contents: each page leads to the next, but not past it as in a menu."""
        listed = list(map(self._rows.get, self._pages[head].outlinks.tolist()))
        pairs, chained = 0, []
        triples = zip(listed, listed[1:], [*listed[2:], None], strict=False)
        for place, (one, other, third) in enumerate(triples, 1):
            if one is None or other is None:
                continue
            # The first links may be "Prev", "Up" and "Home", each of which leads to the next too.
            if place < FIRST_LINKS and self._leads_up(one, other):
                continue
            pairs += 1
            if other in self._links(one) and third not in self._links(one):
                chained.append((one, other))
        return {row for pair in chained for row in pair if len(chained) >= CHAINED * pairs}

    def _leads_up(self, one: int, other: int) -> bool:
        """The other is among its first links, and lists many more pages."""
        links, page = self._pages[one].outlinks, self._pages[other]
        is_list = len(page.outlinks) >= max(2 * len(links), LEAST_LISTED)
        return is_list and term_key(page.url) in links[:FIRST_LINKS].tolist()

    def _linking_up(self, head: int) -> set[int]:
        """Its pages, if most of them begin with a link to it and few list as many as it does."""
        key, links = term_key(self._pages[head].url), self._links(head)
        found = {
            row
            for row in links
            if 2 * len(self._links(row)) <= len(links)
            and key in self._pages[row].outlinks[:FIRST_LINKS].tolist()
        }
        return found if len(found) >= CHAINED * len(links) else set()

    def _find_links(self, row: int) -> set[int]:
        keys = self._rows.keys() & self._pages[row].outlinks.tolist()
        return set(map(self._rows.__getitem__, keys)) - {row}
