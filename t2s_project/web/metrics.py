"""The crawls' figures for Prometheus."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import get_args

from prometheus_client import Metric, generate_latest

from t2s_project.service.schemas import Crawl, State

MEDIA_TYPE = "text/plain; version=0.0.4; charset=utf-8"
# Each with its field of the crawl or of its queue, and its meaning.
METRICS = {
    "t2s_crawl_state": ("state", "1 for the state that the crawl is in, 0 for the others."),
    "t2s_stored_pages": ("pages", "Pages in the store."),
    "t2s_stored_on_topic_pages": ("on_topic", "Stored pages that are on topic."),
    "t2s_stored_duplicate_pages": ("duplicates", "Stored pages that copy another."),
    "t2s_redis_up": ("queue", "1 if the crawl's Redis has answered. The metrics below need it."),
    "t2s_budget_spent_requests": ("spent", "Page requests counted against the budget."),
    "t2s_budget_requests": ("budget", "The budget; 0 for none."),
    "t2s_queued_urls": ("queued", "URLs waiting in the frontier."),
    "t2s_queued_hosts": ("hosts", "Hosts with waiting URLs."),
    "t2s_requests_in_flight": ("leased", "URLs that workers hold."),
    "t2s_failed_urls": ("failed", "URLs that were given up."),
    "t2s_retries_total": ("retries", "Requests that were tried again."),
    "t2s_uncollected_records": ("uncollected", "Records in Redis that the store has yet to take."),
    "t2s_workers": ("workers", "Live workers."),
    "t2s_pages_per_second": ("rate", "Pages read, over the last half minute."),
    "t2s_engine_hits": ("engines", "Results of the engine's last answer to the crawl's query."),
}


@dataclass
class _Exporter:
    crawls: Sequence[Crawl]

    def collect(self) -> Iterator[Metric]:
        """Every metric, with the samples of each crawl that has it."""
        for name, (field, meaning) in METRICS.items():
            base = name.removesuffix("_total")
            metric = Metric(base, meaning, "gauge" if base == name else "counter")
            for crawl in self.crawls:
                for labels, value in _samples(crawl, field):
                    metric.add_sample(name, {"crawl": crawl.name} | labels, value)
            yield metric


def exposition(crawls: Sequence[Crawl]) -> bytes:
    return generate_latest(_Exporter(crawls))


def _samples(crawl: Crawl, field: str) -> list[tuple[dict[str, str], float]]:
    queue, values = crawl.queue, dict(crawl) | {"queue": crawl.queue is not None}
    if field == "state":
        return [({"state": state}, state == crawl.state) for state in get_args(State)]
    if queue and field == "engines":
        return [({"engine": e.engine, "outcome": e.outcome}, e.hits) for e in queue.engines]
    if queue:
        at_work = {"workers": len(queue.workers), "rate": queue.rate if queue.workers else 0}
        values = dict(queue) | at_work | values
    return [({}, values[field])] if field in values else []
