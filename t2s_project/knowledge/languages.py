"""Which language a query is in.

A few words are too little for a character model, so the words themselves are looked up in each
language's frequency table.
"""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from t2s_project.errors import InputError
from t2s_project.knowledge import segmenting
from t2s_project.knowledge.frequencies import look_up
from t2s_project.knowledge.lexicon import load_lexicon
from t2s_project.knowledge.stemming import SCRIPTS, stemming_for
from t2s_project.knowledge.stopwords import ENGLISH_STOP_WORDS
from t2s_project.knowledge.words import LONGEST_WORD, script_of, split_words

# Log odds against each language before a word is read; roughly, its share of the web.
_LATIN = {
    **dict.fromkeys(["es", "de", "fr"], 0.0),
    **dict.fromkeys(["pt", "it", "nl", "pl"], 0.7),
    **dict.fromkeys(["tr", "id", "vi", "cs", "sv", "ro", "hu", "fi", "da", "no"], 2.0),
    **dict.fromkeys(["ca", "sk", "hr", "sl", "lt", "lv"], 3.0),
}
_ALIASES = {"nb": "no", "nn": "no", "fil": "tl", "cmn": "zh"}
_MOST_WORDS = 24
_FINALISTS = 4  # languages whose large tables are read
_ABSENT = 2e-9  # well under the large tables' rarest words
_CLEAR = math.log(30)  # how much likelier than English another language must be
_COMMON = 1e-6
_ACCENTED = {"a": "áàãä", "e": "éèê", "i": "í", "o": "óõö", "u": "úü", "n": "ñ", "c": "ç"}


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


def query_language(query: str) -> str:
    """The query's language where that is clear, else English.

    >>> query_language("aves rapaces"), query_language("birds of prey"), query_language("鸟类")
    ('es', 'en', 'zh')
    """
    words = [word for word in split_words(query[:1000]) if word[0].isalpha()][:_MOST_WORDS]
    # A lone Greek letter is a symbol, as in "β decay".
    words = [word for word in words if script_of(word) != "GREEK" or len(word) > 2]
    scripts = Counter(script for script in map(script_of, words) if script in SCRIPTS)
    if not scripts:
        return _latin_language(words)
    if scripts.keys() & {"HIRAGANA", "KATAKANA"}:
        return "ja"
    script = scripts.most_common(1)[0][0]
    first, *others = SCRIPTS[script]
    if not others:
        return first
    words = [word.lower() for word in words if script_of(word) == script]
    if first == "zh":
        return "ja" if segmenting.looks_japanese(words) else "zh"
    return _likeliest(words, {first: 0.0, **dict.fromkeys(others, 2.5)})[0]


def space_words(query: str, language: str) -> str:
    """The query with spaces between its Chinese or Japanese words; any other is left as it is.

    >>> space_words("鸟类的迁徙", "zh")
    '鸟类 的 迁徙'
    """
    if query.isascii():
        return query
    language = "ja" if language == "ja" else "zh"
    return segmenting.space_words(query, language, lambda: stemming_for(language).grammar)


def _latin_language(words: Sequence[str]) -> str:
    lexicon = load_lexicon()
    lower = [word.lower() for word in words if len(word) > 1]
    strange = [
        word
        for word in words
        if len(word) > 1 and word.isalpha() and (len(word) > 6 or not word.isupper())
        if word.lower() not in ENGLISH_STOP_WORDS and not lexicon.word_term(word.lower())
    ]
    if not strange or lexicon.senses(" ".join(lower)):
        return "en"
    english = look_up(lower, "en", "large")
    if _is_mostly_english(lower, english):
        return "en"
    language, found = _likeliest(lower, _LATIN)
    if any(english.get(word, 0) > max(_COMMON, 8 * found.get(word, 0)) for word in lower):
        return "en"
    # A name is commonest in its own country, whatever the language of those who ask about it.
    names = all(not word.islower() and word.lower() in english for word in strange)
    lead = _score(lower, found) - _LATIN[language] - _score(lower, english)
    return language if lead >= _CLEAR * (2 * len(strange) if names else 1) else "en"


def _is_mostly_english(words: Sequence[str], english: Mapping[str, float]) -> bool:
    """Saves reading the other tables for plain English with a word of jargon in it."""
    common = sum(english.get(word, 0) >= _COMMON and len(word) > 3 for word in words)
    return 4 * common >= 3 * len(words) and all(word in english for word in words)


def _likeliest(
    words: Sequence[str], handicaps: Mapping[str, float]
) -> tuple[str, dict[str, float]]:
    """The best language, and the words' frequencies in it. Small tables choose the finalists."""

    def ranked(languages: Iterable[str], size: str) -> list[tuple[str, dict[str, float]]]:
        found = [(language, _frequencies(words, language, size)) for language in languages]
        return sorted(found, key=lambda item: handicaps[item[0]] - _score(words, item[1]))

    finalists = ranked(handicaps, "small")[:_FINALISTS]
    best, found = finalists[0]
    if len(found) == len(set(words)) and not handicaps[best]:
        return best, found
    return ranked(dict(finalists), "large")[0]


def _frequencies(words: Sequence[str], language: str, size: str) -> dict[str, float]:
    """A word also gets some of the frequency of those that are the same but for one accent."""
    typed = {
        word[:place] + accented + word[place + 1 :]: word
        for word in words
        for place, letter in enumerate(word[:LONGEST_WORD])
        for accented in _ACCENTED.get(letter, "")
    } | {word: word for word in words}
    found: dict[str, float] = {}
    for spelling, frequency in look_up(typed, language, size).items():
        word = typed[spelling]
        found[word] = found.get(word, 0.0) + frequency * (1 if spelling == word else 0.3)
    return found


def _score(words: Sequence[str], frequencies: Mapping[str, float]) -> float:
    return sum(math.log(frequencies.get(word, _ABSENT)) for word in words)
