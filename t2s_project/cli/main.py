"""Dispatch to a subcommand, and turn errors into a message and an exit status."""

import argparse
import io
import os
import re
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from t2s_project import __version__
from t2s_project.cli.output import say
from t2s_project.crawl.processes import tune_memory
from t2s_project.errors import T2SError
from t2s_project.paths import local_path

COMMANDS = {
    "crawl": "crawl a topic, or resume its crawl",
    "status": "show a crawl's progress, workers, hosts and errors",
    "health": "ask a worker whether it is well; the exit status is 0 if it is",
    "pause": "make a crawl's workers wait",
    "resume": "let a paused crawl go on",
    "stop": "end a running crawl; it can be resumed",
    "retry": "queue a crawl's failed URLs again",
    "collect": "store a crawl's records from a shared Redis",
    "forget": "delete a crawl's keys from Redis",
    "delete": "delete a crawl for good, with its pages, corrections and queue",
    "export": "write one feed per cluster",
    "search": "search the stored pages",
    "index": "prepare every page for search: phrases, sections and vectors",
    "classify": "file local files or URLs under a taxonomy",
    "recluster": "file a stored crawl again, without fetching",
    "rejudge": "judge a stored crawl again under another topic or cut-off, without fetching",
    "review": "answer for the pages that would teach the crawl most",
    "correct": "correct pages' clusters or verdicts",
    "explain": "say why a stored page is on or off topic",
    "topic": "show how a query is understood",
    "metadata": "export or query the pages' RDF metadata",
    "suggest": "propose additions to the ontology",
    "engines": "list or check the search engines",
    "regions": "compare where seeds and pages come from",
    "sitemap": "infer the hierarchy of a site",
    "report": "write a crawl's charts and clusters, or a digest of its news, as one HTML file",
    "serve": "see, steer and search the crawls in a browser",
    "mcp": "let an agent search and read the crawls, by the Model Context Protocol",
    "demo": "crawl, export and search a small sample web, with no network",
}
# A command is the function run_NAME in the module of its name, unless it is listed here.
# Only the chosen one is imported, for a quick start.
_SHARED_MODULES = {
    "control": ("status", "pause", "resume", "stop", "retry", "collect", "forget", "delete"),
    "results": ("export", "report", "regions"),
    "search": ("index",),
    "filing": ("classify", "recluster"),
    "feedback": ("correct", "review", "rejudge", "explain"),
    "ontology": ("metadata", "suggest"),
    "previews": ("topic", "engines"),
    "servers": ("serve", "mcp", "demo"),
}


def build_parser(*loaded: str) -> argparse.ArgumentParser:
    """The parser, with the options of the named commands."""
    parser = argparse.ArgumentParser(prog="t2s", description="A topic-focused crawler.")
    parser.add_argument("--version", action="version", version=f"t2s {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if name in loaded:
            from t2s_project.cli.options import add_options

            home = next((m for m, names in _SHARED_MODULES.items() if name in names), name)
            run = getattr(import_module(f"t2s_project.cli.{home}"), f"run_{name}")
            command.register("type", Path, local_path)
            command.set_defaults(run=run)
            add_options(command, run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run the t2s command and return its exit status."""
    arguments = list(sys.argv[1:] if argv is None else argv)
    tune_memory()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8")  # JSON lines are UTF-8 under any locale
    try:
        if arguments[:1] == ["search"]:  # the space keeps argparse from taking -word for an option
            arguments = [re.sub(r"\A(?=-[^-\d].)", " ", argument) for argument in arguments]
        args = build_parser(*arguments[:1]).parse_args(arguments)
        status: int = args.run(args) or 0
        sys.stdout.flush()
    except T2SError as error:
        say(f"t2s: {error}")
        return error.exit_status
    except BrokenPipeError:
        # The reader left, as `head` does. Python would complain again on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except OSError as error:
        say(f"t2s: {error}")
        return 1
    except KeyboardInterrupt:
        return 130
    return status
