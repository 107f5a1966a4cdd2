"""The crawls' figures for Prometheus."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import get_args

from prometheus_client import Metric, generate_latest

from t2s_project.service.schemas import Crawl, State

MEDIA_TYPE = "text/plain; version=0.0.4; charset=utf-8"

METRICS = {
    "t2s_crawl_state": "1 for the state that the crawl is in, 0 for the others.",
    "t2s_stored_pages": "Pages in the store.",
    "t2s_stored_on_topic_pages": "Stored pages that are on topic.",
    "t2s_stored_duplicate_pages": "Stored pages that copy another.",
    "t2s_redis_up": "1 if the crawl's Redis has answered. The metrics below need it.",
    "t2s_budget_spent_requests": "Page requests counted against the budget.",
    "t2s_budget_requests": "The budget; 0 for none.",
    "t2s_queued_urls": "URLs waiting in the frontier.",
    "t2s_queued_hosts": "Hosts with waiting URLs.",
    "t2s_requests_in_flight": "URLs that workers hold.",
    "t2s_failed_urls": "URLs that were given up.",
    "t2s_retries_total": "Requests that were tried again.",
    "t2s_uncollected_records": "Records in Redis that the store has yet to take.",
    "t2s_workers": "Live workers.",
    "t2s_pages_per_second": "Pages read, over the last half minute.",
    "t2s_engine_hits": "Results of the engine's last answer to the crawl's query.",
}

Sample = tuple[str, dict[str, str], float]


@dataclass
class _Collector:
    crawls: Sequence[Crawl]

    def collect(self) -> list[Metric]:
        """Every metric, with a sample for each crawl that has it."""
        metrics = {
            name: Metric(base, meaning, "gauge" if base == name else "counter")
            for name, meaning in METRICS.items()
            for base in [name.removesuffix("_total")]
        }
        for crawl in self.crawls:
            for name, labels, value in _samples(crawl):
                metrics[name].add_sample(name, {"crawl": crawl.name} | labels, value)
        return list(metrics.values())


def exposition(crawls: Sequence[Crawl]) -> bytes:
    return generate_latest(_Collector(crawls))


def _samples(crawl: Crawl) -> Iterator[Sample]:
    for state in get_args(State):
        yield "t2s_crawl_state", {"state": state}, int(state == crawl.state)
    yield "t2s_stored_pages", {}, crawl.pages
    yield "t2s_stored_on_topic_pages", {}, crawl.on_topic
    yield "t2s_stored_duplicate_pages", {}, crawl.duplicates
    yield "t2s_redis_up", {}, int(crawl.queue is not None)
    if (queue := crawl.queue) is None:
        return
    yield "t2s_budget_spent_requests", {}, queue.spent
    yield "t2s_budget_requests", {}, queue.budget
    yield "t2s_queued_urls", {}, queue.queued
    yield "t2s_queued_hosts", {}, queue.hosts
    yield "t2s_requests_in_flight", {}, queue.leased
    yield "t2s_failed_urls", {}, queue.failed
    yield "t2s_retries_total", {}, queue.retries
    yield "t2s_uncollected_records", {}, queue.uncollected
    yield "t2s_workers", {}, len(queue.workers)
    yield "t2s_pages_per_second", {}, queue.rate if queue.workers else 0
    for report in queue.engines:
        yield "t2s_engine_hits", {"engine": report.engine, "outcome": report.outcome}, report.hits
