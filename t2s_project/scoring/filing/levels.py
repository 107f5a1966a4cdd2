"""From evidence for single classes to a path: level by level, as far as the evidence goes."""

from collections.abc import Callable

import numpy as np

from t2s_project.scoring.filing.arrays import Floats
from t2s_project.scoring.filing.hierarchy import TOP, Hierarchy

CONTEXT = 0.2  # of a class's standing is its parent's
INNER = 0.85  # a class yields to a child that comes this near
LEAST_EVIDENCE = 2.0
HALF_EVIDENCE = 10.0  # scores 0.5
SEMANTIC_SAY = 0.15  # the most that the ontology adds to a contender


def standing(tree: Hierarchy, evidence: Floats) -> Floats:
    """How well each class fits as the end of the path, given its ancestors."""
    fit = evidence.copy()
    for level, parents in tree.levels:
        fit[level] += CONTEXT * (fit[parents] - fit[level])
    fit[tree.inner] *= INNER
    return fit


def lifted(tree: Hierarchy, fit: Floats) -> Floats:
    """The best fit of each class or of any below it: a strong leaf lifts its ancestors."""
    support = fit.copy()
    for level, parents in reversed(tree.levels):
        np.maximum.at(support, parents, support[level])
    return support


def descend(tree: Hierarchy, fit: Floats, support: Floats, semantic: Callable[[int], float]) -> int:
    """The class at which no child fits better; TOP when no root fits."""
    place, bar = TOP, LEAST_EVIDENCE
    while (children := tree.children.get(place)) is not None:
        best = support[children].max()
        if best <= bar:
            break
        close = children[support[children] > max(bar, best / (1 + SEMANTIC_SAY))].tolist()
        if len(close) > 1:
            close.sort(key=lambda child: -support[child] * (1 + SEMANTIC_SAY * semantic(child)))
        place = close[0]
        bar = max(bar, fit[place])
    return place


def squash(evidence: float) -> float:
    """Evidence as a score from 0 to 1.

    >>> squash(10.0)
    0.5
    """
    return float(evidence / (evidence + HALF_EVIDENCE))
