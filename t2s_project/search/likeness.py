"""Score regularisation (Diaz, 2005): the best pages against the very best, and each other."""

import numpy as np

from t2s_project.scoring.arrays import Floats
from t2s_project.scoring.topic.sketch import UNIT, Sketch, term_matrix
from t2s_project.search.weights import P
from t2s_project.text.vectors import Vectors, unit


def centre(vectors: Vectors) -> Vectors:
    return unit(vectors - P.common * vectors.mean(axis=0))


def like_best(scores: Floats, centred: Vectors) -> Floats:
    return spread(centred @ (scores[: P.best] ** P.best_focus @ centred[: P.best]))


def likeness_of(pages: list[Sketch], vectors: Vectors) -> Floats:
    terms = term_matrix([page.vector for page in pages])[1]
    shared = np.ascontiguousarray(terms[:, np.count_nonzero(terms, axis=0) > 1])
    by_vectors, by_terms = products(vectors).clip(0), products(shared) / UNIT**2
    return np.asarray((1 - P.by_terms) * by_vectors + P.by_terms * by_terms)


def smoothed(scores: Floats, likeness: Floats) -> Floats:
    """For each page, the mean score of the pages like it."""
    weights = likeness**2
    np.fill_diagonal(weights, 0)
    return spread(weights @ scores / (weights.sum(axis=1) + P.prior))


def products(rows: Vectors) -> Floats:
    """Of each row with each. For so few, waking the threads of `@` takes longer than the work."""
    return np.asarray(np.einsum("ik,jk->ij", rows, rows), np.float64)


def spread(values: Floats | Vectors) -> Floats:
    """From 0 for the least to 1 for the greatest; all 0 if they are equal."""
    above = np.asarray(values - values.min(), np.float64)
    return above / max(float(above.max()), 1e-6)
