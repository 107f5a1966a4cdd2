"""A command's start is mostly its imports, so it must not load the large libraries in vain."""

import subprocess
import sys

import pytest

from benchmarks.stores import build

LARGE = {"scrapy", "redis", "scipy", "wordfreq", "rdflib", "pyarrow", "onnxruntime"}
PAGE = b"<title>Owls</title><p>Owls are birds of prey that hunt at night, and sleep by day.</p>"
RUN = "import sys, t2s_project.cli.main as m; assert not m.main(); print(*sys.modules)"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("imports")
    build(folder / "t2s-data", [("http://a.example/", PAGE)], "owls")
    (folder / "owls.html").write_bytes(PAGE)
    return folder


@pytest.mark.parametrize(
    ("command", "needed"),
    [
        ("export --out feeds", set()),
        ("report", set()),
        ("topic birds", {"wordfreq"}),
        ("classify owls.html", {"wordfreq"}),
        ("explain http://a.example/", {"wordfreq"}),
    ],
)
def test_a_command_loads_only_what_it_needs(folder, command, needed):
    program = [sys.executable, "-c", RUN, *command.split()]
    done = subprocess.run(program, cwd=folder, capture_output=True, text=True, check=True)
    assert LARGE.intersection(done.stdout.splitlines()[-1].split()) <= needed
