"""Snowball stemmers: NLTK's, and PyStemmer's for the languages that NLTK lacks."""

import sys
import threading
from collections.abc import Callable
from functools import cache
from importlib import import_module
from importlib.util import find_spec, module_from_spec
from types import ModuleType

Stemmer = Callable[[str], str]

_NLTK = {
    "ar": "arabic", "da": "danish", "de": "german", "en": "english", "es": "spanish",
    "fi": "finnish", "fr": "french", "hu": "hungarian", "it": "italian", "nl": "dutch",
    "no": "norwegian", "pt": "portuguese", "ro": "romanian", "ru": "russian", "sv": "swedish",
}  # fmt: skip
_PYSTEMMER = {
    "ca": "catalan", "cs": "czech", "el": "greek", "eo": "esperanto", "et": "estonian",
    "eu": "basque", "fa": "persian", "ga": "irish", "hi": "hindi", "hr": "serbian",
    "hy": "armenian", "id": "indonesian", "lt": "lithuanian", "ne": "nepali", "pl": "polish",
    "sr": "serbian", "ta": "tamil", "tr": "turkish", "yi": "yiddish",
}  # fmt: skip
_importing = threading.Lock()


def stemmer(language: str) -> Stemmer | None:
    """The stemmer for lower-case words of a language, if there is one."""
    stem: Stemmer | None = None
    if language in _NLTK:
        with _importing:
            stem = _nltk_snowball().SnowballStemmer(_NLTK[language]).stem
    elif language in _PYSTEMMER:
        stem = import_module("Stemmer").Stemmer(_PYSTEMMER[language], 0).stemWord
    return stem


@cache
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
