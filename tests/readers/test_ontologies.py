import gzip
from contextlib import closing

import pytest
import rdflib
from hypothesis import given
from hypothesis import strategies as st

from t2s_project.errors import InputError
from t2s_project.knowledge.load import digest, load_knowledge, pack, unpack
from t2s_project.knowledge.model import Concept, Relation
from t2s_project.knowledge.readers.compile import class_tree
from t2s_project.text.terms import Label
from tests.support.web import Web

OBO = "http://purl.obolibrary.org/obo/"
PREFIXES = f"""@prefix : <urn:x:> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . @prefix obo: <{OBO}> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix xl: <http://www.w3.org/2008/05/skos-xl#> .
@prefix oio: <http://www.geneontology.org/formats/oboInOwl#> .
"""
TURTLE = f"""{PREFIXES}
obo:X_001 a owl:Class ; rdfs:label "region" .
obo:X_002 a owl:Class ; rdfs:label "gene" ; rdfs:subClassOf obo:X_001 .
obo:X_003 a owl:Class ; rdfs:label "coding_exon" ; oio:hasExactSynonym "CDS \\"part\\"" ;
    owl:equivalentClass [ owl:intersectionOf ( obo:X_001
        [ a owl:Restriction ; owl:onProperty obo:BFO_050 ; owl:someValuesFrom obo:X_002 ] ) ] .
obo:X_004 a owl:Class ; rdfs:label "old" ; owl:deprecated true .
obo:BFO_050 a owl:ObjectProperty ; rdfs:label "part of" .
"""
OBO_FILE = r"""format-version: 1.2
! a comment
[Term]
id: X:001
name: region
is_a: Y:999 ! in some other file

[Term]
id: X:002
name: gene
is_a: X:001 {source="PMID:1"} ! region

[Term]
id: X:003
name: coding_exon
synonym: "CDS \"part\"" EXACT []
intersection_of: X:001
intersection_of: part_of X:002 ! gene

[Term]
id: X:004
name: old
is_obsolete: true

[Typedef]
id: part_of
name: part of
xref: BFO:050
"""


def annotation(predicate, name, text):
    return f"""<AnnotationAssertion><AnnotationProperty abbreviatedIRI="{predicate}"/>
        <IRI>{name}</IRI><Literal>{text}</Literal></AnnotationAssertion>"""


OWL_XML = f"""<Ontology xmlns="http://www.w3.org/2002/07/owl#" xml:base="{OBO}">
<Prefix name="oio" IRI="http://www.geneontology.org/formats/oboInOwl#"/>
<Declaration><Class IRI="X_004"/></Declaration>
<SubClassOf><Class IRI="X_002"/><Class IRI="X_001"/></SubClassOf>
<EquivalentClasses><Class IRI="X_003"/><Class abbreviatedIRI="owl:Thing"/>
<ObjectIntersectionOf><Class IRI="X_001"/><ObjectMinCardinality cardinality="1">
<ObjectProperty IRI="BFO_050"/><Class IRI="X_002"/></ObjectMinCardinality></ObjectIntersectionOf>
</EquivalentClasses>
{annotation("rdfs:label", "X_001", "region")}{annotation("rdfs:label", "X_002", "gene")}
{annotation("rdfs:label", "X_003", "coding_exon")}{annotation("rdfs:label", "BFO_050", "part of")}
{annotation("oio:hasExactSynonym", "X_003", 'CDS "part"')}
{annotation("owl:deprecated", "X_004", "true")}</Ontology>"""
EXPECTED = (
    Concept(OBO + "BFO_050", "property", (Label("part of"),)),
    Concept(OBO + "X_001", "class", (Label("region"),)),
    Concept(OBO + "X_002", "class", (Label("gene"),), (OBO + "X_001",)),
    Concept(
        OBO + "X_003",
        "class",
        (Label("coding exon"), Label('CDS "part"')),
        (OBO + "X_001",),
        (Relation(OBO + "BFO_050", OBO + "X_002"),),
    ),
)


@pytest.fixture
def load(write):
    def load_text(content, name="o.owl"):
        return load_knowledge(None, [write(name, content)], warn=pytest.fail)

    return load_text


@pytest.fixture
def concepts(load):
    return lambda turtle: {c.iri[6:]: c for c in load(PREFIXES + turtle).concepts}


@pytest.mark.parametrize("syntax", ["turtle", "xml", "nt", "json-ld", "obo", "owx"])
@pytest.mark.parametrize("squeeze", [bytes, gzip.compress])
def test_one_ontology_gives_the_same_in_each_syntax(load, syntax, squeeze):
    text = {"obo": OBO_FILE, "owx": OWL_XML}.get(syntax)
    text = text or rdflib.Graph().parse(data=TURTLE).serialize(format=syntax)
    knowledge = load(squeeze(text.encode()))
    assert knowledge.concepts == EXPECTED
    assert [c.path[1:] for c in knowledge.classes] == [(), ("coding exon",), ("gene",)]
    assert digest(unpack(pack(knowledge))) == digest(load(TURTLE))


