"""Scrapy's item processor, which takes a page's item through the user's pipelines and T2S's."""

import asyncio
from contextlib import suppress
from typing import Any

from itemadapter import ItemAdapter
from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem
from scrapy.pipelines import ItemPipelineManager

from t2s_project.crawl.analysis import ScoredPage
from t2s_project.crawl.jobs import Job
from t2s_project.extension import TopicExtension
from t2s_project.items import PageItem, verdict_of
from t2s_project.pipelines import PagePipeline

_EDITABLE = ("title", "text", "language")


class PageProcessor(ItemPipelineManager):
    """Tells the job what the pipelines have made of its page, so that none is lost unseen."""

    def __init__(self, *pipelines: Any, crawler: Crawler) -> None:
        super().__init__(*pipelines, crawler=crawler)
        self._crawl = TopicExtension.of(crawler)
        self._steps = [(ItemPipelineManager(each, crawler=crawler), each) for each in pipelines]
        self._expected: dict[int, tuple[Job, ScoredPage, asyncio.Event]] = {}

    def expect(self, item: object, job: Job, page: ScoredPage) -> asyncio.Event:
        """The event is set when the item has left the pipelines."""
        self._expected[id(item)] = job, page, (processed := asyncio.Event())
        return processed

    async def process_item_async(self, item: Any) -> Any:
        if (expected := self._expected.pop(id(item), None)) is None:
            return await super().process_item_async(item)
        job, page, processed = expected
        try:
            item = await self.process_page(item, page)
        except DropItem:
            job.note_loss("a pipeline dropped it", is_error=False)
            raise
        except Exception as error:
            job.note_loss(f"a pipeline raised {type(error).__name__}", is_error=True)
            raise
        finally:
            processed.set()
        if page.record:
            job.record = page.record
        elif ItemAdapter.is_item(item):
            job.note_loss("ClusterPipeline is off", is_error=False)
        else:
            job.note_loss("a pipeline returned no item", is_error=True)
        return item

    async def process_page(self, item: Any, page: ScoredPage) -> Any:
        """T2S's pipelines get a PageItem, whatever a user's has returned in its place."""
        ours: list[ItemPipelineManager] = []
        for step, pipeline in self._steps:
            if not isinstance(pipeline, PagePipeline):
                item = await step.process_item_async(item)
            elif isinstance(item, PageItem) and item.page is page:
                ours.append(step)
                await self._apply(ours, item, page)
            elif ItemAdapter.is_item(item):
                ours.append(step)
                before = dict(own := PageItem.from_other(item, page))
                await self._apply(ours, own, page)
                for name in (name for name in own if own[name] is not before.get(name, own)):
                    with suppress(KeyError, AttributeError):  # its type has no such field
                        ItemAdapter(item)[name] = own[name]
        return item

    async def _apply(
        self, steps: list[ItemPipelineManager], item: PageItem, page: ScoredPage
    ) -> None:
        """The last of the steps; or all again, if a user's pipeline has edited the item."""
        await self._crawl.keep_step()
        known = [page.document.title, page.document.text, page.language]
        edited = [_text(item.get(name, old)) for name, old in zip(_EDITABLE, known, strict=True)]
        if edited != known:
            self._crawl.analyzer.revise(page, *edited)
            item.update(language=page.language, **verdict_of(page))
        for step in steps if edited != known else steps[-1:]:
            await step.process_item_async(item)


def _text(value: object) -> str:
    return "\n".join(map(str, value)) if isinstance(value, list) else str(value or "")
