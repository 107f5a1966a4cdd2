import pytest

from t2s_project.knowledge.load import load_knowledge
from t2s_project.knowledge.model import Concept, Knowledge
from t2s_project.metadata.suggest import PageFacts, suggest_from
from t2s_project.text.terms import Label

JAZZ = "The band played jazz on stage, and the singer recorded an album with a famous trumpeter."
SKY = "The telescope shows a galaxy, a nebula and the planets of the night sky."
CODE = "The compiler turns the source code of a program into bytecode for the interpreter."


@pytest.fixture(scope="module")
def shipped():
    return load_knowledge()


def suggested(knowledge, *texts, title=""):
    pages = [PageFacts(f"http://site.test/{n}", title, text) for n, text in enumerate(texts)]
    return [found.claim.sentence() for found in suggest_from(pages, knowledge)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"{JAZZ} He toured with stars such as Miles Davis.", []),
        (f"{SKY} It has stars such as Vega.", ["Vega is an instance of star (celestial body)"]),
        (
            f"{CODE} There are languages such as Kotlin.",
            ["Kotlin is an instance of programming language (programming)"],
        ),
        (f"{CODE} It loads libraries such as NumPy.", []),
        (
            f"{JAZZ} They admired composers such as John Adams.",
            ["John Adams is an instance of composer (music)"],
        ),
        (
            f"{JAZZ} They admired musicians such as Nas.",
            ["Nas is an instance of musician (music)"],
        ),
        (
            "Cliffs are home to nesting seabirds such as Arctic Terns.",
            ["Arctic Tern is a kind of seabird (bird)"],
        ),
    ],
)
def test_the_sense_of_the_class_and_the_kind_of_the_name(shipped, text, expected):
    assert suggested(shipped, text) == expected


def test_of_two_classes_with_one_label_the_page_chooses():
    def concept(iri, label, *parents):
        return Concept(iri, "class", (Label(label),), parents)

    concepts = [concept("x:body", "celestial body"), concept("x:a", "star", "x:body")]
    concepts += [concept("x:performer", "performer"), concept("x:b", "star", "x:performer")]
    found = suggested(Knowledge((), tuple(concepts)), f"{JAZZ} He met stars such as Dizzy Trumpet.")
    assert found == ["Dizzy Trumpet is an instance of star (performer)"]


def test_names_are_not_cut_as_plurals():
    knowledge = Knowledge((), (Concept("x:module", "class", (Label("module"),)),))
    found = suggested(knowledge, "Import modules such as sys, itertools and functools.")
    assert {sentence.split()[0] for sentence in found} == {"sys", "itertools", "functools"}


def test_a_word_that_is_only_used_gets_no_class(shipped):
    text = f"{CODE} In step {{0}} the constructor gets msg. Then constructor {{0}} prints the msg."
    assert suggested(shipped, *map(text.format, range(8))) == []


def test_a_term_that_a_page_defines_and_many_use(shipped):
    text = "In step {0} we call the coroutine again. Step {0} then waits for the coroutine here."
    texts = [*map(text.format, range(5)), "A coroutine is a function that can pause and go on."]
    assert suggested(shipped, *texts) == ["coroutine is a new concept"]


def test_the_best_supported_comes_first_and_what_is_off_the_subject_is_left_out(shipped):
    texts = [
        "Nests hold the eggs and chicks of owls. There are birds such as rooks and wrens.",
        "Flocks fly south to breed. We saw many birds such as wrens.",
        "Feathers cover each wing. The warden pays in currencies such as Zorkmid.",
    ]
    assert [sentence.split()[0] for sentence in suggested(shipped, *texts)] == ["wren", "rook"]
