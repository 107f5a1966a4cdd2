"""One depth-first walk that cuts a page into runs of text and notes what else it holds."""

from msgspec import Struct

from t2s_project.page.limits import MAX_ANCHOR_LENGTH
from t2s_project.page.tree import Element

HEADINGS = frozenset(["h1", "h2", "h3", "h4", "h5", "h6"])
BLOCK_TAGS = HEADINGS | frozenset(
    """address article aside blockquote body caption center dd details dialog dir div dl dt
    fieldset figcaption figure footer form header hgroup hr legend li main menu nav noscript ol p
    pre section summary table tbody tfoot thead tr ul""".split()
)
UNSEEN_TAGS = frozenset(
    """audio button canvas datalist input math noembed noframes rp rt select style svg
    template textarea video""".split()
)
NOTED_TAGS = frozenset("base embed frame iframe link meta script title".split())
PERMALINK_SIGNS = frozenset(["¶", "#", "§", "🔗"])
_SPACED_TAGS = frozenset(["br", "td", "th"])
_OPENED_TAGS = _SPACED_TAGS | {"embed", "object"}  # libxml2 puts what follows an embed inside it
_SPECIAL_TAGS = BLOCK_TAGS | UNSEEN_TAGS | NOTED_TAGS | _OPENED_TAGS | {"a", "area"}


class TextRun(Struct, gc=False):
    """The text between two block boundaries."""

    text: str
    linked: int  # how many of its characters are inside links
    tag: str
    element: Element  # the nearest block around it


class Region(Struct, gc=False):
    """A block element and the runs inside it, `runs[start:end]`."""

    element: Element
    tag: str
    start: int
    end: int


class Anchor(Struct, gc=False):
    """An element that links somewhere, its text, and the run that it starts in."""

    element: Element
    href: str
    text: str
    run: int


class Layout:
    """A page's runs in reading order, its regions (inner before outer), links and notes.

    This is the crawler's hottest loop, so calls are avoided where a test can stand in for one.
    """

    def __init__(self, root: Element) -> None:
        self.runs: list[TextRun] = []
        self.regions: list[Region] = []
        self.anchors: list[Anchor] = []
        self.noted: list[Element] = []
        self._pieces: list[str] = []  # of the open run
        self._linked = 0
        self._link_end = -1  # the piece after the open run's last link; -1 if it has no link
        self._in_link = False
        self._open = ("body", root)
        self._block(root, "body")

    def _inside(self, parent: Element) -> None:
        """Walk an element's children; its own leading text has been taken."""
        pieces = self._pieces
        for element in parent:
            tag: str = element.tag  # type: ignore[assignment]  # comments were removed
            if tag not in _SPECIAL_TAGS:
                if text := element.text:
                    pieces.append(text)
                if len(element):
                    self._inside(element)
            elif tag in BLOCK_TAGS:
                self._block(element, tag)
            elif tag == "a" or tag == "area":
                self._link(element)
            elif tag not in UNSEEN_TAGS:
                if tag not in _SPACED_TAGS:
                    self.noted.append(element)
                if tag in _OPENED_TAGS:
                    pieces.append(f" {element.text or ''}")
                    self._inside(element)
            if (text := element.tail) and (pieces or not text.isspace()):
                pieces.append(text)

    def _block(self, element: Element, tag: str) -> None:
        pieces, runs = self._pieces, self.runs
        if pieces:
            self._end_run()
        start, text = len(runs), element.text
        if len(element):
            outer, self._open = self._open, (tag, element)
            if text and not text.isspace():
                pieces.append(text)
            self._inside(element)
            if pieces:
                self._end_run()
            self._open = outer
        elif text and (text := squeeze(text)):
            runs.append(TextRun(text, len(text) if self._in_link else 0, tag, element))
        if len(runs) > start:
            self.regions.append(Region(element, tag, start, len(runs)))

    def _link(self, element: Element) -> None:
        pieces, href = self._pieces, element.get("href")
        if href is not None and self._link_end == len(pieces):
            pieces.append(" ")  # only a style sheet keeps these two links apart
        first, run, nested = len(pieces), len(self.runs), self._in_link
        pieces.append(element.text or "")
        if len(element):
            self._in_link = nested or href is not None
            self._inside(element)
            self._in_link = nested
        if href is None:
            return
        if run < len(self.runs):  # a card: a link around whole blocks
            run = min(run + (first > 0), len(self.runs) - 1)
            text = " ".join(r.text[:MAX_ANCHOR_LENGTH] for r in self.runs[run : run + 5] if r.text)
        else:
            text = squeeze("".join(pieces[first : first + 100])[: 5 * MAX_ANCHOR_LENGTH])
            if text in PERMALINK_SIGNS and href.startswith("#"):
                del pieces[first:]
                return
            pieces.append("")
            self._linked += len(text)
            self._link_end = len(pieces)
        self.anchors.append(Anchor(element, href, text, run))

    def _end_run(self) -> None:
        text = squeeze("".join(self._pieces))
        self._pieces.clear()
        # A linked picture makes a run with no text, so that it stays in its region.
        if text or self._link_end >= 0:
            linked = len(text) if self._in_link or self._linked > len(text) else self._linked
            self.runs.append(TextRun(text, linked, *self._open))
            self._linked, self._link_end = 0, -1


def squeeze(text: str) -> str:
    """The text on one line, with single spaces."""
    text = text.strip()
    return text if "  " not in text and text.isprintable() else " ".join(text.split())
