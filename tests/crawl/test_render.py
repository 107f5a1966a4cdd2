"""--render auto, in a real Chromium."""

import json
from itertools import pairwise

import pytest

from t2s_project.crawl.fetch.render import chromium
from t2s_project.errors import InputError
from tests.support.web import BIRDS, Answer, bird_page, prose, redirect

SHELL = '<!doctype html><title>App</title><body><div id="root"></div><script src="{}"></script>'
APP = """
for (const url of ["OTHER/secret", "/hop", "/barred"]) fetch(url).catch(() => {});
fetch("/post", {method: "POST", body: "x"}).catch(() => {});
new Image().src = "OTHER/image";
new WebSocket("OTHER/socket".replace("http", "ws"));
window.open("OTHER/popup");
new Worker(URL.createObjectURL(new Blob(['fetch("OTHER/worker")'])));
fetch("/data.json").then(reply => reply.json()).then(data => {
  root.innerHTML = `<h1>Birds é</h1><p>${data.text}</p>
    <a href="/plain">birds</a><a href="/stuck">birds</a>`;
});
"""


def test_scripts_run_behind_the_guard_and_in_the_hosts_turns(shell, serve):
    try:
        chromium()
    except InputError as error:
        pytest.skip(str(error))
    web, script = serve(hosts=2), {"Content-Type": "text/javascript; charset=utf-8"}
    web.pages = {
        "/robots.txt": "User-agent: *\nDisallow: /barred",
        "/": SHELL.format("/app.js"),
        "/app.js": Answer(APP.replace("OTHER", web.url(host=1)), headers=script),
        "/data.json": Answer(
            json.dumps({"text": prose(BIRDS, 1)}), headers={"Content-Type": "application/json"}
        ),
        "/hop": redirect(web.url("/secret", host=1)),
        "/plain": bird_page("plain") + '<script src="/unused.js"></script>',
        "/stuck": SHELL.format("/loop.js"),
        "/loop.js": Answer("while (true) {}", headers=script),
    }
    run = shell.t2s(
        "crawl",
        "birds",
        "--seed",
        web.url("/"),
        "--delay",
        0.2,
        "--render",
        "auto",
        "--out",
        "feeds",
    )
    assert sorted(web.paths) == [
        "/",
        "/app.js",
        "/data.json",
        "/hop",
        "/loop.js",
        "/plain",
        "/stuck",
    ]
    assert {hit.host for hit in web.log} == {"127.0.0.1"}
    assert all(later.time - earlier.ended >= 0.2 for earlier, later in pairwise(web.log))
    texts = {record["url"]: record["text"] for record in shell.feeds()}
    assert set(texts) == {web.url("/"), web.url("/plain")}
    assert texts[web.url("/")].startswith("Birds é")
    assert f"Cannot render {web.url('/stuck')}" in run.err
