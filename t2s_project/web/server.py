"""Listening, and running the application under uvicorn."""

import gc
import os
import socket
import sys
from collections.abc import Callable
from ipaddress import ip_address

import uvicorn

from t2s_project.errors import InputError, T2SError
from t2s_project.service.folder import DataFolder
from t2s_project.web.access import Access
from t2s_project.web.app import create_app
from t2s_project.web.views.common import load_templates

_WARMING_SECONDS = 10


def listen(host: str, port: int) -> socket.socket:
    """A listening socket. The rules of access depend on the address that it really has."""
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
    except (OSError, UnicodeError):
        raise InputError(f"--host: {host!r} is not an address or a known name.") from None
    try:
        listener = socket.create_server(address, family=family)
    except OSError as error:
        why = os.strerror(error.errno or 0)
        raise T2SError(
            f"Cannot listen on {host} port {port}: {why}. Choose another --host or --port."
        ) from None
    # Connections inherit this. Without it, a short answer waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket) -> str:
    """A URL at which this machine reaches the server."""
    host, port = listener.getsockname()[:2]
    host = "localhost" if ip_address(host).is_unspecified else host
    return f"http://{f'[{host}]' if ':' in host else host}:{port}/"


def serve(
    folder: DataFolder, listener: socket.socket, access: Access, ready: Callable[[], None]
) -> None:
    """Serve until a signal ends it."""
    # A view gives up the interpreter at every SQL row. Beside a busy thread, the default of
    # 5 ms to get it back would make a list of pages take seconds.
    sys.setswitchinterval(0.0002)
    warming, app = folder.warm_up(), create_app(folder, access)
    load_templates()
    app.openapi()
    warming.join(_WARMING_SECONDS)
    config = uvicorn.Config(
        app,
        log_level="warning",
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=3,
    )
    gc.freeze()  # or else a full collection walks all the tables in the middle of some view
    ready()
    try:
        uvicorn.Server(config).run([listener])
    finally:
        folder.close()  # a second Ctrl-C skips the application's own shutdown
