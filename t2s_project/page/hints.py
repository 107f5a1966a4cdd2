"""What an element's tag, role, class and id say about its part in the page."""

import re
from enum import IntEnum
from functools import lru_cache
from itertools import islice

from t2s_project.page.tree import Element


class Hint(IntEnum):
    """Of an element's hints, the highest counts."""

    NONE = 0
    FRINGE = 1  # navigation if it is mostly links
    ASIDE = 2  # beside the main text, but its links may be on the same subject
    NOISE = 3  # named as navigation, footer or advert
    CHROME = 4  # marked up as such, which is surer than a name
    MAIN = 5


_NONE = Hint.NONE  # looking a member up on its class is slow
_TAGS = {
    "main": Hint.MAIN,
    "header": Hint.FRINGE,
    **dict.fromkeys(["aside", "form", "noscript", "figcaption"], Hint.ASIDE),
    **dict.fromkeys(["nav", "footer", "dialog"], Hint.CHROME),
}
_ROLES = {
    "main": Hint.MAIN,
    "complementary": Hint.ASIDE,
    **dict.fromkeys(
        "navigation banner contentinfo search menu menubar dialog alertdialog".split(), Hint.CHROME
    ),
}
_WORDS = {
    Hint.NOISE: r"nav|nav(?:bar|box|header|links?|igation)|(?:top|main|sub|side|site)nav|\w*menu"
    r"|\w*footer|breadcrumbs?|masthead|ads?|advert\w*|adsbygoogle|sponsor(?:s|ed)?|promo|cookies?"
    r"|consent|gdpr|share|sharing|social|newsletter|subscribe|signup|popup|modal|toolbar|skip"
    r"|editsection|copyright",
    Hint.ASIDE: r"\w*sidebar|related|recommend\w+|trending|popular|comments|reviews|toc|pagination"
    r"|pager|byline|bio|disclaimer|dropdown|tooltip|facets?|filters",
    Hint.FRINGE: r"header|meta|tags|author|widget|banner|bar|cta|buttons?|btn|actions",
}
_PATTERNS = [(hint, re.compile(words)) for hint, words in _WORDS.items()]
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_GENERATED = re.compile(r"(?<![a-zA-Z\d])(?:[a-zA-Z]*\d+[a-z][a-zA-Z\d]*|[a-f]+\d{2,})")  # "b53ad4"
# Names that describe a state, the page's subject or a utility style, not the element.
_DESCRIPTIVE = re.compile(r"(?:^|[-_])(?:has|no|with|without|is|tag|category|topic)[-_]|[:\[.]")
_UNSHOWN_NAMES = frozenset(["sr-only", "visually-hidden", "screen-reader-text"])
_UNSHOWN_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.I)
_TELLING_ATTRIBUTES = frozenset(["class", "id", "role", "hidden", "style"])
_LONGEST_NAMES = 300


def element_hint(element: Element, tag: str) -> Hint:
    """The highest hint of a block element."""
    if tag == "body" or (tag == "aside" and "footnote" in element.get("class", "")):
        return _NONE
    hint = found = _TAGS.get(tag, _NONE)
    for name in element.keys():  # noqa: SIM118 (iterating an element gives its children)
        if name not in _TELLING_ATTRIBUTES:
            continue
        value = element.get(name, "")[:_LONGEST_NAMES]
        if name == "class":
            found = name_hint(value)
        elif name == "id":
            found = name_hint(value)
            if found and _named_after_text(element, tag):
                continue
        elif name == "role":
            found = _ROLES.get(value, _NONE)
        elif name == "hidden" or _UNSHOWN_STYLE.search(value):
            found = Hint.ASIDE
        if found > hint:
            hint = found
    return hint


@lru_cache(maxsize=10_000)
def name_hint(names: str) -> Hint:
    """The hint in a class or id attribute.

    >>> name_hint("col-3 siteFooter").name, name_hint("post has-sidebar tag-cookies").name
    ('NOISE', 'NONE')
    """
    return max(map(_single_name_hint, names.split()), default=_NONE)


@lru_cache(maxsize=20_000)
def _single_name_hint(name: str) -> Hint:
    if name in _UNSHOWN_NAMES:
        return Hint.ASIDE
    if not any(map(_word_hint, _WORD.findall(name))) or _DESCRIPTIVE.search(name):
        return _NONE
    return max(map(_word_hint, _WORD.findall(_GENERATED.sub("", name))), default=_NONE)


@lru_cache(maxsize=5_000)
def _word_hint(word: str) -> Hint:
    word = word.lower()
    return next((hint for hint, pattern in _PATTERNS if pattern.fullmatch(word)), _NONE)


def _named_after_text(element: Element, tag: str) -> bool:
    """Generators give a section the id of its heading: "social-life" is not a share bar."""
    if tag in ("h1", "h2", "h3", "h4", "h5", "h6", "dt"):
        return True
    if element.get("class", "").startswith(("sect", "subsect", "chapter")):
        return True
    heading = next(element.iterchildren("h1", "h2", "h3", "h4", "h5", "h6"), None)
    if heading is None:
        return False
    words = {word.lower() for word in _WORD.findall(element.get("id", "")[:_LONGEST_NAMES])}
    text = "".join(islice(heading.itertext(), 10))[:_LONGEST_NAMES].lower()
    return all(word in text for word in words) and not words <= {"comments", "footer", "menu"}
