"""One depth-first walk that cuts a page into runs of text and notes what else it holds."""

from msgspec import Struct

from t2s_project.page.hints import ROLE_HINTS, TAG_HINTS, Hint, name_hint
from t2s_project.page.tree import Element

HEADINGS = frozenset(["h1", "h2", "h3", "h4", "h5", "h6"])
BLOCK_TAGS = HEADINGS | frozenset(
    """address article aside blockquote body caption center dd details dialog dir div dl dt
    fieldset figcaption figure footer form header hgroup hr legend li main menu nav noscript ol p pre
    section summary table tbody tfoot thead tr ul""".split()
)
UNSEEN_TAGS = frozenset(
    """audio button canvas datalist input math noembed noframes rp rt select style svg
    template textarea video""".split()
)
NOTED_TAGS = frozenset("base embed frame iframe link meta script title".split())
PERMALINK_SIGNS = frozenset(["¶", "#", "§", "🔗"])
_SPACED_TAGS = frozenset(["br", "td", "th"])
_SPECIAL_TAGS = BLOCK_TAGS | UNSEEN_TAGS | NOTED_TAGS | _SPACED_TAGS | {"a", "area", "object"}


class Run(Struct, gc=False):
    """The text between two block boundaries."""

    text: str
    linked: int  # how many of its characters are inside links
    tag: str
    element: Element  # the nearest block around it


class Region(Struct, gc=False):
    """A block element and the runs inside it, `runs[start:end]`."""

    element: Element
    hint: Hint
    start: int
    end: int


class Anchor(Struct, gc=False):
    """An element that links somewhere, its text, and the run that it starts in."""

    element: Element
    href: str
    text: str
    run: int


class Layout:
    """A page's runs in reading order, its regions (inner before outer), links and notes."""

    def __init__(self, root: Element) -> None:
        self.runs: list[Run] = []
        self.regions: list[Region] = []
        self.anchors: list[Anchor] = []
        self.noted: list[Element] = []
        self._pieces: list[str] = []
        self._start = 0  # the open run's first piece
        self._linked = 0
        self._in_link = False
        self._placed = True  # whether the last anchor's run exists
        self._open = ("body", root)
        self._block(root, "body")

    def _inside(self, parent: Element) -> None:
        add = self._pieces.append
        if text := parent.text:
            add(text)
        for element in parent:
            tag = element.tag
            if tag not in _SPECIAL_TAGS:
                if len(element):
                    self._inside(element)
                elif text := element.text:
                    add(text)
            elif tag == "a" or tag == "area":
                self._link(element)
            elif tag in BLOCK_TAGS:
                self._block(element, tag)
            elif tag in _SPACED_TAGS:
                add(" ")
                self._inside(element)
            elif tag not in UNSEEN_TAGS:
                self.noted.append(element)
                if tag == "embed" or tag == "object":
                    self._inside(element)
            if text := element.tail:
                add(text)

    def _block(self, element: Element, tag: str) -> None:
        self._end_run()
        start, outer, self._open = len(self.runs), self._open, (tag, element)
        self._inside(element)
        self._end_run()
        self._open = outer
        if len(self.runs) > start:
            self.regions.append(Region(element, _hint(element, tag), start, len(self.runs)))

    def _link(self, element: Element) -> None:
        href = element.get("href")
        if href is None:
            self._inside(element)
            return
        first, run, nested = len(self._pieces), len(self.runs), self._in_link
        self._in_link = True
        self._inside(element)
        self._in_link = nested
        text = squeeze("".join(self._pieces[first:]))
        if run == len(self.runs):
            if text in PERMALINK_SIGNS and href.startswith("#"):
                self._pieces[first:] = [""] * (len(self._pieces) - first)
                return
            self._linked += len(text)
            self._placed = False
        self.anchors.append(Anchor(element, href, text, run))

    def _end_run(self) -> None:
        pieces = self._pieces
        if len(pieces) == self._start and self._placed:
            return
        # A linked picture makes a run with no text, so that it stays in its region.
        if (text := squeeze("".join(pieces[self._start :]))) or not self._placed:
            linked = len(text) if self._in_link else min(self._linked, len(text))
            self.runs.append(Run(text, linked, *self._open))
        pieces.append(" ")
        self._start, self._linked, self._placed = len(pieces), 0, True


def squeeze(text: str) -> str:
    """The text on one line, with single spaces."""
    return " ".join(text.split())


def _hint(element: Element, tag: str) -> Hint:
    hint = TAG_HINTS.get(tag, Hint.NONE)
    for name, value in element.items():
        if name in ("class", "id"):
            found = name_hint(value)
        elif name == "role":
            found = ROLE_HINTS.get(value, Hint.NONE)
        else:
            continue
        if found is not Hint.NONE and (hint is Hint.NONE or found > hint):
            hint = found
    return hint
