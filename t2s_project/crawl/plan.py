"""The part of a crawl's options that all workers share, and that a later run may change."""

import math
import os
import re
import secrets
import zlib
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import asdict, replace
from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings

from t2s_project.component import is_set
from t2s_project.config.options import Options, flag, read_options
from t2s_project.config.settings import OWN, number, table
from t2s_project.crawl.fetch.client import Policy
from t2s_project.crawl.fetch.credentials import PUBLIC_HEADERS, Credentials, read_headers
from t2s_project.crawl.fetch.downloads import ROBOT_NAME, ROBOT_NAMES, user_agent
from t2s_project.crawl.fetch.robots import key_suffix
from t2s_project.crawl.fetch.scope import Scope, typed_url
from t2s_project.crawl.topic import Definition
from t2s_project.engines.base import Engine
from t2s_project.engines.protocol import HIDDEN, hidden_description, hidden_url
from t2s_project.engines.regions import STANDARD, check_regions, expand_regions, region_of
from t2s_project.engines.registry import choose_engines
from t2s_project.errors import InputError
from t2s_project.frontier.frontier import Frontier
from t2s_project.frontier.messages import Candidate, Limits, ScoredLink
from t2s_project.knowledge.readers.lines import read_seeds
from t2s_project.page.traps import shape_of
from t2s_project.page.urls import host_of, origin_of, site_of
from t2s_project.scoring.scorer import link_ranking
from t2s_project.text.languages import page_languages

DEFAULT_BUDGET = 1000
ARCHIVE = "archive"  # how a capture was found
_REGION_BITS = 31
_COPIED = (
    *("seed_count", "contact", "delay", "patience", "scope", "exclude", "max_depth"),
    *("allow_private", "public_only", "keep_going", "render", "user_agent"),
)
_LIVE_OPTIONS = (
    *("seed", "seeds", "engine", "seed_count", "region", "header", "cookies", "refresh", "every"),
)
_STOCK_OPTIONS = {"USER_AGENT": "user_agent", "DEPTH_LIMIT": "max_depth", "DOWNLOAD_DELAY": "delay"}


class EngineChoice(NamedTuple):
    """--engine values, and the setting T2S_CUSTOM_ENGINES."""

    specs: Sequence[str] = ()
    custom: Mapping[str, object] = {}

    def hidden(self) -> "EngineChoice":
        """As Redis may hold it."""
        custom = {name: hidden_description(entry) for name, entry in self.custom.items()}
        return EngineChoice(tuple(map(hidden_url, self.specs)), custom)

    def completed(self, given: "EngineChoice") -> tuple["EngineChoice", list[str]]:
        """With the secrets that this node was given; and the engines that lack theirs."""
        whole = {hidden_url(spec): spec for spec in given.specs}
        custom = {
            name: given.custom.get(name, entry) if HIDDEN in str(entry) else entry
            for name, entry in self.custom.items()
        }
        specs, lacking = [], []
        for spec in (whole.get(spec, spec) for spec in self.specs):
            name = spec.partition("=")[0].strip()
            is_lacking = HIDDEN in f"{spec} {custom.get(name)}"
            lacking.append(name) if is_lacking else specs.append(spec)
        return EngineChoice(specs, custom), lacking

    def build(self, contact: str) -> list[Engine]:
        """With this node's keys. Raises InputError."""
        if not self.specs:
            return []
        specs, custom = self
        return choose_engines(specs, contact=contact or None, environ=os.environ, custom=custom)


