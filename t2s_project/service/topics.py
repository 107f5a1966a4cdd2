"""The topic that an order gives a new crawl or a stored one, and its preview."""

import asyncio
from collections.abc import Collection
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

from t2s_project.config.options import Options, read_options
from t2s_project.crawl.rejudge import is_amended
from t2s_project.crawl.topic import Definition, define, read_knowledge
from t2s_project.errors import InputError, blaming
from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.knowledge.load import is_none
from t2s_project.scoring.topic.model import RIVALS
from t2s_project.scoring.topic.summary import describe
from t2s_project.service import rejudging
from t2s_project.service.corpus import StoredCorpus
from t2s_project.service.pages import feed_changes
from t2s_project.service.requests import RejudgeOrder, TopicOrder
from t2s_project.service.runs import FOLDER
from t2s_project.service.schemas import Rejudgement, TopicPart, TopicPreview
from t2s_project.store.store import FILE_NAME
from t2s_project.text.languages import check_language

_BARRED_FOLDERS = FOLDER, "redis", "index", "locks"
_OFFERED_TERMS = 25  # of one part
_MOST_TERMS = 400  # of all: a form may send 1,000 fields


def file_within(data: Path, name: str) -> Path:
    """The real path of a user's file in the data folder, after any links. Raises InputError."""
    with suppress(OSError, RuntimeError, ValueError):  # too long, or a loop of links
        path = (data / name).resolve(strict=True)
        if path.is_relative_to(data.resolve()) and path.is_file():
            top = path.relative_to(data.resolve()).parts[0]
            if top in _BARRED_FOLDERS or top.startswith(FILE_NAME):
                raise InputError(f"{name!r} is one of T2S's own files. Name a file of yours.")
            return path
    raise InputError(f"{name!r} is not a file in the data folder, {data}. Copy it there first.")


def knowledge_options(data: Path, order: TopicOrder) -> dict[str, Any]:
    """The options that name files. No other part of an order may become a path."""
    taxonomy = order.taxonomy or None
    if taxonomy and ((data / "none").exists() or not is_none(Path(taxonomy))):
        with blaming("taxonomy"):
            taxonomy = str(file_within(data, taxonomy))
    with blaming("ontology"):
        ontologies = [str(file_within(data, name)) for name in order.ontology]
    return {"taxonomy": taxonomy, "ontology": ontologies}


def compiled(data: Path, order: TopicOrder, strategy: str | None = None) -> Definition:
    """The topic as `t2s crawl` would make it. Nothing is fetched."""
    if not order.query.strip():
        raise InputError("Give the subject to crawl.", "query")
    with blaming("language"):
        language = check_language(order.language) if order.language else None
    given = {"query": order.query, "language": language, "strategy": strategy}
    options = read_options(given | knowledge_options(data, order))
    if options.taxonomy:  # alone first, to tell whose fault it is
        with blaming("taxonomy"):
            asyncio.run(read_knowledge(Options(taxonomy=options.taxonomy), None))
    with blaming("ontology"):
        knowledge = asyncio.run(read_knowledge(options, None))
    with blaming("query"):
        return asyncio.run(define(options, None, knowledge))


def preview(definition: Definition, unwanted: Collection[str] = ()) -> TopicPreview:
    """The `unwanted` sources are still offered, but the reading and the terms are without them."""
    knowledge, topic = definition
    analyzer = Analyzer(knowledge, topic.phrases, language=topic.spec.language)
    each = min(_OFFERED_TERMS, _MOST_TERMS // sum(map(len, topic.alternatives)))
    shown = TopicPreview.model_validate(describe(topic, analyzer, each))
    if unwanted:
        left = TopicPreview.model_validate(describe(topic.without(unwanted), analyzer, each))
        kept = {part.text: part for part in chain(*left.alternatives, [left.context])}
        for part in chain(*shown.alternatives, [shown.context]):
            rest = kept.get(part.text)
            part.terms, part.term_count = (rest.terms, rest.term_count) if rest else ([], 0)
        shown.reading = left.reading
    return shown


def choices(topic: TopicPreview) -> list[TopicPart]:
    """What can be unticked, each once, by part. The query's own words always count."""
    parts = {part.text: part for alternative in topic.alternatives for part in alternative}
    seen_sources: set[str] = set()
    seen_terms = {text.casefold() for text in parts}
    found = []
    for part in (*parts.values(), topic.context):
        sources = [s for s in part.sources if s.kind in RIVALS and s.name not in seen_sources]
        terms = [term for term in part.terms if term.text.casefold() not in seen_terms]
        seen_sources.update(source.name for source in sources)
        seen_terms.update(term.text.casefold() for term in terms)
        if sources:
            found.append(part.model_copy(update={"sources": sources, "terms": terms}))
    return found


def amends(topic: TopicPreview, query: str) -> bool:
    """Whether what was unticked for that query holds for this topic too."""
    return is_amended(query, topic.query, topic.language)


def rejudgement(corpus: StoredCorpus, order: RejudgeOrder) -> Rejudgement:
    rest = order.model_dump(exclude={"query", "threshold", "afresh"})
    done = rejudging.rejudge(
        corpus, _options_of(corpus, order), keeps_unticked=not order.afresh, **rest
    )
    shown = {"topic": preview(done.definition), "changes": feed_changes(corpus, done.changes)}
    return Rejudgement.model_validate(done._asdict() | shown)


def reading(corpus: StoredCorpus, order: RejudgeOrder) -> TopicPreview:
    """Of the order's topic, before the order's own senses and terms are taken from it."""
    return preview(rejudging.redefined(corpus, _options_of(corpus, order), not order.afresh)[0])


def _options_of(corpus: StoredCorpus, order: RejudgeOrder) -> Options:
    """A subject that stays is not read again, unless the order says so."""
    query = order.query or corpus.topic.spec.query
    is_same = not order.afresh and query.split() == corpus.query.split()
    return read_options({"query": None if is_same else query or None, "threshold": order.threshold})
