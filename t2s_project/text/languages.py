"""Language identification for queries, and their word segmentation.

py3langid names the candidates. A few words are too little for it to choose among them, so the
words' frequencies in each, from wordfreq, have their say too.
"""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from heapq import nlargest
from itertools import chain

from t2s_project.errors import InputError
from t2s_project.page.language import ALL, language_chances
from t2s_project.text.frequencies import ENGLISH_STOP_WORDS, has_frequencies, look_up
from t2s_project.text.lexicon import load_lexicon
from t2s_project.text.stemming import UNSPACED_RUN, stemming_for
from t2s_project.text.words import LONGEST_WORD, script_of, split_words

LONG_QUERY = 5  # words: enough to tell the language by

# Log-odds before a word is read. People everywhere ask in English, and about foreign names.
_PRIORS = {"en": 5.5, **dict.fromkeys(["es", "de", "fr", "pt", "it", "ru", "zh", "ja"], 2.0)}
_ALIASES = {"nb": "no", "nn": "no", "fil": "tl", "cmn": "zh"}
_MOST_WORDS = 24
_CANDIDATES, _FINALISTS = 8, 3
_ABSENT = {"small": 1e-7, "large": 2e-9}  # for a word that a table lacks: under its rarest
_ACCENTED = {"a": "áàãä", "e": "éèê", "i": "í", "o": "óõö", "u": "úü", "n": "ñ", "c": "ç"}
_BARE = 0.4  # the share of an accented word's uses that leave the accent out
_FOREIGN = math.log(10)  # a word this much rarer in a language does not belong to it


def check_language(code: str) -> str:
    """The ISO 639-1 code in a language tag.

    >>> check_language("pt-BR")
    'pt'
    """
    if code == "en":
        return code
    from langcodes import Language, tag_is_valid

    language = (Language.get(code).language or "") if tag_is_valid(code) else ""
    language = _ALIASES.get(language, language)
    if len(language) != 2:
        raise InputError(f"Unknown language {code[:40]!r}: give a code such as en, es or zh.")
    return language


def page_languages(given: str | Iterable[str] | None) -> tuple[str, ...]:
    """The codes that --page-language names, or `all` alone. Raises InputError.

    >>> page_languages(["en, pt-BR", "de"]), page_languages("ALL"), page_languages(None)
    (('de', 'en', 'pt'), ('all',), ())
    """
    text = given if isinstance(given, str) else ",".join(given or ())
    names = set(text.lower().replace(",", " ").split())
    if ALL in names and len(names) > 1:
        raise InputError(f"Give the pages' languages as codes such as en,de, or as {ALL} alone.")
    return (ALL,) if ALL in names else tuple(sorted(set(map(check_language, names))))


def query_language(query: str) -> str:
    """The query's language where that is clear, else English.

    >>> query_language("aves rapaces"), query_language("birds of prey"), query_language("鸟类")
    ('es', 'en', 'zh')
    """
    words = _words(query)
    # A name is commonest in its own country, whatever the language of those who ask about it.
    common = [word for word in words if word.islower()]
    telling = common if any(len(word) > 4 for word in common) else words
    if all(map(_is_english, telling)) or load_lexicon().senses(" ".join(words)):
        return "en"
    scripts = set(map(script_of, words))
    if "CJK" in scripts:  # no spaces, so no words to look up
        kana = scripts & {"HIRAGANA", "KATAKANA"}
        return "ja" if kana or _looks_japanese("".join(words)) else "zh"
    # Latin letters say little in a query with others: "DNA" is at home in any language.
    words = [word.lower() for word in words if scripts == {"LATIN"} or script_of(word) != "LATIN"]
    chances = language_chances(" ".join(words))
    if not has_frequencies(best := max(chances, key=chances.__getitem__)) and chances[best] > 0.9:
        return best
    odds = {
        code: math.log(chance + 1e-9) + _PRIORS.get(code, 0) for code, chance in chances.items()
    }
    candidates = nlargest(_CANDIDATES, filter(has_frequencies, odds), key=odds.__getitem__)
    for size, count in (("small", _FINALISTS), ("large", 1)):  # large tables are slow to read
        fits = {
            code: odds[code] + _log_frequency(words, code, size) for code in ("en", *candidates)
        }
        candidates = nlargest(count, fits, key=fits.__getitem__)
    return candidates[0]


def is_short(query: str) -> bool:
    """Whether the query says too little for its language to be sure."""
    return 0 < len(_words(query)) < LONG_QUERY


def could_be_in(query: str, language: str, guess: str) -> bool:
    """Whether the words are about as much at home in this language as in the one guessed.

    >>> could_be_in("Firewall", "de", "en"), could_be_in("birds", "de", "en")
    (True, False)
    """
    words = [word.lower() for word in _words(query)]
    return _log_frequency(words, guess) - _log_frequency(words, language) < _FOREIGN * len(words)


def space_words(query: str, language: str) -> str:
    """The query with spaces between its Chinese or Japanese words. A -word stays whole.

    >>> space_words("鸟类的迁徙", "zh")
    '鸟类 的 迁徙'
    """
    language = "ja" if language == "ja" else "zh"

    def spaced(run: re.Match[str]) -> str:
        return f" {run[0] if run['loanword'] else stemming_for(language).spaced(run[0])} "

    if not UNSPACED_RUN.search(query):
        return query
    pieces = (word if word[0] == "-" else UNSPACED_RUN.sub(spaced, word) for word in query.split())
    return " ".join(" ".join(pieces).split())


def _looks_japanese(text: str) -> bool:
    """For Han alone, which both languages write. Japan has forms of its own: 発, 済."""
    fitting = [c for c in ("shift_jis", "gb2312", "big5") if b"?" not in text.encode(c, "replace")]
    return fitting == ["shift_jis"]


def _words(query: str) -> list[str]:
    """A lone Greek letter is a symbol, as in "β decay"."""
    words = (word for word in split_words(query[:1000]) if word[0].isalpha())
    return [word for word in words if script_of(word) != "GREEK" or len(word) > 2][:_MOST_WORDS]


def _is_english(word: str) -> bool:
    """Codes and acronyms are, for all we can tell."""
    is_code = word.isascii() and (not word.isalpha() or (word.isupper() and len(word) <= 6))
    word = word.lower()
    return is_code or word in ENGLISH_STOP_WORDS or bool(load_lexicon().parts_of_speech(word))


def _log_frequency(words: Sequence[str], language: str, size: str = "large") -> float:
    """People leave accents out, so a word may be one that is the same but for an accent."""
    spellings = [[word, *_accented(word[:LONGEST_WORD])] for word in words]
    found = look_up(chain(*spellings), language, size)
    frequencies = (
        found.get(word, _ABSENT[size]) + _BARE * sum(found.get(other, 0) for other in accented)
        for word, *accented in spellings
    )
    return sum(map(math.log, frequencies))


def _accented(word: str) -> Iterator[str]:
    for place, letter in enumerate(word):
        yield from (word[:place] + other + word[place + 1 :] for other in _ACCENTED.get(letter, ""))
