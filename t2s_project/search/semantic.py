"""Dense retrieval: which sentence model reads a page, and the pages' vectors.

The nearest pages are found by the signs of their vectors, and those are then scored in full.
"""

import logging
import math
import os
import threading
import time
from collections.abc import Iterable, Mapping
from concurrent.futures import Future, wait
from typing import NamedTuple

import numpy as np

from t2s_project.errors import InputError
from t2s_project.knowledge.cache import cache_path, read_cached, write_cached
from t2s_project.scoring.arrays import Floats
from t2s_project.search.catalog import Catalog, Mask, PageIds
from t2s_project.search.model import Passage
from t2s_project.store.store import Store
from t2s_project.text.embeddings import Encoder, HubTimeout, load_encoder, model_files, opening
from t2s_project.text.vectors import Vectors

ENGLISH = "Xenova/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
VARIABLE, NO_MODEL = "T2S_SEARCH_MODEL", "none"
LEAST_SHARE = 0.1  # of the pages, for their languages to be worth a model's download
WAIT_SECONDS = 1.5  # of one search, for pages to be embedded
STORED_TYPE = "<f2"

_IN_ENGLISH = ("en", "")  # a page may be too short to have a language
_HUB_SECONDS = 3.0
_RETRY_SECONDS = 600.0
_RESCORED = 1000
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


def page_vector(store: Store, encoder: Encoder, page: int) -> tuple[int, Vectors]:
    """Of its title and opening, with the page's stamp. It is worked out only once."""
    stamp, title, text = store.stamped_text(page)
    return stamp, kept_vectors(store, encoder, "page", page, stamp, [opening(title, text)], 128)[0]


def kept_vectors(
    store: Store, encoder: Encoder, form: str, page: int, stamp: int, texts: list[str], tokens: int
) -> Vectors:
    """They take the place of the page's earlier ones in this form."""

    def make(place: int) -> bytes:
        # One at a time: a quantised model's output shifts a little with the rest of its batch.
        return encoder.encode([texts[place]], tokens).astype(STORED_TYPE).tobytes()

    sources = [text.encode(errors="replace") for text in texts]
    packed = store.derived.values(f"{form} {encoder.version}", page, stamp, sources, make)
    rows = np.frombuffer(b"".join(packed), STORED_TYPE).reshape(len(texts), encoder.dimensions)
    return rows.astype(np.float32)


class PageVectors:
    """One model's, by page id. `refresh` reads only the new ones."""

    def __init__(self, store: Store, catalog: Catalog, encoder: Encoder) -> None:
        self._store, self._catalog, self.encoder = store, catalog, encoder
        self._serial = 0
        self._stamps = np.zeros(0, np.int64)
        self._rows = np.zeros((0, encoder.dimensions), STORED_TYPE)
        self._signs = _signs(self._rows)

    def refresh(self) -> None:
        rows = list(self._store.derived.since(f"page {self.encoder.version}", self._serial))
        serials, pages, stamps, packed = zip(*rows, strict=True) if rows else ((),) * 4
        self._serial = max(serials, default=self._serial)
        if (size := max([len(self._catalog["stamp"]) - 1, *pages]) + 1) > len(self._stamps):
            room = (0, size + size // 8 - len(self._stamps))
            self._stamps, self._rows = (
                np.pad(self._stamps, room),
                np.pad(self._rows, (room, (0, 0))),
            )
            self._signs = np.pad(self._signs, ((0, 0), room))
        vectors = np.frombuffer(b"".join(packed), STORED_TYPE).reshape(-1, self._rows.shape[1])
        self._put(list(pages), stamps, vectors)

    def held(self) -> Mask:
        """The pages whose present text has a vector."""
        stamps = self._catalog["stamp"]
        return np.asarray(self._stamps[: len(stamps)] == stamps)

    def embed(self, pages: Iterable[int], until: float = math.inf) -> None:
        """In their order, until this time of the monotonic clock."""
        for page in pages:
            if time.monotonic() >= until:
                return
            stamp, vector = page_vector(self._store, self.encoder, page)
            self._put([page], [stamp], vector[None])

    def of(self, pages: PageIds) -> Vectors:
        return self._rows[pages].astype(np.float32)

    def nearest(self, query: Vectors, among: Mask, count: int) -> PageIds:
        if len(pages := np.flatnonzero(among)) > _RESCORED:
            differing = np.bitwise_count(self._signs ^ _signs(query[None])).sum(0, np.int16)
            pages = pages[np.argpartition(differing[pages], _RESCORED)[:_RESCORED]]
        return pages[np.argsort(-(self.of(pages) @ query), kind="stable")[:count]]

    def _put(self, pages: list[int], stamps: Iterable[int], vectors: Vectors) -> None:
        self._stamps[pages], self._rows[pages] = list(stamps), vectors
        self._signs[:, pages] = _signs(vectors)


def _signs(rows: Vectors) -> np.typing.NDArray[np.uint64]:
    """A column of bits for each row."""
    bits = np.packbits(~np.signbit(rows), axis=1)
    return np.pad(bits, ((0, 0), (0, -bits.shape[1] % 8))).view(np.uint64).T.copy()


class DenseQuery(NamedTuple):
    """A query as its model reads it."""

    model: str
    vectors: PageVectors
    vector: Vectors
    readable: Mask
    held: Mask  # those that had a vector when it was last looked at
    until: float  # of the monotonic clock; pages that lack a vector get one until then

    def reaching(self, first: PageIds, others: Mask) -> "DenseQuery":
        """After these pages have been embedded, as far as there is time."""
        if time.monotonic() >= self.until:
            return self
        self.vectors.embed(first[self.waiting()[first]].tolist(), self.until)
        self.vectors.embed(np.flatnonzero(self.waiting() & others).tolist(), self.until)
        return self._replace(held=self.readable & self.vectors.held())

    def cosines(self, pages: Mask) -> Floats:
        """By page id. One without a vector counts as average, so that its words decide."""
        known, cosines = np.flatnonzero(pages & self.held), np.zeros(len(pages))
        if len(known):
            own = (self.vectors.of(known) @ self.vector).clip(0)
            cosines[pages], cosines[known] = own.mean(), own
        return cosines

    def cosine_of(self, passage: Passage) -> float:
        """By its heading and snippet. More of it takes longer, and measures worse."""
        heading = "".join(passage.headings[-1:]).lstrip("0123456789. ")
        text = f"{heading}. {passage.snippet.text.strip('…')}"
        return float(self.vectors.encoder.encode([text], _PASSAGE_TOKENS)[0] @ self.vector)

    def waiting(self) -> Mask:
        return self.readable & ~self.vectors.held()
