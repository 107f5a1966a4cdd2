"""What answers about some pages say of all pages: a Bayesian logistic regression on their errors.

A page's log-odds are moved by a constant, by a multiple of themselves, and by weights on its terms
and its folders. The weights lie in the span of the answered pages, so only those are solved for.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache, cached_property

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from t2s_project.page.urls import folders_of
from t2s_project.scoring.arrays import Floats
from t2s_project.scoring.logistic import sigmoid, sigmoids
from t2s_project.scoring.topic.sketch import UNIT, Sketch, dot
from t2s_project.text.terms import term_keys

# The spreads of the weights' priors, in log-odds.
BIAS, SLOPE, TERMS, FOLDERS = 1.5, 0.3, 4.0, 1.5
ONE_SIDED_TERMS = 6.0
MOST_ODDS = 7.0  # no page is so sure that answers cannot move it
SLOPE_RANGE = 4.0
MODEL_ERRORS = 0.1  # the share of a model's answers that are taken to be wrong

Rows = Sequence[Mapping[str, float]]

_TERM = np.dtype([("key", "<u4"), ("weight", "<u2")])


class Example(Struct, frozen=True, array_like=True):
    """A page that a person or a model has judged."""

    page: Sketch
    on_topic: bool
    url: str = ""
    by_model: bool = False

    @property
    def is_answer(self) -> bool:
        """Else it is a model's description of the topic."""
        return bool(self.url) or not self.by_model


class Feedback(Struct, frozen=True, dict=True):
    bias: float = 0.0
    slope: float = 0.0
    terms: dict[str, float] = {}
    folders: dict[str, float] = {}

    def apply(self, relevance: float, page: Sketch, url: str) -> float:
        """The page's relevance in the light of the answers."""
        if not self.terms:
            return relevance
        odds = to_log_odds(relevance)
        tame = min(max(odds, -SLOPE_RANGE), SLOPE_RANGE)
        shift = self.bias + self.slope * tame + dot(page.vector, self.terms)
        return sigmoid(odds + shift + self._near(url))

    def apply_all(
        self, relevances: Sequence[float], terms: Sequence[bytes], urls: Sequence[str]
    ) -> list[float]:
        """The same for many pages, from their `hashed_terms`. One without any stays as it is."""
        if not self.terms:
            return list(relevances)
        known, weights = self._hashed
        found = np.frombuffer(b"".join(terms), _TERM)
        sizes = np.array([len(own) for own in terms], int) // _TERM.itemsize
        places = known.searchsorted(keys := found["key"].copy()).clip(max=len(known) - 1)
        amounts = weights[places] * (known[places] == keys) * found["weight"] / UNIT
        odds = np.array(list(map(to_log_odds, relevances)))
        shift = self.bias + self.slope * odds.clip(-SLOPE_RANGE, SLOPE_RANGE)
        shift += np.bincount(np.arange(len(sizes)).repeat(sizes), amounts, len(sizes))
        near = cache(self._near)
        shift += [near(url.partition("?")[0].rpartition("/")[0] + "/") for url in urls]
        return list(np.where(sizes > 0, sigmoids(odds + shift), relevances).tolist())

    @cached_property
    def _hashed(self) -> tuple[NDArray[np.uint32], Floats]:
        keys, places = np.unique(term_keys(self.terms), return_inverse=True)
        return keys, np.bincount(places, list(self.terms.values())).astype(float)

    def _near(self, url: str) -> float:
        return sum(self.folders.get(name, 0.0) * share for name, share in _folders(url).items())


def hashed_terms(page: Sketch | None) -> bytes:
    """All that feedback reads of a page, in a form that is quick to read for a whole crawl."""
    vector = page.vector if page else {}
    found = np.empty(len(vector), _TERM)
    found["key"], found["weight"] = term_keys(vector), list(vector.values())
    return found.tobytes()


