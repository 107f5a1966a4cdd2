"""Language identification: what a page declares, unless its text plainly says otherwise.

Templates often declare English on every page, so py3langid reads a sample of the text.
"""

import re
from collections.abc import Collection
from functools import cache
from typing import Any

# The scripts that put no spaces between words, each as the inside of a character class.
HAN = "\u3005\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
HIRAGANA = "\u3041-\u3096\u309d-\u309f"
KATAKANA = "\u30a1-\u30fa\u30fc-\u30ff"
SOUTHEAST_ASIAN = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Burmese and Khmer
UNSPACED = HAN + HIRAGANA + KATAKANA + SOUTHEAST_ASIAN

ALL = "all"  # in the place of a list of languages

_ALIASES = {"nb": "no", "nn": "no", "iw": "he", "in": "id", "jp": "ja", "cn": "zh", "ua": "uk"}
_TAG = re.compile(r"\s*([a-z]{2})(?:[-_]|\s*$)")
_ENGLISH = frozenset("the and of that with this from which are you it be by".split())
_SLICES, _SLICE_LENGTH = 4, 250
_LEAST_CHANCE = 0.6
_LEAST_BYTES = 30
_OVERRULING_ODDS = 100  # against the declared language


def page_language(text: str, declared: str = "") -> str:
    """The ISO 639-1 code, or "" when unclear. `declared` is a tag such as "pt-BR".

    >>> page_language("Las aves son animales que ponen huevos y viven en los árboles.", "en-US")
    'es'
    """
    stated, sample = language_of(declared), _sample(text)
    words = sample.split()
    # The model takes half a second and 75 MB to load, which most English crawls can do without.
    if 12 * sum(map(_ENGLISH.__contains__, words)) > len(words):
        return "en"
    # Names, initials and numbers say nothing of the language around them.
    prose = " ".join(word for word in words if not word[0].isupper() and word[0].isalpha())
    if len(prose.encode(errors="replace")) < _LEAST_BYTES:
        return stated
    chances = language_chances(sample)
    best = max(chances, key=chances.__getitem__)
    overrules = not stated or chances[best] > _OVERRULING_ODDS * chances.get(stated, 1.0)
    return best if chances[best] >= _LEAST_CHANCE and overrules else stated


def language_of(tag: str) -> str:
    """The ISO 639-1 code in a tag, if it has one.

    >>> language_of("pt-BR"), language_of("nb"), language_of("x-default")
    ('pt', 'no', '')
    """
    found = _TAG.match(tag.lower())
    return _ALIASES.get(found[1], found[1]) if found else ""


def is_among(language: str, languages: Collection[str]) -> bool:
    """Whether --page-language lets a page in. One whose language is unclear is let in."""
    return not (language and languages) or language in languages or ALL in languages


def language_chances(text: str) -> dict[str, float]:
    """The chance of each language that has an ISO 639-1 code, by the text's letters."""
    chances = {code: chance for code, chance in _identifier().rank(text) if len(code) == 2}
    chances["no"] += chances.pop("nn")
    whole = sum(chances.values()) or 1.0
    return {code: chance / whole for code, chance in chances.items()}


def unload_identifier() -> None:
    """Free its memory, until it is next needed."""
    _identifier.cache_clear()


def _sample(text: str) -> str:
    if len(text) <= _SLICES * _SLICE_LENGTH:
        return text
    step = len(text) // _SLICES
    return " ".join(text[i * step : i * step + _SLICE_LENGTH] for i in range(_SLICES))


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
