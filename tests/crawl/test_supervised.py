"""Nodes under a supervisor: any order of starting, staying, health, and a settings file."""

import os
import signal
import socket
import urllib.request

import pytest

from t2s_project.cli.main import main
from t2s_project.config.settings import apply_file, load_settings
from t2s_project.crawl.connect import shared_url
from t2s_project.crawl.health import watchdog
from t2s_project.errors import InputError
from tests.crawl.test_nodes import spread, start_home
from tests.support.processes import free_port, until


def test_a_worker_starts_first_and_stays_for_the_refresh(shell, serve, redis_server, capsys):
    def health():
        return main(["health", str(port)]), capsys.readouterr().out.strip()

    web, port = spread(serve, 60, hosts=2, latency=0.1), free_port()
    redis_server.kill()
    options = "--crawl", "birds", "--stay", "--health", port, "--redis", redis_server.url
    worker = shell.start("crawl", *options, "--data", "unused")
    until(lambda: health() == (1, "waiting for Redis"))
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    assert direct.open(f"http://127.0.0.1:{port}/live").status == 200
    redis_server.start()
    until(lambda: health() == (0, "waiting for the crawl"))
    start_home(shell, redis_server, web).finish()
    until(lambda: health() == (0, "waiting for the next run"))
    assert worker.out.count("ended:") == 1
    start_home(shell, redis_server, web, "--refresh").finish()
    until(lambda: worker.out.count("ended:") == 2)
    assert len(shell.stored()) == 60

    redis_server.kill()
    until(lambda: health() == (1, "waiting for Redis"))
    redis_server.start()
    until(lambda: health() == (0, "waiting for the next run"))
    shell.t2s("stop")
    worker.finish()
    assert health() == (1, "")

    again = shell.start("crawl", *options, "--data", "unused")
    until(lambda: "is stopped" in again.err)
    again.popen.send_signal(signal.SIGTERM)
    again.finish()
    assert not (shell.folder / "unused").exists()


def test_a_misspelt_name_is_plain_from_the_log(shell, serve, redis_server):
    start_home(shell, redis_server, spread(serve, 2)).finish()
    run = shell.scrapy(crawl="brids", REDIS_URL=redis_server.url, T2S_REDIS_WAIT=1).finish(1)
    assert "(Redis has: birds). Did you mean 'birds'? Waiting up to 1 s" in run.err


def test_systemds_watchdog_hears_from_the_main_process_only(shell, monkeypatch):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(f"\0t2s-{os.getpid()}")
        manager.settimeout(60)
        env = {"NOTIFY_SOCKET": f"@t2s-{os.getpid()}", "WATCHDOG_USEC": "400000"}
        for name, value in (env | {"WATCHDOG_PID": "1"}).items():
            monkeypatch.setenv(name, value)
        with watchdog(), pytest.raises(BlockingIOError):
            manager.setblocking(False)
            manager.recv(100)
        manager.settimeout(60)
        own = "sh", "-c", 'WATCHDOG_PID=$$ exec "$@"', "sh"
        shell.start("crawl", "--redis", f"unix://{shell.folder}/none.sock", prefix=own)
        assert [manager.recv(100) for _ in range(3)] == [b"WATCHDOG=1"] * 3


def test_a_crawl_runs_from_a_settings_file(shell, serve):
    web = spread(serve, 9, hosts=1)
    (shell.folder / "crawl.toml").write_text(
        f'query = "birds"\nseed = ["{web.url("/p0")}"]\ndelay = 0\nmax-pages = 3\ndata = "kept"\n'
        f"max_depth = 0\nhealth = {free_port()}\nCONCURENT_REQUESTS = 2\n"
        'USER_AGENT = "ours/1"\n[FEEDS."feeds/%(cluster)s.jsonl"]\nformat = "jsonlines"\n'
    )
    run = shell.t2s("crawl", "--settings", "crawl.toml", "--max-pages", 4, "-s", "T2S_MAX_DEPTH=3")
    assert "Did you mean CONCURRENT_REQUESTS?" in run.err
    assert len(shell.stored("kept")) == len(shell.feeds()) == 4
    assert {hit.headers.get("User-Agent") or hit.headers["user-agent"] for hit in web.log} == {
        "ours/1"
    }


@pytest.mark.parametrize("lifting", [["--unlimited"], ["-s", "T2S_UNLIMITED=1"]])
def test_the_command_line_lifts_the_limits_of_a_file_and_a_project(shell, serve, lifting):
    (shell.folder / "crawl.toml").write_text("max_pages = 2")
    (shell.folder / "mine.py").write_text("T2S_TARGET = 2" * (len(lifting) == 1))
    options = "--seed", spread(serve, 5, hosts=1).url("/p0"), "--settings", "crawl.toml"
    shell.crawl(*options, *lifting, env={"SCRAPY_SETTINGS_MODULE": "mine"})
    assert len(shell.stored()) == 5


def test_the_data_folder_follows_the_command_line_and_not_a_project(shell, serve):
    seed, project = ("--seed", spread(serve, 1).url("/p0")), {"SCRAPY_SETTINGS_MODULE": "mine"}
    (shell.folder / "mine.py").write_text('T2S_DATA = "spiders"')
    shell.crawl(*seed, env=project)
    shell.crawl(*seed, "-s", "T2S_DATA=typed", env=project)
    assert len(shell.stored()) == len(shell.stored("typed")) == 1
    assert not (shell.folder / "spiders").exists()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "name", ["max_pages", "max-pages", "Max_Pages", "MAX_PAGES", "T2S_MAX_PAGES"]
)
def test_a_settings_file_as_people_save_it(tmp_path, encoding, name, monkeypatch):
    monkeypatch.setenv("T2S_PREFIX", "first")
    lines = "", 'query = "búhos"', f"{name} = 5", 'redis = "redis://db"', 'T2S_PREFIX = "second"'
    (path := tmp_path / "crawl.toml").write_bytes("\r\n".join(lines).encode(encoding))
    settings = load_settings()
    assert apply_file(settings, path) == {"query": "búhos", "max_pages": 5}
    assert (settings["REDIS_URL"], settings["T2S_PREFIX"]) == ("redis://db", "first")


@pytest.mark.parametrize("name", ["redis", "REDIS_URL", "T2S_REDIS_URL"])
def test_the_environments_redis_wins_over_the_files(tmp_path, name, monkeypatch):
    monkeypatch.setenv("T2S_REDIS_URL", "redis://first")
    (path := tmp_path / "crawl.toml").write_text(f'{name} = "redis://second"')
    apply_file(settings := load_settings(), path)
    assert shared_url(settings) == "redis://first"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("query: owls", "is not TOML.*line 1"),
        ("max_page = 3", "Did you mean max_pages"),
        ('max_pages = "many"', "crawl.toml: Bad value for --max-pages"),
        ('FEEDS = "feeds/%(cluster)s.jsonl"', "Give each feed a table"),
        ('[FEEDS."a.csv"]\nformat = "csv"\nmax_pages = 5', "max_pages has become a feed's option"),
        ('health = "http://here"', "Write it like 8090"),
    ],
)
def test_a_bad_settings_file_names_the_cause(tmp_path, text, cause):
    (path := tmp_path / "crawl.toml").write_text(text)
    with pytest.raises(InputError, match=cause):
        apply_file(load_settings(), path)
