"""The published formulas on examples small enough to work out by hand.

The terms are made-up words, which have no synonyms, except where synonyms are the point.
"""

import pytest

from t2s_project.knowledge.model import Concept, Knowledge, TaxonomyClass
from t2s_project.text.terms import Label


def entry(path, terms="", **fields):
    return TaxonomyClass(tuple(path.split("/")), tuple(map(Label, terms.split())), **fields)


def concept(name, *parents, kind="class", **fields):
    return Concept(name, kind, (Label(name),), parents, **fields)


CLASSES = (
    entry("Frux", "pomp1 pomp2", iri="domx"),
    entry("Frux/Mangx", "alfx betx gamx"),
    entry("Frux/Mangx/Malgx", "epsx"),
    entry("Frux/Applx", "delx"),
    entry("Vegx", "rotx lefx"),
)
CONCEPTS = (
    concept("domx"),
    concept("suba", "domx"),
    concept("subb", "domx"),
    concept("suba1", "suba"),
    concept("suba2", "suba"),
    concept("propx", kind="property", domains=("suba1",)),
)


@pytest.fixture(scope="module")
def paper(desk):
    return desk(Knowledge(CLASSES, CONCEPTS), "paper")


def test_the_four_scores(paper):
    placement = paper.place("alfx betx pomp1 rotx alfx suba propx")
    assert placement.path == ("Vegx",)  # 1 of its 3 terms beats 3 of 11
    placement = paper.place("alfx betx pomp1 alfx suba propx")
    assert placement.path == ("Frux", "Mangx")
    assert placement.scores.topical == pytest.approx(3 / 11)
    assert placement.scores.taxonomic == pytest.approx(2 / 4)
    # suba by its label and suba1 by its property, of 5 classes; 1 of suba's 2 subclasses.
    assert placement.scores.semantic == pytest.approx(2 / 5 + 1 / 2)
    assert placement.scores.t2s == pytest.approx(3 / 11 * 2 / 4 * 1.9)


@pytest.mark.parametrize(
    ("text", "cluster"),
    [
        ("pomp1", "Frux"),
        ("alfx delx", "Frux/Applx"),  # 1 of 2 beats 1 of 4
        ("alfx epsx", "Frux/Mangx/Malgx"),
        ("epsx", "Frux"),  # a leaf does not lift its parent
        ("nothx", "Unsorted"),
    ],
)
def test_level_by_level(paper, text, cluster):
    assert paper.cluster(text) == cluster


def test_a_class_without_a_domain_has_no_semantic_score(paper):
    scores = paper.place("rotx suba").scores
    assert (scores.semantic, scores.t2s) == (0, pytest.approx(1 / 9))


def test_two_rounds_of_synonyms(desk, names):
    # An automobile is a car, and a car is also a gondola.
    assert desk(names("Gondola"), "paper").cluster("automobile") == "Gondola"
    assert desk(names("Gondola"), "paper").cluster("bicycle") == "Unsorted"


@pytest.mark.parametrize(
    ("described", "domain"),
    [
        (entry("Zork", iri="fowl"), "fowl"),
        (entry("Fowl"), "fowl"),
        (entry("Zork", senses=("domestic_fowl.n.01",)), "fowl"),
        (entry("Zork"), None),
    ],
)
def test_a_domain_is_found_by_iri_label_or_sense_and_inherited(desk, described, domain):
    child = TaxonomyClass((*described.path, "Blip"))
    ontology = desk(Knowledge((described, child), (concept("fowl"),))).filer.ontology
    found = [n if n is None else ontology.concepts[n].iri for n in ontology.domains]
    assert found == [domain, domain]
