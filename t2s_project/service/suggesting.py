"""Ontology suggestions in a time that a visitor will wait, whatever the crawl's size."""

from t2s_project.metadata.graphs import crawl_knowledge
from t2s_project.metadata.proposals import Suggestion
from t2s_project.metadata.suggest import PageFacts, suggest, suggest_from
from t2s_project.rdf.extract import extract
from t2s_project.store.model import Page, Selection
from t2s_project.store.store import Store

READ_PAGES = 2000


def suggest_in_time(store: Store, crawl: str, most: int = READ_PAGES) -> list[Suggestion]:
    """What `t2s suggest` gives; for a large crawl, what its most relevant pages give."""
    wanted = Selection(wanted=True)
    if store.count(crawl, wanted) <= most:
        return suggest(store, crawl)

    def facts(page: Page) -> PageFacts:
        headers, body = store.response(page.id)
        triples = extract(page.url, body, headers, blank=f"p{page.id}").triples
        return PageFacts(page.url, page.title, store.text(page.id), page.language, triples)

    best = store.pages(crawl, wanted, order="relevance", limit=most)
    return suggest_from(map(facts, best), crawl_knowledge(store, crawl))
