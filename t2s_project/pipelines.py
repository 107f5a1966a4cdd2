"""The four item pipelines: preprocessing, the ontology, the taxonomy's levels, and the cluster."""

import json
import logging
from functools import cache
from typing import Any

from msgspec import to_builtins
from scrapy.crawler import Crawler

from t2s_project.component import Component
from t2s_project.crawl.analysis import ScoredPage
from t2s_project.extension import TopicExtension
from t2s_project.items import PageItem, single, verdict_of

logger = logging.getLogger(__name__)


class PagePipeline(Component):
    """Works on pages' items, and lets others pass."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self.crawl = TopicExtension.of(crawler)


class PreprocessPipeline(PagePipeline):
    """Reduces the page to its fingerprint, and looks for a copy among all workers' pages."""

    async def process_item(self, item: Any) -> Any:
        if isinstance(item, PageItem) and (page := item.page):
            page.duplicate_of = await self.crawl.find_original(page.document.url, page.fingerprint)
            item["duplicate_of"] = page.duplicate_of
        return item


class OntologyPipeline(PagePipeline):
    """Matches the page's terms with the classes and subclasses of all the ontology's domains."""

    def process_item(self, item: Any) -> Any:
        if isinstance(item, PageItem) and (page := item.page):
            page.match = self.crawl.analyzer.filer.match(page.terms)
            item["concepts"] = to_builtins(list(page.match.concepts))
        return item


class TaxonomyPipeline(PagePipeline):
    """Scores each level of the taxonomy. The final filing may revise the best path."""

    def process_item(self, item: Any) -> Any:
        if isinstance(item, PageItem) and (page := item.page):
            placement = self.crawl.analyzer.file(page)
            item["cluster"] = "/".join(placement.path)
            item["scores"] = to_builtins(placement.scores)
        return item


class ClusterPipeline(PagePipeline):
    """Writes the page and its cluster as a record for the store. A later pipeline may drop it."""

    def process_item(self, item: Any) -> Any:
        if isinstance(item, PageItem) and (page := item.page):
            page.record = page.to_record()
            if extra := item.extras():
                encoded = json.dumps(_with_json_keys(extra), default=str)
                page.record.extra |= json.loads(encoded, parse_int=_storable)
            for name, value in _fixed(page).items():
                if single(item.get(name, value)) != single(value):
                    _warn_of_edit(name)
            self.crawler.stats.inc_value(f"t2s/{'on' if page.record.on_topic else 'off'}_topic")
        return item


def _fixed(page: ScoredPage) -> dict[str, object]:
    """The fields that no pipeline can change."""
    names = "found_via", "depth", "duplicate_of", "opt_outs"
    fields = {name: getattr(page, name) for name in names}
    cluster = "/".join(page.placement.path)
    return {"url": page.document.url, "cluster": cluster, **fields, **verdict_of(page)}


@cache
def _warn_of_edit(field: str) -> None:
    logger.warning(
        "A pipeline has changed `%s`, which the store takes from T2S. Use `extra`.", field
    )


def _with_json_keys(value: Any) -> Any:
    """A key that JSON cannot hold, such as a date, becomes text."""
    if isinstance(value, dict):
        keys = (key if isinstance(key, str | int | float | None) else str(key) for key in value)
        return dict(zip(keys, map(_with_json_keys, value.values()), strict=True))
    return list(map(_with_json_keys, value)) if isinstance(value, list | tuple) else value


def _storable(digits: str) -> int | str:
    """Records hold whole numbers of up to 64 bits."""
    return number if abs(number := int(digits)) < 2**63 else digits
