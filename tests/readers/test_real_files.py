"""Class counts of other people's files, against counts made without our readers."""

import json
import re

import pytest
import rdflib
from msgspec.structs import replace
from rdflib.namespace import OWL, RDF, RDFS

from t2s_project.errors import InputError
from t2s_project.knowledge.load import load_knowledge

USES = (RDF.type, RDFS.subClassOf, RDFS.domain, RDFS.range, OWL.disjointWith, OWL.allValuesFrom)
USES += (OWL.equivalentClass,)


@pytest.fixture(scope="module")
def data(shared):
    return shared / "data"


def load(path):
    return load_knowledge(None, [path], warn=len)


def classes(knowledge):
    return {concept.iri for concept in knowledge.concepts if concept.kind == "class"}


def declared(*paths):
    graph = rdflib.Graph()
    for path in paths:
        graph.parse(path)
    found = {s for s in graph.subjects(RDF.type, OWL.Class) if isinstance(s, rdflib.URIRef)}
    live = found - set(graph.subjects(OWL.deprecated, rdflib.Literal(True)))
    live -= set(graph.subjects(RDF.type, OWL.DeprecatedClass))
    return {
        iri for iri in map(str, live) if not iri.startswith((str(OWL), str(RDF), str(rdflib.SKOS)))
    }


@pytest.mark.parametrize("name", ["so/so.obo", "so/SOFA.obo", "goslim/goslim_generic.obo"])
def test_obo(data, name):
    stanzas = (data / "ontologies" / name).read_text().split("\n\n")
    live = [s for s in stanzas if s.startswith("[Term]") and "is_obsolete: true" not in s]
    assert len(load(data / "ontologies" / name).classes) == len(live)


@pytest.mark.parametrize(
    "names",
    [
        ["pizza/pizza.owl"],
        ["pizza/pizza.ttl"],
        ["so/SOFA.owl"],
        ["nco/nco.ttl", "nco/imports/time.ttl"],
    ],
)
def test_owl(data, names):
    paths = [data / "ontologies" / name for name in names]
    assert classes(load(paths[0])) == declared(*paths)


def test_wine_and_food_import_each_other(data):
    wine, food = data / "ontologies/wine/wine.rdf", data / "ontologies/wine/food.rdf"
    graph = rdflib.Graph().parse(wine).parse(food)
    # The two files disagree on their namespaces, so each uses a few classes that neither declares.
    used = {o for p in USES for o in graph.objects(None, p)}
    used |= {item for cell in graph.objects(None, OWL.unionOf) for item in graph.items(cell)}
    used |= {item for cell in graph.objects(None, OWL.intersectionOf) for item in graph.items(cell)}
    used = {str(iri) for iri in used - {OWL.Thing} if isinstance(iri, rdflib.URIRef)}
    used = {iri for iri in used if not iri.startswith((str(rdflib.XSD), str(OWL), str(RDF)))}
    assert classes(load(wine)) == classes(load(food)) == declared(wine, food) | used


@pytest.mark.parametrize(
    "names",
    [
        ["nco/nco.ttl", "nco/nco.rdf", "nco/nco.owx"],
        ["so/SOFA.obo", "so/SOFA.owl"],
        ["schemaorg/schemaorg-current-https.ttl", "schemaorg/schemaorg-current-https.jsonld"],
    ],
)
def test_each_syntax_gives_the_same(data, names):
    first, *others = (load(data / "ontologies" / name) for name in names)
    assert all(other == first for other in others)


def test_the_primer_has_the_same_classes_in_each_syntax(data):
    folder = data / "ontologies/owl2-primer"
    named = set(
        re.findall(r'<Class \w*IRI="(?:\w+:)?(\w+)"', (folder / "primer.owlxml.xml").read_text())
    )
    trees = [load(folder / f"primer.{name}") for name in ("owlxml.xml", "rdfxml.xml", "turtle.rdf")]
    assert {iri.rpartition("/")[2] for iri in classes(trees[0])} == named - {"Thing"}
    assert trees[0].classes == trees[1].classes == trees[2].classes


def test_pizza_differs_only_in_its_namespace(data):
    owl, ttl = (load(data / f"ontologies/pizza/pizza.{kind}").classes for kind in ("owl", "ttl"))
    assert [replace(c, iri=None) for c in owl] == [replace(c, iri=None) for c in ttl]


def test_schema_org(data):
    path = data / "ontologies/schemaorg/schemaorg-current-https.ttl"
    nodes = json.loads(path.with_suffix(".jsonld").read_text())["@graph"]
    # Some members of enumerations are subclasses too; one class is used but no longer declared.
    own = {n["@id"] for n in nodes if "rdfs:Class" in n["@type"] or "rdfs:subClassOf" in n}
    found = {iri.replace("https://schema.org/", "schema:") for iri in classes(load(path))}
    expected = {name for name in own if name.startswith("schema:")} | {
        "schema:DeliveryTimeSettings"
    }
    assert {name for name in found if name.startswith("schema:")} == expected


@pytest.mark.parametrize(
    "name", ["ontologies/unesco/unesco-thesaurus.ttl", "taxonomies/iptc-media-topics.ttl"]
)
def test_skos(data, name):
    blocks = re.split(r"\n\s*\n", (data / name).read_text())
    live = [b for b in blocks if re.search(r"(a|rdf:type) skos:Concept ;", b)]
    live = [block for block in live if "ikos:retired" not in block]
    assert len(load_knowledge(data / name).classes) == len(live)


@pytest.mark.parametrize(
    ("name", "headers"), [("Content Taxonomy 3.1.tsv", 2), ("taxonomy-with-ids.en-US.txt", 1)]
)
def test_a_class_per_line(data, name, headers):
    path = data / "taxonomies" / name
    assert len(load_knowledge(path).classes) == len(path.read_text().splitlines()) - headers


def test_open_directory_sample(data):
    path = data / "taxonomies/structure_sample.rdf.u8"
    assert len(load_knowledge(path).classes) == len(
        set(re.findall(r'<(?:Topic|narrow\d?) r:\w+="(.*?)"', path.read_text()))
    )


@pytest.mark.parametrize(
    "name",
    [
        "nco/nco.ofn",
        "nco/nco.omn",
        "owl2-primer/primer.functionalsyntax.txt",
        "owl2-primer/primer.manchestersyntax.txt",
    ],
)
def test_the_other_syntaxes_get_the_conversion_message(data, name):
    with pytest.raises(InputError, match="robot convert"):
        load(data / "ontologies" / name)
