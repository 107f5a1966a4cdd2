"""A page's main text as hashes of its lines and of their places. Templates are learned from it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import accumulate, compress
from typing import TYPE_CHECKING, Final
from zlib import crc32

from msgspec import Struct

from t2s_project.page.notes import as_note
from t2s_project.page.urls import origin_of

if TYPE_CHECKING:
    from t2s_project.page.layout import Layout, TextRun

# What a line is.
LABEL: Final = 0
LINK: Final = 1
HEADING: Final = 2  # or a label that ends in a colon
TEASER: Final = 3  # a heading that is a link
TITLE: Final = 4
PROSE: Final = 5
FIXED: Final = 6  # code, data or a warning: the page's own, however often it is repeated
HEADINGS: Final = (HEADING, TEASER, TITLE)

SHARED_TITLE: Final = -1  # among the lines that are cut: the headline takes the title's place

_WORD, _ASIDE, _SENTENCE = 16, 30, 60  # characters
_MOST_ASIDES = 40
_NOT = bytes.maketrans(b"\0\1", b"\1\0")
_FEWEST_LINES = 3  # of a block
_OPENING_LINES = 4
_ROLES = {  # of a run that is mostly links, and of another
    "h1": (TITLE, TITLE),
    **dict.fromkeys(("h2", "h3", "h4", "h5", "h6"), (TEASER, HEADING)),
    **dict.fromkeys(("tr", "dt", "dd"), (LINK, FIXED)),
    "pre": (FIXED, FIXED),
}
_BOXES = frozenset(["div", "ul", "ol", "dl", "section", "aside", "table", "article", "main"])
_LISTS = frozenset(["ul", "ol", "dl", "li", "dd"])
_WARNING = re.compile(
    r"(?i)⚠|(?=[acdinvw警注])(?:warning|caution|danger|important|deprecated|note(?=:)|achtung|warnung|vorsicht"
    r"|attention|avertissement|advertencia|attenzione|警告|注意)"
    r"(?:\s*[:：!.—–-]|$| (?-i:[A-Z]).{40})"
    r"|\d\d?[.)] .{40,300}\.$"  # a numbered step or clause
)
_ADMONITION = re.compile(
    r"(?i)warn|caution|danger|hazard|safety|admonition|deprecat"
    r"|(?:^| )(?:note|tip|important|alert|code|code-?block)(?: |$)"
)
_QUANTITY = re.compile(r"[\d¼-¾⅓⅔][\d¼-¾/.,–-]* ?[a-z]")
_NAME = re.compile(r"[^\s\d]*")  # the first class, up to any serial number


class Outline(Struct, array_like=True):
    """The lines are the runs that are content when the page is read alone."""

    site: int  # its origin, and the markup that its pages open with
    texts: list[int]
    places: list[int]  # odd in a list
    sizes: list[int]
    roles: list[int]
    blocks: list[tuple[int, int, int]]  # a place and the lines `[start:end]`, outer before inner
    asides: list[int] = []  # the longer texts that are not content, and no links
    cut: list[int] = []  # the lines that are left out of its text
    added: list[int] = []  # those that a refresh has brought, until they are known for news or not
    is_edited: bool = False  # by a user's pipeline
    titles: tuple[int, int] | None = None  # its title and its headline, if that says something else
    notes: list[tuple[int, int]] = []  # a line at either end that is set as one, and its wording

    @property
    def cut_texts(self) -> list[int]:
        return [self.texts[line] for line in self.cut if line != SHARED_TITLE]

    def same_cut(self, other: Outline) -> list[int]:
        """These lines in another reading of the same body, which a later release may make."""
        if other.texts == self.texts:
            return self.cut
        texts = set(self.cut_texts)
        return [line for line, text in enumerate(other.texts) if text in texts]

    def added_to(self, old: Outline) -> list[int] | None:
        """The lines that are new since a former fetch. None if that has lost any of its own."""
        left_out, rest = {*old.cut, *old.added}, iter(self.texts)
        own = [text for line, text in enumerate(old.texts) if line not in left_out]
        if not (own and all(text in rest for text in own)):
            return None
        known = Counter([*own, *old.cut_texts])
        known.subtract(self.texts)
        return [line for line, text in enumerate(self.texts) if known[text] < 0]


# Chooses the lines of an outline that are its site's template.
Cutter = Callable[[Outline], list[int]]


def outline_of(url: str, layout: Layout, lines: list[int]) -> Outline:
    """`lines` are the numbers of the layout's runs that are content."""
    runs = [layout.runs[line] for line in lines]
    texts = [run.text for run in runs]
    # A sentence in Chinese or Japanese says as much as one of three times its length.
    sizes = [len(text) * (3 if text[-1] in "。！？" else 1) for text in texts]
    places, roles, blocks = [0] * len(runs), list(map(_role, runs, sizes)), []
    is_line = bytearray(len(layout.runs))
    for line in lines:
        is_line[line] = 1
    before = [0, *accumulate(is_line)]
    for region in reversed(layout.regions):
        if (start := before[region.start]) == (end := before[region.end]):
            continue
        if (tag := region.tag) == "pre" and start and texts[start - 1][-1] == ":":
            roles[start - 1] = FIXED
        if names := region.element.get("class"):
            place, is_fixed = _place(tag, names)
        elif tag in _BOXES:
            place, is_fixed = _place(tag, region.element.get("id", ""))
            place = (place + 62 * places[start]) % 2**32
        else:
            continue
        places[start:end] = [place] * (end - start)
        if (is_fixed and end - start < len(runs)) or (tag == "ul" and _measure(texts[start:end])):
            roles[start:end] = [FIXED] * (end - start)
        elif end - start >= _FEWEST_LINES:
            blocks.append((place, start, end))
    for line in compress(range(len(runs)), map(_WARNING.match, texts)):
        end = min(line + 1 + (len(texts[line]) < _WORD), len(runs))  # a word heads the next line
        roles[line:end] = [FIXED] * (end - line)
    others = compress(layout.runs, is_line.translate(_NOT))
    asides = [run.text for run in others if len(run.text) > 2 * run.linked + _ASIDE]
    hashes, beside = _hashes(texts), _hashes(asides[-_MOST_ASIDES:])
    site, notes = _site(url, layout), list(_notes(runs, roles))
    return Outline(site, hashes, places, sizes, roles, blocks, beside, notes=notes)


