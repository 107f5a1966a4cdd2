"""Logistic regression for a few features, drawn toward a prior."""

import math

import numpy as np

from t2s_project.scoring.arrays import Floats


def sigmoid(x: float) -> float:
    """
    >>> sigmoid(0), sigmoid(-1e9)
    (0.5, 0.0)
    """
    return 0.5 + 0.5 * math.tanh(x / 2)


def sigmoids(x: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(x / 2)


def fit_logistic(
    rows: Floats, targets: Floats, prior: Floats, spread: Floats, counts: Floats | float = 1.0
) -> Floats:
    """The likeliest weights, given targets from 0 to 1 and a normal prior on each weight."""

    def loss(weights: Floats) -> float:
        scores = rows @ weights
        misfit = (counts * (np.logaddexp(0, scores) - targets * scores)).sum()
        return float(misfit + (precision * (weights - prior) ** 2).sum() / 2)

    precision, weights = spread**-2.0, prior.copy()
    for _ in range(25):
        chances = sigmoids(rows @ weights)
        slope = rows.T @ (counts * (chances - targets)) + precision * (weights - prior)
        curvature = (rows.T * (counts * chances * (1 - chances))) @ rows + np.diag(precision)
        step = np.linalg.solve(curvature, slope)
        if not np.any(np.abs(step) > 1e-3):
            break
        before = loss(weights)
        while loss(weights - step) > before:  # a full Newton step can overshoot
            step /= 2
        weights = weights - step
    return weights
