"""The t2s spider's middlewares: for requests, for responses, and around the spider."""

from typing import Self

from scrapy.crawler import Crawler


class Component:
    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)
