"""Term selection and phrase matching for one language, given a crawl's labels."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import chain

from t2s_project.text.frequencies import ACRONYMS
from t2s_project.text.lexicon import load_lexicon
from t2s_project.text.memo import Memo
from t2s_project.text.stemming import Stemming, stemming_for
from t2s_project.text.terms import Label
from t2s_project.text.words import BREAK, split_words

MAX_PHRASE_STEMS = 32  # stems; a longer label is not looked for
_ABBREVIATION = 2  # letters; the stop in "E. coli" or "St. Louis" ends no phrase
END = ""  # among the followers of a whole phrase
_NOTHING: frozenset[str] = frozenset()

StemToken = tuple[str, bool]
"""A stem, and whether it is a term by itself. One that is not can still be part of a phrase."""


class StemmedLabels:
    """The stems that some labels make terms of, and a trie of their phrases."""

    def __init__(self, language: str, labels: Sequence[Label], acronyms: frozenset[str]) -> None:
        self._language, self._labels = language, labels
        self._stemming = stemming_for(language)
        self._latin = self._stemming.reader_of("a")
        self.acronyms = acronyms | _acronyms(language, labels)
        rows = {label: self._row(label.text) for label in labels}
        self.kept = {stem for label, row in rows.items() for stem in self._keeps(label, row)}
        self.after: dict[str, set[str]] = defaultdict(set)
        for row in rows.values():
            if 1 < len(row) <= MAX_PHRASE_STEMS:
                self._add_phrase(row)
        self.terms = Memo(self._term, 30_000)  # by the text of any label

    @cached_property
    def texts(self) -> dict[str, str]:
        """For each term, the first label that has it."""
        return {self.terms[label.text]: label.text for label in reversed(self._labels)}

    def _term(self, label: str) -> str:
        return "_".join([stem for stem in self._row(label) if stem != BREAK])

    def _row(self, label: str) -> tuple[str, ...]:
        """A label's stems, without a leading article or outer punctuation."""
        if label in self.acronyms:
            return (label,)
        stems = self._stemming.rows[label]
        if self.acronyms.intersection(words := label.split()) and not label.isupper():
            rows = ((w,) if w in self.acronyms else self._stemming.rows[w] for w in words)
            stems = tuple(chain(*rows))
        while stems and stems[-1] == BREAK:
            stems = stems[:-1]
        while stems and stems[0] == BREAK:
            stems = stems[1:]
        if stems[:1] == ("the",) and not self._latin.stop_words.issuperset(stems):
            return stems[1:]
        return stems

    def _add_phrase(self, stems: Sequence[str]) -> None:
        words = stems[0]
        for stem in stems[1:]:
            self.after[words].add(stem)
            if stem != BREAK:
                words = f"{words}_{stem}"
        self.after[words].add(END)

    def _keeps(self, label: Label, row: tuple[str, ...]) -> Iterable[str]:
        """A label's words, less grammar. An English "War" must not make a term of German "war"."""
        if len(row) == 1 and (label.language or "en") == self._language:
            return row
        if not label.text.isascii():
            return (s for s in row if self._stemming.reader_of(s).is_content(s))
        return filter(self._latin.is_content, row)


# A crawl makes several vocabularies with the thousands of labels of one taxonomy and ontology.
_shared_labels = lru_cache(maxsize=4)(StemmedLabels)


def _acronyms(language: str, labels: Iterable[Label]) -> frozenset[str]:
    """A gene called WAS must not make a term of every "was"."""
    latin = stemming_for(language).reader_of("a")
    capitals = (t for label in labels if 1 < len(t := label.text) <= 8 and t.isupper())
    found = frozenset(t for t in capitals if t.isascii() and t.lower() in latin.stop_words)
    return found | ACRONYMS if latin.language == "en" else found


