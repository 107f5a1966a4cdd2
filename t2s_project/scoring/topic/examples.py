"""Example pages: a logistic regression, as in the regional-seeds paper's crawler."""

from collections.abc import Container, Sequence

import numpy as np

from t2s_project.errors import InputError
from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.page.document import Document
from t2s_project.scoring.logistic import fit_logistic
from t2s_project.scoring.topic.model import Examples, Source
from t2s_project.scoring.topic.sketch import UNIT, Sketcher

MAX_EXAMPLES = 500
SPREAD = 12.0  # of the weights' prior; unit vectors of different pages barely overlap
KEY_TERMS = 60


def train_examples(
    like: Sequence[Document], unlike: Sequence[Document], analyzer: Analyzer, query: Container[str]
) -> Examples:
    """The query's own terms are left out: wanted and unwanted pages both have them."""
    if len(like) + len(unlike) > MAX_EXAMPLES:
        raise InputError(f"Give at most {MAX_EXAMPLES} example pages.")
    sketcher, vectors = Sketcher(analyzer, {}), []
    for document in (*like, *unlike):
        vector = sketcher.sketch(analyzer.page_terms(document)).vector
        vectors.append({term: value for term, value in vector.items() if term not in query})
        if not vector:
            raise InputError(f"The example page {document.url} has no text.")
    return _regress(vectors, [True] * len(like) + [False] * len(unlike))


def _regress(vectors: Sequence[dict[str, int]], liked: Sequence[bool]) -> Examples:
    """With no bias, a page that resembles no example scores 0, which leaves it to the query."""
    columns = {term: n for n, term in enumerate(dict.fromkeys(t for v in vectors for t in v))}
    matrix = np.zeros((len(vectors), len(columns)), np.float32)
    for row, vector in zip(matrix, vectors, strict=True):
        row[[columns[term] for term in vector]] = [value / UNIT for value in vector.values()]
    # The weights lie in the span of the examples, which are far fewer than the terms.
    values, axes = np.linalg.eigh((matrix @ matrix.T).astype(float))
    axes, scales = axes[:, values > 1e-5], np.sqrt(values[values > 1e-5])
    zeros = np.zeros(len(scales))
    fitted = fit_logistic(axes * scales, np.array(liked, float), zeros, zeros + SPREAD)
    weights = (axes / scales @ fitted) @ matrix
    rounded = dict(zip(columns, np.round(weights, 3).tolist(), strict=True))
    return Examples(rounded, sum(liked), len(liked) - sum(liked))


def examples_source(examples: Examples, weight: float) -> Source:
    """The liked pages' key terms. They guide links, and stand for the query where there is none."""
    best = sorted(examples.weights.items(), key=lambda item: -item[1])[:KEY_TERMS]
    cues = {term: round(value / best[0][1], 2) for term, value in best if value > 0}
    return Source("examples", "examples", weight, cues=cues)
