"""The commands that run a server: serve for browsers and programs, mcp for agents, and demo."""

import os
import shlex
import signal
import subprocess
import sys
import tempfile
from argparse import ArgumentTypeError, Namespace
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path

from t2s_project.cli.options import option, search_model
from t2s_project.cli.output import say, show
from t2s_project.config.options import DEFAULT_DATA
from t2s_project.errors import T2SError


def _port(text: str) -> int:
    if not (text.isdecimal() and int(text) < 65536):
        raise ArgumentTypeError("give a number from 0 to 65535")
    return int(text)


@option(
    "--host ADDRESS",
    "where to listen (default: 127.0.0.1); off loopback, visitors need a token: "
    "T2S_TOKEN, or else a new one that is printed",
    default="127.0.0.1",
)
@option("--port N", "0 takes a free one (default: 8000)", type=_port, default=8000)
@option(
    "--allow-host NAME...",
    "also answer under this host name, as behind a proxy; visitors then need the token; "
    "may be repeated",
)
@search_model
def run_serve(args: Namespace) -> None:
    from t2s_project.service.data_folder import DataFolder
    from t2s_project.web.access import access_for
    from t2s_project.web.server import address_of, listen, serve

    given, folder = os.environ.get("T2S_TOKEN", ""), DataFolder(args.data, args.model)
    with listen(args.host, args.port) as listener:
        address = listener.getsockname()[0]
        access = access_for(address, [args.host], args.allow_host, given, folder.is_private())

        def announce() -> None:
            if access.token:
                say("Visitors need T2S_TOKEN." if given else f"The token is {access.token}")
            say(f"Serving {args.data}. Ctrl-C ends it, and stops the crawls started from the page.")
            show(address_of(listener))
            sys.stdout.flush()

        serve(folder, listener, access, announce)


@option(
    "--allow-crawl",
    "let the agent start, stop and correct crawls; they reach public addresses only",
)
@search_model
def run_mcp(args: Namespace) -> None:
    if not find_spec("mcp"):
        raise T2SError('This needs the MCP SDK. In a clone: pip install ".[mcp]", or ./run mcp')
    from t2s_project.agents import create_server
    from t2s_project.service.data_folder import DataFolder

    with closing(DataFolder(args.data, args.model)) as folder:

        def end(number: int, frame: object) -> None:
            folder.close()
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)  # an exception would wait for the thread that reads input

        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, end)
        create_server(folder, args.allow_crawl).run("stdio")


@option("--out DIR", "a new folder for its results (default: a temporary one)")
def run_demo(args: Namespace) -> int:
    from t2s_project.demo import web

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
            program = sys.executable, "-m", "t2s_project"
            offline = os.environ | {"T2S_SEARCH_MODEL": "none"}
            if status := subprocess.call([*program, *command], cwd=folder, env=offline):
                return status
    say(f"\nThe feeds are in {folder / 'feeds'}.")
    say(f"To see the crawl in a browser: t2s serve --data {shlex.quote(str(data))}")
    return 0
