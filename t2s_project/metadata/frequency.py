"""Claims from counting: phrases that many pages use, and concepts that keep company."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import combinations

from t2s_project.knowledge.conformance import Checker
from t2s_project.knowledge.model import Concept
from t2s_project.metadata.mentions import Index, Key, Mention, key_of, singular
from t2s_project.metadata.proposals import Claim, Sighting, Term, coined, known
from t2s_project.rdf.triples import SKOS

MIN_PAGES = 3
MIN_SHARE = 0.02  # of the pages; it keeps a large crawl's chance phrases out
MIN_RARITY = 7.5  # a lone word must be jargon: in general text, on under 1 page in 1,800
MIN_DICE = 0.2  # of the sentences that name either of two concepts, roughly how many name both
MAX_TRACKED = 300_000  # phrases and pairs; past it, those seen on one page only are forgotten

RELATED = Term("related", SKOS + "related")


class Frequencies:
    """Counts over the pages of a crawl."""

    def __init__(self, index: Index, checker: Checker) -> None:
        self._index = index
        self._checker = checker
        self._pages = 0
        self._on_page: Counter[Key] = Counter()
        self._phrases: dict[Key, list[tuple[str, str]]] = defaultdict(list)  # URL and sentence
        self._spelling: dict[Key, tuple[str, str]] = {}  # label and language
        self._pairs: dict[Key, dict[str, str]] = defaultdict(dict)  # URL to sentence
        self._together: Counter[Key] = Counter()
        self._alone: Counter[str] = Counter()
        self._seen: set[int] = set()

    def start_page(self) -> None:
        self._pages += 1
        self._on_page.clear()
        if len(self._phrases) + len(self._pairs) + len(self._seen) // 10 > MAX_TRACKED:
            self._seen.clear()
            for key in [key for key, pages in self._phrases.items() if len(pages) == 1]:
                del self._phrases[key], self._spelling[key]
            for key in [key for key, pages in self._pairs.items() if len(pages) == 1]:
                del self._pairs[key], self._together[key]

    def add(
        self, url: str, language: str, sentence: str, words: list[str], mentions: list[Mention]
    ) -> None:
        """Count a sentence, unless it is TeX or was seen before: boilerplate proves nothing."""
        if len(words) < 6 or "\\" in sentence or hash(sentence) in self._seen:
            return
        self._seen.add(hash(sentence))
        for phrase in self._candidates(words, language):
            key = key_of(phrase)
            self._on_page[key] += 1
            if self._on_page[key] == 2:  # a page that is about a thing names it more than once
                self._phrases[key].append((url, sentence))
                last = singular(phrase[-1]) if language in ("en", "") else phrase[-1]
                self._spelling.setdefault(key, (" ".join([*phrase[:-1], last]), language))
        iris = sorted({mention.concept.iri for mention in mentions})[:8]
        self._alone.update(iris)
        for pair in combinations(iris, 2):
            self._together[pair] += 1
            self._pairs[pair].setdefault(url, sentence)

    def sightings(self) -> Iterator[tuple[str, Sighting]]:
        """Each page's URL with what it supports."""
        least = max(MIN_PAGES, MIN_SHARE * self._pages)
        for key, uses in self._phrases.items():
            if len(uses) >= least:
                label, language = self._spelling[key]
                parent = self._parent(key) or self._wordnet_parent(label, language)
                claim = Claim("concept", coined(label), parent, language=language)
                yield from ((url, Sighting(claim, "frequency", quote)) for url, quote in uses)
        for pair, quotes in self._pairs.items():
            first, second = filter(None, map(self._checker.find, pair))
            dice = 2 * self._together[pair] / sum(self._alone[iri] for iri in pair)
            if len(quotes) >= least and dice >= MIN_DICE and not self._are_joined(first, second):
                claim = Claim("relation", known(first), known(second), RELATED)
                yield from ((url, Sighting(claim, "frequency", q)) for url, q in quotes.items())

    def _candidates(self, words: list[str], language: str) -> Iterator[list[str]]:
        """Noun phrases in lower case that hold a rare word or end in one of the classes."""
        index, at = self._index, 1
        while at < len(words):
            end = index.phrase_end(words, at) if language in ("en", "") else at + 1
            phrase = words[at:end]
            at = max(end, at + 1)
            is_plain = 0 < len(phrase) <= 3 and all(w.islower() and len(w) > 2 for w in phrase)
            if is_plain and (key := key_of(phrase)) not in index.concepts:
                rarities = [index.rarity(word, language) for word in phrase]
                if max(rarities) >= MIN_RARITY or (self._parent(key) and rarities[0] >= 4):
                    yield phrase

    def _parent(self, key: Key) -> Term | None:
        """The class that the phrase ends in: a horned dinosaur is a dinosaur."""
        heads = (self._index.concepts.get(key[start:]) for start in range(1, len(key)))
        return next((known(head) for head in heads if head and head.kind == "class"), None)

    def _wordnet_parent(self, label: str, language: str) -> Term | None:
        """The nearest class above the word, if it has one usual sense."""
        kinds = self._index.kinds_of(label, strict=True) if language in ("en", "") else None
        return known(kinds[0]) if kinds else None

    def _are_joined(self, first: Concept, second: Concept) -> bool:
        return any(
            other.iri in self._checker.ancestors(one.iri)
            or any(relation.target == other.iri for relation in one.relations)
            for one, other in ((first, second), (second, first))
        )
