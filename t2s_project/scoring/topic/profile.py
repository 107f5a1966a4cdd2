"""The topic as the crawl's own pages show it: adaptation by `ig` or `rsi`."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from t2s_project.scoring.logistic import Floats, fit_logistic, sigmoids
from t2s_project.scoring.spec import Adaptation
from t2s_project.scoring.topic.sketch import UNIT, Sketch, dot

MAX_TERMS = 3000
TRUST = 0.6
FLOOR = 0.01


class Profile(Struct, frozen=True, array_like=True):
    """Term weights of unit length, and the curve that turns likeness to them into log-odds."""

    weights: dict[str, float] = {}
    bias: float = 0.0
    slope: float = 0.0
    trust: float = 0.0  # its share in a page's log-odds; the query keeps the rest

    def blend(self, page: Sketch, odds: float) -> float:
        likeness = np.log(max(dot(page.vector, self.weights), 0.0) + FLOOR)
        return float((1 - self.trust) * odds + self.trust * (self.bias + self.slope * likeness))


def adapt(
    pages: Sequence[Sketch], odds: Floats, ceilings: Floats, method: Adaptation
) -> tuple[Profile, Floats]:
    columns: dict[str, int] = {}
    places = np.array([columns.setdefault(t, len(columns)) for p in pages for t in p.vector], int)
    values = np.array([v for p in pages for v in p.vector.values()], float) / UNIT
    rows = np.repeat(np.arange(len(pages)), [len(p.vector) for p in pages])
    fit = sigmoids(odds) * ceilings
    if method == "off" or not columns or fit.sum() < 1e-3:
        return Profile(), fit
    on = np.bincount(places, values * fit[rows] ** 2)
    norm = np.linalg.norm(on)
    others = on[places] - values * fit[rows] ** 2
    likeness = np.log(np.bincount(rows, others * values, len(pages)) / norm + FLOOR)
    x = np.column_stack([np.ones(len(pages)), likeness + 2.3])
    b, s = fit_logistic(x, fit, np.array([0.0, 2.5]), np.array([1.0, 1.0]))
    trust = TRUST * fit.sum() / (fit.sum() + 3) * (1 - fit).sum() / ((1 - fit).sum() + 3)
    names = list(columns)
    top = np.argsort(-on, kind="stable")[:MAX_TERMS].tolist()
    weights = {names[n]: float(on[n] / norm) for n in top}
    blended = sigmoids((1 - trust) * odds + trust * (b + s * (likeness + 2.3))) * ceilings
    return Profile(weights, float(b + 2.3 * s), float(s), float(trust)), blended
