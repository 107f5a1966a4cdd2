import pytest
from fastapi.testclient import TestClient

from t2s_project.errors import InputError
from t2s_project.service.data_folder import DataFolder
from t2s_project.service.topics import file_within
from t2s_project.web.access import MAX_BODY, Access, access_for
from t2s_project.web.server import create_app

TOKEN = "a-token-of-the-tests"
HTML = {"accept": "text/html"}


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST.:80", "127.0.0.9:8000", "[::1]:8000"])
def test_loopback_names_are_ours(host):
    assert Access().is_ours(host)


@pytest.mark.parametrize(
    "host",
    ["", "a.example", "localhost.a.example", "127.0.0.1.a.example", "a@localhost", "192.0.2.1"],
)
def test_other_names_are_refused(host, client):
    assert not Access().is_ours(host)
    assert client.get("/api/crawls", headers={"host": host}).status_code == 400


@pytest.mark.parametrize("address", ["0.0.0.0", "::", "192.0.2.7", "2001:db8::1"])
def test_an_address_off_loopback_demands_a_token(address):
    access = access_for(address, ["crawler.example"])
    assert len(access.token) >= 32
    assert access.token != access_for(address).token
    assert not access.admits("", {})
    assert not access.admits("Bearer ", {access.cookie: ""})
    assert not access.admits("Bearer é", {})
    assert access.admits(f"bearer {access.token}", {})
    assert access.is_ours("192.0.2.7:8000")
    assert access.is_ours("crawler.example")
    assert not access.is_ours("other.example")


def test_a_proxys_name_demands_a_token_on_loopback_too():
    access = access_for("127.0.0.1", aliases=["T2S.example"])
    assert access.token
    assert access.is_ours("t2s.example:443")


@pytest.mark.parametrize("options", [{"token": "short"}, {"aliases": ["https://a.example"]}])
def test_a_weak_token_or_a_bad_name_is_an_error(options):
    with pytest.raises(InputError):
        access_for("127.0.0.1", **options)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"origin": "https://other.example"}, 403),
        ({"origin": "http://127.0.0.1:8001"}, 403),
        ({"origin": "null"}, 403),
        ({"sec-fetch-site": "same-site", "sec-fetch-dest": "document"}, 403),
        ({"sec-fetch-site": "cross-site", "origin": "http://127.0.0.1:8000"}, 403),
        ({"sec-fetch-site": "same-origin"}, 404),
        ({"origin": "http://127.0.0.1:8000"}, 404),
        ({}, 404),
    ],
)
def test_only_our_own_pages_may_post(client, headers, status):
    assert client.post("/crawls/none/steer/stop", headers=headers).status_code == status


def test_another_site_may_link_here_but_not_embed(client):
    def status(destination):
        headers = {"sec-fetch-site": "cross-site", "sec-fetch-dest": destination}
        return client.get("/search", headers=headers).status_code

    assert [status(kind) for kind in ("document", "image", "iframe")] == [200, 403, 403]


def test_a_body_must_be_small_and_of_known_size(client):
    assert client.post("/api/topics", content=b" " * (MAX_BODY + 1)).status_code == 413
    assert client.post("/api/topics", content=iter([b"{}"])).status_code == 411


@pytest.mark.parametrize("path", ["/", "/nothing", "/api/crawls", "/static/app.css"])
def test_every_answer_has_the_policy(client, path):
    policy = client.get(path).headers["content-security-policy"]
    assert policy.startswith("default-src 'none'")
    assert "unsafe" not in policy


def test_a_token_guards_everything_but_the_way_in(stored):
    app = create_app(DataFolder(stored), Access(token=TOKEN))
    client = TestClient(app, base_url="http://127.0.0.2", follow_redirects=False)
    paths = ("/", "/metrics", "/openapi.json", "/api/search?q=wind", "/search.atom?q=wind")
    assert {client.get(path).status_code for path in paths} == {401}
    assert client.get("/metrics", headers={"authorization": f"Bearer {TOKEN}"}).status_code == 200
    way_in = client.get("/search?q=wind", headers=HTML).headers["location"]
    assert 'value="/search?q=wind"' in client.get(way_in).text
    assert client.post("/login", data={"token": "wrong"}).status_code == 403
    for wanted, given in [("/search?q=wind",) * 2, ("//a.example", "/"), ("/\\a.example", "/")]:
        answer = client.post("/login", data={"token": TOKEN, "next": wanted})
        assert answer.headers["location"] == given
    assert "HttpOnly" in answer.headers["set-cookie"]
    assert client.get("/api/crawls").json()[0]["name"] == "energy"


def test_a_form_names_only_files_in_the_data_folder(tmp_path, own_client, closed):
    data, outside = tmp_path / "t2s-data", tmp_path / "t2s-data-outside.txt"
    (data / "own").mkdir(parents=True)
    for file in (outside, data / "own" / "tree.txt"):
        file.write_text("Hobbies/Kites\n")
    (data / "link.txt").symlink_to(outside)
    (data / "up").symlink_to(tmp_path)
    (data / "loop").symlink_to(data / "loop")
    assert file_within(data, "own/../own/tree.txt") == data.resolve() / "own" / "tree.txt"
    bad = [str(outside), f"../{outside.name}", "link.txt", f"up/{outside.name}", "loop", "own"]
    for name in [*bad, "x" * 300]:
        for field in ("taxonomy", "ontology"):
            form = {"query": "kites", "seed": closed, field: name}
            answer = own_client.post("/new", data=form)
            assert answer.status_code == 400
            assert "is not a file in the data folder" in answer.text
    (data / "own" / "toys.ttl").write_text(
        "@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .\n"
        '<urn:toys:Kite> a rdfs:Class ; rdfs:label "kite" .\n'
    )
    order = {"query": "kites", "taxonomy": "own/tree.txt", "ontology": ["own/toys.ttl"]}
    preview = own_client.post("/api/topics", json=order)
    assert "urn:toys:Kite" in [s["name"] for s in preview.json()["alternatives"][0][0]["sources"]]


def test_no_other_option_can_name_a_path(own_client, closed):
    for field in ("model", "topic", "seeds", "like", "out", "data", "redis"):
        order = {"query": "kites", "seed": [closed], field: "somewhere"}
        answer = own_client.post("/api/crawls", json=order)
        assert (answer.status_code, own_client.get("/api/crawls").json()) == (400, [])
        assert field in answer.json()["detail"]
