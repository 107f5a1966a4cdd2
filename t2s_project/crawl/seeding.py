"""Seeds: the user's, the engines', and those pushed into a running crawl."""

import logging
from collections.abc import Callable
from contextlib import suppress

import msgspec
from msgspec import Struct

from t2s_project.crawl.bounds import typed_url
from t2s_project.crawl.client import Client
from t2s_project.crawl.plan import Plan, read_plan
from t2s_project.engines.agent import find_seeds
from t2s_project.engines.protocol import EngineReport, Seed
from t2s_project.errors import InputError
from t2s_project.frontier import crawls
from t2s_project.frontier.queue import add_seeds
from t2s_project.frontier.scripts import Keyspace
from t2s_project.page.urls import canonical_url, host_of
from t2s_project.scoring.scorer import CrawlScorer
from t2s_project.scoring.topic.summary import search_query

logger = logging.getLogger(__name__)
_LEARNED_QUERIES = 2
_SEEDS_A_LEARNED_QUERY = 10


class Asked(Struct):
    """What the engines have been asked, and how they last answered the crawl's own query."""

    reports: list[EngineReport] = []
    queries: list[str] = []
    refused: list[str] = []  # why results were no seeds


def read_asked(keys: Keyspace) -> Asked:
    return msgspec.json.decode(crawls.blob(keys, "engines") or b"{}", type=Asked)


def describe(report: EngineReport) -> str:
    """One engine's outcome, for the user."""
    outcome = f"{report.hits} results" if report.outcome == "results" else report.outcome
    return f"{report.engine}: {outcome}" + (f" ({report.detail})" if report.detail else "")


def change_plan(keys: Keyspace, strategy: str, change: Callable[[Plan], Plan]) -> Plan:
    """Apply a change to the shared plan, again if another node has changed it meanwhile."""
    while True:
        revision = int(crawls.fact(keys, "revision") or 0)
        old = read_plan(keys)
        new = change(old)
        ask = bool(new.engines) and (new.engines, new.seed_count) != (old.engines, old.seed_count)
        if new == old or keys.run(
            "replan",
            msgspec.json.encode(new),
            revision=revision,
            fields=new.facts(strategy),
            ask=ask,
        ):
            return new


def plant(keys: Keyspace, plan: Plan, urls: list[str]) -> None:
    """Queue the user's own seeds."""
    refused = {url: why for url in urls if (why := plan.bounds.objection(url))}
    for url in list(refused)[:5]:
        logger.warning("The seed %s is %s.", url, refused[url])
    rows = ((plan.place(url), "seed", plan.region_bit(url)) for url in urls if url not in refused)
    add_seeds(keys, rows, by_user=True)


def take_pushed(keys: Keyspace, strategy: str) -> None:
    """Queue what waits in the `start_urls` list or set: URLs, or JSON objects with a `url`."""
    key = f"{keys.own}start_urls"
    is_set = keys.command("TYPE", key) == b"set"
    lines = keys.command(*(("SRANDMEMBER", key, 500) if is_set else ("LRANGE", key, 0, 499)))
    urls = [url for line in lines if (url := _pushed_url(line))]
    plant(keys, change_plan(keys, strategy, lambda p: p.naming([*map(host_of, urls)])), urls)
    keys.run("unlist", *lines, is_set=is_set)  # only now, so that a crash loses none


def _pushed_url(line: bytes) -> str | None:
    text = line.decode(errors="replace")
    with suppress(msgspec.DecodeError, KeyError, TypeError, RecursionError):
        text = str(msgspec.json.decode(text)["url"])
    try:
        return typed_url(text, "A pushed seed")
    except InputError as error:
        logger.warning("%s", error)
        return None


async def ask_engines(
    keys: Keyspace, plan: Plan, scorer: CrawlScorer, client: Client, *, more: bool
) -> None:
    """Ask the crawl's query, or with `more` some that were learned, and queue the results."""
    asked = read_asked(keys)
    resting = {r.engine for r in asked.reports if more and r.outcome in ("blocked", "rate-limited")}
    try:
        engines = [engine for engine in plan.build_engines() if engine.name not in resting]
    except InputError as error:  # a key that this node lacks
        engines, asked.reports = [], [EngineReport("engines", "error", 0, str(error))]
    queries = (
        _new_queries(scorer, asked) if more else [search_query(scorer.model.topic) or plan.query]
    )
    seeds: list[Seed] = []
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
        seeds += found.seeds
        _report(asked, query if more else None, found.reports, found.notes)
    added = _plant_results(keys, plan, seeds, asked, first=not more)
    keys.run("asked", msgspec.json.encode(asked), added=added)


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


def _plant_results(keys: Keyspace, plan: Plan, seeds: list[Seed], asked: Asked, first: bool) -> int:
    rows, refused = [], set()
    for seed in seeds:
        if url := canonical_url(seed.url):
            if why := plan.bounds.objection(url):
                refused.add(why)
            else:
                rows.append((plan.place(url), seed.engine, plan.region_bit(url)))
    asked.refused = sorted(refused)
    if refused and first:
        logger.info(
            "%d results are left out: %s.", len(seeds) - len(rows), "; ".join(asked.refused)
        )
    return add_seeds(keys, rows, by_user=False)
