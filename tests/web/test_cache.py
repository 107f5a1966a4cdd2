import threading

import pytest

from t2s_project.service import cache
from t2s_project.service.cache import Cache
from tests.support.processes import until


def test_a_cheap_result_is_always_current():
    results = Cache(2)
    assert results.get("a", 1, lambda: "one") == ("one", True)
    assert results.get("a", 1, lambda: "again") == ("one", True)
    assert results.get("a", 2, lambda: "two") == ("two", True)


def test_a_costly_result_is_served_while_the_next_is_made(monkeypatch):
    results, done = Cache(2), threading.Event()
    results.get("a", 1, lambda: "one")
    monkeypatch.setattr(cache, "CHEAP_SECONDS", 0)
    assert results.get("a", 2, lambda: done.wait() and "two") == ("one", False)
    done.set()
    until(lambda: results.get("a", 2, lambda: "two") == ("two", True))


def test_a_failure_is_raised_once_and_then_tried_again():
    results = Cache(2)
    with pytest.raises(ZeroDivisionError):
        results.get("a", 1, lambda: 1 / 0)
    assert results.get("a", 1, lambda: "one") == ("one", True)
