import threading

import pytest

from t2s_project.service.data_folder import BackgroundCache
from tests.support.processes import until


def test_a_result_is_made_once_for_each_version():
    result = BackgroundCache()
    assert result.get(1, lambda: "one", 60) == ("one", True)
    assert result.get(1, lambda: "again", 60) == ("one", True)
    assert result.get(2, lambda: "two", 60) == ("two", True)
    assert result.get(2, lambda: "newer", 60, max_age=0) == ("newer", True)


def test_a_slow_result_is_served_while_the_next_is_made():
    result, done = BackgroundCache(), threading.Event()
    result.get(1, lambda: "one", 60)
    assert result.get(2, lambda: done.wait() and "two", 0.1) == ("one", False)
    done.set()
    until(lambda: result.get(2, lambda: "two", 0) == ("two", True))


def test_work_that_was_under_way_is_not_taken_for_a_later_version():
    result, done = BackgroundCache(), threading.Event()
    assert result.get(1, lambda: done.wait() and "one", 0) == (None, False)
    threading.Timer(0.05, done.set).start()
    assert result.get(2, lambda: "two", 60) == ("two", True)


def test_a_failure_is_raised_once_and_then_tried_again():
    result = BackgroundCache()
    with pytest.raises(ZeroDivisionError):
        result.get(1, lambda: 1 / 0, 60)
    assert result.get(1, lambda: "one", 60) == ("one", True)
