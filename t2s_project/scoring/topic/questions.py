"""Batch active learning: the pages whose answers would settle most doubt about the other pages.

It is greedy variance reduction under the model of the answers. How far an answer narrows that
model does not depend on what the answer is, so each page is chosen as if the earlier ones had
theirs. A batch therefore spreads over sites, folders and subjects.
"""

import math
from collections.abc import Sequence
from zlib import crc32

import numpy as np

from t2s_project.scoring.logistic import sigmoids
from t2s_project.scoring.topic.feedback import Candidate, prior_covariance, to_log_odds

# A page is in doubt within some log-odds of the cut-off: this many for one question. A batch looks
# further, since its first answers may move the cut-off before its last could follow. Set by hand.
WIDTH, WIDENING, WIDEST = 0.3, 0.3, 1.5
# Times as far among the kept pages. Where most are wrong, only the surer ones give any yes.
KEPT_REACH = 3
LEAST_DOUBT = 0.01


def sampling_key(url: str, relevance: float, cut_off: float, count: int) -> float:
    """The pages with least are a random sample, weighted by doubt, to choose `count` from.

    Those nearest the cut-off would not do: in a large crawl, they may all be of one kind.
    """
    chance = (crc32(url.encode(errors="replace")) + 0.5) / 2**32
    return _margin(relevance, cut_off, count) + math.log(-math.log(chance))


def most_telling(
    pool: Sequence[Candidate], answered: Sequence[Candidate], cut_off: float, count: int
) -> list[int]:
    """Places in the pool, the best first. Relevances are in the light of the answers so far."""
    if not pool:
        return []
    pages = [*pool, *answered]
    chances = sigmoids(np.array([_margin(page.relevance, cut_off, count) for page in pages]))
    noise = 1 / np.maximum(doubt := chances * (1 - chances), LEAST_DOUBT)
    prior, size = prior_covariance(pages), len(pool)
    shared, known = prior[size:, :size], prior[size:, size:] + np.diag(noise[size:])
    settled = shared.T @ np.linalg.solve(known, shared)
    covariance = (prior[:size, :size] - settled).astype(np.float32)
    chosen, weights = list[int](), doubt[:size].astype(np.float32)
    for _ in range(min(count, size)):
        spread = covariance.diagonal() + noise[:size]
        gains = covariance**2 @ weights / spread
        gains[chosen] = -1
        chosen.append(best := int(gains.argmax()))
        covariance -= np.outer(covariance[best], covariance[best] / float(spread[best]))
    return chosen


def _margin(relevance: float, cut_off: float, count: int) -> float:
    width = min(WIDTH * math.pow(count, WIDENING), WIDEST)
    width *= KEPT_REACH if relevance >= cut_off else 1
    return abs(to_log_odds(relevance) - to_log_odds(cut_off)) / width
