"""The topic of a crawl that is yet to start: its files, its preview and its unticked parts."""

import asyncio
from contextlib import suppress
from pathlib import Path
from typing import Any

from t2s_project.config.options import read_options
from t2s_project.config.topic import Definition, define
from t2s_project.errors import InputError
from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.knowledge.load import is_none
from t2s_project.scoring.topic.model import RIVALS
from t2s_project.scoring.topic.summary import describe
from t2s_project.web.schemas import TopicOrder, TopicPart, TopicPreview

_SHOWN_TERMS = 25  # of one part
_MOST_TERMS = 400  # of all: a form may send 1,000 fields


def file_within(data: Path, name: str) -> Path:
    """The real path of a file in the data folder, after any links. Raises InputError."""
    with suppress(OSError, RuntimeError, ValueError):  # too long, or a loop of links
        path = (data / name).resolve(strict=True)
        if path.is_relative_to(data.resolve()) and path.is_file():
            return path
    raise InputError(f"{name!r} is not a file in the data folder, {data}. Copy it there first.")


def knowledge_options(data: Path, order: TopicOrder) -> dict[str, Any]:
    """The options that name files. No other part of an order may become a path."""
    taxonomy = order.taxonomy or None
    if taxonomy and ((data / "none").exists() or not is_none(Path(taxonomy))):
        taxonomy = str(file_within(data, taxonomy))
    return {
        "taxonomy": taxonomy,
        "ontology": [str(file_within(data, name)) for name in order.ontology],
    }


def compiled(data: Path, order: TopicOrder, strategy: str | None = None) -> Definition:
    """The topic as `t2s crawl` would make it. Nothing is fetched."""
    if not order.query.strip():
        raise InputError("Give the subject to crawl.")
    given = {"query": order.query, "language": order.language or None, "strategy": strategy}
    return asyncio.run(define(read_options(given | knowledge_options(data, order)), None))


def preview(definition: Definition) -> TopicPreview:
    knowledge, topic = definition
    analyzer = Analyzer(knowledge, topic.phrases, language=topic.spec.language)
    each = min(_SHOWN_TERMS, _MOST_TERMS // sum(map(len, topic.alternatives)))
    return TopicPreview.model_validate(describe(topic, analyzer, each))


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
