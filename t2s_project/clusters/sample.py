"""A crawl's stored pages in an order that owes nothing to how they arrived."""

from collections.abc import Iterator
from functools import partial
from hashlib import blake2b
from heapq import nsmallest
from itertools import chain

from t2s_project.clusters.duplicates import mark_duplicates, surviving_copies
from t2s_project.store.answers import ModelAnswers
from t2s_project.store.model import Analysis, Correction, merged
from t2s_project.store.store import Store
from t2s_project.store.successors import pass_on_corrections

SEEDS = 50
SAMPLE = 5000  # pages that are learned from; the rest are only filed


def lot(url: str) -> bytes:
    """A page's place in a draw."""
    return blake2b(url.encode(errors="replace"), digest_size=8).digest()


class CorpusSample:
    """Splits the originals into a sample and the rest. Copies are filed as their original is."""

    def __init__(self, store: Store, crawl: str) -> None:
        self._store, self.crawl = store, crawl
        self.copies: dict[str, list[tuple[int, str]]] = {}  # id and URL, by the original's URL
        self.originals: dict[str, str] = {}  # by a copy's URL
        for page, original in mark_duplicates(store, crawl):
            self.originals[page.url] = original
            self.copies.setdefault(original, []).append((page.id, page.url))
        pass_on_corrections(store, crawl, partial(surviving_copies, store, crawl))
        with store.snapshot():
            self._own_corrections = {c.url: c for c in store.corrections(crawl)}
            self.examples = store.class_examples(crawl)
        self._models_verdicts = ModelAnswers(store, crawl).verdicts()
        self.urls: list[str] = []  # of the originals
        self.seeds: list[Analysis] = []
        chosen = nsmallest(SAMPLE, map(self._noted, self._originals()), key=self._lot)
        self.sample = sorted(chosen, key=lambda page: page.url)
        self._sampled = {page.url for page in chosen}

    def rest(self) -> Iterator[Analysis]:
        pages = self._originals() if len(self._sampled) == SAMPLE else ()
        return (page for page in pages if page.url not in self._sampled)

    def pages(self) -> Iterator[Analysis]:
        return chain(self.sample, self.rest())

    def correction(self, url: str) -> Correction:
        """What the user said of the page, or else of another copy of it; or else a model."""
        original = self.originals.get(url, url)
        urls = [url, original, *(copy for _, copy in self.copies.get(original, ()))]
        said = [self._own_corrections[url] for url in urls if url in self._own_corrections]
        return merged(
            url, [*said, *(Correction(u, None, self._models_verdicts.get(u)) for u in urls)]
        )

    def pinned(self) -> set[tuple[str, ...]]:
        """The clusters that the user has put pages in, and those above them."""
        paths = filter(None, (said.path for said in self._own_corrections.values()))
        return {path[:depth] for path in paths for depth in range(1, len(path) + 1)}

    def corrected_since(self) -> set[int]:
        """The pages on which the user has changed their word since this sample was drawn."""
        changed = set(self._store.corrections(self.crawl)) ^ set(self._own_corrections.values())
        pages = filter(None, (self._store.find(self.crawl, said.url) for said in changed))
        return {copy.id for page in pages for copy in self._store.with_copies(page)}

    def _originals(self) -> Iterator[Analysis]:
        return (p for p in self._store.analyses(self.crawl) if p.url not in self.originals)

    def _noted(self, page: Analysis) -> Analysis:
        self.urls.append(page.url)
        if page.depth == 0:
            self.seeds = nsmallest(SEEDS, [*self.seeds, page], key=lambda seed: lot(seed.url))
        return page

    def _lot(self, page: Analysis) -> tuple[bool, bytes]:
        """Examples come first, and then a draw by URL."""
        return page.url not in self.examples, lot(page.url)
