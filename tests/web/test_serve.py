import asyncio
import signal
import socket

import httpx
from lxml import etree

from t2s_project.cli.main import main
from t2s_project.engines.agent import find_seeds
from t2s_project.engines.protocol import Reply
from t2s_project.engines.registry import choose_engines
from t2s_project.store.privacy import NOTE
from t2s_project.store.store import Store
from tests.support.processes import until
from tests.support.web import tree
from tests.web.sample import CRAWL

TOKEN = "a-token-of-the-tests"


def test_a_server_with_a_token_feeds_opensearch_and_stops_its_crawls(
    data, start_server, serve, own_client
):
    server, url = start_server("--host", "127.0.0.2", env={"T2S_TOKEN": TOKEN})
    assert url.startswith("http://127.0.0.2:")
    assert httpx.get(f"{url}/api/crawls", trust_env=False).status_code == 401
    headers = {"authorization": f"Bearer {TOKEN}"}
    client = httpx.Client(base_url=url, headers=headers, trust_env=False, timeout=60)
    web = serve(tree(2000))
    client.post("/api/crawls", json={"query": "birds", "seed": [web.url("/p0")], "delay": 0.1})

    offer = etree.fromstring(client.get("/opensearch.xml").content).find("{*}Url")
    assert "<mark>" in client.get(offer.get("template").format(searchTerms="wind")).text

    async def fetch(call):
        assert call.url.startswith(url)
        answer = client.get(call.url)
        return Reply(answer.status_code, answer.headers, answer.content)

    engines = choose_engines([f"opensearch={url}/opensearch.xml"], contact=None, environ={})
    found = asyncio.run(find_seeds(engines, "electricity", count=8, language="en", fetch=fetch))
    hits = client.get("/api/search?q=electricity&limit=8").json()["hits"]
    assert {seed.url for seed in found.seeds} == {hit["url"] for hit in hits}

    until(lambda: len(web.paths) > 2)
    server.popen.send_signal(signal.SIGINT)
    server.finish(130)
    assert TOKEN not in server.err

    def at_rest():
        crawl = own_client.get("/api/crawls/birds").json()
        return not crawl["changing"] and crawl

    assert until(at_rest)["state"] == "interrupted"
    assert at_rest()["pages"] >= 2


def test_pages_from_behind_a_login_need_a_token_on_loopback_too(data, start_server, own_client):
    assert own_client.get("/api/pages/1").is_success
    with Store.open(data) as store:
        store.save_note(CRAWL, NOTE, b"1")
    for path in ("/api/pages/1", "/search?q=wind", f"/api/crawls/{CRAWL}/export"):
        assert own_client.get(path).status_code == 403
    server, url = start_server()
    assert httpx.get(f"{url}/api/pages/1", trust_env=False, timeout=60).status_code == 401
    headers = {"authorization": f"Bearer {server.err.partition('The token is ')[2].split()[0]}"}
    assert httpx.get(f"{url}/api/pages/1", headers=headers, trust_env=False, timeout=60).is_success


def test_a_port_in_use_is_a_message(capsys, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        assert main(["serve", "--port", port, "--data", str(tmp_path)]) == 1
    assert f"Cannot listen on 127.0.0.1 port {port}" in capsys.readouterr().err
