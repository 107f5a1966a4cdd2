"""What the released commit stored opens whole, and its crawl goes on."""

import tarfile
from contextlib import closing
from pathlib import Path

from t2s_project.api import open_store
from tests.released.make import PAGES, PORT
from tests.support.web import Web


def test_a_data_folder_of_8ec0b38(shell):
    with tarfile.open(Path(__file__).with_name("8ec0b38.tar.xz")) as archive:
        archive.extractall(shell.folder, filter="data")
    before, shell.forks = shell.stored(), False
    shell.t2s("export", "--all", "--out", "again")
    assert shell.feeds("again") == shell.feeds() and len(before) == 20
    assert len(shell.t2s("search", "owl", "--json").rows) == 10
    with open_store(shell.folder / "t2s-data") as corpus:
        assert corpus.explain(before["/p0"].url).startswith("On topic, with relevance")
    assert "Topic: cranes OR herons + UK." in shell.t2s("topic", "--topic", "topic.toml").out

    with closing(Web(PAGES, port=PORT)) as web:
        shell.t2s("crawl", "--max-pages", 100)
    after = shell.stored()
    assert sorted(web.paths) == sorted(PAGES.keys() - before.keys() - {"/p59"})
    assert all("me@example.org" in hit.headers["User-Agent"] for hit in web.log)
    assert after.keys() == {*before, *web.paths}
    assert not after["/p1"].on_topic
    assert after["/p2"].placement.path == ("Favourites",)
