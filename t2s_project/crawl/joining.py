"""Creating a crawl, or joining the one of that name."""

import asyncio
import logging
import math
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import TypeVar, cast

from msgspec.structs import replace
from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.settings import SETTINGS_PRIORITIES

from t2s_project.config.options import DEFAULT_DATA, Options, seconds, slug
from t2s_project.config.settings import number
from t2s_project.crawl import connect, rebuild, rejudge, topic
from t2s_project.crawl.analysis import PageAnalyzer
from t2s_project.crawl.collector import Collector, stored_plan
from t2s_project.crawl.fetch.client import Client
from t2s_project.crawl.fetch.credentials import read_credentials
from t2s_project.crawl.fetch.render import chromium
from t2s_project.crawl.fetch.scope import Scope, typed_url
from t2s_project.crawl.health import NO_REDIS
from t2s_project.crawl.home import claim_home, has_store, home_fields, home_place
from t2s_project.crawl.intake import Intake
from t2s_project.crawl.judge import check_judge
from t2s_project.crawl.learning import Learner
from t2s_project.crawl.plan import (
    Plan,
    amended,
    canonical_seeds,
    change_plan,
    create_crawl,
    first_plan,
    given_engines,
    read_plan,
    typed_seeds,
    with_credentials,
    with_spider,
)
from t2s_project.crawl.refresh import ask_for_gone
from t2s_project.crawl.seeding import enqueue_seeds, rank_surplus
from t2s_project.crawl.stock import cluster_uris, feed_uris
from t2s_project.crawl.topic import Definition
from t2s_project.crawl.worker import Worker
from t2s_project.errors import InputError, T2SError
from t2s_project.export.bucket import destination
from t2s_project.export.feeds import check_target
from t2s_project.frontier.claims import Claims
from t2s_project.frontier.connection import redacted, risks
from t2s_project.frontier.crawl import DELETED
from t2s_project.frontier.frontier import Frontier
from t2s_project.frontier.server import OutageError, Server
from t2s_project.knowledge.model import Knowledge
from t2s_project.page.urls import host_of
from t2s_project.scoring.topic.summary import reading
from t2s_project.store import privacy
from t2s_project.store.store import Store
from t2s_project.terminal import plain
from t2s_project.text.languages import check_language

T = TypeVar("T")
logger = logging.getLogger(__name__)
_RESTART_SECONDS = 4  # of the data folder's own Redis
_REMINDER_SECONDS = 60


class AlreadyRunning(Exception):
    """A scheduled run found the last one still at work."""


