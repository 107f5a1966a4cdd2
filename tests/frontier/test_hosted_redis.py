"""Redis as it is hosted: replicas behind one address, ACLs and clusters."""

import re
import socket
import socketserver
import threading
from contextlib import ExitStack, suppress

import pytest

from t2s_project.errors import T2SError
from t2s_project.frontier.connection import connect
from t2s_project.frontier.server import OutageError, Server
from tests.support.processes import ROOT, RedisServer, free_port, until
from tests.support.web import bird_page, in_turn, redirect, tree

ACL = re.search(r"ACL SETUSER .*", (ROOT / "docs/nodes.md").read_text())[0].split()


@pytest.fixture
def start(tmp_path):
    """Starts a Redis server; it ends with the test."""

    def started(name, *options):
        server = RedisServer(tmp_path / name, "--repl-diskless-sync-delay", "0", *map(str, options))
        stack.callback(server.kill)
        return server

    with ExitStack() as stack:
        yield started


@pytest.fixture
def address():
    """Passes each new connection on to its `target`, and leaves the open ones, as DNS does."""

    def pipe(source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)

    class Forwarding(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection((server.target.host, server.target.port)) as far:
                threading.Thread(target=pipe, args=(self.request, far), daemon=True).start()
                pipe(far, self.request)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Forwarding) as server:
        server.daemon_threads, server.url = True, "redis://{}:{}/0".format(*server.server_address)
        threading.Thread(target=server.serve_forever, args=(0.1,), daemon=True).start()
        yield server
        server.shutdown()


def crawling(shell, web, url, *more, wait=60):
    options = ["--seed", web.url("/p0"), "--delay=0", "--redis", url, *more]
    run = shell.start("crawl", "birds", *options, env={"T2S_REDIS_WAIT": str(wait)})
    until(lambda: len(web.paths) > 5)
    return run


@pytest.mark.parametrize("answer", ["READONLY", "MASTERDOWN"])
def test_a_crawl_goes_on_through_a_failover_behind_one_address(
    shell, serve, start, address, closed, answer
):
    old = address.target = start("old", "--replica-serve-stale-data", "no")
    new = start("new", "--replicaof", old.host, old.port)
    until(lambda: new.client().info()["master_link_status"] == "up")
    web = serve(tree(40), latency=0.05)
    run = crawling(shell, web, address.url)
    if answer == "READONLY":
        old.client().config_set("replica-serve-stale-data", "yes")
    new.catch_up_with(old)
    new.client().replicaof("NO", "ONE")
    old.client().replicaof(*((new.host, new.port) if answer == "READONLY" else closed.split(":")))
    until(lambda: "read-only replica. Waiting" in run.err)
    address.target = new
    assert "Redis is back" in run.finish().err
    assert len(shell.stored()) == 40


def test_a_failover_to_a_replica_that_lags_loses_no_page(shell, serve, start, address):
    old = address.target = start("old")
    new = start("new", "--replicaof", old.host, old.port)
    until(lambda: new.client().info()["master_link_status"] == "up")
    web = serve(tree(60), latency=0.05)
    run = crawling(shell, web, address.url, "--workers=2")
    new.catch_up_with(old)
    new.client().replicaof("NO", "ONE")
    until(lambda: len(web.paths) > 30)
    address.target = new
    old.client().replicaof(new.host, new.port)
    run.finish()
    assert len(shell.stored()) == shell.t2s("status", "--json").rows[0]["pages"] == 60


def test_a_worker_gives_up_on_a_replica_that_stays_one(shell, serve, redis_server, closed):
    run = crawling(shell, serve(tree(900), latency=0.05), redis_server.url, wait=5)
    redis_server.client().replicaof(*closed.split(":"))
    assert "Gave up after 5 s. Redis at this address is a read-only replica." in run.finish(1).err
    assert "Redis is back" not in run.err


def test_a_crawls_whole_life_needs_only_the_acl_in_the_manual(shell, serve, redis_server):
    admin = redis_server.client()
    admin.ping()
    admin.execute_command(*ACL)
    admin.execute_command("ACL", "SETUSER", "default", "off")  # this connection stays
    env = {"T2S_REDIS_URL": f"redis://t2s:PASSWORD@{redis_server.host}:{redis_server.port}/3"}
    web = serve(tree(8) | {"/pushed": bird_page("pushed"), "/end": bird_page("end")})
    web.pages |= {"/p6": redirect("/end"), "/p7": in_turn(web.fallback, bird_page(7))}
    shell.crawl("--seed", web.url("/p0"), "--workers=2", "--max-pages=4", env=env)
    admin.execute_command("SELECT", 3)
    admin.lpush("{t2s}:crawl:birds:start_urls", web.url("/pushed"))
    for words in (
        "pause", "stop", "resume", "crawl --max-pages=99", "status --failed", "retry",
        "crawl --refresh", "collect", "status", "forget",
    ):  # fmt: skip
        shell.t2s(*words.split(), env=env)
    assert len(shell.stored()) == 9
    assert admin.keys("{t2s}:crawl*") == []
    assert {entry["object"] for entry in admin.acl_log()} <= {"client|setinfo"}


@pytest.mark.parametrize("program", ["system", "bundled"])
def test_what_an_acl_refuses_is_not_blamed_on_the_password(start, monkeypatch, program):
    if program == "bundled":
        monkeypatch.setenv("PATH", "")
    server = start("redis")
    url = f"redis://t2s:PASSWORD@{server.host}:{server.port}/0"
    for change in "resetkeys", "resetkeys ~{t2s}:crawls", "-evalsha", "-time", "-ping":
        server.client().execute_command(*ACL, *change.split())
        with pytest.raises(
            T2SError, match=r"ACL lacks a command or key .*docs/nodes\.md"
        ) as raised:
            Server(connect(url), url, "t2s").take_turn("a.example", "token", 0)
        assert not re.search("password|user_script", str(raised.value))


def test_a_redis_cluster_is_named(shell, serve, start):
    buses = free_port(), free_port()
    near, far = (start(str(b), "--cluster-enabled", "yes", "--cluster-port", b) for b in buses)
    for url in near.url, near.url.replace("/0", "/1"):  # CLUSTERDOWN, and no databases
        with pytest.raises(T2SError, match="Redis Cluster, which T2S does not support"):
            Server(connect(url), url, "t2s").crawl_names()
    far.client().execute_command("CLUSTER", "ADDSLOTSRANGE", 0, 16383)
    near.client().execute_command("CLUSTER", "MEET", far.host, far.port, buses[1])
    until(lambda: b"cluster_state:ok" in near.client().execute_command("CLUSTER", "INFO"))
    run = shell.crawl("--seed", serve(tree(1)).url("/p0"), "--redis", near.url, status=1)  # MOVED
    assert "Redis Cluster, which T2S does not support" in run.err


def test_a_primary_without_its_replicas_is_waited_for(redis_server):
    server = Server(connect(redis_server.url), redis_server.url, "t2s")
    server.client.config_set("min-replicas-to-write", 1)
    with pytest.raises(OutageError, match="NOREPLICAS"):
        server.take_turn("a.example", "token", 0)
