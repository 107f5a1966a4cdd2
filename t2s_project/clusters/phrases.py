"""Noun-phrase chunking of a page's title and opening: the candidates for the names of clusters."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.page.statements import ends_sentence
from t2s_project.text.frequencies import ENGLISH_STOP_WORDS
from t2s_project.text.languages import space_words
from t2s_project.text.lexicon import load_lexicon
from t2s_project.text.nouns import is_modifier, is_noun, plural

FEW_TITLES = 4  # a part that so many titles have may be a site's name
READ_TITLE = 300
LONGEST_RUN = 25  # words without a comma or a stop; more are no sentence
MOST_WORDS = 3  # of a phrase, without one that joins them
MOST_TITLE_WORDS = 6
LONGEST_TERM = 30
LEAST_RARITY = 2.2  # a commoner word is a stop word
READ_OPENING = 200  # characters of the first paragraph
SHORTEST_PROSE = 60  # bytes
PLURAL_SHARE = 0.04  # of a noun's uses in the singular, for a name to be in the plural

Key = tuple[str, ...]  # a phrase's terms, which its forms share

_JOINERS = frozenset("of de des du del della di da do van".split())
_WORD = r"[^\W\d_][^\W_]*+(?:[-'’/][^\W_]++)*+(?![\w(=]|\.\w)"  # and no piece of code
_CODE = r"(?![A-Z]{2,4} \d)"  # as in "CS 101"
_RUN = re.compile(rf"(?<![\w.\\/$'’-]){_CODE}{_WORD}(?: {_CODE}{_WORD})*")
_SEPARATOR = re.compile(r"\s[-–—|@/·»:]+\s|:\s|\s(?=\()")
_NUMBERING = re.compile(
    r"^(?:第\s?\d+\s?章|(?:[^\W\d]+\s)?(?:\d+|[A-Z]|[IVX]+)(?:\.\d+)*\.|[\d.]+)\s"
)
# What shows a title to be a story's or a slogan: "Finding the way", "Quick, Friendly Service".
_SENTENCE = re.compile(
    r"(?i) (?:an?|my|y?our|we|you|is|are) |(?<! of)(?<! in) the |^[^,]*,(?!.* (?:and|&) )"
)
_VERSION = re.compile(r"(?i)(?:\s(?:version|release))?\s[#v]?\d[\d.]*$")


class Title(NamedTuple):
    own: list[str]
    site: list[str]


class Titles:
    """Learns from all the titles which of their parts recur."""

    def __init__(self, titles: Iterable[str]) -> None:
        self._counts = Counter(part for title in titles for part in set(title_parts(title)))

    def count(self, part: str) -> int:
        return self._counts[part]

    def read(self, title: str) -> Title:
        """
        >>> Titles(f"{n}. Topic {n} — Acme" for n in range(5)).read("Chapter 2. Owls — Acme")
        Title(own=['Owls'], site=['Acme'])
        """
        parts = title_parts(title)
        counts = [self._counts[part] for part in parts]
        bar = max(FEW_TITLES, max(counts, default=0) / 2, min(counts, default=0) + 1)
        own = [part for part in parts if self._counts[part] < bar]
        return Title(own, [part for part in parts if part not in own])


def title_parts(title: str) -> list[str]:
    parts = _SEPARATOR.split(_NUMBERING.sub("", " ".join(title[:READ_TITLE].split())))
    return [part for part in parts if part]


def prose_of(text: str) -> list[str]:
    """The first paragraphs, without lists, tables and code; all lines if there are none."""
    lines = text.split("\n")
    long = (line for line in lines if len(line.encode(errors="replace")) >= SHORTEST_PROSE)
    return [line for line in long if ends_sentence(line, or_colon=True)] or lines


class PhraseReader:
    """For one language. Only English phrases are checked for their parts of speech."""

    def __init__(self, analyzer: Analyzer, language: str) -> None:
        self._analyzer, self.language = analyzer, language
        self._space = "" if language in ("zh", "ja") else " "
        self._term = lru_cache(50_000)(self._find_term)

    def titled(self, parts: list[str]) -> dict[Key, str]:
        """The phrases of a title's own parts, each with its form."""
        return dict(self._phrases("\n".join(parts), is_title=True))

    def opening(self, prose: list[str]) -> dict[Key, str]:
        """Those of the first paragraph."""
        return dict(self._phrases(f"{prose[0]} "[:READ_OPENING].rpartition(" ")[0]))

    def key(self, phrase: str) -> Key:
        return tuple(filter(None, map(self._term, self._spaced(phrase).split())))

    def heading(self, title: str) -> tuple[Key, str]:
        """A short title is a name as it stands, whatever its grammar. Any other has no key."""
        if _SENTENCE.search(title) or not re.match(_CODE, title):
            return (), title
        words = self._spaced(title := _VERSION.sub("", title)).split()
        is_plain = all(word == "&" or _RUN.fullmatch(word.rstrip(",")) for word in words)
        return self.key(title) if is_plain and len(words) <= MOST_TITLE_WORDS else (), title

    def _phrases(self, text: str, is_title: bool = False) -> Iterator[tuple[Key, str]]:
        for run in _RUN.findall(self._spaced(text)):
            words = run.split()[:LONGEST_RUN]
            terms = [
                term if term and self._may_be_part(words, n, is_title) else ""
                for n, term in enumerate(map(self._term, words))
            ]
            for start in filter(terms.__getitem__, range(len(words))):
                key: Key = ()
                for end in range(start, len(words)):
                    if words[end] in _JOINERS and end == start + 1:
                        continue
                    if not terms[end] or len(key) == MOST_WORDS:
                        break
                    key += (terms[end],)
                    if self._is_whole(words, start, end, is_title):
                        yield key, self._space.join(words[start : end + 1])

    def _may_be_part(self, words: list[str], at: int, is_title: bool) -> bool:
        if self.language != "en" or is_modifier(words[at]) or _is_activity(words[at], is_title):
            return True
        return words[at].endswith(("ing", "ed")) and bool(self._senses(words[at : at + 2]))

    def _is_whole(self, words: list[str], start: int, end: int, is_title: bool) -> bool:
        """It ends in a noun, and is no scrap of a longer phrase or of a name."""
        if self.language != "en":
            return words[end][0].isupper() or self.language != "de"
        if not (is_noun(words[end]) or _is_activity(words[end], is_title)):
            return False
        if start and words[start - 1].endswith(("'s", "’s")) and words[start][0].isupper():
            return False
        if is_title:  # where capitals say nothing
            longer = words[start - 1 : end + 1] if start else []
            return not any(map(load_lexicon().is_instance, self._senses(longer)))
        goes_on = end + 1 < len(words) and is_noun(words[end + 1]) and self._term(words[end + 1])
        is_in_name = start > 1 and words[start][0].isupper() and words[start - 1][0].isupper()
        return not goes_on and not is_in_name

    def _senses(self, words: list[str]) -> list[int]:
        """Those of a compound noun, such as "wading bird". Most rows of words start none."""
        lexicon = load_lexicon()
        if len(words) < 2 or not lexicon.terms_from("_".join(map(self._term, words[:2]))):
            return []
        return [reading.sense for reading in lexicon.senses(" ".join(words), "n")]

    def _spaced(self, text: str) -> str:
        return text if self._space else space_words(text, self.language)

    def _find_term(self, word: str) -> str:
        """Empty for a stop word or a scrap."""
        is_short = len(word) < 3 - word.isupper() and word.isascii()
        if is_short or len(word) > LONGEST_TERM or word.lower() in ENGLISH_STOP_WORDS:
            return ""
        for language in {self.language, self._analyzer.language} - {"en"}:  # pages mix them
            terms = self._analyzer.words(word, language)
            if all(self._analyzer.rarity(term, language) < LEAST_RARITY for term in terms):
                return ""
        return "_".join(self._analyzer.words(word, self.language))


