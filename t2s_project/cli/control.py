"""The commands for a crawl's queue: status, pause, resume, stop, retry, collect, forget, delete."""

from argparse import Namespace

from msgspec import to_builtins

from t2s_project.cli.options import option, together
from t2s_project.cli.output import say, show, show_json
from t2s_project.config.options import FORMATS
from t2s_project.config.settings import load_settings
from t2s_project.crawl.stock import feed_uris
from t2s_project.crawl.summary import amount_read, passed_lines
from t2s_project.export.bucket import destination
from t2s_project.export.feeds import check_target
from t2s_project.frontier.messages import ENDINGS, Status
from t2s_project.reports.draw import Estimate
from t2s_project.service.corpus import StoredCorpus
from t2s_project.service.crawls import Crawls, describe
from t2s_project.service.feedback import quality
from t2s_project.store.model import Counts
from t2s_project.terminal import some, with_reasons

_redis = option(
    "--redis URL", "the shared Redis (default: T2S_REDIS_URL, or where the folder's crawl last ran)"
)
_choice = together(option("--crawl NAME", "the crawl, where there are several"), _redis)


def _chosen(args: Namespace) -> tuple[Crawls, str]:
    crawls = Crawls(args.data, args.redis)
    return crawls, crawls.choose(args.crawl)


@_choice
def run_pause(args: Namespace) -> None:
    crawls, name = _chosen(args)
    if crawls.steer(name, "paused").condition == "paused":
        say(f"The crawl {name!r} is paused. `t2s resume` lets it go on.")
    else:
        say(f"The crawl {name!r} has ended, so there is nothing to pause.")


@_choice
def run_resume(args: Namespace) -> None:
    crawls, name = _chosen(args)
    idle = f" It has no workers: start one with `t2s crawl --crawl {name}`."
    say(f"The crawl {name!r} may go on.{'' if crawls.steer(name, 'running').workers else idle}")


@_choice
def run_stop(args: Namespace) -> None:
    crawls, name = _chosen(args)
    if (condition := crawls.steer(name, "stopped").condition) == "stopped":
        say(f"The crawl {name!r} is stopping. Running its command again resumes it.")
    else:
        say(f"The crawl {name!r} has ended already: {ENDINGS.get(condition, condition)}.")


@_choice
def run_retry(args: Namespace) -> None:
    crawls, name = _chosen(args)
    say(f"{crawls.retry(name):,} URLs are queued again, with their share of the budget.")


@_choice
@option("--follow", "stay until the crawl ends (default: until it has no workers, or is paused)")
@option("--take-over", "become the crawl's home; pages that this store lacks are queued again")
@option("--out DIR", "write the feeds here, or to s3://BUCKET/PREFIX, at the end", type=destination)
@option("--format", "the feeds' format", choices=FORMATS, default="jsonl")
def run_collect(args: Namespace) -> None:
    crawls, name = _chosen(args)
    if args.out:
        check_target(args.out, args.format, name)
    elif feed_uris(load_settings()):
        say("Scrapy's FEEDS are written only by a crawl. For feeds from here, give --out.")
    for line in crawls.collect(name, follow=args.follow, take_over=args.take_over):
        say(line)
    with StoredCorpus.open(args.data, name) as corpus:
        show(corpus.cluster_tree())
        say(f"{corpus.counts().pages:,} pages of {name!r} are in {args.data}.")
        if args.out:
            languages = corpus.options.get("page_languages")
            done = corpus.export(args.out, args.format, page_language=languages)
            say(f"{done.pages:,} pages are in {args.out}; {done.left_out:,} are left out.")
            for line in done.rights_lines():
                say(line)


@_choice
@option("--force", "even if it has workers or uncollected records")
def run_forget(args: Namespace) -> None:
    crawls, name = _chosen(args)
    crawls.forget(name, args.force)
    say(f"The crawl {name!r} is gone from Redis. Its stored pages stay.")


@option("--crawl NAME", "the crawl", required=True)
@_redis
def run_delete(args: Namespace) -> None:
    Crawls(args.data, args.redis).delete(args.crawl)
    say(f"The crawl {args.crawl!r} is deleted. Feeds and WARC files that it has written stay.")


