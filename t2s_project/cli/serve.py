"""t2s serve: the web page, the JSON API and the metrics."""

import argparse
import os
import sys

from t2s_project.cli.output import say, show


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--host",
        default="127.0.0.1",
        metavar="ADDRESS",
        help="where to listen (default: 127.0.0.1); off loopback, visitors need a token: "
        "T2S_TOKEN, or else a new one that is printed",
    )
    parser.add_argument(
        "--port", type=_port, default=8000, metavar="N", help="0 takes a free one (default: 8000)"
    )
    parser.add_argument(
        "--allow-host",
        action="append",
        default=[],
        metavar="NAME",
        help="also answer under this host name, as behind a proxy; visitors then need the token; "
        "may be repeated",
    )


def run(args: argparse.Namespace) -> int:
    from t2s_project.service.folder import Folder
    from t2s_project.web.access import access_for
    from t2s_project.web.server import address_of, listen, serve

    given, folder = os.environ.get("T2S_TOKEN", ""), Folder(args.data)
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
    return 0


def _port(text: str) -> int:
    if not (text.isdecimal() and int(text) < 65536):
        raise argparse.ArgumentTypeError("give a number from 0 to 65535")
    return int(text)
