"""Stemming: Snowball's for most languages, WordNet's for English, and n-grams without spaces."""

import math
import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import cache, cached_property, lru_cache
from importlib import import_module
from importlib.resources import files

from t2s_project.page.language import HAN, HIRAGANA, KATAKANA
from t2s_project.text.frequencies import stop_words, word_frequencies
from t2s_project.text.lexicon import load_lexicon
from t2s_project.text.memo import Memo
from t2s_project.text.words import BREAK, LONGEST_WORD, script_of, split_words, strip_accents

# The languages of each script but Latin. The first reads that script on other languages' pages.
SCRIPTS = {
    script: languages.split()
    for script, languages in {
        "CYRILLIC": "ru uk bg sr be mk kk ky tg mn tt ba cv",
        "CJK": "zh ja", "IDEOGRAPHIC": "zh ja", "HIRAGANA": "ja", "KATAKANA": "ja", "HANGUL": "ko",
        "ARABIC": "ar fa ur ps ug sd", "GREEK": "el", "HEBREW": "he yi", "ARMENIAN": "hy",
        "DEVANAGARI": "hi mr ne sa", "BENGALI": "bn as", "TAMIL": "ta", "TELUGU": "te",
        "GUJARATI": "gu", "GURMUKHI": "pa", "KANNADA": "kn", "MALAYALAM": "ml", "SINHALA": "si",
        "GEORGIAN": "ka", "ETHIOPIC": "am ti", "THAI": "th", "LAO": "lo", "KHMER": "km",
        "MYANMAR": "my",
    }.items()
}  # fmt: skip
_NOT_LATIN = {language for languages in SCRIPTS.values() for language in languages} - {"sr"}
_SNOWBALL = frozenset(
    """ar ca cs da de el en eo es et eu fa fi fr ga hi hu hy id it lt ne nl no pl pt ro ru sr sv ta
    tr yi""".split()
)
# People leave accents out in these. Elsewhere (Swedish, Turkish, Vietnamese) they make letters.
_LOOSE_ACCENTS = frozenset({"ca", "de", "el", "en", "es", "fr", "gl", "it", "nl", "pt", "ro"})
_ROMANCE = frozenset({"ca", "es", "fr", "gl", "it", "pt", "ro"})
_SHORT_PLURAL = re.compile("[aeiou].{1,2}[aeo]s")  # Snowball leaves "aves" and "osos" as they are
# Snowball takes derivations off in these, so tools/split_stems.py has parted what it joins wrongly.
SPLIT_LANGUAGES = ("es", "fr", "it", "pt", "nl")
_PAIRED = frozenset({"th", "lo", "km", "my"})
_KOREAN_PARTICLES = re.compile(
    "(?<=..)(?:에서|으로|에게|부터|까지|처럼|보다|이다|[은는이가을를의에와과도로만들])+$|(?<=.)[은는을를]$"
)

_HAN = re.compile(f"[{HAN}]")
UNSPACED_RUN = re.compile(f"[{HAN}{HIRAGANA}]+|(?P<loanword>[{KATAKANA}]+)")
_LONGEST_ENTRY = 8  # characters in a dictionary word
_UNKNOWN_COST = 18.0  # a little rarer than the dictionary's rarest word


