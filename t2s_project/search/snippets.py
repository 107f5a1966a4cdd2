"""A page's best passage by BM25, and the snippet in it that has most of the query's words."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import numpy as np

from t2s_project.page.language import UNSPACED
from t2s_project.scoring.arrays import Ints
from t2s_project.search.model import Passage, Snippet
from t2s_project.search.sections import Section
from t2s_project.text.phrases import ExactPhrase
from t2s_project.text.words import strip_accents

PASSAGE_LENGTH = 600
SNIPPET_LENGTH = 240
RUN_UP = 90  # characters before the first match, in which the start of its sentence is looked for
REACH = 300_000  # characters in which words are looked for
MAX_MATCHES = 200  # of one word
IN_HEADING = 2  # a word there counts so many times
SATURATION = 1.2
PHRASE = 100.0  # the weight of a phrase or an identifier, beside the words' IDFs

_WORD = re.compile(r"[^\s!-/:-@\[-`{-~\u2010-\u2027\u3001\u3002«»¿¡]+")
_UNSPACED = re.compile(f"[{UNSPACED}]")
_SENTENCE_START = re.compile(r"[.!?] |[\n。！？]")
_PASSAGE = re.compile(
    "|".join(
        rf"\S.{{{least},{PASSAGE_LENGTH - 2}}}{end}"
        for least, end in (
            (0, r"\Z"),
            (150, r"\n"),
            (150, r"(?:[.!?](?= )|[。！？])"),
            (0, r"\s"),
            (0, ""),
        )
    ),
    re.DOTALL,
)


class Occurrence(NamedTuple):
    start: int
    stop: int
    term: str


class Sought(NamedTuple):
    """What is looked for in one page."""

    weights: Mapping[str, float]  # by term
    typed: str
    terms_of: Callable[[str], Iterable[str]]
    phrases: Sequence[ExactPhrase] = ()


def snippet(
    text: str, weights: Mapping[str, float], typed: str, terms_of: Callable[[str], Iterable[str]]
) -> Snippet:
    """Of a text whose sections are not known."""
    return best_passage(text, [Section(0, 0, len(text))], Sought(weights, typed, terms_of)).snippet


def best_passage(text: str, sections: Sequence[Section], sought: Sought) -> Passage:
    """Of equals, the first."""
    matches, weights = _matches(text[:REACH], sought), defaultdict(lambda: PHRASE, sought.weights)
    for number, phrase in enumerate(sought.phrases):
        spans = islice(phrase.spans(text), MAX_MATCHES)
        matches += [Occurrence(*span, f" {number}") for span in spans]
    matches.sort(key=lambda match: (match.start, -match.stop))
    starts = [match.start for match in matches]

    def between(start: int, stop: int) -> list[Occurrence]:
        return matches[bisect_left(starts, start) : bisect_left(starts, stop)]

    def worth(section: Section, start: int, stop: int) -> float:
        counts = {match.term: IN_HEADING for match in between(section.start, section.body)}
        for match in between(start, stop):
            counts[match.term] = counts.get(match.term, 0) + 1
        return sum(weights[term] * n / (n + SATURATION) for term, n in counts.items())

    most, best = -1.0, (Section(0, 0, len(text)), 0, min(len(text), PASSAGE_LENGTH))
    for section in sections:
        if worth(section, section.body, section.stop) <= most:  # no part of it is worth more
            continue
        for passage in _PASSAGE.finditer(text, section.body, section.stop):
            if (own := worth(section, *passage.span())) > most:
                most, best = own, (section, *passage.span())
    section, start, stop = best
    if start == section.body and not between(start, stop) and between(section.start, start):
        start = section.start  # only its heading has the words
    shown = _snippet(text, start, between(start, stop), weights)
    terms = frozenset(m.term for m in between(section.start, section.body) + between(start, stop))
    return Passage(text[start:stop].strip(), section.headings, section.anchor, terms, shown)


def _snippet(
    text: str, earliest: int, matches: list[Occurrence], weights: Mapping[str, float]
) -> Snippet:
    start = _start(text, earliest, _best_window(matches, weights)) if matches else earliest
    stop = _stop(text, start)
    before, after = "…" if start else "", "…" if stop < len(text) else ""
    shift, done, marks = len(before) - start, start, []
    for match in matches:
        if done <= match.start and match.stop <= stop:  # not the words within a phrase
            marks.append((match.start + shift, (done := match.stop) + shift))
    return Snippet(before + re.sub(r"\s", " ", text[start:stop]) + after, tuple(marks))


def _matches(text: str, sought: Sought) -> list[Occurrence]:
    if not (terms := sought.weights):
        return []
    matches = [
        Occurrence(*found.span(), term)
        for term in filter(_UNSPACED.match, terms)
        for found in islice(re.finditer(re.escape(term), text), MAX_MATCHES)
    ]
    # Stemming every word of a long page is slow, so only those that begin like a term are tried.
    typed = (w for w in _WORD.findall(sought.typed) if terms.keys() & {*sought.terms_of(w)})
    (starts, stops, beginnings), wanted = _words(text), _words(" ".join([*terms, *typed]))[2]
    tried, forms = np.isin(beginnings, wanted, kind="sort"), defaultdict(list)
    for span in zip(starts[tried].tolist(), stops[tried].tolist(), strict=True):
        forms[text[span[0] : span[1]]].append(span)
    for word, spans in forms.items():
        if term := next((own for own in (*sought.terms_of(word), word) if own in terms), ""):
            matches += [Occurrence(*span, term) for span in spans[:MAX_MATCHES]]
    return matches


def _words(text: str) -> tuple[Ints, Ints, Ints]:
    """Where each starts and stops, and a number for its first two letters."""
    codes = np.frombuffer(f" {text} ".encode("utf-32-le", "replace"), "<u4")
    table = np.bincount(codes)
    used = np.flatnonzero(table)
    table[used] = [*map(_bare_letter, used.tolist())]
    letters = table[codes]
    edges = np.flatnonzero(np.diff(letters > 0))
    starts, stops = edges[::2], edges[1::2]
    return starts, stops, letters[starts + 1] << 21 | letters[starts + 2]


@lru_cache(20_000)
def _bare_letter(code: int) -> int:
    """In lower case and without its accent; 0 for what parts words."""
    sign = chr(code)
    if not _WORD.match(sign) or _UNSPACED.match(sign):
        return 0
    return ord((strip_accents(sign.lower()) or sign)[0])


def _best_window(matches: list[Occurrence], weights: Mapping[str, float]) -> int:
    def worth(first: int) -> float:
        limit = matches[first].start + SNIPPET_LENGTH - RUN_UP
        terms = {match.term for match in matches[first : first + 12] if match.start < limit}
        return sum(weights[term] for term in sorted(terms))

    return matches[max(range(len(matches)), key=worth)].start


def _start(text: str, passage: int, match: int) -> int:
    earliest = match - RUN_UP
    if earliest <= passage:
        return passage
    sentences = [found.end() for found in _SENTENCE_START.finditer(text, earliest, match)]
    return sentences[-1] if sentences else text.find(" ", earliest, match) + 1 or earliest


def _stop(text: str, start: int) -> int:
    latest = start + SNIPPET_LENGTH
    if latest >= len(text):
        return len(text)
    space = text.rfind(" ", latest - 30, latest + 1)
    return space if space > 0 else latest
