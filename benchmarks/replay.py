"""Crawl the reference web in memory with the product's own parser, topic and guide.

Only the frontier is a stand-in: it pools evidence, scores it again after each learning and,
with several hosts, waits as patiently as the real one. An idea costs seconds here.

    python -m benchmarks.replay --set main --set other [--hosts 32] [--opaque] [--seed Jazz]
"""

import argparse
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files
from statistics import mean
from typing import Any

import numpy as np
from msgspec.structs import fields, replace

from benchmarks.harvest_topics import SETS, topic_set
from benchmarks.reference import refweb
from t2s_project.crawl.plan import Plan
from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.knowledge.load import load_knowledge
from t2s_project.knowledge.terms import PageTerms
from t2s_project.page.document import Document, Link
from t2s_project.page.parse import parse_page
from t2s_project.scoring.guide import Arrival, Guide, Ranking, next_lesson_at
from t2s_project.scoring.spec import TopicSpec
from t2s_project.scoring.topic.compile import compile_topic
from t2s_project.scoring.topic.model import Topic

DELAY = 0.1  # seconds between requests to a host, when there are several
PAGE_TIME = 0.01
LEASE = files("t2s_project.frontier").joinpath("lua", "lease.lua")
PATIENCE = next(field.default for field in fields(Plan) if field.name == "patience")
LIKELY = float(re.findall(r"local LIKELY = ([\d.]+)", LEASE.read_text())[0])

knowledge = cache(load_knowledge)


@cache
def parsed(name: str) -> Document:
    body = web().wiki.route(web().wiki.url(name, 80), 80)[2]
    return parse_page("http://wiki.test/", body, {"content-type": refweb().HTML})


@lru_cache(maxsize=20_000)
def page_terms(name: str, phrases: tuple[str, ...]) -> PageTerms:
    return analyzer(phrases).page_terms(parsed(name))


@lru_cache(maxsize=4)
def analyzer(phrases: tuple[str, ...]) -> Analyzer:
    return Analyzer(knowledge(), phrases)


class Web:
    """The wiki's articles by number, under the URLs of one layout."""

    def __init__(self, hosts: int, opaque: bool) -> None:
        self.wiki = refweb().Wiki(hosts, by_subject=True)
        self.names = list(self.wiki.labels)
        self.number = {name: n for n, name in enumerate(self.names)}
        origins = [self.wiki.origin(name, 8700) for name in self.names]
        self.urls = [
            f"{origins[n]}/id{n}" if opaque else self.wiki.url(name, 8700)
            for n, name in enumerate(self.names)
        ]
        self.at = {url: n for n, url in enumerate(self.urls)}
        self.hosts = np.unique(origins, return_inverse=True)[1]
        self._documents: dict[int, Document] = {}

    def document(self, page: int) -> Document:
        if page not in self._documents:
            document = parsed(self.names[page])
            targets = [self.number.get(refweb().article(link.url)) for link in document.links]
            links = tuple(
                Link(self.urls[target], link.anchor, link.block)
                for link, target in zip(document.links, targets, strict=True)
                if target is not None
            )
            self._documents[page] = replace(document, url=self.urls[page], links=links)
        return self._documents[page]


@cache
def web(hosts: int = 1, opaque: bool = False) -> Web:
    return Web(hosts, opaque)


class Frontier:
    """The rules of the Redis frontier, on arrays."""

    def __init__(self, site: Web, seeds: list[int], pooling: str, in_order: bool) -> None:
        size = len(site.names)
        self._hosts, self._seeds, self._in_order = site.hosts, seeds, in_order
        self._pooling = np.array(list(pooling))
        self._evidence = np.zeros((size, len(pooling)))
        self._parents = np.zeros(size)
        self._queued = dict.fromkeys(seeds, 0)  # with depths, in order of discovery
        self._seen = set(seeds)
        self._ready_at, self._now = np.zeros(site.hosts.max() + 1), 0.0

    def __len__(self) -> int:
        return len(self._queued)

    def add(self, page: int, evidence: tuple[float, ...], depth: int) -> None:
        if page not in self._seen:
            self._seen.add(page)
            self._queued[page] = depth
        self._parents[page] += 1
        old, new = self._evidence[page], np.array(evidence)
        averaged = old + (new - old) / self._parents[page]
        other = np.where(self._pooling == "x", np.maximum(old, new), new)
        self._evidence[page] = np.where(self._pooling == "m", averaged, other)

    def lease(self, ranking: Ranking) -> tuple[int, Arrival]:
        pages = np.fromiter(self._queued, int)
        scores = self._evidence[pages] @ ranking.weights + ranking.bias
        scores += ranking.parents * np.log(np.maximum(self._parents[pages], 1))
        priorities = np.ones(len(pages)) if self._in_order else 1 / (1 + np.exp(-scores))
        priorities[np.isin(pages, self._seeds)] = 2.0
        worthy = priorities >= min(LIKELY, PATIENCE * priorities.max())
        ready_at = self._ready_at[self._hosts[pages]]
        self._now = max(self._now + PAGE_TIME, ready_at[worthy].min())
        page = int(pages[np.argmax(priorities * (ready_at <= self._now))])
        self._ready_at[self._hosts[page]] = self._now + DELAY
        evidence, parents = tuple(self._evidence[page].tolist()), int(self._parents[page])
        return page, Arrival(evidence, parents, self._queued.pop(page), page in self._seeds)


