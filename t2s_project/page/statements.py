"""What a text states, as opposed to what it says of its own serving: a time, a count of views.

A remark of that kind is known by its English words. Whatever is not known counts as a statement,
since a copy that stays costs less than a page that is lost.
"""

import re
from functools import lru_cache
from itertools import groupby
from operator import ne
from typing import NamedTuple, Self

_LONGEST_REMARK = 160
_MOST_REMARKS = 6  # with figures; more are the page's subject, as in a list of downloads
_SENTENCE_BREAK = re.compile(r"(?<=[.!?]) (?![a-z])(?<![Nn]o\. )|(?<=[。！？])")
_LAST_MARK = re.compile(r"""([.!?:。！？।])["”')]?(?: ?\[[^\]]{1,20}\])*$""")
_SEPARATOR = re.compile(r" [-–—·•|/] |[,;] |[()\[\]]")
_TITLE_PARTS = re.compile(r" [-|–—·] |: ")
_WORD = re.compile(r"[^\W\d_]+")
_DIGIT = re.compile(r"\d")
# A figure keeps its sign, its point and its brackets, a grade its minus, and a row its cells.
_TOKEN = re.compile(
    r"\(\d[\d.,]*\)|\b[a-z][-–−](?!\w)|"
    r"[-–−.]?\d+(?:[.,:]\d+)*|\w+|!=|[^\w\s.,;:!?'\"‘’“”()\[\]·•…。，、–—-]"
)
_NAME = re.compile(r"(?<!\S)\S*[\d/]\S*|(?<!\S)\S+\.\w\S*")  # a figure, an id or an address
_CLOCK = re.compile(r"\d:\d\d:\d\d")
_YEAR = re.compile(r"20\d\d")
_DURATION = re.compile(r"\d ?(?:m?s|sec\w*|milli\w*)\b")
# A remark has one of these words and a figure, and only fillers beside them.
_KEYS = frozenset(
    """served generated rendered cached retrieved accessed fetched loaded refreshed updated
    modified edited printed timestamp ago viewed views pageviews visited visits visitor visitors
    hits reads likes""".split()
)
_FILLERS = _KEYS | frozenset(
    """this the a page document article post site it you are is was has have been last at on in by
    from of for since so far as and time times date now today total number no count counter read
    server node host queries ms s sec second seconds milliseconds minute minutes hour hours day days
    week weeks month months am pm utc gmt cet cest est edt cst cdt pst pdt bst mon tue wed thu fri
    sat sun monday tuesday wednesday thursday friday saturday sunday jan feb mar apr may jun jul aug
    sep sept oct nov dec january february march april june july august september october november
    december""".split()
)
# How a remark in any other words starts.
_NOTICE = re.compile(
    r"\W*+(?:(?:this (?:\w+ )?is|you are (?:viewing|reading)) )?(?:(?:an?|the) )?"
    r"(?:print(?:er|able)?[- ](?:friendly|view|version|preview|this)|(?:print|share)\W*$"
    r"|share this|printed from|(?:archived|cached) copy|(?:back|skip) to \D*$"
    r"|(?:(?:read|view) (?:more|(?:the )?(?:full|whole|desktop) \w+)|continue reading)\W*$"
    r"|(?:local )?mirror(?:ed)? (?:from|by|site|copy|hosted|of (?:\D*$|\S+\.\w))"
    r"|(?:copyright )?©|copyright (?:\(c\) )?\d|all rights reserved"
    r"|(?:old|older|outdated) version\D*$|documentation for an? (?:old|outdated)"
    r"|(?:last )?updated (?:today|yesterday|just now)\W*$|(?:session|request) id:? \S+$"
    r"|(?:server|current) time:? [^a-z]*\w*$"
    r"|(?:page )?(?:served|generated|rendered) (?:at|on) [^a-z]*\d:\d\d:\d\d)"
)


