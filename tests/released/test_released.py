"""What the released commits stored opens whole, and their crawls go on."""

import fcntl
import re
import shutil
import socket
import sqlite3
import tarfile
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import pytest
from msgspec import json, msgpack

from t2s_project import upgrade
from t2s_project.api import open_store
from t2s_project.clusters.reanalysis import TermReader
from t2s_project.config.settings import load_settings
from t2s_project.crawl.connect import open_server
from t2s_project.errors import T2SError
from t2s_project.frontier.connection import connect
from t2s_project.frontier.crawl import LAYOUT
from t2s_project.frontier.frontier import Frontier, url_id
from t2s_project.frontier.server import Server
from t2s_project.scoring.topic.file import read_topic
from t2s_project.scoring.topic.model import Topic
from t2s_project.store import records
from t2s_project.store.records import pack_body, pack_text, unpack_text
from tests.released.make import PAGES, PORT, REFRESHED, WORD_PAGES
from tests.support.marks import mark_of
from tests.support.processes import RedisServer, obeying_permissions, until
from tests.support.web import Web, bird_page
from tests.topic.pages import Reader, shipped, topic_of
from tests.web.conftest import client_of


def extract(name, shell):
    with tarfile.open(Path(__file__).with_name(f"{name}.tar.xz")) as archive:
        archive.extractall(shell.folder)


def unpack(commit, shell):
    extract(commit, shell)
    return shell.stored()


def as_released(rows):
    added = "kind", "opt_outs", "license", "sha256"
    return [{name: row[name] for name in row if name not in added} for row in rows]


@contextmanager
def stored_site(pages):
    """At the port that the stored URLs have. Tests that run side by side take turns at it."""
    with Path(__file__).open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with closing(Web(pages, port=PORT)) as web:
            yield web
        until(lambda: is_free(PORT))


def is_free(port):
    with suppress(OSError), socket.create_server(("127.0.0.1", port)):
        return True


def test_a_data_folder_of_bd1d9a2(shell):
    before = unpack("bd1d9a2", shell)
    shell.t2s("export", "--all", "--out", "again")
    assert as_released(shell.feeds("again")) == shell.feeds() and len(before) == 24
    delivered = {page["url"] for page in shell.feeds("changes")}
    shell.t2s("export", "--since", "last", "--out", "changes")
    assert delivered <= {page["url"] for page in shell.feeds("changes")}
    assert len(shell.t2s("search", "owl", "--json").rows) == 10
    assert "cranes + UK OR herons + UK." in shell.t2s("topic", "--topic", "topic.toml").out

    # The stored answers are learned anew, and a right page that was just below the cut-off gains.
    assert 0.48 < before["/p8"].relevance < 0.5
    assert "1 page came in and 0 went" in shell.t2s("correct", before["/p0"].url, "--on-topic").err
    shell.t2s("correct", before["/p0"].url, "--forget")
    assert {path: (p.is_wanted, p.placement.path) for path, p in shell.stored().items()} == {
        path: (page.is_wanted or path == "/p8", page.placement.path)
        for path, page in before.items()
    }

    with stored_site(PAGES | REFRESHED) as web:
        shell.t2s("crawl", "--max-pages", 100)
    after = shell.stored()
    assert after.keys() == {*before, *web.paths}
    assert before.keys() & web.paths == {"/p5"}  # the refresh had no budget left for it
    assert len(web.paths) == len(set(web.paths)) > 25
    assert shell.t2s("status", "--json").rows[0]["answers"] == {"person": 1, "model": 3}
    assert (after["/p1"].on_topic, after["/p2"].placement.path) == (False, ("Favourites",))
    assert after["/p6"].duplicate_of == after["/p5"].url


