"""Downloader middlewares that read the answer to a request, and record it on its job."""

import asyncio
import logging
import time
from typing import cast
from urllib.parse import urlsplit

from msgspec.structs import replace
from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadTimeoutError
from scrapy.http import Response
from scrapy.http.cookies import CookieJar

from t2s_project.component import Component, is_set
from t2s_project.crawl.fetch.client import Fetched
from t2s_project.crawl.fetch.downloads import (
    MOST_RETRIES,
    REDIRECTS,
    build_request,
    is_ours,
    location,
    plain_headers,
    redirect_target,
)
from t2s_project.crawl.fetch.lengths import BROKEN, LATE, PAGE_STATUSES, PART, page_headers
from t2s_project.crawl.fetch.render import Renderer
from t2s_project.crawl.jobs import Job
from t2s_project.crawl.outlinks import prioritise, translations_in
from t2s_project.crawl.worker import LEASE, Worker
from t2s_project.extension import CrawlExtension, TopicExtension
from t2s_project.frontier.messages import Lease
from t2s_project.frontier.server import GaveUpError
from t2s_project.page.actions import acting_links, address_acts
from t2s_project.page.document import Challenge, PageError, Reason, code_of
from t2s_project.page.listings import is_sitemap_name
from t2s_project.page.media import TRUNCATED, kept_headers, media_type, signal_headers
from t2s_project.page.signals import declares_challenge
from t2s_project.page.translations import TranslationFinder
from t2s_project.store.records import RDF_MEDIA_TYPES, Record, Visit, pack_body

logger = logging.getLogger(__name__)
_CARRIED = (LEASE, "t2s_page", "t2s_sitemap", "t2s_via", "t2s_chain", "depth")
_RDF_SUFFIXES = {
    "ttl": "text/turtle",
    "nt": "application/n-triples",
    "jsonld": "application/ld+json",
    **dict.fromkeys(("rdf", "owl", "xml"), "application/rdf+xml"),
}


class JobMiddleware(Component):
    """Passes on a response whose job has no outcome yet."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self.crawl = TopicExtension.of(crawler)

    @property
    def worker(self) -> Worker:
        """Only the t2s spider has one."""
        return cast(CrawlExtension, self.crawl).worker

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        if (job := self.crawl.job_of(request)) and job.outcome is None:
            try:
                return await self.read(job, response) or response
            except Challenge as error:
                job.note("failed", str(error), "refused")
            except PageError as error:
                self.crawler.stats.inc_value("t2s/unreadable")
                job.note("failed", error.args[0])
            except GaveUpError:
                job.note("retry", "Redis was away").retries = MOST_RETRIES
            except Exception as error:  # one strange page must not end a week's crawl
                logger.exception("Cannot analyse %s", job.lease.url)
                job.note("failed", f"could not be analysed ({type(error).__name__})")
                job.page = None
        return response

    async def read(self, job: Job, response: Response) -> Request | None:
        """Returns a request that is to be made in this one's place."""
        raise NotImplementedError


class StatusMiddleware(JobMiddleware):
    """Redirects, errors and bodies that are cut short."""

    def process_request(self, request: Request) -> None:
        is_chosen = is_set(self.crawler.settings, "DOWNLOAD_FAIL_ON_DATALOSS")
        if is_ours(request) and self.crawl.job_of(request) and not is_chosen:
            request.meta["download_fail_on_dataloss"] = False

    async def read(self, job: Job, response: Response) -> Request | None:
        headers, status = page_headers(job.request, response), response.status
        if declares_challenge(headers):
            raise Challenge
        if status in PAGE_STATUSES and (why := job.request.meta.get("t2s_unread")):
            job.note("failed", why)
        elif status in PAGE_STATUSES:
            self._take(job, Fetched(job.lease.url, headers, response.body))
        elif status in REDIRECTS:
            return await self._redirect(job, response)
        else:  # Scrapy has already tried the user's own request again
            is_retried = self._is_passing(status) and is_ours(job.request)
            job.note_status(status, self.worker.retry_times if is_retried else 0)
            if status == 304 and isinstance(job.record, Visit):
                job.record = replace(job.record, headers=signal_headers(headers))
        return None

    def _take(self, job: Job, page: Fetched) -> None:
        """A part of a page is kept only when the retries have not brought all of it."""
        why, retries = page.headers.get(TRUNCATED, ""), self.worker.retry_times
        retries *= is_ours(job.request)
        if why == LATE:
            job.note_error(self.worker.client.explain(DownloadTimeoutError(), job.request), retries)
        elif why and not page.body:
            job.note("retry", why, "no_response").retries = retries
        elif why in (BROKEN, PART) and job.lease.tries < retries:
            job.note("retry", why).retries = retries
        else:
            job.response = page

    def _is_passing(self, status: int) -> bool:
        if is_set(self.crawler.settings, "RETRY_HTTP_CODES"):
            return status in map(int, self.crawler.settings.getlist("RETRY_HTTP_CODES"))
        return status >= 500 or status in (408, 429)

    async def _redirect(self, job: Job, response: Response) -> Request | None:
        """The frontier gets the target, unless the next request needs more than its URL."""
        settings, worker = self.crawler.settings, self.worker
        target = redirect_target(job.lease.url, response.status, plain_headers(response))
        job.note_redirect(response.status, target or "")
        if target is None:
            job.note_dead_end("no http or https address", "")
        elif not (settings.getbool("REDIRECT_ENABLED") and is_ours(job.request)):
            job.note_dead_end(target, "redirects are switched off")
        elif job.lease.hops >= min(settings.getint("REDIRECT_MAX_TIMES"), MOST_RETRIES):
            job.follow(job.granted.url)
            job.note("failed", "redirects without end")
        elif why := worker.plan.policy.scope.objection(target, 0, _leads_to_sitemap(job, target)):
            job.note_dead_end(target, why)
        elif _has_login(worker) and address_acts(target):
            job.departure = "blocked"
            job.note_dead_end(target, "skipped, since it acts")
        elif await _follow(worker, job, target, location(response)):
            meta = {name: job.request.meta[name] for name in _CARRIED if name in job.request.meta}
            meta.setdefault("t2s_chain", CookieJar())
            errback, headers = job.request.errback, job.lease.conditions
            return build_request(location(response), meta, errback=errback, headers=headers)
        else:
            job.note("moved").links = [worker.plan.candidate(target)]
        return None


