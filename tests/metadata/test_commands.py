import json
import shutil

import pytest
import rdflib

from t2s_project.cli.main import main
from t2s_project.clusters.reanalysis import found_instances
from t2s_project.knowledge.load import load_knowledge, pack
from t2s_project.knowledge.model import Relation
from t2s_project.metadata.growth import grown_ontology
from t2s_project.metadata.suggest import PageFacts, suggest_from
from t2s_project.service.corpus import StoredCorpus
from t2s_project.store.model import CrawlInfo, Selection
from t2s_project.store.records import Record, pack_body, pack_terms, pack_text
from t2s_project.store.store import Store
from t2s_project.text.terms import PageTerms

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:rdflib")

OWN = "http://example.org/o#"
NEW = "urn:t2s:suggested:"
A, B = "https://site.example/a", "https://site.example/b"
PAGE_A = f"""<div vocab="{OWN}" typeof="Seabird Auk"><b property="schema:name">Razorbill</b>
    <link property="nestsOn" href="{OWN}Skomer"><link property="eats" href="{OWN}Skomer"></div>"""
TEXT_A = "Seabirds such as puffins and gannets, all told. These days the seabird feeds on krill."
PAGE_B = '<p itemscope itemtype="https://schema.org/Recipe"><b itemprop="name">=Pie\t"1"</b>'
LINKED = f'<#lundy> a <{OWN}Island> ; <http://www.w3.org/2000/01/rdf-schema#label> "Lundy" .'


def record(url, body, text="", **fields):
    return Record(
        url=url,
        fetched_at=1.0,
        language="en",
        body=pack_body(body.encode()),
        text=pack_text(text),
        terms=pack_terms(PageTerms.of("en", {})),
        **fields,
    )


@pytest.fixture(scope="module")
def data(tmp_path_factory, knowledge):
    folder = tmp_path_factory.mktemp("data")
    mislabelled = {"headers": {"content-type": "text/plain"}, "media_type": "text/turtle"}
    with Store.open(folder, create=True) as store:
        store.save_crawl(CrawlInfo("birds", "birds", knowledge=pack(knowledge)))
        pages = [record(A, PAGE_A, TEXT_A, on_topic=True), record(B, PAGE_B)]
        store.add("birds", [*pages, record(A + ".ttl", LINKED, found_via=A, **mislabelled)])
    return folder


@pytest.fixture
def t2s(data, capsys):
    def run(*arguments, status=0):
        assert main([*arguments, "--data", str(data)]) == status
        printed = capsys.readouterr()
        return printed.err if status else printed.out

    return run


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def test_nquads_have_a_graph_per_page_with_its_linked_documents(t2s):
    dataset = rdflib.Dataset().parse(data=t2s("metadata"), format="nquads")
    sizes = {str(graph.identifier): len(graph) for graph in dataset.graphs() if graph}
    assert sizes == {A: 7, B: 2}


@pytest.mark.parametrize(("flags", "size"), [([], 9), (["--valid"], 7), (["--on-topic"], 7)])
def test_turtle(t2s, flags, size):
    assert len(rdflib.Graph().parse(data=t2s("metadata", "--format", "turtle", *flags))) == size


def test_check(t2s):
    found = {
        (f["verdict"], f["term"], f["example"]) for f in lines(t2s("metadata", "--check", "--json"))
    }
    assert found == {("unknown class", OWN + "Auk", A), ("wrong range", OWN + "eats", A)}


def test_sparql(t2s):
    query = "SELECT ?page ?name { GRAPH ?page { ?x schema:name ?name } } ORDER BY ?page"
    rows = [{"page": A, "name": "Razorbill"}, {"page": B, "name": '=Pie "1"'}]
    assert lines(t2s("metadata", "--sparql", query, "--json")) == rows
    assert t2s("metadata", "--sparql", query).splitlines()[2] == f'<{B}>\t"=Pie \\"1\\""'
    assert t2s("metadata", "--sparql", "ASK { ?x a <http://schema.org/Recipe> }") == "true\n"
    built = t2s("metadata", "--sparql", "CONSTRUCT { ?x a owl:Thing } { ?x rdfs:label [] }")
    assert built.startswith(f"<{A}.ttl#lundy> ")


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("SELECT * { SERVICE <urn:s> { ?s ?p ?o } }", "SERVICE would"),
        (
            "ASK { ?s ?p ?o FILTER NOT EXISTS { SERVICE SILENT <urn:s> { ?s ?p ?o } } }",
            "SERVICE would",
        ),
        ("SELECT * { { SELECT * { \\u0053ERVICE <urn:s> { ?s ?p ?o } } } }", "SERVICE would"),
        ("SELECT * FROM NAMED <urn:s> { ?s ?p ?o }", "FROM would"),
        ("LOAD <urn:s>", "Only SELECT"),
        ("SELECT * {\n ?s ?p }", "Bad SPARQL at line"),
        ("SELECT * { ?s nope:p ?o }", "nope"),
    ],
)
def test_queries_that_are_refused(t2s, query, message):
    assert message in t2s("metadata", "--sparql", query, status=2)


def test_stored_instances(data, knowledge):
    with Store.open(data) as store:
        wanted = store.ids("birds", Selection(wanted=True))
        found = found_instances(store, "birds", wanted, knowledge)
    assert found == [("Lundy", OWN + "Island"), ("Razorbill", OWN + "Seabird")]


