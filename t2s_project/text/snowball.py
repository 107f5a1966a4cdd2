"""Snowball stemmers: NLTK's for English, as in the lexicon, and PyStemmer's for the rest.

Other languages have no lexicon in front of the stemmer and many more word forms, and there NLTK
takes 8 to 50 times as long for a word.
"""

import sys
import threading
from collections.abc import Callable
from functools import cache
from importlib import import_module
from importlib.util import find_spec, module_from_spec
from types import ModuleType

_ALGORITHMS = {
    "ar": "arabic", "bs": "serbian", "ca": "catalan", "cs": "czech", "da": "danish",
    "de": "german", "el": "greek", "eo": "esperanto", "es": "spanish", "et": "estonian",
    "eu": "basque", "fa": "persian", "fi": "finnish", "fr": "french", "ga": "irish", "hi": "hindi",
    "hr": "serbian", "hu": "hungarian", "hy": "armenian", "id": "indonesian", "it": "italian",
    "lt": "lithuanian", "ne": "nepali", "nl": "dutch", "no": "norwegian", "pl": "polish",
    "pt": "portuguese", "ro": "romanian", "ru": "russian", "sr": "serbian", "sv": "swedish",
    "ta": "tamil", "tr": "turkish", "yi": "yiddish",
}  # fmt: skip
# Every suffix that the English algorithm changes ends in one of these. Most names do not.
_ENGLISH_ENDINGS = (
    "s",
    "e",
    "y",
    "i",
    "ed",
    "ing",
    "al",
    "ll",
    "ul",
    "er",
    "or",
    "ion",
    "ism",
    "ic",
    "nt",
)
_importing = threading.Lock()


def stemmer(language: str) -> Callable[[str], str]:
    """The stemmer for lower-case words; for a language that has none, it changes nothing."""
    if language == "en":
        return _stem_english
    if language not in _ALGORITHMS:
        return str
    stem: Callable[[str], str] = import_module("Stemmer").Stemmer(_ALGORITHMS[language], 0).stemWord
    return stem


def _stem_english(word: str) -> str:
    return _english()(word) if word.endswith(_ENGLISH_ENDINGS) else word


@cache
def _english() -> Callable[[str], str]:
    with _importing:
        stem: Callable[[str], str] = _nltk_snowball().EnglishStemmer().stem
    return stem


def _nltk_snowball() -> ModuleType:
    """Import NLTK's stemmers without the rest of it.

    `import nltk` loads the whole toolkit, and scipy.stats where that is installed, which takes
    longer than all our other start-up. So its packages are entered without running their
    `__init__`, and forgotten afterwards: anyone's later `import nltk` gets the real thing.
    """
    if "nltk" in sys.modules:
        return import_module("nltk.stem.snowball")
    try:
        for name in ("nltk", "nltk.stem", "nltk.corpus"):
            if spec := find_spec(name):
                sys.modules[name] = module_from_spec(spec)
        vars(import_module("nltk.corpus"))["stopwords"] = None  # imported, and never used by us
        return import_module("nltk.stem.snowball")
    finally:
        for name in [name for name in sys.modules if name.partition(".")[0] == "nltk"]:
            del sys.modules[name]
