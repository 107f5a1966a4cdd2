"""A sample of a crawl's pages by the hashes of their URLs, so their order leaves no trace."""

from collections import Counter
from collections.abc import Iterable
from functools import cached_property, partial
from hashlib import blake2b
from heapq import nsmallest

from t2s_project.clusters.duplicates import mark_duplicates, surviving_copies
from t2s_project.page.urls import is_front_page
from t2s_project.scoring.placement import with_ancestors
from t2s_project.scoring.topic.sites import FRONT_PAGES, site_name
from t2s_project.store.answers import pass_on_corrections
from t2s_project.store.results import Original, Results
from t2s_project.store.store import Store

DRAWN_SEEDS = 50
SAMPLE = 5000  # pages that are learned from; the rest are only filed


def lot(url: str) -> bytes:
    """A page's place in a draw."""
    return blake2b(url.encode(errors="replace"), digest_size=8).digest()


def drawn(pages: Iterable[Original], count: int) -> list[Original]:
    return nsmallest(count, pages, key=lambda page: lot(page.url))


class CorpusSample:
    """Finds the copies. `pages` are the originals, as they were before this filing."""

    def __init__(self, store: Store, crawl: str) -> None:
        self.store, self.crawl, self.results = store, crawl, Results(store, crawl)
        self.results.complete()
        mark_duplicates(store, crawl)
        pass_on_corrections(store, crawl, partial(surviving_copies, store, crawl))
        self.pages = self.results.entries()

    @cached_property
    def sample(self) -> list[Original]:
        return sorted(drawn(self.pages, SAMPLE), key=lambda page: page.url)

    def seeds(self) -> list[Original]:
        return drawn((page for page in self.pages if page.depth == 0), DRAWN_SEEDS)

    def front_pages(self, among: Iterable[Original]) -> list[Original]:
        """Those of the sites that have most pages."""
        fronts = [page for page in among if is_front_page(page.url)]
        sizes = Counter(site_name(page.url) for page in self.pages if fronts)
        return nsmallest(FRONT_PAGES, fronts, lambda p: (-sizes[site_name(p.url)], lot(p.url)))


def pinned_clusters(store: Store, crawl: str) -> set[tuple[str, ...]]:
    """The clusters that the user has put pages in, and those above them."""
    return with_ancestors(filter(None, (said.path for said in store.corrections(crawl))))