class Joining:
    """One process's way into a crawl. What must last while it works goes on the stack."""

    def __init__(
        self, crawler: Crawler, options: Options, client: Client, stack: ExitStack
    ) -> None:
        self._crawler, self._settings, self._options = crawler, crawler.settings, options
        self._client, self._stack = client, stack
        self.state, self._cluster_feeds = "starting", cluster_uris(cast(Spider, crawler.spider))
        self._is_child = bool(self._settings["T2S_CHILD"])  # its parent has applied the options
        self._data = Path(options.data or DEFAULT_DATA)
        # On a shared Redis, only a folder that the user has named can be a home.
        self._may_be_home = bool(options.data or not connect.shared_url(self._settings))
        self._knowledge: Knowledge | None = None  # that which the options name
        self._archives = Intake(options, self._settings, stack)
        self._sources: dict[str, str] | None = None  # of a topic that `rejudge` has made
        typed = typed_seeds(options)
        self._seeds, client.credentials = canonical_seeds(typed), read_credentials(options, typed)

    async def join(self) -> tuple[Worker, Collector | None]:
        """The process's worker, and its collector if it is at the crawl's home."""
        name = await self._wait_for(self._name)
        await asyncio.to_thread(self._check, name)
        url = connect.shared_url(self._settings) or connect.remembered_url(self._data, name)
        server = await self._connect(url)
        frontier = Frontier(server, name)
        if url and not (self._options.subject or self._is_child or self._has_stored(name)):
            await self._wait_for(partial(self._check_started, frontier))
        claims = self._stack.enter_context(closing(Claims(server, asyncio.get_running_loop())))
        self._stack.enter_context(self._client.opened(claims))
        await self._read_knowledge()
        if self._may_be_home and not self._is_child:
            self._sources = await server.call(rejudge.pass_on, frontier, self._data)
        definition = None if await server.call(frontier.attach) else await self._create(frontier)
        definition = definition or await server.call(self._existing_topic, frontier)
        if not self._is_child:
            logger.info("%s", plain(reading(definition.topic)))
        collector = await server.call(self._collector, frontier, url)
        analyzer = await asyncio.to_thread(PageAnalyzer, definition)
        plan = await server.call(self._apply_options, frontier, collector, analyzer)
        self._client.policy = plan.policy
        self._client.credentials.seed_origins = frozenset(plan.seed_origins)
        self._client.credentials.on_login = partial(server.call, self._log_in, frontier, collector)
        if plan.has_login:
            await self._client.credentials.on_login()
            self._client.credentials.has_login = True
        await server.call(claims.announce, (frontier.prefix, frontier.id))
        learner = Learner(frontier, claims, analyzer)
        if collector:
            learner.analyzer.templates = await asyncio.to_thread(collector.templates)
        if not (plan.contact or plan.user_agent or plan.archives or self._is_child):
            logger.warning("Sites cannot reach you. Give an email address or a URL with --contact.")
        engines = given_engines(self._options, self._settings)
        worker = Worker(self._crawler, frontier, claims, self._client, learner, plan, engines)
        return worker, collector

    def _log_in(self, frontier: Frontier, collector: Collector | None) -> None:
        """Before this process sends credentials, or reads what an earlier run got with them."""
        change_plan(frontier, lambda plan: replace(plan, has_login=True))
        privacy.close_new_files()
        for target in filter(None, (*self._settings.getdict("FEEDS"), self._settings["LOG_FILE"])):
            privacy.owner_only(Path(str(target).removeprefix("file://")))
        if collector:
            with Store.open(self._data) as store:
                collector.collect(store)

    def _name(self) -> str:
        options = self._options
        if options.crawl or options.subject:
            return options.crawl or slug(options.subject)
        if not (has_store(self._data) or connect.shared_url(self._settings)):
            raise InputError("Give a query to start a crawl, or the name of a crawl to join.")
        return connect.only_crawl(self._settings, self._data)

    def _check(self, name: str) -> None:
        """Refuse now what would fail after the crawl."""
        options = self._options
        if self._data.exists() and not self._data.is_dir():
            raise InputError(f"The data folder {self._data} is a file. Give --data a folder.")
        if options.out:
            out = destination(options.out, self._settings)
            check_target(out, options.format, name, set_aside=options.is_unattended)
        check_judge(options.judge, options.judge_model, options.judge_budget)
        if options.render == "auto":
            chromium()
        if (options.workers or 1) > 1 and {*feed_uris(self._settings)} - {*self._cluster_feeds}:
            raise InputError(
                "A Scrapy feed gets one process's pages only. With workers, put %(cluster)s into "
                "its URI, or use out=DIR."
            )
        if self._client.credentials.cookies and not self._settings.getbool("COOKIES_ENABLED"):
            raise InputError("Cookies were given, but the setting COOKIES_ENABLED is off.")

    async def _wait_for(self, step: Callable[[], T], is_shared: bool = True) -> T:
        """Nodes and Redis start in any order. The log says what is missing, in case of a typo."""
        began, said, said_at = time.monotonic(), "", 0.0
        limit = number(self._settings, "T2S_REDIS_WAIT") if is_shared else _RESTART_SECONDS
        while True:
            try:
                result, self.state = await asyncio.to_thread(step), "starting"
                return result
            except (OutageError, connect.NoCrawlYet) as error:
                is_outage, now = isinstance(error, OutageError), time.monotonic()
                self.state = NO_REDIS if is_outage else "waiting for the crawl"
                began = began if is_outage or not self._options.is_unattended else now
                if now - began >= limit:
                    raise
                if is_shared and (str(error) != said or now > said_at + _REMINDER_SECONDS):
                    said, said_at, left = str(error), now, math.ceil(began + limit - now)
                    bound = f" up to {left} s" * (is_outage or not self._options.is_unattended)
                    logger.warning("%s Waiting%s for it.", plain(said), bound)
            await asyncio.sleep(0.5)

    def _has_stored(self, name: str) -> bool:
        return self._may_be_home and rebuild.stored_topic(self._data, name) is not None

    def _check_started(self, frontier: Frontier) -> None:
        name = frontier.name
        if not frontier.attach():
            known = frontier.server.crawl_names()
            hint = "".join(f" Did you mean {near!r}?" for near in get_close_matches(name, known, 1))
            has = f"Redis has: {', '.join(known) or 'none'}"
            raise connect.NoCrawlYet(f"There is no crawl {name!r} to join ({has}).{hint}")
        if self._options.stay and (
            frontier.id == DELETED or frontier.status().condition == "stopped"
        ):
            raise connect.NoCrawlYet(f"The crawl {name!r} is stopped.")

    async def _connect(self, url: str) -> Server:
        def opened() -> Server:
            return self._stack.enter_context(connect.open_server(self._settings, url, self._data))

        server = await self._wait_for(opened, is_shared=bool(url))
        if url and not self._is_child:
            for risk in await asyncio.to_thread(risks, server.client):
                logger.warning("%s", risk)
        return server

    async def _read_knowledge(self) -> None:
        """From here until the crawl is joined, the client fetches what the topic is made from."""
        options = replace(self._options, region=(), engine=())
        hosts = [host_of(typed_url(url, "--like")) for url in topic.named_urls(options)]
        policy = amended(Plan(), options, [], self._settings).policy
        scope = Scope(hosts, bool(options.allow_private), public_only=bool(options.public_only))
        self._client.policy = policy._replace(scope=scope)
        self._client.language = check_language(options.language) if options.language else ""
        if options.taxonomy or options.ontology:
            self._knowledge = await topic.read_knowledge(options, self._client)

    async def _create(self, frontier: Frontier) -> Definition | None:
        """The topic of a new crawl; None if the store had the crawl, or another node was first."""
        options, call = self._options, frontier.server.call
        if self._may_be_home and await call(self._recreate, frontier):
            return None
        if not options.subject:
            known = ", ".join(await call(frontier.server.crawl_names)) or "none"
            raise InputError(
                f"There is no crawl {frontier.name!r} to join (Redis has: {known}). "
                "Give a query to start it."
            )
        if options.live:
            raise InputError(
                f"There is no crawl of archives named {frontier.name!r} for --live to go on from. "
                "Check --crawl and --data, or leave out --live to start a crawl of the web."
            )
        plan = self._first_plan()
        if options.archive:
            await asyncio.to_thread(self._archives.files, plan)
        options = replace(options, contact=plan.contact)
        definition = await self._define(options)
        plan = replace(plan, query=definition.topic.spec.query or options.subject)
        home = home_fields(self._data) if self._may_be_home else None
        return definition if await call(create_crawl, frontier, plan, definition, home) else None

    async def _define(self, options: Options) -> Definition:
        """Under --every, an example that cannot be fetched tonight is asked for again."""
        while True:
            try:
                return await topic.define(options, self._client, self._knowledge)
            except T2SError as error:
                if isinstance(error, InputError) or not options.every:
                    raise
                logger.warning("%s Trying again in %s.", plain(str(error)), options.every)
                await asyncio.sleep(seconds(options.every))

    def _recreate(self, frontier: Frontier) -> bool:
        """Make again a crawl that the store has and Redis has lost. False if the store has none."""
        name, options = frontier.name, self._options
        if not (definition := rebuild.stored_topic(self._data, name)):
            return False
        stored = stored_plan(self._data, name)
        if not (stored or options.subject):
            raise InputError(
                f"Neither Redis nor the store has the options of the crawl {name!r}. Give its "
                "query and options again. Stored pages will not be fetched twice."
            )
        plan = stored.plan if stored else self._first_plan()
        if self._sources is not None:
            plan = replace(plan, sources=self._sources)
        topic.check_agreement(options, name, definition, plan.sources, self._knowledge)
        rebuild.recreate(frontier, self._data, plan, self._settings)
        return True

    def _first_plan(self) -> Plan:
        plan = self._amended(first_plan(self._options, self._seeds, self._settings))
        return replace(plan, sources=topic.sources(self._options))

    def _existing_topic(self, frontier: Frontier) -> Definition:
        if frontier.id == DELETED:
            raise InputError(f"The crawl {frontier.name!r} is half deleted. Run `t2s forget`.")
        frontier.upgrade()
        definition = topic.unpacked(frontier.blob("topic"), frontier.blob("knowledge"))
        made_from = read_plan(frontier).sources
        topic.check_agreement(self._options, frontier.name, definition, made_from, self._knowledge)
        return definition

    def _collector(self, frontier: Frontier, url: str) -> Collector | None:
        options = self._options
        if not (self._may_be_home and claim_home(frontier, self._data, force=not url)):
            if options.out or options.warc is not None or options.refresh or options.judge:
                raise InputError(
                    "--out, --warc, --refresh and --judge work at the crawl's home: the data "
                    "folder that stores its pages. Name it with --data DIR (or -a data=DIR)."
                )
            if self._cluster_feeds and not self._is_child:
                self._decline_feeds(frontier)
            return None
        default_warc = self._data / "warc" / f"{frontier.name}.warc.gz"
        warc = None if options.warc is None else Path(options.warc or default_warc)
        collector = Collector(frontier, self._data, warc)
        collector.register(redis=redacted(url))
        alone = self._stack.enter_context(collector.lock("run", wait=False))
        if not alone and (options.refresh or options.every):
            raise AlreadyRunning
        return collector

    def _decline_feeds(self, frontier: Frontier) -> None:
        """All nodes may have the same settings, and the home may come later."""
        why, home = "Feeds with %(cluster)s are written at the crawl's home", home_place(frontier)
        advice = "Name a data folder to be that with -a data=DIR."
        if not home and self._settings.getpriority("FEEDS") == SETTINGS_PRIORITIES["cmdline"]:
            raise InputError(f"{why}, and it has none. {advice}")
        logger.warning("%s", f"{why}, {home}." if home else f"{why}, and it has none yet. {advice}")

    def _apply_options(
        self, frontier: Frontier, collector: Collector | None, analyzer: PageAnalyzer
    ) -> Plan:
        if self._is_child:
            return read_plan(frontier)
        if collector:
            rebuild.restore_plan(collector)
        old, strategy = read_plan(frontier), analyzer.definition.topic.spec.strategy
        self._archives.prepare(frontier, collector, old, self._amended(old))
        new = change_plan(frontier, lambda plan: self._amended(replace(plan, strategy=strategy)))
        if new.render == "auto":  # another node may have asked for it
            chromium()
        earlier = []
        if collector:
            rejudge.passed_on(self._data, frontier.name)
            rebuild.mend(collector)
            earlier = rebuild.save_seeds(collector, self._seeds)
            rebuild.offer_newly_allowed(collector, old, new)
            ask_for_gone(frontier, self._data, set(self._seeds))
            if not (frontier.state().pages or frontier.status().workers):  # it may have failed
                frontier.requeue_failures("retry")
        # Those of the earlier seeds that have failed are asked for again.
        allowed = [url for url in earlier if not new.policy.scope.objection(url)]
        seeds, named = self._seeds or allowed, canonical_seeds([*self._options.seed])
        enqueue_seeds(frontier, new, seeds, rank_surplus(new, analyzer, seeds, named))
        if self._options.subject or collector:
            frontier.restart()
        return new

    def _amended(self, plan: Plan) -> Plan:
        """With this process's options, and what its spider and its credentials add to them."""
        plan = amended(plan, self._options, self._seeds, self._settings)
        plan = with_spider(plan, self._crawler)
        return with_credentials(plan, self._client.credentials, "" in self._options.header)
