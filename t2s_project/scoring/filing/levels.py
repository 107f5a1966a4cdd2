"""From evidence for single classes to a path: level by level, as far as the evidence goes."""

import numpy as np

from t2s_project.scoring.filing.arrays import Floats
from t2s_project.scoring.filing.hierarchy import TOP, Hierarchy
from t2s_project.scoring.placement import Scores

CONTEXT = 0.2  # of a class's fit is its parent's
INNER = 0.85  # a class yields to a child that comes this near
LEAST_FIT = 6.0  # below it a page is unsorted
HALF_FIT = 15.0  # scores 0.5


def in_context(tree: Hierarchy, evidence: Floats) -> Floats:
    """How well each class fits as the end of the path, given its ancestors."""
    fit = evidence.copy()
    for level, parents in tree.levels:
        fit[level] = (1 - CONTEXT) * fit[level] + CONTEXT * fit[parents]
    fit[tree.inner] *= INNER
    return fit


def lifted(tree: Hierarchy, fit: Floats) -> Floats:
    """The best fit of each class or of any below it: a strong leaf lifts its ancestors."""
    support = fit.copy()
    for level, parents in reversed(tree.levels):
        np.maximum.at(support, parents, support[level])
    return support


def descend(fit: Floats) -> int:
    """The class where a walk from the top ends; TOP when no root fits.

    The walk takes the child with the best `lifted` fit, while that beats the class it is at.
    That always leads to the greatest fit, so no level needs to be visited.
    """
    return int(fit.argmax()) if len(fit) and fit.max() >= LEAST_FIT else TOP


def squash(fit: float) -> float:
    """A fit as a score from 0 to 1.

    >>> squash(15.0)
    0.5
    """
    return float(fit / (fit + HALF_FIT))


def combine(subtree: Floats, own: float, semantic: float) -> Scores:
    """The default scores, from the fits of the classes under a root and that of one of them.

    >>> combine(np.array([9.0, 12.0]), 5.0, 0.5)
    Scores(topical=0.5, semantic=0.5, taxonomic=0.25, t2s=0.09375)
    """
    topical, taxonomic = squash(max(float(subtree @ subtree) ** 0.5, own)), squash(own)
    return Scores(topical, semantic, taxonomic, topical * taxonomic * (1 + semantic) / 2)
