"""The spider behind both `t2s crawl` and `scrapy crawl t2s`. `CrawlExtension` feeds it."""

from collections.abc import AsyncIterator
from typing import Any, Self

from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.settings import BaseSettings

from t2s_project.crawl.stock import add_defaults, uri_parameters
from t2s_project.extension import CrawlExtension
from t2s_project.items import PageItem


class T2SSpider(Spider):
    """Takes the options of `t2s crawl` as arguments, with underscores: `-a max_pages=100`."""

    name = "t2s"
    given: dict[str, Any]  # all arguments, also those that a subclass takes for itself

    def __init__(self, name: str | None = None, **arguments: Any) -> None:
        super().__init__(name)
        # Scrapyd adds its own, which start with an underscore.
        self.arguments = {key: value for key, value in arguments.items() if key[:1] != "_"}

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        if not any("t2s_project.addon" in str(addon) for addon in settings.getdict("ADDONS")):
            add_defaults(settings, {"ADDONS": {"t2s_project.addon.Addon": 100}})

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        spider = super().from_crawler(crawler, *args, **kwargs)
        spider.given = kwargs
        for name in uri_parameters(crawler.settings) & spider.arguments.keys():
            if not hasattr(spider, name):  # Scrapy fills a feed's URI from the attributes
                setattr(spider, name, spider.arguments[name])
        return spider

    async def start(self) -> AsyncIterator[Any]:
        """Yields nothing: `start_urls` become seeds, and requests come from the frontier."""
        return
        yield

    async def parse(self, response: Response) -> AsyncIterator[PageItem]:
        """Yield the page's item. Its links reach the frontier with the commit, not from here."""
        worker = CrawlExtension.of(self.crawler).worker
        if (job := worker.job_of(response.request)) and job.page and job.is_kept(worker.plan):
            job.page.site = job.request.meta.get("t2s_site", job.page.site)
            yield PageItem.of(job.page)
