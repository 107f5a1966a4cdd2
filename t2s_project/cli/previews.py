"""The commands for before a crawl: topic shows how a query is read, engines lists or tries them."""

import asyncio
import os
import textwrap
from argparse import Namespace
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import partial
from typing import Any

from t2s_project.cli.options import crawl_options, option, options_from
from t2s_project.cli.output import say, show, show_json
from t2s_project.config.options import KNOWLEDGE, NETWORK, SCORING, TOPIC, names_in
from t2s_project.crawl.topic import define, named_urls, needs_network
from t2s_project.engines.agent import find_seeds
from t2s_project.engines.base import Engine
from t2s_project.engines.query import engine_query
from t2s_project.engines.registry import DEFAULT_NAMES, what_is_missing
from t2s_project.errors import InputError
from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.scoring.topic.file import format_topic
from t2s_project.scoring.topic.summary import describe


@option(
    "query",
    'words that must all hold; "and", "or" and commas list alternatives; '
    '"a phrase" is taken as it stands; -word excludes',
    nargs="?",
)
@option("--save --out FILE", "write the topic as a file to edit and pass to `t2s crawl --topic`")
@option("--terms N", "terms to show per part (default: 20)", default=20)
@option("--json", "print one JSON object")
@crawl_options(TOPIC, KNOWLEDGE, SCORING, NETWORK)
def run_topic(args: Namespace) -> None:
    if args.terms < 0:
        raise InputError("--terms must be 0 or more.")
    options = options_from(args, "query", *names_in(TOPIC, KNOWLEDGE, SCORING))
    job, urls = partial(define, options), named_urls(options)
    if needs_network(options):
        from t2s_project.service.fetching import standalone_fetch  # slow, for Scrapy

        knowledge, topic = standalone_fetch(job, options_from(args), urls)
    else:
        knowledge, topic = asyncio.run(job(None))
    analyzer = Analyzer(knowledge, topic.phrases, language=topic.spec.language)
    description = describe(topic, analyzer, args.terms)
    if args.save:
        args.save.write_text(format_topic(topic, knowledge), encoding="utf-8")
    show_json(description) if args.json else show("\n".join(_lines(description)))
    if args.save:
        say(f"Saved. Edit it, then run: t2s crawl --topic {args.save}")


def _lines(description: dict[str, Any]) -> Iterator[str]:
    rows = description["alternatives"]
    yield description["reading"]
    for part in {part["text"]: part for row in rows for part in row}.values():
        yield from _group(part["text"], part)
    yield from _group("Context, which only guides links", description["context"])
    yield from _group("Excluded", description["excluded"])
    if examples := description["examples"]:
        yield f"\nExamples: {examples['like']} liked, {examples['unlike']} unliked"


def _group(heading: str, group: dict[str, Any]) -> Iterator[str]:
    if not group["sources"]:
        return
    yield f"\n{heading}"
    for source in group["sources"]:
        if source["kind"] != "word":
            line = f"  {source['kind']:9} {source['weight']:.2f}  {source['name']}"
            yield f"{line}: {source['note']}" if source["note"] else line
    terms = ", ".join(term["text"] for term in group["terms"])
    label = f"  {'terms':9} {group['term_count']:>4}  "
    yield textwrap.fill(
        terms or "...", 100, initial_indent=label, subsequent_indent=" " * len(label)
    )


@option(
    "--check",
    "put a query to each engine that needs no key or URL, or to those named with "
    "--engine; exit 1 unless all answer",
)
@option("--engine NAME[=URL]...", "only this engine, as `t2s crawl` takes it; may be repeated")
@option("--query TEXT", "what --check asks (default: genetics)", default="genetics")
@option("--json", "print one JSON line for each engine")
@crawl_options(NETWORK)
def run_engines(args: Namespace) -> int:
    from t2s_project.service.fetching import chosen_engines, known_engines

    options = options_from(args, "engine")
    keys = {} if args.check else os.environ  # a call with a key may be charged for
    engines = chosen_engines(options) if args.engine else known_engines(options, keys)
    if args.check:
        return _check(engines, args)
    _list(engines, args.json)
    return 0


def _list(engines: Sequence[Engine], as_json: bool) -> None:
    width = max(len(engine.name) for engine in engines)
    if not as_json:
        show(f"{'engine':{width}}  {'state':20}  {'tried on':13}  searches")
    for engine in engines:
        missing, default = what_is_missing(engine), engine.name in DEFAULT_NAMES
        if as_json:
            facts = {"engine": engine.name, "default": default, "needs": missing}
            facts |= {"key_variable": engine.key_variable, "tried_on": engine.tried}
            show_json(facts | {"searches": engine.summary})
            continue
        lack = f"needs {engine.key_variable if engine.url else 'a URL'}"
        state = lack if missing else "default" if default else "ready"
        show(f"{engine.name:{width}}  {state:20}  {engine.tried:13}  {engine.summary}")


def _check(engines: Sequence[Engine], args: Namespace) -> int:
    from t2s_project.service.fetching import standalone_fetch

    if not engine_query(args.query).parts:
        raise InputError("--query must hold a word")
    for engine in engines:
        if missing := what_is_missing(engine):
            naming = f"--engine {engine.name} and " if engine.url else ""
            say(f"Skipping {engine.name}, which needs {naming}{missing}")
    ready = [engine for engine in engines if not what_is_missing(engine)]
    found = standalone_fetch(
        lambda client: find_seeds(
            ready, args.query, count=5, language="en", fetch=client.call, widen=False, patient=True
        ),
        options_from(args),
        [engine.named_host for engine in ready if engine.named_host],
    )
    width = max(len(engine.name) for engine in ready)
    for report in found.reports:
        if args.json:
            show_json(asdict(report))
        else:
            line = f"{report.engine:{width}}  {report.outcome:12} {report.hits:3}  {report.detail}"
            show(line.rstrip())
    return int(any(report.outcome not in ("results", "empty") for report in found.reports))
