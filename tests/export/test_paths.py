"""A place for results that T2S cannot write to is refused before any request."""

import pytest

from t2s_project.api import InputError, open_store
from t2s_project.cli.main import main
from tests.support.web import bird_page

COMMANDS = [
    *(f"crawl birds --seed SITE {flag}" for flag in ("--out", "--data", "--warc")),
    *(f"{name} --out" for name in ("export", "collect", "report", "regions", "sitemap", "demo")),
    "topic birds --save",
    "search owl --data",
]


@pytest.fixture
def web(serve):
    return serve({"/": bird_page("")})


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(
    "place",
    ["s3://ann:secret@bucket/x", "FTP://ann:secret@host/x", "file:///tmp/x", "cl/%(cluster)s"],
)
def test_a_uri_is_no_path(web, tmp_path, monkeypatch, capsys, command, place):
    monkeypatch.chdir(tmp_path)
    assert main([*command.replace("SITE", web.url("/")).split(), place]) == 2
    said = capsys.readouterr().err
    assert "Give a" in said and "secret" not in said
    assert (web.log, list(tmp_path.iterdir())) == ([], [])


def test_nor_is_it_in_python():
    with pytest.raises(InputError, match="local path"):
        open_store("gs://bucket/data")


def test_a_tilde_is_the_home_folder(shell, web):
    home = {"HOME": str(shell.folder / "home")}
    (shell.folder / "home").mkdir()
    (shell.folder / "home/seeds.txt").write_text(web.url("/"))
    shell.crawl("--seeds=~/seeds.txt", "--data=~/data", "--out=~/feeds:1", env=home)
    shell.t2s("export", "--data=~/data", "--out=~/again", env=home)
    assert len(shell.feeds("home/feeds:1")) == len(shell.feeds("home/again")) == 1
    assert not (shell.folder / "~").exists()
