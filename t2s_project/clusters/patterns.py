"""What each class's surest pages look like."""

from dataclasses import dataclass

import numpy as np

from t2s_project.clusters.space import blocks
from t2s_project.scoring.filing.arrays import Floats

FEW_PAGES = 3.0  # a pattern of this many pages is half believed
BENEFIT = 0.6  # of the doubt: a class with no pages gets this share of the usual likeness


@dataclass(init=False)
class Patterns:
    """The centroid of each class's surest pages. `seeds` weights each page for each class."""

    _centroids: Floats
    _masses: Floats
    usual: float

    def __init__(self, points: Floats, seeds: Floats) -> None:
        self._centroids, self._masses = points.T @ seeds, seeds.sum(axis=0)
        alike, trusted = 1.0, 2.0
        for rows in blocks(len(points)):
            likeness, trust = self._compare(points[rows], seeds[rows])
            alike += float((likeness * seeds[rows]).sum())
            trusted += float((trust * seeds[rows]).sum())
        self.usual = alike / trusted  # the likeness of a seed to its own class

    def compare(self, points: Floats, seeds: Floats | float = 0.0) -> tuple[Floats, Floats]:
        """Each page's likeness to each class, and an allowance for classes with few pages."""
        likeness, trust = self._compare(points, seeds)
        return likeness, (1 - trust) * BENEFIT * self.usual

    def _compare(self, points: Floats, seeds: Floats | float) -> tuple[Floats, Floats]:
        """Each page's cosine with each pattern times the trust in the pattern; and that trust.

        A seed is compared with the other seeds only, or a first mistake would confirm itself.
        """
        dots, own = points @ self._centroids, seeds * np.square(points).sum(axis=1, keepdims=True)
        squares = np.square(self._centroids).sum(axis=0) - 2 * seeds * dots + seeds * own
        others = np.maximum(self._masses - seeds, 0)
        trust = others / (others + FEW_PAGES)
        return trust * (dots - own) / np.sqrt(np.maximum(squares, 1e-4)), trust
