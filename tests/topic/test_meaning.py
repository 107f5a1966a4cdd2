"""Verdicts that the query's words alone would get wrong."""

import numpy as np
import pytest

from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.knowledge.model import Concept, Knowledge, TaxonomyClass
from t2s_project.scoring.topic.explanation import failure, reasons
from t2s_project.scoring.topic.file import format_topic, read_topic
from t2s_project.text.terms import Label, PageTerms
from t2s_project.text.vectors import vectors_in
from tests.topic.pages import BIRD, TAX, Reader, shipped, topic_of

QUAKE = (
    "The earthquake struck at dawn and a tsunami flooded the coast. Thousands of victims lost "
    "their homes in the catastrophe, and rescue teams searched the rubble for survivors. "
)
GAS = "Natural gas is a fuel. Pipelines carry natural gas from the wells to homes and factories. "
PLANET = (
    "Mercury is the smallest planet and the nearest to the Sun. Its orbit takes 88 days, and "
    "probes have mapped the craters of Mercury. Astronomers see it low in the sky, like Venus. "
)
METAL = (
    "Mercury is a toxic metal that is liquid at room temperature. The element forms alloys with "
    "gold and tin, and mercury compounds are made from its ore by chemists. "
)
DANUBE = "The Danube is a river. It flows through Germany, Austria and Hungary to its delta. "
AMAZON = "The Amazon is a river. It flows through Peru and Brazil, and its tributaries flood. "
GERMANY = "Germany is a country in Europe. Berlin is the German capital, and Bavaria a state. "
JUPITER = "Jupiter is the largest planet, far larger than Earth. The planet orbits beyond Mars. "
EARTH = "Earth is the planet that we live on. Most of the Earth is covered by oceans. "
WHALE = "The humpback is a whale that sings. This mammal feeds on krill, like other whales. "
LION = "The lion is a mammal of the savanna. This carnivore hunts zebra and antelope. "


@pytest.mark.parametrize(
    ("query", "on", "off"),
    [
        ("natural disasters", QUAKE, GAS),
        ("rivers in Europe", DANUBE, AMAZON),
        ("rivers in Europe", DANUBE, GERMANY),
        ("planets -Earth", JUPITER, EARTH),
        ("mammals but not whales", LION, WHALE),
        ("HIV/AIDS", "AIDS is a disease of the immune system. ", "Foreign aid helps the poor. "),
        ("WW2", "In the Second World War the Allies fought Germany. ", TAX),
        ("the planet Mercury", PLANET, METAL),
        ("mercury, the metal", METAL, PLANET),
        ("mercury -planet", METAL, PLANET),
    ],
)
def test_verdicts(query, on, off):
    reader = Reader(query)
    assert (reader.keeps(on * 3), reader.keeps(off * 3)) == (True, False)


@pytest.mark.parametrize(("sense", "verdicts"), [("01", (True, False)), ("03", (False, True))])
def test_a_sense_that_is_unticked_is_ruled_out(sense, verdicts, tmp_path):
    assert Reader("mercury").keeps(PLANET) and Reader("mercury").keeps(METAL)
    topic = topic_of("mercury").without([f"mercury.n.{sense}"])
    (tmp_path / "topic.toml").write_text(format_topic(topic, shipped()))
    for reader in (Reader(topic), Reader(read_topic(tmp_path / "topic.toml", shipped()))):
        assert (reader.keeps(PLANET), reader.keeps(METAL)) == verdicts


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("Paketverwaltung", "Mit diesem Werkzeug werden die Pakete installiert und verwaltet. "),
        ("Vogel", "Die Greifvögel und die Zugvögel werden in jedem Jahr von uns gezählt. "),
    ],
)
def test_german_compounds_match_their_members(query, text):
    reader = Reader(query, language="de")
    assert reader.keeps(text * 3)
    assert not reader.keeps(
        "Das Gericht hat über die Steuer und den Abzug der Zinsen entschieden. "
    )