class Stemming:
    """A language that has spaces between its words. A word of grammar is its own stem."""

    def __init__(self, language: str) -> None:
        self.language = language
        self._stem = stemmer(language)
        self.exceptions = _exceptions(language)
        listed, self.grammar = stop_words(language)
        self.stop_words = frozenset(map(self.fold, listed))
        self.grammar |= frozenset(map(self.fold, self.grammar))
        self.rows = Memo(self._row, 30_000)  # labels, which each analyzer asks for again

    @cached_property
    def stop_stems(self) -> frozenset[str]:
        return frozenset("_".join(self.stems(word)) for word in self.stop_words)

    def reader_of(self, word: str) -> "Stemming":
        """Who reads a word on a page of this language: English reads "DNA" on a Russian page."""
        script = script_of(word)
        if script == "LATIN":
            return stemming_for("en") if self.language in _NOT_LATIN else self
        languages = SCRIPTS.get(script, [self.language])
        return self if self.language in languages else stemming_for(languages[0])

    def fold(self, word: str) -> str:
        """The word without the differences of case and accent that mean nothing."""
        word = word.replace("İ", "i").lower()
        if self.language == "tr" and "ı" in word[:1]:  # a capital I does not say which it is
            word = "i" + word[1:]
        if word.isascii() or self.language not in _LOOSE_ACCENTS:
            return word.replace("ё", "е").replace("\u0301", "")
        if self.language in ("es", "gl"):  # año is not ano
            return "ñ".join(map(strip_accents, word.split("ñ")))
        return strip_accents(word)

    def stems(self, word: str) -> Sequence[str]:
        """One stem, or several for a run of unspaced script."""
        if len(word) > LONGEST_WORD:
            return (BREAK,)
        word = self.fold(word)
        return (word if word in self.grammar else self._stem_of(word),)

    def ascii_stem(self, word: str) -> str:
        return self.stems(word)[0]

    def is_telling(self, word: str, stem: str) -> bool:
        """Whether this stem of a word is a term though no label uses it."""
        return len(stem) > 1 and self.fold(word) not in self.stop_words and not stem.isnumeric()

    def is_content(self, stem: str) -> bool:
        """Whether a stem is a term once a longer label uses it."""
        return stem != BREAK and stem not in self.grammar

    def terms_from(self, words: str) -> list[str]:
        """The dictionary's terms that begin with these stems."""
        return []

    def spaced(self, run: str) -> str:
        """A run of letters with spaces between its words."""
        return run

    def join(self, words: Sequence[str]) -> str:
        """The words of a phrase as they are written together."""
        return " ".join(words)

    def snowball_stem(self, word: str) -> str:
        """Of a folded word. Unlike words may share it."""
        stem = self._stem(word)
        if self.language in _ROMANCE:
            # Without their accents some endings are only half removed: energia, protegee.
            stem = stem[:4] + stem[4:].rstrip("aeio")
            if _SHORT_PLURAL.fullmatch(stem) and stem == word:
                stem = stem[:-1]
            if self.language == "es" and stem.endswith("z"):  # rapaz, rapaces
                stem = stem[:-1] + "c"
        return word if len(stem) < 2 or stem in self.grammar else stem

    def _stem_of(self, word: str) -> str:
        return self.exceptions.get(word) or self.snowball_stem(word)

    def _row(self, text: str) -> tuple[str, ...]:
        words = split_words(text)
        return tuple(stem for word in words for stem in self.reader_of(word).stems(word))


class English(Stemming):
    """WordNet knows most words' terms; Snowball stems the rest. Adverbs in -ly are no terms."""

    def __init__(self) -> None:
        super().__init__("en")
        self._lexicon = load_lexicon()

    def stems(self, word: str) -> Sequence[str]:
        return (self.ascii_stem(strip_accents(word.lower())),)

    def ascii_stem(self, word: str) -> str:
        if term := self.exceptions.get(word := word.lower()):
            return term
        if len(word) > LONGEST_WORD:
            return BREAK
        return self._stem(word) if word.isalpha() else word

    def is_telling(self, word: str, stem: str) -> bool:
        if len(stem) < 2 or stem in self.stop_words or stem.isnumeric():
            return False
        return word[-2:] not in ("ly", "LY") or self._lexicon.parts_of_speech(word.lower()) != "r"

    def terms_from(self, words: str) -> list[str]:
        return self._lexicon.terms_from(words)


