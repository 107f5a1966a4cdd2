"""The outermost spider middleware, and the item processor: they see when a lease is over."""

import asyncio
from collections.abc import AsyncIterator
from typing import Any, cast

from itemadapter import ItemAdapter
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem
from scrapy.http import Response
from scrapy.pipelines import ItemPipelineManager

from t2s_project.component import Component
from t2s_project.extension import Crawl
from t2s_project.items import processing
from t2s_project.page.urls import canonical_url, host_of
from t2s_project.worker.jobs import Job, JobState


class PageProcessor(ItemPipelineManager):
    """Tells the job what the pipelines have made of its page, so that none is lost unseen."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._expected: dict[int, tuple[Job, asyncio.Event]] = {}

    def expect(self, item: object, job: Job) -> asyncio.Event:
        """The event is set when the item has left the pipelines."""
        self._expected[id(item)] = job, (processed := asyncio.Event())
        return processed

    async def process_item_async(self, item: Any) -> Any:
        if (expected := self._expected.pop(id(item), None)) is None:
            with processing(None):
                return await super().process_item_async(item)
        job, processed = expected
        try:
            with processing(job.page):
                item = await super().process_item_async(item)
        except DropItem:
            job.note_loss("a pipeline dropped it", is_error=False)
            raise
        except Exception as error:
            job.note_loss(f"a pipeline raised {type(error).__name__}", is_error=True)
            raise
        finally:
            processed.set()
        if job.page and job.page.record:
            job.record = job.page.record
        elif ItemAdapter.is_item(item):
            job.note_loss("ClusterPipeline is off", is_error=False)
        else:
            job.note_loss("a pipeline returned no item", is_error=True)
        return item


class LeaseMiddleware(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._crawl = Crawl.of(crawler)
        self._yielding: set[Job] = set()

    async def process_start(self, start: AsyncIterator[Any]) -> AsyncIterator[Any]:
        """The user has named the hosts of start requests, as those of seeds."""
        await self._crawl.begun.wait()
        async for output in start:
            if isinstance(output, Request) and (url := canonical_url(output.url)):
                await self._crawl.worker.note_start(host_of(url))
            yield output

    def process_spider_input(self, response: Response) -> None:
        if job := self._crawl.worker.job_of(response.request):
            job.state = JobState.SCRAPING

    async def process_spider_output(
        self, response: Response | None, result: AsyncIterator[Any]
    ) -> AsyncIterator[Any]:
        if not (job := response and self._crawl.worker.job_of(response.request)):
            async for output in result:
                yield output
            return
        processor, processed = cast(PageProcessor, self.crawler.engine.scraper.itemproc), None
        self._yielding.add(job)
        try:
            async for output in result:
                if processed is None and _is_item_of(job, output):
                    processed = processor.expect(output, job)
                yield output
        finally:
            if processed:
                await processed.wait()
            self._yielding.discard(job)
            self._crawl.worker.end(job)

    def process_spider_exception(self, response: Response | None, exception: Exception) -> None:
        if job := response and self._crawl.worker.job_of(response.request):
            if job.record is None:
                job.note_loss(f"the spider raised {type(exception).__name__}", is_error=True)
            if job not in self._yielding:
                self._crawl.worker.end(job)


def _is_item_of(job: Job, output: object) -> bool:
    """A subclass may have changed the item's type, and may yield others that have the same URL."""
    if not (job.page and job.page.is_storable and ItemAdapter.is_item(output)):
        return False
    return "relevance" in (item := ItemAdapter(output)) and "url" in item
