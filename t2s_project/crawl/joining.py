"""Creating a crawl, or joining the one of that name."""

import secrets
from pathlib import Path

import msgspec
from msgspec.structs import replace
from scrapy.settings import BaseSettings

from t2s_project.crawl import definition, learning
from t2s_project.crawl.analysis import Analyst
from t2s_project.crawl.bounds import Bounds, typed_url
from t2s_project.crawl.client import Client
from t2s_project.crawl.connect import has_store
from t2s_project.crawl.options import Options
from t2s_project.crawl.plan import Plan, amended, caps, first_plan, read_plan
from t2s_project.crawl.seeding import change_plan
from t2s_project.errors import InputError
from t2s_project.frontier import crawls
from t2s_project.frontier.scripts import Keyspace
from t2s_project.page.urls import host_of
from t2s_project.store.store import Store


class Joining:
    """One node's way into a crawl. `data` is its folder, if it may become the crawl's home."""

    def __init__(
        self,
        keys: Keyspace,
        options: Options,
        seeds: list[str],
        settings: BaseSettings,
        data: Path | None,
    ) -> None:
        self._keys, self._options, self._seeds = keys, options, seeds
        self._settings, self._data = settings, data

    async def enter(self, client: Client) -> Analyst:
        """Attach the keyspace to the crawl, which is created if need be."""
        if not crawls.attach(self._keys) and (analyst := await self._create(client)):
            return analyst
        if self._keys.crawl_id == crawls.DELETED:
            raise InputError(f"The crawl {self._keys.crawl!r} is half deleted. Run `t2s forget`.")
        crawl = definition.unpacked(*(crawls.blob(self._keys, n) for n in ("topic", "knowledge")))
        definition.check_agreement(
            self._options, self._keys.crawl, crawl, read_plan(self._keys).sources
        )
        return Analyst(crawl)

    def amend(self, strategy: str) -> Plan:
        """Apply this node's options to the plan that all share."""
        if self._options.subject:
            crawls.set_facts(self._keys, **caps(self._settings))
        return change_plan(
            self._keys,
            strategy,
            lambda plan: amended(plan, self._options, self._seeds, self._settings),
        )

    async def _create(self, client: Client) -> Analyst | None:
        """None if another node was quicker."""
        options, settings = self._options, self._settings
        if not options.subject:
            known = ", ".join(crawls.crawl_names(self._keys)) or "none"
            raise InputError(
                f"There is no crawl {self._keys.crawl!r} to join (Redis has: {known}). "
                "Give a query to start it."
            )
        plan = amended(first_plan(options, self._seeds, settings), options, self._seeds, settings)
        analyst = self._stored_analyst()
        if analyst is None:
            hosts = [host_of(typed_url(url, "--like")) for url in definition.named_urls(options)]
            client.configure(Bounds(hosts, plan.allow_private), plan.contact, plan.delay)
            analyst = Analyst(
                await definition.define(replace(options, contact=plan.contact), client)
            )
        query = analyst.definition.topic.spec.query or options.subject
        plan = replace(plan, query=query, sources=definition.sources(options))
        crawl_id = secrets.token_hex(8)
        facts = {
            "id": crawl_id,
            "ask": "query" if plan.engines else "",
            **plan.facts(analyst.definition.topic.spec.strategy),
            **learning.starting_facts(analyst.definition.topic.spec),
            **caps(settings),
        }
        if self._data:
            with Store.open(self._data, create=True) as store:
                facts["home"] = store.id
        crawls.create(self._keys, facts, msgspec.json.encode(plan), *analyst.definition.packed())
        return analyst if self._keys.crawl_id == crawl_id else None

    def _stored_analyst(self) -> Analyst | None:
        """For a crawl that the store has and Redis has lost: the pages must keep their topic."""
        if not (self._data and has_store(self._data)):
            return None
        with Store.open(self._data) as store:
            if self._keys.crawl not in store.crawl_names():
                return None
            analyst = Analyst.for_crawl(store.crawl(self._keys.crawl))
        made_from = definition.sources(self._options)
        definition.check_agreement(self._options, self._keys.crawl, analyst.definition, made_from)
        return analyst
