"""What an element's tag, role, class and id say about its part in the page."""

import re
from enum import IntEnum
from functools import lru_cache
from itertools import islice

from t2s_project.page.elements import HEADINGS
from t2s_project.page.tree import Element, text_of


class Hint(IntEnum):
    """Of an element's hints, the highest counts."""

    NONE = 0
    FRINGE = 1  # navigation if it is mostly links
    BESIDE = 2  # named as something beside the main text; its links may be on the same subject
    COMMENTS = 3
    ASIDE = 4  # marked up as beside it, which is surer than a name
    HIDDEN = 5
    NOISE = 6  # named as navigation, footer or advert
    DIALOG = 7  # or a notice that lies over the page
    CHROME = 8  # marked up as navigation or footer
    MAIN = 9


_NONE = Hint.NONE  # looking a member up on its class is slow
_TAGS = {
    "main": Hint.MAIN,
    "header": Hint.FRINGE,
    **dict.fromkeys(["aside", "form", "noscript"], Hint.ASIDE),
    **dict.fromkeys(["nav", "footer"], Hint.CHROME),
    "dialog": Hint.DIALOG,
}
_ROLES = {
    "main": Hint.MAIN,
    **dict.fromkeys("complementary tooltip listbox toolbar radiogroup".split(), Hint.ASIDE),
    **dict.fromkeys("navigation banner contentinfo search menu menubar".split(), Hint.CHROME),
    **dict.fromkeys(["dialog", "alertdialog"], Hint.DIALOG),
}
_WORDS = {
    Hint.NOISE: r"nav|nav(?:bar|box|header|links?|igation)|(?:top|main|sub|side|site)nav|\w*menu"
    r"|\w*footer|breadcrumbs?|masthead|ads?|advert\w*|adsbygoogle|sponsor(?:s|ed)?|promo|cookies?"
    r"|consent|gdpr|share|sharing|social|newsletter|subscribe|signup|popup|modal|toolbar|skip"
    r"|editsection|copyright",
    Hint.DIALOG: r"cookiebot|onetrust",
    Hint.COMMENTS: r"comments",
    Hint.BESIDE: r"\w*sidebar|related|recommend\w+|trending|popular|signature|reviews|toc"
    r"|pagination|pager|byline|bio|disclaimer|dropdown|tooltip|facets?|filters",
    Hint.FRINGE: r"header|meta|tags|author|widget|banner|bar|cta|buttons?|btn|actions",
}
_PATTERNS = [(hint, re.compile(words)) for hint, words in _WORDS.items()]
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_GENERATED = re.compile(r"(?<![a-zA-Z\d])(?:[a-zA-Z]*\d+[a-z][a-zA-Z\d]*|[a-f]+\d{2,})")  # "b53ad4"
# Names that describe a state, the page's subject or a utility style, not the element.
_DESCRIPTIVE = re.compile(
    r"(?:^|[-_])(?:has|no|with|without|is|tag|category|topic|accordion|faq)[-_]|[:\[.]"
)
_UNSHOWN_NAMES = frozenset("sr-only visually-hidden screen-reader-text element-invisible".split())
_UNSHOWN_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.I)
_PANEL = re.compile(
    r"(?i)accordion|collaps|faq|answer|spoiler|read-?more|(?<![a-z])tabs?(?:[\W\d_]|$|pane|content)"
)
_VIEW = re.compile(
    r"(?i)mobile|desktop|tablet|(?<!overflow-)(?<!-[xy]-)hidden|\bhide|d-(?:\w+-)?none|clone|slide|swiper|carousel|marquee"
)
_NOTICE = re.compile(
    r"(?i)(?:cookies?|consent|gdpr).?(?:banner|notice|bar|consent|popup|modal|dialog|manager|overlay)"
)
_TELLING_ATTRIBUTES = frozenset("class id role hidden style aria-modal data-nosnippet".split())
_TOC_TARGET = re.compile(r"(?i)_?toc[-_\d]")  # a section that the table of contents leads to
_LONGEST_NAMES = 300
_LABEL_TAGS = ("h2", "h3", "h4", "h5", "h6", "dt")
_FULL_STOP = re.compile(r"\w[.!。।](?:\s|$)|。")


