"""A language model names the clusters that grow. Where it fails, they keep their own names."""

from collections.abc import Callable
from time import monotonic

from t2s_project.crawl.endpoint import Endpoint, JudgeError
from t2s_project.store.results import GrownCluster

MOST_NAMES = 30  # that one run asks for
MOST_SECONDS = 60  # of waiting, after which it asks for no more


class ModelNamer:
    """A `Namer`. A `budget` of questions may lower the number of names."""

    def __init__(self, endpoint: Endpoint, budget: int | None, warn: Callable[[str], None]) -> None:
        self._endpoint, self._warn = endpoint, warn
        self._left, self._waited = min(budget or MOST_NAMES, MOST_NAMES), 0.0
        self._is_over = False

    def __call__(self, cluster: GrownCluster, pages: list[tuple[str, str]]) -> str:
        if not self._left or self._waited > MOST_SECONDS:
            self._stop("The judge is slow" if self._left else "The judge has had its questions")
        if self._is_over:
            return ""
        self._left, start = self._left - 1, monotonic()
        try:
            return self._endpoint.name(cluster.path, cluster.key_phrases, pages)
        except JudgeError as error:
            if error.is_answer:
                self._warn(f"The judge gave no name for {cluster.path[-1]!r}: {error}.")
            else:
                self._stop(f"The judge failed: {error}")
            return ""
        finally:
            self._waited += monotonic() - start

    def _stop(self, why: str) -> None:
        if not self._is_over:
            self._warn(f"{why}. The remaining clusters are named without it.")
        self._is_over = True
