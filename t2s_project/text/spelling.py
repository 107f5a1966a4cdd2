"""Names as a user types them: in any case, without accents, in part or misspelt."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

from t2s_project.text.words import strip_accents

_WORD = re.compile(r"\w+")
_LEAST_LIKENESS = 0.7


def loose(text: str) -> str:
    """The form in which typed text is compared.

    >>> loose("Énergie Øresund")
    'energie oresund'
    """
    return strip_accents(text.casefold())


def near_names(typed: str, names: Iterable[str], count: int) -> list[str]:
    """Those that hold the typed words, or whose words begin so; then those that are spelt alike.

    >>> near_names("owls", ["Fowls", "Owls and crows", "Barn owl", "Bowls and plates"], 5)
    ['Owls and crows', 'Barn owl', 'Fowls']
    """
    by_form: dict[str, list[str]] = {}
    for name in names:
        by_form.setdefault(loose(name), []).append(name)
    words = _WORD.findall(wanted := loose(typed))
    forms = sorted(by_form, key=lambda form: (len(form), form))

    def holding(parts: list[str], end: str) -> list[str]:
        patterns = [re.compile(rf"\b{part}{end}") for part in parts]
        return [form for form in forms if parts and all(p.search(form) for p in patterns)]

    found = holding(words, r"\b") + holding([word.removesuffix("s") for word in words], r"s?\b")
    found += holding(words, "") + get_close_matches(wanted, forms, count, _LEAST_LIKENESS)
    return [name for form in dict.fromkeys(found) for name in by_form[form]][:count]
