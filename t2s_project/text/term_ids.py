"""Terms as integer ids, so that what is known of a term is an array indexed by its id.

The ids hold within one process. What is stored or sent has the terms themselves.
"""

import threading
import weakref
from collections.abc import Callable, ItemsView, Iterable, Iterator, KeysView, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Ids = NDArray[np.intp]

MOST_TERMS = 150_000  # of a language; then a new dictionary is begun
NO_TERM = 0  # the id of the empty term

_dictionaries: dict[str, "TermDictionary"] = {}


class TermDictionary:
    """Numbers the terms of one language as they are met."""

    def __init__(self) -> None:
        self._ids, self._terms = {"": NO_TERM}, [""]
        self._lock = threading.Lock()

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
        return list(map(self._terms.__getitem__, ids.tolist()))


def dictionary_of(language: str) -> TermDictionary:
    """The one that new pages get. Earlier pages keep theirs."""
    if not (dictionary := _dictionaries.get(language)) or len(dictionary) > MOST_TERMS:
        dictionary = _dictionaries[language] = TermDictionary()
    return dictionary


def forget_terms(language: str) -> None:
    _dictionaries.pop(language, None)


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
        self._tables: weakref.WeakKeyDictionary[TermDictionary, tuple[NDArray[Any], NDArray[Any]]]
        self._tables = weakref.WeakKeyDictionary()

    @classmethod
    def of_each(cls, compute: Callable[[str], object], dtype: DTypeLike) -> Self:
        return cls(lambda terms: np.fromiter(map(compute, terms), dtype, len(terms)), dtype)

    def at(self, dictionary: TermDictionary, ids: Ids) -> NDArray[Any]:
        """The values, in the shape of `ids`."""
        with self._lock:
            values, known = self._table(dictionary)
            if len(new := ids[~known.take(ids)]):
                new = np.array(list(dict.fromkeys(new.tolist())))
                values[new], known[new] = self._compute(dictionary.terms(new)), True
            return values.take(ids, axis=0)

    def __getitem__(self, counts: "TermCounts") -> NDArray[Any]:
        return self.at(counts.dictionary, counts.ids)

    def _table(self, dictionary: TermDictionary) -> tuple[NDArray[Any], NDArray[Any]]:
        table = self._tables.get(dictionary)
        if table is None or len(table[1]) < len(dictionary):
            # Zeros take no memory until they are written.
            size = max(2 * len(dictionary), MOST_TERMS // 4)
            old, table = table, (np.zeros((size, *self._shape), self._dtype), np.zeros(size, bool))
            if old:
                filled = np.flatnonzero(old[1])
                table[0][filled], table[1][filled] = old[0][filled], True
            self._tables[dictionary] = table
        return table


class Tokens(NamedTuple):
    """A text's terms of one word, in order, each with its offset in the text."""

    text: bytes
    dictionary: TermDictionary
    ids: Ids
    offsets: Ids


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
        return self.of_ids(self.dictionary, self.ids[chosen], self.frequencies[chosen])

    def raised_to(self, counts: Mapping[str, int]) -> Self:
        ids, least = self.dictionary.ids(list(counts)), np.array(list(counts.values()))
        places = self.places(ids)
        is_new = places < 0
        frequencies = np.append(self.frequencies, least[is_new])
        np.maximum.at(frequencies, places[~is_new], least[~is_new])
        raised = self.of_ids(self.dictionary, np.append(self.ids, ids[is_new]), frequencies)
        raised.tokens = self.tokens
        return raised

    def places(self, ids: Ids) -> Ids:
        """Where each of these terms is; -1 for one that is not here."""
        order, ordered = self._index
        at = ordered.searchsorted(ids)
        return np.where(ordered[at] == ids, order[at], -1)

    def frequencies_of(self, terms: Sequence[str]) -> list[int]:
        """0 for a term that is not here."""
        found = np.append(self.frequencies, 0)[self.places(self.dictionary.ids(terms))]
        return list(found.tolist())

    def among(self, terms: Sequence[str]) -> NDArray[np.bool_]:
        """For each term here, whether it is one of these."""
        found = np.zeros(len(self) + 1, bool)
        found[self.places(self.dictionary.ids(terms))] = True
        return found[:-1]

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
    def _index(self) -> tuple[Ids, Ids]:
        """The ids in order, with their places. The last is greater than any."""
        order = self.ids.argsort()
        return np.append(order, -1), np.append(self.ids[order], np.iinfo(np.intp).max)

    @cached_property
    def _by_term(self) -> dict[str, int]:
        return dict(zip(self.terms, self.frequencies.tolist(), strict=True))
