import json
import subprocess
import sys

import pytest
import rdflib
from hypothesis import given
from hypothesis import strategies as st

from t2s_project.knowledge.annotations import (
    Annotations,
    Checker,
    PageAnnotations,
    PageDescription,
    with_instances,
)
from t2s_project.knowledge.rdf.extract import extract, skim
from t2s_project.knowledge.rdf.triples import (
    RDFS,
    TYPE,
    XSD,
    Literal,
    nquads,
    turtle,
    turtle_prefixes,
)

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:rdflib")

URL = "https://site.example/birds/puffin"
OWN = "http://example.org/o#"
HTML = {"content-type": "text/html; charset=utf-8"}


def script(data):
    return f'<script type="application/ld+json">{json.dumps(data)}</script>'


PUFFIN = {
    "@context": {"@vocab": OWN, "name": RDFS + "label"},
    "@id": "#p",
    "@type": "Seabird",
    "name": "Puffin",
    "nestsOn": {"@id": "/lundy", "@type": "Island"},
}
PAGES = {
    "json-ld": script(PUFFIN),
    "microdata": f"""<div itemscope itemid="#p" itemtype="{OWN}Seabird" itemref="n"><p>
        <span itemprop="nestsOn" itemscope itemid="/lundy" itemtype="{OWN}Island"></span></div>
        <b id="n" itemprop="{RDFS}label"> Puf<i>fin</i> </b>""",
    "rdfa lite": f"""<div vocab="{OWN}" resource="#p" typeof="Seabird">
        <b property="rdfs:label">Puffin</b>
        <a property="nestsOn" typeof="Island" href="/lundy" rel="nofollow">there</a></div>""",
    "rdfa core": f"""<div prefix="o: {OWN}" about="#p" typeof="o:Seabird">
        <meta property="rdfs:label" content="Puffin">
        <ul rel="o:nestsOn"><li><p about="/lundy" typeof="o:Island"></ul></div>""",
}
LUNDY = "https://site.example/lundy"
TRIPLES = {
    (URL + "#p", TYPE, OWN + "Seabird"),
    (URL + "#p", RDFS + "label", Literal("Puffin")),
    (URL + "#p", OWN + "nestsOn", LUNDY),
    (LUNDY, TYPE, OWN + "Island"),
}


@pytest.mark.parametrize("syntax", PAGES)
def test_each_syntax_gives_the_same_triples_and_annotations(syntax, knowledge):
    body = PAGES[syntax].encode()
    triples, problems = extract(URL, body, HTML)
    assert (set(triples), problems) == (TRIPLES, [])
    assert set(skim(URL, body, HTML, bool)) == TRIPLES
    found = Annotations(knowledge).read(URL, body, HTML)
    assert set(found.labels) == {"seabird", "island", "nests on", "Puffin"}
    assert found.instances == (("Puffin", OWN + "Seabird"),)


@pytest.mark.parametrize("kind", ["text/turtle", "application/rdf+xml", "application/ld+json"])
def test_rdf_documents(kind):
    graph = rdflib.Graph().parse(data=json.dumps(PUFFIN), format="json-ld", base=URL)
    body = graph.serialize(format=kind).encode()
    assert set(extract(URL, body, {"content-type": kind}).triples) == TRIPLES


def test_a_broken_script_costs_only_itself():
    wrapped = script(PUFFIN).replace(">{", ">//<![CDATA[\n{").replace("}<", "};\n//]]><")
    body = '<script type="application/ld+json">{"a": }</script>' + wrapped
    triples, problems = extract(URL, body.encode(), HTML)
    assert (set(triples), problems) == (TRIPLES, ["JSON-LD: line 1: bad JSON: Expecting value"])


def test_a_context_is_never_loaded(tmp_path):
    context = tmp_path / "context.jsonld"
    context.write_text(json.dumps({"@context": {"@vocab": OWN}}))
    uri = context.as_uri()
    scoped = {"p": {"@id": "urn:p", "@context": uri}}
    for given_context in (uri, [uri], {"@import": uri}, {"@context": uri}, scoped):
        page = script({"@context": given_context, "p": {"name": "x"}})
        triples, problems = extract(URL, page.encode(), HTML)
        assert OWN not in repr(triples)
        assert problems == [f"JSON-LD: the context {uri} is not fetched"]


def test_items_that_refer_to_each_other_end():
    item = '<p id="{}" itemscope itemprop="urn:next" itemref="{}" itemid="urn:{}"></p>'
    body = item.format("a", "b", "a") + item.format("b", "a", "b")
    assert set(extract(URL, body.encode(), HTML).triples) == {
        ("urn:a", "urn:next", "urn:b"),
        ("urn:b", "urn:next", "urn:a"),
    }


def test_a_long_prefix_cannot_fill_the_memory():
    body = f"@prefix : <urn:{'x' * 10**6}> . " + ":a :b :c . " * 10**4
    found = extract(URL, body.encode(), {"content-type": "text/turtle"})
    assert found == ([], ["text/turtle: its prefixes expand to IRIs far too long"])


def test_markup_that_multiplies_itself_is_cut_off(monkeypatch):
    monkeypatch.setattr("t2s_project.knowledge.rdf.markup.MAX_VISITS", 1000)
    body = "<p itemscope itemref=x></p>" * 100 + "<div id=x>" + "<i></i>" * 100
    assert extract(URL, body.encode(), HTML).problems[0].startswith("microdata: markup too tangled")


