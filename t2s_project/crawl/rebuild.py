"""Mending the frontier from the store, which is the truth where the two disagree."""

import logging
from collections.abc import Container, Iterable
from heapq import nlargest
from itertools import chain
from pathlib import Path

from msgspec.structs import replace
from scrapy.settings import BaseSettings

from t2s_project.config.options import Options
from t2s_project.crawl.analysis import PageAnalyzer
from t2s_project.crawl.collector import Collector, stored_plan
from t2s_project.crawl.home import has_store, home_fields
from t2s_project.crawl.jobs import page_outcome
from t2s_project.crawl.outlinks import prioritise, translations_in
from t2s_project.crawl.plan import (
    ARCHIVE,
    Plan,
    change_plan,
    create_crawl,
    given_engines,
    read_plan,
)
from t2s_project.crawl.seeding import enqueue_seeds
from t2s_project.crawl.topic import Definition, unpacked
from t2s_project.frontier.archives import Archives
from t2s_project.frontier.connection import HIDDEN
from t2s_project.frontier.frontier import Frontier
from t2s_project.frontier.messages import Commit, Outcome
from t2s_project.page.actions import acting_links
from t2s_project.page.document import PageError
from t2s_project.page.parse import parse_page
from t2s_project.page.translations import TranslationFinder
from t2s_project.store.model import Page, Selection
from t2s_project.store.outlines import stored_cutter
from t2s_project.store.records import RDF_MEDIA_TYPES, pack_links, unpack_links
from t2s_project.store.store import Store
from t2s_project.terminal import some

logger = logging.getLogger(__name__)
_FEWEST_STARTS, _MOST_STARTS = 100, 5000
_WATCHED_SEEDS = 1000


def save_seeds(collector: Collector, seeds: list[str]) -> list[str]:
    """Returns the earlier ones."""
    with Store.open(collector.data) as store, store.transaction():
        known = unpack_links(store.note(collector.crawl, "seeds"))
        store.save_note(collector.crawl, "seeds", pack_links(dict.fromkeys([*known, *seeds])))
    return known


def dead_seeds(frontier: Frontier, store: Store) -> dict[str, str]:
    """Of the user's seeds, those that have given nothing, each with the reason."""
    seeds = unpack_links(store.note(frontier.name, "seeds"))[:_WATCHED_SEEDS]
    faults, scope = frontier.faults(seeds), read_plan(frontier).policy.scope
    found = ((url, faults[url] or scope.objection(url)) for url in seeds if url in faults)
    return {url: str(why) for url, why in found if why}


def stored_topic(data: Path, crawl: str) -> Definition | None:
    if has_store(data):
        with Store.open(data) as store:
            if crawl in store.crawl_names():
                info = store.crawl(crawl)
                return unpacked(info.topic, info.knowledge)
    return None


def recreate(frontier: Frontier, data: Path, plan: Plan, settings: BaseSettings) -> None:
    """Make anew a crawl that only the store still has. `mend` then brings its URLs back."""
    if dropped := [engine for engine in plan.engines if engine.endswith(HIDDEN)]:
        logger.warning("Passwords are not stored. Give --engine again: %s.", ", ".join(dropped))
    engines = tuple(engine for engine in plan.engines if engine not in dropped)
    custom = dict(given_engines(Options(), settings).hidden().custom)
    plan = replace(plan, engines=engines, custom_engines=custom)
    with Store.open(data) as store:
        info = store.crawl(frontier.name)
    definition = unpacked(info.topic, info.knowledge)
    create_crawl(frontier, replace(plan, query=info.query), definition, home_fields(data))


def restore_plan(collector: Collector) -> None:
    """Give Redis the store's options, if it has gone back to a time before they were given."""
    frontier, stored = collector.frontier, stored_plan(collector.data, collector.crawl)
    if stored and stored.crawl_id == frontier.id and stored.revision > frontier.state().revision:
        logger.warning("Redis has older options than the store. The store's now hold.")
        change_plan(
            frontier,
            lambda old: replace(
                stored.plan, engines=old.engines, custom_engines=old.custom_engines
            ),
        )


def mend(collector: Collector) -> None:
    """Queue again what the store lacks, and take as fetched what Redis does not know of."""
    frontier, crawl = collector.frontier, collector.crawl
    with Store.open(collector.data) as store:
        collector.collect(store)
        if collector.agrees(store):
            return
        plan = read_plan(frontier)
        if lost := _refetch_lost(collector, store):
            if plan.archives:
                Archives(frontier).rewind()
            logger.warning(
                "The store lacks %s that the crawl has fetched: it was replaced, or is an older "
                "copy. %s again.",
                some(lost, "page"),
                "The archives are read" if plan.archives else "They are queued",
            )
        pages = chain(store.pages(crawl), store.pages(crawl, Selection(rdf=True)))
        if unknown := list(frontier.unfetched(page.url for page in pages)):
            logger.warning(
                "Redis does not know of %s in the store. Rebuilding the frontier from them.",
                some(len(unknown), "page"),
            )
            _restore(frontier, plan, store, ((store.page_at(crawl, url), None) for url in unknown))
        seeds = unpack_links(store.note(crawl, "seeds"))
        enqueue_seeds(frontier, plan, list(frontier.unfetched(seeds)))
        with collector.lock("store"):
            collector.save_checkpoint(store)


