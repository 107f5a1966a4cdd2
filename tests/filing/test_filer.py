import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import astuple

from t2s_project.knowledge.model import Concept, Knowledge, Relation, TaxonomyClass
from t2s_project.scoring.filing.features import gist
from t2s_project.scoring.filing.tables import TableBuilder
from t2s_project.text.terms import Label, PageTerms

ALBATROSS = "The albatross is a large seabird that nests on remote islands."


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (ALBATROSS, "Birds"),
        ("Preheat the oven, mix flour, sugar and butter, and bake the cake.", "Baking"),
        ("The telescope showed a spiral galaxy and a distant quasar.", "Astronomy"),
        ("The striker scored twice and the goalkeeper saved a penalty kick.", "Sports"),
        ("Hello there, thanks for coming.", "Unsorted"),
        ("", "Unsorted"),
    ],
)
def test_one_sentence_under_the_shipped_taxonomy(shipped, text, name):
    assert name in shipped.place(text).path


def test_concepts_come_with_their_iris(shipped):
    best = shipped.place(ALBATROSS).concepts[0]
    assert (best.iri, best.label) == ("urn:t2s:general:Seabird", "seabird")


def test_a_query_is_filed_like_a_page(shipped):
    assert shipped.filer.place_query("birds of prey").path[-1] == "Birds"
    assert shipped.filer.place_query("zxqv").path == ("Unsorted",)


def test_an_explanation_gives_the_terms_and_the_same_scores(shipped):
    terms, placement = shipped.terms(ALBATROSS), shipped.place(ALBATROSS)
    why = shipped.filer.explain(terms, shipped.filer.match(terms), placement)
    assert tuple(level.name for level in why.levels) == placement.path
    assert why.levels[-1].scores == placement.scores
    assert why.levels[-1].terms[0].name == "seabird"
    assert sum(term.score for term in why.levels[-1].terms) == pytest.approx(1)
    assert why.levels[-1].membership > 0.5


@given(st.lists(st.sampled_from([*ALBATROSS.split(), "gene", "tax", "鸟", "птица", "0"])))
def test_scores_run_from_0_to_1(shipped, words):
    placement = shipped.place(" ".join(words))
    assert all(0 <= score <= 1 for score in astuple(placement.scores))
    assert (placement.scores.t2s == 0) == (placement.path == ("Unsorted",))


def test_bare_names_know_their_kinds_and_borrow_terms(desk, names):
    bare = desk(names("Nature/Birds", "Nature/Trees", "Cryptography"))
    assert bare.cluster("A heron stood beside two puffins.") == "Nature/Birds"
    assert bare.cluster("Oaks and birches grow here.") == "Nature/Trees"
    assert bare.cluster("The ciphertext was decrypted with a private key.") == "Cryptography"


def test_it_stops_where_the_evidence_does(desk, names):
    bare = desk(names("Music/Jazz", "Music/Opera", "Chess"))
    assert bare.cluster("Music, music and more music.") == "Music"
    assert bare.cluster("Jazz music: bebop and ragtime.") == "Music/Jazz"


def test_a_leaf_lifts_twenty_silent_ancestors(desk, names):
    path = "/".join([*(f"Zq{letter}" for letter in "abcdefghijklmnopqrst"), "Volcanoes"])
    assert desk(names(path, "Chess")).cluster("The volcano erupted.") == path


def test_a_plural_takes_its_members(desk, names):
    bare = desk(names("Chemistry", "Chemists"))
    work = "worked on chemistry, acids, salts and oxidation."
    assert bare.cluster(f"Ada Voss was a Danish chemist who {work}") == "Chemists"
    assert bare.cluster(f"This laboratory {work}") == "Chemistry"


def test_every_part_of_a_name_should_hold(desk, names):
    bare = desk(names("Zorbing Helmet", "Zorbing"))
    assert bare.cluster("Zorbing is fun.") == "Zorbing"
    assert bare.cluster("Helmets for zorbing: which helmet fits?") == "Zorbing Helmet"


@pytest.mark.parametrize(
    ("language", "classes", "text"),
    [
        ("es", ("Naturaleza/Aves", "Deportes"), "Un ave rapaz caza otras aves en la montaña."),
        ("de", ("Natur/Vulkane", "Sport"), "Der Vulkan brach im Winter aus."),
        ("ru", ("Природа/Птицы", "Спорт"), "Эта птица живёт в лесу. Мы кормим птиц зимой."),
        ("zh", ("自然/鸟类", "体育"), "鸟类每年秋天向南方迁徙。"),
        ("el", ("Φύση/Ηφαίστεια", "Μουσική"), "Τα ηφαίστεια της Ελλάδας είναι ενεργά."),
    ],
)
def test_bare_names_in_other_languages(desk, names, language, classes, text):
    assert desk(names(*classes)).cluster(text, language=language) == classes[0]


