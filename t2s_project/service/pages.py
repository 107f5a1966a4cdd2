"""All that is known of a stored page, and the lists that pages are in."""

from collections.abc import Container, Iterable
from heapq import nlargest
from typing import Any

from msgspec import to_builtins

from t2s_project.errors import InputError
from t2s_project.export.entries import WHOLE, Entry
from t2s_project.page.urls import canonical_url
from t2s_project.rdf.extract import extract
from t2s_project.rdf.triples import Literal
from t2s_project.reports.changes import EXAMPLES, Feeds, changes, moves
from t2s_project.reports.verdicts import explain_verdict
from t2s_project.scoring.filing.explanation import Explanation
from t2s_project.scoring.filing.filer import Filer
from t2s_project.service.folder import Folder, NotFound
from t2s_project.service.orders import CorrectionOrder
from t2s_project.service.schemas import (
    Cluster,
    FeedChanges,
    PageDetails,
    PageRecord,
    PageText,
    Statement,
    Step,
)
from t2s_project.store.model import Correction, Page, Selection
from t2s_project.store.store import Store
from t2s_project.store.view import public_record
from t2s_project.text.terms import PageTerms
from t2s_project.worker.analysis import PageAnalyzer

_SHOWN_TERMS = 12
_SHOWN_TRIPLES = 200


def page_records(store: Store, crawl: str, pages: Iterable[Page]) -> list[PageRecord]:
    options = store.options(crawl)
    return [PageRecord(**_record(page, options)) for page in pages]


def page_details(folder: Folder, number: int) -> PageDetails:
    """Raises NotFound."""
    with folder.store() as store:
        page, terms = stored_page(store, number), store.terms(number)
        with folder.page_analyzer(store, page.crawl) as page_analyzer:
            why = _explanation(store, page, terms, page_analyzer.filer)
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
            correction=_correction(store.correction(page)),
            copies=len(store.with_copies(page)) - 1,
        )


def page_text(folder: Folder, number: int, offset: int, limit: int) -> PageText:
    """A stretch of the page's main content, as Markdown."""
    with folder.store() as store:
        page = stored_page(store, number)
        text = Entry(store, page, Selection(), {}, WHOLE).markdown() or store.text(number)
    end = offset + limit
    return PageText(
        id=number,
        url=page.url,
        title=page.title,
        markdown=text[offset:end],
        next_offset=end if end < len(text) else None,
    )


def clusters(folder: Folder, crawl: str, everything: bool = False) -> list[Cluster]:
    figures, _ = folder.figures(crawl)
    counts = figures.clusters if everything else figures.wanted_clusters
    return [Cluster(path=list(path), pages=count) for path, count in counts.items()]


def feed_changes(
    store: Store, crawl: str, before: Feeds, newest: int = 0, besides: Container[int] = ()
) -> FeedChanges:
    """Against the feeds as they were. A page after the `newest` one of then has not come in."""

    def examples(pages: list[int]) -> list[PageRecord]:
        return page_records(store, crawl, map(store.page, pages[:EXAMPLES]))

    came, went = changes(store, crawl, before)
    wanted, moved = len(before) + len(came) - len(went), moves(store, crawl, before, besides)
    came = [page for page in came if page not in besides and page <= (newest or page)]
    went = [page for page in went if page not in besides]
    return FeedChanges(
        wanted=wanted,
        came_in=len(came),
        went_out=len(went),
        moved=len(moved),
        examples_in=examples(came),
        examples_out=examples(went),
        examples_moved=examples(moved),
    )


def page_id(folder: Folder, url: str) -> int:
    """Of the page at this URL, in whichever crawl has fetched it last."""
    with folder.store() as store:
        spellings = url, canonical_url(url) or url
        found = [
            p for crawl in store.crawl_names() for u in spellings if (p := store.find(crawl, u))
        ]
    if not found:
        raise NotFound(f"No crawl has the page {url}.")
    return max(found, key=lambda page: page.fetched_at).id


def stored_page(store: Store, number: int) -> Page:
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


def _correction(said: Correction) -> CorrectionOrder | None:
    if said.path is None and said.on_topic is None:
        return None
    cluster = "/".join(said.path) if said.path else None
    return CorrectionOrder.model_construct(on_topic=said.on_topic, cluster=cluster)


def _explanation(store: Store, page: Page, terms: PageTerms, filer: Filer) -> Explanation:
    """The filer takes every placement for its own work, so where it was the user's, say that."""
    match, path = filer.match(terms), page.placement.path
    if store.correction(page).path:
        alone = "/".join(filer.place(terms, match).path)
        note = f"You put it here, so its scores had no say. Its own terms point to {alone}."
        return Explanation((), (note,))
    why = filer.explain(terms, match, page.placement)
    if page.placement.grown and path in store.class_examples(page.crawl).values():
        return Explanation(why.levels, ("It is like the pages that you moved to this cluster.",))
    return why
