"""Claims from counting: the terms that many pages are about."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from t2s_project.metadata.mentions import Index, Key, key_of
from t2s_project.metadata.proposals import Claim, Sighting, Term, coined
from t2s_project.text.nouns import singular

MIN_PAGES = 3
MIN_SHARE = 0.015  # of the pages; it keeps a large crawl's chance phrases out
MIN_RARITY = 4.0  # of a term's first word: "large bird" is no term
LONE_RARITY = 5.5  # of a term of one word, which a page must also define
MIN_TOGETHER = 0.1  # of the uses of its first word, for a term without a class at its end
MAX_TRACKED = 300_000  # phrases; past it, those seen on one page only are forgotten

_DEFINES = "is a", "is an", "is the"


class Frequencies:
    """Counts over the English pages of a crawl."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._pages = 0
        self._on_page: Counter[Key] = Counter()
        self._phrases: dict[Key, list[tuple[str, str]]] = defaultdict(list)  # URL and sentence
        self._spelling: dict[Key, str] = {}
        self._uses: Counter[Key] = Counter()  # of phrases, and of their first words
        self._seen: set[int] = set()
        self._definitions: dict[Key, tuple[str, str]] = {}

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
        self._uses.update((word,) for word in key_of(words))
        end = self._index.phrase_end(words, 1)
        if words[0] in ("A", "An") and " ".join(words[end : end + 2]) in _DEFINES:
            self._definitions.setdefault(key_of(words[1:end]), (url, sentence))
        for phrase in self._candidates(words):
            self._uses[key := key_of(phrase)] += len(phrase) > 1
            self._on_page[key] += 1
            if self._on_page[key] == 2:  # a page that is about a thing names it more than once
                self._phrases[key].append((url, sentence))
                self._spelling.setdefault(key, " ".join([*phrase[:-1], singular(phrase[-1])]))

    def sightings(self) -> Iterator[tuple[str, Sighting]]:
        """Each page's URL with what it supports."""
        for key, uses in self._phrases.items():
            parent, definition = self._parent(key), self._definitions.get(key)
            least = MIN_TOGETHER * self._uses[key[:1]] / (3 if parent else 1)
            is_term = definition or (len(key) > 1 and self._uses[key] >= least)
            if len(uses) >= max(MIN_PAGES, MIN_SHARE * self._pages) and is_term:
                claim = Claim("concept", coined(self._spelling[key]), parent, language="en")
                if definition:
                    yield definition[0], Sighting(claim, "wording", definition[1])
                yield from ((url, Sighting(claim, "frequency", quote)) for url, quote in uses)

    def _candidates(self, words: list[str]) -> Iterator[list[str]]:
        """Noun phrases in lower case. One of several words must be of dictionary words."""
        index, at = self._index, 1
        while at < len(words):
            phrase = words[at : index.phrase_end(words, at)]
            at += max(len(phrase), 1)
            if not (0 < len(phrase) <= 3 and all(w.islower() and len(w) > 2 for w in phrase)):
                continue
            rarity = index.rarity(phrase[0])
            is_plain = rarity >= MIN_RARITY and all(map(index.is_word, phrase))
            is_term = is_plain if phrase[1:] else rarity >= LONE_RARITY
            if is_term and key_of(phrase) not in index.concepts:
                yield phrase

    def _parent(self, key: Key) -> Term | None:
        """The class that the phrase ends in: a horned dinosaur is a dinosaur."""
        for start in range(1, len(key)):
            if (head := self._index.concepts.get(key[start:])) and head.kind == "class":
                return Term(" ".join(key[start:]), head.iri)
        return None