@pytest.mark.parametrize(
    ("triple", "verdict"),
    [
        (("_:bird", TYPE, "http://schema.org/Recipe"), "valid"),
        (("_:bird", TYPE, OWN + "Dragon"), "unknown class"),
        (("_:bird", OWN + "sings", Literal("yes")), "unknown property"),
        (("_:bird", OWN + "eats", "_:fish"), "valid"),
        (("_:untyped", OWN + "nestsOn", "_:untyped"), "valid"),
        (("_:fish", OWN + "nestsOn", OWN + "Skomer"), "wrong domain"),
        (("_:bird", OWN + "eats", OWN + "Skomer"), "wrong range"),
        (("_:bird", OWN + "eats", Literal("fish")), "wrong range"),
        (("_:bird", OWN + "wingspan", Literal("0.5")), "valid"),
        (("_:bird", OWN + "wingspan", Literal("wide", "", XSD + "string")), "wrong range"),
        (("_:bird", OWN + "wingspan", "_:untyped"), "wrong range"),
    ],
)
def test_verdicts(knowledge, triple, verdict):
    checker = Checker(knowledge.concepts)
    typed = [("_:bird", TYPE, OWN + "Seabird"), ("_:fish", TYPE, OWN + "Fish")]
    assert dict(PageDescription([*typed, triple], checker).verdicts())[triple] == verdict


def test_schema_org_types_meet_their_namesakes_but_authors_do_not_count(knowledge):
    author = {"@type": "Person", "name": "Ann Author"}
    page = {"@context": "https://schema.org", "@type": "Recipe", "name": "Pie", "author": author}
    found = Annotations(knowledge).read(URL, script(page).encode(), HTML)
    assert found == PageAnnotations(("Recipe", "Pie"), (("Pie", OWN + "Recipe"),))


def test_found_instances_extend_the_lexical_layer(knowledge):
    pairs = [
        ("Lundy", OWN + "Island"),
        ("lundy", OWN + "Bird"),
        ("Skomer", OWN + "Fish"),
        ("X", "?"),
    ]
    grown = with_instances(knowledge, pairs)
    (new,) = set(grown.concepts) - set(knowledge.concepts)
    assert (new.labels[0].text, new.parents) == ("Lundy", (OWN + "Bird", OWN + "Island"))
    assert with_instances(knowledge, pairs[::-1]) == grown


def test_the_per_page_path_does_not_import_rdflib():
    code = "import sys, t2s_project.knowledge.annotations; print('rdflib' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


KEYS = ["@context", "@id", "@type", "@graph", "@value", "@list", "@vocab", "@reverse", "@import"]
WORDS = st.sampled_from(
    [*KEYS, "name", "Bird", OWN, OWN + "Bird", "schema.org", "_:", "http://[", ""]
)
JSON = st.recursive(
    st.none() | st.integers() | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=4),
    max_leaves=12,
)
NAMES = (
    "itemscope itemprop itemtype itemid itemref id vocab typeof property about rel href datatype"
)
ATTRIBUTES = st.dictionaries(st.sampled_from(NAMES.split()), WORDS, max_size=4)


@given(JSON, st.lists(ATTRIBUTES, max_size=4))
def test_any_markup_gives_well_formed_triples(knowledge, data, elements):
    tags = ("<b " + " ".join(f'{k}="{v}"' for k, v in item.items()) + ">x" for item in elements)
    body = (script({"@type": OWN + "Bird", "@graph": data}) + "".join(tags)).encode()
    triples = extract(URL, body, HTML).triples
    parsed = rdflib.Graph().parse(data="\n".join([*turtle_prefixes(), *turtle(triples)]))
    assert bool(parsed) == bool(triples)
    assert all(Annotations(knowledge).read(URL, body, HTML).labels)


@given(st.text(), st.text(), st.text(max_size=5))
def test_any_term_is_written_so_that_it_parses(iri, text, language):
    triple = ("_:" + iri, iri, Literal(text, language))
    lines = list(nquads(iri, [triple]))
    assert not set(lines[0]) & set("\x1b\x9b\n\r\u2028\u202e")
    ((_, _, value, _),) = rdflib.Dataset().parse(data=lines[0], format="nquads").quads()
    assert str(value) == text


def test_a_long_value_is_whole_and_unread_scripts_are_named():
    text = " ".join(f"word{n}" for n in range(5000))
    body = f'<div itemscope itemtype="https://schema.org/Article"><p itemprop="articleBody">{text}'
    found = extract(URL, body.encode(), HTML)
    assert (found.triples[-1][2].text, found.problems) == (text, [])
    script = '<script type="application/ld+json">{"urn:a:b": 1}</script>'
    assert extract(URL, (script * 200).encode(), HTML).problems == []
    (problem,) = extract(URL, (script * 201).encode(), HTML).problems
    assert "limit of 200 scripts" in problem


def test_json_ld_cannot_hold_up_a_crawl():
    birds = [{"@type": OWN + "Bird"}] * 3000
    assert len(skim(URL, script(birds).encode(), HTML, bool)) == 2000
    assert len(extract(URL, script(birds).encode(), HTML).triples) == 3000
    scoped = {"p": {"@id": "urn:p", "@context": {f"t{n}": f"urn:{n}" for n in range(5000)}}}
    body = script(
        {"@context": scoped, "@type": OWN + "Bird", "@graph": [{"p": {}}] * 5000}
    ).encode()
    assert skim(URL, body, HTML, bool) == []
    assert "contexts are too large" in extract(URL, body, HTML).problems[0]
