import json
import socket
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from t2s_project.errors import InputError
from t2s_project.knowledge.load import load_knowledge
from t2s_project.knowledge.readers.download import check_destination, download

OWL = "http://www.w3.org/2002/07/owl#"


def ontology(iri, name, *imports):
    lines = [f"<{iri}> a <{OWL}Ontology> .", f"<urn:x:{name}> a <{OWL}Class> ."]
    return "\n".join(lines + [f"<{iri}> <{OWL}imports> <{other}> ." for other in imports])


def names(*paths, warn=pytest.fail, **options):
    return [entry.path[0] for entry in load_knowledge(None, paths, warn=warn, **options).classes]


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("T2S_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def server(tmp_path):
    """Serves the folder `web`, and lists what was asked for."""

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *args):
            httpd.asked.append(self.path)

    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(Handler, directory=tmp_path / "web")
    ) as httpd:
        httpd.asked, httpd.url = [], f"http://127.0.0.1:{httpd.server_port}"
        threading.Thread(target=httpd.serve_forever, args=(0.01,)).start()
        yield httpd
        httpd.shutdown()


def test_imports_are_found_by_name_by_iri_and_by_catalog(write):
    write("food.ttl", ontology("urn:other", "Food", "urn:main"))
    write("imports/v2.ttl", ontology("urn:time", "Time"))
    write("lib/deep.ttl", ontology("urn:deep", "Place"))
    write("catalog-v001.xml", '<catalog><uri name="urn:places" uri="lib/deep.ttl"/></catalog>')
    write("broken.ttl", "<urn:time> is mentioned here")
    main = write("a.ttl", ontology("urn:main", "Wine", "urn:x/food.owl", "urn:time", "urn:places"))
    assert names(main) == ["Food", "Place", "Time", "Wine"]


def test_an_import_may_be_another_of_the_given_files(write):
    first = write("a/a.ttl", ontology("urn:a", "A", "urn:elsewhere"))
    assert names(first, write("b/b.ttl", ontology("urn:elsewhere", "B"))) == ["A", "B"]


def test_nothing_is_fetched_unless_asked(write, server):
    write("web/far.ttl", ontology("urn:far", "Far"))
    main = write("a.ttl", ontology("urn:a", "A", f"{server.url}/far.ttl"))
    warnings = []
    assert names(main, warn=warnings.append) == names(main, warn=warnings.append) == ["A"]
    assert [f"missing import {server.url}/far.ttl" in w for w in warnings] == [True, True]
    assert server.asked == []
    assert names(main, fetch_imports=True) == ["A", "Far"]


def test_a_fetched_ontology_cannot_import_local_files(write, server):
    local = write("private.ttl", ontology("urn:private", "Private"))
    write("web/far.ttl", ontology("urn:far", "Far", local.as_uri()))
    main = write("a.ttl", ontology("urn:a", "A", f"{server.url}/far.ttl"))
    assert names(main, fetch_imports=True, warn=len) == ["A", "Far"]


@pytest.mark.parametrize(
    "url",
    ["http://127.0.0.1/", "http://[::ffff:10.0.0.1]/", "http://[64:ff9b::a00:1]/", "file:///x"],
)
def test_only_named_hosts_may_be_private(url):
    with pytest.raises(ValueError, match=r"private address|only http"):
        check_destination(url, {"other.example"})


def test_a_name_that_turns_private_after_the_check_is_not_connected_to(server, monkeypatch):
    answers = ["1.2.3.4", "127.0.0.1"]  # the first is only ever checked
    look_up = socket.getaddrinfo

    def rebinding(host, *args, **options):
        return look_up(answers.pop(0) if host == "turncoat.test" else host, *args, **options)

    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(socket, "getaddrinfo", rebinding)
    monkeypatch.setattr(socket.socket, "connect", lambda _, to: pytest.fail(f"connected to {to}"))
    with pytest.raises(InputError, match="is a private address"):
        download(f"http://turncoat.test:{server.server_port}/far.ttl", set())


def test_the_users_proxy_may_be_private(server, monkeypatch):
    look_up = socket.getaddrinfo

    def addresses_only(host, *args, **options):
        if host == "far.test":
            raise socket.gaierror
        return look_up(host, *args, **options)

    monkeypatch.setattr(socket, "getaddrinfo", addresses_only)
    monkeypatch.setenv("http_proxy", server.url)
    monkeypatch.setenv("no_proxy", "")
    with pytest.raises(InputError, match="404"):
        download("http://far.test/far.ttl", set())
    assert server.asked == ["http://far.test/far.ttl"]


@pytest.mark.parametrize("wrap", [lambda u: u, lambda u: [[u]], lambda u: {"@import": u}])
def test_contexts_come_from_local_files(write, server, wrap):
    url = f"{server.url}/terms.jsonld"
    main = write(
        "a.jsonld", json.dumps({"@context": wrap(url), "@id": "urn:x:A", "@type": "Class"})
    )
    with pytest.raises(InputError, match=f"missing JSON-LD context {url}"):
        names(main)
    write("terms.jsonld", json.dumps({"@context": {"Class": OWL + "Class"}}))
    assert names(main) == ["A"]
    write("terms.jsonld", json.dumps({"@context": url}))
    with pytest.raises(InputError, match="includes itself"):
        names(main)
    assert server.asked == []


def test_the_cache_goes_by_content(write, monkeypatch):
    assert names(write("one/a.ttl", ontology("urn:a", "A"))) == ["A"]
    assert names(write("one/a.ttl", ontology("urn:a", "B"))) == ["B"]
    monkeypatch.delattr("t2s_project.knowledge.readers.compile.Compiler")
    assert names(write("two/a.ttl", ontology("urn:a", "A"))) == ["A"]


def test_the_cache_notices_imports_that_come_change_and_go(write):
    text = ontology("urn:a", "A", "urn:x/part.ttl")
    main = write("a.ttl", text)
    assert names(main, warn=len) == ["A"]
    part = write("part.ttl", ontology("urn:p", "B"))
    assert names(main) == ["A", "B"]
    write("part.ttl", ontology("urn:p", "C"))
    assert names(main) == ["A", "C"]
    assert names(write("copy/a.ttl", text), warn=len) == ["A"]
    part.unlink()
    assert names(main, warn=len) == ["A"]


def test_a_damaged_or_unwritable_cache_is_harmless(write, cache, monkeypatch):
    main = write("a.ttl", ontology("urn:a", "A"))
    names(main)
    (entry,) = (cache / "knowledge").iterdir()
    entry.write_bytes(entry.read_bytes()[:-3] + b"bad")
    assert names(main) == ["A"]
    monkeypatch.setenv("T2S_CACHE_DIR", str(main / "under-a-file"))
    assert names(main) == ["A"]
