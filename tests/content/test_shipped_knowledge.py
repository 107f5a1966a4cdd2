from collections import Counter
from pathlib import Path

import pytest
from rdflib import Graph, URIRef

from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.knowledge.load import load_knowledge
from t2s_project.text.lexicon import load_lexicon

CHECKOUT = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="module")
def knowledge():
    return load_knowledge(warn=pytest.fail)


@pytest.fixture(scope="module")
def concepts(knowledge):
    return {concept.iri: concept for concept in knowledge.concepts}


def ancestors(iri, concepts):
    """The concept and all that is above it."""
    return {iri}.union(*(ancestors(parent, concepts) for parent in concepts[iri].parents))


def test_the_file_lists_each_class_once_and_after_its_parent(knowledge):
    # The reader would supply a missing parent, so look at the lines themselves.
    seen = {()}
    for line in (CHECKOUT / "taxonomy/general.txt").read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            path = tuple(line.split(" | ")[0].split("/"))
            assert path not in seen
            assert path[:-1] in seen
            seen.add(path)
    assert seen - {()} == {entry.path for entry in knowledge.classes}


def test_the_tree_is_broad_and_deep(knowledge):
    levels = Counter(len(entry.path) for entry in knowledge.classes)
    assert levels[1] >= 15
    assert levels.total() >= 650
    assert 3 <= max(levels) <= 5


def test_every_class_has_ten_english_terms(knowledge):
    for entry in knowledge.classes:
        assert sum(term.language in ("", "en") for term in entry.terms) >= 10, entry.path


def test_every_term_can_be_found_on_a_page(knowledge):
    analyzer = Analyzer(knowledge)
    terms = [term for entry in knowledge.classes for term in entry.terms]
    assert [term for term in terms if not analyzer.term(term.text, term.language or "en")] == []


def test_the_top_two_levels_are_named_in_three_more_languages(knowledge):
    for entry in knowledge.classes:
        if len(entry.path) <= 2:
            assert {term.language for term in entry.terms} >= {"es", "fr", "de"}, entry.path


def test_every_sense_is_in_the_lexicon(knowledge):
    lexicon = load_lexicon()
    names = [name for entry in knowledge.classes for name in entry.senses]
    assert [name for name in names if lexicon.sense(name) is None] == []
    assert sum(bool(entry.senses) for entry in knowledge.classes) >= 640


def test_every_root_has_a_domain_and_every_domain_is_a_class(knowledge, concepts):
    assert all(entry.iri for entry in knowledge.classes if len(entry.path) == 1)
    assert {concepts[entry.iri].kind for entry in knowledge.classes if entry.iri} == {"class"}


def test_a_general_domain_lies_inside_that_of_its_root(knowledge, concepts):
    domains = {entry.path: entry.iri for entry in knowledge.classes if entry.iri}
    for path, iri in domains.items():
        if iri.startswith("urn:t2s:general:"):
            assert domains[path[:1]] in ancestors(iri, concepts), path


def test_the_genetics_classes_are_joined_to_the_genomics_ontology(knowledge):
    genetics = [entry for entry in knowledge.classes if "Genetics" in entry.path]
    assert len(genetics) >= 8
    assert all(entry.iri.startswith("urn:t2s:genomics:") for entry in genetics)


@pytest.mark.parametrize(("name", "classes"), [("general", 500), ("genomics", 230)])
def test_an_ontology_has_classes_properties_instances_and_synonyms(concepts, name, classes):
    own = [concept for iri, concept in concepts.items() if iri.startswith(f"urn:t2s:{name}:")]
    kinds = Counter(concept.kind for concept in own)
    assert kinds["class"] >= classes
    assert kinds["property"] >= 20
    assert kinds["instance"] >= 50
    assert sum(len(concept.labels) > 1 for concept in own) >= 100
    assert all(concept.domains and concept.ranges for concept in own if concept.kind == "property")


@pytest.mark.parametrize("name", ["general", "genomics"])
def test_an_ontology_defines_every_name_that_it_uses(name):
    graph = Graph().parse(CHECKOUT / f"ontologies/{name}.ttl")
    used = {node for triple in graph for node in triple if isinstance(node, URIRef)}
    assert {iri for iri in used if iri.startswith("urn:t2s:")} == used & set(graph.subjects())


def test_relations_respect_their_properties_domains_and_ranges(concepts):
    edges = [(iri, edge) for iri, concept in concepts.items() for edge in concept.relations]
    assert len(edges) >= 70
    for iri, edge in edges:
        declared = concepts[edge.property]
        assert set(declared.domains) <= ancestors(iri, concepts), (iri, edge)
        assert set(declared.ranges) <= ancestors(edge.target, concepts), (iri, edge)
