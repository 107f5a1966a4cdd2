"""From evidence for single classes to a path: level by level, as far as the evidence goes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from t2s_project.scoring.filing.arrays import Floats
from t2s_project.scoring.filing.hierarchy import TOP, ClassPath, Hierarchy
from t2s_project.scoring.placement import Scores

CONTEXT = 0.2  # of a class's evidence is its parent's
INNER = 0.85  # a class yields to a child that comes this near
LEAST_FIT = 1.7  # below it a page is unsorted
CLEAR_FIT = 3.0  # scores 0.5. Below it, a class must also stand out from its siblings
CLEAR_LEAD = 0.3
USUAL_LEAD = 2.0


class FilingWeights(Struct, frozen=True):
    """benchmarks/fit_filing.py fits most. A *fit* is in natural logarithms of the odds."""

    # A page by itself. Its terms' evidence has a weight of 1.
    meaning: float = 6.0  # times the cosine of the page's word vector and the class's
    kind: float = 1.2  # times the logarithm of the factor for being one of the class's things
    model: float = 0.0  # times the cosine of their embeddings, with `--model`

    # The pages of a crawl together.
    neighbours: float = 0.5  # the share of a page's fits that is that of the pages most like it
    member: float = 1.8  # in place of `kind`, for a class that has pages of its kind
    names: float = 2.0  # times the cosine of its terms and the class's, by their rarity here
    likeness: float = 4.0  # times its cosine with the class's pages
    branch: float = 1.5  # times the logarithm of the crawl's share under the class's root
    spread: float = 0.9  # the power by which the spreads of the classes' fits are evened out
    sharpness: float = 4.0  # from fits to confidence


WEIGHTS = FilingWeights()
MODEL_WEIGHTS = FilingWeights(
    meaning=3.0, model=3.0, neighbours=0.6, names=0.5, likeness=8.0, spread=0.6, sharpness=2.0
)


class ClassEvidence(NamedTuple):
    """For each class; or for each page, in rows."""

    words: Floats  # a logarithm, 0 or more
    meaning: Floats  # cosines
    kind: Floats  # a logarithm: over 0 if the page is one of the class's things
    model: Floats | float = 0.0  # cosines, with a model

    def subject(self, weights: FilingWeights = WEIGHTS) -> Floats:
        """The fit by what the page is about, which pages like it share."""
        return np.asarray(self.words + weights.meaning * self.meaning + weights.model * self.model)

    def fit(self, weights: FilingWeights = WEIGHTS) -> Floats:
        """On one scale, with a model or without. The kind counts as far as the subject fits."""
        subject = np.maximum(self.subject() + weights.model * self.model, 0)
        kind = weights.kind / CLEAR_FIT * self.kind
        return np.asarray(subject + kind * np.minimum(subject, CLEAR_FIT))


def context_shares(tree: Hierarchy) -> Floats:
    """For each of the tree's pairs, what the upper class's evidence counts for the lower one."""
    is_root, is_inner = np.equal(tree.parents, TOP), np.isin(tree.lower, tree.parents)
    own = np.where(is_root[tree.upper], 1, 1 - CONTEXT)
    return np.asarray(own * CONTEXT**tree.steps * np.where(is_inner, INNER, 1))


def peak(fit: Floats) -> float:
    """The best fit. This is several times as quick as `max`."""
    return float(fit[fit.argmax()]) if len(fit) else 0.0


def lifted(tree: Hierarchy, fit: Floats, number: int) -> float:
    """The best fit of a class or of any below it: a strong leaf lifts its ancestors."""
    return peak(fit.take(tree.subtree(number)[0]))


def descend(tree: Hierarchy, fit: Floats, penalty: float) -> int:
    """The class where a walk from the top ends; TOP when no root fits.

    The walk takes the child with the best `lifted` fit, while that beats the class it is at.
    That always leads to the greatest fit, less the `penalty`, so no level needs to be visited.
    """
    if peak(fit) < LEAST_FIT:
        return TOP
    odds, best = fit.copy(), int(fit.argmax())
    if penalty:
        odds[best] -= penalty
        best = int(np.where(fit >= LEAST_FIT, odds, -np.inf).argmax())
    return tree.numbers[broadened(tree.paths, odds, best, fit[best])]


def stands_alone(tree: Hierarchy, fit: Floats, best: int) -> bool:
    """Whether the best class is far ahead of all others under its root."""
    relatives = fit.take(tree.subtree(tree.roots[best])[0])
    return len(relatives) > 1 == np.count_nonzero(relatives >= fit[best] - USUAL_LEAD)


def broadened(paths: Sequence[ClassPath], odds: Floats, best: int, fit: float) -> ClassPath:
    """The best class. If it fits weakly, the deepest that also holds its rivals under its root.

    >>> paths, odds = [("A", "B", "C"), ("A", "B", "D"), ("E",)], np.array([2.0, 1.9, 1.9])
    >>> broadened(paths, odds, 0, 2.0), broadened(paths, odds, 0, 4.0)
    (('A', 'B'), ('A', 'B', 'C'))
    """
    path = paths[best]
    for rival in (odds >= odds[best] - CLEAR_LEAD).nonzero()[0] if fit < CLEAR_FIT else ():
        pairs = enumerate(zip(path, paths[int(rival)], strict=False))
        path = path[: next((depth for depth, (own, other) in pairs if own != other), 0) or None]
    return path


def squash(fit: float) -> float:
    """A fit as a score from 0 to 1.

    >>> squash(3.0)
    0.5
    """
    square = max(float(fit), 0.0) ** 2
    return square / (square + CLEAR_FIT**2)


def combine(root: float, own: float, semantic: float) -> Scores:
    """The default scores, from the best fit under a root and that of one class there.

    >>> combine(6.0, 3.0, 0.5)
    Scores(topical=0.8, semantic=0.5, taxonomic=0.5, t2s=0.30000000000000004)
    """
    topical, taxonomic = squash(max(root, own)), squash(own)
    return Scores(topical, semantic, taxonomic, topical * taxonomic * (1 + semantic) / 2)
