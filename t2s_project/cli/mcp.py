"""t2s mcp: serve a data folder to an agent, over standard input and output."""

import argparse
import signal
from contextlib import closing
from importlib.util import find_spec

from t2s_project.errors import T2SError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--allow-crawl",
        action="store_true",
        help="let the agent start, stop and correct crawls; they reach public addresses only",
    )


def run(args: argparse.Namespace) -> int:
    if not find_spec("mcp"):
        raise T2SError('This needs the MCP SDK. In a clone: pip install ".[mcp]", or ./run mcp')
    from t2s_project.agents.server import create_server
    from t2s_project.service.folder import Folder

    with closing(Folder(args.data)) as folder:

        def end(number: int, frame: object) -> None:
            folder.close()
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)  # an exception would wait for the thread that reads input

        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, end)
        create_server(folder, args.allow_crawl).run("stdio")
    return 0
