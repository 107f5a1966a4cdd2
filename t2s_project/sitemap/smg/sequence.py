"""The Sequence Translator: a page's markup as a chain of the twenty amino-acid letters."""

from typing import NamedTuple

from lxml import etree

from t2s_project.page.elements import UNSEEN_TAGS
from t2s_project.page.tree import Element

TEXT, LINK, OTHER = "T", "A", "Q"
_TAGS = {
    "C": "td th",
    "D": "div section article main",
    "E": "b strong i em u font small big sub sup",
    "F": "form label fieldset",
    "G": "img picture figure iframe object",
    "H": "h1 h2 h3 h4 h5 h6 caption",
    "I": "li dt",
    "K": "pre code tt kbd samp var",
    "L": "ul ol dl menu",
    "M": "dd blockquote",
    "N": "nav header footer aside",
    "P": "p",
    "R": "tr",
    "S": "span",
    "V": "br",
    "W": "table tbody thead tfoot",
    "Y": "hr",
}
_LETTERS = {tag: letter for letter, tags in _TAGS.items() for tag in tags.split()}
_SKIPPED = UNSEEN_TAGS | {"head", "script"}
ALPHABET = "".join(sorted([*_TAGS, TEXT, LINK, OTHER]))


class Chain(NamedTuple):
    """A letter for each start tag and stretch of text, and what each letter stands for."""

    letters: str
    texts: list[str]  # of a text letter, or all the text inside a link
    hrefs: dict[int, str]  # by the position of a link's letter


def translate(root: Element) -> Chain:
    """The chain of a page's body.

    >>> translate(etree.HTML("<ul><li><a href=x>One</a><li>Two <b>three</b></ul>")).letters
    'QQLIAITET'
    """
    letters: list[str] = []
    texts, hrefs = [], {}
    walk = etree.iterwalk(root, events=("start", "end"))
    for event, element in walk:
        text = element.tail
        if event == "start":
            text = None
            if element.tag in _SKIPPED:
                walk.skip_subtree()
            elif (href := element.get("href")) is not None and element.tag in ("a", "area"):
                walk.skip_subtree()
                hrefs[len(letters)] = href
                letters.append(LINK)
                texts.append("".join(map(str, element.itertext())))
            else:
                letters.append(_LETTERS.get(str(element.tag), OTHER))
                texts.append("")
                text = element.text
        if text and not text.isspace():
            letters.append(TEXT)
            texts.append(text)
    return Chain("".join(letters), texts, hrefs)
