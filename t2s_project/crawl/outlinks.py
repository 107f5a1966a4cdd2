"""Which of a page's links go to the frontier, and with what priority.

An ordinary link's priority is a logistic function of its features. The frontier works it out, since
it pools them over all the pages that link to the URL. Sitemaps, feeds and RDF get a fixed one.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from t2s_project.crawl.analysis import ScoredPage
from t2s_project.crawl.plan import Plan
from t2s_project.frontier.messages import ScoredLink, Skipped, skipped
from t2s_project.page.listings import is_comment_feed
from t2s_project.page.traps import is_housekeeping, is_trap
from t2s_project.page.urls import canonical_url
from t2s_project.scoring.scorer import LinkFeatures

# As chances of being worth a request: below a good link, above a poor one.
_LISTING_PRIORITY = 0.25
_RDF_PRIORITY = 0.5
_LISTINGS_A_PAGE = 3


class Outlinks(NamedTuple):
    offered: list[ScoredLink]
    skipped: list[Skipped]  # since they act


NO_LINKS = Outlinks([], [])


def prioritise(
    page: ScoredPage,
    plan: Plan,
    actions: Mapping[str, str],
    sitemaps: Iterable[str] = (),
    language: str = "",
) -> Outlinks:
    """`actions` says why links are skipped, by URL. `sitemaps` are those of its robots.txt."""
    document, objection = page.document, plan.policy.scope.objection
    listings: Iterable[str] = ()
    rdf: Iterable[str] = ()
    if document.is_listing:
        listings = document.listings
    elif page.assessment.on_topic or page.depth == 0:
        listings = [*document.listings, *filter(None, map(canonical_url, sitemaps))]
        listings = [url for url in listings if not is_comment_feed(url)][:_LISTINGS_A_PAGE]
        rdf = document.rdf_links[:1]
    scored = dict(page.assessment.links)
    links = {url: plan.link(url, features) for url, features in scored.items()}
    for url in listings:
        priority = _listing_priority(scored.get(url))
        links[url] = plan.candidate(url, kind="listing", priority=priority)
    for url in rdf:
        links[url] = plan.candidate(url, kind="rdf", priority=_RDF_PRIORITY)
    return Outlinks(
        [
            link
            for url, link in links.items()
            if not (url in actions or objection(url, page.depth + 1))
            and not (is_trap(url) or is_comment_feed(url) or is_housekeeping(url, document.url))
        ],
        [skipped(plan.candidate(url), why) for url, why in actions.items() if not objection(url)],
    )


def _listing_priority(features: LinkFeatures | None) -> float:
    """Of an index's sitemaps, those whose names suit the topic go first."""
    return _LISTING_PRIORITY * (1 + (features.anchor + features.path if features else 0))
