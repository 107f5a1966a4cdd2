import gc
import os
import shutil
import socket
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from hypothesis import settings

from t2s_project.crawl.processes import tune_memory
from tests.support.namespaces import Network
from tests.support.processes import RedisServer, Shell, until
from tests.support.web import Web

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def pytest_configure():
    """As in the t2s command. It must come before numpy's import, so this file leaves that out."""
    tune_memory()
    os.environ["T2S_SEARCH_MODEL"] = "none"  # a test that wants a model asks for it


def pytest_collection_modifyitems(items):
    """Begin each worker's share with tests that run commands, so that no long one is left to last.

    xdist deals out the list in equal parts. A worker that is done takes from the others' ends.
    """
    if (workers := int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", 1))) == 1:
        return
    slow, quick = [], []
    for item in items:
        (slow if "shell" in item.fixturenames else quick).append(item)
    size = len(quick) // workers + 1
    shares = (slow[n::workers] + quick[n * size : (n + 1) * size] for n in range(workers))
    items[:] = [item for share in shares for item in share]


def pytest_collection_finish():
    gc.freeze()


@pytest.fixture(scope="session")
def shared():
    """The folder of outside data beside the checkout; tests that need it skip without it."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("../shared is absent")
    return folder


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory, worker_id):
    """Keep compiled knowledge out of the user's own cache folder. A run's workers share it."""
    own = tmp_path_factory.getbasetemp()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("T2S_CACHE_DIR", str((own if worker_id == "master" else own.parent) / "cache"))
        yield


@pytest.fixture(scope="session")
def synonyms(tmp_path_factory):
    """The folder of a tiny sentence model."""
    from tests.support.models import synonym_files

    folder = tmp_path_factory.mktemp("model")
    for name, content in synonym_files().items():
        (folder / name).write_bytes(content)
    return str(folder)


@pytest.fixture
def shell(tmp_path):
    with closing(Shell(tmp_path, forks=True)) as shell:
        yield shell


@pytest.fixture
def serve():
    """Starts a Web on loopback; it stops with the test."""
    with ExitStack() as stack:
        yield lambda *args, **options: stack.enter_context(closing(Web(*args, **options)))


@pytest.fixture
def redis_server(tmp_path):
    server = RedisServer(tmp_path / "redis-server")
    yield server
    server.kill()


@pytest.fixture
def network():
    with Network(os.getpid()).made() as made:
        yield made


@pytest.fixture(scope="session")
def s3_server(tmp_path_factory):
    from tests.support.s3 import S3Server

    with closing(S3Server(tmp_path_factory.mktemp("s3"))) as server:
        yield server


@pytest.fixture
def bucket(s3_server, monkeypatch):
    """An empty one. This process and its commands find the server in their environment."""
    for name, value in s3_server.environment.items():
        monkeypatch.setenv(name, value)
    return s3_server.new_bucket()


@pytest.fixture(scope="session")
def stored(tmp_path_factory):
    """The sample data folder, without any Redis. Leave it unchanged."""
    from tests.web import sample

    return sample.build(tmp_path_factory.mktemp("web") / "data")


@pytest.fixture
def data(stored, tmp_path):
    """A copy for one test to change."""
    return shutil.copytree(stored, tmp_path / "t2s-data")


@pytest.fixture
def closed():
    """HOST:PORT of a socket of ours that refuses every connection."""
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        yield "{}:{}".format(*own.getsockname())


@pytest.fixture
def start_server(shell):
    """Runs `t2s serve`. It gets SIGTERM at the end, so that its crawls end with it."""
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
