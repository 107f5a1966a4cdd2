"""t2s health: ask a worker's health check, for a supervisor that runs a command."""

import json
from argparse import Namespace
from contextlib import closing
from http.client import HTTPConnection, HTTPException

from t2s_project.cli.options import option
from t2s_project.cli.output import show
from t2s_project.config.options import host_and_port
from t2s_project.errors import T2SError

_TIMEOUT = 30


@option("address [HOST:]PORT", "as the worker was given it with --health")
def run_health(args: Namespace) -> int:
    try:
        with closing(HTTPConnection(*host_and_port(args.address), timeout=_TIMEOUT)) as worker:
            worker.request("GET", "/")
            response = worker.getresponse()
            show(str(json.loads(response.read(1000))["state"]))
    except (OSError, HTTPException, ValueError, LookupError, TypeError) as error:
        raise T2SError(f"No worker answers at {args.address}: {error}") from None
    return int(response.status != 200)
