"""Takes out of the fits what all of a crawl's pages share, where the taxonomy was made for them.

In Python's manual, "Python" says nothing for the chapter that has it in its name. But in a crawl of
birds under a general taxonomy, what all pages share is their class. The two are told apart by how
much of the taxonomy the pages use.
"""

from dataclasses import dataclass

import numpy as np

from t2s_project.scoring.filing.arrays import Floats
from t2s_project.scoring.filing.levels import LEAST_FIT

FULL_USE = 0.38  # the share of the classes in use from which they are evened out in full
FEW_PAGES = 10  # so few show half of what they share
LEAST_SPREAD = 0.2
RELIEF = 1.3  # how much less a page needs to fit a taxonomy that all the others fit


@dataclass(init=False)
class Evening:
    """From the sample's `fits` to some of the taxonomy's `size` classes."""

    degree: float
    least_fit: float
    _usual: Floats
    _excess: Floats
    _scales: Floats

    def __init__(self, fits: Floats, size: int, power: float) -> None:
        fitting = fits.max(axis=1) >= LEAST_FIT
        shares = np.unique(fits[fitting].argmax(axis=1), return_counts=True)[1] / fitting.sum()
        used = (np.exp(-shares @ np.log(shares)) - 1) / max(size - 1, 1)
        self.degree = float(min(used / FULL_USE, 1) ** 2 * len(fits) / (len(fits) + FEW_PAGES))
        self.least_fit = LEAST_FIT - RELIEF * self.degree * float(fitting.mean())
        self._usual = np.median(fits, axis=0)
        # Only the classes that stand out are lowered. One that nothing fits must not be raised.
        self._excess = self.degree * np.maximum(self._usual - np.quantile(self._usual, 0.3), 0)
        spreads = np.hypot(fits.std(axis=0), LEAST_SPREAD)
        self._scales = (np.median(spreads) / spreads) ** (power * self.degree)

    def apply(self, fits: Floats) -> Floats:
        evened = np.multiply(fits, self._scales, dtype=np.float32)
        evened += self._usual * (1 - self._scales) - self._excess
        return np.asarray(evened)
