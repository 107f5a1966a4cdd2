"""Seeds: the user's, the engines', and those pushed into a running crawl."""

import asyncio
import logging
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from urllib.parse import urlsplit

import msgspec
from msgspec import Struct
from msgspec.structs import replace
from scrapy import Request

from t2s_project.crawl.analysis import PageAnalyzer
from t2s_project.crawl.fetch.client import Client
from t2s_project.crawl.fetch.scope import typed_url
from t2s_project.crawl.plan import EngineChoice, Plan, change_plan, read_plan
from t2s_project.engines.agent import find_seeds
from t2s_project.engines.protocol import EngineReport, Seed
from t2s_project.engines.query import in_turn
from t2s_project.errors import InputError
from t2s_project.frontier.claims import Claims
from t2s_project.frontier.frontier import Frontier
from t2s_project.frontier.messages import Candidate, Lease
from t2s_project.page.document import Block, Document, Link
from t2s_project.page.urls import canonical_url, host_of
from t2s_project.scoring.scorer import CrawlScorer, LinkFeatures
from t2s_project.scoring.topic.summary import search_query

logger = logging.getLogger(__name__)
_OTHERS_POLL = 0.2
_HEAD_START = 2.0
_NO_SECRET = "its password or token is not stored; give the engine again"
_RANKED_AT_ONCE = 10_000
_LEARNED_QUERIES = 2
_SEEDS_A_LEARNED_QUERY = 20
_FIRST_RESULTS, _FIRST_SHARE = 10, 1 / 40  # so many go ahead of all links, or this much of a budget
_HALFWAY_RANK = 50  # a result there counts as a link from a page that is half relevant


class Asked(Struct):
    """What the engines have been asked, and how they last answered the crawl's own query."""

    reports: list[EngineReport] = []
    queries: list[str] = []
    refused: list[str] = []  # why results were no seeds


def read_asked(frontier: Frontier) -> Asked:
    return msgspec.json.decode(frontier.blob("engines") or b"{}", type=Asked)


def describe(report: EngineReport) -> str:
    """One engine's outcome, for the user."""
    outcome = f"{report.hits} results" if report.outcome == "results" else report.outcome
    return f"{report.engine}: {outcome}" + (f" ({report.detail})" if report.detail else "")


def enqueue_seeds(
    frontier: Frontier, plan: Plan, urls: list[str], ranked: Mapping[str, LinkFeatures] = {}
) -> None:
    """Queue the user's own seeds. Those that are `ranked` take their chance among the links."""
    refused = {url: why for url in urls if (why := plan.policy.scope.objection(url))}
    for url in list(refused)[:5]:
        logger.warning("The seed %s is %s.", url, refused[url])
    seeds = (replace(plan.seed(u), features=ranked.get(u, ())) for u in urls if u not in refused)
    frontier.add_seeds(seeds, by_user=True)


