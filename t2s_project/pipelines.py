"""The four item pipelines: preprocessing, the ontology, the taxonomy's levels, and the cluster."""

import json
import logging
from collections.abc import Mapping
from functools import cache
from typing import Any

from itemadapter import ItemAdapter
from msgspec import to_builtins
from scrapy.crawler import Crawler

from t2s_project.component import Component
from t2s_project.extension import TopicExtension
from t2s_project.items import PageItem, page_of, put, verdict_of
from t2s_project.worker.analysis import ScoredPage

logger = logging.getLogger(__name__)
_EDITABLE = ("title", "text", "language")


class PagePipeline(Component):
    """Works on pages' items, and lets others pass."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self.crawl = TopicExtension.of(crawler)

    async def process_item(self, item: Any) -> Any:
        raise NotImplementedError

    async def take_edits(self, item: Any) -> ScoredPage | None:
        """The item's page. If a pipeline has edited the item, the earlier steps are repeated."""
        if (page := page_of(item)) is None:
            return None
        await self.crawl.keep_step()
        fields, known = ItemAdapter(item), (page.document.title, page.document.text, page.language)
        edited = [_text(fields.get(name, old)) for name, old in zip(_EDITABLE, known, strict=True)]
        if tuple(edited) != known:
            self.crawl.analyzer.revise(page, *edited)
            put(item, language=page.language, **verdict_of(page))
            for earlier in PIPELINES:
                if isinstance(self, earlier):
                    break
                await earlier(self.crawler).process_item(item)
        return page


class PreprocessPipeline(PagePipeline):
    """Reduces the text to its fingerprint, and looks for a copy among all workers' pages."""

    async def process_item(self, item: Any) -> Any:
        if page := await self.take_edits(item):
            page.duplicate_of = await self.crawl.find_original(page.document.url, page.fingerprint)
            put(item, duplicate_of=page.duplicate_of)
        return item


class OntologyPipeline(PagePipeline):
    """Matches the page's terms with the classes and subclasses of all the ontology's domains."""

    async def process_item(self, item: Any) -> Any:
        if page := await self.take_edits(item):
            page.match = self.crawl.analyzer.filer.match(page.terms)
            put(item, concepts=to_builtins(list(page.match.concepts)))
        return item


class TaxonomyPipeline(PagePipeline):
    """Scores each level of the taxonomy. The final filing may revise the cluster."""

    async def process_item(self, item: Any) -> Any:
        if page := await self.take_edits(item):
            placement = self.crawl.analyzer.file(page)
            put(item, cluster="/".join(placement.path), scores=to_builtins(placement.scores))
        return item


class ClusterPipeline(PagePipeline):
    """Writes the item and its cluster into the record, which a later pipeline may still drop."""

    async def process_item(self, item: Any) -> Any:
        if page := await self.take_edits(item):
            fields = ItemAdapter(item)
            page.record = page.to_record()
            page.record.extra |= _extra(fields)
            for name, value in _fixed(page).items():
                if _single(fields.get(name, value)) != value:
                    _warn_of_edit(name)
            self.crawler.stats.inc_value(f"t2s/{'on' if page.record.on_topic else 'off'}_topic")
        return item


PIPELINES = PreprocessPipeline, OntologyPipeline, TaxonomyPipeline, ClusterPipeline


def _extra(fields: ItemAdapter) -> dict[str, Any]:
    """What the user's pipelines have added, as JSON's types."""
    added = {name: fields[name] for name in fields if name not in PageItem.fields}
    own = _single(fields.get("extra")) or {}
    extra = added | (dict(own) if isinstance(own, Mapping) else {"extra": own})
    return extra and json.loads(json.dumps(extra, default=str), parse_int=_storable)


def _fixed(page: ScoredPage) -> dict[str, object]:
    """The fields that no pipeline can change."""
    fields = {name: getattr(page, name) for name in ("found_via", "depth", "duplicate_of")}
    cluster = "/".join(page.placement.path)
    return {"url": page.document.url, "cluster": cluster, **fields, **verdict_of(page)}


def _single(value: Any) -> Any:
    """An ItemLoader makes a list of each value."""
    return value[0] if isinstance(value, list) and len(value) == 1 else value


def _text(value: object) -> str:
    return "\n".join(map(str, value)) if isinstance(value, list) else str(value or "")


@cache
def _warn_of_edit(field: str) -> None:
    logger.warning(
        "A pipeline has changed `%s`, which the store takes from T2S. Use `extra`.", field
    )


def _storable(digits: str) -> int | str:
    """Records hold whole numbers of up to 64 bits."""
    return number if abs(number := int(digits)) < 2**63 else digits