def offer_newly_allowed(collector: Collector, old: Plan, new: Plan) -> None:
    """Queue what the old scope, depth, languages or address guard kept out and the new let in."""
    fields = ("scope", "exclude", "allowed_domains", "max_depth", "allow_private", "public_only")
    has_other_languages = old.page_languages != new.page_languages
    if not has_other_languages and all(getattr(old, f) == getattr(new, f) for f in fields):
        return
    frontier, before, now = collector.frontier, old.policy.scope, new.policy.scope
    if not new.archives:  # no capture is read twice
        frontier.forget_losses("--page-language")  # those that are still unwanted will count again
    frontier.requeue_failures("allowed")
    with Store.open(collector.data) as store:

        def let_in(page: Page) -> set[str]:
            links, depth = store.outlinks(page.id), page.depth + 1
            if has_other_languages:
                return {url for url in links if not store.has(collector.crawl, url)}
            return {u for u in links if before.objection(u, depth) and not now.objection(u, depth)}

        # Nothing has kept out an archive's links. Its best pages offer theirs when it goes live.
        every = store.pages(collector.crawl)
        pages = (page for page in every if not (old.archives and page.found_via == ARCHIVE))
        _restore(frontier, new, store, ((page, urls) for page in pages if (urls := let_in(page))))


def offer_best_links(collector: Collector, plan: Plan) -> None:
    """An archive's pages are stored with their links unscored. Those of the best start a crawl."""
    count = min(max(plan.budget or plan.target or _MOST_STARTS, _FEWEST_STARTS), _MOST_STARTS)
    with Store.open(collector.data) as store:
        pages = (page for page in store.pages(collector.crawl) if not page.duplicate_of)
        best = nlargest(count, pages, key=lambda page: (page.on_topic, page.relevance))
        best = [page for page in best if page.on_topic] or best[:_FEWEST_STARTS]
        logger.info("Going on from the links of %s.", some(len(best), "stored page"))
        is_barred = plan.policy.scope.is_barred_address
        if not plan.public_only and any(is_barred(page.url) for page in best):
            logger.warning("Links to private addresses are not followed without --allow-private.")
        _restore(collector.frontier, plan, store, ((page, None) for page in best))


def _refetch_lost(collector: Collector, store: Store) -> int:
    frontier, crawl, count = collector.frontier, collector.crawl, 0
    wanted = store.counts(crawl).wanted
    for urls in frontier.recorded():
        collector.collect(store)  # other nodes may be at work
        if lost := [url for url in urls if not store.has(crawl, url)]:
            frontier.refetch(lost, wanted)
            count += len(lost)
    return count


def _restore(
    frontier: Frontier,
    plan: Plan,
    store: Store,
    pages: Iterable[tuple[Page, Container[str] | None]],
) -> None:
    """Read each page from its body, so that its links (or those given) get their features back."""
    analyzer, finder = None, TranslationFinder()
    for page, chosen in pages:
        kind = "rdf" if page.media_type in RDF_MEDIA_TYPES else "link" if page.depth else "seed"
        regions = plan.region_bits(page.seed_regions)
        place = plan.candidate(page.url, kind=kind, depth=page.depth, seed_regions=regions)
        place.source = ARCHIVE if page.found_via == ARCHIVE else ""  # it has cost no request
        headers, body = store.response(page.id)
        try:
            document = parse_page(page.url, body, headers, stored_cutter(store, page.id))
        except PageError:
            frontier.restore(place, Commit(Outcome("", "done")))
            continue
        analyzer = analyzer or PageAnalyzer.for_crawl(store.crawl(frontier.name))
        scored, is_original = analyzer.analyse(document, body, headers), not page.duplicate_of
        actions = acting_links(document, body, headers) if plan.has_login else {}
        scored.depth = page.depth
        found = translations_in(scored, plan, analyzer.definition.topic.spec.language, finder)
        outcome = page_outcome(scored, is_original, prioritise(scored, plan, actions, (), found))
        outcome.links = [link for link in outcome.links if chosen is None or link.url in chosen]
        outcome.page, outcome.on_topic = kind != "rdf", is_original and page.on_topic
        frontier.restore(place, Commit(outcome, sample=scored.assessment.sample * is_original))
        if is_original:
            frontier.find_original(page.url, scored.fingerprint)
