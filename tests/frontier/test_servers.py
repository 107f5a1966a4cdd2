"""The private server, and the ways of reaching a shared one."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

from t2s_project.errors import InputError, T2SError
from t2s_project.frontier import embedded
from t2s_project.frontier.connection import connect, redacted, risks
from t2s_project.frontier.embedded import private_server, server_program
from tests.support.processes import ROOT, RedisServer, free_port, self_signed, until
from tests.support.web import tree


def answers(url):
    with suppress(T2SError):
        return connect(url)


@pytest.mark.parametrize("path", [os.environ["PATH"], ""], ids=["system", "bundled"])
def test_the_private_server_is_shared_keeps_its_data_and_stops(tmp_path, monkeypatch, path):
    monkeypatch.setenv("PATH", path)
    data = tmp_path / ("a long name " * 12)
    with private_server(data) as url:
        with private_server(data) as same:
            connect(same).set("key", "value")
        assert same == url
        assert answers(url)
    assert not answers(url)
    monkeypatch.undo()
    with private_server(data) as url:
        assert connect(url).get("key") == b"value"


def test_the_private_server_follows_a_killed_user(tmp_path):
    code = (
        "import pathlib, sys; from t2s_project.frontier.embedded import private_server\n"
        "with private_server(pathlib.Path(sys.argv[1])) as url: print(url, flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", code, tmp_path], cwd=ROOT, **pipes) as user:
        url = user.stdout.readline().strip()
        assert answers(url)
        user.kill()
    until(lambda: not answers(url), 20)


def test_a_killed_private_server_comes_back_with_its_data(tmp_path):
    with private_server(tmp_path) as url:
        server = connect(url)
        server.set("key", "value")
        os.kill(server.info()["process_id"], signal.SIGKILL)
        until(lambda: not answers(url) or answers(url).info()["uptime_in_seconds"] < 2)
        assert until(lambda: answers(url)).get("key") == b"value"


def test_damaged_files_are_set_aside(tmp_path):
    (tmp_path / "redis").mkdir()
    (tmp_path / "redis/appendonly.aof").write_text("not an append-only file")
    with private_server(tmp_path) as url:
        assert connect(url).dbsize() == 0
    (kept,) = tmp_path.glob("redis/damaged-*/**/appendonly.aof")
    assert kept.read_text() == "not an append-only file"


def test_a_server_that_cannot_start_says_why(tmp_path, monkeypatch):
    monkeypatch.setitem(embedded._OPTIONS, "hz", "often")
    with pytest.raises(T2SError, match=r"did not start.*integer"), private_server(tmp_path):
        pass


def test_a_server_that_could_lose_a_crawl_is_named(redis_server):
    server = connect(redis_server.url)
    assert risks(server) == []
    server.config_set("appendonly", "no")
    server.config_set("maxmemory-policy", "allkeys-lru")
    assert ["append-only" in risk or "evict" in risk for risk in risks(server)] == [True, True]


@pytest.mark.parametrize(
    "url",
    [
        "redis://:se/cret@host:1/0",
        "redis://u:secret@host:port",
        ":secret@host",
        "redis+sentinel://:secret@h",
    ],
)
def test_a_bad_url_is_refused_without_its_password(url):
    with pytest.raises(InputError) as error:
        connect(url)
    assert "cret" not in str(error.value) + redacted(url)


def test_a_crawl_over_tls_with_a_password(shell, serve):
    certificate, key = self_signed(shell.folder)
    if not shutil.which("redis-server"):
        pytest.skip("redis-server is not installed")
    port, web = free_port(), serve(tree(3))
    tls = ["--tls-port", str(port), "--tls-cert-file", certificate, "--tls-key-file", key]
    server = RedisServer(
        shell.folder / "r", *tls, "--tls-auth-clients", "no", "--requirepass", "p@ss"
    )
    url = f"rediss://:p%40ss@127.0.0.1:{port}/0?ssl_ca_certs={certificate}"
    try:
        wrong = shell.crawl(
            "--seed", web.url("/p0"), "--redis", url.replace("p%40ss", "no"), status=1
        )
        assert "refused the user name or password" in wrong.err
        shell.crawl("--seed", web.url("/p0"), "--redis", url)
        assert "give the whole URL" in shell.t2s("status", status=2).err
    finally:
        server.kill()
    assert len(shell.stored()) == 3
    files = [file for file in (shell.folder / "t2s-data").rglob("*") if file.is_file()]
    assert not [file for file in files if b"p%40ss" in file.read_bytes()]


def test_a_crawl_goes_on_through_a_sentinel_failover(shell, serve):
    master = RedisServer(shell.folder / "master", "--repl-diskless-sync-delay", "0")
    replica = RedisServer(shell.folder / "replica", "--replicaof", "127.0.0.1", str(master.port))
    port, web = free_port(), serve(tree(60), latency=0.03)
    config = shell.folder / "sentinel.conf"
    config.write_text(
        f"port {port}\nbind 127.0.0.1\nsentinel monitor main 127.0.0.1 {master.port} 1\n"
        "sentinel down-after-milliseconds main 1500\nsentinel failover-timeout main 3000\n"
    )
    until(lambda: replica.client().info()["master_link_status"] == "up")
    sentinel = subprocess.Popen([server_program(), config, "--sentinel"], stdout=subprocess.DEVNULL)
    try:
        until(lambda: "known-replica" in config.read_text())
        url = f"redis+sentinel://127.0.0.1:{port}/main"
        run = shell.start(
            "crawl", "birds", "--seed", web.url("/p0"), "--delay", "0", "--redis", url
        )
        until(lambda: len(web.paths) > 10)
        replica.catch_up_with(master)
        master.kill()
        assert "Redis is back" in run.finish().err
    finally:
        sentinel.kill()
        master.kill()
        replica.kill()
    assert len(shell.stored()) == 60
