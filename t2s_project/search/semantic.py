"""Dense retrieval: which sentence model reads a page, and a query as that model reads it."""

import logging
import math
import os
import threading
import time
from collections.abc import Mapping
from concurrent.futures import Future, wait
from typing import NamedTuple

import numpy as np

from t2s_project.errors import InputError
from t2s_project.knowledge.cache import cache_path, read_cached, write_cached
from t2s_project.scoring.arrays import Floats
from t2s_project.search.catalog import Catalog, Mask, PageIds
from t2s_project.search.model import Passage
from t2s_project.search.vectors import PageVectors
from t2s_project.search.weights import P
from t2s_project.text.embeddings import Encoder, HubTimeout, load_encoder, model_files
from t2s_project.text.vectors import Vectors, unit

ENGLISH = "Xenova/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
VARIABLE, NO_MODEL = "T2S_SEARCH_MODEL", "none"
LEAST_SHARE = 0.1  # of the pages, for their languages to be worth a model's download
WAIT_SECONDS = 1.5  # of one search, for pages to be embedded

_IN_ENGLISH = ("en", "")  # a page may be too short to have a language
_HUB_SECONDS = 3.0
_RETRY_SECONDS = 600.0
_PASSAGE_TOKENS = 40

logger = logging.getLogger(__name__)


class Models:
    """A named model reads every page. Else English has one, and all other languages another."""

    def __init__(self, named: str | None = None) -> None:
        self.named = named or os.environ.get(VARIABLE, "")
        self.names = (
            [self.named] * (self.named != NO_MODEL) if self.named else [ENGLISH, MULTILINGUAL]
        )
        self._loads: dict[str, tuple[float, Future[Encoder]]] = {}
        self._has_said = False

    def check(self) -> None:
        """Raise InputError now for a named model that cannot be had."""
        if self.named not in ("", NO_MODEL):
            load_encoder(self.named)

    def wanted(self, languages: Mapping[str, int]) -> list[str]:
        """For pages in these languages, by their counts; the one that reads most comes first."""
        if self.named:
            return self.names
        others = sum(pages for code, pages in languages.items() if code not in _IN_ENGLISH)
        share = others / (sum(languages.values()) or 1)
        shares = sorted([(share, MULTILINGUAL), (1 - share, ENGLISH)], reverse=True)
        return [name for own, name in shares if own >= LEAST_SHARE]

    def for_query(self, language: str, languages: Mapping[str, int]) -> str | None:
        wanted, own = self.wanted(languages), ENGLISH if language in _IN_ENGLISH else MULTILINGUAL
        return own if own in wanted else next(iter(wanted), None)

    def readable(self, name: str, catalog: Catalog) -> Mask:
        """The pages that this model reads."""
        listed: Mask = catalog["listed"]
        if self.named:
            return listed
        return np.asarray(listed & (catalog.in_languages(_IN_ENGLISH) == (name == ENGLISH)))

    def at_hand(self, name: str) -> Encoder | None:
        """Without asking the hub."""
        try:
            model_files(name, patience=0)
            return load_encoder(name)
        except InputError:
            return None

    def fetched(self, name: str, seconds: float | None) -> Encoder | None:
        """None while it is on its way, or if it cannot be had. A named one raises InputError."""
        began, load = self._loads.get(name, (-math.inf, None))
        has_failed = load and load.done() and load.exception()
        if not load or (has_failed and time.monotonic() > began + _RETRY_SECONDS):
            self._loads[name] = time.monotonic(), (load := Future[Encoder]())
            threading.Thread(target=self._load, args=(name, load), daemon=True).start()
        try:
            return load.result() if wait([load], seconds).done else None
        except InputError as error:
            if self.named:
                raise
            if not self._has_said:
                logger.warning("Search ranks by words, without its sentence model. %s", error)
            self._has_said = True
            return None

    def _load(self, name: str, load: Future[Encoder]) -> None:
        """A network that swallows requests is remembered, so that few searches wait for it."""
        silence = cache_path("hub", os.environ.get("HF_ENDPOINT"))
        try:
            if not self.named:
                is_silent = read_cached(silence, bool, max_age=_RETRY_SECONDS)
                model_files(name, 0 if is_silent else _HUB_SECONDS)
            load.set_result(load_encoder(name))
        except Exception as error:
            if isinstance(error, HubTimeout):
                write_cached(silence, True)
            load.set_exception(error)


class DenseQuery(NamedTuple):
    """A query as its model reads it."""

    model: str
    vectors: PageVectors
    tokens: Vectors  # a row for each
    readable: Mask
    held: Mask  # those that had a vector when it was last looked at
    until: float  # of the monotonic clock; pages that lack a vector get one until then

    @property
    def vector(self) -> Vectors:
        return unit(self.tokens.mean(axis=0))

    def reaching(self, first: PageIds, others: Mask) -> "DenseQuery":
        """After these pages have been embedded, as far as there is time."""
        if time.monotonic() >= self.until:
            return self
        self.vectors.embed(first[self.waiting()[first]], self.until)
        self.vectors.embed(np.flatnonzero(self.waiting() & others), self.until)
        return self._replace(held=self.readable & self.vectors.held())

    def cosines(self, pages: Mask, scores: Floats) -> Floats:
        """By page id. One far down by the scores, or without a vector, counts as average."""
        known, cosines = np.flatnonzero(pages & self.held), np.zeros(len(pages))
        if len(known) > P.compared:
            known = known[np.argpartition(-scores[known], P.compared)[: P.compared]]
        if len(known):
            own = (self.vectors.of(known) @ self.vector).clip(0)
            cosines[pages], cosines[known] = own.mean(), own
        return cosines

    def nearness(self, passage: Passage) -> tuple[float, float]:
        """The cosine of its heading and snippet, and their late interaction with the query.

        For that, as in ColBERT (Khattab and Zaharia, 2020), each of the query's tokens takes the
        nearest of theirs, less the marks at both ends. More of the passage measures worse.
        """
        heading = "".join(passage.headings[-1:]).lstrip("0123456789. ")
        text = f"{heading}. {passage.snippet.text.strip('…')}"
        tokens = self.vectors.encoder.token_vectors(text, _PASSAGE_TOKENS)
        asked, offered = (rows[1:-1] if len(rows) > 2 else rows for rows in (self.tokens, tokens))
        nearest = (unit(asked) @ unit(offered).T).max(axis=1)
        weights = np.vecdot(asked, asked) + 1e-9  # telling words have longer vectors
        cosine = unit(tokens.mean(axis=0)) @ self.vector
        return float(cosine), float(np.average(nearest, weights=weights))

    def waiting(self) -> Mask:
        return self.readable & ~self.vectors.held()
