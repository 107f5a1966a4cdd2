"""The project, run from a wheel and from a Scrapyd egg, away from the checkout."""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from contextlib import suppress
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import pytest

from tests.support.processes import ROOT, free_port, until
from tests.support.web import tree

# What the image is built from must be enough for a wheel.
SOURCES = " ".join(re.findall(r"^COPY (.*) \S+$", (ROOT / "deploy/Dockerfile").read_text(), re.M))
# Without `site`, no .pth file runs: the libraries are there and the checkout is not.
BARE = f"#!/bin/sh\nexec '{sys.executable}' -S \"$@\"\n"
LIBRARIES = sysconfig.get_path("purelib")


@pytest.fixture
def source(tmp_path):
    copy = tmp_path / "source"
    copy.mkdir()
    for name in SOURCES.split():
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, copy / name)
    return copy


def test_the_wheel_crawls_with_no_redis_installed(source, shell, serve):
    build = "import setuptools.build_meta as backend; backend.build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        assert any(name.endswith("WORDNET-LICENSE.txt") for name in wheel.namelist())
        assert not any(name.startswith(("tests", "benchmarks")) for name in wheel.namelist())
        wheel.extractall(shell.folder / "site")
    shutil.rmtree(source)
    web = serve(tree(3))
    subprocess.run(
        [
            sys.executable,
            "-S",
            "-m",
            "t2s_project",
            "crawl",
            "birds",
            "--seed",
            web.url("/p0"),
            "--delay",
            "0",
        ],
        cwd=shell.folder,
        env=os.environ | {"PATH": "", "PYTHONPATH": f"{shell.folder / 'site'}:{LIBRARIES}"},
        check=True,
    )
    assert {page.placement.path[-1] for page in shell.stored().values()} == {"Birds"}


SCRAPYD = """
import sys
sys.executable = sys.argv.pop()
from scrapyd.__main__ import main
main()
"""


def test_the_egg_runs_on_scrapyd_through_schedule_json(source, shell, serve):
    port, web, folder = free_port(), serve(tree(5)), shell.folder / "scrapyd"
    folder.mkdir()
    (folder / "scrapyd.conf").write_text(f"[scrapyd]\nhttp_port = {port}\npoll_interval = 0.2\n")
    (folder / "python").write_text(BARE)
    (folder / "python").chmod(0o755)
    base = f"http://127.0.0.1:{port}"

    def api(name, **form):
        with (
            suppress(OSError),
            build_opener(ProxyHandler({})).open(
                f"{base}/{name}", urlencode(form).encode() or None
            ) as reply,
        ):
            return json.load(reply)

    environment = os.environ | {"PYTHONPATH": LIBRARIES, "no_proxy": "127.0.0.1"}
    command = [sys.executable, "-S", "-c", SCRAPYD, folder / "python"]
    daemon = subprocess.Popen(command, cwd=folder, env=environment)
    try:
        until(lambda: api("daemonstatus.json"))
        with (source / "scrapy.cfg").open("a") as config:
            config.write(f"url = {base}/\n")
        deploy = [sys.executable, "-m", "scrapyd_client.deploy"]
        subprocess.run(deploy, cwd=source, env=environment, check=True)
        shutil.rmtree(source)
        job = {"query": "birds", "seed": web.url("/p0"), "delay": 0, "workers": 2}
        job |= {"data": shell.folder / "t2s-data", "out": shell.folder / "feeds"}
        answer = api("schedule.json", project="t2s", spider="t2s", **job)
        assert answer["status"] == "ok", answer["message"]
        until(lambda: api("listjobs.json?project=t2s")["finished"])
    finally:
        daemon.terminate()
        daemon.wait()
    log = next(folder.glob("logs/t2s/t2s/*.log")).read_text()
    assert [record["cluster"].rpartition("/")[2] for record in shell.feeds()] == ["Birds"] * 5, log
