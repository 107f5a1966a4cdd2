"""Parsing a query in natural language: a request, with negations, lists and shorthand."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import dropwhile, groupby, islice, product, takewhile

from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.query.lists import SEMICOLON, SUCH_AS, Row, spell_out
from t2s_project.query.syntax import (
    BUT,
    COLON,
    MAX_WORDS,
    Query,
    Token,
    Word,
    is_grammar,
    parse_query,
    text_of,
    tokenize,
    wording_in,
)
from t2s_project.text.frequencies import ACRONYMS
from t2s_project.text.lexicon import load_lexicon
from t2s_project.text.stemming import stemming_for

LONGEST_PHRASE = 6
_OUTER_MARKS = re.compile(r"^[(\[¿¡']+|(?<!\b[A-Z])\.+$|[)\]?!:']+\.*$")
_COLON = re.compile(r"(—|:$)")
_JOINED = re.compile(r" (?:and|or|&) ", re.IGNORECASE)
_SLASHED = re.compile(r"[^\W\d_]{3,}(?:/[^\W\d_]{3,})+")


def read_query(text: str, analyzer: Analyzer) -> Query:
    """Each word of the result is one word, or a phrase that WordNet knows.

    >>> str(read_query("I want articles about rivers in France or Spain, not canals", Analyzer()))
    'rivers in France, rivers in Spain -canals'
    """
    return _Reader(analyzer).read(text)


def read_lists(text: str, analyzer: Analyzer) -> Query:
    """The same for a search, where "not" and the words of a request are words like any other."""
    return _Reader(analyzer).read(text, is_sentence=False)


def for_engines(text: str, query: Query, language: str) -> str:
    """The text as typed if its operators alone say what was read in it; else the reading."""
    typed = parse_query(text, language).alternatives
    if [text_of(row).split() for row in typed] == [text_of(r).split() for r in query.alternatives]:
        return text
    rows = (  # the "and" of "black and white" parts no alternatives
        tuple(Word(text, quoted or bool(_JOINED.search(text))) for text, quoted in row)
        for row in query.alternatives
    )
    return str(query._replace(alternatives=tuple(rows)))


class _Reader:
    def __init__(self, analyzer: Analyzer) -> None:
        self._analyzer, self._language = analyzer, analyzer.language
        self._wording = wording_in(analyzer.language)
        self._grammar = stemming_for(analyzer.language).grammar

    def read(self, text: str, *, is_sentence: bool = True) -> Query:
        tokens = _with_colons(tokenize(text, self._language))
        tokens = [self._tidy(token, text.isupper()) for token in tokens]
        marked = [token.word for token in tokens if token.kind == "excluded"]
        tokens = [token for token in tokens if token.kind != "excluded"]
        tokens = self._join_phrases(self._subject(tokens) if is_sentence else tokens)
        wanted, unwanted = self._split_at_negations(tokens) if is_sentence else (tokens, [])
        rows = filter(None, self._unslashed(self._alternatives(wanted)))
        excluded = map(self._as_one, self._unslashed(_rows(unwanted)))
        return Query(
            tuple(islice(dict.fromkeys(rows), MAX_WORDS)),
            tuple(islice(dict.fromkeys([*marked, *filter(None, excluded)]), MAX_WORDS)),
        )

    def _tidy(self, token: Token, is_shouted: bool) -> Token:
        """Without a sentence's punctuation. In a query all in capitals, only acronyms keep them."""
        if not _is_bare(token):
            return token
        text = _OUTER_MARKS.sub("", token.word.text.replace("’", "'"))
        if re.fullmatch(r"(?:[A-Z]\.){2,}|(?:[A-Z]\.)+[A-Z]", text):
            text = text.replace(".", "")
        if is_shouted and len(text) > 1 and text not in ACRONYMS:
            word = text.lower()
            if word in self._grammar or (len(word) > 3 and word.isalpha() and not _is_name(word)):
                text = word
        return token._replace(word=Word(text))

    def _subject(self, tokens: list[Token]) -> list[Token]:
        """Without the request before it and the courtesies after it."""
        tokens = tokens[self._request_length(tokens) :]
        for start in range(1, len(tokens)):
            if _phrase_at(tokens, start, self._wording.courtesies) == len(tokens) - start:
                return self._subject(tokens[:start])
        if len(tokens) > 1 and tokens[0].word.text.upper() in ACRONYMS - {"WHO"}:  # "us history"
            tokens[0] = Token("word", Word(tokens[0].word.text.upper()))
        return tokens

    def _request_length(self, tokens: Sequence[Token]) -> int:
        """The words up to the last "about", or the last verb of a request, with nothing between."""
        words, length = self._wording, 0
        keys = [_key(token) for token in tokens]
        is_request = bool(keys) and keys[0] in words.openers
        place = 0
        while place < len(tokens) - 1 and (place == 0 or keys[place] != "US"):
            if (about := _phrase_at(tokens, place, words.about)) and place + about < len(tokens):
                length = place + about if place or keys[about - 1] == ":" else 0
                place += about - 1
            elif is_request and keys[place] in words.asking | words.openers | self._grammar:
                if self._phrase_length(tokens[place:]) > 1:  # "search engines"
                    break
                length = place + 1 if length == place else length
            elif keys[place] not in words.documents | self._grammar | {",", ":"}:
                break
            place += 1
        return length

    def _join_phrases(self, tokens: Sequence[Token]) -> list[Token]:
        joined, place = [], 0
        while place < len(tokens):
            length = self._phrase_length(tokens[place:])
            phrase = Token("word", Word(text_of([token.word for token in tokens[place:][:length]])))
            joined.append(phrase if length > 1 else tokens[place])
            place += length
        return joined

    def _phrase_length(self, tokens: Sequence[Token]) -> int:
        """That of the longest phrase of WordNet that the tokens start with; else 1."""
        run = [token.word for token in takewhile(_is_bare, tokens[:LONGEST_PHRASE])]
        for length in range(len(run), 1, -1):
            words = run[:length]
            is_idiom = any(is_grammar(word, self._language) for word in (words[0], words[-1]))
            if not is_idiom and self._is_phrase(text_of(words).replace("&", "and")):
                return length
        return 1

    def _is_phrase(self, text: str) -> bool:
        return self._language == "en" and bool(load_lexicon().senses(text, "na"))

    def _split_at_negations(self, tokens: Sequence[Token]) -> tuple[list[Token], list[Token]]:
        """What is wanted, and what is not. A negation lasts until a "but" or a semicolon."""
        wanted: list[Token] = []
        unwanted: list[Token] = []
        side, place = wanted, 0
        while place < len(tokens):
            token, length = tokens[place], self._negation_length(tokens, place)
            while length and side[1:] and is_grammar(side[-1].word, self._language):
                side.pop()  # "that are not"
            if length or _key(token) in BUT | {";"}:
                side = unwanted if length else wanted
            is_break = length or _key(token) in BUT | {"nor"}
            side.append(SEMICOLON if is_break else token)
            place += length or 1
        if not _rows(wanted):  # "not for profit"
            return list(tokens), []
        return wanted, unwanted

    def _negation_length(self, tokens: Sequence[Token], place: int) -> int:
        length = _phrase_at(tokens, place, self._wording.negations)
        rest = [t.word for t in tokens[place + length :] if _key(t) not in self._grammar]
        if not (length and rest):
            return 0
        if place == 0 or tokens[place - 1].kind != "word" or _key(tokens[place - 1]) in BUT:
            return length
        if tokens[place].word.text.istitle() and _key(tokens[place]) == "without":
            return 0  # "Doctors Without Borders"
        readings = load_lexicon().senses(rest[0].text) if self._language == "en" else []
        is_noun = not readings or sum(r.share for r in readings if r.part == "n") >= 0.4
        # "printer not working" and "page not found" leave nothing out.
        return length if is_noun or _key(tokens[place]) not in ("not", "no") else 0

    def _alternatives(self, tokens: Sequence[Token]) -> Iterator[Row]:
        rows = _rows(tokens)
        if self._is_apposition(tokens, rows):
            yield [*rows[0], *rows[1]]
            return
        for row in spell_out(list(self._with_examples(tokens)), self._analyzer):
            yield [token.word for token in self._join_phrases([Token("word", w) for w in row])]

    def _with_examples(self, tokens: Sequence[Token]) -> Iterator[Token]:
        place = 0
        while place < len(tokens):
            length = _phrase_at(tokens, place, self._wording.examples) if place else 0
            yield SUCH_AS if length else tokens[place]
            place += length or 1

    def _is_apposition(self, tokens: Sequence[Token], rows: Sequence[Row]) -> bool:
        """As in "Java, the island"."""
        if len(rows) != 2 or len(rows[0]) != 1 or tokens[1].kind != "comma":
            return False
        article, noun = rows[1][0].text, rows[1][-1].text
        return article in self._wording.articles and noun.islower() and not noun.endswith("s")

    def _unslashed(self, rows: Iterable[Row]) -> Iterator[tuple[Word, ...]]:
        """A slash between words offers either, unless WordNet has them as one: "TCP/IP"."""
        for row in rows:
            choices = [
                [Word(piece) for piece in word.text.split("/")]
                if _SLASHED.fullmatch(word.text) and not (word.quoted or self._is_phrase(word.text))
                else [word]
                for word in row
            ]
            yield from islice(product(*choices), MAX_WORDS)

    def _as_one(self, row: Sequence[Word]) -> Word | None:
        """An excluded row, from its first word that is not grammar or a request."""
        row = row[self._request_length([Token("word", word) for word in row]) :]
        row = list(dropwhile(lambda word: is_grammar(word, self._language), row))
        return Word(text_of(row), any(word.quoted for word in row)) if row else None