class Spelling:
    """How some pages write their phrases. `prose` is a little of their text."""

    def __init__(self, forms: Iterable[tuple[Key, str]], prose: str, reader: PhraseReader) -> None:
        self._prose, self._words, self._reader = (
            prose,
            Counter(re.findall(r"[\w'’/-]+", prose)),
            reader,
        )
        self._forms = defaultdict[Key, list[str]](list)
        for key, form in forms:
            self._forms[key].append(form)
        self._seen = Counter(form.lower() for some in self._forms.values() for form in some)

    def usual_form(self, key: Key) -> str:
        """Titles capitalise what prose does not, and a cluster of comets is "Comets"."""
        seen, is_english = self._forms[key], self._reader.language == "en"
        forms = {*seen, *map(str.lower, seen)}
        known = (form for form in sorted(forms) if form in seen or self._uses(form))
        form = max(known, key=lambda f: (seen.count(f) + self._uses(f)) * (4 if f.islower() else 1))
        return plural(form) if is_english and self.is_counted(form) else form

    def is_counted(self, noun: str) -> bool:
        """Whether the pages often have it in the plural."""
        one, many = (
            sum(map(self._uses, {form, form.lower()})) + self._seen[form.lower()]
            for form in (noun, plural(noun))
        )
        return many > 0 and many >= PLURAL_SHARE * one

    def _uses(self, form: str) -> int:
        first, space, _ = form.partition(" ")
        return self._prose.count(form) if space and first in self._words else self._words[form]


def capitalised(name: str) -> str:
    """With a capital first, unless the word has its own idea of case.

    >>> capitalised("solar cells"), capitalised("mRNA vaccines")
    ('Solar cells', 'mRNA vaccines')
    """
    first = name.partition(" ")[0]
    return name[:1].upper() + name[1:] if first == first.lower() else name


def _is_activity(word: str, is_title: bool) -> bool:
    """In a title, "Debugging" is a noun."""
    return is_title and word.endswith("ing") and len(word) > 6
