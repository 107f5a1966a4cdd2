"""The downloader middleware that reads each page and gives its links their priority."""

import asyncio
import logging
from contextlib import suppress
from typing import Any, Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import Response

from t2s_project.crawl import outcomes
from t2s_project.crawl.client import Fetched
from t2s_project.crawl.downloads import plain_headers
from t2s_project.crawl.render import Renderer
from t2s_project.crawl.worker import Job, Worker
from t2s_project.frontier.scripts import OutageError
from t2s_project.page.document import Document, PageError
from t2s_project.page.media import media_type
from t2s_project.page.parse import is_pdf, parse_page
from t2s_project.scheduler import JOB
from t2s_project.store.records import RDF_MEDIA_TYPES

logger = logging.getLogger(__name__)
_RDF_SUFFIXES = {
    "ttl": "text/turtle",
    "nt": "application/n-triples",
    "jsonld": "application/ld+json",
    **dict.fromkeys(("rdf", "owl", "xml"), "application/rdf+xml"),
}
_LARGE_BYTES = 2**20  # larger pages and PDFs are parsed in a thread, so that others go on


def _rdf_type(url: str, headers: dict[str, str]) -> str | None:
    """Servers often send RDF as plain text or bytes; the link promised it, so its name decides."""
    stated = media_type(headers.get("content-type", ""))
    if stated in RDF_MEDIA_TYPES:
        return stated
    return None if stated == "text/html" else _RDF_SUFFIXES.get(url.rpartition(".")[2])


class PriorityMiddleware:
    """Parses a page once, scores it against the topic and scores its links.

    The result is left on the request's job. An answer that is no page ends its lease here.
    """

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._one_at_a_time = asyncio.Lock()
        self._renderer: Renderer | None = None
        crawler.signals.connect(self._close, signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_response(self, request: Request, response: Response) -> Response:
        job: Job | None = request.meta.get(JOB)
        if job is None:
            return response
        spider: Any = self._crawler.spider
        worker: Worker = spider.worker
        lease, headers = job.lease, plain_headers(response)
        if response.status not in (200, 203):
            worker.settle(outcomes.of_status(lease, response.status, headers, worker.plan))
        elif lease.kind == "rdf" and (kind := _rdf_type(lease.url, headers)):
            worker.settle(outcomes.of_rdf(lease, kind, headers, response.body))
        else:
            await self._analyse(worker, job, response.body, headers)
        return response

    async def _analyse(
        self, worker: Worker, job: Job, body: bytes, headers: dict[str, str]
    ) -> None:
        lease = job.lease
        arrival = () if lease.kind == "seed" else lease.evidence
        try:
            document = await self._parse(lease.url, body, headers)
            if document.needs_scripts and worker.plan.render == "auto":
                worker.pass_turn(job)
                self._renderer = self._renderer or Renderer(self._crawler, worker.client)
                shown = await self._renderer.render(Fetched(lease.url, headers, body))
                body, headers = shown.body, shown.headers
                document = await self._parse(lease.url, body, headers)
            with suppress(OutageError):
                worker.learning.settle_language(document.language)
            job.page = worker.analyst.analyse(
                document, body, headers, arrival, worker.fetched, worker.plan.keep_going
            )
        except PageError as error:
            self._crawler.stats.inc_value("t2s/unreadable")
            worker.finish(job, str(error))
        except Exception as error:  # one strange page must not end a week's crawl
            logger.exception("Cannot analyse %s", lease.url)
            worker.finish(job, f"could not be analysed ({type(error).__name__})")

    async def _close(self) -> None:
        if self._renderer:
            await self._renderer.close()

    async def _parse(self, url: str, body: bytes, headers: dict[str, str]) -> Document:
        if len(body) < _LARGE_BYTES and not is_pdf(body):
            return parse_page(url, body, headers)
        async with self._one_at_a_time:
            return await asyncio.to_thread(parse_page, url, body, headers)