def test_a_refresh_that_a_release_began_keeps_its_validators(shell):
    url = unpack("bd1d9a2", shell)["/p5"].url
    with open_server(load_settings(), None, shell.folder / "t2s-data") as server:
        key = f"{Frontier(server, *server.crawl_names()).prefix}conditions"
        assert server.client.hset(key, url_id(url), '{"If-None-Match": "5"}') == 0
    with stored_site(PAGES | REFRESHED) as web:
        shell.t2s("crawl", "--max-pages", 100)
    assert [hit.headers["If-None-Match"] for hit in web.log if hit.path == "/p5"] == ["5"]


def test_a_data_folder_of_8ec0b38(shell):
    before = unpack("8ec0b38", shell)
    shell.t2s("export", "--all", "--out", "again")
    assert as_released(shell.feeds("again")) == shell.feeds() and len(before) == 20
    assert len(shell.t2s("search", "owl", "--json").rows) == 10
    with open_store(shell.folder / "t2s-data") as corpus:
        assert corpus.explain(before["/p0"].url).startswith("On topic, with relevance")
    with client_of(shell.folder / "t2s-data") as client:
        correction = f"/api/pages/{before['/p0'].id}/correction"
        client.put(correction, json={"cluster": "Mine", "on_topic": False})
        client.delete(correction)
    assert [page.filing for page in shell.stored().values()] == [p.filing for p in before.values()]
    assert "Topic: cranes OR herons + UK." in shell.t2s("topic", "--topic", "topic.toml").out

    with stored_site(PAGES) as web:
        shell.t2s("crawl", "--max-pages", 100)
    after = shell.stored()
    assert sorted(web.paths) == sorted(PAGES.keys() - before.keys() - {"/p59"})
    assert all("me@example.org" in hit.headers["User-Agent"] for hit in web.log)
    assert after.keys() == {*before, *web.paths}
    assert not after["/p1"].on_topic
    assert after["/p2"].placement.path == ("Favourites",)


def test_a_releases_pages_get_their_kinds(shell):
    extract("bd1d9a2", shell)
    index = b'<title>Index of /birds</title><pre><a href="owls.html">owls.html</a></pre>'
    with closing(sqlite3.connect(shell.folder / "t2s-data/store.sqlite")) as database, database:
        wanted = "SELECT id, url FROM pages WHERE on_topic AND gone_at ISNULL AND url LIKE '%/p1_'"
        (listing, first), (stub, second), *_ = database.execute(wanted).fetchall()
        database.execute("UPDATE contents SET body = ? WHERE page = ?", (pack_body(index), listing))
        database.execute("UPDATE contents SET text = ? WHERE page = ?", (pack_text(""), stub))
    shell.t2s("export", "--all", "--out", "all")
    kinds = {page["url"]: page["kind"] for page in shell.feeds("all") if page["kind"] != "article"}
    assert kinds == {first: "listing", second: "stub"}
    shell.t2s("export", "--out", "again")
    assert not kinds.keys() & {page["url"] for page in shell.feeds("again")}


def test_a_stub_that_the_user_has_said_yes_to_stays_in_the_feeds(shell):
    extract("bd1d9a2", shell)
    with closing(sqlite3.connect(shell.folder / "t2s-data/store.sqlite")) as database, database:
        wanted = "SELECT id, crawl, url FROM pages WHERE on_topic AND url LIKE '%/p10'"
        page, crawl, url = database.execute(wanted).fetchone()
        database.execute("UPDATE contents SET text = ? WHERE page = ?", (pack_text(""), page))
        answer = "REPLACE INTO corrections (crawl, url, on_topic) VALUES (?, ?, 1)"
        database.execute(answer, (crawl, url))
    assert "recluster --reread" in shell.t2s("export", "--out", "again").err
    assert [page["kind"] for page in shell.feeds("again") if page["url"] == url] == ["stub"]


