"""Term extraction: the ontology's labels in sentences, and the noun phrases that recur."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.knowledge.annotations import Checker
from t2s_project.knowledge.model import Concept
from t2s_project.metadata.proposals import Claim, Term, coined
from t2s_project.text.lexicon import load_lexicon
from t2s_project.text.memo import Memo
from t2s_project.text.nouns import is_modifier, is_noun, is_plural, singular

MAX_SENTENCE = 600  # characters; longer runs are lists or tables

NameKey = tuple[str, ...]

_WORD = re.compile(r"[^\W_]+(?:[-'’][^\W_]+)*|\S")
_BREAK = re.compile(r"\n|(?<=[^\W_][^\W_A-Z][.!?])\s+(?=[^\sa-z])|(?<=[)\"”][.!?])\s+")

MIN_PAGES = 3
MIN_SHARE = 0.015  # of the pages; it keeps a large crawl's chance phrases out
MIN_RARITY = 4.0  # of a term's first word: "large bird" is no term
LONE_RARITY = 5.5  # of a term of one word, which a page must also define
MIN_TOGETHER = 0.1  # of the uses of its first word, for a term without a class at its end
MAX_TRACKED = 300_000  # phrases; past it, those seen on one page only are forgotten

_KEPT_WORDS = 2**17
_DEFINES = "is a", "is an", "is the"


class Mention(NamedTuple):
    """Words `start` to `end` of a sentence are a label of the concept."""

    start: int
    end: int
    concept: Concept


def sentences(text: str) -> Iterator[tuple[str, list[str]]]:
    """Each sentence with its words and punctuation marks."""
    for sentence in _BREAK.split(re.sub(r"\[\d{1,3}\]", "", text)):
        if 0 < len(sentence) <= MAX_SENTENCE:
            yield sentence, _WORD.findall(sentence)


def key_of(words: Iterable[str]) -> NameKey:
    """What the forms of one name have in common. Capitals only count in abbreviations."""
    return tuple(map(_key, words))


@lru_cache(_KEPT_WORDS)
def _key(word: str) -> str:
    return word if word.removesuffix("s").isupper() and len(word) < 6 else singular(word.lower())


def _may_be_in_term(word: str) -> bool:
    return len(word) > 2 and word.islower()


@lru_cache(_KEPT_WORDS)
def _is_in_dictionary(word: str) -> bool:
    return all(map(load_lexicon().parts_of_speech, word.split("-")))


def name_key(name: str) -> NameKey:
    """The key of a whole name."""
    return key_of(_WORD.findall(name))


def label_of(name: list[str]) -> str:
    return " ".join([*name[:-1], singular(name[-1])])


def phrase_end(words: list[str], start: int) -> int:
    """Where the noun phrase that begins at `start` ends; `start` if none begins there."""
    end = start
    while end < len(words) and is_modifier(words[end]):
        end += 1
        if words[end - 1].islower() and is_plural(words[end - 1]):
            return end  # a plural is the head; what follows is likely a verb
    if end < len(words) and words[end].endswith(("'s", "’s")):
        return start
    while end > start and not is_noun(words[end - 1]):
        end -= 1
    return end


def phrase_start(words: list[str], end: int) -> int:
    """Where the noun phrase that ends before `end` begins; `end` if none ends there."""
    start = end
    if end and is_noun(words[end - 1]):
        while start and is_modifier(words[start - 1]):
            start -= 1
    return start


class LabelIndex(Checker):
    """An ontology by its labels too, for finding them in sentences."""

    def __init__(self, concepts: Sequence[Concept]) -> None:
        super().__init__(concepts)
        self.properties: dict[NameKey, Concept] = {}
        owners: dict[NameKey, list[tuple[int, str, Concept]]] = defaultdict(list)
        for concept in concepts:
            for rank, label in enumerate(concept.labels):
                if concept.kind == "property":
                    self.properties.setdefault(name_key(label.text), concept)
                elif key := name_key(label.text):
                    owners[key].append((min(rank, 1), concept.iri, concept))
        self.concepts = {key: min(found, key=lambda f: f[:2])[2] for key, found in owners.items()}
        self._longest = {key[0]: len(key) for key in sorted(self.concepts, key=len)}

    def named(self, name: str) -> Concept | None:
        return self.concepts.get(name_key(name))

    def mentions(self, words: list[str]) -> list[Mention]:
        """The longest labels from left to right, without overlap."""
        keys = key_of(words)
        found: list[Mention] = []
        for start, first in enumerate(keys):
            if first in self._longest and not (found and start < found[-1].end):
                for end in range(min(start + self._longest[first], len(keys)), start, -1):
                    if concept := self.concepts.get(keys[start:end]):
                        found.append(Mention(start, end, concept))
                        break
        return found


class Frequencies:
    """Counts over the English pages of a crawl."""

    def __init__(self, index: LabelIndex) -> None:
        self._index, self._analyzer = index, Analyzer()
        self._rarities = Memo(self._rarity, _KEPT_WORDS)
        self._pages = 0
        self._on_page: Counter[NameKey] = Counter()
        self._phrases: dict[NameKey, list[tuple[str, str]]] = defaultdict(list)  # URL and sentence
        self._spelling: dict[NameKey, str] = {}
        self._uses: Counter[NameKey] = Counter()  # of phrases, and of their first words
        self._seen: set[int] = set()
        self._definitions: dict[NameKey, tuple[str, str]] = {}

    def start_page(self) -> None:
        self._pages += 1
        self._on_page.clear()
        if len(self._uses) + len(self._seen) // 10 > MAX_TRACKED:
            self._seen.clear()
            for key in [key for key, pages in self._phrases.items() if len(pages) == 1]:
                del self._phrases[key], self._spelling[key]
            self._uses = Counter(dict(self._uses.most_common(MAX_TRACKED // 2)))

    def add(self, url: str, sentence: str, words: list[str]) -> None:
        """Count a sentence of prose, unless it was seen before: boilerplate proves nothing."""
        is_prose = len(words) >= 6 and sentence.endswith(".") and "\\" not in sentence
        if not is_prose or hash(sentence) in self._seen:
            return
        self._seen.add(hash(sentence))
        self._uses.update(zip(key_of(words)))
        end = phrase_end(words, 1)
        if words[0] in ("A", "An") and " ".join(words[end : end + 2]) in _DEFINES:
            self._definitions.setdefault(key_of(words[1:end]), (url, sentence))
        for phrase in self._candidates(words):
            self._uses[key := key_of(phrase)] += len(phrase) > 1
            self._on_page[key] += 1
            if self._on_page[key] == 2:  # a page that is about a thing names it more than once
                self._phrases[key].append((url, sentence))
                self._spelling.setdefault(key, label_of(phrase))

    def sightings(self) -> Iterator[tuple[Claim, str, str, str]]:
        """A claim and its source, with the URL and the words of a page that supports it."""
        for key, uses in self._phrases.items():
            parent, definition = self._parent(key), self._definitions.get(key)
            least = MIN_TOGETHER * self._uses[key[:1]] / (3 if parent else 1)
            is_term = definition or (len(key) > 1 and self._uses[key] >= least)
            if len(uses) >= max(MIN_PAGES, MIN_SHARE * self._pages) and is_term:
                claim = Claim("concept", coined(self._spelling[key]), parent, language="en")
                if definition:
                    yield claim, "wording", *definition
                yield from ((claim, "frequency", *use) for use in uses)

    def _candidates(self, words: list[str]) -> Iterator[list[str]]:
        """Noun phrases in lower case. One of several words must be of dictionary words."""
        at = 1
        while at < len(words):
            phrase = words[at : phrase_end(words, at)]
            at += max(len(phrase), 1)
            if not (0 < len(phrase) <= 3 and all(map(_may_be_in_term, phrase))):
                continue
            rarity = self._rarities[phrase[0]]
            if phrase[1:]:
                is_term = rarity >= MIN_RARITY and all(map(_is_in_dictionary, phrase))
            else:
                is_term = rarity >= LONE_RARITY
            if is_term and key_of(phrase) not in self._index.concepts:
                yield phrase

    def _rarity(self, word: str) -> float:
        return max(map(self._analyzer.rarity, self._analyzer.words(word)), default=0)

    def _parent(self, key: NameKey) -> Term | None:
        """The class that the phrase ends in: a horned dinosaur is a dinosaur."""
        for start in range(1, len(key)):
            if (head := self._index.concepts.get(key[start:])) and head.kind == "class":
                return Term(" ".join(key[start:]), head.iri)
        return None