def test_a_page_in_another_language_is_judged_by_its_meaning():
    reader = Reader("birds")
    assert reader.keeps(
        "Die Vögel bauen ihre Nester, und der Adler und die Eule haben Federn. " * 3
    )
    assert not reader.keeps("Das Gericht hat über die Steuer und den Abzug entschieden. " * 3)


@pytest.mark.parametrize(
    ("language", "word"),
    [
        ("de", "Erdbeben"),
        ("es", "terremoto"),
        ("fr", "séisme"),
        ("ru", "землетрясение"),
        ("zh", "地震"),
    ],
)
def test_languages_share_one_space(language, word):
    analyzer, english = Analyzer(), vectors_in("en")
    own = vectors_in(language).of_text({analyzer.term(word, language): 1})
    tokens = analyzer.tokens("earthquake cheese", "en")
    spans = np.array([[0, 1, 2], [1, 2, 2]])
    near, far, empty = english.of_spans(tokens, *spans) @ own
    assert (near > 0.6, far < 0.2, empty) == (True, True, 0)


def test_an_unknown_word_is_like_itself_alone():
    one, other = (vectors_in("sw").of_text({word: 1}) for word in ("zorblax", "quuxle"))
    assert np.array_equal(one, vectors_in("en").of_text({"zorblax": 2}))
    assert abs(one @ other) < 0.25


@pytest.mark.parametrize("query", ["birds", "seabird colonies", "history of computing", "wug"])
def test_the_taxonomy_has_no_say_in_relevance_or_links(query):
    labels = tuple(map(Label, ("large bird", "open ocean", "each", "quick", "wug", "1984")))
    classes = tuple(TaxonomyClass((name,), labels) for name in ("Birds", "Seabird colonies"))
    brought = Concept("urn:wug", "class", (Label("wug"), Label("albatross")))
    other = Knowledge(classes, (*shipped().concepts, brought), ("urn:wug",))
    body = f'<p>{BIRD}In 1984 each wug flew quickly. <a href="/1">large bird</a> {TAX}</p>'
    assert Reader(query, other).terms(body) != Reader(query).terms(body)
    one, two = (Reader(query, knowledge).assess(body) for knowledge in (other, shipped()))
    assert (one.relevance, one.links) == (two.relevance, two.links)


@pytest.mark.parametrize(
    ("query", "text", "clause"),
    [
        ("birds", BIRD, "it speaks of "),
        ("birds", TAX, "it says little or nothing of 'birds'; its meaning is far from the query's"),
        ("rivers in Europe", AMAZON, "little or nothing of 'Europe'; a name or a quoted phrase"),
        (
            "SQL databases",
            "A database server. " * 3 + "People walked along on that day. " * 90 + "It is SQL.",
            "server; it says little or nothing of 'SQL'",
        ),
        ("mammals -whales", WHALE, "it is about what the query excludes (whales"),
        ("the planet Mercury", METAL, "in a sense that is ruled out"),
    ],
)
def test_reasons(query, text, clause):
    reader = Reader(query)
    assert clause in reasons(reader.scorer.model, reader.sketch(text), reader.relevance(text))


@pytest.mark.parametrize(
    ("query", "text", "cause"),
    [
        ("zorblax rivers", AMAZON, "Hardly any page speaks of 'zorblax'. Of the best 3 pages, 0"),
        ("mammals -whales", WHALE, "excludes or rules out took away 3 of the best 3"),
        ("birds", "Das Gericht hat über die Steuer und den Abzug entschieden. " * 3, "are in de"),
    ],
)
def test_the_part_that_failed(query, text, cause):
    reader = Reader(query)
    assert cause in failure(reader.scorer.model, [reader.sketch(text)] * 3)


@pytest.mark.parametrize(
    ("language", "term"), [("fr", "raptor"), ("ja", "キーボード"), ("en", "owl")]
)
def test_a_pages_coarse_vector_is_its_terms_vector(language, term):
    vectors, counts = vectors_in(language), PageTerms.of(language, {term: 1}).counts
    assert vectors.of_counts(counts, np.ones(1)) @ vectors.of_text({term: 1}) > 0.99
