import pytest
from hypothesis import given
from hypothesis import strategies as st

from t2s_project.text.phrases import ExactPhrase


@pytest.mark.parametrize(
    ("phrase", "text", "is_in"),
    [
        ("sea ice", "Thin SEA\xa0ICE.", True),
        ("sea ice", "the sea-ice edge", True),
        ("sea ice", "ice on the sea", False),
        ("sea ice", "At sea, ice forms", False),
        ("sea ice", "sea\nice", False),
        ("sea ice", "undersea ice", False),
        ("sea ice", "sea icebergs", False),
        ("red kite", "Red kites", True),
        ("energía solar", "ENERGIA SOLAR", True),
        ("St. John's wort", "St John’s wort", True),
        ("St. John", "St. John", True),
        ("asyncio.run", "call asyncio.run()", True),
        ("鸟类 迁徙", "许多鸟类迁徙。", True),
        ("鸟类迁徙", "鸟类每年迁徙", False),
    ],
)
def test_a_phrase_is_its_words_in_a_row(phrase, text, is_in):
    assert ExactPhrase(phrase).is_in(text) == is_in


@given(st.text(min_size=1))
def test_any_text_is_a_phrase_of_itself(text):
    assert ExactPhrase(text).is_in(f"Before. {' '.join(text.split())} after")