def _is_name(word: str) -> bool:
    """Whether the lower-case word, as it is spelt, is likeliest to be one."""
    lexicon = load_lexicon()
    readings = [r for r in lexicon.senses(word) if word in lexicon.lemmas(r.sense)]
    return bool(readings) and lexicon.is_proper(max(readings, key=lambda r: r.share).sense)


def _with_colons(tokens: Sequence[Token]) -> list[Token]:
    """With a token for each colon or dash that touches a word, and around a list in brackets."""
    found: list[Token] = []
    opened = None
    for place, token in enumerate(tokens):
        kind, (text, quoted) = token
        if quoted or kind != "word":
            found.append(token)
            continue
        opened = len(found) if text.startswith("(") else opened
        for piece in filter(None, _COLON.split(text)):
            found.append(COLON if piece in ":—" else Token("word", Word(piece)))
        if opened is not None and ")" in text:
            if any(inner.kind in ("comma", "conjunction") for inner in found[opened:]):
                found.insert(opened, COLON)
                goes_on = any(after.kind == "word" for after in tokens[place + 1 : place + 2])
                found.append(COLON if goes_on else SEMICOLON)
            opened = None
    return found


def _is_bare(token: Token) -> bool:
    return not (token.word.quoted or token.kind in ("comma", "colon"))


def _rows(tokens: Sequence[Token]) -> list[Row]:
    runs = groupby(tokens, lambda token: token.kind == "word")
    return [[token.word for token in run] for is_word, run in runs if is_word]


def _phrase_at(tokens: Sequence[Token], place: int, phrases: Collection[str]) -> int:
    """The length of the longest of the phrases that starts here, or 0."""
    keys = [_key(token) for token in tokens[place : place + 3]]
    return max((n for n in range(1, len(keys) + 1) if "_".join(keys[:n]) in phrases), default=0)


def _key(token: Token) -> str:
    text = token.word.text
    return "" if token.word.quoted else text if text in ACRONYMS else text.lower()
