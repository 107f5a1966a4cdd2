"""Focusing a project's own spider, which keeps its callbacks, items and scheduler."""

import asyncio
import logging
import math
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any
from weakref import WeakKeyDictionary, proxy

from msgspec.structs import replace
from scrapy import Request, Spider, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider, DontCloseSpider
from scrapy.http import Response
from scrapy.spidermiddlewares.base import BaseSpiderMiddleware

from t2s_project.component import Component
from t2s_project.config.options import KNOWLEDGE, SCORING, TOPIC, Options, names_in, read_options
from t2s_project.config.settings import options_in, setting_of
from t2s_project.crawl.analysis import PageAnalyzer, ScoredPage
from t2s_project.crawl.fetch.client import Fetched
from t2s_project.crawl.fetch.downloads import plain_headers, redirect_target
from t2s_project.crawl.fetch.lengths import PAGE_STATUSES, page_headers
from t2s_project.crawl.jobs import Job
from t2s_project.crawl.local_policies import POLICY, LocalPolicies
from t2s_project.crawl.local_store import LocalStore
from t2s_project.crawl.stock import check_feeds
from t2s_project.crawl.summary import moved_lines
from t2s_project.crawl.topic import define, needs_network
from t2s_project.errors import InputError
from t2s_project.extension import TopicExtension, close_spider, report_failure
from t2s_project.frontier.messages import Lease
from t2s_project.items import PageItem
from t2s_project.middlewares.requests import secret_headers
from t2s_project.page.actions import is_login_address
from t2s_project.page.document import Block, Link
from t2s_project.page.signals import declares_challenge
from t2s_project.page.urls import canonical_url, origin_of
from t2s_project.pipelines import (
    ClusterPipeline,
    OntologyPipeline,
    PagePipeline,
    PreprocessPipeline,
    TaxonomyPipeline,
)
from t2s_project.processor import PageProcessor
from t2s_project.scoring.scorer import LinkFeatures, next_training_at
from t2s_project.scoring.topic.summary import reading
from t2s_project.store.records import Record, VisitResult
from t2s_project.terminal import plain
from t2s_project.text.fingerprints import Fingerprint

logger = logging.getLogger(__name__)
_OPTIONS = ("query", "crawl", "data", "out", "format", *names_in(TOPIC, KNOWLEDGE, SCORING))
_SHOWN = ("kind", "relevance", "on_topic", "cluster", "scores", "concepts")
_STEPS = 20  # of priority, for each factor of e in a link's chance
_LINKED = LinkFeatures(page=0.5, trail=1.0)  # tells the scorer that a page is no seed
_RESULTS: dict[int, VisitResult] = {304: "unchanged", 404: "gone", 410: "gone"}
_SPARE_CHECKS = 20  # of unlinked pages; and one more for each page that the spider fetches