def test_the_lexical_layer(concepts):
    found = concepts(""":BirdOfPrey a owl:Class ; rdfs:label "rapaz"@es-MX ;
        skos:hiddenLabel "rapter" ; skos:altLabel "raptor"@en ;
        xl:altLabel [ xl:literalForm "rapace"@fr ] .""")
    assert found["BirdOfPrey"].labels == (
        *(Label("Bird Of Prey"), Label("rapaz", "es")),
        *(Label("raptor", "en"), Label("rapace", "fr"), Label("rapter")),
    )


def test_equivalent_classes_share_labels_and_one_place(load):
    knowledge = load(
        PREFIXES + ":Person owl:equivalentClass :Human ; rdfs:subClassOf :Animal ."
        ":Man rdfs:subClassOf :Human . :Child rdfs:subClassOf :Person ."
    )
    tree = {"/".join(entry.path): entry.terms for entry in knowledge.classes}
    assert list(tree) == ["Animal", "Animal/Person", "Animal/Person/Child", "Animal/Person/Man"]
    assert tree["Animal/Person"] == (Label("Human"),)


def test_instances_properties_and_restrictions(concepts):
    found = concepts(""":eats rdfs:domain [ owl:unionOf (:Bird :Fish) ] ; rdfs:range :Food .
        :Tweety a :Bird ; :eats :Millet . :Millet a :Food .
        :Finch rdfs:subClassOf [ owl:onProperty :eats ; owl:hasValue :Millet ],
            [ owl:onProperty :eats ; owl:maxQualifiedCardinality 0 ; owl:onClass :Fish ] .
        :Pet owl:equivalentClass [ owl:unionOf (:Finch :Cat) ] .""")
    eats_millet = (Relation("urn:x:eats", "urn:x:Millet"),)
    assert found["eats"].domains == ("urn:x:Bird", "urn:x:Fish")
    assert (found["Tweety"].kind, found["Tweety"].relations) == ("instance", eats_millet)
    assert (found["Finch"].parents, found["Finch"].relations) == (("urn:x:Pet",), eats_millet)


def test_a_term_under_an_obsolete_one_moves_up(concepts):
    found = concepts(":C rdfs:subClassOf :B . :B rdfs:subClassOf :A ; owl:deprecated true .")
    assert {name: concept.parents for name, concept in found.items()} == {
        "A": (),
        "C": ("urn:x:A",),
    }


def test_a_class_goes_under_its_most_specific_parent(load):
    knowledge = load(
        PREFIXES + ":Mother rdfs:subClassOf :Any, :Woman . :Woman rdfs:subClassOf :Z ."
    )
    assert ("Z", "Woman", "Mother") in {entry.path for entry in knowledge.classes}


@given(st.lists(st.sets(st.integers(0, 7), max_size=3), min_size=8, max_size=8))
def test_any_class_graph_gives_a_tree_with_every_class(parents):
    classes = [
        Concept(
            f"urn:x:{n}", "class", (Label("same"), Label(str(n))), tuple(f"urn:x:{p}" for p in up)
        )
        for n, up in enumerate(parents)
    ]
    tree = class_tree(classes, "file")
    paths = [entry.path for entry in tree]
    assert len(set(paths)) == len(paths)
    assert all(len(path) == 1 or path[:-1] in paths[:at] for at, path in enumerate(paths))
    assert sorted(t.text for e in tree for t in e.terms if t.text != "same") == list("01234567")


RDF_XML = """<!DOCTYPE rdf:RDF [{}]>
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"
    xmlns:rdfs="http://www.w3.org/2000/01/rdf-schema#">
<rdfs:Class rdf:about="urn:x:A"><rdfs:label>&e;</rdfs:label></rdfs:Class></rdf:RDF>"""


def test_entities_may_abbreviate(load):
    text = RDF_XML.format('<!ENTITY w "wine"><!ENTITY e "red &w;">')
    assert load(text).classes[0].path == ("red wine",)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_entities_cannot_read_files(load, write, encoding):
    text = RDF_XML.format(f'<!ENTITY e SYSTEM "{write("private.txt", "hidden").as_uri()}">')
    with pytest.raises(InputError, match=r"o.owl:4: .*external entities are never read"):
        load(text.encode(encoding))


