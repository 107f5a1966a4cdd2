"""Which pages have entered and left the feeds."""

from collections.abc import Iterator

from t2s_project.reports.counts import some
from t2s_project.store.model import Page, Selection
from t2s_project.store.store import Store

EXAMPLES = 5


def feeds_of(store: Store, crawl: str) -> set[int]:
    """The pages in the default feeds."""
    return set(store.ids(crawl, Selection(wanted=True)))


def changes(store: Store, crawl: str, before: set[int]) -> tuple[list[int], list[int]]:
    """The pages that came in and those that went out, the clearest cases first."""
    now, ranked = feeds_of(store, crawl), store.ids(crawl, order="relevance")
    came, went = now - before, before - now
    return [n for n in ranked if n in came], [n for n in reversed(ranked) if n in went]


def change_lines(store: Store, crawl: str, before: set[int]) -> Iterator[str]:
    came, went = changes(store, crawl, before)
    size = some(len(before) + len(came) - len(went), "page")
    yield f"{some(len(came), 'page')} came in and {len(went):,} went out; the feeds have {size}."
    for sign, pages in (("+", came), ("-", went)):
        for page in map(store.page, pages[:EXAMPLES]):
            yield f"  {sign} {page.relevance:.2f}  {heading(page)}"


def heading(page: Page) -> str:
    return f"{' '.join(page.title.split())[:80]}  {page.url}".strip()
