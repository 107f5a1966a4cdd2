"""A worker's share of the archives: lease a slice, judge its pages, commit them together.

Most pages of an archive are off topic. So they are parsed and scored here, without their links, and
only those that are to be stored go on to the spider and the pipelines. None meets the downloader.
"""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from typing import cast

from msgspec.structs import replace
from scrapy.http import Headers, Response
from scrapy.responsetypes import responsetypes

from t2s_project.crawl.analysis import ScoredPage
from t2s_project.crawl.archive.records import Capture, Damage, Passed
from t2s_project.crawl.archive.remote import Unreadable
from t2s_project.crawl.archive.slices import Entry, SiteFile, Slice, SliceReader
from t2s_project.crawl.archive.sources import Sources
from t2s_project.crawl.fetch.client import Fetched
from t2s_project.crawl.fetch.downloads import build_request
from t2s_project.crawl.jobs import Job, JobState
from t2s_project.crawl.learning import Learner
from t2s_project.crawl.plan import ARCHIVE, Plan
from t2s_project.frontier.archives import OLDER, REPLACING, SUPERSEDED, Archives, SliceLease, Tally
from t2s_project.frontier.claims import Claims
from t2s_project.frontier.frontier import Frontier
from t2s_project.frontier.messages import Commit, Lease, Outcome
from t2s_project.page.document import Challenge, Document, PageError
from t2s_project.page.language import is_among
from t2s_project.store.records import Record, Visit, encode
from t2s_project.terminal import plain

logger = logging.getLogger(__name__)
FAR_BELOW = "far below the cut-off"
_BATCH = 64  # records that go through each stage together, which spares the processor's cache
_PREVAILING = 0.75  # the share of the first pages whose language an open topic takes
_WARNINGS = 20  # of damage, from one process

_Committed = tuple[str, int, Commit]


