"""The spider behind both `t2s crawl` and `scrapy crawl t2s`."""

import logging
from collections.abc import AsyncIterator, Callable
from typing import Any, Self

from scrapy import Spider, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider
from scrapy.http import Response
from twisted.python.failure import Failure

from t2s_project.crawl import outcomes
from t2s_project.crawl.memory import tune_memory
from t2s_project.crawl.node import AlreadyRunning, Node
from t2s_project.crawl.options import read_options
from t2s_project.crawl.summary import Summary
from t2s_project.crawl.worker import Job, Worker
from t2s_project.errors import T2SError
from t2s_project.items import PageItem
from t2s_project.scheduler import JOB, FrontierScheduler
from t2s_project.terminal import plain

logger = logging.getLogger(__name__)


def _log_summary(summary: Summary) -> None:
    logger.info("%s", plain("\n".join(summary.lines())))


class T2SSpider(Spider):
    """Takes the options of `t2s crawl` as arguments, with underscores: `-a max_pages=100`."""

    name = "t2s"
    worker: Worker  # from the start of the crawl

    def __init__(
        self,
        name: str | None = None,
        *,
        _on_open: Callable[[Worker], None] = lambda worker: None,
        _on_summary: Callable[[Summary], None] | None = _log_summary,
        _on_failure: Callable[[Exception], None] | None = None,
        **arguments: Any,
    ) -> None:
        super().__init__(name)
        # Scrapyd adds its own, which start with an underscore.
        self._arguments = {key: value for key, value in arguments.items() if key[:1] != "_"}
        self._on_open = _on_open
        self._on_summary, self._on_failure = _on_summary, _on_failure
        self._node: Node | None = None
        self._failed = False

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        spider = super().from_crawler(crawler, *args, **kwargs)
        crawler.signals.connect(spider._item_scraped, signals.item_scraped)
        crawler.signals.connect(spider._item_lost, signals.item_dropped)
        crawler.signals.connect(spider._item_lost, signals.item_error)
        crawler.signals.connect(spider._set_exit_status, signals.engine_stopped)
        return spider

    async def start(self) -> AsyncIterator[Any]:
        """Yields nothing: requests come from the frontier. Scrapy stays open until this returns."""
        try:
            scheduler = self.crawler.engine.scheduler
            if not isinstance(scheduler, FrontierScheduler):
                raise T2SError('The spider needs ADDONS = {"t2s_project.addon.Addon": 100}.')
            tune_memory()
            options = read_options(self._arguments)
            self._node = Node(self.crawler, options, self._on_summary)
            await self._node.open()
            self.worker = self._node.worker
            scheduler.attach(self.worker)
            self._on_open(self.worker)
            await self._node.work()
        except AlreadyRunning:
            logger.warning(
                "The crawl is running in this data folder already, so this run is left out."
            )
        except Exception as error:
            self._fail(error)
            raise CloseSpider("failed") from None
        return
        yield

    async def parse(self, response: Response) -> AsyncIterator[PageItem]:
        """Yield the page's item. Its links reach the frontier with the commit, not from here."""
        job: Job = response.meta[JOB]
        if job.page and not (job.page.document.noindex or job.page.document.is_listing):
            yield PageItem.of(job, job.page)
        else:
            self.worker.finish(job)

    def download_failed(self, failure: Failure) -> None:
        request = failure.request  # type: ignore[attr-defined]
        unfetched = self.worker.client.explain(failure.value or Exception(), request)
        self.crawler.stats.inc_value("t2s/download_failures")
        self.worker.settle(outcomes.of_failure(request.meta[JOB].lease, unfetched))

    def closed(self, reason: str) -> None:
        try:
            if self._node:
                self._node.close(tidy=not self._failed)
        except Exception as error:
            self._fail(error)

    def _item_scraped(self, item: object) -> None:
        if isinstance(item, PageItem):
            self.worker.finish(item.job)

    def _item_lost(self, item: object, failure: Failure | None = None) -> None:
        if isinstance(item, PageItem):
            item.page.loss = f"a pipeline raised {type(failure.value).__name__}" if failure else ""
            item.page.record = None
            self.worker.finish(item.job)

    def _fail(self, error: Exception) -> None:
        if self._failed:
            return
        self._failed = True
        if self._on_failure:
            self._on_failure(error)
        elif isinstance(error, T2SError | OSError):
            logger.error("%s", plain(str(error)))
        else:
            logger.error("The crawl failed.", exc_info=error)

    def _set_exit_status(self) -> None:
        # `scrapy crawl` exits 0 however a spider closes, and 1 if the crawler is left without one.
        if self._failed:
            self.crawler.spider = None
