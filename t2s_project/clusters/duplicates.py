"""Which stored pages are copies. It follows from their present texts, not from their history."""

from itertools import islice

import numpy as np

from t2s_project.page.document import Document
from t2s_project.page.duplicates import DuplicateIndex, Fingerprint, fingerprint
from t2s_project.store.model import Page
from t2s_project.store.store import Store

_BATCH = 1000


def mark_duplicates(store: Store, crawl: str) -> list[tuple[Page, str]]:
    """Each copy with its original's URL: the one that pages name as canonical, or the shortest."""
    _add_missing_fingerprints(store, crawl)
    pages = list(map(store.page, _candidates(store, crawl)))
    named = {page.canonical for page in pages if page.canonical != page.url}
    pages.sort(key=lambda page: (page.url not in named, len(page.url), page.url))
    index = DuplicateIndex()
    found = ((page, index.find_original(page.url, store.fingerprint(page.id))) for page in pages)
    copies = [(page, original) for page, original in found if original]
    old, new = store.duplicates(crawl), {page.id: original for page, original in copies}
    store.mark_duplicates(crawl, ((n, new.get(n)) for n in old | new if old.get(n) != new.get(n)))
    return copies


def _candidates(store: Store, crawl: str) -> list[int]:
    """The pages that share a band with another."""
    ids, packed = [], bytearray()
    for page, bands in store.bands(crawl):
        ids.append(page)
        packed += bands
    if not ids:
        return []
    _, places, counts = np.unique(
        np.frombuffer(packed, np.uint64), return_inverse=True, return_counts=True
    )
    is_shared = (counts[places] > 1).reshape(len(ids), -1).any(axis=1)
    return [ids[row] for row in np.flatnonzero(is_shared)]


def _add_missing_fingerprints(store: Store, crawl: str) -> None:
    """For the pages that were stored in format 1."""

    def computed(page: Page) -> Fingerprint:
        return fingerprint(Document(url=page.url, title=page.title, text=store.text(page.id)))

    pages = map(store.page, store.without_fingerprint(crawl))
    while batch := [(page.id, computed(page).packed) for page in islice(pages, _BATCH)]:
        store.add_fingerprints(batch)
