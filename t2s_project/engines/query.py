"""The user's query, reduced to words so that no engine reads a command into it."""

import re
import unicodedata
from dataclasses import dataclass

from t2s_project.query.syntax import scan

MAX_CHARACTERS = 280  # Wikipedia, the strictest engine, refuses more than 300
MAX_WORDS = 40  # Brave refuses more than 50

# Punctuation stays only where it is spelling: "e-mail", "node.js", "Crohn's", "C++", "C#".
_WORD = re.compile(r"[^\s\-.'+#]+(?:[-.'][^\s\-.'+#]+)*(?:\+\+|[+#])?")
_OPERATORS = frozenset({"AND", "OR", "NOT", "ANDNOT", "XOR", "NEAR", "ADJ"})
_CONJUNCTIONS = frozenset({"and", "or"})


@dataclass(frozen=True)
class Query:
    """Words and quoted phrases. A part with a space in it is a phrase."""

    parts: tuple[str, ...]
    excluded: tuple[str, ...] = ()
    commas: frozenset[int] = frozenset()
    """The positions of the parts that follow a comma."""

    def text(self, *, phrases: bool = False, minus: str | None = None) -> str:
        """The query for an engine. `minus` is its prefix for an excluded word, if it has one.

        >>> query = parse_query('!g "solar cell" site:example.org -silicon')
        >>> query.text(phrases=True, minus="-")
        'g "solar cell" site example.org -silicon'
        >>> query.text()
        'g solar cell site example.org'
        """
        parts = dict.fromkeys(self.parts) if self.commas else self.parts  # alternatives share words
        words = [quoted(part) if phrases else part for part in parts]
        if minus is not None:
            words += [minus + quoted(p) for p in self.excluded if phrases or " " not in p]
        return " ".join(words)

    def alternatives(self) -> list["Query"]:
        """The queries that "and", "or" and commas separate.

        >>> [query.text() for query in parse_query("bats, barn owls or moths").alternatives()]
        ['bats', 'barn owls', 'moths']
        """
        groups: list[list[str]] = [[]]
        for position, part in enumerate(self.parts):
            joins = part.lower() in _CONJUNCTIONS
            if joins or position in self.commas:
                groups.append([])
            if not joins:
                groups[-1].append(part)
        return [Query(tuple(group), self.excluded) for group in groups if group] or [self]

    def rules_out(self, title: str) -> bool:
        """Whether a title holds an excluded word; not every engine can exclude."""
        if not self.excluded:
            return False
        padded = f" {' '.join(_words(title))} ".casefold()
        return any(f" {part.casefold()} " in padded for part in self.excluded)


def quoted(part: str) -> str:
    """A phrase in quotes, or a word as it is."""
    return f'"{part}"' if " " in part else part


def parse_query(text: str) -> Query:
    """The typed query's words, phrases and exclusions. Past the limits it loses its end."""
    parts: list[str] = []
    excluded: list[str] = []
    commas = set()
    room, words_left = MAX_CHARACTERS, MAX_WORDS
    for kind, word in scan(text[: 8 * MAX_CHARACTERS]):
        if kind == "comma":
            commas.add(len(parts))
        words = _words(word.text)[:words_left]
        while words and len(" ".join(words)) + 4 > room:
            words.pop()
        if not words:
            continue
        room -= len(" ".join(words)) + 4  # with quotes, a sign and a space
        words_left -= len(words)
        if kind == "excluded":
            excluded.append(" ".join(words))
        else:
            parts += [" ".join(words)] if word.quoted else words
    return Query(tuple(parts), tuple(excluded), frozenset(commas))


def _words(text: str) -> list[str]:
    kept = "".join(
        character if unicodedata.category(character)[0] in "LMN" or character in "-.'+#" else " "
        for character in text.replace("’", "'")
    )
    return [word.lower() if word in _OPERATORS else word for word in _WORD.findall(kept)]
