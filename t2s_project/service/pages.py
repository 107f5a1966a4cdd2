"""A stored page, its corrections and a review, in the shapes of the JSON API."""

from collections.abc import Iterable
from heapq import nlargest

from msgspec import to_builtins
from msgspec.structs import asdict

from t2s_project.clusters.explanation import explain_filing
from t2s_project.crawl.analysis import PageAnalyzer
from t2s_project.errors import InputError
from t2s_project.export.entries import stored_markdown
from t2s_project.knowledge.rdf.extract import extract
from t2s_project.knowledge.rdf.triples import Literal
from t2s_project.scoring.filing.explanation import Explanation
from t2s_project.scoring.placement import UNSORTED
from t2s_project.service import feedback, reviewing, schemas
from t2s_project.service.corpus import ClassPath, Record, StoredCorpus
from t2s_project.service.data_folder import DataFolder
from t2s_project.service.requests import CorrectionOrder
from t2s_project.store.model import Page
from t2s_project.text.terms import PageTerms

_MARKED_TERMS = 12
_SHOWN_TRIPLES = 200


def page_records(corpus: StoredCorpus, pages: Iterable[Page]) -> list[schemas.PageRecord]:
    return [schemas.PageRecord(**_record(corpus, page)) for page in pages]


def page_details(folder: DataFolder, corpus: StoredCorpus, number: int) -> schemas.PageDetails:
    store, page = corpus.store, corpus.page(number)
    terms, said = store.terms(number), feedback.correction_of(corpus, page)
    headers, body = store.response(number)
    moved = "/".join(said.path) if said and said.path else None
    with folder.page_analyzer(corpus) as page_analyzer:
        why = explain_filing(store, page, terms, page_analyzer.filer)
        matches, verdict = _matches(page_analyzer, page, terms, why), corpus.explain(page)
    return schemas.PageDetails(
        **_record(corpus, page),
        text=store.text(number),
        verdict=verdict,
        matches=matches,
        explanation=to_builtins(why, enc_hook=float),
        trail=[schemas.Step(**asdict(step)) for step in store.trail(page.crawl, page.url)],
        metadata=[
            schemas.Statement(subject=s, property=p, value=o.text if isinstance(o, Literal) else o)
            for s, p, o in extract(page.url, body, headers).triples[:_SHOWN_TRIPLES]
        ],
        extra=to_builtins(store.extra(number), enc_hook=str),
        correction=said and CorrectionOrder.model_construct(on_topic=said.on_topic, cluster=moved),
        copies=len(store.with_copies(page)) - 1,
    )


def corrected_page(folder: DataFolder, corpus: StoredCorpus, number: int) -> schemas.CorrectedPage:
    """With what else its correction has changed."""
    others = feedback.other_changes(corpus, corpus.page(number))
    changes = feed_changes(corpus, others) if others else None
    return schemas.CorrectedPage(**dict(page_details(folder, corpus, number)), others=changes)


def page_text(corpus: StoredCorpus, page: Page, offset: int, limit: int) -> schemas.PageText:
    """A stretch of the page's main content, as Markdown."""
    store, end = corpus.store, offset + limit
    text = stored_markdown(store, page) or store.text(page.id)
    return schemas.PageText(
        id=page.id,
        url=page.url,
        title=page.title,
        kind=page.kind,
        opt_outs=page.opt_outs.split(),
        license=page.license,
        markdown=text[offset:end],
        next_offset=end if end < len(text) else None,
    )


def destinations(folder: DataFolder, corpus: StoredCorpus) -> list[ClassPath]:
    """Where a page can be moved: the crawl's clusters, then its taxonomy's other classes."""
    with folder.page_analyzer(corpus) as page_analyzer:
        classes = [entry.path for entry in page_analyzer.definition.knowledge.classes]
    return list(dict.fromkeys([*corpus.cluster_paths(), *classes, (UNSORTED,)]))


def correct(
    corpus: StoredCorpus, number: int, order: CorrectionOrder | None, may_create: bool = True
) -> None:
    """With no order, the page's correction is withdrawn, if it has one."""
    page = corpus.page(number)
    if order is None:
        if feedback.correction_of(corpus, page):
            feedback.forget(corpus, [page.url])
    elif order.on_topic is None and order.cluster is None:
        raise InputError("Give a verdict or a cluster.")
    else:
        answer = feedback.AnswerLine(0, page.url, order.on_topic, order.cluster)
        feedback.correct(corpus, [answer], may_create=may_create)


def review(folder: DataFolder, corpus: StoredCorpus) -> schemas.Review:
    (replies, changes), question = reviewing.progress(corpus), None
    with folder.page_analyzer(corpus):
        if asked := reviewing.question(corpus):
            passage = reviewing.passage(corpus, asked)
            question = schemas.Question(**_record(corpus, asked), passage=passage)
    last, (stored, estimate) = reviewing.last_reply(corpus), feedback.quality(corpus)
    return schemas.Review(
        question=question,
        last=schemas.PageRecord(**_record(corpus, corpus.page(last[0]))) if last else None,
        last_answer=last[1] if last else "",
        answers=len(replies) - replies.count("skip"),
        skipped=replies.count("skip"),
        stored=stored,
        changes=feed_changes(corpus, changes),
        estimate=to_builtins(estimate),
        changing=False,
    )


def answers(corpus: StoredCorpus, limit: int, offset: int) -> list[schemas.StoredAnswer]:
    return [
        schemas.StoredAnswer(id=page.id, url=page.url, title=page.title, **said._asdict())
        for page, said in reviewing.stored_answers(corpus, limit, offset)
    ]


def feed_changes(corpus: StoredCorpus, changes: feedback.FeedDiff) -> schemas.FeedChanges:
    fields = asdict(changes)
    for name in ("examples_in", "examples_out", "examples_moved"):
        fields[name] = page_records(corpus, fields[name])
    return schemas.FeedChanges(**fields)


def _record(corpus: StoredCorpus, page: Page) -> Record:
    return {"id": page.id, "crawl": page.crawl, **corpus.record(page)}


def _matches(
    page_analyzer: PageAnalyzer, page: Page, terms: PageTerms, why: Explanation
) -> dict[str, list[str]]:
    analyzer, topic = page_analyzer.analyzer, page_analyzer.definition.topic
    weights = {
        term: weight * source.weight * terms.counts[term]
        for source in topic.sources()
        for term, weight in (source.cues | source.names).items()
        if term in terms.counts
    }
    best = nlargest(_MARKED_TERMS, weights, key=weights.__getitem__)
    levels = [[share.name for share in level.terms] for level in why.levels] or [[]]
    concepts = why.levels[-1].concepts if why.levels else page.placement.concepts
    return {
        "relevance": [analyzer.surface(term, terms.language or None) for term in best],
        "topical": list(dict.fromkeys(term for level in levels for term in level))[:_MARKED_TERMS],
        "semantic": [concept.label for concept in concepts],
        "taxonomic": levels[-1],
    }
