"""The part of a crawl's options that all workers share, and that a later run may change."""

import math
import os
import zlib
from functools import cached_property
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace
from scrapy.settings import BaseSettings

from t2s_project.crawl.bounds import Bounds, typed_url
from t2s_project.crawl.options import Options
from t2s_project.crawl.settings import number, table
from t2s_project.engines.base import Engine
from t2s_project.engines.regions import STANDARD, check_regions, expand_regions, region_of
from t2s_project.engines.registry import choose_engines
from t2s_project.errors import InputError
from t2s_project.frontier import crawls
from t2s_project.frontier.leases import Place
from t2s_project.frontier.scripts import Keyspace
from t2s_project.knowledge.readers.lines import read_seeds
from t2s_project.page.traps import shape_of
from t2s_project.page.urls import host_of, site_of

DEFAULT_BUDGET = 1000
_REGION_BITS = 31
_COPIED = (
    *("seed_count", "contact", "delay", "patience", "scope", "exclude"),
    *("allow_private", "keep_going", "render"),
)


class Plan(Struct, frozen=True, kw_only=True, dict=True):
    """Kept in Redis as JSON. A budget or target of 0 is none."""

    query: str = ""  # what the engines are asked
    budget: int = DEFAULT_BUDGET
    target: int = 0
    delay: float = 1.0
    patience: float = 0.85
    engines: tuple[str, ...] = ()
    custom_engines: dict[str, object] = {}
    seed_count: int = 50
    contact: str = ""
    scope: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    named: tuple[str, ...] = ()  # hosts that the user typed; they may be private
    allow_private: bool = False
    keep_going: bool = False
    render: str = "never"
    regions: tuple[str, ...] = ()
    custom_regions: dict[str, list[str]] = {}
    sources: dict[str, str] = {}  # what the topic was made from; see definition.sources

    @cached_property
    def bounds(self) -> Bounds:
        return Bounds(self.named, self.allow_private, self.scope, self.exclude)

    @cached_property
    def _all_regions(self) -> list[str]:
        return list(dict.fromkeys([*self.regions, *STANDARD, *self.custom_regions]))[:_REGION_BITS]

    def place(self, url: str) -> Place:
        """The URL as the frontier takes it. Each requested region has a lane of its own."""
        lane = 0
        if self.regions:
            region = region_of(url, self.custom_regions, self.regions)
            lane = self.regions.index(region) + 1 if region in self.regions else 0
        shape = shape_of(url)
        return Place(url, site_of(url), lane, zlib.crc32(shape.encode()) >> 1 if shape else 0)

    def region_bit(self, url: str) -> int:
        """The bit that a seed at this URL passes on to all that it leads to."""
        region = region_of(url, self.custom_regions, self.regions)
        return 1 << self._all_regions.index(region) if region in self._all_regions else 0

    def region_names(self, bits: int) -> list[str]:
        return [name for bit, name in enumerate(self._all_regions) if bits >> bit & 1]

    def build_engines(self) -> list[Engine]:
        """The engines, with this node's keys."""
        if not self.engines:
            return []
        return choose_engines(
            self.engines,
            contact=self.contact or None,
            environ=os.environ,
            custom=self.custom_engines,
        )

    def naming(self, hosts: list[str]) -> "Plan":
        """The plan with more hosts that the user has named."""
        return replace(self, named=tuple(sorted({*self.named, *hosts})))

    def facts(self, strategy: str) -> dict[str, float]:
        """What the Lua script needs to know of it."""
        return {
            "budget": self.budget,
            "target": self.target,
            "delay": math.ceil(1000 * self.delay),
            "patience": self.patience,
            "lanes": len(self.regions) + 1,
            "fifo": int(strategy == "bfs"),
            "keep_going": int(self.keep_going or strategy == "bfs"),
            "engines": int(bool(self.engines)),
            "asks_more": int(bool(self.engines) and strategy == "t2s"),
        }


def read_plan(keys: Keyspace) -> Plan:
    """The crawl's plan as it stands."""
    return msgspec.json.decode(crawls.blob(keys, "plan"), type=Plan)


def caps(settings: BaseSettings) -> dict[str, float]:
    """The limits on what a crawl keeps in Redis."""
    return {
        "cap": int(number(settings, "T2S_FRONTIER_CAP")),
        "backlog_cap": int(number(settings, "T2S_BACKLOG_CAP")),
    }


def given_seeds(options: Options) -> list[str]:
    """The canonical URLs of --seed and --seeds."""
    listed = read_seeds(Path(options.seeds)) if options.seeds else []
    if options.seeds and not listed and not (options.seed or options.engine):
        raise InputError(f"There are no seeds: {options.seeds} holds no URL.")
    typed = [typed_url(text, "--seed") for text in options.seed]
    return list(dict.fromkeys(typed + [typed_url(text, str(options.seeds)) for text in listed]))


def first_plan(options: Options, seeds: list[str], settings: BaseSettings) -> Plan:
    """The plan of a new crawl, before `amended` applies the options."""
    custom = check_regions(table(settings, "T2S_REGIONS"))
    return Plan(
        engines=() if seeds else ("default",),
        regions=tuple(expand_regions(",".join(options.region), custom)),
        custom_regions=custom,
    )


def amended(plan: Plan, options: Options, seeds: list[str], settings: BaseSettings) -> Plan:
    """The plan with whatever the options give. Raises InputError for one that cannot work."""
    changes = {
        name: value for name in _COPIED if (value := getattr(options, name)) not in (None, ())
    }
    if not plan.contact:
        changes.setdefault("contact", str(settings["T2S_CONTACT"]))
    if options.max_pages or options.target:
        changes |= {"budget": options.max_pages or 0, "target": options.target or 0}
    if options.engine:
        custom = {**plan.custom_engines, **table(settings, "T2S_CUSTOM_ENGINES")}
        changes |= {"engines": options.engine, "custom_engines": custom}
    plan = replace(plan, **changes)
    hosts = [host_of(url) for url in seeds]
    if options.engine:
        hosts += [engine.named_host for engine in plan.build_engines() if engine.named_host]
    plan = plan.naming(hosts)
    if options.region and (
        tuple(expand_regions(",".join(options.region), plan.custom_regions)) != plan.regions
    ):
        raise InputError("A crawl's regions are fixed. Start another one with --crawl NAME.")
    plan.bounds  # noqa: B018 (checks the scopes and patterns)
    return plan