def _leads_to_sitemap(job: Job, target: str) -> bool:
    return "t2s_sitemap" in job.request.meta and is_sitemap_name(target)


def _has_login(worker: Worker) -> bool:
    """The worker's plan is a moment behind a login of the user's own code."""
    return worker.plan.has_login or worker.client.credentials.has_login


async def _follow(worker: Worker, job: Job, target: str, address: str) -> bool:
    """Take the job along, if its chain has cookies or an address that is not in canonical form."""
    if "t2s_chain" not in job.request.meta and address == target:
        return False
    frontier = worker.frontier
    kind = (
        "" if target == job.granted.url else await frontier.server.call(frontier.open_kind, target)
    )
    if kind is not None:
        await worker.client.turns.release(job.turn)
        job.follow(target, is_stored=kind == "revisit")
    return kind is not None


class RdfMiddleware(JobMiddleware):
    """An RDF document that a page has linked to is stored as it came."""

    async def read(self, job: Job, response: Response) -> None:
        lease = job.lease
        if lease.kind != "rdf" or job.response is None:
            return
        headers = job.response.headers
        kind = stated = media_type(headers.get("content-type", ""))
        # Servers often send RDF as plain text or bytes. The link promised it, so its name decides.
        if stated not in (*RDF_MEDIA_TYPES, "text/html"):
            kind = _RDF_SUFFIXES.get(urlsplit(lease.url).path.rpartition(".")[2].lower(), stated)
        if kind in RDF_MEDIA_TYPES:
            job.note("done")
            job.record = Record(
                url=lease.url,
                fetched_at=time.time(),
                media_type=kind,
                headers=kept_headers(headers),
                body=pack_body(response.body),
                found_via=lease.via,
                depth=lease.depth,
            )


class ParseMiddleware(JobMiddleware):
    async def read(self, job: Job, response: Response) -> None:
        if job.response:
            job.document = await self.crawl.analyzer.parse(job.response)
            if "t2s_sitemap" in job.request.meta and not job.document.is_listing:
                self._refuse_stray(job.lease)

    def _refuse_stray(self, lease: Lease) -> None:
        """Many sites answer with a page where they have no sitemap."""
        if why := self.worker.plan.policy.scope.objection(lease.url):
            raise PageError(Reason(f"no sitemap, and {why}", code_of(why)))
        if lease.kind == "guess" and is_sitemap_name(lease.url):
            raise PageError("no sitemap")


class RenderMiddleware(JobMiddleware):
    """With --render auto, runs the scripts of a page that is empty without them."""

    _renderer: Renderer | None = None

    async def read(self, job: Job, response: Response) -> None:
        is_empty = job.document is not None and job.document.needs_scripts
        if job.response and is_empty and self.worker.plan.render == "auto":
            if self._renderer is None:
                self._renderer = Renderer(self.crawler, self.worker.client)
                self.crawler.signals.connect(self._renderer.close, signals.spider_closed)
            job.response = await self._renderer.render(job.response)
            job.document = await self.crawl.analyzer.parse(job.response)


class RelevanceMiddleware(JobMiddleware):
    """Counts the page's terms, and scores the page and its links' words against the topic.

    A wiki's page about the wiki is not scored, unless the user has asked for it.
    """

    async def read(self, job: Job, response: Response) -> None:
        if not (job.response and (document := job.document)):
            return
        await self.crawl.settle_language(document.language)
        if document.is_housekeeping and not job.is_meant:
            raise PageError("skipped: a wiki's page about the wiki")
        await self.crawl.keep_step()
        terms = self.crawl.analyzer.terms_of(document)
        await self.crawl.keep_step()
        _, headers, body = job.response
        job.page = self.crawl.analyzer.analyse(
            document, body, headers, job.arrival, job.fetched, job.keep_going, terms
        )
        job.page.found_via, job.page.depth = job.lease.via, job.lease.depth


class PriorityMiddleware(JobMiddleware):
    """Gives the page's links their priorities. They reach the frontier with the commit."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._finder = TranslationFinder()

    async def read(self, job: Job, response: Response) -> None:
        if page := job.page:
            actions = {}
            if _has_login(self.worker):
                actions = await asyncio.to_thread(
                    acting_links, page.document, page.body, page.headers
                )
            sitemaps = job.request.meta.get("t2s_sitemaps")
            plan, language = self.worker.plan, self.crawl.analyzer.definition.topic.spec.language
            translations = translations_in(page, plan, language, self._finder)
            job.links = prioritise(page, plan, actions, sitemaps, translations)
