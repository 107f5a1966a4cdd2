"""Near-duplicate detection by MinHash bands. It follows from the present texts, not history."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from t2s_project.page.statements import plain, statements
from t2s_project.page.urls import split_version
from t2s_project.scoring.arrays import leading
from t2s_project.store.model import Page
from t2s_project.store.results import Results
from t2s_project.store.store import Store
from t2s_project.text.fingerprints import Fingerprint, is_near

_MOST_COMPARED = 4  # originals of one band. A copy with just the same statements is always found.
_MOST_EARLIER = 32  # pages of one band that are read again for a new one
_VERSION_LABEL = re.compile(r"(?im)\b(?:version:? |release:? |v)\d+(?:\.\d+)*\W*$")
_DOTTED = re.compile(r"\bv?\d+(?:\.\d+)+|\bv\d+")
_TITLE_PARTS = re.compile(r" [-|–—·] |: ")


class _Wording(NamedTuple):
    title: str
    subject: set[str]  # the words of the title's first part, and its figures
    opening: set[str]  # the words of the title and the first statements
    statements: list[str]

    @property
    def key(self) -> int:
        """The title counts unless it holds the first statement."""
        is_headed = self.statements and self.statements[0] in self.title
        return hash(" ".join(["" if is_headed else self.title, *self.statements]))

    def repeats(self, other: "_Wording") -> bool:
        """Whether the other states all of this. A heading may be there only in its title."""
        if not (self.subject <= other.opening or other.subject <= self.opening):
            return False
        headings = [each for each in self.statements[:2] if f" {each} " not in f" {other.title} "]
        remaining = iter(other.statements)
        return all(statement in remaining for statement in (*headings, *self.statements[2:]))


def mark_duplicates(store: Store, crawl: str) -> list[tuple[Page, str]]:
    """Each copy with its original's URL, among the pages that a new or changed one may concern."""
    marked, present = store.duplicates(crawl), store.ids_by_url(crawl)
    groups = {page: present.get(url, page) for page, url in marked.items()}  # the original's id
    changed = Results(store, crawl).unfiled() | {n for n, first in groups.items() if n == first}
    alike = _candidates(store, crawl, changed)
    touched = {*changed, *alike}  # one that is now a copy may have been an original
    for _ in range(2):  # a worker may have named a copy as the original
        touched |= {groups.get(page, page) for page in touched}
    old = {page: url for page, url in marked.items() if groups[page] in touched}
    # Short copies may share no band.
    ids = {*alike, *old, *map(groups.__getitem__, old)}
    originals = _Originals(store)
    found = ((page, originals.find(page)) for page in _best_first(list(map(store.page, ids))))
    copies = [(page, original) for page, original in found if original]
    new = {page.id: original for page, original in copies}
    store.mark_duplicates(crawl, ((n, new.get(n)) for n in old | new if old.get(n) != new.get(n)))
    return copies


def surviving_copies(store: Store, crawl: str, gone: list[int]) -> Iterator[tuple[int, str]]:
    """Those of these gone pages that have a copy among the others, each with its URL."""
    wanted = {band for page in gone for band in store.fingerprint(page).bands}
    alike = [
        page
        for page, packed in (store.bands(crawl) if wanted else ())
        if not wanted.isdisjoint(Fingerprint.unpacked(b"", packed).bands)
    ]
    left, lost = (_best_first(list(map(store.page, ids))) for ids in (alike, gone))
    urls = {page.url for page in left}
    for pages in ([*left, *lost], [*lost, *left]):  # either may have a line more
        originals = _Originals(store)
        found = {page.url: originals.find(page) for page in pages}
        copies = {original: url for url, original in reversed(found.items()) if url in urls}
        for page in lost:
            if url := found[page.url] if found[page.url] in urls else copies.get(page.url):
                yield page.id, url


def _best_first(pages: list[Page]) -> list[Page]:
    """The URL that pages name as canonical, or the shortest; but of its versions, the newest."""
    named = {page.canonical for page in pages if page.canonical and page.canonical != page.url}
    named_documents = {split_version(url)[0] for url in named}

    def rank(page: Page) -> tuple[object, ...]:
        document, age = split_version(page.url)
        number = age if age[:1] == (0,) else ()  # among names, such as "stable", the site chooses
        within = number, page.url not in named, age, page.url
        return document not in named_documents, len(document), document, within

    return sorted(pages, key=rank)


class _Originals:
    """Takes pages in turn. A copy is near an original, and states nothing that this does not."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._same: dict[bytes | int, str] = {}  # by digest, and by the hash of a reading
        self._alike: dict[bytes, list[tuple[Page, bytes]]] = defaultdict(list)  # by band
        self._pages: dict[int, Page] = {}
        self._read = lru_cache(maxsize=200)(self._reading)

    def find(self, page: Page) -> str | None:
        """The URL of its original. An original is noted for later pages to find."""
        mark = self._store.fingerprint(page.id)
        if not mark.bands:
            return None
        if original := self._same.get(mark.digest):
            return original
        self._pages[page.id] = page
        reading = self._read(page.id)
        key = reading.key
        alike = {p.id: (p, sketch) for band in mark.bands for p, sketch in self._alike[band]}
        near = (
            other.url
            for other, sketch in alike.values()
            if reading.repeats(self._read(other.id)) and is_near(mark.sketch, sketch)
        )
        original = self._same.get(key) or next(near, None)
        self._same[mark.digest] = self._same[key] = original or page.url
        for band in () if original else mark.bands:
            if len(self._alike[band]) < _MOST_COMPARED:
                self._alike[band].append((page, mark.sketch))
        return original

    def _reading(self, page_id: int) -> _Wording:
        page = self._pages[page_id]
        title, text = page.title, self._store.text(page_id)
        if split_version(page.url)[1]:
            title, text = _DOTTED.sub("", title), _VERSION_LABEL.sub("", text)
        said = statements(text)
        subject = plain(" ".join([_TITLE_PARTS.split(title)[0], *re.findall(r"\d+", title)]))
        opening = " ".join([plain(title), *re.findall(r"\d+", title), *said[:2]])
        return _Wording(plain(title), {*subject.split()}, {*opening.split()}, said)


def _candidates(store: Store, crawl: str, changed: set[int]) -> list[int]:
    """The changed pages that share a band with another, and the first few others that have it."""
    ids, packed = [], bytearray()
    for page, own in store.bands(crawl) if changed else ():
        ids.append(page)
        packed += own
    if not ids:
        return []
    _, bands, counts = np.unique(
        np.frombuffer(packed, np.uint64), return_inverse=True, return_counts=True
    )
    owners = np.repeat(ids, len(bands) // len(ids))
    is_changed = np.isin(owners, list(changed))
    is_shared = (counts[bands] > 1) & np.isin(bands, bands[is_changed])
    others = np.flatnonzero(is_shared & ~is_changed)
    others = others[leading(bands[others], -owners[others], _MOST_EARLIER)]
    return list({*owners[is_shared & is_changed].tolist(), *owners[others].tolist()})
