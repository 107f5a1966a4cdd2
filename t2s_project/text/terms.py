"""A page's terms as a bag of integer ids, counted once and then used by every score.

What is known of a term is an array indexed by its id. The ids hold within one process; what is
stored or sent has the terms themselves.
"""

import threading
import weakref
from collections.abc import (
    Callable,
    Collection,
    ItemsView,
    Iterable,
    Iterator,
    KeysView,
    Mapping,
    Sequence,
)
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self
from zlib import crc32

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import ArrayLike, DTypeLike, NDArray

from t2s_project.page.document import SiteLabels

Ids = NDArray[np.intp]

DICTIONARY_SIZE = 250_000  # of a language; then a new dictionary is begun

_SPELLING_BYTES, _TOO_LONG = 24, b"%b\n"
_dictionaries: dict[str, "TermDictionary"] = {}


def term_key(text: str) -> int:
    """A hash of a term or a URL, which is the same in every process."""
    return crc32(text.encode())


def term_keys(texts: Collection[str]) -> NDArray[np.uint32]:
    """The `term_key` of each."""
    return np.fromiter(map(crc32, map(str.encode, texts)), np.uint32, len(texts))


class TermDictionary:
    """Numbers the terms of one language as they are met."""

    def __init__(self) -> None:
        self._ids, self._terms = {"": 0}, [""]
        self._lock = threading.Lock()
        self.term: Callable[[int], str] = self._terms.__getitem__

    def __len__(self) -> int:
        return len(self._terms)

    def id(self, term: str) -> int:
        if (number := self._ids.get(term)) is None:
            with self._lock:
                self._terms.append(term)
                number = self._ids.setdefault(term, len(self._terms) - 1)
        return number

    def ids(self, terms: Sequence[str]) -> Ids:
        known = self._ids.get
        return np.array([known(term) or self.id(term) for term in terms], np.intp)

    def terms(self, ids: Ids) -> list[str]:
        return list(map(self.term, ids.tolist()))

    def terms_from(self, first: int) -> list[str]:
        return self._terms[first:]


def dictionary_of(language: str) -> TermDictionary:
    """The one that new pages get. Earlier pages keep theirs."""
    if not (dictionary := _dictionaries.get(language)) or len(dictionary) > DICTIONARY_SIZE:
        dictionary = _dictionaries[language] = TermDictionary()
    return dictionary


def forget_terms(language: str) -> None:
    _dictionaries.pop(language, None)


@dataclass
class _Values:
    """Only the terms that were asked for take room."""

    rows: NDArray[np.int32]  # by id; 0 for a term without a value
    values: NDArray[Any]
    size: int

    def append(self, count: int, values: ArrayLike) -> None:
        start, self.size = self.size, self.size + count
        self.values = _grown(self.values, self.size)
        self.values[start : self.size] = values


class TermColumn:
    """A value for each term of one language. `compute` gets the terms that are new to it."""

    def __init__(
        self,
        compute: Callable[[list[str]], ArrayLike],
        dtype: DTypeLike,
        shape: tuple[int, ...] = (),
    ) -> None:
        self._compute, self._dtype, self._shape = compute, dtype, shape
        self._lock = threading.Lock()
        self._tables = weakref.WeakKeyDictionary[TermDictionary, _Values]()

    def at(self, dictionary: TermDictionary, ids: Ids) -> NDArray[Any]:
        """The values, in the shape of `ids`."""
        with self._lock:
            table = self._table(dictionary, 1)
            table.rows = _grown(table.rows, len(dictionary))
            if np.count_nonzero(rows := table.rows.take(ids)) < rows.size:
                new = list(dict.fromkeys(ids[rows == 0].tolist()))
                start = table.size
                table.append(len(new), self._compute(list(map(dictionary.term, new))))
                table.rows[new] = np.arange(start, table.size)
                rows = table.rows.take(ids)
            return table.values.take(rows, axis=0)

    def __getitem__(self, counts: "TermCounts") -> NDArray[Any]:
        return self.at(counts.dictionary, counts.ids)

    def _table(self, dictionary: TermDictionary, blank_rows: int) -> _Values:
        if (table := self._tables.get(dictionary)) is None:
            values = np.zeros((blank_rows, *self._shape), self._dtype)
            table = self._tables[dictionary] = _Values(np.zeros(0, np.int32), values, blank_rows)
        return table


class FullColumn(TermColumn):
    """For what is cheap to compute: all of a dictionary's new terms get their values at once."""

    def at(self, dictionary: TermDictionary, ids: Ids) -> NDArray[Any]:
        with self._lock:
            table = self._table(dictionary, 0)
            if new := dictionary.terms_from(table.size):
                table.append(len(new), self._compute(new))
            return table.values.take(ids)


