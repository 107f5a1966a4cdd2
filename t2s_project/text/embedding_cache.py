"""A model's embeddings of pages, kept in the data folder: each costs 25 ms."""

import hashlib
import sqlite3
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from t2s_project.errors import T2SError
from t2s_project.text.embeddings import Encoder
from t2s_project.text.vectors import Vectors

FILE_NAME = "embeddings.sqlite"


class EmbeddingCache:
    def __init__(self, encoder: Encoder, data: Path) -> None:
        self._encoder, self._file = encoder, data / FILE_NAME
        # Folders and hub names can come to hold other weights; a probe's vector tells them apart.
        self._salt = hashlib.sha256(self._encoder.encode(["a probe"]).round(2).tobytes()).digest()

    def encode(self, texts: Sequence[str]) -> Vectors:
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