class Plan(Struct, frozen=True, kw_only=True, dict=True):
    """Kept as JSON, in Redis and in the store. A budget or target of 0 is none."""

    query: str = ""  # what the engines are asked
    strategy: str = "t2s"
    budget: int = DEFAULT_BUDGET
    target: int = 0
    max_depth: int | None = None
    delay: float = 1.0
    patience: float = 0.85
    engines: tuple[str, ...] = ()  # without their secrets
    has_default_engines: bool = False  # for want of any other source of seeds
    custom_engines: dict[str, object] = {}
    seed_count: int = 50
    start_urls_key: str = ""
    contact: str = ""
    user_agent: str = ""
    robots_agent: str = ""
    headers: dict[str, str] = {}  # the public ones
    credentials: tuple[str, ...] = ()  # how they were given, never what they are
    has_login: bool = False  # some run has had credentials, so what it has read is private
    scope: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    allowed_domains: tuple[str, ...] = ()
    page_languages: tuple[str, ...] = ()  # codes, or "all"
    named: tuple[str, ...] = ()  # hosts that the user typed; they may be private
    seed_origins: tuple[str, ...] = ()
    allow_private: bool = False
    public_only: bool = False
    keep_going: bool = False
    render: str = "never"
    regions: tuple[str, ...] = ()
    custom_regions: dict[str, list[str]] = {}
    archives: tuple[str, ...] = ()  # while it has any, it reads them and asks no site
    most_read: int = 0  # their pages; the budget is for requests
    archive_floor: float = OWN["T2S_ARCHIVE_FLOOR"][0]
    frontier_cap: int = OWN["T2S_FRONTIER_CAP"][0]
    backlog_cap: int = OWN["T2S_BACKLOG_CAP"][0]
    outage_wait: float = OWN["T2S_OUTAGE_WAIT"][0]
    sources: dict[str, str] = {}  # what the topic was made from; see topic.sources
    from_settings: dict[str, Any] = {}  # what settings last said of these fields

    @cached_property
    def policy(self) -> Policy:
        areas = self.scope, self.exclude, self.allowed_domains
        own_name = self.robots_agent or self.user_agent
        return Policy(
            Scope(self.named, self.allow_private, *areas, self.max_depth, self.public_only),
            self.delay,
            user_agent(self.contact, self.user_agent),
            # A site's word to T2S holds under any name.
            f"{own_name} {ROBOT_NAME}" if own_name else ROBOT_NAMES,
            self.headers,
        )

    @property
    def limits(self) -> Limits:
        return Limits(
            budget=self.budget,
            target=self.target,
            delay=math.ceil(1000 * self.delay),
            outage_wait=math.ceil(1000 * self.outage_wait),
            patience=self.patience,
            regions=len(self.regions) + 1,
            fifo=int(self.strategy == "bfs"),
            keep_going=int(self.keep_going or self.strategy == "bfs"),
            engines=int(bool(self.engines)),
            asks_more=int(bool(self.engines) and self.strategy == "t2s" and not self.has_login),
            cap=self.frontier_cap,
            backlog_cap=self.backlog_cap,
            start_urls=self.start_urls_key,
            robot=key_suffix(self.policy.robot),
            offline=int(bool(self.archives)),
            most_read=self.most_read,
        )

    def link(self, url: str, features: tuple[float, ...]) -> ScoredLink:
        return ScoredLink(url, *self._place(url), features)

    def candidate(self, url: str, **fields: Any) -> Candidate:
        return Candidate(url, *self._place(url), **fields)

    def seed(self, url: str, source: str = "seed", depth: int = 0) -> Candidate:
        """It passes its region on to all that it leads to."""
        region = region_of(url, self.custom_regions, self.regions)
        bit = 1 << self._all_regions.index(region) if region in self._all_regions else 0
        return self.candidate(url, kind="seed", source=source[:60], depth=depth, seed_regions=bit)

    def region_names(self, bits: int) -> list[str]:
        return [name for bit, name in enumerate(self._all_regions) if bits >> bit & 1]

    def region_bits(self, names: Sequence[str]) -> int:
        return sum(1 << bit for bit, name in enumerate(self._all_regions) if name in names)

    @property
    def engine_choice(self) -> EngineChoice:
        return EngineChoice(self.engines, self.custom_engines)

    def naming(self, hosts: list[str]) -> "Plan":
        """The plan with more hosts that the user has named."""
        return replace(self, named=tuple(sorted({*self.named, *hosts})))

    def seeded_on(self, host: str) -> "Plan":
        engines = () if self.has_default_engines else self.engines
        return replace(self.naming([host]), engines=engines, has_default_engines=False)

    def without_secrets(self) -> "Plan":
        """For the store. An engine's URL with a password or a query is left with its name only."""
        engines = tuple(re.sub(r"=.*[@?].*", "=***", engine) for engine in self.engines)
        return replace(self, engines=engines, custom_engines={})

    @cached_property
    def _all_regions(self) -> list[str]:
        return list(dict.fromkeys([*self.regions, *STANDARD, *self.custom_regions]))[:_REGION_BITS]

    def _place(self, url: str) -> tuple[str, int, int]:
        """The URL's site, its requested region from 1 up, and its shape."""
        region = region_of(url, self.custom_regions, self.regions) if self.regions else None
        shape = shape_of(url)
        number = self.regions.index(region) + 1 if region in self.regions else 0
        return site_of(url), number, zlib.crc32(shape.encode()) >> 1 if shape else 0