def test_a_releases_pages_get_their_opt_outs_and_the_next_run_adds_the_sites(shell):
    extract("8ec0b38", shell)
    body = bird_page(1, head='<meta name="robots" content="noai"><link rel="license" href="/by">')
    with closing(sqlite3.connect(shell.folder / "t2s-data/store.sqlite")) as database, database:
        change = "UPDATE contents SET {} = ? WHERE page = (SELECT id FROM pages WHERE url LIKE ?)"
        database.execute(change.format("body"), (pack_body(body.encode()), "%/p1"))
        headers = msgpack.encode({"content-usage": "search=n"})
        database.execute(change.format("headers"), (headers, "%/p2"))
    pages, unknown = shell.stored(), "unknown:robots.txt unknown:tdmrep.json"
    assert [pages[path].opt_outs for path in ("/p0", "/p1", "/p2")] == [
        f"{own}{unknown}" for own in ("", "ai-input ai-train ", "search ")
    ]
    assert pages["/p1"].license.endswith("/by")
    with stored_site(PAGES | {"/robots.txt": "User-agent: *\nContent-Signal: ai-train=no"}):
        shell.t2s("crawl", "--refresh", "--max-pages", 1)
    assert shell.stored()["/p2"].opt_outs == "search ai-train"


def test_a_better_reader_changes_no_page_until_it_is_asked_to(shell, serve):
    page = bird_page("owl").replace("</p>", " Some 10<sup>5</sup> owls.</p>")
    web = serve({"/": page})
    shell.crawl("--seed", web.url("/"))
    with closing(sqlite3.connect(shell.folder / "t2s-data/store.sqlite")) as database, database:
        (text,) = database.execute("SELECT text FROM contents").fetchone()
        as_then = pack_text(unpack_text(text).replace("10⁵", "105"))
        database.execute("UPDATE contents SET text = ?", (as_then,))
        database.execute("UPDATE pages SET reader = 1, digest = x'00'")
    web.pages["/"] = f"{page}<footer>Served at noon</footer>"
    assert "0 new, 0 changed, 0 gone" in shell.crawl("--refresh", "--out", "feeds").out
    assert "105 owls" in shell.feeds()[0]["text"]
    assert "1 have another text" in shell.t2s("recluster", "--reread").err
    shell.t2s("export", "--since", "last", "--out", "changes")
    assert "10⁵ owls" in shell.feeds("changes")[0]["text"]


def hits(shell, query):
    return sorted(
        row["url"].rpartition("/")[2] for row in shell.t2s("search", query, "--json").rows
    )


def kept(shell):
    return sorted(path[1:] for path, page in shell.stored().items() if page.on_topic)


def test_a_data_folder_on_words_that_have_new_terms(shell, monkeypatch):
    extract("bd1d9a2-words", shell)
    monkeypatch.setattr(upgrade, "_BATCH", 2)
    read, of_parts = [], TermReader.of_parts

    def interrupted(reader, page, *parts):
        read.append(page.id)
        if len(read) == 4:
            raise KeyboardInterrupt
        return of_parts(reader, page, *parts)

    monkeypatch.setattr(TermReader, "of_parts", interrupted)
    with pytest.raises(KeyboardInterrupt):
        shell.stored()
    assert kept(shell) == kept(shell) == ["seeds0", "seeds1", "sights0", "sights1"]
    assert read == [1, 2, 3, 4, 3, 4, 5, 6]

    assert hits(shell, "seed") == ["seeds0", "seeds1"]
    assert hits(shell, "sharp") == ["knives0", "knives1"]
    with stored_site(WORD_PAGES) as web:
        shell.t2s("crawl", "--max-pages", 100, "--keep-going")
    assert sorted(web.paths) == ["/knives2", "/seeds2", "/sights2"]
    assert kept(shell) == ["seeds0", "seeds1", "seeds2"]
    assert shell.stored()["/knives0"].placement.path == ("Tools",)


def test_a_read_only_folder_on_those_words(shell):
    extract("bd1d9a2-words", shell)
    for path in (data := shell.folder / "t2s-data", *data.rglob("*")):
        path.chmod(0o555)
    search = shell.start("search", "sharp", "--json", prefix=obeying_permissions()).finish()
    assert len(search.rows) == 2


def test_a_topic_file_on_those_words(shell):
    extract("bd1d9a2-words", shell)
    topic = read_topic(shell.folder / "topic.toml", shipped())
    weights = Reader(topic).scorer.model.matcher.terms
    assert weights["seed"] == 1 and "see" not in weights