LAUGHS = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 10))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (RDF_XML.format(f'<!ENTITY e0 "ha">{LAUGHS}<!ENTITY e "&e9;">'), "entity amplification"),
        (RDF_XML.replace("&e;</rdfs:label>", "").format(""), "o.owl:4: bad XML"),
        (RDF_XML.replace("&e;", "<rdf:li/>").format(""), "o.owl:4: malformed RDF"),
        ("<html><body>404</body></html>", "neither RDF/XML nor OWL/XML"),
        (OWL_XML.replace('<Class IRI="X_002"/><Class IRI="X_001"/>', "<Class/>"), "o.owl:4: "),
        (OWL_XML.replace('name="oio"', 'name="z"'), "o.owl:\\d+: the prefix 'oio' is not declared"),
        (PREFIXES + ":A a owl:Class .\n\n\n:B a nope:Class .\n", "o.owl:9: bad Turtle: Prefix"),
        (PREFIXES + ':A a owl:Class .\n:B rdfs:label "open .\n', "o.owl:7: "),
        (PREFIXES + ":A :p " + "[ :p " * 5000, "o.owl:6: nested too deeply"),
        (
            PREFIXES + "".join(f":c{n}x rdfs:subClassOf :c{n + 1}x ." for n in range(99 + 1)),
            "100 lev",
        ),
        ('{"@context": {},\n "@id": }', "o.owl:2: bad JSON"),
        ('{"a":' * 100_000, "nested too deeply"),
        ('{"name": "plain JSON"}', "holds no classes"),
        ("[Term]\nid: X:1\nname gene\n", "o.owl:3: expected 'tag: value'"),
        ("[Term]\nid: X:1\n\n[Term]\nname: gene\n", "o.owl:4: a .Term. needs exactly one id"),
        ("Prefix(:=<urn:x:>)\nOntology(<urn:x>)", "Functional syntax.*robot convert"),
        ("Prefix: : <urn:x:>\nOntology: <urn:x>", "Manchester syntax.*robot convert"),
        ("Science/Biology\n", "with --taxonomy"),
    ],
    ids=lambda value: value[-24:],
)
def test_errors_give_file_and_line(load, content, message):
    with pytest.raises(InputError, match=message):
        load(content)


LABEL = "http://www.w3.org/2000/01/rdf-schema#label"
CLASS = "http://www.w3.org/2002/07/owl#Class"


@pytest.mark.parametrize("tag", ["en_GB", "example.org", "12"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.ttl", f'<urn:x:A> a <{CLASS}>; <{LABEL}> "Owl"@TAG.'),
        (
            "a.jsonld",
            f'{{"@id": "urn:x:A", "@type": "{CLASS}", "{LABEL}": '
            '{"@value": "Owl", "@language": "TAG"}}',
        ),
        (
            "a.owx",
            f'<Ontology xmlns="{CLASS[:-5]}"><Declaration><Class IRI="urn:x:A"/></Declaration>'
            + annotation("rdfs:label", "urn:x:A", "Owl").replace("l>O", 'l xml:lang="TAG">O')
            + "</Ontology>",
        ),
        (
            "a.owl",
            '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" '
            f'xmlns:s="{LABEL[:-5]}" xmlns:o="{CLASS[:-5]}"><o:Class rdf:about="urn:x:A">'
            '<s:label xml:lang="TAG">Owl</s:label></o:Class></rdf:RDF>',
        ),
    ],
)
def test_a_bad_language_tag_costs_no_label(write, name, text, tag):
    (owl,) = load_knowledge(None, [write(name, text.replace("TAG", tag))]).classes
    assert owl.path == ("Owl",)


def test_a_stray_full_stop_is_passed_over_but_not_in_a_text(write):
    turtle = PREFIXES + (
        ":A a owl:Class ; rdfs:label '''it's \"a\"@b_c . ]''' . # \" . ]\n"
        "<urn:x:B#'> rdfs:subClassOf :A, [ a owl:Class . # why\n ] ."
    )
    warnings = []
    found = load_knowledge(None, [write("o.ttl", turtle)], warn=warnings.append)
    assert found.concepts[0].labels[0].text == 'it\'s "a"@b c . ]'
    assert [warning.partition("o.ttl")[2] for warning in warnings] == [
        ":7: passed over a full stop before ']'"
    ]


def test_owl_xml_may_use_one_name_for_several_kinds_and_name_a_module(load):
    kinds = "Class", "ObjectProperty", "DataProperty", "NamedIndividual"
    puns = "".join(f'<Declaration><{kind} IRI="X_002"/></Declaration>' for kind in kinds)
    prefix = '<Prefix name="o" IRI="http://www.lesfleursdunormal.fr/static/_downloads/owlready_ontology.owl#"/>'
    module = annotation("o:python_module", "", "no_such_module")
    text = OWL_XML.replace("<Declaration>", f"{prefix}{puns}{module}<Declaration>")
    assert ("region", "gene") in {entry.path for entry in load(text).classes}


@pytest.mark.parametrize(
    "axiom",
    [
        "<Import>URL</Import>",
        "<Declaration><Import>URL</Import></Declaration>",
        '<x:rt xmlns:x="http://www.w3.org/2002/07/owl#Impo">URL</x:rt>',
        "<ObjectPropertyAssertion><IRI><Class/>http://www.w3.org/2002/07/owl#imports</IRI>"
        "<IRI><Class/>token://0</IRI><IRI><Class/>URL</IRI></ObjectPropertyAssertion>",
    ],
)
def test_owlready2_downloads_no_import(write, axiom):
    with closing(Web()) as web:
        text = OWL_XML.replace("</Ontology>", axiom.replace("URL", web.url("/o")) + "</Ontology>")
        warnings = []
        found = load_knowledge(None, [write("o.owx", text)], warn=warnings.append)
    assert set(EXPECTED) <= set(found.concepts) and not web.log
    assert ("missing import" in str(warnings)) == ("<Import>" in axiom)