class ArchiveReader:
    """`scrape` takes jobs through the spider and the pipelines, unless Scrapy is closing."""

    def __init__(
        self,
        frontier: Frontier,
        claims: Claims,
        learner: Learner,
        sources: Sources,
        scrape: Callable[[list[Job]], Awaitable[object] | None],
    ) -> None:
        self._archives, self._call = Archives(frontier), frontier.server.call
        self._claims, self._learner, self._scrape = claims, learner, scrape
        self.sources, self._slices = sources, SliceReader(sources)
        self._own: str | None = None
        self._warnings = 0

    async def read_slice(self) -> bool:
        """False if there is none to be had."""
        lease = await self._call(self._archives.lease, self._claims, self._own, is_brief=True)
        if lease is None:
            return False
        self._claims.keep(lease.token, "slice")
        try:
            await self._read(lease, Slice.of(lease.slice))
        finally:
            self._claims.drop(lease.token)
        return True

    def close(self) -> None:
        self._slices.close()

    async def _read(self, lease: SliceLease, part: Slice) -> None:
        token, commit = lease.token, self._archives.commit
        try:
            if lease.is_fatal and not part.records:
                raise Unreadable("three workers died on it")
            entries, rest, size = await asyncio.to_thread(self._slices.take, part, lease.room)
        except Unreadable as error:
            stall = None if self.sources.stop.is_set() else plain(f"{part.file}\t{error}")
            if stall:
                logger.warning("%s", plain(f"Cannot read {part.file}: {error}."))
            await self._call(commit, token, Tally(), (), lease.slice, stall)
            return
        self._own = str(rest) if rest else None
        taken = str(replace(part, records=len(entries)))
        is_bounded = bool(part.records)
        news = size if not (part.file.size or any(part.start) or is_bounded) else 0
        if not await self._call(self._archives.cut, token, taken, self._own, is_bounded, news):
            return
        if lease.is_fatal:
            entries = [Entry(_set_aside(entry, part), entry.end) for entry in entries]
        tally, pages, done = Tally(), list[_Committed](), 0
        while done < len(entries) and not self.sources.stop.is_set():
            batch, counted = entries[done : done + _BATCH], deepcopy(tally)
            if (judged := await self._judge(self._captures(batch, part, counted), counted)) is None:
                break
            tally, pages, done = counted, pages + judged, done + len(batch)
        reached = entries[done - 1].end if done else part.start
        tally.size = reached.done - part.start.done
        left = str(Slice(part.file, reached, len(entries) - done)) if done < len(entries) else None
        await self._call(commit, token, tally, pages, left)

    def _captures(self, entries: Sequence[Entry], part: Slice, tally: Tally) -> list[Capture]:
        """The pages. The rest is counted."""
        for content, _ in entries:
            if isinstance(content, Passed) and content.why:
                tally.passed[content.why] += 1
            elif isinstance(content, SiteFile):
                tally.site_files.append((content.url, _ms(content.fetched_at), content.rules))
            elif isinstance(content, Damage):
                tally.damage.append(f"{plain(str(part.file))}\t{plain(str(content))}")
                self._warnings += 1
                if self._warnings <= _WARNINGS:
                    logger.warning("%s", plain(f"In {part.file}, {content}."))
        return [content for content, _ in entries if isinstance(content, Capture)]

    async def _judge(self, captures: list[Capture], tally: Tally) -> list[_Committed] | None:
        tally.pages += len(captures)
        plan, pages = self.sources.plan, await self._scored(captures, tally.losses)
        floor = plan.archive_floor * self._learner.analyzer.scorer.threshold
        kept = [page.is_storable and page.assessment.relevance >= floor for page in pages]
        noted = [
            (plan.candidate(page.document.url, source=ARCHIVE), _ms(page.fetched_at), is_kept)
            for page, is_kept in zip(pages, kept, strict=True)
        ]
        standings = await self._call(self._archives.note, noted, is_brief=True)
        jobs, gone = list[Job](), list[_Committed]()
        for page, is_kept, standing in zip(pages, kept, standings, strict=True):
            if standing == OLDER:
                tally.losses[SUPERSEDED] += 1
            elif not page.is_storable:
                tally.losses["it says noindex"] += 1
                gone += [_withdrawal(page)] if standing == REPLACING else []
            elif is_kept or standing == REPLACING:
                jobs.append(self._job(page))
            else:
                tally.losses[FAR_BELOW] += 1
        if (scraping := self._scrape(jobs)) is None:
            return None
        await scraping
        return [*gone, *(_committed(job, plan) for job in jobs)]

    async def _scored(self, captures: list[Capture], losses: Counter[str]) -> list[ScoredPage]:
        parsed, pages = list[tuple[Capture, Document]](), list[ScoredPage]()
        analyzer = self._learner.analyzer
        for capture in captures:
            with _counting(losses, capture.url):
                document = await analyzer.parse(Fetched(*capture[:3]))
                parsed.append((capture, self._checked(document)))
            await asyncio.sleep(0)
        await self._settle_language([document.language for _, document in parsed])
        for capture, document in parsed:
            with _counting(losses, capture.url):
                page = analyzer.analyse(replace(document, links=()), capture.body, capture.headers)
                page.document, page.fetched_at = document, capture.fetched_at
                page.found_via = ARCHIVE
                pages.append(page)
            await asyncio.sleep(0)
        return pages

    def _checked(self, document: Document) -> Document:
        """Raises PageError for what must not take the place of an older capture either."""
        if document.is_listing or document.is_housekeeping:
            raise PageError("a sitemap, or a wiki's page about the wiki")
        if document.soft_error:
            raise PageError("an error page or a login")
        if not is_among(document.language, self.sources.plan.page_languages):
            raise PageError("--page-language leaves it out")
        return document

    async def _settle_language(self, languages: list[str]) -> None:
        """An archive's first page may be in any language, so it takes most of them to decide."""
        if languages and (topic := self._learner.analyzer.definition.topic).is_language_open:
            [(language, count)] = Counter(languages).most_common(1)
            prevails = language and count >= _PREVAILING * len(languages)
            await self._learner.settle_language(language if prevails else topic.spec.language)

    def _job(self, page: ScoredPage) -> Job:
        url = page.document.url
        lease = Lease(self._claims.token(), url, "capture", via=ARCHIVE)
        request = build_request(url, {"t2s_page": True, "depth": 0, "t2s_via": ARCHIVE})
        response = Fetched(url, dict(page.headers), page.body)
        return Job(lease, request, state=JobState.SCRAPING, response=response, page=page)


@contextmanager
def _counting(losses: Counter[str], url: str) -> Iterator[None]:
    try:
        yield
    except Challenge:
        losses["a challenge"] += 1
    except PageError as error:
        losses[str(error).removeprefix("skipped: ").partition(":")[0][:80]] += 1
    except Exception as error:  # one strange page must not end a week's reading
        logger.exception("Cannot analyse %s", url)
        losses[f"could not be analysed ({type(error).__name__})"] += 1


def _set_aside(entry: Entry, part: Slice) -> Capture | SiteFile | Passed | Damage:
    if isinstance(entry.content, Capture):
        return Damage("three workers died on it", part.start.offset, entry.content.url)
    return entry.content


def _withdrawal(page: ScoredPage) -> _Committed:
    url = page.document.url
    visit = Visit(url=url, fetched_at=page.fetched_at, result="gone", read_at=time.time())
    return url, _ms(visit.fetched_at), Commit(Outcome("", "done"), encode(visit))


def response_of(job: Job) -> Response:
    """A capture, as Scrapy's downloader would have given it."""
    url, fields, body = cast(Fetched, job.response)
    kind = responsetypes.from_args(headers=(headers := Headers(fields)), url=url, body=body)
    return kind(url, headers=headers, body=body, request=job.request)


def _committed(job: Job, plan: Plan) -> _Committed:
    if isinstance(job.record, Record):
        job.record.read_at = time.time()
    return job.lease.url, _ms(job.page.fetched_at if job.page else 0), job.to_commit(plan)


def _ms(seconds: float) -> int:
    return int(1000 * seconds)
