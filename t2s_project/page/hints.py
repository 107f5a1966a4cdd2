"""What an element's tag, role, class and id say about its part in the page."""

import re
from enum import IntEnum
from functools import lru_cache


class Hint(IntEnum):
    """From most to least likely to be content."""

    CONTENT = 0
    NONE = 1
    ASIDE = 2  # beside the main text, but its links may be on the same subject
    NOISE = 3  # navigation, footer or advert


TAG_HINTS = {
    "main": Hint.CONTENT,
    "article": Hint.CONTENT,
    "aside": Hint.ASIDE,
    "noscript": Hint.ASIDE,
    "form": Hint.ASIDE,
    "nav": Hint.NOISE,
    "footer": Hint.NOISE,
    "dialog": Hint.NOISE,
}
ROLE_HINTS = {
    "main": Hint.CONTENT,
    "complementary": Hint.ASIDE,
    **dict.fromkeys(
        ["navigation", "banner", "contentinfo", "search", "menu", "menubar", "dialog"], Hint.NOISE
    ),
}

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_NOISE = re.compile(
    r"nav|navbar|navigation|\w*menu|\w*footer|breadcrumbs?|masthead|ads?|advert\w*|sponsor\w*"
    r"|cookies?|consent|gdpr|share|sharing|social|newsletter|subscribe|popup|modal|toolbar"
)
_ASIDE = re.compile(r"\w*sidebar|related|comments|toc|pagination|pager")


@lru_cache(maxsize=20_000)
def name_hint(names: str) -> Hint:
    """The hint in a class or id attribute.

    >>> name_hint("col-3 siteFooter").name
    'NOISE'
    """
    hint = Hint.NONE
    for word in _WORD.findall(names):
        if _NOISE.fullmatch(word.lower()):
            return Hint.NOISE
        if _ASIDE.fullmatch(word.lower()):
            hint = Hint.ASIDE
    return hint
