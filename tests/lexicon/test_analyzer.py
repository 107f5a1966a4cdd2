from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from t2s_project.knowledge import analyzer as module
from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.knowledge.model import Concept, Knowledge, TaxonomyClass
from t2s_project.page.document import Document
from t2s_project.text.terms import Label

KNOWLEDGE = Knowledge(
    (
        TaxonomyClass(("War",)),
        TaxonomyClass(("Arts, Crafts",), (Label("theory of mind"), Label("ave de presa", "es"))),
    ),
    (
        Concept("urn:was", "instance", (Label("WAS"),)),
        Concept("urn:well", "class", (Label("oil well"), Label("Windows 95"))),
    ),
)
PLAIN = Analyzer()
INFORMED = Analyzer(KNOWLEDGE, ["perovskite solar cell", "R", "猛禽"])


def page(text, language="", title=""):
    return Document(url="http://example.org/", title=title, text=text, language=language)


def readable(analyzer, text):
    return [analyzer.surface(term) for term in analyzer.terms(text)]


def test_stop_words_numbers_and_adverbs_go_and_unknown_words_stay():
    text = "In 1984 the geese quickly ate Darwin's renewable perovskites!"
    assert readable(PLAIN, text) == ["goose", "eat", "darwin", "renewable", "perovskite"]


@pytest.mark.parametrize(
    "words",
    [
        "bird Birds BIRDS bird's bird’s",
        "goose geese",
        "wolf wolves",
        "cross crosses",
        "bacterium bacteria bacterial",
        "fungus fungi",
        "degrade degraded degradation",
        "volcano volcanoes volcanic",
        "genetic genetics",
        "genome genomic genomes",
        "colour color colours",
        "palaeontology paleontology",
        "café cafe cafe\u0301",
        "fish ﬁsh fi\u00adsh",
    ],
)
def test_forms_of_a_word_share_a_term(words):
    assert len({PLAIN.term(word) for word in words.split()}) == 1


@pytest.mark.parametrize(
    "words",
    [
        "university universe",
        "organ organic organization organism",
        "animal animation",
        "community communism",
        "news new",
        "physics physical",
        "boxing box",
        "engine engineering",
        "C C++ C#",
    ],
)
def test_unrelated_words_stay_apart(words):
    assert len({PLAIN.term(word) for word in words.split()}) == len(words.split())


@pytest.mark.parametrize(
    ("label", "text"),
    [
        ("bird of prey", "Birds of prey hunt."),
        ("E. coli", "in E. coli cells"),
        ("vitamin A", "a lack of vitamin A"),
        ("The Hague", "in Hague"),
        ("perovskite solar cell", "perovskite solar-cells"),
        ("theory of mind", "theories of mind"),
        ("Arts, Crafts", "arts, crafts"),
        ("oil well", "oil wells"),
        ("Windows 95", "on Windows 95"),
        ("R", "written in R"),
    ],
)
def test_labels_are_found_on_pages(label, text):
    assert INFORMED.term(label) in INFORMED.terms(text)
    assert INFORMED.term(label) in INFORMED.page_terms(page(text)).counts


def test_a_phrase_comes_with_its_words_but_not_its_grammar():
    assert INFORMED.terms("birds of prey") == ["bird", "bird_of_prey", "prey"]
    assert INFORMED.words("theory of mind") == [PLAIN.term("theory"), "mind"]
    assert "solar_cell" not in INFORMED.terms("It is solar. Cells divide.")


def test_words_of_labels_are_never_dropped():
    assert PLAIN.terms("well 95 R") == []
    assert INFORMED.terms("well 95 R") == ["well", "95", "r"]
    assert Analyzer(extra=["quickly"]).terms("quickly") == [PLAIN.term("quickly")]


def test_an_acronym_is_not_the_stop_word():
    assert INFORMED.page_terms(page("It was WAS, and it was IT")).counts == {"WAS": 1, "IT": 1}


def test_only_the_paper_drops_adjectives():
    paper = Analyzer(extra=["renewable"], paper=True)
    assert readable(paper, "huge renewable crispr birds fly") == [
        "renewable", "crispr", "bird", "fly",
    ]  # fmt: skip
    assert "huge" in PLAIN.terms("huge birds")


def test_page_terms_count_the_title_and_lead_from_the_first_paragraph():
    prose = "The owl is a bird that hunts at night, " + "and it sleeps by day, " * 6 + "in a tree."
    terms = PLAIN.page_terms(page(f"Photo – of a nest\nWeight: 2 kg\n{prose}", title="Barn owls"))
    assert terms.language == "en"
    assert terms.title == ("barn", "barn_owl", "owl")
    assert terms.lead[:3] == ("owl", "bird", "hunt")
    assert terms.kind == ("bird",)
    assert (terms.counts["owl"], terms.counts["sleep"], terms.counts["nest"]) == (2, 6, 1)


def test_an_empty_page_and_a_huge_one():
    assert PLAIN.page_terms(page("")).counts == {}
    counts = PLAIN.page_terms(page("owl " * 300_000)).counts
    assert counts == {"owl": module.LONGEST_TEXT // 4}
    assert PLAIN.page_terms(page("x" * 100_000)).counts == {}


def test_terms_and_their_order_do_not_depend_on_earlier_pages(monkeypatch):
    monkeypatch.setattr(module, "_TERMS", 20)
    used, document = Analyzer(), page("Zebras, barn owls and apes eat solar cells")
    for number in range(30):
        used.page_terms(page(f"cell word{number} other{number} apes"))
        counts = used.page_terms(document).counts
        assert list(counts.items()) == list(PLAIN.page_terms(document).counts.items())


PIECES = st.sampled_from(
    [
        *["bird", "Birds", "of", "OF", "prey", "solar", "cell", "E", "coli", "IT", "It", "WAS"],
        *[
            "C",
            "++",
            "#",
            "'s",
            "’s",
            "'",
            "1914",
            "–",
            "é",
            "птицы",
            "鸟类",
            "猛禽",
            "パネル",
            "の",
        ],
        *["internationalization", "internationalisations", "x" * 49, "\ud800", "\0"],
        *[" "] * 12,
        *[".", ". ", ", ", "-", "_", "\n", "(", "—", "。", "\xa0"],
    ]
)


@given(st.lists(PIECES | st.text(max_size=2), max_size=40), st.sampled_from(["en", "ru", "zh"]))
def test_the_fast_count_agrees_with_the_plain_one(pieces, language):
    text = "".join(pieces)
    counts = INFORMED.page_terms(page(text, language)).counts
    assert counts == Counter(INFORMED.terms(text, language))


def test_rarity_follows_general_language():
    words = ["time", "bird", "dinosaur", "perovskite"]
    rarities = [PLAIN.rarity(PLAIN.term(word)) for word in words]
    assert rarities == sorted(set(rarities))
    assert 0.3 <= PLAIN.rarity("the") < 0.31 < rarities[-1] < 11
    assert PLAIN.rarity("solar_cell") > PLAIN.rarity("solar")
