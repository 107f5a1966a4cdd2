"""Query analysis: typed text as index terms, and as classes of each crawl's taxonomy.

Any text is a valid query.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from t2s_project.config.spec import TopicSpec
from t2s_project.errors import InputError
from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.knowledge.load import unpack
from t2s_project.knowledge.model import Knowledge
from t2s_project.query.expansion import noun_spans
from t2s_project.query.sentence import read_lists
from t2s_project.query.syntax import (
    MAX_LENGTH,
    MAX_WORDS,
    Query,
    Word,
    parse_query,
    text_of,
    tokenize,
)
from t2s_project.scoring.filing.filer import Filer
from t2s_project.scoring.topic.model import unpack_topic
from t2s_project.store.store import Store
from t2s_project.text.languages import space_words
from t2s_project.text.lexicon import load_lexicon
from t2s_project.text.vectors import Vectors, vectors_in
from t2s_project.text.words import identifiers

MAX_LANGUAGES = 12
MAX_CLASSES = 8  # of one query
MOST_KEYWORDS = 4

_SHORT = 5
_VERB = 0.85  # of a word's uses; "travel" and "paint" have less
_IN_NAMES = re.compile(r"(?i)^the |\b(?:of(?: the)?|de(?: l[aeo]s?)?|de[lrs]|d[uiao])\b")
_LETTERS = re.compile(r"[^\W\d_]+")
_EXCLUSION = re.compile(r'(?<!\S)-(?:["“][^"”]*["”]?|\S+)')
_NUMBER = re.compile(r"\b[0-9]+\b")


class QueryTerms(NamedTuple):
    """The query in one language's terms."""

    language: str
    words: tuple[str, ...]
    phrases: tuple[str, ...]  # terms of several words


class SearchQuery(NamedTuple):
    """A query, understood."""

    text: str
    wordings: tuple[QueryTerms, ...]  # the query's own language first
    numbers: tuple[str, ...]
    identifiers: tuple[str, ...]  # such as os.path, which the index also has whole
    alternatives: tuple[tuple[str, ...], ...]  # the typed words of each, less stop words
    required: tuple[tuple[Word, ...], ...]  # a page must have all of one row
    excluded: tuple[str, ...]
    is_sentence: bool  # rather than keywords or the name of a subject
    is_terse: bool  # only its first word, a verb, makes it a sentence

    @property
    def language(self) -> str:
        return self.wordings[0].language

    @property
    def breadth(self) -> float:
        """1 for one or two words, which name a subject; less as more words describe a page."""
        return min(1.0, 2 / min(map(len, self.alternatives), default=1))

    @property
    def only_excludes(self) -> bool:
        return bool(self.excluded) and not (self.alternatives or self.required or self.numbers)

    @property
    def wanted(self) -> str:
        """The text without what it excludes, which a sentence model would take for its subject."""
        return _EXCLUSION.sub(" ", self.text) if self.excluded else self.text

    @property
    def vector(self) -> Vectors:
        own = self.wordings[0]
        return vectors_in(own.language).of_text(dict.fromkeys((*own.words, *own.phrases), 1.0))

    def terms(self) -> set[str]:
        found = (term for wording in self.wordings for term in (*wording.words, *wording.phrases))
        return {*found, *self.numbers}


def analyse_query(
    text: str, analyzers: Sequence[Analyzer], languages: Sequence[str]
) -> SearchQuery:
    """`languages` are those of the stored pages, commonest first."""
    text = text[:MAX_LENGTH].encode(errors="replace").decode()
    languages = languages[:MAX_LANGUAGES]
    own = _own_language(text, analyzers[0], languages)
    query = _parse(spaced := space_words(text, own), own)
    runs = [[word.text for word in words] for words in query.alternatives]
    # Another language would take the query's stop words for rare words.
    telling = [[word for word in run if analyzers[0].words(word, own)] for run in runs]
    plain, subjects = _joined(runs), telling
    others = (_wording(_joined(telling) or plain, c, analyzers) for c in languages if c != own)
    if len(runs) > 1:  # they may share words, as a crawl's do
        rows = read_lists(spaced, Analyzer(language=own)).alternatives
        subjects = [[w for w in text_of(row).split() if analyzers[0].words(w, own)] for row in rows]
    bare = [word.text for row in query.alternatives for word in row if not word.quoted]
    is_long = min(map(len, subjects), default=0) > MOST_KEYWORDS
    is_sentence = is_long or _is_sentence(bare, analyzers[0], own)
    is_terse = not is_sentence and own == "en" and _is_command(bare)
    return SearchQuery(
        text,
        (_wording(plain, own, analyzers), *others),
        tuple(dict.fromkeys(_NUMBER.findall(plain))),
        tuple(dict.fromkeys(name.decode() for name in identifiers(plain.encode()))),
        tuple(tuple(run) for run in subjects if run),
        _required(query, spaced, own),
        tuple(word.text for word in query.excluded),
        is_sentence or is_terse,
        is_terse,
    )


def _is_sentence(words: Sequence[str], analyzer: Analyzer, language: str) -> bool:
    """Three words or more, with a short stop word that a name would not have there."""
    plain = _IN_NAMES.sub(" ", " ".join(words)).split()
    short = (word for word in plain if len(word) <= _SHORT and word.isalpha())
    return len(words) > 2 and not all(analyzer.words(word, language) for word in short)


