"""Copies by containment: an excerpt of one page, and a compilation of several.

The hashes of their paragraphs name the candidates. Only a page that states nothing beyond them,
sentence by sentence, is a copy.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Set
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from t2s_project.page.statements import Wording
from t2s_project.page.translations import address_of, is_above
from t2s_project.page.urls import split_version
from t2s_project.scoring.arrays import leading
from t2s_project.store.copies import Source
from t2s_project.store.model import Page
from t2s_project.store.store import Store

_MOST = 0.8  # of a page's paragraphs
_MOST_HOLDERS = 12  # of one paragraph
_MOST_USUAL = 50  # pages; a paragraph on more says nothing of which are concerned
_MOST_WHOLES = 3
_MOST_SKIPPED = 3  # statements, such as a caption
_LEAST_PIECE = 0.2  # of the whole's paragraphs, unless it is the opening
_NUMBERING = re.compile(r"^(?:(?:chapter|part|section|appendix) \w+ |\d[\d.]* )")


class Containment:
    """Among some pages, each with the packed hashes of its paragraphs."""

    def __init__(self, store: Store, paragraphs: Mapping[int, bytes]) -> None:
        self._store, self._packed = store, paragraphs
        self._sizes = {page: len(packed) // 4 for page, packed in paragraphs.items()}
        self._page = lru_cache(maxsize=1000)(store.page)
        self._read = lru_cache(maxsize=200)(
            lambda n: Wording.of(self._page(n).title, store.text(n))
        )

    def copies(self, changed: Set[int], answered: Set[str]) -> Iterator[tuple[int, Source]]:
        """Those that are among the changed pages, or share text with one.

        None is a page that the user has `answered` for: the answer would pass to another text.
        """
        sizes, found = self._sizes, set[int]()
        for page, shared in self._covered(changed):
            others = sorted(shared.keys() - found - {page}, key=lambda n: self._page(n).url)
            size = sizes[page]
            parts = [n for n in others if _MOST * sizes[n] <= shared[n] and sizes[n] < size]
            wholes = [n for n in others if _MOST * size <= shared[n] and sizes[n] > size]
            if sum(map(shared.__getitem__, parts)) < _MOST * size or not self._joins(page, parts):
                wholes = sorted(wholes, key=sizes.__getitem__)[:_MOST_WHOLES]
                parts = [n for n in wholes if self._is_excerpt(page, n)][:1]
            if parts and self._page(page).url not in answered:
                found.add(page)
                yield page, Source("contained", self._page(parts[0]).url, tuple(parts))

    def _covered(self, changed: Set[int]) -> Iterator[tuple[int, Counter[int]]]:
        """The longest first: pages whose paragraphs are in others, and how many each other has."""
        sizes = self._sizes
        hashes = np.frombuffer(b"".join(self._packed.values()), "<u4")
        owners = np.repeat(np.fromiter(sizes, int), np.fromiter(sizes.values(), int))
        slots = hashes % max(len(hashes), 1)  # a hash table, since sorting would cost most
        is_changed = np.isin(owners, [page for page in sizes if page in changed])
        is_rare = np.bincount(slots)[slots] <= _MOST_USUAL
        concerned = np.unique(owners[is_changed | (is_rare & _shares(slots, is_changed))])
        is_near = _shares(slots, np.isin(owners, concerned))
        hashes, owners = hashes[is_near], owners[is_near]
        _, groups, counts = np.unique(hashes, return_inverse=True, return_counts=True)
        shared = np.flatnonzero(counts[groups] > 1)
        holders: dict[int, list[int]] = {}
        for at in shared[leading(groups[shared], -owners[shared], _MOST_HOLDERS)].tolist():
            holders.setdefault(int(hashes[at]), []).append(int(owners[at]))
        tally = Counter(owners[shared].tolist())
        for page in sorted(concerned.tolist(), key=lambda n: (-sizes[n], n)):
            if tally[page] >= _MOST * sizes[page]:
                own = np.frombuffer(self._packed[page], "<u4").tolist()
                others = Counter(other for each in own for other in holders.get(each, ()))
                if page in changed or not changed.isdisjoint(others):
                    yield page, others

    def _joins(self, page: int, parts: list[int]) -> bool:
        """Whether it only puts pages on several subjects together, under their own headings."""
        if len({self._page(part).title for part in parts}) < 2:
            return False
        own, wordings = self._read(page), list(map(self._read, parts))
        if len({each.statements[0] for each in wordings if each.statements}) < 2:
            return False  # the pages of one article, which is better whole
        known = {statement for each in wordings for statement in each.statements}
        titles = "\n".join(f" {each.title} " for each in (own, *wordings))
        rest = (_NUMBERING.sub("", each) for each in own.statements if each not in known)
        return all(each in known or f" {each} " in titles for each in rest)

    def _is_excerpt(self, part: int, whole: int) -> bool:
        """Whether it names the whole as canonical, or is a piece of it under the same heading.

        One entry of a long list is no excerpt: it may be on topic where the list is not.
        """
        page, other = self._page(part), self._page(whole)
        if page.canonical == other.url:
            return self._read(part).is_in(self._read(whole))
        share = self._sizes[part] / self._sizes[whole]
        if share > _MOST or _wins(page, other):
            return False
        own, longer = self._read(part), self._read(whole)
        said, length = longer.statements, len(own.statements) + _MOST_SKIPPED
        is_headed_alike = own.subject == longer.subject and own.statements[:1] == said[:1]
        ends = (n + 1 for n, each in enumerate(said) if [each] == own.statements[-1:])
        return (is_headed_alike or own.title == longer.title) and any(
            own.is_in(longer._replace(statements=said[max(end - length, 0) : end]))
            for end in ends
            if end <= length or share >= _LEAST_PIECE
        )


def _shares(slots: NDArray[np.uint32], chosen: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Which entries are in the slot of a chosen one."""
    table = np.zeros(len(slots), bool)
    table[slots[chosen]] = True
    return table[slots]


def _wins(page: Page, other: Page) -> bool:
    """Whether the longer page is an old version of this one, or a front page that shows it."""
    (document, age), (other_document, other_age) = map(split_version, (page.url, other.url))
    is_newer = document == other_document and age < other_age
    folder = address_of(other.url, "")
    is_shown = is_above(folder, address_of(page.url, "")) and other.url.endswith("/")
    return is_newer or is_shown or other.canonical == page.url
