"""The outermost spider middleware: it sees when a lease is over."""

from collections.abc import AsyncIterator
from typing import Any, cast

from itemadapter import ItemAdapter
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from t2s_project.component import Component
from t2s_project.crawl.jobs import Job, JobState
from t2s_project.extension import CrawlExtension
from t2s_project.page.urls import canonical_url, host_of
from t2s_project.processor import PageProcessor


class LeaseMiddleware(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._crawl = CrawlExtension.of(crawler)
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
                if processed is None and job.page and job.page.is_storable and _is_page(output):
                    processed = processor.expect(output, job, job.page)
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


def _is_page(output: object) -> bool:
    """A subclass may have changed the item's type, and may yield others that have the same URL."""
    return ItemAdapter.is_item(output) and {"relevance", "url"} <= ItemAdapter(output).keys()
