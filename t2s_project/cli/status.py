"""t2s status: a crawl's progress, workers, hosts and errors."""

import argparse
from collections import Counter
from itertools import islice
from pathlib import Path

from msgspec import msgpack, to_builtins

from t2s_project.cli.options import add_crawl_choice
from t2s_project.cli.output import show, show_json
from t2s_project.cli.steering import chosen_crawl
from t2s_project.clusters.corrections import answers_of
from t2s_project.collector.home import has_store
from t2s_project.frontier.messages import ENDINGS, WAITS, Status
from t2s_project.reports.counts import some
from t2s_project.review.draw import Draw, Estimate
from t2s_project.scoring.topic.model import Topic
from t2s_project.store.store import Store
from t2s_project.worker.seeding import describe, read_asked

_SAMPLED_FAILURES = 10_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_crawl_choice(parser)
    parser.add_argument("--failed", action="store_true", help="list the failed URLs with reasons")
    parser.add_argument("--json", action="store_true", help="print JSON lines")


def run(args: argparse.Namespace) -> int:
    with chosen_crawl(args) as frontier:
        if args.failed:
            for url, reason in frontier.failures():
                show_json({"url": url, "reason": reason}) if args.json else show(f"{url}\t{reason}")
            return 0
        status, engines = frontier.status(), read_asked(frontier).reports
        errors = Counter(
            why.partition(" to http")[0]
            for _, why in islice(frontier.failures(), _SAMPLED_FAILURES)
        )
        answers, estimate = _quality(args.data, frontier.name)
        if args.json:
            extra = {"errors": errors, "engines": to_builtins(engines)}
            extra |= {"answers": answers, "estimate": to_builtins(estimate)}
            show_json({"crawl": frontier.name, **to_builtins(status), **extra})
            return 0
        rows = {
            "crawl": f"{frontier.name}: {_state(status)}",
            **_counts(status),
            **(_estimates(answers, estimate) if any(answers.values()) else {}),
            "engines": "; ".join(map(describe, engines)),
            "errors": "; ".join(f"{count:,} {reason}" for reason, count in errors.most_common(6)),
            "slowest": "; ".join(
                f"{origin} {status.slowest[origin]:.2f} s"
                for origin in sorted(status.slowest, key=status.slowest.__getitem__, reverse=True)
            ),
            "resting": "; ".join(
                f"{origin}: {reason}" for origin, reason in status.resting.items()
            ),
        }
        for name, text in rows.items():
            if text:
                show(f"{name:<12}{text}")
    return 0


def _quality(data: Path, crawl: str) -> tuple[dict[str, int], Estimate | None]:
    """Who has answered how often, and what that shows. Only the crawl's home knows."""
    counts, estimate = {"person": 0, "model": 0}, None
    if has_store(data):
        with Store.open(data) as store:
            if crawl in store.crawl_names() and (answers := answers_of(store, crawl)):
                by_model = sum(answer.by_model for answer in answers.values())
                counts = {"person": len(answers) - by_model, "model": by_model}
                cut_off = msgpack.decode(store.crawl(crawl).topic, type=Topic).spec.cut_off
                estimate = Draw(store, crawl, cut_off).estimate()
    return counts, estimate


def _estimates(answers: dict[str, int], estimate: Estimate | None) -> dict[str, str]:
    rows = {
        "answers": ", ".join(f"{count:,} by a {who}" for who, count in answers.items() if count)
    }
    if estimate is None:
        return rows | {"feeds": "no estimate yet; go on with `t2s review`"}
    basis = f"90% intervals, from {some(estimate.drawn, 'page')} drawn at random"
    return rows | {"feeds": f"precision {estimate.precision}, recall {estimate.recall}; {basis}"}


def _state(status: Status) -> str:
    if status.condition in ENDINGS:
        return f"ended: {ENDINGS[status.condition]}"
    if status.workers or status.condition in ("paused", "backlog", "full"):
        return WAITS[status.condition]
    return "unfinished, and no worker is running"


def _counts(status: Status) -> dict[str, str]:
    budget = f" of {status.budget:,}" if status.budget else ""
    target = f" (target {status.target:,})" if status.target else ""
    dropped = f", {status.dropped:,} dropped at the cap" if status.dropped else ""
    found = "new on topic, in the latest refresh" if status.refreshed else "on topic"
    homeless = "" if status.has_home else " (it has no home: run `t2s collect`)"
    return {
        "requests": f"{status.spent:,}{budget}; {status.retries:,} retries; "
        f"{status.failed:,} failed",
        "pages": f"{status.pages:,} read, {status.on_topic:,} {found}{target}; "
        f"{status.rate:.1f} a second",
        "queue": f"{some(status.queued, 'URL')} on {some(status.hosts, 'host')}, "
        f"{status.leased:,} in flight, {status.retrying:,} to retry{dropped}",
        "not stored": "; ".join(f"{count:,}: {why}" for why, count in status.unstored.items()),
        "uncollected": f"{some(status.uncollected, 'record')}{homeless}",
        "workers": f"{len(status.workers)}  {' '.join(status.workers)}".strip(),
    }
