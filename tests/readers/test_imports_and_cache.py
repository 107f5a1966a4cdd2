import json

import pytest

from t2s_project.crawl.fetch.scope import Scope
from t2s_project.errors import InputError
from t2s_project.knowledge.load import load_knowledge
from tests.support.web import html, redirect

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
def server(serve):
    return serve(hosts=2)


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
    main = write("a.ttl", ontology("urn:a", "A", f"{server.url()}/far.ttl"))
    warnings = []
    assert names(main, warn=warnings.append) == names(main, warn=warnings.append) == ["A"]
    assert [f"missing import {server.url()}/far.ttl" in w for w in warnings] == [True, True]
    assert server.log == []


def test_a_fetched_ontology_leads_to_no_local_file_or_other_private_host(write, server, shell):
    local = write("private.ttl", ontology("urn:private", "Private"))
    server.pages["/far"] = redirect("/far.ttl", 303)
    server.pages["/far.ttl"] = ontology("urn:far", "Feather", local.as_uri())
    server.pages["/page"] = html("Feathers", "A feather is a feather.")
    main = write("a.ttl", ontology("urn:a", "A", server.url("/far")))
    command = ["classify", server.url("/page"), "--ontology", main, "--fetch-imports", "--delay", 0]
    run = shell.t2s(*command)
    assert run.out.startswith("Feather\t")
    assert f"missing import {local.as_uri()}" in run.err
    assert "text/turtle" in server.log[0].headers["Accept"]
    server.pages["/far.ttl"] = ontology("urn:far", "Far", server.url("/inner.ttl", host=1))
    options = ["--ontology", main, "--fetch-imports", "--seed", server.url("/page")]
    assert "a private address" in shell.crawl(*options, status=2).err
    assert {hit.host for hit in server.log} == {"127.0.0.1"}


def test_a_local_ontology_cannot_name_a_link_local_address():
    scope = Scope()
    scope.imported_from.add("a.example")
    assert scope.may_connect("a.example", "10.0.0.1")
    assert not scope.may_connect("a.example", "169.254.1.1")
    assert not scope.may_connect("b.example", "10.0.0.1")


@pytest.mark.parametrize("wrap", [lambda u: u, lambda u: [[u]], lambda u: {"@import": u}])
def test_contexts_come_from_local_files(write, server, wrap):
    url = f"{server.url()}/terms.jsonld"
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
    assert server.log == []


def test_the_cache_goes_by_content(write, monkeypatch):
    assert names(write("one/a.ttl", ontology("urn:a", "A"))) == ["A"]
    assert names(write("one/a.ttl", ontology("urn:a", "B"))) == ["B"]
    monkeypatch.delattr("t2s_project.knowledge.readers.compile.compile_ontologies")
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