def _is_command(words: Sequence[str]) -> bool:
    """It begins with the plain form of a verb, which is no part of a noun or a name.

    >>> [_is_command(text.split()) for text in ("rename column", "design patterns", "Harry Potter")]
    [True, False, False]
    """
    lexicon = load_lexicon()
    if (
        len(words) < 2
        or all(map(str.istitle, words[:2]))
        or next(noun_spans(lexicon, words))[1] > 1
    ):
        return False
    verbs = lexicon.senses(first := words[0].lower(), "v")
    return sum(verb.share for verb in verbs if first in lexicon.lemmas(verb.sense)) > _VERB


def _own_language(text: str, analyzer: Analyzer, languages: Sequence[str]) -> str:
    """English if WordNet knows every word; else the language with the most stop words in it.

    Frequency tables would tell better, but take longer than the whole search, and a wrong guess
    costs little: the words are looked for in the other languages too.
    """
    if len(languages) < 2:
        return languages[0] if languages else "en"
    words = _LETTERS.findall(text)

    def telling(language: str) -> list[str]:
        return [word for word in words if analyzer.words(word, language)]

    is_known = load_lexicon().parts_of_speech
    if "en" in languages and all(is_known(word.lower()) for word in telling("en")):
        return "en"
    return min(languages, key=lambda language: len(telling(language)) or len(words))


def _parse(text: str, language: str) -> Query:
    with suppress(InputError):  # too many words
        query = parse_query(text, language)
        if query.alternatives or query.excluded:
            return query
    words = tuple(Word(word) for word in text.split()[: 2 * MAX_WORDS])
    return Query((words,), ())


def _required(query: Query, text: str, language: str) -> tuple[tuple[Word, ...], ...]:
    """Between commas and "or": the quoted phrases, or else the words. Nothing without quotes."""
    if not any(word.quoted for words in query.alternatives for word in words):
        return ()
    rows: list[list[Word]] = [[]]
    for kind, word in tokenize(text, language):
        if kind == "comma" or (kind == "conjunction" and word.text.lower() in ("or", "|")):
            rows.append([])
        elif kind == "word":
            rows[-1].append(word)
    return tuple(tuple([w for w in row if w.quoted] or row) for row in rows if row)


def _joined(runs: list[list[str]]) -> str:
    return ", ".join(" ".join(run) for run in runs if run)


def _wording(text: str, language: str, analyzers: Sequence[Analyzer]) -> QueryTerms:
    terms = dict.fromkeys(term for one in analyzers for term in one.terms(text, language))
    words = tuple(term for term in terms if "_" not in term and not term.isdecimal())
    return QueryTerms(language, words, tuple(term for term in terms if "_" in term))


class QueryClass(NamedTuple):
    """Where a taxonomy puts a query."""

    path: tuple[str, ...]
    named: float  # the share of the query's words that are in the path


@dataclass
class CrawlGroup:
    """Crawls that understand a query alike."""

    knowledge: bytes
    paper: bool
    language: str
    crawls: dict[int, tuple[str, ...]]  # each one's id, and the phrases of its topic

    @cached_property
    def analyzer(self) -> Analyzer:
        phrases = [phrase for own in self.crawls.values() for phrase in own]
        return Analyzer(self._knowledge, phrases, language=self.language, paper=self.paper)

    def classes(self, question: SearchQuery, only_named: bool = False) -> list[QueryClass]:
        """The class of the whole query if it is one's name, else of each alternative."""
        if not self._knowledge.classes:
            return []
        texts = [" ".join(words) for words in question.alternatives]
        if self.paper or self._words(question.text) in self._names:
            texts = [question.text]
        if only_named:
            texts = [text for text in texts if self._words(text) in self._names]
        return [found for text in texts[:MAX_CLASSES] if (found := self._classify(text))]

    def _classify(self, text: str) -> QueryClass | None:
        words = self._words(text)
        if not words:
            return None
        path = self._names.get(words) or self._filer.place_query(text).path
        if path not in self._paths:
            return None
        return QueryClass(path, len(words & self._words(", ".join(path))) / len(words))

    def _words(self, text: str) -> frozenset[str]:
        return frozenset(self.analyzer.words(text))

    @cached_property
    def _knowledge(self) -> Knowledge:
        return unpack(self.knowledge) if self.knowledge else Knowledge((), ())

    @cached_property
    def _paths(self) -> set[tuple[str, ...]]:
        return {entry.path for entry in self._knowledge.classes}

    @cached_property
    def _names(self) -> dict[frozenset[str], tuple[str, ...]]:
        """Each class by the words of its name; of namesakes, the highest."""
        deepest_first = sorted(self._paths, key=lambda path: (-len(path), path))
        return {} if self.paper else {self._words(path[-1]): path for path in deepest_first}

    @cached_property
    def _filer(self) -> Filer:
        return Filer(self._knowledge, self.analyzer, strategy="paper" if self.paper else "t2s")


def crawl_groups(store: Store, known: list[CrawlGroup]) -> list[CrawlGroup]:
    """Those of a store. The `known` ones that still hold are kept, with the tables they have."""
    groups: dict[tuple[bytes, bool, str], CrawlGroup] = {}
    for info in map(store.crawl, store.crawl_names()):
        topic = unpack_topic(info.topic) if info.topic else None
        spec = topic.spec if topic else TopicSpec(query=info.query)
        shared = info.knowledge, spec.strategy == "paper", spec.language
        group = groups.setdefault(shared, CrawlGroup(*shared, {}))
        group.crawls[store.crawl_id(info.name)] = topic.phrases if topic else ()
    return [known[known.index(group)] if group in known else group for group in groups.values()]
