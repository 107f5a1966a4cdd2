"""Crawl a labelled web without HTTP: the product's parser and scorer, on its frontier in Redis.

Requests are made one at a time, so a replay always gives the same result.

    python -m benchmarks.replay SET... [--held-out] [--strategy bfs] [--model NAME] [--adapt rsi]
"""

import argparse
import asyncio
import tempfile
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path
from statistics import mean
from typing import Any

from msgspec import json, msgpack

from benchmarks.webs import HELD_OUT, PORT, SETS, Task, tasks, web
from t2s_project.clusters.sample import lot
from t2s_project.config.options import Options
from t2s_project.crawl.analysis import ScoredPage
from t2s_project.crawl.jobs import page_outcome
from t2s_project.crawl.outlinks import prioritise
from t2s_project.crawl.plan import Plan
from t2s_project.crawl.seeding import ask_engines
from t2s_project.crawl.topic import Definition, define
from t2s_project.engines.protocol import Call, Reply
from t2s_project.frontier.claims import Claims
from t2s_project.frontier.connection import connect
from t2s_project.frontier.frontier import Frontier
from t2s_project.frontier.messages import Commit, Lease, Outcome
from t2s_project.frontier.server import Server
from t2s_project.page.document import Document, PageError
from t2s_project.page.outline import Cutter
from t2s_project.page.parse import parse_page
from t2s_project.page.template import SAMPLE, Templates, learn
from t2s_project.page.urls import is_front_page
from t2s_project.scoring.scorer import (
    KEPT_SAMPLES,
    CrawlScorer,
    TrainingSample,
    link_ranking,
    training_sample,
)
from t2s_project.scoring.topic.neighbours import Neighbourhoods
from t2s_project.scoring.topic.sketch import Sketch
from t2s_project.scoring.weights import Weights
from t2s_project.text.embeddings import load_encoder
from tests.support.processes import RedisServer


@lru_cache(maxsize=25_000)
def parsed(name: str, url: str, *cut: int) -> Document | None:
    """Without these lines of its outline."""
    status, media_type, body = web(name).get(url)
    if status == 200 and "html" in media_type:
        with suppress(PageError):
            return parse_page(url, body, {"content-type": media_type}, lambda _: list(cut))
    return None


def _without_template(name: str, url: str, cutter: Cutter) -> Document | None:
    whole = parsed(name, url)
    return parsed(name, url, *cutter(whole.outline)) if whole and whole.outline else whole


@cache
def definition_of(task: Task, **options: Any) -> Definition:
    first = parsed(task.web, task.seeds[0])
    definition = asyncio.run(define(Options(query=task.query, **options), None))
    return definition.in_language(first.language) if first and first.language else definition


@cache
def _remember_embeddings(model: str) -> None:
    """Replays meet the same pages again and again."""
    encoder = load_encoder(model)
    encode = cache(encoder.encode)
    encoder.encode = lambda texts: encode(tuple(texts))


@contextmanager
def redis() -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as folder:
        process = RedisServer(Path(folder, "redis"))
        try:
            server = connect(process.url)
            server.config_set("appendonly", "no")
            yield Server(server, process.url, "t2s")
        finally:
            process.kill()


@dataclass
class Replay:
    """A task's crawl."""

    task: Task
    scorer: CrawlScorer
    requested: list[str] = field(default_factory=list)
    originals: dict[str, Sketch] = field(default_factory=dict)
    seeds: set[str] = field(default_factory=set)
    templates: Templates = field(default_factory=lambda: Templates({}))
    documents: dict[str, Document] = field(default_factory=dict)  # copies too

    @property
    def fetched(self) -> list[Hashable]:
        return list(map(web(self.task.web).page, self.requested[: self.task.budget]))

    async def call(self, call: Call) -> Reply:
        """In the place of the HTTP client. The engine's calls count as requests."""
        self.requested.append(call.url)
        status, media_type, body = web(self.task.web).get(call.url)
        return Reply(status, {"content-type": media_type}, body)

    def follow_templates(self) -> None:
        """As the final filing does first."""
        name, model, sites = self.task.web, self.scorer.model, defaultdict(list)
        for url, document in self.documents.items():
            if document.outline:
                sites[document.outline.site].append(url)
        for urls in sites.values():
            template = learn(self.documents[url].outline for url in sorted(urls, key=lot)[:SAMPLE])
            for url in urls:
                old, new = self.documents[url], _without_template(name, url, template.cut)
                self.documents[url] = new
                if url in self.originals and new.outline.cut != old.outline.cut:
                    terms = model.analyzer.page_terms(new)
                    self.originals[url] = model.sketch(terms, new.title, new.text)

    def neighbourhoods(self) -> Neighbourhoods:
        """As the final verdicts of a store are prepared."""
        seeds, model = self.seeds, self.scorer.model
        order = sorted(self.originals, key=lambda u: (u not in seeds, not is_front_page(u), lot(u)))
        self.scorer.adopt(b"")
        samples = (training_sample(self.originals[u], u in seeds, u) for u in order[:KEPT_SAMPLES])
        self.scorer.learn(list(samples))
        found = Neighbourhoods(list(self.originals), model)
        for url, page in self.originals.items():
            links = (link.url for link in parsed(self.task.web, url).links)
            found.add(url, page, links)
        return found

    def measure(self, relevances: Any = None) -> dict[str, float]:
        if relevances is None:
            relevances = self.neighbourhoods().relevances()
        pairs = zip(self.originals, relevances, strict=True)
        on_topic = (url for url, relevance in pairs if relevance >= 0.5)
        urls = (url for url in on_topic if self.documents[url].kind == "article")  # as feeds have
        return self.task.measure(self.fetched, set(map(web(self.task.web).page, urls)))