@pytest.fixture
def released_redis(shell):
    extract("bd1d9a2-words", shell)
    shutil.rmtree(shell.folder / "t2s-data")
    server = RedisServer(shell.folder / "redis-server")
    yield server
    server.kill()


def test_a_shared_crawl_is_upgraded_once_its_workers_have_gone(released_redis):
    client = connect(released_redis.url)
    frontier = Frontier(Server(client, "", "t2s"), "deportaciones")
    until(lambda: not released_redis.client().info("persistence")["loading"])
    client.zadd(workers := f"{frontier.prefix}workers", {"released": 2**50})
    assert frontier.attach() and frontier.state().layout == 2
    with pytest.raises(T2SError, match="earlier release"):
        frontier.upgrade()
    client.delete(workers)
    assert frontier.attach() and frontier.state().layout == LAYOUT
    reasons = sorted(reason for _, reason in frontier.failures())
    assert reasons == ["HTTP 404 Not Found", "HTTP 410 Gone"]
    assert frontier.requeue_failures("refresh") == 1
    assert [reason for _, reason in frontier.failures()] == reasons[1:]


def test_a_queued_link_keeps_the_features_that_are_still_used(released_redis):
    frontier = Frontier(Server(connect(released_redis.url), "", "t2s"), "deportaciones")
    until(lambda: not released_redis.client().info("persistence")["loading"])
    client, prefix = frontier.server.client, frontier.prefix
    client.zadd(f"{prefix}workers", {"released": 2**50})
    frontier.attach()
    ids = [key.decode() for key in client.hkeys(f"{prefix}urls")]
    before = frontier.link_signals(ids)
    client.delete(f"{prefix}workers")
    frontier.upgrade()
    dropped = "mentions", "rarity"
    kept = {url: {n: own[n] for n in own if n not in dropped} for url, own in before.items()}
    assert frontier.link_signals(ids) == kept != before
    assert any(own["path"] and own["trail"] for own in kept.values())


def test_a_copy_of_a_page_that_a_release_has_fetched_is_known_at_once(released_redis):
    frontier = Frontier(Server(connect(released_redis.url), "", "t2s"), "deportaciones")
    until(lambda: not released_redis.client().info("persistence")["loading"])
    path, site = "/ligas0", f"http://127.0.0.1:{PORT}"
    assert frontier.attach()
    frontier.upgrade()
    copy = mark_of(url=site, text="x" * 200)._replace(digest=_digest(frontier, site + path))
    assert frontier.find_original(f"{site}/copy", copy) == site + path
    assert not frontier.server.client.exists(f"{frontier.prefix}fingerprints")


def _digest(frontier, url):
    stored = map(records.decode, frontier.records(100).values())
    return next(record.digest for record in stored if record.url == url)


def test_a_shared_crawl_on_those_words_with_pages_left_in_redis(shell, released_redis):
    with stored_site(WORD_PAGES) as web:
        options = "--redis", released_redis.url, "--data", "t2s-data", "--keep-going"
        shell.t2s("crawl", "--crawl", "deportaciones", *options, "--max-pages", 100)
    assert sorted(web.paths) == ["/expulsiones2", "/ligas2"]
    assert kept(shell) == hits(shell, "deportación") == [f"expulsiones{n}" for n in range(3)]


def test_an_upgrade_keeps_the_edits_of_a_topic():
    new = topic_of("plant parts")
    edited = new.without(terms=["root"])

    def as_then(topic):
        text = json.encode(topic).decode()
        return json.decode(re.sub('(?<=["_])seed(?=["_])', "see", text), type=Topic)

    upgraded = upgrade.upgraded_topic(as_then(edited), shipped())
    terms = [Reader(topic).scorer.model.matcher.terms for topic in (edited, upgraded)]
    assert terms[0] == terms[1] and "seed" in terms[1] and "root" not in terms[1]
