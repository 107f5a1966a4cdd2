"""The peer in benchmarks.speed: a stock scrapy-redis spider that keeps text and follows links."""

from scrapy import Spider
from scrapy.http import HtmlResponse
from scrapy.linkextractors import LinkExtractor


class Stock(Spider):
    name = "stock"
    custom_settings = {
        "SCHEDULER": "scrapy_redis.scheduler.Scheduler",
        "DUPEFILTER_CLASS": "scrapy_redis.dupefilter.RFPDupeFilter",
        "LOG_LEVEL": "ERROR",
    }
    links = LinkExtractor(allow=r"^http://127\.0\.0\.")

    def __init__(self, seed):
        super().__init__(start_urls=[seed])

    def parse(self, response):
        if isinstance(response, HtmlResponse):
            yield {"url": response.url, "text": " ".join(response.css("body ::text").getall())}
            yield from response.follow_all(self.links.extract_links(response))
