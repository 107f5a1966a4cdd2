"""The store is the truth: where Redis disagrees with it, the frontier is mended."""

import shutil

import pytest

from tests.support.web import tree

OPTIONS = ["--exclude", "/p59", "--contact", "me@example.org"]
ALL = {f"/p{n}" for n in range(59)}


@pytest.fixture
def web(shell, serve):
    """A crawl that has 20 of its pages."""
    web = serve(tree(60))
    shell.crawl("--seed", web.url("/p0"), *OPTIONS, "--max-pages", 20)
    return web


def test_an_older_store_is_filled_again(shell, web):
    store, first = shell.folder / "t2s-data/store.sqlite", set(web.paths)
    shutil.copy(store, shell.folder / "backup")
    assert "store lacks" not in shell.crawl("--max-pages", 59).err
    shutil.copy(shell.folder / "backup", store)
    web.log.clear()
    assert "The store lacks 39 pages" in shell.crawl().err
    assert sorted(web.paths) == sorted(ALL - first)
    assert set(shell.stored()) == ALL


@pytest.mark.parametrize("is_shared", [False, True])
def test_a_deleted_store_is_made_again(shell, serve, redis_server, is_shared):
    web = serve(tree(9))
    command = [
        "--seed",
        web.url("/p0"),
        "--max-pages",
        9,
        *["--redis", redis_server.url] * is_shared,
    ]
    shell.crawl(*command)
    (shell.folder / "t2s-data/store.sqlite").unlink()
    assert "The store lacks 9 pages" in shell.crawl(*command).err
    assert len(shell.stored()) == 9


def lose(folder):
    shutil.rmtree(folder)


def damage(folder):
    file = max(folder.rglob("*.aof"), key=lambda path: path.stat().st_size)
    file.write_bytes(b"garbage" + file.read_bytes()[7:])


@pytest.mark.parametrize("harm", [lose, damage])
def test_a_frontier_is_rebuilt_with_its_options_and_fetches_nothing_twice(shell, web, harm):
    harm(shell.folder / "t2s-data/redis")
    status = shell.t2s("status", "--json")
    assert "Redis does not know of 20 pages" in status.err
    assert ("damaged" in status.err) == (harm is damage)
    assert (status.rows[0]["spent"], status.rows[0]["condition"]) == (20, "budget")
    harm(shell.folder / "t2s-data/redis")
    shell.t2s("crawl", "--max-pages", 100)
    assert sorted(web.paths) == sorted(ALL)
    assert all("me@example.org" in hit.headers["User-Agent"] for hit in web.log)


def test_an_older_redis_catches_up_with_pages_and_options(shell, web):
    redis = shell.folder / "t2s-data/redis"
    shutil.copytree(redis, shell.folder / "backup")
    shell.crawl("--max-pages", 40, "--exclude", "/p5")
    shutil.rmtree(redis)
    shutil.move(shell.folder / "backup", redis)
    before = set(web.paths)
    assert "Redis does not know of 20 pages" in shell.crawl("--max-pages", 100).err
    assert len(web.paths) == len(set(web.paths)) > 40
    assert not [path for path in set(web.paths) - before if path.startswith("/p5")]


def test_a_copy_of_a_home_takes_no_pages_unless_told_to(shell, serve, redis_server):
    web = serve(tree(9))
    shell.crawl("--seed", web.url("/p0"), "--redis", redis_server.url, "--max-pages", 3)
    shutil.copytree(shell.folder / "t2s-data", shell.folder / "copy")
    for command in (["crawl", "--max-pages", 6], ["collect"]):
        assert "is a copy of the home" in shell.t2s(*command, "--data", "copy", status=2).err
    (shell.folder / "t2s-data").rename(shell.folder / "moved")
    shell.t2s("crawl", "--data", "moved", "--max-pages", 6)
    assert (len(shell.stored("moved")), len(shell.stored("copy"))) == (6, 3)
    assert "lacks 3 pages" in shell.t2s("collect", "--take-over", "--data", "copy").err
    shell.t2s("crawl", "--data", "copy")
    assert len(shell.stored("copy")) == 6


def test_a_forgotten_crawl_keeps_its_pages_and_loses_its_options(shell, web):
    shell.t2s("forget")
    assert "Redis has no crawl" in shell.t2s("status", status=2).err
    shell.crawl("--seed", web.url("/p0"))
    assert len(web.paths) == len(shell.stored()) == 60
