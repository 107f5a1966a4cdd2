"""Which of a page's links go to the frontier, and with what priority.

An ordinary link's priority is a logistic function of its features. The frontier works it out, since
it pools them over all the pages that link to the URL. Sitemaps, feeds, RDF, translations and
guesses get a fixed one.
"""

import re
from collections.abc import Container, Iterator, Mapping, Sequence
from functools import lru_cache
from heapq import nlargest
from typing import NamedTuple

from t2s_project.crawl.analysis import ScoredPage
from t2s_project.crawl.plan import Plan
from t2s_project.frontier.messages import Candidate, ScoredLink, Skipped, skipped
from t2s_project.page.language import ALL, is_among
from t2s_project.page.limits import MAX_LINKS
from t2s_project.page.listings import is_comment_feed, is_sitemap_name
from t2s_project.page.translations import TranslationFinder, Translations
from t2s_project.page.traps import is_housekeeping, is_trap
from t2s_project.page.urls import canonical_url, origin_of
from t2s_project.scoring.scorer import LinkFeatures

# As chances of being worth a request: below a good link, above a poor one.
_LISTING_PRIORITY = 0.25
_RDF_PRIORITY = 0.5
_LATE = 0.1  # at best, for a page that may have an original
_LAST = 1e-11  # for one that has; see LAST in entries.lua
_GUESS = 0.05  # from a page that leads nowhere on its site
_LAST_RESORT = 1e-9  # from any other: after all links and revisits
_FEEDS_A_PAGE, _SITEMAPS_A_SITE, _FOLDERS_A_PAGE = 3, 50, 3
_INDEX = re.compile(r"(?i)/(?:(?:index|default)\.\w+)?$")


class Outlinks(NamedTuple):
    offered: list[ScoredLink]
    skipped: list[Skipped]  # since they act
    is_translation: bool = False  # the page that has them
    cut: str = ""  # says so, if a listing's worst links are left out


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
    sitemaps: Sequence[str] | None = None,
    translations: Translations = NO_TRANSLATIONS,
) -> Outlinks:
    """`actions` says why links are skipped, by URL. `sitemaps` are robots.txt's, if it is known."""
    document, objection = page.document, plan.policy.scope.objection
    scored = dict(page.assessment.links)
    named, maps = _named_files(page, plan, scored, sitemaps or ())
    links = _links(page, plan, scored, translations) | named
    offered = [
        link
        for url, link in links.items()
        if not (url in actions or objection(url, page.depth + 1, url in maps))
        and not (is_trap(url) or is_comment_feed(url) or is_housekeeping(url, document.url))
    ]
    acting = [
        skipped(plan.candidate(url), why) for url, why in actions.items() if not objection(url)
    ]
    if document.is_listing:
        most = max(MAX_LINKS, plan.budget) if plan.budget or plan.target else len(offered)
        best = _best(offered, scored, document.lastmods, most)
        cut = f"the best {len(best):,} of its {len(offered):,} links are queued"
        return Outlinks(best, acting, cut=cut if len(best) < len(offered) else "")
    # Under a login, only what the site links to is known to be safe.
    if plan.strategy == "t2s" and not (plan.has_login or translations.is_one):
        offered += list(_guesses(page, plan, offered, sitemaps))
    return Outlinks(offered, acting, translations.is_one)


def _named_files(
    page: ScoredPage, plan: Plan, scored: Mapping[str, LinkFeatures], sitemaps: Sequence[str]
) -> tuple[dict[str, Candidate], Container[str]]:
    """Sitemaps, feeds and RDF; and which of them are sitemaps."""
    document, maps = page.document, dict[str, None]()
    feeds: Sequence[str] = ()
    rdf: Sequence[str] = ()
    if document.is_listing:
        maps = dict.fromkeys(document.listings)
    elif page.assessment.on_topic or page.depth == 0:
        maps, rdf = _canonical(tuple(sitemaps[:_SITEMAPS_A_SITE])), document.rdf_links[:1]
        feeds = [url for url in document.listings if not is_comment_feed(url)][:_FEEDS_A_PAGE]
    named = {
        url: plan.candidate(url, kind="listing", priority=_listing_priority(scored.get(url)))
        for url in (*feeds, *maps)
    }
    named |= {url: plan.candidate(url, kind="rdf", priority=_RDF_PRIORITY) for url in rdf}
    return named, maps


def _links(
    page: ScoredPage, plan: Plan, scored: Mapping[str, LinkFeatures], translations: Translations
) -> dict[str, ScoredLink]:
    document = page.document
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
    return links


def _best(
    links: list[ScoredLink],
    scored: Mapping[str, LinkFeatures],
    lastmods: Mapping[str, float],
    most: int,
) -> list[ScoredLink]:
    """Of a listing's links, the most promising; of equals, the latest."""

    def rank(link: ScoredLink) -> tuple[float, float]:
        features = scored.get(link.url, LinkFeatures())
        return _promise(features) + features.block / 3, lastmods.get(link.url, 0)

    return nlargest(most, links, key=rank) if len(links) > most else links


def _guesses(
    page: ScoredPage, plan: Plan, offered: list[ScoredLink], sitemaps: Sequence[str] | None
) -> Iterator[Candidate]:
    """Addresses that nothing links to: a good page's folders and front page, and a sitemap."""
    url, is_good, origin = page.document.url, page.assessment.on_topic, origin_of(page.document.url)
    if not ((is_good or page.depth == 0) and is_among(page.document.language, plan.page_languages)):
        return
    leads_on = any(link.features and link.url.startswith(f"{origin}/") for link in offered)
    priority = _LAST_RESORT if leads_on else _GUESS
    features = LinkFeatures(page=page.assessment.relevance, trail=1.0)
    objection = plan.policy.scope.objection
    folders = [folder for folder in _folders(url) if not objection(folder, page.depth + 1)]
    above = [folder for folder in folders if folder != _INDEX.sub("/", url)] if is_good else []
    chances = {folder: priority * 0.8**n for n, folder in enumerate(above[:_FOLDERS_A_PAGE])}
    chances |= dict.fromkeys(above[-1:], 1.1 * priority)  # the likeliest to be there
    is_unlisted = sitemaps is not None and not sitemaps and (is_good or not leads_on)
    if is_unlisted and folders and not any(map(is_sitemap_name, page.document.listings)):
        is_lone = page.depth == 0 and not page.document.links
        chances[f"{folders[-1]}sitemap.xml"] = _GUESS if is_lone else _LAST_RESORT
    for guess, chance in chances.items():
        if not objection(guess):
            yield plan.candidate(guess, kind="guess", priority=chance, features=features)


def _folders(url: str) -> list[str]:
    """
    >>> _folders("http://a.org/b/c?d=/e")
    ['http://a.org/b/', 'http://a.org/']
    """
    steps = url.partition("?")[0].split("/")
    return ["/".join(steps[:count]) + "/" for count in range(len(steps) - 1, 2, -1)]


@lru_cache(maxsize=1000)
def _canonical(urls: tuple[str, ...]) -> dict[str, None]:
    return dict.fromkeys(filter(None, map(canonical_url, urls)))


def _listing_priority(features: LinkFeatures | None) -> float:
    """Of an index's sitemaps, those whose names suit the topic go first."""
    return _LISTING_PRIORITY * (1 + (features.anchor + features.path if features else 0))


def _promise(features: LinkFeatures) -> float:
    """Above 0, and up to 1."""
    return (0.1 + features.page + features.anchor + features.path) / 3.1
