"""WordNet 3.0 with its morphology, compiled by tools/build_lexicon.py. A sense is an integer."""

import zlib
from bisect import bisect_left
from collections.abc import Iterable
from functools import cache, lru_cache
from importlib.resources import files
from typing import Literal, NamedTuple

import numpy as np
from msgspec import Struct, msgpack, structs

Relation = Literal[
    "hypernym",
    "hyponym",
    "instance_of",
    "instance",
    "topic",  # from a sense to its subject: "tendon" to "anatomy"
    "topic_member",
    "region",
    "region_member",
    "meronym",  # parts, members and substances
    "holonym",
    "derivation",
    "pertainym",  # from "solar" to "sun"
    "pertaining",  # from "sun" to "solar"
    "similar",
]
NARROWER: tuple[Relation, ...] = ("hyponym", "instance")
BROADER: tuple[Relation, ...] = ("hypernym", "instance_of")

_PARTS = {"noun": "n", "verb": "v", "adj": "a", "adv": "r"}
_PROPER = 128
# WordNet's detachment rules, by last letter: suffix, replacement, parts of speech. An unknown word
# in -er is far more often a name than an adjective, so the lexicon lists the comparatives.
DETACHMENT = {
    "s": (
        ("s", "", "nv"),
        ("ies", "y", "nv"),
        *((end + "es", end, "nv") for end in ("s", "x", "z", "ch", "sh", "o")),
    ),
    "d": (("ed", "e", "v"), ("ed", "", "v")),
    "g": (("ing", "e", "v"), ("ing", "", "v")),
    "n": (("men", "man", "n"),),
}


class WordNetTables(Struct):
    """WordNet as columns. Words, terms and senses are row numbers, stored as "<u4".

    A `*_starts` column cuts the columns after it into rows: row i is starts[i]:starts[i + 1].
    """

    words: str  # lower-case lemmas, sorted, one a line
    word_terms: memoryview
    word_starts: memoryview
    word_senses: memoryview  # nouns, verbs, adjectives, adverbs; each in rank order
    word_counts: memoryview  # uses in WordNet's tagged corpus
    sense_starts: memoryview
    sense_words: memoryview
    sense_shares: bytes  # a byte each: the chance that the term means this sense, in 255ths
    sense_ranks: bytes  # a byte each
    pointer_starts: memoryview
    pointer_targets: memoryview
    pointer_kinds: bytes  # a byte each: an index into `relations`
    relations: list[str]
    sense_categories: bytes  # a byte each: an index into `categories`, plus 128 for a name
    categories: list[str]
    irregular: dict[str, str]  # an inflected form that no suffix rule explains, and its lemma
    odd_forms: dict[str, str]  # a word that is no lemma, and its term, if that is not its stem
    terms: str  # sorted, one a line; the first is empty, for idioms
    term_starts: memoryview
    term_words: memoryview  # the plainest spelling first
    heads: dict[str, tuple[int, int]]  # the rows of the phrases that begin with a stem

    def __post_init__(self) -> None:
        for name, column in structs.asdict(self).items():
            if isinstance(column, memoryview):  # as one that gives plain integers
                setattr(self, name, np.frombuffer(column, "<u4").astype(np.uint32).data)


class Reading(NamedTuple):
    """One sense of a word."""

    sense: int
    part: str  # n, v, a or r
    rank: int  # 1 for the word's commonest sense in this part of speech
    uses: int  # in WordNet's tagged corpus; mostly 0
    share: float  # the chance that the word or term means this, 0 to 1