def create_crawl(
    frontier: Frontier, plan: Plan, definition: Definition, home: tuple[str, str] | None
) -> bool:
    """False if another node has just created it."""
    spec = definition.topic.spec
    plan = replace(plan, strategy=spec.strategy)
    blobs = msgspec.json.encode(plan), *definition.packed()
    return frontier.create(secrets.token_hex(8), plan.limits, link_ranking(spec), blobs, home)


def read_plan(frontier: Frontier) -> Plan:
    return msgspec.json.decode(frontier.blob("plan"), type=Plan)


def change_plan(frontier: Frontier, change: Callable[[Plan], Plan]) -> Plan:
    """Apply a change to the shared plan, again if another node has changed it meanwhile."""
    while True:
        revision, old = frontier.state().revision, read_plan(frontier)
        new = change(old)
        ask = bool(new.engines) and (new.engines, new.seed_count) != (old.engines, old.seed_count)
        if new == old or frontier.replace_plan(
            msgspec.json.encode(new), new.limits, revision, ask=ask
        ):
            return new


def typed_seeds(options: Options) -> list[str]:
    """--seed and --seeds, with any passwords."""
    return [*options.seed, *(read_seeds(Path(options.seeds)) if options.seeds else ())]


def canonical_seeds(typed: list[str]) -> list[str]:
    return list(dict.fromkeys(typed_url(text, "--seed") for text in typed))


def first_plan(options: Options, seeds: list[str], settings: BaseSettings) -> Plan:
    """The plan of a new crawl, before `amended` applies the options."""
    custom = check_regions(table(settings, "T2S_REGIONS"))
    pushed = settings["REDIS_START_URLS_KEY"]
    is_unseeded = not (seeds or options.engine or options.archive or pushed)
    return Plan(
        engines=("default",) if is_unseeded else (),
        has_default_engines=is_unseeded,
        regions=tuple(expand_regions(",".join(options.region), custom)),
        custom_regions=custom,
    )


def amended(plan: Plan, options: Options, seeds: list[str], settings: BaseSettings) -> Plan:
    """The plan with whatever the options give. Raises InputError for one that cannot work.

    A setting does not undo an option, be it this run's or an earlier one's.
    """
    said = _from_settings(settings)
    unchosen = asdict(Plan()) | plan.from_settings
    changes = {name: value for name, value in said.items() if getattr(plan, name) == unchosen[name]}
    said = dict(changes)
    headers = {k: v for k, v in read_headers(options.header).items() if k in PUBLIC_HEADERS}
    if "User-Agent" in headers:
        changes["user_agent"] = headers.pop("User-Agent")
    changes |= {name: v for name in _COPIED if (v := getattr(options, name)) not in (None, ())}
    if options.page_language:
        changes["page_languages"] = page_languages(options.page_language)
    if options.allow_private:
        changes["public_only"] = False
    if headers or "" in options.header:
        changes["headers"] = headers
    if not plan.contact:
        changes.setdefault("contact", str(settings["T2S_CONTACT"]))
    changes |= _extent(plan, options)
    if options.engine:
        specs, custom = given_engines(options, settings).hidden()
        changes |= {
            "engines": specs,
            "custom_engines": {**plan.custom_engines, **custom},
            "has_default_engines": False,
        }
    origins = tuple(sorted({*plan.seed_origins, *map(origin_of, seeds)}))
    plan = replace(plan, **changes, seed_origins=origins, from_settings=plan.from_settings | said)
    hosts = [host_of(url) for url in seeds]
    if options.engine:
        engines = plan.engine_choice.completed(given_engines(options, settings))[0]
        hosts += [engine.named_host for engine in engines.build(plan.contact) if engine.named_host]
    return _checked(plan.naming(hosts), options)


