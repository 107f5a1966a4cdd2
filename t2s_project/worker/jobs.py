"""A lease on its way through Scrapy. Components record its outcome; the worker commits it."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from http.client import responses
from typing import Literal

from scrapy import Request

from t2s_project.config.plan import Plan
from t2s_project.fetch.client import Fetched
from t2s_project.fetch.downloads import Barred, DownloadError
from t2s_project.fetch.turns import Turn
from t2s_project.frontier.messages import Commit, HostFault, Lease, Outcome, Result, ScoredLink
from t2s_project.page.document import Document
from t2s_project.page.traps import is_trap
from t2s_project.page.urls import canonical_url
from t2s_project.store.records import Record, Visit, encode
from t2s_project.worker.analysis import ScoredPage

_REFUSALS = (401, 402, 403, 451)
# Fixed priorities, as chances of being worth a request: below a good link, above a poor one.
_LISTING_PRIORITY = 0.25
_RDF_PRIORITY = 0.5
_LISTINGS_A_PAGE = 3
_THIN_TERMS = 80


class JobState(Enum):
    SCHEDULED = auto()  # in Scrapy's scheduler
    DOWNLOADING = auto()  # in the downloader and its middlewares
    SCRAPING = auto()  # with the spider and the pipelines


@dataclass(eq=False)
class Job:
    lease: Lease
    request: Request
    turn: Turn | None = None
    state: JobState = JobState.SCHEDULED
    outcome: Outcome | None = None  # of an answer that is no page
    response: Fetched | None = None  # of a page, until it is scored
    document: Document | None = None
    page: ScoredPage | None = None
    record: Record | Visit | None = None
    loss: str = "the spider gave no item for it"  # why a page has no record
    is_error: bool = False  # that loss lists the URL as failed

    def note(self, result: Result, reason: str = "", fault: HostFault | None = None) -> Outcome:
        """Record how the request went. The first word stands."""
        self.outcome = self.outcome or Outcome(self.lease.token, result, reason, fault)
        return self.outcome

    def note_error(self, error: DownloadError, retry_times: int) -> None:
        if isinstance(error, Barred):
            self.note("barred", error.reason)
        elif self.outcome is None:
            self.note("retry", error.reason, error.fault).retries = min(error.retries, retry_times)

    def note_status(self, status: int, retry_times: int) -> None:
        """An answer that is neither a page nor a redirect."""
        reason = f"HTTP {status} {responses.get(status, '')}".strip()
        if status == 304 and self.lease.kind == "revisit":
            self.note("unchanged")
            self.note_visit("unchanged")
            return
        fault: HostFault | None = "refused" if status in _REFUSALS else None
        fault = "server_error" if status > 501 or status == 429 else fault
        self.note("retry" if retry_times else "failed", reason, fault).retries = retry_times
        if status in (404, 410):
            self.note_visit("gone")

    def note_visit(self, result: Literal["unchanged", "gone"]) -> None:
        if self.lease.kind == "revisit":
            self.record = Visit(url=self.lease.url, fetched_at=time.time(), result=result)

    def note_loss(self, reason: str, *, is_error: bool) -> None:
        self.record, self.loss, self.is_error = None, reason, is_error

    def to_commit(self, plan: Plan) -> Commit:
        """What the frontier is told, whatever state the job has come to."""
        sample = b""
        if self.page and not self.outcome:
            outcome = self._page_outcome(self.page, plan)
            sample = self.page.assessment.sample if outcome.original else b""
        elif self.state is JobState.SCHEDULED:
            # Another worker would send the user's own request without its headers.
            unsent = "your own request for it was not sent"
            outcome = self.note("returned") if self.lease.robots else self.note("barred", unsent)
        else:
            outcome = self.note("failed", "dropped by a middleware")
        if self.turn:
            outcome.throttled, outcome.retry_after = self.turn.throttled, self.turn.retry_after_ms
        return Commit(outcome, encode(self.record) if self.record else b"", sample)

    def _page_outcome(self, page: ScoredPage, plan: Plan) -> Outcome:
        """Its links are queued whether or not it has a record."""
        record = self.record if isinstance(self.record, Record) else None
        is_original = record is not None and record.duplicate_of is None
        sitemaps = self.request.meta.get("t2s_sitemaps", ())
        outcome = page_outcome(page, is_original, plan, self.lease.depth, sitemaps)
        outcome.token = self.lease.token
        if page.document.noindex:
            self.note_visit("gone")
        elif page.is_storable and record is None:
            outcome.loss = self.loss
            if self.is_error:
                outcome.reason, outcome.page = self.loss, False
        return outcome


def page_outcome(
    page: ScoredPage, is_original: bool, plan: Plan, depth: int, sitemaps: Iterable[str] = ()
) -> Outcome:
    """`is_original` says that the page is stored, and is no copy."""
    return Outcome(
        "",
        "done",
        fault="refused" if page.document.paywalled else None,
        page=not page.document.is_listing,
        on_topic=is_original and page.assessment.on_topic,
        relevance=page.assessment.relevance if is_original else 0.0,
        thin=len(page.terms.counts) < _THIN_TERMS,
        original=is_original,
        links=_links(page, plan, depth, sitemaps),
    )


def _links(page: ScoredPage, plan: Plan, depth: int, sitemaps: Iterable[str]) -> list[ScoredLink]:
    document, objection = page.document, plan.policy.scope.objection
    listings: Iterable[str] = ()
    rdf: Iterable[str] = ()
    if document.is_listing:
        listings = document.listings
    elif page.assessment.on_topic or depth == 0:
        listings = [*document.listings, *filter(None, map(canonical_url, sitemaps))]
        listings, rdf = listings[:_LISTINGS_A_PAGE], document.rdf_links[:1]
    links: Mapping[str, ScoredLink] = {
        **{url: plan.link(url, features) for url, features in page.assessment.links},
        **{u: plan.candidate(u, kind="listing", priority=_LISTING_PRIORITY) for u in listings},
        **{url: plan.candidate(url, kind="rdf", priority=_RDF_PRIORITY) for url in rdf},
    }
    return [link for url, link in links.items() if not (objection(url, depth + 1) or is_trap(url))]
