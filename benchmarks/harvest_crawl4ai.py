"""Crawl4AI's best-first crawl with its own keyword scorer, over plain HTTP.

Run by `benchmarks.harvest --crawlers crawl4ai`, with a Python that has crawl4ai installed:

    PYTHON harvest_crawl4ai.py QUERY SEEDS_FILE BUDGET

Its deep crawl takes one start page, so a local page that lists the seeds is served as that page.
The seeds are given the top score, so that they are fetched first as every other crawler's are.
"""

import asyncio
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from crawl4ai import AsyncWebCrawler, CrawlerRunConfig
from crawl4ai.async_crawler_strategy import AsyncHTTPCrawlerStrategy
from crawl4ai.deep_crawling import BestFirstCrawlingStrategy
from crawl4ai.deep_crawling.scorers import KeywordRelevanceScorer


def serve_start_page(seeds: list[str]) -> str:
    body = "".join(f'<p><a href="{seed}">seed {n}</a></p>' for n, seed in enumerate(seeds)).encode()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(b"<html><body>" + body + b"</body></html>")

    server = HTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}/"


async def crawl(query: str, seeds: list[str], budget: int) -> None:
    class Scorer(KeywordRelevanceScorer):
        def score(self, url: str) -> float:
            return 2.0 if url in seeds else super().score(url)

    # It matches substrings of the URL, so the singular finds more.
    keywords = [
        word.removesuffix("s") for word in query.split() if word not in ("and", "of", "the")
    ]
    strategy = BestFirstCrawlingStrategy(
        max_depth=100, url_scorer=Scorer(keywords), include_external=True, max_pages=budget + 20
    )
    config = CrawlerRunConfig(deep_crawl_strategy=strategy, verbose=False)
    async with AsyncWebCrawler(crawler_strategy=AsyncHTTPCrawlerStrategy()) as crawler:
        await crawler.arun(serve_start_page(seeds), config=config)


if __name__ == "__main__":
    asyncio.run(crawl(sys.argv[1], Path(sys.argv[2]).read_text().split(), int(sys.argv[3])))
