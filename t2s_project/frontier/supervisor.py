"""Runs a data folder's private Redis for as long as someone uses it.

Every user holds a shared lock on `users`, which the system drops however the user ends. This file
runs as a program of its own and imports nothing from the package.
"""

import contextlib
import fcntl
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path


def shut_down(address: Path) -> None:
    """Stop the server at the socket, and wait until it has gone."""
    with socket.socket(socket.AF_UNIX) as link, contextlib.suppress(OSError):
        link.settimeout(30)
        link.connect(str(address))
        link.sendall(b"SHUTDOWN NOSAVE\r\n")
        link.recv(1024)


def watch(folder: Path, address: Path, command: list[str]) -> None:
    """Keep the server running, starting it again if it is killed, until the last user leaves."""
    # A service manager sends SIGTERM to every process at once, and the crawl still needs its server
    # to finish. That inherits the mask.
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTERM})
    unused = threading.Event()

    def wait_for_users() -> None:
        fcntl.flock(os.open(folder / "users", os.O_RDONLY), fcntl.LOCK_EX)
        unused.set()

    threading.Thread(target=wait_for_users, daemon=True).start()
    server = subprocess.Popen(command)
    while not unused.wait(0.1):
        if (status := server.poll()) is not None:
            if status > 0 or -status in (signal.SIGABRT, signal.SIGSEGV):
                shutil.rmtree(address.parent, ignore_errors=True)
                return  # it cannot start; its log says why
            server = subprocess.Popen(command)
    deadline = time.monotonic() + 30
    while server.poll() is None and time.monotonic() < deadline:
        shut_down(address)
        with contextlib.suppress(subprocess.TimeoutExpired):
            server.wait(1)
    server.kill()
    shutil.rmtree(address.parent, ignore_errors=True)


if __name__ == "__main__":
    watch(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
