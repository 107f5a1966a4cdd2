from pathlib import Path

import pytest

from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.query.sentence import read_query

LINES = Path(__file__).with_name("lists.txt").read_text().splitlines()


@pytest.mark.parametrize(("typed", "meant"), [line.split(" = ") for line in LINES if " = " in line])
def test_lists(typed, meant):
    assert str(read_query(typed, Analyzer())) == meant
