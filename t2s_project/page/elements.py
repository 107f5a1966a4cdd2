"""What single elements show. Both the text and the Markdown of a page are made with these."""

import re

from t2s_project.page.formulas import shifted
from t2s_project.page.tree import Element, text_of

HEADINGS = frozenset(["h1", "h2", "h3", "h4", "h5", "h6"])
BLOCK_TAGS = HEADINGS | frozenset(
    """address article aside blockquote body caption center dd details dialog dir div dl dt
    fieldset figcaption figure footer form header hgroup hr legend li main menu nav noscript ol p
    pre section summary table tbody tfoot thead tr ul""".split()
)
UNSEEN_TAGS = frozenset(
    """audio button canvas datalist input noembed noframes rp rt select style svg template
    textarea video""".split()
)
NOTED_TAGS = frozenset("base embed frame iframe link meta script title".split())
PERMALINK_SIGNS = frozenset(["¶", "#", "§", "🔗", "\u200b"])
STRUCK_TAGS = frozenset(["del", "s", "strike"])
_LINE_ENDS = (*BLOCK_TAGS, "br")
_NOT_PLAIN = (*_LINE_ENDS, *UNSEEN_TAGS, *NOTED_TAGS, "sup", "sub")
_NOTE = re.compile(r"(?i)foot-?note|note-?ref|(?:^|[#_-])(?:fn|ftn|note|endnote)")
_DISCLOSING = re.compile(r"(?i)accordion|faq|collaps|question")
# Chinese and Japanese, with their punctuation. Korean has spaces between its words.
_UNSPACED = (
    "[\u2e80-\u2fdf\u3001-\u312f\u3190-\u9fff\uf900-\ufaff\uff01-\uff9f\U00020000-\U0003ffff]"
)
_HAS_UNSPACED = re.compile(_UNSPACED)  # far quicker to look for than a wrap
_WRAP, _SHARED = r"[ \t\r]*+\n[ \t\r\n]*+", "[“”‘’…—]"
_UNSPACED_WRAP = re.compile(
    rf"(?<={_UNSPACED}){_WRAP}(?={_SHARED}?{_UNSPACED})|(?<={_UNSPACED}{_SHARED}){_WRAP}(?={_UNSPACED})"
)


def first_inside(element: Element, *tags: str) -> Element | None:
    return next(element.iterdescendants(*tags), None) if len(element) else None


def holds_blocks(element: Element) -> bool:
    return first_inside(element, *BLOCK_TAGS) is not None


def is_shown(element: Element) -> bool:
    """For one of UNSEEN_TAGS: a question or tab that opens a panel, or an unclosed tag."""
    if element.tag == "svg":  # a browser ends it at a block, unless that is its own label
        block = first_inside(element, "foreignobject", "desc", "p", "div", "ul", "table")
        return block is not None and block.tag in BLOCK_TAGS
    if element.tag != "button":
        return False
    if first_inside(element, "main", "article", "h1") is not None:
        return True
    parent = element.getparent()
    if element.get("role") == "tab" or (parent is not None and parent.tag in (*HEADINGS, "dt")):
        return True
    if _DISCLOSING.search(f"{element.get('class', '')} {element.get('data-bs-toggle', '')}"):
        return True
    label, panel = text_of(element).strip(), element.getnext()
    if (
        panel is not None
        and panel.get("id", "") == element.get("aria-controls")
        and panel.tag in ("div", "p", "section")
        and panel.find(".//ul/li/a") is None
    ):
        return True
    is_question = label.endswith(("?", "？"))
    return is_question or ("aria-expanded" in element.attrib and label.count(" ") > 2)


def is_note_mark(link: Element, text: str) -> bool:
    """Whether a link of a few characters is the mark of a footnote."""
    if not text.isalnum() or "#" not in (href := link.get("href", "")):
        return False
    return bool(_NOTE.search(f"{href[href.index('#') :]} {link.get('class', '')}"))


def is_source_link(link: Element) -> bool:
    """Whether it is the button that Sphinx puts after each signature."""
    return len(link) == 1 and link[0].get("class") == "viewcode-link"


def script_text(element: Element) -> str:
    """A `sup` or `sub` as it is written on the line. A footnote's mark gets brackets."""
    written = element.text or ""
    for part in element:
        if part.tag in ("sup", "sub"):
            written += shifted(squeeze(text_of(part)), str(part.tag))
        elif part.tag not in UNSEEN_TAGS:
            written += text_of(part)
        written += part.tail or ""
    text, parent = squeeze(written), element.getparent()
    after = " " * written[-1:].isspace()
    is_linked = element.find(".//a[@href]") is not None
    if parent is not None and parent.tag == "a" and len(parent) == 1:
        is_linked |= not (parent.text or "").strip()
    is_note = is_linked or _NOTE.search(element.get("class", ""))
    if is_note and element.tag == "sup" and text[:1].isalnum():
        return f"[{text}]{after}"
    return shifted(text, str(element.tag)) + after


def verbatim(element: Element) -> str:
    """The lines of a code block, with their indentation."""
    text = _lines(element).replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")
    return re.sub(r"\A(?:[ \t]*\n)+", "", text.rstrip())


def _lines(element: Element) -> str:
    if first_inside(element, *_NOT_PLAIN) is None:
        return text_of(element)
    pieces = [element.text or ""]
    for child in element:
        is_empty_line = child.tag == "br" and pieces[-2:] == ["\n", ""]
        if child.tag in ("sup", "sub"):
            pieces.append(script_text(child))
        elif is_empty_line and getattr(child.getprevious(), "tag", "") != "br":
            pass  # a highlighter has marked an empty line twice
        elif child.tag not in UNSEEN_TAGS and child.tag not in NOTED_TAGS:
            text = _lines(child)
            text += "\t" * (child.tag in ("td", "th") and child.getnext() is not None)
            is_ended = text.endswith("\n") or (child.tag != "br" and (child.tail or "")[:1] == "\n")
            pieces.append(text + "\n" * (child.tag in _LINE_ENDS and not is_ended))
        pieces.append(child.tail or "")
    return "".join(pieces)


def squeeze(text: str) -> str:
    """The text on one line, with single spaces. As in CSS, a line end within Chinese makes none."""
    text = text.strip()
    if "  " not in text and text.isprintable():
        return text
    if not text.isascii() and "\n" in text and _HAS_UNSPACED.search(text):
        text = _UNSPACED_WRAP.sub("", text)
    return " ".join(text.split())