def _extent(plan: Plan, options: Options) -> dict[str, Any]:
    """Whether it reads archives, and its limits. Those for archives end with them."""
    archives = () if options.live else tuple(dict.fromkeys([*plan.archives, *options.archive]))
    changes: dict[str, Any] = {"archives": archives}
    if bool(archives) != bool(plan.archives):
        changes |= {"target": 0, "most_read": 0, "budget": plan.budget or DEFAULT_BUDGET}
    if options.max_pages or options.target or options.unlimited:
        budget = "most_read" if archives else "budget"
        changes |= {budget: options.max_pages or 0, "target": options.target or 0}
    return changes


def given_engines(options: Options, settings: BaseSettings) -> EngineChoice:
    return EngineChoice(options.engine, table(settings, "T2S_CUSTOM_ENGINES"))


def with_spider(plan: Plan, crawler: Crawler) -> Plan:
    """With the spider's `allowed_domains`, and its key for pushed seeds."""
    if (domains := getattr(crawler.spider, "allowed_domains", None)) is not None:
        plan = replace(plan, allowed_domains=tuple(filter(None, domains)))
        Scope(domains=plan.allowed_domains)  # raises InputError for one that is no domain
    key = str(crawler.settings["REDIS_START_URLS_KEY"] or plan.start_urls_key)
    return replace(plan, start_urls_key=key.replace("%(name)s", crawler.spidercls.name))


def with_credentials(plan: Plan, credentials: Credentials, replace_all: bool) -> Plan:
    """Raises InputError if some would go nowhere, or earlier ones are now missing."""
    missing = [name for name in plan.credentials if name not in credentials.given]
    if missing and not replace_all:
        raise InputError(
            f"The crawl was run with {' and '.join(missing)}, and credentials are not stored. "
            'Give them again, or give --header "" to go on without.'
        )
    if credentials.given and not plan.seed_origins:
        raise InputError("Credentials go to the hosts of --seed and --seeds only. Give a seed.")
    if credentials.cookies and not any(map(credentials.cookies_for, plan.seed_origins)):
        raise InputError("None of the cookies is for the host of a seed.")
    has_login = plan.has_login or bool(plan.credentials or credentials.given)
    return replace(plan, credentials=credentials.given, has_login=has_login)


def _from_settings(settings: BaseSettings) -> dict[str, Any]:
    said: dict[str, Any] = {}
    for name, option in _STOCK_OPTIONS.items():
        if is_set(settings, name):
            try:
                said[option] = getattr(read_options({option: settings[name]}), option)
            except InputError as error:
                raise InputError(f"The setting {name}: {error}") from None
    said |= {"max_depth": None} if said.get("max_depth") == 0 else {}  # Scrapy's "no limit"
    said |= {"user_agent": ""} if said.get("user_agent", "") is None else {}
    for name, value in settings.getdict("DEFAULT_REQUEST_HEADERS").items():
        said |= {"user_agent": str(value)} if name.title() == "User-Agent" and value else {}
    if agent := settings["ROBOTSTXT_USER_AGENT"]:
        said["robots_agent"] = str(agent)
    for field in ("frontier_cap", "backlog_cap", "outage_wait", "archive_floor"):
        if is_set(settings, name := f"T2S_{field.upper()}"):
            said[field] = type(OWN[name][0])(number(settings, name))
    return said


def _checked(plan: Plan, options: Options) -> Plan:
    regions = tuple(expand_regions(",".join(options.region), plan.custom_regions))
    if regions and regions != plan.regions:
        raise InputError("A crawl's regions are fixed. Start another one with --crawl NAME.")
    live = [flag(name) for name in _LIVE_OPTIONS if getattr(options, name)]
    if plan.archives and (live := live + ["--render"] * (options.render == "auto")):
        raise InputError(
            f"A crawl of archives asks no site, so it cannot use {' or '.join(live)}. To go on "
            "on the web, run it again with --live and without --archive."
        )
    if not (plan.policy.agent.isascii() and plan.policy.agent.isprintable()):
        raise InputError("The User-Agent must be one line of ASCII characters.")
    return plan
