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
from t2s_project.text.nouns import is_modifier, is_noun

FEW_TITLES = 4  # a part that so many titles have may be a site's name
READ_TITLE = 300
LONGEST_RUN = 25  # words without a comma or a stop; more are no sentence
MOST_WORDS = 3  # of a phrase, without one that joins them
MOST_TITLE_WORDS = 5
LONGEST_TERM = 30
LEAST_RARITY = 2.2  # a commoner word is a stop word
READ_OPENING = 200  # characters of the first paragraph
SHORTEST_PROSE = 60  # bytes

# A phrase's prominence, from 0 to 1. Each source closes its share of the gap to 1.
IN_TITLE, IN_OPENING, AS_SECTION, AS_SITE = 1.0, 0.45, 0.8, 0.5

Key = tuple[str, ...]  # a phrase's terms, which its forms share

_JOINERS = frozenset("of de des du del della di da do van".split())
_WORD = r"[^\W\d_][^\W_]*+(?:[-'’/][^\W_]++)*+(?![\w(=]|\.\w)"  # and no piece of code
_CODE = r"(?![A-Z]{2,4} \d)"  # as in "CS 101"
_RUN = re.compile(rf"(?<![\w.\\/$'’-]){_CODE}{_WORD}(?: {_CODE}{_WORD})*")
_SEPARATOR = re.compile(r"\s[-–—|@/·»:]+\s|:\s|\s(?=\()")
_NUMBERING = re.compile(
    r"^(?:第\s?\d+\s?章|(?:[^\W\d]+\s)?(?:\d+|[A-Z]|[IVX]+)(?:\.\d+)*\.|[\d.]+)\s"
)
_VERSION = re.compile(r"\s[#v]?\d[\d.]*$")


class Title(NamedTuple):
    own: list[str]
    site: list[str]


class Titles:
    """Learns from all the titles which of their parts recur."""

    def __init__(self, titles: Iterable[str]) -> None:
        self._counts = Counter(part for title in titles for part in set(_title_parts(title)))

    def read(self, title: str) -> Title:
        """
        >>> Titles(f"{n}. Topic {n} — Acme" for n in range(5)).read("Chapter 2. Owls — Acme")
        Title(own=['Owls'], site=['Acme'])
        """
        parts = _title_parts(title)
        counts = [self._counts[part] for part in parts]
        bar = max(FEW_TITLES, max(counts, default=0) / 2, min(counts, default=0) + 1)
        own = [part for part in parts if self._counts[part] < bar]
        return Title(own, [part for part in parts if part not in own])


def _title_parts(title: str) -> list[str]:
    parts = _SEPARATOR.split(_NUMBERING.sub("", " ".join(title[:READ_TITLE].split())))
    return [part for part in parts if part]


class PagePhrases(NamedTuple):
    """Those in a page's title, in its opening and in the title of its section."""

    prominence: dict[Key, float]
    forms: list[tuple[Key, str]]  # at each use
    titled: set[Key]

    def add(self, key: Key, form: str, weight: float) -> None:
        self.prominence[key] = weight + (1 - weight) * self.prominence.get(key, 0)
        self.forms.append((key, form))

    def copy(self) -> "PagePhrases":
        return PagePhrases(self.prominence.copy(), self.forms.copy(), self.titled)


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

    def read(self, title: Title, paragraph: str) -> PagePhrases:
        page = PagePhrases({}, [], set())
        for key, form in dict(self._phrases(paragraph[:READ_OPENING].rpartition(" ")[0])).items():
            page.add(key, form, IN_OPENING)
        for key, form in dict(self._phrases("\n".join(title.own), is_title=True)).items():
            page.add(key, form, IN_TITLE)
            page.titled.add(key)
        for parts, weight in ((title.own, IN_TITLE), (title.site, AS_SITE)):
            page.titled.update(self.add_whole(page, part, weight) for part in parts)
        return page

    def key(self, phrase: str) -> Key:
        return tuple(filter(None, map(self._term, self._spaced(phrase).split())))

    def add_whole(self, page: PagePhrases, title: str, weight: float) -> Key:
        """A short title is a phrase as it stands, whatever its grammar."""
        words = self._spaced(title := _VERSION.sub("", title)).split()
        is_plain = all(_RUN.fullmatch(word.rstrip(",")) for word in words)
        if key := self.key(title) if is_plain and len(words) <= MOST_TITLE_WORDS else ():
            page.add(key, title, weight)
        return key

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

    def __init__(self, pages: Iterable[PagePhrases], prose: str, reader: PhraseReader) -> None:
        self._prose, self._words, self._reader = prose, Counter(prose.split()), reader
        self._forms = defaultdict[Key, list[str]](list)
        for key, form in (use for page in pages for use in page.forms):
            self._forms[key].append(form)

    def usual_form(self, key: Key) -> str:
        """Titles capitalise what prose does not, and a cluster of comets is "Comets"."""
        seen, is_english = self._forms[key], self._reader.language == "en"
        forms = {*seen, *map(str.lower, seen)}
        forms.update([f"{form}s" for form in forms if is_english])

        def weight(form: str) -> int:
            uses = seen.count(form) + self._uses(form)
            if not uses or (form not in seen and self._reader.key(form) != key):
                return 0
            is_plural = is_english and form.partition(" of ")[0].endswith("s")
            return uses * (4 if form.islower() else 1) * (4 if is_plural else 1)

        return max(sorted(forms), key=weight)

    def is_name(self, form: str) -> bool:
        """It has a capital, and the pages write none of its words in lower case."""
        is_common = any(len(word) > 3 and word in self._words for word in form.lower().split())
        is_capital = form[0].isupper() and not form.isupper()
        return is_capital and not is_common and self._reader.language != "de"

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
