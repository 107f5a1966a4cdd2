import re
import shutil
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import pytest

import t2s_project
from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.text.frequencies import ENGLISH_STOP_WORDS
from t2s_project.text.lexicon import BROADER, load_lexicon
from t2s_project.text.stemming import stemming_for


@pytest.fixture(scope="module")
def lexicon():
    return load_lexicon()


def names(lexicon, senses):
    return {lexicon.name(sense) for sense in senses}


def test_it_holds_all_of_wordnet_with_its_licence(lexicon):
    assert len(lexicon) == 117_659
    notice = files("t2s_project.text").joinpath("data", "WORDNET-LICENSE.txt").read_text()
    assert "WordNet 3.0 Copyright 2006 by Princeton University" in notice


def test_senses_come_in_rank_order_with_counts(lexicon):
    first, second, *_ = readings = lexicon.senses("Birds")
    assert (lexicon.name(first.sense), first.rank, first.uses) == ("bird.n.01", 1, 29)
    assert (second.rank, second.uses) == (2, 1)
    assert sum(reading.share for reading in readings) == pytest.approx(1)
    assert [lexicon.name(reading.sense) for reading in lexicon.senses("bird", "v")] == ["bird.v.01"]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("geese", "goose.n.01"),
        ("birds of prey", "bird_of_prey.n.01"),
        ("solar_cells", "solar_cell.n.01"),
        ("x-rays", "x_ray.n.01"),
    ],
)
def test_inflected_words_and_phrases_are_found(lexicon, text, name):
    assert lexicon.name(lexicon.senses(text)[0].sense) == name


@pytest.mark.parametrize("text", ["", " ", "-", "perovskite"])
def test_unknown_words_have_no_senses(lexicon, text):
    assert (lexicon.senses(text), lexicon.surface(text)) == ([], None)


def test_names_lead_back_to_their_senses(lexicon):
    assert all(lexicon.sense(lexicon.name(sense)) == sense for sense in range(0, len(lexicon), 7))
    for wrong in ("bird", "bird.n.00", "bird.n.99", "bird.x.01", "brid.n.01", "", "bird.n.x"):
        assert lexicon.sense(wrong) is None


@pytest.mark.parametrize(
    ("source", "relation", "target"),
    [
        ("bird.n.01", "hypernym", "vertebrate.n.01"),
        ("bird.n.01", "hyponym", "bird_of_prey.n.01"),
        ("bird.n.01", "meronym", "wing.n.01"),
        ("wing.n.01", "holonym", "bird.n.01"),
        ("einstein.n.01", "instance_of", "physicist.n.01"),
        ("physicist.n.01", "instance", "einstein.n.01"),
        ("astronomy.n.01", "topic_member", "right_ascension.n.01"),
        ("right_ascension.n.01", "topic", "astronomy.n.01"),
        ("astronomy.n.01", "derivation", "astronomer.n.01"),
        ("solar.a.01", "pertainym", "sun.n.01"),
        ("sun.n.01", "pertaining", "solar.a.01"),
        ("large.a.01", "similar", "huge.a.01"),
    ],
)
def test_pointers(lexicon, source, relation, target):
    assert target in names(lexicon, lexicon.related(lexicon.sense(source), relation))


def test_closure_gives_distances(lexicon):
    bird, albatross = lexicon.sense("bird.n.01"), lexicon.sense("albatross.n.02")
    below = lexicon.closure([bird])
    assert (len(below), below[bird], below[albatross]) == (872, 0, 4)
    assert lexicon.closure([albatross], BROADER)[bird] == 4
    assert set(lexicon.closure([bird], max_depth=1)) == {bird, *lexicon.related(bird, "hyponym")}


def test_facts_about_senses_and_words(lexicon):
    einstein, bird = lexicon.sense("einstein.n.01"), lexicon.sense("bird.n.01")
    assert (lexicon.category(einstein), lexicon.category(bird)) == ("noun.person", "noun.animal")
    assert lexicon.is_proper(einstein) and lexicon.is_instance(einstein)
    assert not lexicon.is_proper(bird) and not lexicon.is_instance(bird)
    parts = [lexicon.parts_of_speech(word) for word in ("birds", "solar", "quickly", "crispr")]
    assert parts == ["nv", "a", "r", ""]


def test_shares_by_term_agree_both_ways(lexicon):
    crane = lexicon.sense("crane.n.05")
    ((term, rank, share),) = lexicon.terms(crane)
    (reading,) = [reading for reading in lexicon.senses(term) if reading.sense == crane]
    assert (rank, share) == (5, pytest.approx(reading.share, abs=1 / 255))


def test_precomputed_terms_are_those_that_pages_give(lexicon):
    analyzer = Analyzer()
    for term in lexicon.all_terms[1::11]:
        text = lexicon.surface(term)
        assert analyzer.term(text) == term
        is_broken = re.search(r"\w{3}\.", text)  # the stop in "Mrs. Henry Wood" ends a phrase
        assert "_" not in term or is_broken or term in analyzer.terms(text), text


def test_every_plural_has_the_term_of_its_noun(lexicon):
    """The lexicon lists only those that Snowball gets wrong, so a new Snowball may break this."""
    term = stemming_for("en").ascii_stem
    for word in filter(str.isalpha, lexicon.tables.words.split("\n")[::7]):
        readings, plural = lexicon.senses(word), word + "s"
        is_only_reading = {r.sense for r in lexicon.senses(plural)} <= {r.sense for r in readings}
        is_noun = any(r.part == "n" and word in lexicon.lemmas(r.sense) for r in readings)
        if is_noun and is_only_reading and len(word) > 3 and word[-1] not in "sc":
            assert term(plural) == term(word) or {word, plural} & ENGLISH_STOP_WORDS


def test_it_works_from_a_zip_without_slow_imports(tmp_path):
    package = Path(t2s_project.__file__).parent
    archive = shutil.make_archive(tmp_path / "egg", "zip", package.parent, package.name)
    script = f"""
import sys
sys.path.insert(0, {archive!r})
from t2s_project.knowledge import analyzer
print("egg.zip" in analyzer.__file__, *analyzer.Analyzer().terms("wolves perovskites"))
print("scipy" in sys.modules, "nltk" in sys.modules)
"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, cwd=tmp_path
    )
    assert done.stdout.splitlines() == ["True wolf perovskit", "False False"], done.stderr
