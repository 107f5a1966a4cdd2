"""Reading a stored crawl's pages again from their bodies, as this release would."""

from itertools import islice

from t2s_project.clusters.templates import follow_templates
from t2s_project.crawl.analysis import PageAnalyzer
from t2s_project.crawl.collector import credit_linked_metadata
from t2s_project.page.document import PageError
from t2s_project.store.model import Page
from t2s_project.store.outlines import Outlines, stored_templates
from t2s_project.store.records import Record
from t2s_project.store.store import Store

_BATCH = 100


def reread(store: Store, crawl: str) -> tuple[int, int]:
    """How many pages got another text, and how many could not be read. Refile them afterwards."""
    analyzer, pages = PageAnalyzer.for_crawl(store.crawl(crawl)), store.pages(crawl)
    analyzer.templates, before, unread = stored_templates(store, crawl), _texts(store, crawl), 0
    while batch := [_read(store, analyzer, page) for page in islice(pages, _BATCH)]:
        store.reread(crawl, filter(None, batch))
        unread += batch.count(None)
    (outlines := Outlines(store, crawl)).forget_templates()
    recut = follow_templates(store, crawl, analyzer.definition.knowledge, analyzer.analyzer)
    outlines.announce(recut)
    credit_linked_metadata(store, crawl)
    return len(_texts(store, crawl) - before), unread


def _texts(store: Store, crawl: str) -> set[int]:
    return {hash((page.id, page.title, store.text(page.id))) for page in store.pages(crawl)}


def _read(store: Store, analyzer: PageAnalyzer, page: Page) -> Record | None:
    headers, body = store.response(page.id)
    try:
        record = analyzer.record(page.url, body, headers, page.found_via)
    except PageError:
        return None
    if record:
        added = {name: value for name, value in store.extra(page.id).items() if name != "truncated"}
        record.fetched_at, record.extra = page.fetched_at, record.extra | added
    return record
