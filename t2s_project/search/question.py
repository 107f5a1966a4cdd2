"""Typed text as index terms. Any text is a valid query."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from t2s_project.errors import InputError
from t2s_project.knowledge.analyzer import Analyzer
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
from t2s_project.text.languages import space_words
from t2s_project.text.lexicon import load_lexicon
from t2s_project.text.words import identifiers

MAX_LANGUAGES = 12

_LETTERS = re.compile(r"[^\W\d_]+")
_NUMBER = re.compile(r"\b[0-9]+\b")


class Wording(NamedTuple):
    """The query in one language's terms."""

    language: str
    words: tuple[str, ...]
    phrases: tuple[str, ...]  # terms of several words


class Question(NamedTuple):
    """A query, understood."""

    text: str
    wordings: tuple[Wording, ...]  # the query's own language first
    numbers: tuple[str, ...]
    identifiers: tuple[str, ...]  # such as os.path, which the index also has whole
    alternatives: tuple[tuple[str, ...], ...]  # the typed words of each, less stop words
    required: tuple[tuple[Word, ...], ...]  # a page must have all of one row
    excluded: tuple[str, ...]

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

    def terms(self) -> set[str]:
        found = (term for wording in self.wordings for term in (*wording.words, *wording.phrases))
        return {*found, *self.numbers}


def understand(text: str, analyzers: Sequence[Analyzer], languages: Sequence[str]) -> Question:
    """`languages` are those of the stored pages, commonest first."""
    text = text[:MAX_LENGTH].encode(errors="replace").decode()
    languages = languages[:MAX_LANGUAGES]
    own = _own_language(text, analyzers[0], languages)
    query = _parse(space_words(text, own), own)
    runs = [[word.text for word in words] for words in query.alternatives]
    # Another language would take the query's stop words for rare words.
    telling = [[word for word in run if analyzers[0].words(word, own)] for run in runs]
    others = [code for code in languages if code != own]
    plain = _joined(runs)
    if len(runs) > 1:  # they may share words, as a crawl's do
        rows = read_lists(space_words(text, own), Analyzer(language=own)).alternatives
        subjects = [[w for w in text_of(row).split() if analyzers[0].words(w, own)] for row in rows]
    else:
        subjects = telling
    return Question(
        text,
        (
            _wording(plain, own, analyzers),
            *(_wording(_joined(telling) or plain, code, analyzers) for code in others),
        ),
        tuple(dict.fromkeys(_NUMBER.findall(plain))),
        tuple(dict.fromkeys(name.decode() for name in identifiers(plain.encode()))),
        tuple(tuple(run) for run in subjects if run),
        _required(query, space_words(text, own), own),
        tuple(word.text for word in query.excluded),
    )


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
    try:
        query = parse_query(text, language)
        if query.alternatives or query.excluded:
            return query
    except InputError:  # too many words
        pass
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


def _wording(text: str, language: str, analyzers: Sequence[Analyzer]) -> Wording:
    terms = dict.fromkeys(term for one in analyzers for term in one.terms(text, language))
    words = tuple(term for term in terms if "_" not in term and not term.isdecimal())
    return Wording(language, words, tuple(term for term in terms if "_" in term))