def replay(
    task: Task,
    server: Server,
    *,
    budget: int | None = None,
    weights: Weights | None = None,
    watch: Callable[[Replay, Frontier], None] = lambda crawl, frontier: None,
    **options: Any,
) -> Replay:
    """`watch` is called after each request."""
    knowledge, topic = definition_of(task, **options)
    if topic.spec.model:
        _remember_embeddings(topic.spec.model)
    crawl = Replay(task, CrawlScorer(topic, topic.analyzer(knowledge), weights=weights))
    origins = [f"http://127.0.0.{host + 1}:{PORT}" for host in range(web(task.web).hosts)]
    plan = Plan(
        query=task.query,
        strategy=topic.spec.strategy,
        budget=budget or task.budget,
        delay=0,
        keep_going=True,
        allow_private=True,
        scope=tuple(origins) if web(task.web).is_manual else (),
        engines=(f"searxng={origins[0]}",) * task.from_engine,
    )
    server.client.flushall()
    frontier, blobs = Frontier(server, "replay"), (json.encode(plan), b"", b"")
    frontier.create("x", plan.limits, link_ranking(topic.spec, weights), blobs)
    frontier.restart()
    frontier.add_seeds(map(plan.seed, () if task.from_engine else task.seeds), by_user=True)
    for origin in origins:
        server.save_robots(origin, b"", 0, 10**8)
    with closing(Claims(server)) as claims:
        while True:
            grant = frontier.exchange(claims, wanted=1)
            commits = [_visit(crawl, lease, frontier, plan) for lease in grant.leases]
            progress = frontier.exchange(claims, commits).progress
            if progress.pages >= progress.next_training:
                crawl.scorer.learn(samples := frontier.samples())
                frontier.publish(b"", progress.learned, len(samples), progress.pages)
            if progress.engine_query:
                asyncio.run(ask_engines(frontier, claims, crawl, crawl.scorer, plan.engine_choice))
            elif not commits:
                crawl.follow_templates()
                return crawl
            watch(crawl, frontier)


def _visit(crawl: Replay, lease: Lease, frontier: Frontier, plan: Plan) -> Commit:
    crawl.requested.append(lease.url)
    document = _without_template(crawl.task.web, lease.url, crawl.templates.learn_and_cut)
    if document is None:
        return Commit(Outcome(lease.token, "failed", "no page"))
    crawl.documents[lease.url] = document
    if lease.kind == "seed":
        crawl.seeds.add(lease.url)
    terms = crawl.scorer.model.analyzer.page_terms(document)
    arrival, skip = () if lease.kind == "seed" else lease.features, set(crawl.requested)
    found = crawl.scorer.assess(document, terms, arrival, skip=skip, keep_going=True)
    page = ScoredPage(b"", {}, document, terms, found, depth=lease.depth)
    is_original = frontier.find_original(lease.url, page.fingerprint) is None
    if is_original and found.sample:
        sketch = msgpack.decode(found.sample, type=TrainingSample).sketch
        crawl.originals[lease.url] = msgpack.decode(sketch, type=Sketch)
    outcome = page_outcome(page, is_original, prioritise(page, plan, {}, ()))
    outcome.token = lease.token
    return Commit(outcome, sample=found.sample if is_original else b"")


def show(name: str, rows: list[dict[str, float]]) -> None:
    print(
        f"{name:42}",
        *(f"{key} {mean(row[key] for row in rows):.3f} " for key in rows[0]),
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", choices=SETS)
    for option in ("--strategy", "--adapt", "--model"):
        parser.add_argument(option)
    parser.add_argument("--held-out", action="store_true", help="weights fitted on the other webs")
    options, weights = vars(parser.parse_args()), {}
    if options.pop("held_out"):
        if options["model"]:
            parser.error("the held-out weights are those without a model")
        weights = json.decode(HELD_OUT.read_bytes(), type=dict[str, Weights])
    with redis() as server:
        for name in options.pop("sets"):
            rows = []
            for task in tasks(name):
                crawl = replay(task, server, weights=weights.get(task.family), **options)
                rows.append(crawl.measure())
                show(f"  {task.query}", rows[-1:])
            show(name, rows)


if __name__ == "__main__":
    main()
