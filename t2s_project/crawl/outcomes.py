"""What each kind of answer means for the frontier."""

import time
from collections.abc import Iterable, Mapping
from http.client import responses

from t2s_project.crawl.analysis import Analysis
from t2s_project.crawl.downloads import (
    REDIRECTS,
    THROTTLES,
    Unfetched,
    redirect_target,
    retry_after,
)
from t2s_project.crawl.plan import Plan
from t2s_project.frontier.leases import Commit, Lease, Outcome, Trouble
from t2s_project.page.traps import is_trap
from t2s_project.page.urls import canonical_url
from t2s_project.store.packing import pack_body
from t2s_project.store.records import Record, Visit, encode

GONE = (404, 410)
_REFUSALS = (401, 402, 403, 451)
_RETRIES = 3
# Fixed priorities, as chances of being worth a request: below a good link, above a poor one.
_LISTING_PRIORITY = 0.25
_RDF_PRIORITY = 0.5
_LISTINGS_A_PAGE = 3
_THIN_TERMS = 80


def of_failure(lease: Lease, failure: Unfetched) -> Commit:
    """A request that brought nothing."""
    return Commit(
        Outcome(lease.token, "retry", failure.reason, failure.trouble, retries=failure.retries)
    )


def of_status(lease: Lease, status: int, headers: Mapping[str, str], plan: Plan) -> Commit:
    """An answer without a page."""
    token, reason = lease.token, f"HTTP {status} {responses.get(status, '')}".strip()
    if status == 304 and lease.kind == "revisit":
        unchanged = Visit(url=lease.url, fetched_at=time.time(), result="unchanged")
        return Commit(Outcome(token, "unchanged"), encode(unchanged))
    if status in REDIRECTS:
        return _of_redirect(lease, status, redirect_target(lease.url, status, headers), plan)
    if status >= 500 or status in (408, 429):
        return Commit(
            Outcome(
                token,
                "retry",
                reason,
                "unwell" if status > 501 or status == 429 else None,
                retries=_RETRIES,
                throttled=status in THROTTLES,
                retry_after=retry_after(headers),
            )
        )
    trouble: Trouble | None = "refused" if status in _REFUSALS else None
    return Commit(
        Outcome(token, "failed", reason, trouble), _gone(lease) if status in GONE else b""
    )


def _of_redirect(lease: Lease, status: int, target: str | None, plan: Plan) -> Commit:
    gone = _gone(lease) if status in (301, 308) else b""
    if target is None:
        return Commit(Outcome(lease.token, "failed", "redirects to no http or https address"))
    if why := plan.bounds.objection(target):
        return Commit(Outcome(lease.token, "failed", f"redirects to {target}: {why}"), gone)
    return Commit(Outcome(lease.token, "moved", links=[plan.place(target)]), gone)


def _gone(lease: Lease) -> bytes:
    if lease.kind != "revisit":
        return b""
    return encode(Visit(url=lease.url, fetched_at=time.time(), result="gone"))


def of_rdf(lease: Lease, media_type: str, headers: Mapping[str, str], body: bytes) -> Commit:
    """An RDF document that a page linked to."""
    record = Record(
        url=lease.url,
        fetched_at=time.time(),
        media_type=media_type,
        headers=dict(headers),
        body=pack_body(body),
        found_via=lease.via,
        depth=lease.depth,
    )
    return Commit(Outcome(lease.token, "done"), encode(record))


def of_page(lease: Lease, page: Analysis, plan: Plan, sitemaps: Iterable[str]) -> Commit:
    """A page that was read. Its links are queued whether or not it has a record."""
    document, record = page.document, page.record
    original = record is not None and record.duplicate_of is None
    outcome = Outcome(
        lease.token,
        "done",
        page.loss,
        trouble="refused" if document.paywalled else None,
        page=not (document.is_listing or page.loss),
        on_topic=original and record is not None and record.on_topic,
        relevance=page.assessment.relevance if original else 0.0,
        thin=len(page.terms.counts) < _THIN_TERMS,
        original=original,
        links=_links(lease, page, plan, sitemaps),
    )
    # A page that has since said `noindex` leaves the feeds.
    stored = encode(record) if record else _gone(lease) if document.noindex else b""
    return Commit(outcome, stored, page.assessment.sample if original else b"")


def _links(
    lease: Lease, page: Analysis, plan: Plan, sitemaps: Iterable[str]
) -> list[tuple[object, ...]]:
    document = page.document
    offers: dict[str, tuple[object, ...]] = {url: (found,) for url, found in page.assessment.links}
    if document.is_listing:
        offers |= dict.fromkeys(document.listings, (_LISTING_PRIORITY, "listing"))
    elif page.assessment.on_topic or lease.depth == 0:
        named = [*document.listings, *filter(None, map(canonical_url, sitemaps))]
        offers |= dict.fromkeys(named[:_LISTINGS_A_PAGE], (_LISTING_PRIORITY, "listing"))
        offers |= dict.fromkeys(document.rdf_links[:1], (_RDF_PRIORITY, "rdf"))
    objection, place = plan.bounds.objection, plan.place
    return [
        (*place(url), *rest) for url, rest in offers.items() if not (objection(url) or is_trap(url))
    ]