class Focus(TopicExtension):
    """The extension: it holds the topic, learns from the pages, and stores them if asked to."""

    _policies: LocalPolicies  # with a store

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._is_open = False
        self._store: LocalStore | None = None
        self._jobs: WeakKeyDictionary[Request, Job] = WeakKeyDictionary()
        self._links: WeakKeyDictionary[Job, dict[str, LinkFeatures]] = WeakKeyDictionary()
        self._samples: list[bytes] = []
        self._count, self._next_training = 0, next_training_at(0)
        self._training = asyncio.Lock()
        self._answered: set[str] = set()  # the pages whose links are known to be as they now are
        self._checks_left, self._checking = _SPARE_CHECKS, set[asyncio.Future[None]]()
        self._got_cookies = False
        crawler.signals.connect(self._note_login, signals.response_downloaded)
        crawler.signals.connect(self._note_redirect, signals.response_downloaded)
        crawler.signals.connect(self._idle, signals.spider_idle)
        crawler.signals.connect(self._open, signals.spider_opened)
        crawler.signals.connect(self._close, signals.spider_closed)

    async def find_original(self, url: str, mark: Fingerprint) -> str | None:
        return self._store.originals.find_original(url, mark) if self._store else None

    def job_of(self, request: Request) -> Job | None:
        return self._jobs.get(request)

    async def settle_language(self, language: str) -> None:
        definition = self.analyzer.definition
        if language and definition.topic.is_language_open:
            self.analyzer.change_topic(definition.in_language(language).topic)

    def begin(self, request: Request, response: Response) -> None:
        """Give a page a job, on which the t2s spider's middlewares then work."""
        self._jobs.pop(request, None)
        url = None if POLICY in request.meta else canonical_url(response.url)
        if not (self._is_open and url) or url.endswith("/robots.txt") or _target(response):
            return None
        headers, via = page_headers(request, response), request.meta.get("t2s_via")
        if response.status not in PAGE_STATUSES:
            result = "blocked" if declares_challenge(headers) else _RESULTS.get(response.status)
            return self.note(request, result or "blocked")
        lease = Lease("", url, "seed", via=via or "seed", depth=request.meta.get("depth", 0))
        job = Job(lease, proxy(request), _LINKED if via else ())  # it must not keep its key alive
        job.response, self._jobs[request] = Fetched(url, headers, response.body), job
        return None

    async def end(self, request: Request) -> dict[str, Any] | None:
        """File and store a job's page, and learn from it. Returns what the spider is told."""
        if (job := self.job_of(request)) is None:
            return None
        if (page := job.page) is None:
            self.note(request, "blocked")
            return None
        document, self._links[job] = page.document, dict(page.assessment.links)
        if document.noindex:
            self.note(request, "blocked" if document.stand_in in ("error", "login") else "gone")
        if self._store:
            self._answered.add(document.url)
            self._checks_left += "t2s_check" not in request.meta
            for linked in (document.url, *(link.url for link in document.links)):
                self._store.parents.pop(linked, None)
        if document.is_listing:
            return None
        # The answer to a form is not the page at the form's address.
        is_kept = page.is_storable and request.method == "GET"
        item, store = PageItem.of(page), self._store if is_kept else None
        await (self._storing if store else self._filing).process_page(item, page)
        if store and page.record:
            await self._keep(store, page.record)
        await self._learn(page)
        return {name: item[name] for name in _SHOWN}

    def note(self, request: Request, result: VisitResult, moved_to: str = "") -> None:
        """Tell the store of an answer that is no page. It acts on it as for the t2s spider."""
        if self._store and request.method == "GET" and (url := canonical_url(request.url)):
            self._store.note(url, result, moved_to)
            self._store.parents.pop(url, None)
            if result == "gone":
                self._answered.add(url)

    def priority(self, request: Request, source: Request | None) -> int:
        """0 or less, so that start requests go first. One that follows no page keeps its own."""
        job = self.job_of(source) if source else None
        if not (job and (page := job.page) and (url := canonical_url(request.url))):
            return 0
        links, analyzer = self._links.setdefault(job, {}), self.analyzer
        if self._store:
            self._store.parents.pop(url, None)
        request.meta["t2s_via"] = page.document.url
        if analyzer.definition.topic.spec.strategy == "bfs" or url in page.document.listings:
            return -int(request.meta.get("depth", 0))
        if url not in links:  # the spider has made it up, or found it where T2S does not look
            link = Link(url, str(request.meta.get("link_text", "")), 0)
            document = replace(page.document, links=(link,), blocks=(Block(link.anchor),))
            links |= analyzer.scorer.score_links(
                document, page.terms, LinkFeatures(page.assessment.relevance)
            )
        return round(_STEPS * math.log(max(analyzer.scorer.link_chance(links[url]), 1e-6)))

    async def _open(self, spider: Spider) -> None:
        try:
            check_feeds(spider)
            options = _options(options_in(self.crawler.settings))
            definition = await define(options, None)
            if options.data or options.out:
                self._store = await asyncio.to_thread(
                    LocalStore, options, definition, spider.settings
                )
                definition, self._policies = self._store.definition, LocalPolicies(self.crawler)
            logger.info("%s", plain(reading(definition.topic)))
            self.analyzer = await asyncio.to_thread(PageAnalyzer, definition)
            if self._store:
                self.analyzer.templates = self._store.templates
            self._filing = self._processor(OntologyPipeline, TaxonomyPipeline)
            self._storing = self._processor(
                PreprocessPipeline, OntologyPipeline, TaxonomyPipeline, ClusterPipeline
            )
            self._is_open = True
        except Exception as error:
            report_failure(self.crawler, error)
            raise CloseSpider("failed", error=True) from None

    def _processor(self, *pipelines: type[PagePipeline]) -> PageProcessor:
        """Apart from Scrapy's, which has the spider's own items."""
        return PageProcessor(*(each(self.crawler) for each in pipelines), crawler=self.crawler)

    def _note_login(self, request: Request, response: Response) -> None:
        """A cookie that a site has set unasked is no login, unless a form was sent as well."""
        if self._store and not self._store.has_login:
            secrets = secret_headers(request)
            sets_cookie = b"Set-Cookie" in response.headers
            self._store.has_login = bool(
                secrets - ({b"Cookie"} if self._got_cookies else set())
                or request.cookies
                or (request.method == "POST" and (sets_cookie or self._got_cookies))
            )
            self._got_cookies |= sets_cookie

    def _note_redirect(self, request: Request, response: Response) -> None:
        """Scrapy's own middleware takes a redirect before ours sees it."""
        if self._store and (target := _target(response)) and target != canonical_url(request.url):
            is_permanent = response.status in (301, 308) and not is_login_address(target)
            self.note(request, "gone" if is_permanent else "blocked", target * is_permanent)

    def _idle(self) -> None:
        """A deleted page loses its link too, so the spider itself would never learn of it."""
        if self._store and self._answered and not self._checking:
            parents, answered, self._answered = self._store.parents, self._answered, set()
            unlinked = [url for url in parents if parents[url] in answered][: self._checks_left]
            self._checks_left -= len(unlinked)
            if unlinked:
                self._spawn(self._check({url: parents.pop(url) for url in unlinked}))
        if self._checking:
            raise DontCloseSpider

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        self._checking.add(task := asyncio.ensure_future(work))
        task.add_done_callback(self._checking.remove)

    async def _check(self, parents: dict[str, str]) -> None:
        """Through the downloader's middlewares, but to none of the spider's callbacks."""
        for url, parent in parents.items():
            with suppress(Exception):
                request = Request(url, meta={"t2s_via": parent, "t2s_check": True})
                await self.crawler.engine.download_async(request)

    async def _keep(self, store: LocalStore, record: Record) -> None:
        try:
            if (origin := origin_of(record.url)) not in self._policies.asked:
                self._policies.asked.add(origin)
                self._spawn(self._policies.ask(origin, store))
            await store.add(record)
        except Exception as error:
            self._store = None
            report_failure(self.crawler, error)
            close_spider(self.crawler, "failed")

    async def _learn(self, page: ScoredPage) -> None:
        self._samples.append(page.assessment.sample)
        self._count += 1
        if self._count >= self._next_training:
            self._next_training = next_training_at(self._count)
            async with self._training:
                samples, self._samples, scorer = self._samples, [], self.analyzer.scorer
                scorer.adopt(await asyncio.to_thread(scorer.fork().learn, samples))

    async def _close(self, reason: str) -> None:
        for task in self._checking:
            task.cancel()
        is_whole = reason not in ("shutdown", "cancelled", "failed")
        try:
            if self._store and self._is_open:
                line, moved = await self._store.finish(self.analyzer, is_whole)
                logger.info("%s", plain(" ".join([line, *moved_lines(moved)])))
        except Exception as error:
            report_failure(self.crawler, error)