def rank_surplus(
    plan: Plan, analyzer: PageAnalyzer, urls: list[str], named: Collection[str]
) -> dict[str, LinkFeatures]:
    """If there are more seeds than the crawl can fetch, their features as a sitemap's links.

    Those `named` one by one still go first, unless they are too many themselves.
    """
    room, language = plan.budget or plan.target, analyzer.definition.topic.spec.language
    urls = [url for url in urls if not plan.policy.scope.objection(url)]
    if plan.strategy != "t2s" or not 0 < room < len(urls):
        return {}
    logger.info("There are %s seeds, so the most promising go first.", f"{len(urls):,}")
    first = set(named) if len(named) <= room else ()
    links = [Link(url, "", 0) for url in urls if url not in first]
    ranked: dict[str, LinkFeatures] = {}
    batches = -(-len(links) // _RANKED_AT_ONCE)
    for start in range(batches):  # of one size, since that is a feature
        listing = _listing(links[start::batches], [""], language)
        ranked.update(analyzer.analyse(listing, b"", {}, keep_going=True).assessment.links)
    return ranked


def rank_results(
    plan: Plan, scorer: CrawlScorer, titles: Mapping[str, str], is_first: bool
) -> dict[str, LinkFeatures]:
    """The features of the engines' results that compete with the links, as if a page listed them.

    The best ones for the crawl's own query go first, and so do all that were chosen by region.
    """
    room = plan.budget or plan.target
    if plan.strategy != "t2s" or plan.regions or (is_first and not room):
        return {}
    first = max(_FIRST_RESULTS, int(room * _FIRST_SHARE)) * is_first
    links = [Link(url, title, rank) for rank, (url, title) in enumerate(titles.items())]
    listing = _listing(links, titles.values(), scorer.model.topic.spec.language)
    terms = scorer.model.analyzer.page_terms(listing)
    scored = scorer.score_links(listing, terms, LinkFeatures(trail=1.0))
    return {
        url: features._replace(page=_HALFWAY_RANK / (_HALFWAY_RANK + rank))
        for rank, (url, features) in enumerate(scored)
        if rank >= first
    }


def _listing(links: Iterable[Link], blocks: Iterable[str], language: str) -> Document:
    listing = Document(url="http://seeds.invalid/", language=language, is_listing=True)
    return replace(listing, blocks=tuple(map(Block, blocks)), links=tuple(links))


def admit(frontier: Frontier, claims: Claims, plan: Plan, request: Request) -> Lease | str:
    """For a page that the user's code asks for: a lease, or why it has none; or it is queued."""
    url, depth = canonical_url(request.url) or "", request.meta.get("depth", 0)
    if why := plan.policy.scope.objection(url, depth):
        return why
    if not _is_bare(request):
        return frontier.lease_url(claims, plan.seed(url, depth=depth), request.dont_filter)
    frontier.add_seeds([plan.seed(url, depth=depth)], by_user=False)
    return ""


def _is_bare(request: Request) -> bool:
    """Whether its URL says all, so that any worker can make it, in this run or a later one."""
    extras = request.errback, request.cb_kwargs, request.cookies, request.body, request.dont_filter
    own_meta = request.meta.keys() - {"depth", "is_start_request"}
    return not (any(extras) or own_meta or request.headers or "@" in urlsplit(request.url).netloc)


def take_pushed(frontier: Frontier, inbox: str) -> None:
    """Queue what waits under a `start_urls` key: URLs, or JSON objects with a `url`."""
    lines = frontier.pushed(inbox)
    urls = [url for line in lines if (url := _pushed_url(line))]
    enqueue_seeds(frontier, change_plan(frontier, lambda p: p.naming([*map(host_of, urls)])), urls)
    frontier.remove_pushed(inbox, lines)  # only now, so that a crash loses none


def _pushed_url(line: bytes) -> str | None:
    text = line.decode(errors="replace")
    with suppress(msgspec.DecodeError, KeyError, TypeError, RecursionError):
        fields = msgspec.json.decode(text)
        text = str(fields["url"])
        if len(fields) > 1:
            logger.warning("Of a pushed seed, only the URL is used: it is fetched by GET.")
    try:
        return typed_url(text, "A pushed seed")
    except InputError as error:
        logger.warning("%s", error)
        return None


async def ask_engines(
    frontier: Frontier, claims: Claims, client: Client, scorer: CrawlScorer, given: EngineChoice
) -> None:
    """Ask what is due and queue the results, unless another worker is at it."""
    call = frontier.server.call
    if (await call(read_plan, frontier)).engine_choice.completed(given)[1]:
        await asyncio.sleep(_HEAD_START)  # for a worker that has the engines' passwords
    if (token := await claims.take_async(f"ask:{frontier.id}")) is None:
        return await asyncio.sleep(_OTHERS_POLL)
    try:
        # Another worker may have finished asking since this one last looked.
        if due := (await call(frontier.exchange, claims)).progress.engine_query:
            plan, asked = await call(read_plan, frontier), await call(read_asked, frontier)
            seeds = await _find_seeds(plan, asked, given, scorer, client, more=due == "more")
            admitted = _admitted(plan, seeds, asked, scorer, is_first=due != "more")
            await call(_enqueue_results, frontier, admitted, asked)
    finally:
        await asyncio.to_thread(claims.release, token)


async def _find_seeds(
    plan: Plan,
    asked: Asked,
    given: EngineChoice,
    scorer: CrawlScorer,
    client: Client,
    *,
    more: bool,
) -> list[Seed]:
    """By the crawl's query, or with `more` by some that were learned."""
    resting = {r.engine for r in asked.reports if more and r.outcome in ("blocked", "rate-limited")}
    choice, lacking = plan.engine_choice.completed(given)
    try:
        engines = [engine for engine in choice.build(plan.contact) if engine.name not in resting]
    except InputError as error:  # a key that this node lacks
        engines, asked.reports = [], [EngineReport("engines", "error", 0, str(error))]
    queries = (
        _new_queries(scorer, asked) if more else [search_query(scorer.model.topic) or plan.query]
    )
    seeds: list[list[Seed]] = []
    for query in queries if engines else ():
        found = await find_seeds(
            engines,
            query,
            count=_SEEDS_A_LEARNED_QUERY if more else plan.seed_count,
            language=scorer.model.topic.spec.language,
            regions=plan.regions,
            custom_regions=plan.custom_regions,
            fetch=client.call,
            widen=not more,
        )
        seeds.append(found.seeds)
        _report(asked, query if more else None, found.reports, found.notes)
    if lacking and not more:
        unasked = [EngineReport(name, "error", 0, _NO_SECRET) for name in lacking]
        asked.reports = [*(asked.reports if engines else ()), *unasked]
        for report in unasked:
            logger.warning("%s", describe(report))
    return in_turn(seeds)


def _new_queries(scorer: CrawlScorer, asked: Asked) -> list[str]:
    candidates = scorer.queries(len(asked.queries) + _LEARNED_QUERIES)
    return [query for query in candidates if query not in asked.queries][:_LEARNED_QUERIES]


def _report(
    asked: Asked, learned_query: str | None, reports: list[EngineReport], notes: list[str]
) -> None:
    if learned_query is None:
        asked.reports = reports
        for line in [*map(describe, reports), *notes]:
            logger.info("%s", line)
        return
    asked.queries.append(learned_query)
    refusals = {r.engine: r for r in reports if r.outcome in ("blocked", "rate-limited")}
    asked.reports = [refusals.get(report.engine, report) for report in asked.reports]
    logger.info("Asked for %r: %s", learned_query, "; ".join(map(describe, reports)))


def _admitted(
    plan: Plan, seeds: list[Seed], asked: Asked, scorer: CrawlScorer, *, is_first: bool
) -> list[Candidate]:
    found = [(url, seed) for seed in seeds if (url := canonical_url(seed.url))]
    refused = {url: str(why) for url, _ in found if (why := plan.policy.scope.objection(url))}
    asked.refused = sorted(set(refused.values()))
    if refused and is_first:
        logger.info("%d results are left out: %s.", len(refused), "; ".join(asked.refused))
    allowed = {url: seed for url, seed in found if url not in refused}
    ranked = rank_results(plan, scorer, {u: seed.title for u, seed in allowed.items()}, is_first)
    return [replace(plan.seed(u, s.engine), features=ranked.get(u, ())) for u, s in allowed.items()]


def _enqueue_results(frontier: Frontier, seeds: list[Candidate], asked: Asked) -> None:
    added = frontier.add_seeds(seeds, by_user=False)
    frontier.engines_asked(msgspec.json.encode(asked), added)