def _grown(array: NDArray[Any], size: int) -> NDArray[Any]:
    """With at least so many rows; the new ones are zero."""
    if len(array) >= size:
        return array
    grown = np.zeros((size + size // 2, *array.shape[1:]), array.dtype)
    grown[: len(array)] = array
    return grown


def _spellings(terms: list[str]) -> list[bytes]:
    lines = (term.encode().replace(b"%", b"%%") + b"\n" for term in terms)
    return [line if len(line) <= _SPELLING_BYTES else _TOO_LONG for line in lines]


_SPELLINGS = FullColumn(_spellings, f"S{_SPELLING_BYTES}")
TERM_KEYS = FullColumn(term_keys, np.uint32)


class Tokens(NamedTuple):
    """A text's terms of one word, in order. Line n has those from lines[n] to lines[n + 1]."""

    dictionary: TermDictionary
    ids: Ids
    lines: Ids

    def followed_by(self, other: "Tokens") -> "Tokens":
        ids, lines = other.ids, np.concatenate([self.lines, other.lines[1:] + len(self.ids)])
        if other.dictionary is not self.dictionary:
            ids = self.dictionary.ids(other.dictionary.terms(ids))
        return Tokens(self.dictionary, np.concatenate([self.ids, ids]), lines)

    def select(self, chosen: NDArray[np.bool_]) -> "Tokens":
        places = chosen.nonzero()[0]
        return Tokens(self.dictionary, self.ids.take(places), places.searchsorted(self.lines))

    def spans(self, windows: Sequence[tuple[int, float, float]]) -> Ids:
        """The starts and the stops of parts of lines, whose bounds there run from 0 to 1."""
        given = np.array(windows).T
        lines = given[0].astype(np.intp)
        first = self.lines.take(lines)
        return np.array(given[1:] * (self.lines.take(lines + 1) - first) + first + 0.5, np.intp)


class TermCounts(Mapping[str, int]):
    """A bag of terms as parallel arrays. Of `ids` and `terms`, one is made from the other."""

    tokens: Tokens | None = None  # the text that was counted; it is not stored

    def __init__(self, dictionary: TermDictionary, frequencies: NDArray[np.integer]) -> None:
        self.dictionary, self.frequencies = dictionary, frequencies

    @classmethod
    def of_ids(cls, dictionary: TermDictionary, ids: Ids, frequencies: NDArray[np.integer]) -> Self:
        counts = cls(dictionary, frequencies)
        counts.ids = ids
        return counts

    @classmethod
    def of_terms(cls, language: str, terms: Iterable[str], frequencies: ArrayLike) -> Self:
        counts = cls(dictionary_of(language), np.asarray(frequencies, np.int64))
        counts.terms = list(terms)
        return counts

    @cached_property
    def ids(self) -> Ids:
        return self.dictionary.ids(self.terms)

    @cached_property
    def terms(self) -> list[str]:
        return self.dictionary.terms(self.ids)

    def select(self, chosen: NDArray[np.bool_] | Ids) -> Self:
        """Some of the terms, by a mask or by their places."""
        if "ids" in vars(self):
            return self.of_ids(self.dictionary, self.ids[chosen], self.frequencies[chosen])
        selected = type(self)(self.dictionary, self.frequencies[chosen])
        selected.terms = [self.terms[place] for place in np.arange(len(self))[chosen].tolist()]
        return selected

    def raised_to(self, counts: Mapping[str, int]) -> Self:
        """With at least these counts."""
        given = self.dictionary.ids(list(counts))
        own = self.ids
        by_id = np.zeros(len(self.dictionary), np.int32)
        by_id[own] = self.frequencies
        ids = np.append(own, given[by_id[given] == 0])
        by_id[given] = np.maximum(by_id[given], list(counts.values()))
        raised = self.of_ids(self.dictionary, ids, by_id[ids])
        raised.tokens = self.tokens
        return raised

    def places_of(self, terms: Sequence[str]) -> dict[str, int]:
        """Of those that are here."""
        places = self.among(terms).nonzero()[0]
        return dict(zip(self.dictionary.terms(self.ids[places]), places.tolist(), strict=True))

    def among(self, terms: Sequence[str]) -> NDArray[np.bool_]:
        """For each term here, whether it is one of these."""
        if "ids" not in vars(self):  # most of a stored page's terms never need one
            return np.fromiter(map(set(terms).__contains__, self.terms), bool, len(self))
        own, given = self.ids, self.dictionary.ids(terms)
        is_given = np.zeros(len(self.dictionary), bool)
        is_given[given] = True
        return is_given.take(own)

    def lines(self) -> bytes:
        """The terms in UTF-8, each ending in a line break. Most need no string for that."""
        spellings = _SPELLINGS[self]
        long = self.dictionary.terms(self.ids[spellings == _TOO_LONG])
        return spellings.tobytes().translate(None, b"\0") % tuple(map(str.encode, long))

    def __len__(self) -> int:
        return len(self.frequencies)

    def __iter__(self) -> Iterator[str]:
        return iter(self.terms)

    def __getitem__(self, term: str) -> int:
        return self._by_term[term]

    def __repr__(self) -> str:
        return repr(self._by_term)

    def keys(self) -> KeysView[str]:
        return self._by_term.keys()

    def items(self) -> ItemsView[str, int]:
        return self._by_term.items()

    @cached_property
    def _by_term(self) -> dict[str, int]:
        return dict(zip(self.terms, self.frequencies.tolist(), strict=True))


class PageTerms(Struct, frozen=True):
    """Terms are stems; those of several words are joined by underscores."""

    language: str
    counts: TermCounts  # over the title and the main text
    title: tuple[str, ...] = ()
    lead: tuple[str, ...] = ()  # the opening sentences, in order
    kind: tuple[str, ...] = ()  # what the opening says that its subject is: french, painter
    labels: SiteLabels = SiteLabels()  # as text, since only the page's markup has them

    @classmethod
    def of(cls, language: str, counts: Mapping[str, int], *opening: Sequence[str]) -> Self:
        """From counts by term, and then the title, the lead and the kind."""
        bag = TermCounts.of_terms(language, counts, list(counts.values()))
        title, lead, kind = map(tuple, (*opening, (), (), ())[:3])
        return cls(language, bag, title, lead, kind)

    def raised_to(self, counts: Mapping[str, int]) -> Self:
        """With at least these counts."""
        return replace(self, counts=self.counts.raised_to(counts)) if counts else self


class Label(Struct, frozen=True, array_like=True):
    """A name of a class or concept."""

    text: str
    language: str = ""  # ISO 639-1; empty when the file gives none
