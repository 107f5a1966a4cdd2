"""What each signal is worth: a reasoned prior, then what the crawl's own links have shown."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from msgspec import Struct

from t2s_project.scoring.links.evidence import Evidence
from t2s_project.scoring.logistic import fit_logistic

MAX_TRIALS = 2000
MAX_SITES = 4000
SPREAD = 2.0  # of each weight around its prior: about as large as the weights themselves
FEW_PAGES = 2  # a host is taken to be ordinary for this many pages
_TRIAL_BYTES = len(Evidence._fields) + 2


class Ranking(Struct, frozen=True):
    """priority = sigmoid(bias + weights . pooled evidence + parents * ln(linking pages))."""

    bias: float
    weights: tuple[float, ...]
    parents: float
    pooling: str  # for each signal, over the linking pages: "m" mean, "x" greatest, "l" latest


# The log-odds that each signal adds at full strength. A link's own name says most, what the page
# lends it adds up to about twice that, and a link with nothing for it has one chance in 400.
_WORTH = Evidence(
    page=3, block=1.5, mentions=2, hub=2, anchor=3, foreign=-2, rarity=1.5, site=4, model=4
)
_POOLING = {"anchor": "x", "trail": "x", "site": "l", "model": "m"}
PRIOR = Ranking(
    bias=-6 - _WORTH.site / 2,
    weights=tuple(map(float, _WORTH)),
    parents=0.5,
    pooling="".join(_POOLING.get(signal, "m") for signal in Evidence._fields),
)
# As published: a link has the score of its best page.
PAPER = Ranking(-4.0, tuple(Evidence(page=8.0)), 0.0, "x" * len(Evidence._fields))


def pack_trial(evidence: Sequence[float], parents: int, relevance: float) -> bytes:
    """A followed link and the relevance of the page that it led to, a byte each."""
    return bytes([*(round(255 * value) for value in (*evidence, relevance)), min(parents, 255)])


def latest_trials(trials: Iterable[bytes]) -> bytes:
    return b"".join(trials)[-MAX_TRIALS * _TRIAL_BYTES :]


def fit_ranking(trials: bytes) -> Ranking:
    """A logistic regression on the trials, drawn toward the prior."""
    if not trials:
        return PRIOR
    table = np.frombuffer(trials, np.uint8).reshape(-1, _TRIAL_BYTES).astype(float)
    rows = np.column_stack([table[:, :-2] / 255, np.log(np.maximum(table[:, -1], 1))])
    # Centred, so that a topic that is simply rare or common moves the bias and not the weights.
    centre, weights = rows.mean(axis=0), np.array([*PRIOR.weights, PRIOR.parents])
    fitted = fit_logistic(
        np.column_stack([rows - centre, np.ones(len(rows))]),
        table[:, -2] / 255,
        prior=np.append(weights, PRIOR.bias + centre @ weights),
        spread=np.array([SPREAD] * len(PRIOR.weights) + [SPREAD / 4, 1.0]),
    )
    bias = float(fitted[-1] - centre @ fitted[:-1])
    return Ranking(bias, tuple(fitted[:-2].tolist()), float(fitted[-2]), PRIOR.pooling)


def tally_sites(
    tallies: Mapping[str, tuple[float, int]], pages: Iterable[tuple[str, float]]
) -> dict[str, tuple[float, int]]:
    """Each host's summed relevance and its pages. The hosts longest unvisited are forgotten."""
    counted = dict(tallies)
    for host, relevance in pages:
        found, fetched = counted.pop(host, (0.0, 0))
        counted[host] = found + relevance, fetched + 1
    return dict(list(counted.items())[-MAX_SITES:])


def rate_sites(tallies: Mapping[str, tuple[float, int]]) -> dict[str, float]:
    """0 to 1; 0.5 for a host as good as the crawl's average.

    >>> rate_sites({"a": (2.0, 2), "b": (0.0, 2)})
    {'a': 0.625, 'b': 0.375}
    """
    usual = sum(t[0] for t in tallies.values()) / max(sum(t[1] for t in tallies.values()), 1)
    return {
        host: 0.5 + (found - usual * fetched) / (fetched + FEW_PAGES) / 2
        for host, (found, fetched) in tallies.items()
    }
