"""The noun phrases of a page, each with how much the page is about it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from t2s_project.clusters.titles import Title
from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.text.languages import space_words
from t2s_project.text.lexicon import load_lexicon
from t2s_project.text.nouns import is_modifier, is_noun
from t2s_project.text.stopwords import ENGLISH_STOP_WORDS

MOST_PHRASES = 150  # that are kept of a page
LONGEST_RUN = 25  # words without a comma or a stop; more are no sentence
MOST_WORDS = 3  # of a phrase, without one that joins them
MOST_TITLE_WORDS = 5
LONGEST_WORD = 30
LEAST_RARITY = 2.2  # a commoner word is a stop word
OPENING = 200  # characters of the first paragraph
SHORTEST_PROSE = 60  # bytes

# A phrase's prominence, from 0 to 1. Each source closes its share of the gap to 1.
IN_TITLE, IN_OPENING, AS_SECTION, AS_SITE = 1.0, 0.45, 0.8, 0.5
BY_USES, HALF_USES = 0.8, 5

Key = tuple[str, ...]  # a phrase's terms, which its forms share

_JOINERS = frozenset("of de des du del della di da do van".split())
_WORD = r"[^\W\d_][^\W_]*+(?:[-'’/][^\W_]++)*+(?![\w(=]|\.\w)"  # and no piece of code
_CODE = r"(?![A-Z]{2,4} \d)"  # as in "CS 101"
_RUN = re.compile(rf"(?<![\w.\\/$'’-]){_CODE}{_WORD}(?: {_CODE}{_WORD})*")
_PROSE_END = re.compile(r"""[.!?:。！？।]["”')]?(?: ?\[[^\]]{1,20}\])*$""")
_VERSION = re.compile(r"\s[#v]?\d[\d.]*$")


class PagePhrases(NamedTuple):
    prominence: dict[Key, float]
    forms: dict[Key, list[str]]  # at each use
    titled: set[Key]
    subjects: set[Key]  # in its title, its opening or the title of its section

    def add(self, key: Key, form: str, weight: float) -> None:
        self.subjects.add(key)
        self.prominence[key] += weight * (1 - self.prominence[key])
        self.forms[key].append(form)

    def copy(self) -> "PagePhrases":
        forms = defaultdict(list, {key: uses.copy() for key, uses in self.forms.items()})
        return PagePhrases(self.prominence.copy(), forms, set(self.titled), set(self.subjects))

    def common_words(self) -> set[str]:
        """Those that it writes in lower case, so that they are no names."""
        words = " ".join(form for forms in self.forms.values() for form in forms).split()
        return {word for word in words if word.islower() and len(word) > 3}


def prose_of(text: str) -> list[str]:
    """The first paragraphs, without lists, tables and code; all lines if there are none."""
    lines = text.split("\n")
    long = (line for line in lines if len(line.encode(errors="replace")) >= SHORTEST_PROSE)
    return [line for line in long if _PROSE_END.search(line[-40:])] or lines


class PhraseReader:
    """For one language. Only English phrases are checked for their parts of speech."""

    def __init__(self, analyzer: Analyzer, language: str) -> None:
        self._analyzer, self._language = analyzer, language
        self._space = "" if language in ("zh", "ja") else " "
        self._term = lru_cache(50_000)(self._find_term)

    def read(self, title: Title, prose: Sequence[str]) -> PagePhrases:
        page = PagePhrases(defaultdict(float), defaultdict(list), set(), set())
        for key, form in self._phrases("\n".join(prose)):
            page.forms[key].append(form)
        for key in sorted(page.forms, key=lambda key: -len(page.forms[key]))[MOST_PHRASES:]:
            del page.forms[key]
        for key, uses in page.forms.items():
            page.prominence[key] = BY_USES * len(uses) / (len(uses) + HALF_USES)
        opening = prose[0][:OPENING].rpartition(" ")[0] if prose else ""
        for key, form in dict(self._phrases(opening)).items():
            page.add(key, form, IN_OPENING)
        for key, form in dict(self._phrases("\n".join(title.own), is_title=True)).items():
            page.add(key, form, IN_TITLE)
            page.titled.add(key)
        for parts, weight in ((title.own, IN_TITLE), (title.site, AS_SITE)):
            page.titled.update(self._add_whole(page, part, weight) for part in parts)
        return page

    def add_section(self, page: PagePhrases, title: str) -> Key:
        """The title of the page's chapter or folder."""
        return self._add_whole(page, title, AS_SECTION)

    def key(self, phrase: str) -> Key:
        return tuple(filter(None, map(self._term, self._spaced(phrase).split())))

    def _add_whole(self, page: PagePhrases, title: str, weight: float) -> Key:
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
        if self._language != "en" or is_modifier(words[at]) or _is_activity(words[at], is_title):
            return True
        return words[at].endswith(("ing", "ed")) and _is_compound(" ".join(words[at : at + 2]))

    def _is_whole(self, words: list[str], start: int, end: int, is_title: bool) -> bool:
        """It ends in a noun, and is no scrap of a longer phrase or of a name."""
        if self._language != "en":
            return words[end][0].isupper() or self._language != "de"
        if not (is_noun(words[end]) or _is_activity(words[end], is_title)):
            return False
        if is_title:  # where capitals say nothing
            return not (start and _is_name(" ".join(words[start - 1 : end + 1])))
        goes_on = end + 1 < len(words) and is_noun(words[end + 1]) and self._term(words[end + 1])
        is_in_name = start > 1 and words[start][0].isupper() and words[start - 1][0].isupper()
        return not goes_on and not is_in_name

    def _spaced(self, text: str) -> str:
        return text if self._space else space_words(text, self._language)

    def _find_term(self, word: str) -> str:
        """Empty for a stop word or a scrap."""
        is_short = len(word) < 3 - word.isupper() and word.isascii()
        if is_short or len(word) > LONGEST_WORD or word.lower() in ENGLISH_STOP_WORDS:
            return ""
        for language in {self._language, self._analyzer.language} - {"en"}:  # pages mix them
            terms = self._analyzer.words(word, language)
            if all(self._analyzer.rarity(term, language) < LEAST_RARITY for term in terms):
                return ""
        return "_".join(self._analyzer.words(word, self._language))


@lru_cache(20_000)
def _is_compound(phrase: str) -> bool:
    """As "wading bird" is."""
    return " " in phrase and bool(load_lexicon().senses(phrase, "n"))


def _is_name(phrase: str) -> bool:
    lexicon = load_lexicon()
    return any(lexicon.is_instance(reading.sense) for reading in lexicon.senses(phrase, "n"))


def _is_activity(word: str, is_title: bool) -> bool:
    """In a title, "Debugging" is a noun."""
    return is_title and word.endswith("ing") and len(word) > 6