def test_labels_are_in_the_pages_language(desk, names):
    eagle = Concept("x:eagle", "class", (Label("eagle", "en"), Label("águila", "es")), ("x:bird",))
    bird = Concept("x:bird", "class", (Label("bird", "en"), Label("ave", "es")))
    spanish = desk(names("Birds", "Chess", concepts=[bird, eagle]))
    placement = spanish.place("Las águilas cazan de día.", language="es")
    assert placement.path == ("Birds",)
    assert [(c.iri, c.label) for c in placement.concepts] == [("x:eagle", "águila")]


def test_a_relation_counts_for_a_domain_from_inside_and_against_it_when_it_leaves(desk):
    def semantic(*targets):
        relations = tuple(Relation("p", target) for target in targets)
        concepts = (
            Concept("top", "class", (Label("zorb"),), ("a",)),  # a cycle
            Concept("a", "class", (Label("alfx"),), ("top",), relations),
            Concept("b", "class", (Label("betx"),), ("top",)),
            Concept("out", "class", (Label("gamx"),)),
        )
        knowledge = Knowledge((TaxonomyClass(("Zorb",), iri="top"),), concepts)
        return desk(knowledge).place("alfx betx gamx").scores.semantic

    assert semantic("b") > semantic() > semantic("out") > 0


@pytest.mark.parametrize("strategy", ["t2s", "paper"])
@pytest.mark.parametrize("paths", [(), ("???",), ("the", "General")])
def test_a_taxonomy_without_words_files_nothing(desk, names, strategy, paths):
    assert desk(names(*paths), strategy).cluster("Birds sing.") == "Unsorted"


def test_the_gist_of_a_list_is_not_empty_and_owes_nothing_to_order():
    counts = {f"w{n}": 1 for n in range(5000)}
    kept = gist(PageTerms.of("en", counts)).counts
    assert 100 <= len(kept) <= 200
    assert kept == gist(PageTerms.of("en", dict(reversed(counts.items())))).counts


def test_a_class_means_what_its_path_says(desk, names):
    bare = desk(names("Law/Copyright/Royalties", "History/Monarchy"))
    king = "Harold was a king. The queen and the prince attended his coronation."
    assert bare.cluster(king).startswith("History")
    assert bare.cluster("The publisher pays the author royalties.") == "Law/Copyright/Royalties"


def test_a_word_means_what_the_page_says(shipped):
    text = (
        "The logging module defines functions and classes for event logging in applications. "
        "Loggers pass log records to handlers, and a formatter turns each into a string. Call the "
        "debug method to log a message with the exception's traceback to a file or a socket. "
        "The API lets a program set a level for each object, pass keyword arguments and variables, "
        "subclass a filter, and read the configuration from a script when a thread starts."
    )
    assert shipped.place(text, "logging").path[0] == "Computers"
    forest = "Logging companies fell pines with chainsaws and haul the logs to the sawmill."
    assert shipped.place(forest, "logging").path[-1] == "Forestry"


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("de", "Der Adler ist ein Greifvogel. Die Küken schlüpfen im Nest aus den Eiern."),
        ("es", "El águila tiene plumas y pico, y pone sus huevos en el nido."),
        ("ru", "Орёл — хищная птица с крыльями и клювом, которая вьёт гнездо."),
    ],
)
def test_a_page_needs_no_word_in_the_taxonomys_language(desk, names, language, text):
    bare = desk(names("Birds", "Chess", "Databases"))
    assert bare.cluster(text, language=language) == "Birds"
    terms = bare.terms(text, language=language)
    why = bare.filer.explain(terms, bare.filer.match(terms), bare.place(text, language=language))
    assert why.levels[0].meaning > 0.2
    assert why.levels[0].terms


@pytest.mark.parametrize("damage", [None, lambda old: b"", lambda old: old[:-9] + b"x" + old[-8:]])
def test_cached_tables_file_alike_and_damaged_ones_are_built_again(
    desk, names, tmp_path, monkeypatch, damage
):
    monkeypatch.setenv("T2S_CACHE_DIR", str(tmp_path))
    knowledge = names("Seabirds", "Breath Spray", "Science")
    built = desk(knowledge).place(ALBATROSS)
    (path,) = (tmp_path / "filing").iterdir()
    if damage:
        path.write_bytes(damage(path.read_bytes()))
    else:
        monkeypatch.delattr(TableBuilder, "build")
    assert desk(knowledge).place(ALBATROSS) == built and built.path == ("Seabirds",)
