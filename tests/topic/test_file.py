import json

import pytest

from t2s_project.cli.main import main
from t2s_project.errors import InputError
from t2s_project.knowledge.concept_space import Article, ConceptSpace
from t2s_project.scoring.topic.file import format_topic, read_topic
from t2s_project.scoring.topic.match import Matcher
from tests.topic.pages import BIRD, CAR, CAT, Reader, page, shipped, topic_of


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "topic.toml").write_text(text, encoding="utf-8")
        return read_topic(tmp_path / "topic.toml", shipped())

    return read


def weights(topic):
    return Matcher(topic, Reader(topic).analyzer).terms


@pytest.mark.parametrize(
    "make",
    [
        lambda: topic_of('owls or "red kite" nests -toy', threshold=0.7, adapt="rsi"),
        lambda: topic_of("птицы", language="ru"),
        lambda: topic_of("jaguar", like=[page(CAT)], unlike=[page(CAR)]),
        lambda: topic_of("", like=[page(CAT)]),
        lambda: topic_of("", classes=("Birds",)),
        lambda: topic_of("", space=ConceptSpace("Snarks", (Article('The "Boojum"'),))),
        lambda: topic_of("birds").without(["bird.n.02"], ["owl", "hoatzin"]),
    ],
)
def test_a_saved_topic_is_read_back(make, read):
    topic = make()
    again = read(format_topic(topic, shipped()))
    assert (again.spec, again.examples) == (topic.spec, topic.examples)
    assert set(again.phrases) >= set(topic.phrases)
    assert weights(again) == pytest.approx(weights(topic), abs=0.01)


def test_deleting_and_adding_lines(read):
    lines = format_topic(topic_of("crane"), shipped()).splitlines()
    kept = [line for line in lines if not line.startswith(('"crane.n.04"', "whooper"))]
    kept.insert(kept.index('[parts."crane".terms]') + 1, '"sarus dance" = 1')
    edited = read("\n".join(kept))
    for topic in (edited, read(format_topic(edited, shipped()))):
        verdicts = map(Reader(topic).keeps, ["derrick", "whooper", "sarus dance", "whooping crane"])
        assert list(verdicts) == [False, False, True, True]


def test_a_file_written_from_nothing(read):
    topic = read('[topic]\nquery = "zorblax"\n[parts.zorblax.senses]\n"bird.n.01" = 1')
    assert Reader(topic).keeps(BIRD)
    topic = read('[topic]\nquery = "birds"\n[parts.birds.terms]\nhoatzin = 1')
    assert Reader(topic).keeps(BIRD)


@pytest.mark.parametrize(
    ("query", "part", "parts"),
    [("HIV/AIDS", "HIV/AIDS", ["HIV/AIDS"]), ("rats not mice", "mice", ["rats", "mice"])],
)
def test_a_file_of_the_first_release_keeps_its_reading(query, part, parts, read):
    topic = read(f'listed = 25\n[topic]\nquery = "{query}"\n[parts."{part}".terms]')
    for each in (topic, read(format_topic(topic, shipped()))):
        assert [part.text for part in each.parts()] == parts


def test_a_file_whose_words_are_now_grouped_otherwise_still_opens(read, caplog):
    topic = read(
        '[topic]\nquery = "oil and gas pipelines"\n[parts.oil.terms]\nbarrel = 1\n'
        "[parts.pipelines.terms]\nvalve = 1\n"
    )
    assert "'oil' is no part of the query" in caplog.text
    assert "valve" in topic.phrases


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[topic", "topic.toml: Expected"),
        ("listed = 1", "missing required field `topic`"),
        ('[topic]\nquery = "a"\ncolour = 1', "no option 'colour'"),
        ('[topic]\nquery = "owl"\n[parts.hawk.terms]', "no part 'hawk'"),
        ('[topic]\nquery = "owl"\n[parts.owl.terms]\nhoot = 7', "<= 1"),
        ('[topic]\nquery = "owl"\n[parts.owl.senses]\n"owl.n.99" = 1', "no sense 'owl.n.99'"),
        ("a = " + "[" * 5000, "topic.toml"),
    ],
    ids=range(7),
)
def test_a_wrong_file_is_named_with_its_fault(text, message, read):
    with pytest.raises(InputError, match=message):
        read(text)


def test_the_command_shows_saves_and_reads(tmp_path, capsys):
    file = str(tmp_path / "owls.toml")
    assert main(["topic", "owls", "--save", file]) == 0
    assert "owl.n.01" in capsys.readouterr().out
    assert main(["topic", "--topic", file, "--json"]) == 0
    ((part,),) = json.loads(capsys.readouterr().out)["alternatives"]
    assert "barn owl" in [term["text"] for term in part["terms"]]


def test_the_command_needs_a_topic(capsys):
    assert main(["topic"]) == 2
    assert "query" in capsys.readouterr().err


def test_the_command_takes_example_files(tmp_path, capsys):
    (tmp_path / "cat.txt").write_text(CAT)
    assert main(["topic", "--like", str(tmp_path / "cat.txt"), "--json"]) == 0
    shown = json.loads(capsys.readouterr().out)
    assert shown["examples"] == {"like": 1, "unlike": 0}
    assert "capybara" in [term["text"] for term in shown["alternatives"][0][0]["terms"]]
