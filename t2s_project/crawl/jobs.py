"""A lease on its way through Scrapy. Components record its outcome; the worker commits it."""

import time
from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from http.client import responses

from msgspec.structs import replace
from scrapy import Request

from t2s_project.crawl.analysis import ScoredPage
from t2s_project.crawl.fetch.client import Fetched
from t2s_project.crawl.fetch.downloads import Barred, DownloadError
from t2s_project.crawl.fetch.turns import Turn
from t2s_project.crawl.outlinks import NO_LINKS, Outlinks
from t2s_project.crawl.plan import Plan
from t2s_project.frontier.messages import Commit, HostFault, Lease, Outcome, Result
from t2s_project.page.actions import is_login_address
from t2s_project.page.document import Document, Reason, code_of
from t2s_project.page.language import is_among
from t2s_project.page.traps import phrase_sample, prefix_of, shape_of
from t2s_project.page.urls import origin_of
from t2s_project.store.records import Record, Visit, VisitResult, encode

_REFUSALS = (401, 402, 403, 451)


class JobState(Enum):
    SCHEDULED = auto()  # in Scrapy's scheduler
    DOWNLOADING = auto()  # in the downloader and its middlewares
    SCRAPING = auto()  # with the spider and the pipelines


@dataclass(eq=False)
class Job:
    lease: Lease  # on the URL that is being asked for
    request: Request
    arrival: Sequence[float] = ()  # the features of the links that led here; a seed has none
    fetched: Container[str] = ()  # links to these need no scoring
    keep_going: bool = True  # its links are scored however long the tunnel that led here
    turn: Turn | None = None
    state: JobState = JobState.SCHEDULED
    outcome: Outcome | None = None  # of an answer that is no page
    response: Fetched | None = None  # of a page
    document: Document | None = None
    page: ScoredPage | None = None
    links: Outlinks = NO_LINKS
    record: Record | Visit | None = None
    loss: str = "the spider gave no item for it"  # why a page has no record
    is_error: bool = False  # that loss lists the URL as failed
    granted: Lease = field(init=False)  # as it was before any redirect
    departure: VisitResult = "blocked"  # what it means if that URL gives no page
    is_dead_end: bool = False  # it has redirected to where the crawl may not go

    def __post_init__(self) -> None:
        self.granted = self.lease

    @property
    def is_meant(self) -> bool:
        """Whether the user has named this page, or the namespace of the wiki that it is in."""
        lease = self.lease
        return (
            lease.kind not in ("link", "guess")
            or prefix_of(lease.url) == prefix_of(lease.via) != ""
        )

    def follow(self, url: str, *, is_stored: bool = False) -> None:
        """Go on at the target of a redirect, under the same lease."""
        lease = self.granted
        if url != lease.url:
            kind = "link" if lease.kind == "revisit" else lease.kind
            lease = replace(lease, url=url, kind="revisit" if is_stored else kind, conditions={})
        self.lease = replace(lease, hops=self.lease.hops + 1)

    def note_redirect(self, status: int, target: str) -> None:
        if is_login_address(target) and not is_login_address(self.granted.url):
            self.departure = "blocked"
        elif self.lease.url == self.granted.url:
            self.departure = "gone" if status in (301, 308) else "blocked"

    def note_dead_end(self, target: str, why: str) -> None:
        self.is_dead_end = True
        self.note("failed", Reason(f"redirects to {target}{why and ': '}{why}", code_of(why)))

    def note(self, result: Result, reason: str = "", fault: HostFault | None = None) -> Outcome:
        """Record how the request went. The first word stands."""
        token, code = self.lease.token, code_of(reason)
        self.outcome = self.outcome or Outcome(token, result, str(reason), fault, code)
        return self.outcome

    def note_error(self, error: DownloadError, retry_times: int) -> None:
        if isinstance(error, Barred):
            self.note("barred", error.reason)
        elif self.outcome is None:
            self.note("retry", error.reason, error.fault).retries = min(error.retries, retry_times)

    def note_status(self, status: int, retry_times: int) -> None:
        """An answer that is neither a page nor a redirect."""
        text = f"HTTP {status} {responses.get(status, '')}".strip()
        reason = Reason(text, "final" if status == 410 else "failed")
        if status == 304 and self.lease.kind == "revisit":
            self.note("unchanged")
            self.note_visit("unchanged")
            return
        fault: HostFault | None = "refused" if status in _REFUSALS else None
        fault = "broken" if status in (500, 501) else fault
        fault = "server_error" if status > 501 or status == 429 else fault
        self.note("retry" if retry_times else "failed", reason, fault).retries = retry_times
        if status in (404, 410):
            self.note_visit("gone")

    def note_visit(self, result: VisitResult) -> None:
        if self.lease.kind == "revisit":
            self.record = Visit(url=self.lease.url, fetched_at=time.time(), result=result)

    def is_kept(self, plan: Plan) -> bool:
        """Whether it has a page to store. One that --page-language leaves out is a loss."""
        if not (self.page and self.page.is_storable):
            return False
        language = self.page.document.language
        if is_among(language, plan.page_languages) or self.lease.kind == "revisit":
            return True
        reason = f"its language is {language}, which --page-language leaves out"
        self.note_loss(Reason(reason, "objection"), is_error=True)
        return False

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
        departure = self._place(outcome, plan)
        if self.turn:
            outcome.throttled, outcome.retry_after = self.turn.throttled, self.turn.retry_after_ms
        return Commit(outcome, encode(self.record) if self.record else b"", sample, departure)

    def _place(self, outcome: Outcome, plan: Plan) -> bytes:
        """Say which URL the outcome is about. Returns a visit, if a stored page has given none."""
        has_left = self.lease.url != self.granted.url
        if has_left and outcome.result in ("done", "failed", "barred"):
            outcome.reached = plan.candidate(self.lease.url)
        elif origin_of(self.lease.url) != origin_of(self.granted.url):
            outcome.fault = None  # the whole chain is tried again, and its first host is well
        is_answered = outcome.result == "returned" or (self.record and not has_left)
        # A stored page may have moved here, and its correction is to follow it on.
        is_hop = self.granted.hops > 0 and self.departure == "gone"
        if not (self.granted.kind == "revisit" or is_hop) or is_answered:
            return b""
        is_led_away = outcome.reached or outcome.result == "moved" or self.is_dead_end
        result = self.departure if is_led_away else "blocked"
        target = outcome.links[0] if outcome.result == "moved" else outcome.reached
        moved_to = target.url if target and result == "gone" else ""
        url = self.granted.url
        return encode(Visit(url=url, fetched_at=time.time(), result=result, moved_to=moved_to))

    def _page_outcome(self, page: ScoredPage, plan: Plan) -> Outcome:
        """Its links are queued whether or not it has a record."""
        record = self.record if isinstance(self.record, Record) else None
        if record:
            record.seed_regions = plan.region_names(self.lease.seed_regions)
        is_original = record is not None and record.duplicate_of is None
        outcome = page_outcome(page, is_original and not self.links.is_translation, self.links)
        outcome.token = self.lease.token
        if page.document.is_listing and (cut := page.document.truncated or self.links.cut):
            outcome.reason = f"cut short: {cut}"  # it has no record to say so in
        if _is_login(page.document):
            outcome.reason, outcome.page = "asks for a login", False
        if page.document.noindex and page.document.stand_in not in ("error", "login"):
            self.note_visit("gone")
        elif page.is_storable and record is None:
            outcome.loss = str(self.loss)
            if self.is_error:
                outcome.reason, outcome.code, outcome.page = outcome.loss, code_of(self.loss), False
        return outcome


def page_outcome(page: ScoredPage, is_original: bool, links: Outlinks) -> Outcome:
    """`is_original` says that the page is stored, and is no copy."""
    has_shape, kind = shape_of(page.document.url) is not None, page.document.kind
    return Outcome(
        "",
        "done",
        fault=_fault(page.document),
        page=not page.document.is_listing,
        on_topic=is_original and page.assessment.on_topic and kind == "article",
        relevance=page.assessment.promise if is_original and kind != "stub" else 0.0,
        phrases=phrase_sample(page.document.text) if is_original and has_shape else [],
        original=is_original,
        links=links.offered,
        skipped=links.skipped,
        lastmods=page.document.lastmods,
    )


def _fault(document: Document) -> HostFault | None:
    if document.stand_in == "error":
        return "broken"
    return "wall" if document.paywalled or _is_login(document) else None


def _is_login(document: Document) -> bool:
    return document.soft_error and document.stand_in == "login"