def crawl(site: Web, topic: Topic, guide: Guide, seeds: list[str]) -> Iterator[str]:
    """The names of the articles, in the order of their requests."""
    numbers = [site.number[name] for name in seeds]
    frontier = Frontier(site, numbers, guide.ranking.pooling, topic.spec.strategy == "bfs")
    fetched: set[str] = set()
    lessons, due = [], next_lesson_at(0)
    while frontier:
        page, arrival = frontier.lease(guide.ranking)
        fetched.add(site.urls[page])
        terms = page_terms(site.names[page], topic.phrases)
        assessment = guide.assess(site.document(page), terms, arrival, skip=fetched)
        for url, evidence in assessment.links:
            frontier.add(site.at[url], evidence, arrival.depth + 1)
        lessons.append(assessment.lesson)
        if len(fetched) >= due:
            guide.adopt(guide.learn(lessons))
            lessons, due = [], next_lesson_at(len(fetched))
        yield site.names[page]


@dataclass(frozen=True)
class Setup:
    """One way to run every topic of a set."""

    hosts: int = 1
    opaque: bool = False
    seed: str | None = None  # one article in place of each topic's seeds
    times: int = 1  # the budget, in topic sizes
    strategy: Any = "t2s"
    adapt: Any = None
    model: str | None = None


@dataclass(frozen=True)
class Outcome:
    fetched: list[str]
    relevant: set[str]
    kept: set[str]  # on topic by the final verdicts

    @property
    def harvest(self) -> float:
        size = len(self.relevant)
        return len(self.relevant.intersection(self.fetched[:size])) / size

    @property
    def f1(self) -> float:
        found = self.relevant.intersection(self.fetched)
        return 2 * len(found & self.kept) / max(len(found) + len(self.kept), 1)


def replay(entry: dict[str, Any], setup: Setup) -> Outcome:
    site = web(setup.hosts, setup.opaque)
    spec = TopicSpec(
        query=entry["query"], strategy=setup.strategy, adapt=setup.adapt, model=setup.model
    )
    topic = compile_topic(spec, knowledge())
    guide = Guide(topic, analyzer(topic.phrases))
    relevant = site.wiki.relevant(entry["labels"])
    pages = crawl(site, topic, guide, [setup.seed] if setup.seed else entry["seeds"])
    fetched = [name for _, name in zip(range(len(relevant) * setup.times), pages, strict=False)]
    kept = {
        name
        for name in fetched
        if guide.judge(page_terms(name, topic.phrases), text=parsed(name).text)[1]
    }
    return Outcome(fetched, relevant, kept)


def replay_set(name: str, setup: Setup) -> dict[str, Outcome]:
    """A topic that holds the single seed is left out."""
    return {
        title: replay(entry, setup)
        for title, entry in topic_set(name).items()
        if setup.seed not in web().wiki.relevant(entry["labels"])
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", action="append", choices=SETS, dest="sets")
    parser.add_argument("--hosts", type=int, default=1)
    parser.add_argument("--opaque", action="store_true", help="replace URLs by ids")
    parser.add_argument("--seed", help="start every topic from this one article")
    parser.add_argument("--times", type=int, default=1, help="the budget, in topic sizes")
    parser.add_argument("--strategy", default="t2s")
    parser.add_argument("--adapt")
    parser.add_argument("--model")
    options = vars(parser.parse_args())
    for name in options.pop("sets") or ["main"]:
        outcomes = replay_set(name, Setup(**options))
        for title, outcome in outcomes.items():
            print(f"{title:32} harvest {outcome.harvest:.3f}  F1 {outcome.f1:.3f}")
        harvest, f1 = (mean(getattr(o, x) for o in outcomes.values()) for x in ("harvest", "f1"))
        print(f"{name + ', mean':32} harvest {harvest:.3f}  F1 {f1:.3f}\n")
    print(f"{time.process_time():.0f} s of CPU")


if __name__ == "__main__":
    main()
