"""The topic as the crawl's own pages show it: adaptation by `ig` or `rsi`.

Every round starts again from the query's own verdicts, never from the last round's, and moves a
page's odds only so far. So the topic cannot drift.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from t2s_project.scoring.logistic import Floats, fit_logistic
from t2s_project.scoring.spec import Adaptation
from t2s_project.scoring.topic.sketch import UNIT, Sketch

MAX_TERMS = 4000
MAX_KEYWORDS = 40
SHARE = 0.6  # of a page's log-odds, once there are pages of both kinds
FEW_PAGES = 3
MAX_SHIFT = 3.0


class Curve(Struct, frozen=True, array_like=True):
    """Turns a likeness to the on-topic pages into log-odds, and mixes them with the query's."""

    bias: float = 0.0
    slope: float = 0.0
    share_up: float = 0.0
    share_down: float = 0.0

    def blend(self, odds: float, likeness: float) -> float:
        gap = self.bias + self.slope * likeness - odds
        shift = gap * (self.share_up if gap > 0 else self.share_down)
        return odds + min(max(shift, -MAX_SHIFT), MAX_SHIFT)


class Profile(Struct, frozen=True, array_like=True):
    weights: dict[str, float] = {}
    curve: Curve = Curve()
    # A page that the weights were learned from would vouch for itself. By key, this is its
    # likeness to the others alone, which puts early and late pages on one footing.
    own: dict[int, float] = {}
    keywords: tuple[str, ...] = ()  # the terms that best set the on-topic pages apart


class Verdicts(NamedTuple):
    """How much each page counts as an example of the topic, and as one against it."""

    chances: Floats
    on: Floats
    off: Floats


def verdicts_of(chances: Floats, emphasis: Floats) -> Verdicts:
    """Doubtful pages count for little on either side."""
    return Verdicts(chances, chances**2 * emphasis, (1 - chances) ** 2 * emphasis)


def fit_curve(likeness: Floats, verdicts: Verdicts, share: float) -> Curve:
    """Its share grows with the pages seen. Until some are off topic, it casts doubt on none."""
    is_on, spread = verdicts.chances >= 0.5, likeness.std()
    on, off = verdicts.on[is_on].sum(), verdicts.off[~is_on].sum()
    targets = verdicts.on / (verdicts.on + verdicts.off)
    if spread < 1e-6:
        return Curve()
    rows = np.column_stack([np.ones(len(likeness)), (likeness - likeness.mean()) / spread])
    bias, slope = fit_logistic(rows, targets, np.array([0.0, 2.0]), np.array([3.0, 2.0]))
    slope = max(slope, 0.0) / spread
    up = float(share * on / (on + FEW_PAGES))
    down = float(up * off / (off + FEW_PAGES))
    return Curve(float(bias - slope * likeness.mean()), float(slope), up, down)


def adapt(pages: Sequence[Sketch], verdicts: Verdicts, method: Adaptation) -> Profile:
    """Weigh every term of the pages by what its presence says about being on topic."""
    columns: dict[str, int] = {}
    places = np.array([columns.setdefault(t, len(columns)) for p in pages for t in p.vector], int)
    values = np.array([value for page in pages for value in page.vector.values()], float) / UNIT
    rows = np.repeat(np.arange(len(pages)), [len(page.vector) for page in pages])
    if not columns:
        return Profile()
    terms, totals = list(columns), (verdicts.on.sum() + 1e-3, verdicts.off.sum() + 1e-3)
    on, off = _sums(places, verdicts.on[rows]), _sums(places, verdicts.off[rows])
    apart = _sums(places, values * (verdicts.on / totals[0] - verdicts.off / totals[1])[rows])
    best = np.argsort(-apart, kind="stable")[:MAX_KEYWORDS]
    keywords = tuple(terms[n] for n in best.tolist() if apart[n] > 0 and on[n] > 0.25)
    if method == "off":
        return Profile(keywords=keywords)
    weigh = _METHODS[method]
    weights = weigh(on, off, *totals)
    others = weigh(on[places] - verdicts.on[rows], off[places] - verdicts.off[rows], *totals)
    likeness = _sums(rows, others * values, len(pages))
    heaviest = np.argsort(-np.abs(weights), kind="stable")[:MAX_TERMS]
    return Profile(
        dict(zip([terms[n] for n in heaviest.tolist()], weights[heaviest].tolist(), strict=True)),
        fit_curve(likeness, verdicts, SHARE),
        dict(zip([page.key for page in pages], likeness.tolist(), strict=True)),
        keywords,
    )


def _sums(groups: NDArray[np.int_], values: Floats, count: int = 0) -> Floats:
    return np.bincount(groups, values, count).astype(float)


def information_gain(on: Floats, off: Floats, all_on: float, all_off: float) -> Floats:
    """The root of the share of doubt that a term's presence removes; negative if it is a bad sign.

    `on` and `off` are the pages of each kind that hold the term.
    """
    total, held = all_on + all_off, on + off
    before = _entropy(np.array(all_on / total))
    after = held * _entropy(on / (held + 1e-9))
    after += (total - held) * _entropy((all_on - on) / (total - held + 1e-9))
    gain: Floats = np.sqrt(np.maximum(1 - after / total / before, 0))
    return gain * np.sign(on / all_on - off / all_off)


def information_ratio(on: Floats, off: Floats, all_on: float, all_off: float) -> Floats:
    """The summed relevance of the pages that hold a term, over that of all pages."""
    return on / all_on


def _entropy(chances: Floats) -> Floats:
    p = np.clip(chances, 1e-6, 1 - 1e-6)
    return np.asarray(-p * np.log(p) - (1 - p) * np.log1p(-p))


_METHODS: dict[str, Callable[[Floats, Floats, float, float], Floats]] = {
    "ig": information_gain,
    "rsi": information_ratio,
}
