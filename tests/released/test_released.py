"""What the released commits stored opens whole, and their crawls go on."""

import fcntl
import socket
import sqlite3
import tarfile
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from t2s_project.api import open_store
from t2s_project.store.packing import pack_text, unpack_text
from tests.released.make import PAGES, PORT, REFRESHED
from tests.support.processes import until
from tests.support.web import Web, bird_page
from tests.web.conftest import client_of


def unpack(commit, shell):
    with tarfile.open(Path(__file__).with_name(f"{commit}.tar.xz")) as archive:
        archive.extractall(shell.folder)
    shell.forks = False
    return shell.stored()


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
    assert shell.feeds("again") == shell.feeds() and len(before) == 24
    delivered = {page["url"] for page in shell.feeds("changes")}
    shell.t2s("export", "--since", "last", "--out", "changes")
    assert delivered <= {page["url"] for page in shell.feeds("changes")}
    assert len(shell.t2s("search", "owl", "--json").rows) == 10
    assert "cranes + UK OR herons + UK." in shell.t2s("topic", "--topic", "topic.toml").out

    shell.t2s("correct", before["/p0"].url, "--on-topic")
    shell.t2s("correct", before["/p0"].url, "--forget")
    assert {path: (p.is_wanted, p.placement.path) for path, p in shell.stored().items()} == {
        path: (page.is_wanted, page.placement.path) for path, page in before.items()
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


def test_a_data_folder_of_8ec0b38(shell):
    before = unpack("8ec0b38", shell)
    shell.t2s("export", "--all", "--out", "again")
    assert shell.feeds("again") == shell.feeds() and len(before) == 20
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
