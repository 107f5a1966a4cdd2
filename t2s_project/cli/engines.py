"""t2s engines: list the search engines, or try them."""

import argparse
import os
from collections.abc import Sequence
from dataclasses import asdict

from t2s_project.cli.options import add_options, option, options_from
from t2s_project.cli.output import say, show, show_json
from t2s_project.config.options import NETWORK
from t2s_project.engines.agent import find_seeds
from t2s_project.engines.base import Engine
from t2s_project.engines.query import engine_query
from t2s_project.engines.registry import DEFAULT_NAMES, what_is_missing
from t2s_project.errors import InputError
from t2s_project.service.fetching import chosen_engines, known_engines, standalone_fetch


def add_engines(parser: argparse.ArgumentParser) -> None:
    option(
        parser,
        "--check",
        "put a query to each engine that needs no key or URL, or to those named with "
        "--engine; exit 1 unless all answer",
    )
    option(
        parser,
        "--engine NAME[=URL]...",
        "only this engine, as `t2s crawl` takes it; may be repeated",
    )
    option(parser, "--query TEXT", "what --check asks (default: genetics)", default="genetics")
    option(parser, "--json", "print one JSON line for each engine")
    add_options(parser, NETWORK)


def run_engines(args: argparse.Namespace) -> int:
    options = options_from(args, ["engine"])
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


def _check(engines: Sequence[Engine], args: argparse.Namespace) -> int:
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
