"""The four stages that fill in a page's item, and the processor that tells them whose it is."""

import asyncio
import json
import logging
from collections.abc import Mapping
from contextlib import suppress
from contextvars import ContextVar
from functools import cache
from typing import Any

from itemadapter import ItemAdapter
from msgspec import to_builtins
from scrapy.exceptions import DropItem
from scrapy.pipelines import ItemPipelineManager

from t2s_project.component import Component
from t2s_project.extension import Crawl
from t2s_project.items import PageItem
from t2s_project.store.records import Record
from t2s_project.worker.analysis import ScoredPage
from t2s_project.worker.jobs import Job
from t2s_project.worker.worker import Worker

logger = logging.getLogger(__name__)
_current_job: ContextVar[Job | None] = ContextVar("job", default=None)
_EDITABLE = ("title", "text", "language")


class PageProcessor(ItemPipelineManager):
    """Whatever the pipelines make of a page's item stays that page's, and none is lost unseen."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._expected: dict[int, tuple[Job, asyncio.Event]] = {}

    def expect(self, item: object, job: Job) -> asyncio.Event:
        """The event is set when the item has left the pipelines."""
        self._expected[id(item)] = job, (processed := asyncio.Event())
        return processed

    async def process_item_async(self, item: Any) -> Any:
        job, processed = self._expected.pop(id(item), (None, None))
        _current_job.set(job)
        if job is None or processed is None:
            return await super().process_item_async(item)
        try:
            item = await super().process_item_async(item)
        except DropItem:
            job.note_loss("a pipeline dropped it", is_error=False)
            raise
        except Exception as error:
            job.note_loss(f"a pipeline raised {type(error).__name__}", is_error=True)
            raise
        finally:
            processed.set()
        if job.record is None:
            is_item = ItemAdapter.is_item(item)
            why = "ClusterPipeline is off" if is_item else "a pipeline returned no item"
            job.note_loss(why, is_error=not is_item)
        return item


class Stage(Component):
    """Works on pages' items, and lets others pass. After an edit, the earlier stages run again."""

    async def process_item(self, item: object) -> object:
        if (job := _current_job.get()) is None or not job.page or not ItemAdapter.is_item(item):
            return item
        worker, fields, page = Crawl.of(self.crawler).worker, ItemAdapter(item), job.page
        known = page.document.title, page.document.text, page.language
        edited = [_text(fields.get(name, old)) for name, old in zip(_EDITABLE, known, strict=True)]
        stages: list[type[Stage]] = [next(stage for stage in STAGES if isinstance(self, stage))]
        found: dict[str, Any] = {}
        if tuple(edited) != known:
            page = job.page = worker.learner.analyzer.revised(page, *edited)
            found = {
                "relevance": round(page.assessment.relevance, 4),
                "on_topic": page.assessment.on_topic,
            }
            stages = STAGES[: STAGES.index(stages[0]) + 1]
        for stage in stages:
            for name, value in (found | await stage.fill(worker, job, page, fields)).items():
                with suppress(KeyError, AttributeError):  # the user's item type lacks the field
                    fields[name] = value
        return item

    @staticmethod
    async def fill(worker: Worker, job: Job, page: ScoredPage, item: ItemAdapter) -> dict[str, Any]:
        """Do the stage's work, and return the fields that it sets."""
        raise NotImplementedError


class PreprocessPipeline(Stage):
    """Compares the text with all that any worker has read."""

    @staticmethod
    async def fill(worker: Worker, job: Job, page: ScoredPage, item: ItemAdapter) -> dict[str, Any]:
        page.duplicate_of = await worker.find_original(job.lease.url, page.fingerprint)
        return {"duplicate_of": page.duplicate_of}


class OntologyPipeline(Stage):
    """The class and subclass match over all of the ontology's domains."""

    @staticmethod
    async def fill(worker: Worker, job: Job, page: ScoredPage, item: ItemAdapter) -> dict[str, Any]:
        page.match = worker.learner.analyzer.filer.match(page.terms)
        return {"concepts": to_builtins(list(page.match.concepts))}


class TaxonomyPipeline(Stage):
    """Similarity at each level of the taxonomy. The final filing may revise the cluster."""

    @staticmethod
    async def fill(worker: Worker, job: Job, page: ScoredPage, item: ItemAdapter) -> dict[str, Any]:
        placement = worker.learner.analyzer.file(page)
        return {"cluster": "/".join(placement.path), "scores": to_builtins(placement.scores)}


class ClusterPipeline(Stage):
    """Makes the record. It is committed with the links, unless a later pipeline drops the item."""

    @staticmethod
    async def fill(worker: Worker, job: Job, page: ScoredPage, item: ItemAdapter) -> dict[str, Any]:
        record = job.record = page.to_record(job.lease.via, job.lease.depth)
        record.seed_regions = worker.plan.region_names(job.lease.seed_regions)
        added = {name: value for name, value in item.items() if name not in PageItem.fields}
        own = _single(item.get("extra")) or {}
        if extra := added | (dict(own) if isinstance(own, Mapping) else {"extra": own}):
            record.extra |= json.loads(json.dumps(extra, default=str), parse_int=_storable)
        for name, value in _ours(record).items():
            if _single(item.get(name, value)) != value:
                _warn_of_edit(name)
        worker.stats.inc_value("t2s/on_topic" if record.on_topic else "t2s/off_topic")
        return {}


STAGES = [PreprocessPipeline, OntologyPipeline, TaxonomyPipeline, ClusterPipeline]


def _ours(record: Record) -> dict[str, object]:
    fields = {
        name: getattr(record, name)
        for name in ("url", "on_topic", "found_via", "depth", "duplicate_of")
    }
    return fields | {
        "relevance": round(record.relevance, 4),
        "cluster": "/".join(record.placement.path),
    }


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
