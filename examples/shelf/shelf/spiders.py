"""The project's own spiders. T2S leaves the first alone, and focuses the second."""

from urllib.parse import urlsplit

from scrapy import Request, Spider
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule


class TitleSpider(Spider):
    """scrapy crawl title -a url=URL"""

    name = "title"

    async def start(self):
        yield Request(self.url)

    def parse(self, response):
        yield {"url": response.url, "title": response.css("title::text").get()}


class GuideSpider(CrawlSpider):
    """scrapy crawl guide -a url=URL -O items.jsonl -s T2S_OUT=feeds"""

    name = "guide"
    custom_settings = {"T2S_QUERY": "renewable energy", "CLOSESPIDER_PAGECOUNT": 200}
    rules = [Rule(LinkExtractor(), "parse_page", follow=True)]

    def __init__(self, url):
        super().__init__(start_urls=[url], allowed_domains=[urlsplit(url).hostname])

    def parse_page(self, response):
        page = response.meta["t2s"]
        if page and page["on_topic"]:
            yield {"url": response.url, "cluster": page["cluster"]}