@_choice
@option("--failed", "list the failed URLs with reasons")
@option("--json", "print JSON lines")
def run_status(args: Namespace) -> None:
    crawls, name = _chosen(args)
    if args.failed:
        for url, reason in crawls.failures(name):
            show_json({"url": url, "reason": reason}) if args.json else show(f"{url}\t{reason}")
        return
    status, engines, errors, dead_seeds, _ = crawls.report(name)
    counts, answers, estimate = None, {"person": 0, "model": 0}, None
    if name in crawls.stored():  # only the crawl's home knows these
        with StoredCorpus.open(args.data, name) as corpus:
            counts, (answers, estimate) = corpus.counts(), quality(corpus)
    if args.json:
        extra = {
            "errors": {reason: count for reason, count, _ in errors},
            "dead_seeds": dead_seeds,
            "engines": engines,
            "answers": answers,
            "estimate": estimate,
            "counts": counts and counts._asdict(),
        }
        show_json({"crawl": name, **to_builtins(status), **to_builtins(extra)})
        return
    slowest = sorted(status.slowest.items(), key=lambda pair: pair[1], reverse=True)
    rows = {
        "crawl": f"{name}: {_state(status)}",
        "last run": status.run_failure and f"failed: {status.run_failure}",
        **_counts(status, counts),
        **(_estimates(answers, estimate) if any(answers.values()) else {}),
        "engines": "; ".join(map(describe, engines)),
        "errors": "; ".join(f"{count:,} {reason}" for reason, count, _ in errors[:6]),
        "slowest": "; ".join(f"{origin} {seconds:.2f} s" for origin, seconds in slowest),
        "dead seeds": with_reasons(dead_seeds),
        "awaited": with_reasons(status.awaited) if status.workers else "",
        "resting": with_reasons(status.resting, len(status.resting)),
    }
    show("\n".join(f"{heading:<12}{text}" for heading, text in rows.items() if text))


def _estimates(answers: dict[str, int], estimate: Estimate | None) -> dict[str, str]:
    feeds = "no estimate yet; go on with `t2s review`"
    if estimate is not None:
        basis = f"90% intervals, from {some(estimate.drawn, 'page')} drawn at random"
        feeds = f"precision {estimate.precision}, recall {estimate.recall}; {basis}"
    given = (f"{count:,} by a {who}" for who, count in answers.items() if count)
    return {"answers": ", ".join(given), "feeds": feeds}


def _state(status: Status) -> str:
    if status.condition in ENDINGS:
        return f"ended: {ENDINGS[status.condition]}"
    if status.workers or status.condition in ("paused", "backlog", "full"):
        return status.activity
    return "unfinished, and no worker is running"


def _counts(status: Status, counts: Counts | None) -> dict[str, str]:
    budget = f" of {status.budget:,}" if status.budget else ""
    target = f" (target {status.target:,})" if status.target else ""
    dropped = f", {status.dropped:,} dropped at the cap" if status.dropped else ""
    found = "new on topic, in the latest refresh" if status.refreshed else "on topic"
    left_out = counts.listings + counts.stubs if counts else 0
    other_kinds = f", and {left_out:,} left out as listings or stubs" if left_out else ""
    homeless = "" if status.has_home else " (it has no home: run `t2s collect`)"
    read = status.reading.read if status.reading else status.pages
    rows = {
        "requests": f"{status.spent:,}{budget}; {status.retries:,} retries; "
        f"{status.failed:,} failed",
        "pages": f"{read:,} read, {status.on_topic:,} {found}{target}; {status.rate:.1f} a second",
        "stored": f"{some(counts.pages, 'page')}, {counts.on_topic:,} on topic, "
        f"{some(counts.duplicates, 'duplicate')}; {counts.wanted:,} in the feeds"
        f"{other_kinds}"
        if counts
        else "",
        "queue": f"{some(status.queued, 'URL')} on {some(status.hosts, 'host')}, "
        f"{status.leased:,} in flight, {status.retrying:,} to retry{dropped}",
        "not stored": "; ".join(f"{count:,}: {why}" for why, count in status.unstored.items()),
        "uncollected": f"{some(status.uncollected, 'record')}{homeless}",
        "workers": f"{len(status.workers)}  {' '.join(status.workers)}".strip(),
    }
    if not (reading := status.reading):
        return rows
    del rows["requests"], rows["queue"]
    files = f"{reading.files_read:,} of {some(reading.files, 'file')}"
    return {
        "archives": " ".join([f"{amount_read(reading)}; {files}.", *passed_lines(reading)])
    } | rows
