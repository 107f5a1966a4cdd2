import msgspec
import pytest

from t2s_project.errors import InputError
from t2s_project.knowledge.concept_space import Article, ConceptSpace
from t2s_project.knowledge.model import Concept, Knowledge, Relation, TaxonomyClass
from t2s_project.scoring.topic.model import Topic
from t2s_project.text.terms import Label
from tests.topic.pages import BIRD, CAR, CAT, TAX, Reader, page, topic_of


def concept(name, *parents, kind="class", to=None):
    relations = (Relation("urn:eats", f"urn:{to}"),) if to else ()
    return Concept(
        f"urn:{name}", kind, (Label(name),), tuple(f"urn:{p}" for p in parents), relations
    )


MADE_UP = Knowledge(
    (
        TaxonomyClass(("Fauna",)),
        TaxonomyClass(("Fauna", "Snarks"), (Label("boojum"), Label("esnarco", "es"))),
        TaxonomyClass(("Flora",)),
        TaxonomyClass(("Flora", "Snarks")),
    ),
    (
        concept("borog"),
        concept("wug", "borog", to="tulg"),
        concept("miniwug", "wug", "nanowug"),
        concept("nanowug", "miniwug"),
        concept("fep", "wug", kind="instance"),
        concept("tulg"),
    ),
)


def senses(query, part=0):
    sources = topic_of(query).alternatives[0][part].sources
    return {source.name: source.weight for source in sources if source.kind == "sense"}


def test_known_phrases_are_one_part_and_grammar_is_none():
    (parts,) = topic_of("the degradation of perovskite solar cells").alternatives
    assert [part.text for part in parts] == ["degradation", "perovskite", "solar cells"]
    assert parts[1].rarity > parts[0].rarity


def test_the_taxonomy_chooses_a_sense():
    assert senses("plants")["plant.n.02"] == 1 > senses("plants")["plant.n.01"]


@pytest.mark.parametrize(
    ("query", "sense"),
    [("bank river", "bank.n.01"), ("crane heron", "crane.n.05"), ("mouse rodent", "mouse.n.01")],
)
def test_the_other_words_choose_a_sense(query, sense):
    assert senses(query)[sense] == 1


def test_an_excluded_word_removes_its_senses():
    assert "python.n.01" in senses("python")
    assert "python.n.01" not in senses("python -snake")


def test_a_quoted_phrase_is_not_widened():
    reader = Reader('"sea bird"')
    assert reader.keeps("Each sea bird was counted.")
    assert not reader.keeps("The albatross is a bird of the sea.")


@pytest.mark.parametrize(
    ("measure", "weights"),
    [
        ("single", {"wug": 1}),
        ("taxonomic", {"wug": 1, "fep": 1, "miniwug": 0.5, "nanowug": 0.25, "borog": 0.5}),
        ("relational", {"wug": 1, "tulg": 0.5}),
        (
            "total",
            {"wug": 1, "fep": 1, "miniwug": 0.5, "nanowug": 0.25, "borog": 0.5, "tulg": 0.5},
        ),
        (None, {"wug": 1, "fep": 1, "miniwug": 1, "nanowug": 1, "tulg": 0.5}),
    ],
)
def test_measures(measure, weights):
    reader = Reader("", MADE_UP, concepts=("urn:wug",), measure=measure)
    (source,) = reader.topic.sources()
    assert source.names | source.cues == {reader.analyzer.term(t): w for t, w in weights.items()}


def test_an_excluded_concept_takes_its_subclasses_with_it():
    reader = Reader("wug", MADE_UP, excluded_concepts=("miniwug",))
    assert reader.keeps("The wug sleeps.")
    assert not reader.keeps("The nanowug is a wug.")


def test_a_class_brings_its_terms_in_each_language():
    assert Reader("", MADE_UP, classes=("fauna/snarks",)).keeps("A boojum was seen.")
    reader = Reader("", MADE_UP, classes=("fauna/snarks",), language="es")
    assert reader.keeps("El esnarco vive en una isla.")
    assert not reader.keeps("El cangrejo vive en una isla.")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"classes": ("Snarks",)}, "ambiguous: Fauna/Snarks, Flora/Snarks"),
        ({"classes": ("Florra",)}, "Close to it: Flora"),
        ({"concepts": ("urn:none",)}, "no concept 'urn:none'"),
        ({"threshold": 2.0}, "between 0 and 1"),
        ({}, "no word to look for"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        topic_of("", MADE_UP, **options)


def test_examples_tell_two_meanings_apart():
    other_cat = "A jaguar with spotted fur waited for its prey in the rainforest."
    other_car = "Our dealer fitted the Jaguar with a gearbox and a bigger engine."
    assert Reader("jaguar").keeps(other_car)
    for examples in ({"like": [page(CAT)], "unlike": [page(CAR)]}, {"unlike": [page(CAR)]}):
        reader = Reader("jaguar", **examples)
        assert (reader.keeps(other_cat), reader.keeps(other_car)) == (True, False)


def test_examples_can_stand_for_the_query():
    reader = Reader("", like=[page(BIRD)])
    assert reader.keeps("Seabirds raise a chick in ocean colonies.")
    assert not reader.keeps(TAX)


def test_an_empty_example_is_refused():
    with pytest.raises(InputError, match="has no text"):
        topic_of("birds", like=[page("")])


def test_a_wikipedia_category_is_a_topic():
    space = ConceptSpace("Snarks", (Article("Frumious bandersnatch", 0, ("Jubjub",)),))
    reader = Reader("", space=space)
    assert reader.keeps("The frumious bandersnatch, or jubjub, is rare.")
    assert not reader.keeps(TAX)


def test_unticking_leaves_the_topic_as_it_was():
    topic = topic_of("crane")
    term = Reader(topic).analyzer.term("derrick")
    pruned = topic.without(["crane.n.05"], [term])
    assert not Reader(pruned).keeps("The whooper flew. A derrick stood there.")
    assert Reader(topic).keeps("The whooper flew. A derrick stood there.")
    assert msgspec.msgpack.decode(msgspec.msgpack.encode(pruned), type=Topic) == pruned


def test_a_liked_page_chooses_the_sense():
    liked = page("Mercury is the planet nearest the Sun, and the smallest planet.")
    (part,) = topic_of("mercury", like=[liked]).alternatives[0]
    weights = {source.name: source.weight for source in part.sources}
    assert weights["mercury.n.03"] > 2 * weights["mercury.n.01"]
    assert senses("mercury")["mercury.n.01"] == 1


@pytest.mark.parametrize(
    ("query", "sense"),
    [("gene regulation", "regulation.n.04"), ("bacteria culture", "culture.n.04")],
)
def test_a_sense_from_a_sister_field_wins(query, sense):
    senses = [s for s in topic_of(query).alternatives[0][1].sources if s.kind == "sense"]
    assert max(senses, key=lambda source: source.weight).name == sense