def element_hint(element: Element, tag: str) -> Hint:
    """The highest hint of a block element."""
    if tag == "body" or (tag == "aside" and "footnote" in element.get("class", "")):
        return _NONE
    hint = found = _TAGS.get(tag, _NONE)
    for name in element.keys():  # noqa: SIM118 (iterating an element gives its children)
        if name not in _TELLING_ATTRIBUTES:
            continue
        value = element.get(name, "")[:_LONGEST_NAMES]
        if name == "class" or name == "id":
            found = name_hint(value)
            if found and name == "id" and _named_after_text(element, tag):
                continue
        elif name == "role":
            found = _ROLES.get(value, _NONE)
        elif name == "data-nosnippet":  # search engines are asked not to quote it
            found = Hint.BESIDE
        elif name == "aria-modal":
            found = Hint.DIALOG if value == "true" else _NONE
        elif name == "hidden" or _UNSHOWN_STYLE.search(value):
            found = _NONE if _is_panel(element) else Hint.HIDDEN
        if found > hint:
            hint = found
    if hint not in (Hint.BESIDE, Hint.NOISE):
        return hint
    if element.get("role") == "tabpanel" or "tab-pane" in element.get("class", ""):
        return _NONE  # whatever its id, such as "nav-home"
    return Hint.DIALOG if hint is Hint.NOISE and _is_dialog(element) else hint


def is_a_view(element: Element) -> bool:
    """Whether it lies in a part that is shown only on some screens, or at some moments."""
    around = (element, *islice(element.iterancestors(), 10))
    return any(e.get("aria-hidden") == "true" or _names_a_view(e.get("class", "")) for e in around)


@lru_cache(maxsize=2_000)
def _names_a_view(names: str) -> bool:
    return bool(_VIEW.search(names[:_LONGEST_NAMES]))


def _is_dialog(element: Element) -> bool:
    """For one that is named as noise: it is hidden too, or its names are those of a notice."""
    names = f"{element.get('class', '')} {element.get('id', '')}"
    return _is_hidden(element) or _names_a_notice(names[: 2 * _LONGEST_NAMES])


@lru_cache(maxsize=2_000)
def _names_a_notice(names: str) -> bool:
    return bool(_NOTICE.search(names))


def _is_panel(element: Element) -> bool:
    """Whether a hidden element is one of the tabs or answers that a reader opens."""
    if element.get("hidden") == "until-found" or element.get("role") in ("tabpanel", "region"):
        return True
    before, name = element.getprevious(), element.get("id")
    for opener in () if before is None or not name else islice(before.iter(), 5):
        if opener.get("aria-controls") == name or opener.get("href") == f"#{name}":
            return True
    nearest = (element, *islice(element.iterancestors(), 1))
    names = (f"{each.get('class', '')} {each.get('id', '')}" for each in nearest)
    return any(map(_PANEL.search, names)) or _is_answer(element)


def _is_answer(element: Element) -> bool:
    """Whether it is the sentences that stand under a heading, a question or a toggle."""
    if (before := _shown_before(element)) is None or len(before) >= 5:
        return False
    if not 0 < len(label := text_of(before).strip()) < _LONGEST_NAMES:
        return False
    openers = (e for e in before.iter() if e.tag in _LABEL_TAGS or _is_toggle(e))
    tags = {each.tag for each in openers if text_of(each).strip() == label}
    is_sure = label.endswith(("?", "？", "؟")) or not tags.isdisjoint(_LABEL_TAGS)
    after = element.getnext()
    if not (is_sure or tags) or (after is not None and after.tag == "form"):
        return False
    if next(element.iter("form", "input", "select"), None) is not None:
        return False
    return len(_FULL_STOP.findall(text_of(element))) >= (1 if is_sure else 2)


def _shown_before(element: Element) -> Element | None:
    """Past the hidden paragraphs before it, and out of a wrapper that it opens."""
    if element.getprevious() is None and (parent := element.getparent()) is not None:
        element = parent
    for before in islice(element.itersiblings(preceding=True), 10):
        if before.tag != "br" and not (before.tag == "p" and _is_hidden(before)):
            return before
    return None


def _is_toggle(element: Element) -> bool:
    return "onclick" in element.attrib or element.get("href", "").startswith(("#", "javascript:"))


def _is_hidden(element: Element) -> bool:
    return "hidden" in element.attrib or bool(_UNSHOWN_STYLE.search(element.get("style", "")))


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
    if tag in HEADINGS or tag == "dt":
        return True
    if element.get("class", "").startswith(("sect", "subsect", "refsect", "chapter")):
        return True
    if _TOC_TARGET.match(element.get("id", "")) and element.find(".//p") is not None:
        return not any("#" in link.get("href", "") for link in islice(element.iter("a"), 3))
    heading = next(element.iterchildren(*HEADINGS), None)
    if heading is None:
        return False
    words = {word.lower() for word in _WORD.findall(element.get("id", "")[:_LONGEST_NAMES])}
    text = "".join(islice(heading.itertext(), 10))[:_LONGEST_NAMES].lower()
    return all(word in text for word in words) and not words <= {"comments", "footer", "menu"}
