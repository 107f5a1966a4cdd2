"""The other peer in benchmarks.speed: Crawl4AI over plain HTTP. Run by a Python that has it."""

import asyncio
import sys

from crawl4ai import AsyncWebCrawler, CrawlerRunConfig
from crawl4ai.async_crawler_strategy import AsyncHTTPCrawlerStrategy
from crawl4ai.deep_crawling import BFSDeepCrawlStrategy, FilterChain, URLPatternFilter


async def crawl(seed, pages):
    loopback = FilterChain([URLPatternFilter(["http://127.0.0.*"])])
    strategy = BFSDeepCrawlStrategy(99, loopback, include_external=True, max_pages=pages)
    config = CrawlerRunConfig(deep_crawl_strategy=strategy, verbose=False)
    async with AsyncWebCrawler(crawler_strategy=AsyncHTTPCrawlerStrategy()) as crawler:
        await crawler.arun(seed, config=config)


if __name__ == "__main__":
    asyncio.run(crawl(sys.argv[1], int(sys.argv[2])))
