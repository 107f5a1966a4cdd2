"""What the four pipelines share."""

from typing import Any, Self

from scrapy.crawler import Crawler

from t2s_project.crawl.worker import Worker
from t2s_project.items import PageItem


class Stage:
    """A pipeline that works on T2S's pages, and lets other items pass."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_item(self, item: object) -> object:
        if isinstance(item, PageItem):
            spider: Any = self._crawler.spider
            worker: Worker = spider.worker
            if "text" in item:  # a user's pipeline may have changed it
                worker.analyst.revise(item.page, str(item["title"]), str(item["text"]))
            self.process_page(item, worker)
        return item

    def process_page(self, item: PageItem, worker: Worker) -> None:
        raise NotImplementedError