class Ideographic(Stemming):
    """Chinese and Japanese, with a dictionary of their common words.

    Pages are not cut into words, since a cut that differed from the query's would hide a match.
    Each character is a stem, and every word or label is found as a phrase wherever it occurs.
    """

    def __init__(self, language: str) -> None:
        super().__init__(language)
        # As stems, so that they are known as phrases too.
        self.stop_words = frozenset("_".join(_simplified(word)) for word in self.stop_words)
        self.stop_words -= {word for word in self.stop_words - self.grammar if len(word) == 1}
        self._costs: dict[str, float] = {}
        for share, words in word_frequencies(language):
            for word in filter(UNSPACED_RUN.fullmatch, words):
                self._costs.setdefault(_simplified(word), -math.log(share))
        # Words in hiragana alone are mostly grammar.
        terms = {"_".join(word) for word in self._costs if len(word) > 1 and _HAN.search(word)}
        self._terms = sorted(terms - self.stop_words)

    def stems(self, word: str) -> Sequence[str]:
        if script_of(word) != "KATAKANA":
            return list(_simplified(word))
        if len(word) > LONGEST_WORD:
            return (BREAK,)
        # Katakana is cut only into long, known words: its short ones turn up by chance.
        parts = self._split(word)
        parts = parts if all(len(part) > 2 and part in self._costs for part in parts) else [word]
        return [part.removesuffix("ー") or BREAK for part in parts]  # a last long vowel is optional

    def is_telling(self, word: str, stem: str) -> bool:
        return self.is_content(stem)

    def is_content(self, stem: str) -> bool:
        return stem not in self.stop_words and (len(stem) > 1 or bool(_HAN.match(stem)))

    def terms_from(self, words: str) -> list[str]:
        start = bisect_left(self._terms, words)
        return self._terms[start : bisect_left(self._terms, words + "`", start)]

    def join(self, words: Sequence[str]) -> str:
        return "".join(words)

    def spaced(self, run: str) -> str:
        """Lone characters in a row spell a rare word, unless they are grammar."""
        words = self._split(run)
        lone = (len(word) == 1 and _HAN.match(word) and word not in self.grammar for word in words)
        return "".join(w if is_lone else f" {w} " for w, is_lone in zip(words, lone, strict=True))

    def _split(self, run: str) -> list[str]:
        """The likeliest cut of a run of characters into words, by Viterbi's algorithm."""
        plain = _simplified(run)
        best = [(0.0, 0)]  # for each length: the least cost, and where its last word starts
        for stop in range(1, len(run) + 1):
            starts = range(max(0, stop - _LONGEST_ENTRY), stop)
            best.append(min((best[i][0] + self._cost(plain[i:stop]), i) for i in starts))
        words, stop = [], len(run)
        while stop:
            words.append(run[best[stop][1] : stop])
            stop = best[stop][1]
        return words[::-1]

    def _cost(self, word: str) -> float:
        return self._costs.get(word, _UNKNOWN_COST if len(word) == 1 else math.inf)


class Korean(Stemming):
    """Korean writes its case particles on to the noun.

    >>> Korean("ko").stems("조류는"), Korean("ko").stems("새를")
    (('조류',), ('새',))
    """

    def is_telling(self, word: str, stem: str) -> bool:
        return stem not in self.grammar if len(stem) == 1 else stem not in self.stop_words

    def _stem_of(self, word: str) -> str:
        return _KOREAN_PARTICLES.sub("", word)


class Paired(Stemming):
    """Thai and its neighbours, unspaced and with no dictionary: a word is its pairs of letters.

    >>> Paired("th").stems("abcd"), Paired("th").stems("a")
    (['ab', 'bc', 'cd'], ['a'])
    """

    def stems(self, word: str) -> Sequence[str]:
        return [word[place : place + 2] for place in range(max(len(word) - 1, 1))]

    def join(self, words: Sequence[str]) -> str:
        return words[0] + "".join(pair[1:] for pair in words[1:])


def stemmer(language: str) -> Callable[[str], str]:
    """PyStemmer's, for lower-case words; for a language that has none, it changes nothing."""
    code = "sr" if language in ("bs", "hr") else language
    return import_module("Stemmer").Stemmer(code, 0).stemWord if code in _SNOWBALL else str


def _exceptions(language: str) -> dict[str, str]:
    """The words whose terms are listed, since Snowball might get them wrong."""
    if language == "en":
        return load_lexicon().terms_by_word()
    if language not in SPLIT_LANGUAGES:
        return {}
    text = files("t2s_project.text").joinpath("data", "stems", f"{language}.txt").read_text("utf-8")
    return {word: words[0] for words in map(str.split, text.splitlines()) for word in words}


@lru_cache(maxsize=48)
def stemming_for(language: str) -> Stemming:
    if language == "en":
        return English()
    if language in ("zh", "ja"):
        return Ideographic(language)
    if language == "ko":
        return Korean(language)
    return Paired(language) if language in _PAIRED else Stemming(language)


def _simplified(run: str) -> str:
    """Traditional, simplified and Japanese forms of a character are one stem."""
    return run.translate(_simplified_forms())


@cache
def _simplified_forms() -> dict[int, str]:
    text = files("t2s_project.text").joinpath("data", "simplified.txt").read_text("utf-8")
    return {ord(pair[0]): pair[1] for pair in text.split()}
