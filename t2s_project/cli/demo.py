"""t2s demo: a real crawl, export and search, on a sample web served from this process."""

import argparse
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from t2s_project.cli.output import say
from t2s_project.config.options import DEFAULT_DATA
from t2s_project.demo import web


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out",
        type=Path,
        metavar="DIR",
        help="a new folder for its results (default: a temporary one)",
    )


def run(args: argparse.Namespace) -> int:
    # The sample web gets another port each time, so each demo needs a folder of its own.
    folder = args.out or Path(tempfile.mkdtemp(prefix="t2s-demo-"))
    folder.mkdir(parents=True, exist_ok=not args.out)
    is_named = args.data != Path(DEFAULT_DATA)
    data = args.data.absolute() if is_named else folder / DEFAULT_DATA
    with web.serve() as sample:
        say(f"A sample web and its search engine are at {sample.url}. Working in {folder}.")
        engine = f"searxng={sample.url}"
        for command in (
            ["crawl", web.QUERY, "--engine", engine, "--max-pages", "45", "--delay", "0.05"],
            ["export", "--out", "feeds", "--format", "csv"],
            ["search", web.SEARCH, "--limit", "3"],
        ):
            command += ["--data", str(data)] * is_named
            say(f"\n$ t2s {shlex.join(command)}")
            done = subprocess.run(
                [sys.executable, "-m", "t2s_project", *command], cwd=folder, check=False
            )
            if done.returncode:
                return done.returncode
    say(f"\nThe feeds are in {folder / 'feeds'}.")
    say(f"To see the crawl in a browser: t2s serve --data {shlex.quote(str(data))}")
    return 0
