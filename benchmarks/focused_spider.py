"""An ordinary CrawlSpider with T2S's add-on, for benchmarks.harvest. Scrapy's defaults hold."""

from pathlib import Path

from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule


class Focused(CrawlSpider):
    name = "focused"
    custom_settings = {"ADDONS": {"t2s_project.addon.Addon": 100}, "LOG_LEVEL": "ERROR"}
    rules = [Rule(LinkExtractor(allow=r"^http://127\.0\.0\."), follow=True)]

    def __init__(self, seeds):
        super().__init__(start_urls=Path(seeds).read_text().split())
