"""Sentence embeddings of pages and class names, for `--model`."""

from pathlib import Path

import numpy as np

from t2s_project.scoring.filing.arrays import Floats
from t2s_project.scoring.filing.hierarchy import Hierarchy
from t2s_project.text.embedding_cache import EmbeddingCache
from t2s_project.text.embeddings import load_encoder

EMBEDDING_WEIGHT = 6.0  # a cosine that is 0.1 higher multiplies a fit by exp(0.6)
BASE = 3.0  # lets the model alone file a page, from a cosine of about 0.4
NEUTRAL = 0.2  # the cosine that leaves a fit as it is


class ClassEmbedder:
    def __init__(self, model: str, tree: Hierarchy, data: Path) -> None:
        self.embed = EmbeddingCache(load_encoder(model), data).encode
        self._classes = self.embed([path[-1] for path in tree.paths])

    def weigh(self, fit: Floats, page: Floats) -> Floats:
        """The fits, raised for the classes whose names mean what the page does."""
        factors = np.exp(EMBEDDING_WEIGHT * (self._classes @ page - NEUTRAL))
        return np.asarray(np.maximum((fit + BASE) * factors - BASE, 0))
