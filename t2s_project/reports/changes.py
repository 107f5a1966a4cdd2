"""Which pages have entered and left the feeds, and which have changed their cluster."""

from collections.abc import Container, Iterator

from t2s_project.reports.counts import some
from t2s_project.store.model import Page
from t2s_project.store.store import Store

EXAMPLES = 5

Feeds = dict[int, tuple[str, ...]]


def feeds_of(store: Store, crawl: str) -> Feeds:
    """The pages in the default feeds, with their clusters."""
    return store.feed_clusters(crawl)


def changes(store: Store, crawl: str, before: Feeds) -> tuple[list[int], list[int]]:
    """The pages that came in and those that went out, the clearest cases first."""
    now, ranked = feeds_of(store, crawl), store.ids(crawl, order="relevance")
    came, went = now.keys() - before, before.keys() - now
    return [n for n in ranked if n in came], [n for n in reversed(ranked) if n in went]


def moves(store: Store, crawl: str, before: Feeds, besides: Container[int] = ()) -> list[int]:
    """The pages that are still in the feeds, but in another cluster."""
    now = feeds_of(store, crawl)
    return [n for n in sorted(now) if before.get(n, now[n]) != now[n] and n not in besides]


def change_lines(
    store: Store, crawl: str, before: Feeds, corrected: Container[int] = ()
) -> Iterator[str]:
    came, went = changes(store, crawl, before)
    size = some(len(before) + len(came) - len(went), "page")
    yield f"{some(len(came), 'page')} came in and {len(went):,} went out; the feeds have {size}."
    for sign, pages in (("+", came), ("-", went)):
        for page in map(store.page, pages[:EXAMPLES]):
            yield f"  {sign} {page.relevance:.2f}  {heading(page)}"
    moved, noun = moves(store, crawl, before, corrected), "other page" if corrected else "page"
    yield f"{some(len(moved), noun) if moved else f'No {noun}'} moved to another cluster."
    for page in map(store.page, moved[:EXAMPLES]):
        yield f"  {before[page.id][-1]} > {page.placement.path[-1]}  {heading(page)}"


def heading(page: Page) -> str:
    return f"{' '.join(page.title.split())[:80]}  {page.url}".strip()