class Lexicon:
    """Read-only. Words are lower-case, with spaces inside phrases."""

    def __init__(self, tables: WordNetTables) -> None:
        self.tables = tables
        self._words, self.all_terms = tables.words.split("\n"), tables.terms.split("\n")
        self._relations = {name: kind for kind, name in enumerate(tables.relations)}
        parts = "".join(_PARTS[name.partition(".")[0]] for name in tables.categories)
        self._parts = tables.sense_categories.translate(parts.ljust(_PROPER).encode() * 2).decode()
        self.sense = lru_cache(maxsize=5000)(self._sense)  # taxonomies name the same ones again

    def __len__(self) -> int:
        """The number of senses."""
        return len(self._parts)

    def senses(self, word: str, parts: str = "nvar") -> list[Reading]:
        """The senses of a word or phrase in any inflection, by part of speech and then by rank."""
        found: dict[int, tuple[int, int, float]] = {}
        for row, allowed in self._rows(" ".join(word.lower().replace("_", " ").split())):
            for index, sense in enumerate(self._senses_at(row), self.tables.word_starts[row]):
                if (part := self._parts[sense]) in allowed:
                    rank, uses = self._rank(row, sense), self.tables.word_counts[index]
                    first, total, weight = found.get(sense, (rank, 0, 0.0))
                    found[sense] = first, total + uses, weight + sense_weight(part, rank, uses)
        whole = sum(weight for _, _, weight in found.values())
        readings = (
            Reading(sense, self._parts[sense], rank, uses, weight / whole)
            for sense, (rank, uses, weight) in found.items()
            if self._parts[sense] in parts
        )
        return sorted(readings, key=lambda reading: "nvar".index(reading.part))

    def _sense(self, name: str) -> int | None:
        """The sense with a name such as "bird.n.01"; None if there is none."""
        word, _, rank = name.lower().rpartition(".")
        word, _, part = word.rpartition(".")
        row = _find(self._words, word.replace("_", " "))
        if row is None or not rank.isdecimal() or len(rank) > 3:
            return None
        senses = [s for s in self._senses_at(row) if self._parts[s] == part.replace("s", "a")]
        return senses[int(rank) - 1] if 0 < int(rank) <= len(senses) else None

    def name(self, sense: int) -> str:
        rank = self.tables.sense_ranks[self.tables.sense_starts[sense]]
        return f"{self.lemmas(sense)[0].replace(' ', '_')}.{self._parts[sense]}.{rank:02}"

    def lemmas(self, sense: int) -> list[str]:
        starts = self.tables.sense_starts
        return [self._words[r] for r in self.tables.sense_words[starts[sense] : starts[sense + 1]]]

    def terms(self, sense: int) -> list[tuple[str, int, float]]:
        """Each lemma's term, the sense's rank for it, and the chance that the term means it."""
        tables = self.tables
        return [
            (term, tables.sense_ranks[place], tables.sense_shares[place] / 255)
            for place in range(tables.sense_starts[sense], tables.sense_starts[sense + 1])
            if (term := self.all_terms[tables.word_terms[tables.sense_words[place]]])
        ]

    def part(self, sense: int) -> str:
        return self._parts[sense]

    def category(self, sense: int) -> str:
        """WordNet's coarse class, such as "noun.animal"."""
        return self.tables.categories[self.tables.sense_categories[sense] % _PROPER]

    def is_proper(self, sense: int) -> bool:
        """Whether the sense is written with a capital."""
        return self.tables.sense_categories[sense] >= _PROPER

    def is_instance(self, sense: int) -> bool:
        return bool(self.related(sense, "instance_of"))

    def related(self, sense: int, *relations: Relation) -> list[int]:
        """The senses one pointer away."""
        tables, kinds = self.tables, [self._relations[relation] for relation in relations]
        places = range(tables.pointer_starts[sense], tables.pointer_starts[sense + 1])
        return [tables.pointer_targets[p] for p in places if tables.pointer_kinds[p] in kinds]

    def closure(
        self, senses: Iterable[int], relations: Iterable[Relation] = NARROWER, max_depth: int = 99
    ) -> dict[int, int]:
        """The senses and all that the relations lead to, nearest first, each with its distance."""
        tables, wanted = self.tables, {self._relations[relation] for relation in relations}
        starts, targets, kinds = tables.pointer_starts, tables.pointer_targets, tables.pointer_kinds
        depths = dict.fromkeys(senses, 0)
        queue = list(depths)
        for sense in queue:
            depth = depths[sense] + 1
            if depth > max_depth:
                break
            for place in range(starts[sense], starts[sense + 1]):
                if kinds[place] in wanted and (target := targets[place]) not in depths:
                    depths[target] = depth
                    queue.append(target)
        return depths

    def parts_of_speech(self, word: str) -> str:
        """Those of "nvar" that a lower-case word can be; empty if WordNet lacks it."""
        found = {
            self._parts[sense]
            for row, allowed in self._rows(word)
            for sense in self._senses_at(row)
            if self._parts[sense] in allowed
        }
        return "".join(part for part in "nvar" if part in found)

    def terms_by_word(self) -> dict[str, str]:
        """For lower-case words. The term of any other word is its Snowball stem."""
        rows = zip(self._words, self.tables.word_terms, strict=True)
        lemmas = {word: self.all_terms[row] for word, row in rows if word.isalpha()}
        return lemmas | self.tables.odd_forms

    def surface(self, term: str) -> str | None:
        """The usual spelling of a term; None if WordNet lacks it."""
        tables, row = self.tables, _find(self.all_terms, term)
        return self._words[tables.term_words[tables.term_starts[row]]] if row else None

    def terms_from(self, words: str) -> list[str]:
        """The terms of several words that are these stems, or go on from them."""
        rows = self.tables.heads.get(words.partition("_")[0])
        if rows is None:
            return []
        if "_" not in words:
            return self.all_terms[slice(*rows)]
        start = bisect_left(self.all_terms, words, *rows)
        stop = bisect_left(self.all_terms, words + "`", start, rows[1])  # "`" comes after "_"
        return [t for t in self.all_terms[start:stop] if t[len(words) : len(words) + 1] in "_"]

    def _rows(self, word: str) -> list[tuple[int, str]]:
        """The entries that a word may be a form of, each with the parts of speech allowed."""
        forms = [(word, "nvar"), *self._lemmas_of(word)]
        if " " in word or "-" in word:
            first, *rest = words = word.replace("-", " ").split() or [""]
            forms += [(" ".join([lemma, *rest]), "n") for lemma, _ in self._lemmas_of(first)]
            forms += [
                (joint.join([*words[:-1], last]), "nvar")
                for last, _ in [(words[-1], ""), *self._lemmas_of(words[-1])]
                for joint in " -"
            ]
        rows = [(_find(self._words, form), parts) for form, parts in dict.fromkeys(forms)]
        return [(row, parts) for row, parts in rows if row is not None]

    def _lemmas_of(self, word: str) -> list[tuple[str, str]]:
        if word in self.tables.irregular:
            return [(self.tables.irregular[word], "nva")]
        row = _find(self._words, word) if word.endswith("ed") else None
        is_verb = row is not None and "v" in map(self.part, self._senses_at(row))
        return [] if is_verb else base_forms(word)  # "seed" is no form of "see"

    def _senses_at(self, row: int) -> Iterable[int]:
        starts = self.tables.word_starts
        return self.tables.word_senses[starts[row] : starts[row + 1]]

    def _rank(self, row: int, sense: int) -> int:
        place = self.tables.sense_starts[sense]
        while self.tables.sense_words[place] != row:
            place += 1
        return self.tables.sense_ranks[place]


def _find(items: list[str], item: str) -> int | None:
    """Its place in a sorted list."""
    place = bisect_left(items, item)
    return place if place < len(items) and items[place] == item else None


def base_forms(word: str) -> list[tuple[str, str]]:
    """Lemmas to look up for a regular form, each with the parts of speech that it must have.

    >>> base_forms("flies")
    [('flie', 'nv'), ('fly', 'nv')]
    """
    if not word.endswith(("s", "ed", "ing", "men")) or word.endswith("ss"):
        return []
    return [
        (word[: -len(suffix)] + replacement, parts)
        for suffix, replacement, parts in DETACHMENT[word[-1]]
        if word.endswith(suffix) and len(word) > len(suffix) + (not replacement)
    ]


def sense_weight(part: str, rank: int, uses: int) -> float:
    """How common a sense is. Most were never counted; their rank is then all there is to go by."""
    return uses + (1.0 if part == "n" else 0.5) / float(rank**1.5)


@cache
def load_lexicon() -> Lexicon:
    data = files("t2s_project.text").joinpath("data", "wordnet.bin").read_bytes()
    return Lexicon(msgpack.decode(zlib.decompress(data), type=WordNetTables))
