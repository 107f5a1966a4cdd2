"""WordNet 3.0, compiled by tools/build_lexicon.py. A sense is an integer."""

from bisect import bisect_left
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from typing import Literal, NamedTuple

from t2s_project.text.morphology import base_forms
from t2s_project.text.tables import Tables, sense_weight, unpack_numbers, unpack_tables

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


class Reading(NamedTuple):
    """One sense of a word."""

    sense: int
    part: str  # n, v, a or r
    rank: int  # 1 for the word's commonest sense in this part of speech
    uses: int  # in WordNet's tagged corpus; mostly 0
    share: float  # the chance that the word or term means this, 0 to 1


class Lexicon:
    """Read-only. Words are lower-case, with spaces inside phrases."""

    def __init__(self, tables: Tables) -> None:
        self.tables = tables  # for callers that work on whole columns
        self._words = tables.words.split("\n")
        self._heads = tables.heads
        self.all_terms = tables.terms.split("\n")
        self._word_terms = unpack_numbers(tables.word_terms)
        self._term_words = unpack_numbers(tables.term_words)
        self._term_starts = unpack_numbers(tables.term_starts)
        self._word_starts = unpack_numbers(tables.word_starts)
        self._word_senses = unpack_numbers(tables.word_senses)
        self._word_counts = unpack_numbers(tables.word_counts)
        self._sense_starts = unpack_numbers(tables.sense_starts)
        self._sense_words = unpack_numbers(tables.sense_words)
        self._shares = tables.sense_shares
        self._ranks = tables.sense_ranks
        self._pointer_starts = unpack_numbers(tables.pointer_starts)
        self._targets = unpack_numbers(tables.pointer_targets)
        self._kinds = tables.pointer_kinds
        self._relations = {name: kind for kind, name in enumerate(tables.relations)}
        self._sense_categories = tables.sense_categories
        self._categories = tables.categories
        parts = "".join(_PARTS[name.partition(".")[0]] for name in tables.categories)
        table = (parts.ljust(_PROPER) * 2).encode()
        self._parts = tables.sense_categories.translate(table).decode()
        self._irregular = tables.irregular

    def __len__(self) -> int:
        """The number of senses."""
        return len(self._parts)

    def senses(self, word: str, parts: str = "nvar") -> list[Reading]:
        """The senses of a word or phrase in any inflection, by part of speech and then by rank."""
        found = self._readings(self._rows(" ".join(word.lower().replace("_", " ").split())))
        wanted = (reading for reading in found if reading.part in parts)
        return sorted(wanted, key=lambda reading: "nvar".index(reading.part))

    def term_senses(self, term: str) -> list[Reading]:
        """The senses of all the words that give this term, likeliest first."""
        found = self._readings((row, "nvar") for row in self._words_of(term))
        return sorted(found, key=lambda reading: -reading.share)

    def sense(self, name: str) -> int | None:
        """The sense with a name such as "bird.n.01"; None if there is none."""
        word, _, rank = name.lower().rpartition(".")
        word, _, part = word.rpartition(".")
        row = self._row(word.replace("_", " "))
        if row is None or not rank.isdecimal() or len(rank) > 3:
            return None
        senses = [s for s in self._senses_at(row) if self._parts[s] == part.replace("s", "a")]
        return senses[int(rank) - 1] if 0 < int(rank) <= len(senses) else None

    def name(self, sense: int) -> str:
        first = self._sense_starts[sense]
        word = self._words[self._sense_words[first]].replace(" ", "_")
        return f"{word}.{self._parts[sense]}.{self._ranks[first]:02}"

    def lemmas(self, sense: int) -> list[str]:
        rows = self._sense_words[self._sense_starts[sense] : self._sense_starts[sense + 1]]
        return [self._words[row] for row in rows]

    def terms(self, sense: int) -> list[tuple[str, int, float]]:
        """Each lemma's term, the sense's rank for it, and the chance that the term means it."""
        found = []
        for place in range(self._sense_starts[sense], self._sense_starts[sense + 1]):
            row = self._sense_words[place]
            if term := self.all_terms[self._word_terms[row]]:
                found.append((term, self._ranks[place], self._shares[place] / 255))
        return found

    def part(self, sense: int) -> str:
        return self._parts[sense]

    def category(self, sense: int) -> str:
        """WordNet's coarse class, such as "noun.animal"."""
        return self._categories[self._sense_categories[sense] % _PROPER]

    def is_proper(self, sense: int) -> bool:
        """Whether the sense is written with a capital."""
        return self._sense_categories[sense] >= _PROPER

    def is_instance(self, sense: int) -> bool:
        return bool(self.related(sense, "instance_of"))

    def related(self, sense: int, *relations: Relation) -> list[int]:
        """The senses one pointer away."""
        kinds = [self._relations[relation] for relation in relations]
        places = range(self._pointer_starts[sense], self._pointer_starts[sense + 1])
        return [self._targets[place] for place in places if self._kinds[place] in kinds]

    def closure(
        self,
        senses: Iterable[int],
        relations: Iterable[Relation] = NARROWER,
        max_depth: int = 99,
    ) -> dict[int, int]:
        """The senses and all that the relations lead to, nearest first, each with its distance."""
        wanted = {self._relations[relation] for relation in relations}
        starts, targets, kinds = self._pointer_starts, self._targets, self._kinds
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
        rows = zip(self._words, self._word_terms, strict=True)
        lemmas = {word: self.all_terms[row] for word, row in rows if word.isalpha()}
        return lemmas | self.tables.odd_forms

    def surface(self, term: str) -> str | None:
        """The usual spelling of a term; None if WordNet lacks it."""
        return next((self._words[row] for row in self._words_of(term)), None)

    def terms_from(self, words: str) -> list[str]:
        """The terms of several words that are these stems, or go on from them."""
        rows = self._heads.get(words.partition("_")[0])
        if rows is None:
            return []
        if "_" not in words:
            return self.all_terms[slice(*rows)]
        start = bisect_left(self.all_terms, words, *rows)
        stop = bisect_left(self.all_terms, words + "`", start, rows[1])  # "`" comes after "_"
        return [t for t in self.all_terms[start:stop] if t[len(words) : len(words) + 1] in "_"]

    def _words_of(self, term: str) -> Iterable[int]:
        row = bisect_left(self.all_terms, term)
        if not term or row == len(self.all_terms) or self.all_terms[row] != term:
            return ()
        return self._term_words[self._term_starts[row] : self._term_starts[row + 1]]

    def _row(self, word: str) -> int | None:
        row = bisect_left(self._words, word)
        return row if row < len(self._words) and self._words[row] == word else None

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
        rows = [(self._row(form), parts) for form, parts in dict.fromkeys(forms)]
        return [(row, parts) for row, parts in rows if row is not None]

    def _lemmas_of(self, word: str) -> list[tuple[str, str]]:
        if word in self._irregular:
            return [(self._irregular[word], "nva")]
        row = self._row(word) if word.endswith("ed") else None
        is_verb = row is not None and "v" in map(self.part, self._senses_at(row))
        return [] if is_verb else base_forms(word)  # "seed" is no form of "see"

    def _senses_at(self, row: int) -> Iterable[int]:
        return self._word_senses[self._word_starts[row] : self._word_starts[row + 1]]

    def _rank(self, row: int, sense: int) -> int:
        place = self._sense_starts[sense]
        while self._sense_words[place] != row:
            place += 1
        return self._ranks[place]

    def _readings(self, rows: Iterable[tuple[int, str]]) -> list[Reading]:
        """The senses of several entries taken together, each once."""
        found: dict[int, tuple[int, int, float]] = {}
        for row, allowed in dict.fromkeys(rows):
            for index, sense in enumerate(self._senses_at(row), self._word_starts[row]):
                if (part := self._parts[sense]) in allowed:
                    rank = self._rank(row, sense)
                    uses = self._word_counts[index]
                    first, total, weight = found.get(sense, (rank, 0, 0.0))
                    found[sense] = first, total + uses, weight + sense_weight(part, rank, uses)
        whole = sum(weight for _, _, weight in found.values())
        return [
            Reading(sense, self._parts[sense], rank, uses, weight / whole)
            for sense, (rank, uses, weight) in found.items()
        ]


@cache
def load_lexicon() -> Lexicon:
    data = files("t2s_project.text").joinpath("data", "wordnet.bin").read_bytes()
    return Lexicon(unpack_tables(data))