class Wording(NamedTuple):
    """What a page states, for comparing it with another."""

    title: str
    subject: set[str]  # the words of the title's first part, and its figures
    opening: set[str]  # the words of the title and the first statements
    statements: list[str]

    @classmethod
    def of(cls, title: str, text: str) -> Self:
        said, figures = statements(text), re.findall(r"\d+", title)
        subject = plain(" ".join([_TITLE_PARTS.split(title)[0], *figures]))
        opening = " ".join([plain(title), *figures, *said[:2]])
        return cls(plain(title), {*subject.split()}, {*opening.split()}, said)

    @property
    def key(self) -> int:
        """The title counts unless it holds the first statement."""
        is_headed = self.statements and self.statements[0] in self.title
        return hash(" ".join(["" if is_headed else self.title, *self.statements]))

    def repeats(self, other: Self) -> bool:
        """Whether the other is on the same subject, and states all of this."""
        is_alike = self.subject <= other.opening or other.subject <= self.opening
        return is_alike and self.is_in(other)

    def is_in(self, other: Self) -> bool:
        """Whether the other states all of this. A heading may be there only in its title."""
        headings = [each for each in self.statements[:2] if f" {each} " not in f" {other.title} "]
        remaining = iter(other.statements)
        return all(statement in remaining for statement in (*headings, *self.statements[2:]))


def ends_sentence(line: str, *, or_colon: bool = False) -> bool:
    """Whether a line ends as prose does, perhaps before a quote or the marks of footnotes.

    >>> ends_sentence("Owls.[2]"), ends_sentence("Owls:"), ends_sentence("Owls:", or_colon=True)
    (True, False, True)
    """
    found = _LAST_MARK.search(line[-40:])
    return found is not None and (or_colon or found[1] != ":")


def statements(text: str) -> list[str]:
    """A text's sentences and rows, without case, spacing and punctuation, and without remarks.

    A table's rows are sorted, since a site may offer it in any order. A row with only its first
    cell heads a section of it.

    >>> statements("Owls\\nBy Ann · 1,204 views\\nWe saw 12.5, not -3. Served at 10:02:11 UTC.")
    ['owls', 'by ann', 'we saw 12.5 not -3']
    """
    groups = groupby(text.split("\n"), lambda line: " | " in line.rstrip(" |"))
    lines = [line for is_table, group in groups for line in (sorted(group) if is_table else group)]
    read = [(_short_line if len(line) < 2000 else _line)(line) for line in lines]
    if sum(remarks for _, remarks in read) > _MOST_REMARKS:
        return [plain(sentence) for line in lines for sentence in _SENTENCE_BREAK.split(line)]
    return [sentence for sentences, _ in read for sentence in sentences]


def without_remarks(text: str) -> str:
    """For a short text. Its sentences are put together with nothing between them."""
    sentences = [sentence for line in text.split("\n") for sentence in _SENTENCE_BREAK.split(line)]
    stated = list(map(_stated, sentences))
    return "".join(sentences if sum(map(ne, sentences, stated)) > _MOST_REMARKS else stated)


def _line(line: str) -> tuple[tuple[str, ...], int]:
    """Its statements, and how many of its sentences have a remark with a figure."""
    pairs = [(sentence, _stated(sentence)) for sentence in _SENTENCE_BREAK.split(line)]
    remarks = sum(whole != kept and bool(_DIGIT.search(whole)) for whole, kept in pairs)
    return tuple(filter(None, (plain(kept) for _, kept in pairs))), remarks


_short_line = lru_cache(maxsize=5000)(_line)  # pages that are compared share most of theirs


def plain(sentence: str) -> str:
    """Its words, figures and signs."""
    return " ".join(_TOKEN.findall(sentence.casefold()))


def _stated(sentence: str) -> str:
    if len(sentence) > _LONGEST_REMARK:
        return sentence
    if " | " not in sentence and _is_remark(sentence):
        return ""
    parts = _SEPARATOR.split(sentence)
    if len(parts) == 1 or not any(remarks := [*map(_is_remark, parts)]):
        return sentence
    return " ".join(part for part, is_out in zip(parts, remarks, strict=True) if not is_out)


def _is_remark(text: str) -> bool:
    text = text.lower()
    if _NOTICE.match(text):
        return True
    if not _DIGIT.search(text):
        return False
    if _KEYS.isdisjoint(_WORD.findall(text)) and not _CLOCK.search(text):
        return False
    words = set(_WORD.findall(_NAME.sub("", text)))
    if not words <= _FILLERS or ("in" in words and not _DURATION.search(text)):  # "in 1850"
        return False
    return not _KEYS.isdisjoint(words) or bool(_YEAR.search(text))
