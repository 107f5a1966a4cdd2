"""t2s topic: show how a query is understood, and save it as a file to edit."""

import argparse
import asyncio
import textwrap
from collections.abc import Iterator
from functools import partial
from typing import Any

from t2s_project.cli.options import add_options, option, options_from
from t2s_project.cli.output import say, show, show_json
from t2s_project.config.options import KNOWLEDGE, NETWORK, SCORING, TOPIC, names_in
from t2s_project.config.topic import Definition, define, named_urls, needs_network
from t2s_project.errors import InputError
from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.scoring.topic.file import format_topic
from t2s_project.scoring.topic.summary import describe
from t2s_project.service.fetching import standalone_fetch


def add_topic(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "query",
        nargs="?",
        help='words that must all hold; "and", "or" and commas list alternatives; '
        '"a phrase" is taken as it stands; -word excludes',
    )
    option(
        parser,
        "--save --out FILE",
        "write the topic as a file to edit and pass to `t2s crawl --topic`",
    )
    option(parser, "--terms N", "terms to show per part (default: 20)", default=20)
    option(parser, "--json", "print one JSON object")
    add_options(parser, TOPIC, KNOWLEDGE, SCORING, NETWORK)


def run_topic(args: argparse.Namespace) -> int:
    if args.terms < 0:
        raise InputError("--terms must be 0 or more.")
    knowledge, topic = _define(args)
    analyzer = Analyzer(knowledge, topic.phrases, language=topic.spec.language)
    description = describe(topic, analyzer, args.terms)
    if args.save:
        args.save.write_text(format_topic(topic, knowledge), encoding="utf-8")
    if args.json:
        show_json(description)
    else:
        show("\n".join(_lines(description)))
    if args.save:
        say(f"Saved. Edit it, then run: t2s crawl --topic {args.save}")
    return 0


def _define(args: argparse.Namespace) -> Definition:
    options = options_from(args, ["query", *names_in(TOPIC, KNOWLEDGE, SCORING)])
    if not needs_network(options):
        return asyncio.run(define(options, None))
    return standalone_fetch(partial(define, options), options_from(args), named_urls(options))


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
