"""What the released commit stored opens whole, and its crawl goes on."""

import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

from t2s_project.api import open_store
from t2s_project.store.packing import pack_text, unpack_text
from tests.released.make import PAGES, PORT
from tests.support.web import Web, bird_page
from tests.web.conftest import client_of


def test_a_data_folder_of_8ec0b38(shell):
    with tarfile.open(Path(__file__).with_name("8ec0b38.tar.xz")) as archive:
        archive.extractall(shell.folder)
    before, shell.forks = shell.stored(), False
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

    with closing(Web(PAGES, port=PORT)) as web:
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