def test_suggestions_name_their_evidence(t2s):
    found = lines(t2s("suggest", "--json"))
    assert {(s["kind"], s["subject"]["label"], s["target"]["label"]) for s in found} == {
        *(("concept", name, "seabird") for name in ("Auk", "puffin", "gannet")),
        *(("instance", "Razorbill", "seabird"), ("instance", "Lundy", "island")),
        *(("relation", "seabird", "krill"), ("relation", "seabird", "Skomer")),
    }
    assert all([e["url"] for e in s["evidence"]] == [A] for s in found)
    table = t2s("suggest", "--kind", "concept")
    assert all((s["id"] in table) == (s["kind"] == "concept") for s in found)


def test_turtle_loads_back_in_and_settles_the_suggestions(t2s, tmp_path, ontology_file):
    extra, whole = tmp_path / "extra.ttl", tmp_path / "whole.ttl"
    extra.write_text(t2s("suggest", "--format", "turtle"))
    whole.write_text(t2s("suggest", "--format", "ontology"))
    assert ("seabird", "puffin") in {entry.path for entry in load_knowledge(None, [extra]).classes}
    grown = load_knowledge(None, [ontology_file, extra])
    concepts = {concept.iri: concept for concept in grown.concepts}
    assert concepts[NEW + "lundy"].parents == (OWN + "Island",)
    assert Relation(OWN + "eats", OWN + "Krill") in concepts[OWN + "Seabird"].relations
    assert load_knowledge(None, [whole]) == grown
    assert lines(t2s("suggest", "--json", "--ontology", str(whole), "--kind", "concept")) == []


def test_the_most_relevant_pages_are_read_with_their_linked_documents(t2s):
    assert t2s("suggest", "--json", "--max-pages", "1") == t2s("suggest", "--json")
    assert t2s("suggest", "--json", "--max-pages", "9" * 30) == t2s("suggest", "--json")
    assert "1 or more" in t2s("suggest", "--max-pages", "0", status=2)


def test_suggestions_are_kept_until_the_crawl_changes(data, tmp_path, monkeypatch):
    with StoredCorpus.open(shutil.copytree(data, tmp_path / "copy")) as corpus:
        found = corpus.suggestions()
        assert found == corpus.suggestions(corpus.knowledge())
        with monkeypatch.context() as patch:
            patch.delattr("t2s_project.metadata.suggest.suggest_from")
            assert corpus.suggestions() == found
        assert len(corpus.suggestions(everything=True)) > len(corpus.suggestions())
        assert corpus.suggestions() == found
        corpus.store.add("birds", [record(A + "2", "", "Seabirds such as terns.", on_topic=True)])
        assert "tern" in {each.claim.subject.label for each in corpus.suggestions()}


def test_accepting_by_id(t2s):
    puffin = next(s for s in lines(t2s("suggest", "--json")) if s["subject"]["label"] == "puffin")
    text = t2s("suggest", "--accept", puffin["id"], "--format", "turtle")
    assert ("puffin" in text, "gannet" in text) == (True, False)
    assert "No suggestion has the id 123" in t2s("suggest", "--accept", "123", status=2)


def test_the_shipped_ontologies_survive_being_written(tmp_path):
    def essence(concepts):
        return [
            (c.iri, c.kind, c.labels[0], set(c.labels), c.parents, c.relations, c.domains, c.ranges)
            for c in concepts
        ]

    shipped = load_knowledge()
    (tmp_path / "all.ttl").write_text(grown_ontology(shipped, []))
    assert essence(load_knowledge(None, [tmp_path / "all.ttl"]).concepts) == essence(
        shipped.concepts
    )


def claims(knowledge, *texts, title=""):
    pages = [PageFacts(f"{A}/{n}", title, text) for n, text in enumerate(texts)]
    found = (suggestion.claim for suggestion in suggest_from(pages, knowledge))
    return {(c.kind, c.subject.label, c.target and c.target.label) for c in found}


@pytest.mark.parametrize(
    ("text", "claim"),
    [
        ("They visit islands, including Fair Isle.", ("instance", "Fair Isle", "island")),
        ("There are terns and other seabirds.", ("concept", "tern", "seabird")),
        ("A fulmar is a large seabird of the north.", ("concept", "fulmar", "seabird")),
        ("Seabirds, also known as marine birds, fly.", ("synonym", "marine bird", "seabird")),
        ("See marine protected areas (MPAs).", ("synonym", "MPA", "marine protected area")),
        ("The eggs of birds such as omelettes are eaten.", None),
        ("The fish nests on Skomer.", None),
        ("A fulmar is a bird lover's dream.", None),
    ],
)
def test_wording(knowledge, text, claim):
    assert claims(knowledge, text, title="Fulmar") == ({claim} if claim else set())


def test_frequent_phrases_count_but_boilerplate_does_not(knowledge):
    text = "On day {0} we met a pelagic bird there. By day {0} the pelagic birds had left us."
    varied = claims(knowledge, *(text.format(day) for day in range(3)))
    assert varied == {("concept", "pelagic bird", "bird")}
    assert claims(knowledge, *[text.format(1)] * 3) == set()