class AnswerMiddleware(Component):
    """A downloader middleware: it opens a job for a page, and tells the store of other answers."""

    def process_response(self, request: Request, response: Response) -> Response:
        Focus.of(self.crawler).begin(request, response)
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        Focus.of(self.crawler).note(request, "blocked")


class ResultMiddleware(Component):
    """A downloader middleware: it leaves the relevance, cluster and scores in meta["t2s"]."""

    async def process_response(self, request: Request, response: Response) -> Response:
        request.meta["t2s"] = None
        try:
            request.meta["t2s"] = await Focus.of(self.crawler).end(request)
        except Exception:  # the spider must get its response all the same
            logger.exception("Cannot analyse %s", plain(request.url))
        return response


class LinkPriorityMiddleware(BaseSpiderMiddleware):
    """A spider middleware: it adds T2S's priority to that of each request from a callback."""

    def get_processed_request(self, request: Request, response: Response | None) -> Request:
        if response is not None:
            request.meta.pop("t2s", None)  # from a copy of the response's meta
            request.priority += Focus.of(self.crawler).priority(request, response.request)
        return request


def _target(response: Response) -> str | None:
    if response.status < 300:
        return None
    return redirect_target(response.url, response.status, plain_headers(response))


def _options(given: dict[str, object]) -> Options:
    if others := [setting_of(name) for name in given if name not in _OPTIONS]:
        raise InputError(
            f"{' and '.join(others)} would steer the t2s spider only. Your own spider follows "
            "Scrapy's settings, such as CLOSESPIDER_PAGECOUNT and DOWNLOAD_DELAY."
        )
    if needs_network(options := read_options(given)):
        raise InputError(
            "This topic needs pages from the web. Make it with `t2s topic --save FILE`, and set "
            "T2S_TOPIC to that file."
        )
    return options
