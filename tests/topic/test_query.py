import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from t2s_project.errors import InputError
from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.query.sentence import read_query
from t2s_project.query.syntax import Word, parse_query
from t2s_project.scoring.topic.summary import reading, search_query
from tests.topic.pages import topic_of


@pytest.mark.parametrize(
    ("text", "language", "alternatives", "excluded"),
    [
        ("owls and hawks, kites or rooks", "en", [["owls"], ["hawks"], ["kites"], ["rooks"]], ()),
        ("solar cell degradation", "en", [["solar", "cell", "degradation"]], ()),
        ('"rock and roll" -disco -"new wave"', "en", [["rock and roll"]], ("disco", "new wave")),
        ("x-ray - tubes", "en", [["x-ray", "tubes"]], ()),
        ('“red kite” "never closed', "en", [["red kite", "never closed"]], ()),
        ("aves y peces", "es", [["aves"], ["peces"]], ()),
        ("vitamina E", "es", [["vitamina", "E"]], ()),
        ("鸟类和鱼类", "zh", [["鸟类"], ["鱼类"]], ()),
        (" , and ?? ", "en", [], ()),
    ],
)
def test_syntax(text, language, alternatives, excluded):
    query = parse_query(text, language)
    assert [[word.text for word in words] for words in query.alternatives] == alternatives
    assert tuple(word.text for word in query.excluded) == excluded


@pytest.mark.parametrize("text", ["x" * 1001, "ab " * 65])
def test_limits(text):
    with pytest.raises(InputError, match="The query"):
        parse_query(text)


words = st.builds(Word, st.from_regex(r"[b-n]{2,6}", fullmatch=True), st.booleans())


@given(st.lists(st.lists(words, min_size=1, max_size=4).map(tuple), max_size=4, unique=True))
def test_a_written_query_is_read_back(rows):
    text = ", ".join(" ".join(f'"{w.text}"' if w.quoted else w.text for w in row) for row in rows)
    assert parse_query(text).alternatives == tuple(rows)


@given(st.text(alphabet='ab -",«»\n鸟', max_size=30))
def test_every_word_of_any_text_has_content(text):
    query = parse_query(text)
    texts = [word.text for words in (*query.alternatives, query.excluded) for word in words]
    assert all(any(map(str.isalnum, text)) for text in texts)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("I want articles about volcanoes", "volcanoes"),
        ("Please find me some good pages on how to grow tomatoes, thanks", "grow tomatoes"),
        ("what are black holes?", "black holes"),
        ("information retrieval", "information retrieval"),
        ("find search engines", "search engines"),
        ("mammals but not whales", "mammals -whales"),
        ("mammals that are not whales", "mammals -whales"),
        ("not whales but mammals", "mammals -whales"),
        ("metals, except gold or silver", "metals -gold -silver"),
        ("cars without electric motors", 'cars -"electric motors"'),
        ("sharks (nothing about movies)", "sharks -movies"),
        ("printer not working", "printer not working"),
        ("Doctors Without Borders", "Doctors Without Borders"),
        ('"life without parole"', '"life without parole"'),
        ("not for profit", "not for profit"),
        ("black and white photography", "black and white photography"),
        ("kings and queens of England", "kings of England, queens of England"),
        ("rivers in south korea or japan", "rivers in south korea, rivers in japan"),
        ("Mozart and Beethoven symphonies", "Mozart symphonies, Beethoven symphonies"),
        ("solar and wind power", "solar power, wind power"),
        ("owls and birds of prey", "owls, birds of prey"),
        ("red wine and cheese", "red wine, cheese"),
        ("HIV/AIDS in Africa", "HIV in Africa, AIDS in Africa"),
        ("TCP/IP", "TCP/IP"),
        ("VOLCANOES AND NASA", "volcanoes, NASA"),
        ("us history", "US history"),
        ("U.S. history", "US history"),
        ("Java, the island", "Java the island"),
        ("de: Ich suche Artikel über Vögel, aber keine Eulen", "Vögel -Eulen"),
        ("es: quiero información sobre volcanes sin lava", "volcanes -lava"),
        ("fr: je cherche des articles sur les oiseaux sauf les hiboux", "oiseaux -hiboux"),
    ],
)
def test_sentences(typed, meant):
    language, _, text = typed.rpartition(": ")
    assert str(read_query(text, Analyzer(language=language or "en"))) == meant


SENTENCE = (
    'I want pages about not but and , ; the of owls cats a/b cats/owls "x y" -z ( ? US'.split()
)


@given(st.lists(st.sampled_from(SENTENCE), max_size=12))
def test_any_sentence_is_read_without_inventing_a_word(words):
    query = read_query(" ".join(words), Analyzer())
    read = [word.text for row in (*query.alternatives, query.excluded) for word in row]
    assert set(re.findall(r"\w+", " ".join(read))) <= set(re.findall(r"\w+", " ".join(words)))
    assert all(query.alternatives) and all(read)


@pytest.mark.parametrize(
    ("query", "language", "line"),
    [
        ("pages on rivers in Europe", "en", "Topic: rivers + Europe. Language: English (en)."),
        ("WW2 ships except submarines", "en", "Topic: WW2 (world war 2) + ships, NOT submarines."),
        ("ML in medicine", "en", "Topic: ML (machine learning) + medicine."),
        ("the planet Mercury", "en", "Topic: planet + Mercury (inferior planet)."),
        ("volcanos and earthqakes", "en", "Did you mean 'earthquakes'?"),
        ("Sicherheitslücken", "de", "OR sicherheit + lucken. Language: German (de)."),
    ],
)
def test_the_reading_line(query, language, line):
    assert line in reading(topic_of(query, language=language))


@pytest.mark.parametrize("query", ["asyncio", "kubernetes", "PostgreSQL", "numpy", "perovskites"])
def test_jargon_is_no_misspelling(query):
    assert "Did you mean" not in reading(topic_of(query))


@pytest.mark.parametrize(
    ("typed", "asked"),
    [("I want pages about owls, not toys", "owls -toys"), ("owls and hawks -toy",) * 2],
)
def test_engines_get_the_subject_without_the_filler(typed, asked):
    assert search_query(topic_of(typed)) == asked
