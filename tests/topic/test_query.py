import pytest
from hypothesis import given
from hypothesis import strategies as st

from t2s_project.errors import InputError
from t2s_project.scoring.topic.query import Word, parse_query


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
    assert query.excluded == excluded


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
    texts = [word.text for words in query.alternatives for word in words] + list(query.excluded)
    assert all(any(map(str.isalnum, text)) for text in texts)
