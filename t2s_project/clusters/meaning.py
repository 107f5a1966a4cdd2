"""Sentence embeddings of pages and class names, for `--model`."""

import hashlib
import sqlite3
from pathlib import Path

import numpy as np

from t2s_project.errors import T2SError
from t2s_project.scoring.embeddings import load_encoder
from t2s_project.scoring.filing.arrays import Floats
from t2s_project.scoring.filing.hierarchy import Hierarchy

FILE_NAME = "embeddings.sqlite"
SAY = 6.0  # a cosine that is 0.1 higher multiplies a fit by exp(0.6)
BASE = 3.0  # lets the model alone file a page, from a cosine of about 0.4
NEUTRAL = 0.2  # the cosine that leaves a fit as it is

_READ = 20_000  # characters in which the opening is looked for
_KEPT = 1500
_PROSE_LENGTH = 120
_SENTENCE_ENDS = tuple('.!?:"”。！？।]^')


class Meaning:
    """Embedding costs 25 ms a page, so the vectors are kept in the data folder for the next run."""

    def __init__(self, model: str, tree: Hierarchy, data: Path) -> None:
        self._encoder, self._file = load_encoder(model), data / FILE_NAME
        # Folders and hub names can come to hold other weights; a probe's vector tells them apart.
        self._salt = hashlib.sha256(self._encoder.encode(["a probe"]).round(2).tobytes()).digest()
        self._classes = self.embed([path[-1] for path in tree.paths])

    def weigh(self, fit: Floats, page: Floats) -> Floats:
        """The fits, raised for the classes whose names mean what the page does."""
        factors = np.exp(SAY * (self._classes @ page - NEUTRAL))
        return np.asarray(np.maximum((fit + BASE) * factors - BASE, 0))

    def embed(self, texts: list[str]) -> Floats:
        try:
            cache = sqlite3.connect(self._file, timeout=60, isolation_level=None)
            try:
                cache.executescript(
                    "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                    "CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)"
                )
                rows = [np.frombuffer(self._vector(cache, text), "<f2") for text in texts]
            finally:
                cache.close()
        except sqlite3.Error as error:
            raise T2SError(
                f"Cannot use the cache {self._file}: {error}. It may be deleted."
            ) from None
        return np.array(rows, np.float32).reshape(len(texts), self._encoder.dimensions)

    def _vector(self, cache: sqlite3.Connection, text: str) -> bytes:
        key = hashlib.sha256(self._salt + text.encode(errors="replace")).digest()[:16]
        if row := cache.execute("SELECT vector FROM vectors WHERE key = ?", (key,)).fetchone():
            return bytes(row[0])
        # One at a time: a quantised model's output shifts a little with the rest of its batch.
        vector: bytes = self._encoder.encode([text])[0].astype("<f2").tobytes()
        cache.execute("INSERT OR IGNORE INTO vectors VALUES (?, ?)", (key, vector))
        return vector


def opening(title: str, text: str) -> str:
    r"""What a model should read: the title and the first prose, without fact boxes and captions.

    >>> opening("Rook", "Order: Passeriformes\n" + "The rook is a bird. " * 7)[:25]
    'Rook. The rook is a bird.'
    """
    lines = text[:_READ].split("\n")
    return f"{title}. {' '.join(list(filter(_is_prose, lines)) or lines)}"[:_KEPT]


def _is_prose(line: str) -> bool:
    words = line.split()
    running = sum(word == word.lower() and word[0].isalpha() for word in words) > 0.55 * len(words)
    return len(line) >= _PROSE_LENGTH and line.rstrip().endswith(_SENTENCE_ENDS) and running
