"""Sentence embeddings of pages and class names, for `--model`."""

from pathlib import Path

import numpy as np

from t2s_project.scoring.filing.arrays import Floats
from t2s_project.scoring.filing.hierarchy import Hierarchy
from t2s_project.text.embedding_cache import EmbeddingCache
from t2s_project.text.embeddings import load_encoder


class ClassEmbedder:
    def __init__(self, model: str, tree: Hierarchy, data: Path) -> None:
        self.embed = EmbeddingCache(load_encoder(model), data).encode
        self._classes = self.embed([", ".join(path[::-1][:2]) for path in tree.paths])

    def cosines(self, page: Floats) -> Floats:
        """With each class's name and its parent's."""
        return np.asarray(self._classes @ page)
