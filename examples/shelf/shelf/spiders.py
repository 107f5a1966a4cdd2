"""A spider that the project had before T2S."""

from scrapy import Request, Spider


class TitleSpider(Spider):
    """scrapy crawl title -a url=URL"""

    name = "title"

    async def start(self):
        yield Request(self.url)

    def parse(self, response):
        yield {"url": response.url, "title": response.css("title::text").get()}
