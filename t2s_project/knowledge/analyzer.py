"""Text to terms: the preprocessing of the T2S paper."""

import re
from collections.abc import Iterable, Iterator
from functools import partial

from t2s_project.knowledge.model import Knowledge
from t2s_project.page.document import Document
from t2s_project.page.statements import ends_sentence
from t2s_project.text.counting import TermCounter
from t2s_project.text.lexicon import load_lexicon
from t2s_project.text.memo import Memo
from t2s_project.text.rarity import UNSEEN_RARITY, usage_in
from t2s_project.text.stemming import stemming_for
from t2s_project.text.terms import DICTIONARY_SIZE, Label, PageTerms, Tokens, forget_terms
from t2s_project.text.vocabulary import Vocabulary
from t2s_project.text.words import BREAK

LONGEST_TEXT = 1_000_000  # characters of a page that are counted
COUNTED_TITLE = 500
LEAD_TERMS = 40

_LEAD_SEARCH = 8000
_DEFINITION_SEARCH = 600
_DEFINITION = re.compile(
    r" (?:is|was|are|were) (?:an?|the|one of the) ((?:[^\s.,;]+,? ){0,7}[^\s.,;]+)"
)
_KIND_END = re.compile(r"\b(?:of|in|who|that|which|from|by|on|for|with|at|to)\b")
_LANGUAGES = 24  # kept ready at one time
_TERMS, _TERMS_ELSEWHERE = (
    DICTIONARY_SIZE,
    20_000,
)  # cached for the crawl's language, and for another
_LATEX_COMMAND = re.compile(r"\\(?:(?:begin|end)\{\w+\*?\}|[a-z]+)")  # no word of the page


class Analyzer:
    """Terms are stems, and phrases of stems joined by underscores.

    The words and phrases of `knowledge` and `extra` (the query's) are always terms. `language` is
    used wherever no other is given. `paper` keeps only nouns, verbs and words that WordNet lacks.
    """

    def __init__(
        self,
        knowledge: Knowledge | None = None,
        extra: Iterable[str] = (),
        *,
        language: str = "en",
        paper: bool = False,
    ) -> None:
        self.language = language
        self._knowledge = knowledge
        self._extra = tuple(extra)
        self._paper = paper
        self._vocabularies = Memo(self._vocabulary, _LANGUAGES)
        self._counters = Memo(self._counter, _LANGUAGES)
        self._rarities: Memo[str, Memo[str, float]] = Memo(
            lambda code: Memo(partial(_rarity, code), self._cache_size(code)), _LANGUAGES
        )

    def page_terms(self, document: Document) -> PageTerms:
        language = document.language or self.language
        text = document.text[:LONGEST_TEXT]
        text = _LATEX_COMMAND.sub(" ", text) if "\\" in text else text
        head, opening = document.title[:COUNTED_TITLE].replace("\n", BREAK), _opening(text)
        line = 1 + text.count("\n", 0, opening)
        counts, title, lead = self._counters[language].read(f"{head}\n{text}", line)
        kind = self.terms(_kind(text, opening), language) if language == "en" else ()
        return PageTerms(language, counts, title, lead[:LEAD_TERMS], tuple(kind), document.labels)

    def tokens(self, text: str, language: str) -> Tokens:
        """The words of a text that are terms, as an array."""
        return self._counters[language].tokens(text)

    def terms(self, text: str, language: str | None = None) -> list[str]:
        """The words and phrases of a text, in order."""
        return self._vocabularies[language or self.language].terms(text)

    def words(self, text: str, language: str | None = None) -> list[str]:
        """The terms of a text without its phrases."""
        return self._vocabularies[language or self.language].words(text)

    def term(self, label: str, language: str | None = None) -> str:
        """The one term that a label is on a page, provided that the analyzer was given it."""
        return self._vocabularies[language or self.language].term(label)

    def is_plain(self, term: str, language: str | None = None) -> bool:
        """Whether this is a term without the help of `knowledge`."""
        return self._vocabularies[language or self.language].is_plain(term)

    def rarity(self, term: str, language: str | None = None) -> float:
        """IDF in general language: from 0.3 for "the" to about 10 for an unknown word."""
        return self._rarities[language or self.language][term]

    def plain_rarities(self, terms: Iterable[str], language: str) -> list[float]:
        """The `rarity` of each term that `is_plain`, and 0 for any other. This is not cached."""
        is_plain = self._vocabularies[language].is_plain
        return [_rarity(language, term) if is_plain(term) else 0.0 for term in terms]

    def forget_words(self) -> None:
        """Free what is cached about the words of the pages so far."""
        for language in self._counters:
            forget_terms(language)
        self._counters.clear()

    def surface(self, term: str, language: str | None = None) -> str:
        """A term as a person would write it."""
        language = language or self.language
        if label := self._vocabularies[language].label_texts.get(term):
            return label if label[1:] != label[1:].lower() else label.lower()
        return _spelling(term, language)

    def _vocabulary(self, language: str) -> Vocabulary:
        # Latin words on a Russian or Chinese page are read as English, so English labels apply.
        readable = ("", language, stemming_for(language).reader_of("a").language)
        own = [Label(text, self.language) for text in self._extra]
        known = (label for label in labels_of(self._knowledge) if label.language in readable)
        return Vocabulary(language, own, known, self._paper)

    def _counter(self, language: str) -> TermCounter:
        return TermCounter(self._vocabularies[language], self._cache_size(language))

    def _cache_size(self, language: str) -> int:
        return _TERMS if language == self.language else _TERMS_ELSEWHERE


def labels_of(knowledge: Knowledge | None) -> Iterator[Label]:
    for item in knowledge.classes if knowledge else ():
        yield Label(item.path[-1])
        yield from item.terms
    for concept in knowledge.concepts if knowledge else ():
        yield from concept.labels


def _opening(text: str) -> int:
    """The start of the first real paragraph: notices, captions and fact boxes come before it."""
    head = text[:_LEAD_SEARCH]
    for shortest in (150, 50):
        for line in head.split("\n"):
            if len(line) >= shortest and ends_sentence(line):
                return head.find(line)
    return 0


def _kind(text: str, opening: int) -> str:
    """What an English page's defining sentence calls its subject.

    >>> _kind("Monet was a French painter who loved gardens.", 0)
    'French painter '
    """
    found = _DEFINITION.search(text[opening : opening + _DEFINITION_SEARCH])
    return _KIND_END.split(found[1])[0] if found else ""


def _rarity(language: str, term: str) -> float:
    if language == "en" and term.isascii():
        return usage_in(language).rarity(term)
    own = stemming_for(language)
    read_as = own.reader_of(term).language
    if read_as != language and own.reader_of("a").language == language:
        return UNSEEN_RARITY  # a stray Greek or Chinese word is rare here; its table need not load
    return usage_in(read_as).rarity(term)


def _spelling(term: str, language: str) -> str:
    reader = stemming_for(language).reader_of(term)
    known = load_lexicon().surface(term) if reader.language == "en" else None
    if known := known or usage_in(reader.language).spelling(term):
        return known
    return reader.join([_spelling(s, language) for s in term.split("_")]) if "_" in term else term