def fit_feedback(
    examples: Sequence[tuple[Example, float]], others: Sequence[tuple[Sketch, float]]
) -> tuple[Feedback, list[float]]:
    """From examples and some `others` of the crawl, each with its relevance before any answer.

    Someone who only strikes pages out has not said that the rest are wrong too. So where all
    answers agree, the cut-off stays, and as many `others` stand for the opposite side.
    With the feedback comes each example's relevance by the other answers alone.
    """
    said = {example.on_topic for example, _ in examples}
    is_mixed = len(said) > 1
    opposite = [pair for pair in others if (pair[1] >= 0.5) not in said]
    opposite = sorted(opposite, key=lambda pair: abs(pair[1] - (True not in said)))[: len(examples)]
    terms = [e.page.vector for e, _ in examples] + [page.vector for page, _ in opposite]
    folders = [_folders(e.url, is_mixed) for e, _ in examples] + [{} for _ in opposite]
    targets = [abs(e.on_topic - MODEL_ERRORS * e.by_model) for e, _ in examples]
    prior = np.array([to_log_odds(relevance) for _, relevance in (*examples, *opposite)])
    tame = prior.clip(-SLOPE_RANGE, SLOPE_RANGE)
    kernel = _kernel(terms, folders, tame, is_mixed)
    weights, held_out = _solve(kernel, prior, np.array(targets + [r for _, r in opposite]))
    feedback = Feedback(
        is_mixed * BIAS**2 * float(weights.sum()),
        is_mixed * SLOPE**2 * float(weights @ tame),
        _weighted_sum(terms, _term_variance(is_mixed) / UNIT * weights),
        _weighted_sum(folders, FOLDERS**2 * weights),
    )
    return feedback, sigmoids(held_out[: len(examples)]).tolist()


def prior_covariance(
    pages: Sequence[Sketch], relevances: Sequence[float], urls: Sequence[str]
) -> Floats:
    """How the errors of these pages' log-odds go together, before answers of both kinds."""
    tame = np.clip(list(map(to_log_odds, relevances)), -SLOPE_RANGE, SLOPE_RANGE)
    return _kernel([page.vector for page in pages], list(map(_folders, urls)), tame, True)


def _kernel(terms: Rows, folders: Rows, tame: Floats, is_mixed: bool) -> Floats:
    kernel = _term_variance(is_mixed) / UNIT**2 * _products(terms) + FOLDERS**2 * _products(folders)
    kernel += is_mixed * (BIAS**2 + SLOPE**2 * np.outer(tame, tame))
    return kernel


def _term_variance(is_mixed: bool) -> float:
    """Where the cut-off stays, the terms have more to explain."""
    return (TERMS if is_mixed else ONE_SIDED_TERMS) ** 2


def _solve(kernel: Floats, prior: Floats, targets: Floats) -> tuple[Floats, Floats]:
    """Each row's weight, and its log-odds by the other rows. Newton's method, damped."""
    odds = prior
    for _ in range(20):
        chances = sigmoids(odds)
        spread = np.maximum(chances * (1 - chances), 0.03)
        working = odds + (targets - chances) / spread
        weights = np.linalg.solve(system := kernel + np.diag(1 / spread), working - prior)
        odds = (odds + prior + kernel @ weights) / 2
    return np.asarray(weights), working - weights / np.diag(np.linalg.inv(system))


def _products(vectors: Rows) -> Floats:
    holders = defaultdict(list)
    for row, vector in enumerate(vectors):
        for name, value in vector.items():
            holders[name].append((row, value))
    products = np.zeros((len(vectors), len(vectors)))
    for rows, values in (zip(*pairs, strict=True) for pairs in holders.values() if len(pairs) > 1):
        products[np.ix_(rows, rows)] += np.outer(values, values)
    np.fill_diagonal(products, [sum(value**2 for value in v.values()) for v in vectors])
    return products


def _weighted_sum(vectors: Rows, weights: Floats) -> dict[str, float]:
    total: dict[str, float] = {}
    for vector, weight in zip(vectors, weights.tolist(), strict=True):
        for name, value in vector.items():
            total[name] = total.get(name, 0.0) + weight * value
    return total


def _folders(url: str, with_host: bool = True) -> dict[str, float]:
    folders = folders_of(url)
    return dict.fromkeys(folders[not with_host :], max(len(folders), 1) ** -0.5)


def to_log_odds(relevance: float) -> float:
    chance = min(max(relevance, sigmoid(-MOST_ODDS)), sigmoid(MOST_ODDS))
    return math.log(chance / (1 - chance))
