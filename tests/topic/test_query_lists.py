from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from t2s_project.engines.query import engine_query
from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.query.sentence import read_query
from t2s_project.scoring.topic.summary import new_queries, reading, search_query
from t2s_project.search.question import analyse_query
from tests.topic.pages import Reader, topic_of

LINES = Path(__file__).with_name("lists.txt").read_text().splitlines()
INSULIN = "The treatment of diabetes starts with diet, and goes on to metformin and insulin. "
RESEARCH = "The health research center funds research on cancer, and hospital doctors run studies. "
LAB = "Each computer in the lab has a monitor and a keyboard. Laptop computers are on loan. "
TLS = (
    "TLS encrypts the connection between a browser and a server. Get a certificate, turn off "
    "TLS 1.0 and redirect HTTP to HTTPS. The TLS 1.3 handshake takes one round trip."
)
SEWAGE = "Sewage treatment removes solids from waste water. A second treatment uses bacteria. "


@pytest.mark.parametrize(("typed", "meant"), [line.split(" = ") for line in LINES if " = " in line])
def test_lists(typed, meant):
    assert str(read_query(typed, Analyzer())) == meant


@pytest.mark.parametrize(
    ("language", "typed", "meant"),
    [
        ("es", "energía solar y eólica", "energía solar, energía eólica"),
        ("es", "vino tinto y queso", "vino tinto, queso"),
        (
            "fr",
            "prévention et traitement du diabète",
            "prévention du diabète, traitement du diabète",
        ),
        ("de", "Diabetes Vorbeugung und Behandlung", "Diabetes Vorbeugung, Diabetes Behandlung"),
    ],
)
def test_lists_in_other_languages(language, typed, meant):
    assert str(read_query(typed, Analyzer(language=language))) == meant


WORDS = 'dog red wine training solar France of in its such as and , ; : - (a b) "x y" Who'.split()


@given(st.lists(st.sampled_from(WORDS), max_size=14))
def test_no_word_of_a_list_is_lost(words):
    read = str(read_query(" ".join(words), Analyzer())).replace(",", " ").replace('"', " ").split()
    assert {"dog", "red", "wine", "training", "solar", "France"} & set(words) <= set(read)


def test_a_shared_subject_keeps_other_subjects_out():
    reader = Reader("diabetes prevention and treatment")
    assert reader.keeps(INSULIN * 3, "Treating diabetes")
    assert not reader.keeps(SEWAGE * 3, "Sewage treatment")


def test_much_of_a_general_word_does_not_make_up_for_the_subject():
    reader = Reader("nursing education and research")
    assert reader.keeps("Nursing research tests how nurses care for patients. " * 3)
    assert not reader.keeps(RESEARCH * 12 + "A nurse came to the opening.", "New research center")


def test_the_items_after_a_colon_need_not_repeat_the_subject():
    reader = Reader("web security: authentication, access control and TLS")
    assert reader.keeps(TLS, "Configuring TLS")
    assert not reader.keeps("An orb spider spins its web at night, and waits for flies. " * 3)


def test_a_common_shared_word_does_not_make_up_for_the_items():
    reader = Reader("computer law and ethics")
    assert reader.keeps("The court held that copyright law covers computer programs. " * 3)
    assert not reader.keeps(LAB * 6 + "Follow the rules and the law.", "Computer labs")


def test_a_name_does_not_bring_its_kind_along():
    reader = Reader("the planet Mercury")
    text = "{0} is a planet of the solar system. {0} orbits the Sun, as the other planets do. "
    assert reader.keeps(text.format("Mercury") * 3, "Mercury")
    assert not reader.keeps(text.format("Mars") * 9, "Mars")


@pytest.mark.parametrize(
    ("query", "ending"),
    [
        ("nursing education and research", "If the items share no words, put ';' between them."),
        ("red wine and cheese", "If the items share a word, repeat it in each."),
        ("owls and hawks", "(en)."),
        ("nursing: education and research", "(en)."),
        ("nursing education and nursing research", "(en)."),
    ],
)
def test_the_reading_says_how_to_get_the_other(query, ending):
    assert reading(topic_of(query)).endswith(ending)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("nursing education and research", ["nursing education", "nursing research"]),
        ("sharks and marine mammals", ["sharks", "marine mammals"]),
        ("web security: cookies, TLS", ["web security cookies", "web security TLS"]),
    ],
)
def test_search_and_the_engines_get_the_same_alternatives(typed, meant):
    topic, analyzer = topic_of(typed), Analyzer()
    assert [each.text() for each in engine_query(search_query(topic)).alternatives()] == meant
    assert [" ".join(row) for row in analyse_query(typed, [analyzer], ["en"]).alternatives] == meant
    assert all(query.startswith(tuple(meant)) for query in new_queries(topic, [], analyzer))


def test_the_engines_get_a_shared_word_once_and_a_phrase_whole():
    asked = engine_query(search_query(topic_of("nursing education and research")))
    assert asked.text() == "nursing education research"
    asked = engine_query(search_query(topic_of("black and white photography")))
    assert [each.text() for each in asked.alternatives()] == ["black and white photography"]
