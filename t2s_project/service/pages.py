"""A stored page, its corrections and a review, in the shapes of the JSON API."""

from collections.abc import Iterable
from functools import partial
from heapq import nlargest

from msgspec import to_builtins

from t2s_project.errors import InputError
from t2s_project.export.entries import WHOLE, Entry
from t2s_project.knowledge.rdf.extract import extract
from t2s_project.knowledge.rdf.triples import Literal
from t2s_project.scoring.filing.explanation import Explanation
from t2s_project.scoring.filing.filer import Filer
from t2s_project.scoring.placement import UNSORTED
from t2s_project.service import answer_files, reviewing, teaching
from t2s_project.service.corpus import ClassPath, Corpus, Record
from t2s_project.service.folder import DataFolder
from t2s_project.service.orders import CorrectionOrder
from t2s_project.service.schemas import (
    CorrectedPage,
    FeedChanges,
    PageDetails,
    PageRecord,
    PageText,
    Question,
    Review,
    Statement,
    Step,
)
from t2s_project.store.model import Page, Selection
from t2s_project.store.store import Store
from t2s_project.text.terms import PageTerms
from t2s_project.worker.analysis import PageAnalyzer

_SHOWN_TERMS = 12
_SHOWN_TRIPLES = 200


def page_records(corpus: Corpus, pages: Iterable[Page]) -> list[PageRecord]:
    return [PageRecord(**_record(corpus, page)) for page in pages]


def page_details(folder: DataFolder, corpus: Corpus, number: int) -> PageDetails:
    store, page = corpus.store, corpus.page(number)
    terms, said = store.terms(number), teaching.correction_of(corpus, page)
    with folder.page_analyzer(corpus) as page_analyzer:
        why = _explanation(store, page, terms, page_analyzer.filer)
        matches = _matches(page_analyzer, page, terms, why)
        verdict = corpus.explain(page)
    return PageDetails(
        **_record(corpus, page),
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
        correction=None
        if said is None
        else CorrectionOrder.model_construct(
            on_topic=said.on_topic, cluster="/".join(said.path) if said.path else None
        ),
        copies=len(store.with_copies(page)) - 1,
    )


def corrected_page(folder: DataFolder, corpus: Corpus, number: int) -> CorrectedPage:
    """With what else its correction has changed."""
    others = teaching.other_changes(corpus, corpus.page(number))
    details = dict(page_details(folder, corpus, number))
    return CorrectedPage(**details, others=feed_changes(corpus, others) if others else None)


def page_text(corpus: Corpus, page: Page, offset: int, limit: int) -> PageText:
    """A stretch of the page's main content, as Markdown."""
    store, end = corpus.store, offset + limit
    text = Entry(store, page, Selection(), {}, WHOLE).markdown() or store.text(page.id)
    return PageText(
        id=page.id,
        url=page.url,
        title=page.title,
        markdown=text[offset:end],
        next_offset=end if end < len(text) else None,
    )


def destinations(folder: DataFolder, corpus: Corpus) -> list[ClassPath]:
    """Where a page can be moved: the crawl's clusters, then its taxonomy's other classes."""
    with folder.page_analyzer(corpus) as page_analyzer:
        classes = [entry.path for entry in page_analyzer.definition.knowledge.classes]
    return list(dict.fromkeys([*corpus.clusters(everything=True), *classes, (UNSORTED,)]))


def correct(corpus: Corpus, number: int, order: CorrectionOrder, may_create: bool = True) -> None:
    if order.on_topic is None and order.cluster is None:
        raise InputError("Give a verdict or a cluster.")
    entry = answer_files.AnswerLine(0, corpus.page(number).url, order.on_topic, order.cluster)
    teaching.correct(corpus, [entry], may_create=may_create)


def forget_correction(corpus: Corpus, number: int) -> None:
    """A repeat does nothing."""
    if teaching.correction_of(corpus, page := corpus.page(number)):
        teaching.forget(corpus, [page.url])


def review(folder: DataFolder, corpus: Corpus) -> Review:
    (replies, changes), question = reviewing.progress(corpus), None
    with folder.page_analyzer(corpus):
        if asked := reviewing.question(corpus):
            question = Question(**_record(corpus, asked), passage=reviewing.passage(corpus, asked))
    last = page_records(corpus, map(corpus.page, list(replies)[-1:]))
    skipped = list(replies.values()).count("skip")
    return Review(
        question=question,
        last=last[0] if last else None,
        last_answer=replies[last[0].id] if last else "",
        answers=len(replies) - skipped,
        skipped=skipped,
        changes=feed_changes(corpus, changes),
        estimate=to_builtins(teaching.quality(corpus)[1]),
        changing=False,
    )


def feed_changes(corpus: Corpus, changes: teaching.FeedDiff) -> FeedChanges:
    records = partial(page_records, corpus)
    return FeedChanges(
        wanted=changes.wanted,
        came_in=changes.came_in,
        went_out=changes.went_out,
        moved=changes.moved,
        examples_in=records(changes.examples_in),
        examples_out=records(changes.examples_out),
        examples_moved=records(changes.examples_moved),
    )


def _record(corpus: Corpus, page: Page) -> Record:
    return {"id": page.id, "crawl": page.crawl, **corpus.record(page)}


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
