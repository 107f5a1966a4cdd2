"""The store's small columns as arrays, so that filters and cluster scores cost no SQL."""

import zlib
from collections.abc import Callable, Container, Iterable
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from t2s_project.config.times import unix_time
from t2s_project.scoring.arrays import Floats, Numbers
from t2s_project.search.model import Filters
from t2s_project.store.derived import stamp_of
from t2s_project.store.store import Store

Mask = NDArray[np.bool_]
PageIds = NDArray[np.intp]

LEAST_SERIES = 10  # titles

_ROWS_AT_ONCE = 20_000
_NUMBERING = b"0123456789."
_COLUMNS: dict[str, type[np.generic]] = {
    "listed": np.bool_,  # neither gone nor an RDF document
    "crawl": np.int32,
    "cluster": np.intp,
    "t2s": np.float64,
    "relevance": np.float64,
    "on_topic": np.bool_,
    "soft_error": np.bool_,
    "duplicate": np.bool_,
    "host": np.int32,
    "language": np.int32,
    "time": np.float64,
    "text": np.int64,  # a hash, the same for duplicates, and for one URL in several crawls
    "stamp": np.int64,  # differs when its title or text does
    "title": np.uint32,  # a hash, without a section's number
    "series": np.uint32,  # the same without any number
}


class Catalog:
    """Columns indexed by page id. `refresh` reads only the rows that have changed."""

    def __init__(self, store: Store) -> None:
        self._store, self._deletions = store, 0
        self._clear()

    def _clear(self) -> None:
        self._revision = 0
        self._columns = {name: np.zeros(1, kind) for name, kind in _COLUMNS.items()}
        self._hosts, self._languages = Numbers[str](), Numbers[str]()
        self.paths: dict[int, tuple[str, ...]] = {}

    def __getitem__(self, column: str) -> NDArray[Any]:
        return self._columns[column]

    def refresh(self) -> None:
        with self._store.snapshot():
            revision = self._store.revision
            if revision == self._revision:
                return
            if self._deletions != (deletions := self._store.deletions):
                self._deletions = deletions
                self._clear()
            changed = self._store.changed_since(self._revision)
            while self._take(islice(changed, _ROWS_AT_ONCE)):
                pass
            self.paths = self._store.cluster_paths()
        self._revision = revision
        for name in ("in_series", "_is_shared"):
            vars(self).pop(name, None)

    @cached_property
    def in_series(self) -> Mask:
        """Pages whose titles differ from many others only in numbers, as release notes do."""
        series, numbered = self["series"], self["listed"] & (self["series"] != self["title"])
        titles = np.unique(self["title"][numbered], return_index=True)[1]
        names, sizes = np.unique(series[numbered][titles], return_counts=True)
        return np.asarray(numbered & np.isin(series, names[sizes >= LEAST_SERIES]))

    @cached_property
    def _is_shared(self) -> Mask:
        """Another page has its text."""
        texts = np.sort(self["text"])
        return np.isin(self["text"], texts[1:][texts[1:] == texts[:-1]])

    def languages(self, mask: Mask) -> dict[str, int]:
        """How many of the given pages each has, commonest first."""
        pages = np.bincount(self["language"][mask], minlength=len(self._languages))
        used = {code: int(pages[n]) for code, n in self._languages.items() if code and pages[n]}
        return dict(sorted(used.items(), key=lambda pair: (-pair[1], pair[0])))

    def allowed(self, filters: Filters) -> Mask:
        mask: Mask = self["listed"].copy()
        if filters.crawls:
            mask &= self.of_crawls(map(self._store.crawl_id, filters.crawls))
        if filters.clusters:
            roots = tuple(f"{name.strip('/').casefold()}/" for name in filters.clusters)
            names = ((f"{'/'.join(path).casefold()}/", n) for n, path in self.paths.items())
            mask &= self._among("cluster", names, lambda name: name.startswith(roots))
        if filters.hosts:
            ends = tuple(f".{host}" for host in filters.hosts)
            mask &= self._among("host", self._hosts.items(), lambda host: f".{host}".endswith(ends))
        if filters.languages:
            mask &= self.in_languages(filters.languages)
        if filters.after is not None:
            mask &= self["time"] >= filters.after
        if filters.before is not None:
            mask &= self["time"] < filters.before
        if filters.on_topic:
            mask &= self["on_topic"]
        return mask

    def in_languages(self, codes: Container[str]) -> Mask:
        return self._among("language", self._languages.items(), codes.__contains__)

    def folded(self, pages: Mask, scores: Floats, count: int | None = None) -> PageIds:
        """The pages, or so many, best first. Of those with one text, the original stands for all.

        If several crawls have it, it is that of the crawl whose topic it is most on.
        """
        shared = np.flatnonzero(pages & self._is_shared)
        is_copy, is_off = self["duplicate"][shared], ~self["on_topic"][shared]
        relevance = self["relevance"][shared] * ~is_copy
        shared = shared[np.lexsort((-scores[shared], -relevance, is_off, is_copy))]
        standing = pages & ~self._is_shared
        standing[shared[np.unique(self["text"][shared], return_index=True)[1]]] = True
        found = np.flatnonzero(standing)
        if count and count < len(found):
            found = found[scores[found] >= np.partition(scores[found], -count)[-count]]
        ties = -self["relevance"][found], ~self["on_topic"][found], self["duplicate"][found]
        return found[np.lexsort((*ties, -scores[found]))][:count]

    def of_crawls(self, ids: Iterable[int]) -> Mask:
        return np.isin(self["crawl"], list(ids))

    def under(self, path: tuple[str, ...]) -> Mask:
        """The pages of a cluster and of those below it."""
        clusters = [number for number, own in self.paths.items() if own[: len(path)] == path]
        return np.isin(self["cluster"], clusters)

    def _among(
        self, column: str, numbered: Iterable[tuple[str, int]], passes: Callable[[str], bool]
    ) -> Mask:
        return np.isin(self[column], [number for name, number in numbered if passes(name)])

    def _take(self, rows: Iterable[Any]) -> bool:
        """Whether there were any."""
        changed = []
        for *numbers, host, language, date, fetched_at, text, title, digest in rows:
            numbers += self._hosts[host], self._languages[language]
            time = (date and unix_time(date)) or fetched_at
            name = title.encode().lstrip(_NUMBERING)
            names = zlib.crc32(name), zlib.crc32(name.translate(None, _NUMBERING))
            changed.append((*numbers, time, hash(text), stamp_of(title, digest), *names))
        if not changed:
            return False
        table = np.array(changed, [("page", np.intp), *_COLUMNS.items()])
        growth = max(0, table["page"].max() + 1 - len(self["listed"]))
        for name, column in self._columns.items():
            self._columns[name] = np.pad(column, (0, growth))
            self._columns[name][table["page"]] = table[name]
        return True
