import shutil
import socket
from contextlib import contextmanager

import pytest
from fastapi.testclient import TestClient

from t2s_project.web.access import Access
from t2s_project.web.app import create_app
from t2s_project.web.folder import Folder
from tests.support.processes import until
from tests.web import sample


@contextmanager
def client_of(data):
    app = create_app(Folder(data), Access())
    with TestClient(app, base_url="http://127.0.0.1:8000") as client:
        yield client


@pytest.fixture(scope="session")
def stored(tmp_path_factory):
    """A data folder without any Redis. Leave it unchanged."""
    return sample.build(tmp_path_factory.mktemp("web") / "data")


@pytest.fixture(scope="session")
def client(stored):
    with client_of(stored) as client:
        yield client


@pytest.fixture
def data(stored, tmp_path):
    """A copy for one test to change."""
    return shutil.copytree(stored, tmp_path / "t2s-data")


@pytest.fixture
def own_client(tmp_path):
    """A server of this test's folder, which is empty unless `data` has filled it."""
    with client_of(tmp_path / "t2s-data") as client:
        yield client


@pytest.fixture
def closed():
    """HOST:PORT of a socket of ours that refuses every connection."""
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        yield "{}:{}".format(*own.getsockname())


@pytest.fixture
def start_server(shell):
    """CrawlProcesses `t2s serve`. It gets SIGTERM at the end, so that its crawls end with it."""
    started = []

    def start(*arguments, env=None):
        server = shell.start("serve", "--port", "0", *arguments, env=env)
        started.append(server)
        until(lambda: server.out.endswith("\n") or server.popen.poll() is not None)
        assert server.out, server.err
        return server, server.out.strip().rstrip("/")

    yield start
    for server in started:
        server.popen.terminate()
        server.popen.wait()