def _notes(runs: list[TextRun], roles: list[int]) -> Iterator[tuple[int, int]]:
    """In the first lines and the last two. What stands right under a heading is its section."""
    closing = range(max(len(runs) - 2, 1), len(runs))
    for line in (*range(min(_OPENING_LINES, closing.start, len(runs))), *closing):
        if roles[line] == FIXED or (line and roles[line - 1] == HEADING and line in closing):
            continue
        if wording := as_note(runs[line], is_closing=line in closing):
            yield line, line_hash(wording)


def line_hash(text: str) -> int:
    return crc32(text.encode("utf-8", "replace"))


def _hashes(texts: list[str]) -> list[int]:
    """As `line_hash`, but quicker. A tree's texts have no lone surrogates."""
    return list(map(crc32, map(str.encode, texts)))


def _measure(items: list[str]) -> bool:
    """Whether most are quantities, which many pages share as a playlist's items are shared."""
    return 2 * sum(map(bool, map(_QUANTITY.match, items[:10]))) > len(items[:10])


def _role(run: TextRun, size: int) -> int:
    linked = run.linked and run.linked * size // len(run.text)
    if run.tag in _ROLES:
        return _ROLES[run.tag][2 * linked < size]
    if size - linked >= _SENTENCE and 2 * linked < size:
        return PROSE
    if 3 * linked >= size:
        return LABEL if linked < size < _ASIDE and ": " in run.text else LINK  # a field's value
    if (
        run.tag == "p"
        and len(box := run.element) == 1
        and box[0].tag == "code"
        and box[0].text == run.text
    ):
        return FIXED
    return HEADING if run.text[-1] == ":" else LABEL


def _site(url: str, layout: Layout) -> int:
    """The sections of one host may have templates of their own, as its users' pages do."""
    around = [*layout.runs[0].element.iterancestors()][-4:-2] if layout.runs else []
    names = [_place(str(each.tag), each.get("class") or each.get("id", ""))[0] for each in around]
    return crc32(origin := origin_of(url).encode()) << 31 ^ crc32(origin + b"%a" % names)


@lru_cache(maxsize=10_000)
def _place(tag: str, names: str) -> tuple[int, bool]:
    """Its hash, and whether it is named as a note, a warning or code."""
    name = _NAME.findall(names := names.strip()[:300])[0]
    return crc32(f"{tag} {name}".encode()) & ~1 | (tag in _LISTS), bool(_ADMONITION.search(names))
