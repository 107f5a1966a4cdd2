"""All that is known of one stored page, and the user's corrections to it."""

from collections.abc import Iterable
from functools import partial
from heapq import nlargest
from typing import Any

from msgspec import to_builtins

from t2s_project.clusters.corrections import find_cluster, known_clusters
from t2s_project.clusters.sample import CorpusSample
from t2s_project.clusters.verdicts import final_relevances
from t2s_project.errors import InputError
from t2s_project.rdf.extract import extract
from t2s_project.rdf.triples import Literal
from t2s_project.reports.verdicts import explain_verdict
from t2s_project.scoring.filing.explanation import Explanation
from t2s_project.scoring.filing.hierarchy import ClassPath
from t2s_project.scoring.placement import UNSORTED
from t2s_project.scoring.scorer import CrawlScorer
from t2s_project.store.model import Correction, Filing, Page
from t2s_project.store.store import Store
from t2s_project.store.view import public_record
from t2s_project.text.terms import PageTerms
from t2s_project.web.folder import Folder, NotFound
from t2s_project.web.marks import Piece, marked_lines
from t2s_project.web.schemas import CorrectionOrder, PageDetails, PageRecord, Statement, Step
from t2s_project.worker.analysis import PageAnalyzer

SHOWN_TEXT = 60_000  # characters
_SHOWN_TERMS = 12
_SHOWN_TRIPLES = 200


def page_records(store: Store, crawl: str, pages: Iterable[Page]) -> list[PageRecord]:
    options = store.options(crawl)
    return [PageRecord(**_record(page, options)) for page in pages]


def page_details(folder: Folder, number: int) -> PageDetails:
    """Raises NotFound."""
    with folder.store() as store:
        page = _page(store, number)
        terms, placement = store.terms(number), page.placement
        with folder.page_analyzer(store, page.crawl) as page_analyzer:
            why = page_analyzer.filer.explain(terms, page_analyzer.filer.match(terms), placement)
            matches = _matches(page_analyzer, page, terms, why)
            page_analyzer.scorer.adopt(store.crawl(page.crawl).learned)
            verdict = explain_verdict(store, page, page_analyzer.scorer)
        return PageDetails(
            **_record(page, store.options(page.crawl)),
            text=store.text(number),
            verdict=verdict,
            matches=matches,
            explanation=to_builtins(why, enc_hook=float),
            trail=[
                Step(id=step.id, url=step.url, title=step.title, found_via=step.found_via)
                for step in store.trail(page.crawl, page.url)
            ],
            metadata=_metadata(store, page),
            extra=to_builtins(store.extra(number), enc_hook=str),
            correction=_correction(store, page),
        )


def marked_text(folder: Folder, page: PageDetails) -> list[list[Piece]]:
    """The start of the page's text, with the terms behind its scores marked."""
    with folder.store() as store, folder.page_analyzer(store, page.crawl) as page_analyzer:
        terms_of = partial(page_analyzer.analyzer.words, language=page.language or None)
        return marked_lines(page.text[:SHOWN_TEXT], page.matches, terms_of)


def destinations(folder: Folder, crawl: str) -> list[ClassPath]:
    """Where a page can be moved: the crawl's clusters, then its taxonomy's other classes."""
    figures, _ = folder.figures(crawl)
    with folder.store() as store, folder.page_analyzer(store, crawl) as page_analyzer:
        classes = [entry.path for entry in page_analyzer.definition.knowledge.classes]
    return list(dict.fromkeys([*figures.clusters, *classes, (UNSORTED,)]))


def correct(folder: Folder, number: int, order: CorrectionOrder) -> None:
    """Keep the user's word on a page. A running crawl finds it in the store."""
    if order.on_topic is None and order.cluster is None:
        raise InputError("Give a verdict or a cluster.")
    with folder.store() as store:
        page, path = _page(store, number), None
        if order.cluster is not None:
            path = find_cluster(order.cluster, known_clusters(store, page.crawl))
        store.correct(page.crawl, Correction(page.url, path, order.on_topic))


def forget_correction(folder: Folder, number: int) -> None:
    """Withdraw the correction, and judge or file the page afresh where it had a say."""
    with folder.store() as store:
        page = _page(store, number)
        if (said := _correction(store, page)) is None:
            return
        store.forget_correction(page.crawl, page.url)
        terms, verdict, placement = store.terms(number), (page.relevance, page.on_topic), None
        with folder.page_analyzer(store, page.crawl) as page_analyzer:
            if said.on_topic is not None:
                scorer = CrawlScorer(page_analyzer.definition.topic, page_analyzer.analyzer)
                stock = CorpusSample(store, page.crawl)
                original = stock.originals.get(page.url, page.url)
                relevance = final_relevances(store, stock, scorer).get(original, page.relevance)
                verdict = relevance, relevance >= scorer.threshold and not page.soft_error
            if said.cluster:
                placement = page_analyzer.filer.place(terms, page_analyzer.filer.match(terms))
        store.update(page.crawl, [Filing(number, *verdict, placement or page.placement)])


def _page(store: Store, number: int) -> Page:
    try:
        return store.page(number)
    except InputError as error:
        raise NotFound(str(error)) from None


def _record(page: Page, options: dict[str, Any]) -> dict[str, Any]:
    return {"id": page.id, "crawl": page.crawl, **public_record(page, options=options)}


def _matches(
    page_analyzer: PageAnalyzer, page: Page, terms: PageTerms, why: Explanation
) -> dict[str, list[str]]:
    weights = {
        term: weight * source.weight * terms.counts[term]
        for source in page_analyzer.definition.topic.sources()
        for term, weight in (source.cues | source.names).items()
        if term in terms.counts
    }
    best = nlargest(_SHOWN_TERMS, weights, key=weights.__getitem__)
    levels = [[share.name for share in level.terms] for level in why.levels] or [[]]
    concepts = why.levels[-1].concepts if why.levels else page.placement.concepts
    return {
        "relevance": [
            page_analyzer.analyzer.surface(term, terms.language or None) for term in best
        ],
        "topical": list(dict.fromkeys(term for level in levels for term in level))[:_SHOWN_TERMS],
        "semantic": [concept.label for concept in concepts],
        "taxonomic": levels[-1],
    }


def _metadata(store: Store, page: Page) -> list[Statement]:
    headers, body = store.response(page.id)
    return [
        Statement(subject=s, property=p, value=o.text if isinstance(o, Literal) else o)
        for s, p, o in extract(page.url, body, headers).triples[:_SHOWN_TRIPLES]
    ]


def _correction(store: Store, page: Page) -> CorrectionOrder | None:
    for url, path, on_topic in store.corrections(page.crawl):
        if url == page.url:
            cluster = "/".join(path) if path else None
            return CorrectionOrder.model_construct(on_topic=on_topic, cluster=cluster)
    return None
