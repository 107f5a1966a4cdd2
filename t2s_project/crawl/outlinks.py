"""Which of a page's links go to the frontier, and with what priority.

An ordinary link's priority is a logistic function of its features. The frontier works it out, since
it pools them over all the pages that link to the URL. Sitemaps, feeds, RDF and translations get a
fixed one.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from t2s_project.crawl.analysis import ScoredPage
from t2s_project.crawl.plan import Plan
from t2s_project.frontier.messages import ScoredLink, Skipped, skipped
from t2s_project.page.language import ALL, is_among
from t2s_project.page.listings import is_comment_feed
from t2s_project.page.translations import TranslationFinder, Translations
from t2s_project.page.traps import is_housekeeping, is_trap
from t2s_project.page.urls import canonical_url
from t2s_project.scoring.scorer import LinkFeatures

# As chances of being worth a request: below a good link, above a poor one.
_LISTING_PRIORITY = 0.25
_RDF_PRIORITY = 0.5
_LATE = 0.1  # at best, for a page that may have an original
_LAST = 1e-11  # for one that has; see LAST in entries.lua
_LISTINGS_A_PAGE = 3


class Outlinks(NamedTuple):
    offered: list[ScoredLink]
    skipped: list[Skipped]  # since they act
    is_translation: bool = False  # the page that has them


NO_LINKS, NO_TRANSLATIONS = Outlinks([], []), Translations()


def translations_in(
    page: ScoredPage, plan: Plan, language: str, finder: TranslationFinder
) -> Translations:
    """Those that are in neither a language of --page-language, nor else the topic's `language`."""
    if ALL in plan.page_languages:
        return NO_TRANSLATIONS
    wanted, objection = plan.page_languages or (language,), plan.policy.scope.objection
    return finder.find(page.document, wanted, lambda url: not objection(url))


def prioritise(
    page: ScoredPage,
    plan: Plan,
    actions: Mapping[str, str],
    sitemaps: Iterable[str] = (),
    translations: Translations = NO_TRANSLATIONS,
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
    if plan.strategy != "bfs":
        for urls, priority in ((translations.sure, _LAST), (translations.likely, _LATE)):
            for url in scored.keys() & urls:
                fixed = priority * _promise(scored[url])
                links[url] = plan.candidate(url, features=scored[url], priority=fixed)
    if asked := plan.page_languages:
        others = (url for url, said in document.hreflangs.items() if not is_among(said, asked))
        for url in (*translations.sure, *translations.likely, *others):
            links.pop(url, None)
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
        translations.is_one,
    )


def _listing_priority(features: LinkFeatures | None) -> float:
    """Of an index's sitemaps, those whose names suit the topic go first."""
    return _LISTING_PRIORITY * (1 + (features.anchor + features.path if features else 0))


def _promise(features: LinkFeatures) -> float:
    """Above 0, and up to 1."""
    return (0.1 + features.page + features.anchor + features.path) / 3.1