class Vocabulary:
    """`own` are the topic's labels, and `known` those of the taxonomy and the ontology.

    Phrases are in a trie that is filled in as words are met, so 60,000 cost no start-up time.
    """

    def __init__(
        self, language: str, own: Sequence[Label], known: Iterable[Label], paper: bool
    ) -> None:
        self.language, self._paper = language, paper
        self._stemming = stemming_for(language)
        self._latin = self._stemming.reader_of("a")
        self._known_labels = _shared_labels(language, tuple(known), _acronyms(language, own))
        self._acronyms = self._known_labels.acronyms
        self._own_labels = StemmedLabels(language, own, self._acronyms)
        self._own = self._own_labels.kept | {self.term(label.text) for label in own}
        self._followers = Memo(self.followers, 100_000)
        self._words = Memo(self._entries, 60_000)
        self._tokens = Memo(self.tokens, 60_000)

    def term(self, label: str) -> str:
        return self._known_labels.terms[label]

    def is_plain(self, term: str) -> bool:
        """Whether this is a term, with the same count, whatever the taxonomy and the ontology."""
        if term in self._own:
            return True
        if "_" in term:
            return term in self._known(term)
        reader = self._latin if term.isascii() else self._stemming.reader_of(term)
        return not (term in reader.stop_stems or term.isupper()) and reader.is_telling(term, term)

    def terms(self, text: str) -> list[str]:
        """In order; a phrase comes after its first word."""
        entries = [entry for word in split_words(text) for entry in self._words[word]]
        stems = [entry[0] for entry in entries] + [BREAK]
        found = []
        for place, (stem, kept, followers) in enumerate(entries):
            if kept:
                found.append(stem)
            if stems[place + 1] in followers:
                found += self._phrases_at(stems, place)
        return found

    def words(self, text: str) -> list[str]:
        """The `terms` without the phrases, whose look-up takes most of the time."""
        tokens = (token for word in split_words(text) for token in self._tokens[word])
        return [stem for stem, kept in tokens if kept and "_" not in stem]

    def tokens(self, word: str) -> list[StemToken]:
        """What one of `split_words`'s words is read as. This is not cached."""
        if word.isascii():
            return [self.ascii_token(word)]
        reader = self._stemming.reader_of(word)
        return [(stem, self._is_term(word, stem, reader)) for stem in reader.stems(word)]

    def ascii_token(self, word: str) -> StemToken:
        """The short way, for nearly all the new words of most crawls."""
        if word in self._acronyms:
            return word, True
        stem = self._latin.ascii_stem(word)
        is_telling = not self._paper and self._latin.is_telling(word, stem)
        return stem, is_telling or self._is_term(word, stem, self._latin)

    def followers(self, words: str) -> frozenset[str]:
        """The stems that can come next in a phrase that begins with these."""
        known, ours, shared = self._known(words), self._own_labels.after, self._known_labels.after
        if not known and words not in ours and words not in shared:
            return _NOTHING
        cut = len(words) + 1
        found = {term[cut:].partition("_")[0] for term in known}
        found.update(ours.get(words, ()), shared.get(words, ()))
        if "_" not in words:
            found.discard(END)
        if found and len(words.rpartition("_")[2]) <= _ABBREVIATION and words.isascii():
            found.add(BREAK)
        return frozenset(found) or _NOTHING

    def _phrases_at(self, stems: Sequence[str], start: int) -> list[str]:
        """The phrases that begin at a place in the row, shortest first."""
        found = []
        words = stems[start]
        followers = self._followers[words]
        for stem in stems[start + 1 : start + MAX_PHRASE_STEMS]:
            if stem not in followers:
                break
            if stem != BREAK:
                words = f"{words}_{stem}"
                followers = self._followers[words]
                if END in followers:
                    found.append(words)
        return found

    @cached_property
    def label_texts(self) -> dict[str, str]:
        """For each term, the first label that has it."""
        return self._known_labels.texts | self._own_labels.texts

    def _entries(self, word: str) -> list[tuple[str, bool, frozenset[str]]]:
        return [(stem, kept, self.followers(stem)) for stem, kept in self.tokens(word)]

    def _known(self, words: str) -> list[str]:
        reader = self._latin if words.isascii() else self._stemming.reader_of(words)
        return reader.terms_from(words)

    def _is_term(self, word: str, stem: str, reader: Stemming) -> bool:
        # A label with "quick" must not make "quickly" count as that word.
        is_adverb = reader.language == "en" and word.endswith("ly") and word.lower() != stem
        is_kept = stem in self._own_labels.kept or stem in self._known_labels.kept
        if stem in self._own if is_adverb else is_kept:
            return True
        if self._paper and reader.language == "en":
            parts = load_lexicon().parts_of_speech(word.lower())
            if parts and "n" not in parts and "v" not in parts:
                return False
        return reader.is_telling(word, stem)
