"""What answers about some pages say of all pages: a Bayesian logistic regression on their errors.

A page's log-odds are moved by a constant, by a multiple of themselves, and by weights on its terms
and its folders. The weights lie in the span of the fitted pages, so only those are solved for.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray

from t2s_project.page.urls import folders_of
from t2s_project.scoring.arrays import Floats
from t2s_project.scoring.logistic import sigmoid, sigmoids
from t2s_project.scoring.topic.sketch import UNIT, Sketch, dot, term_matrix
from t2s_project.text.terms import term_keys

# The spreads of the weights' priors, in log-odds.
BIAS, SLOPE, TERMS, FOLDERS = 0.8, 0.15, 5.0, 1.5
MOST_ODDS = 7.0  # no page is so sure that answers cannot move it
SLOPE_RANGE = 4.0
MODEL_ERRORS = 0.1  # the share of a model's answers that are taken to be wrong
# Set by hand: the most stand-ins for the kept or the dropped pages, and what one is of an answer.
STAND_INS, STAND_IN = 100, 0.2
ALIKE = 0.5  # the cosine with an answered page from which a page is no stand-in
HALF_DOUBT = 20  # answers, after which a page that the user has left alone is half as doubtful
MOST_BALANCE = 5  # with more answers that confirm a verdict, and more that do not, none stands in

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


class Candidate(NamedTuple):
    page: Sketch
    relevance: float
    url: str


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
    examples: Sequence[tuple[Example, float]], others: Sequence[Candidate], cut_off: float
) -> tuple[Feedback, list[float]]:
    """From examples and a sample of the crawl's `others`, each with its relevance before answers.

    With the feedback comes each example's relevance by the other answers alone.
    """
    stand_ins, count = _stand_ins(examples, others, cut_off)
    fitted = [Candidate(e.page, relevance, e.url) for e, relevance in examples] + stand_ins
    trust = len(examples) / (len(examples) + HALF_DOUBT)
    targets = [abs(e.on_topic - MODEL_ERRORS * e.by_model) for e, _ in examples]
    targets += [(1 - trust) * p.relevance + trust * (p.relevance >= cut_off) for p in stand_ins]
    counts = np.repeat([1, count], [len(examples), len(stand_ins)])
    prior = np.array([to_log_odds(page.relevance) for page in fitted])
    weights, held_out = _solve(prior_covariance(fitted), prior, np.array(targets), counts)
    feedback = Feedback(
        BIAS**2 * float(weights.sum()),
        SLOPE**2 * float(weights @ prior.clip(-SLOPE_RANGE, SLOPE_RANGE)),
        _weighted_sum([page.page.vector for page in fitted], TERMS**2 / UNIT * weights),
        _weighted_sum([_folders(page.url) for page in fitted], FOLDERS**2 * weights),
    )
    lift = _lift(feedback, others)
    lifted = replace(feedback, bias=feedback.bias + lift)
    return lifted, sigmoids(held_out[: len(examples)] + lift).tolist()


def prior_covariance(pages: Sequence[Candidate]) -> Floats:
    """How the errors of these pages' log-odds go together, before any answer."""
    tame = np.clip([to_log_odds(page.relevance) for page in pages], -SLOPE_RANGE, SLOPE_RANGE)
    kernel = TERMS**2 / UNIT**2 * _products([page.page.vector for page in pages])
    kernel += FOLDERS**2 * _products([_folders(page.url) for page in pages])
    kernel += BIAS**2 + SLOPE**2 * np.outer(tame, tame)
    return kernel


def _stand_ins(
    examples: Sequence[tuple[Example, float]], others: Sequence[Candidate], cut_off: float
) -> tuple[list[Candidate], float]:
    """Unanswered pages that hold their verdicts against picked answers, and what each counts.

    Someone who strikes pages out has not said that the rest are wrong too. So a random sample of
    the kept pages stands against the noes, and only what sets the struck ones apart is learned.
    Dropped pages stand against yeses. Where some answers confirm a verdict and others overturn
    one, as in a review, they were not picked for their outcome, and the stand-ins fade.
    """
    confirming = sum(example.on_topic == (relevance >= cut_off) for example, relevance in examples)
    if (balance := min(confirming, len(examples) - confirming)) > MOST_BALANCE:
        return [], 0.0

    def is_unlike(other: Candidate) -> bool:
        return all(dot(other.page.vector, e.page.vector) < ALIKE * UNIT for e, _ in examples)

    drawn, found = sorted(others, key=lambda other: (other.page.key, other.url)), list[Candidate]()
    for said in sorted({example.on_topic for example, _ in examples}):
        opposite = (other for other in drawn if (other.relevance >= cut_off) != said)
        found += islice(filter(is_unlike, opposite), STAND_INS)
    return found, STAND_IN / 2**balance


def _lift(feedback: Feedback, sample: Sequence[Candidate]) -> float:
    """Log-odds for all pages, by as much as the answers have lowered the best cut-off.

    Answers may show that most kept pages are wrong, and not yet which. Then no page has an even
    chance, and a fixed cut-off would drop the right ones too.
    """
    before = _best_cut_off([page.relevance for page in sample])
    after = _best_cut_off([feedback.apply(p.relevance, p.page, p.url) for p in sample])
    return max(to_log_odds(before) - to_log_odds(after), 0.0)


def _best_cut_off(chances: Sequence[float]) -> float:
    """That with the best expected F1, which is half of this F1 (Lipton and others, 2014).

    >>> _best_cut_off([1, 1, 0]), round(_best_cut_off([0.25] * 8), 2)
    (0.5, 0.2)
    """
    found = np.cumsum(sorted(chances, reverse=True))
    return float((found / (np.arange(len(found)) + 1 + sum(chances))).max(initial=0))


def _solve(kernel: Floats, prior: Floats, targets: Floats, counts: Floats) -> tuple[Floats, Floats]:
    """Each row's weight, and its log-odds by the other rows. Newton's method, damped."""
    odds = prior
    for _ in range(20):
        chances = sigmoids(odds)
        spread = np.maximum(chances * (1 - chances), 0.03)
        working = odds + (targets - chances) / spread
        system = kernel + np.diag(1 / (counts * spread))
        weights = np.linalg.solve(system, working - prior)
        odds = (odds + prior + kernel @ weights) / 2
    return np.asarray(weights), working - weights / np.diag(np.linalg.inv(system))


def _products(vectors: Rows) -> Floats:
    """Each with each. Most names are in one vector only, and would but widen the matrix."""
    holders = Counter(chain.from_iterable(vectors))
    _, shared = term_matrix([{n: v[n] for n in v if holders[n] > 1} for v in vectors])
    products: Floats = (shared @ shared.T).astype(float)
    np.fill_diagonal(products, [sum(value**2 for value in v.values()) for v in vectors])
    return products


def _weighted_sum(vectors: Rows, weights: Floats) -> dict[str, float]:
    total: dict[str, float] = {}
    for vector, weight in zip(vectors, weights.tolist(), strict=True):
        for name, value in vector.items():
            total[name] = total.get(name, 0.0) + weight * value
    return total


def _folders(url: str) -> dict[str, float]:
    folders = folders_of(url)
    return dict.fromkeys(folders, max(len(folders), 1) ** -0.5)


def to_log_odds(relevance: float) -> float:
    chance = min(max(relevance, sigmoid(-MOST_ODDS)), sigmoid(MOST_ODDS))
    return math.log(chance / (1 - chance))
