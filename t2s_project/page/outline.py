"""A page's main text as hashes of its lines and of their places. Templates are learned from it."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING, Final
from zlib import crc32

from msgspec import Struct

from t2s_project.page.urls import origin_of

if TYPE_CHECKING:
    from t2s_project.page.layout import Layout, TextRun

# What a line is.
LABEL: Final = 0
LINK: Final = 1
HEADING: Final = 2  # or a label that ends in a colon
PROSE: Final = 3
FIXED: Final = 4  # code, data or a warning: the page's own, however often it is repeated

_SENTENCE = 60  # characters
_FEWEST_LINES = 3  # of a block
_ROLES = {
    **dict.fromkeys(("h1", "h2", "h3", "h4", "h5", "h6"), HEADING),
    **dict.fromkeys(("pre", "tr", "dt", "dd"), FIXED),
}
_BOXES = frozenset(["div", "ul", "ol", "section", "aside", "table"])
_WARNINGS = ("Warning", "Caution", "Danger", "WARNING", "CAUTION", "DANGER")
_ADMONITION = re.compile(r"(?i)warn|caution|danger|admonition|(?:^| )(?:note|tip|important)(?: |$)")
_NAME = re.compile(r"[^\s\d]*")  # the first class, up to any serial number


class Outline(Struct, array_like=True):
    """The lines are the runs that are content when the page is read alone."""

    site: int  # its origin, and the markup that its pages open with
    texts: list[int]
    places: list[int]
    sizes: list[int]
    roles: list[int]
    blocks: list[tuple[int, int, int]]  # a place and the lines `[start:end]`, outer before inner
    cut: list[int] = []  # the lines that are left out of its text
    added: list[int] = []  # those that a refresh has brought, until they are known for news or not
    is_edited: bool = False  # by a user's pipeline

    def same_cut(self, other: Outline) -> list[int]:
        """These lines in another reading of the same body, which a later release may make."""
        if other.texts == self.texts:
            return self.cut
        texts = {self.texts[line] for line in self.cut}
        return [line for line, text in enumerate(other.texts) if text in texts]

    def added_to(self, old: Outline) -> list[int] | None:
        """The lines that are new since a former fetch. None if that has lost any of its own."""
        left_out, rest = {*old.cut, *old.added}, iter(self.texts)
        own = [text for line, text in enumerate(old.texts) if line not in left_out]
        if not (own and all(text in rest for text in own)):
            return None
        known = Counter([*own, *(old.texts[line] for line in old.cut)])
        known.subtract(self.texts)
        return [line for line, text in enumerate(self.texts) if known[text] < 0]


# Chooses the lines of an outline that are its site's template.
Cutter = Callable[[Outline], list[int]]


def outline_of(url: str, layout: Layout, lines: list[int]) -> Outline:
    """`lines` are the numbers of the layout's runs that are content."""
    runs = [layout.runs[line] for line in lines]
    places, roles, blocks = [0] * len(runs), list(map(_role, runs)), []
    first, last = (lines[0], lines[-1]) if lines else (0, -1)
    for region in reversed(layout.regions):
        if region.end <= first or region.start > last:
            continue
        names = region.element.get("class")
        if not (names or region.tag in _BOXES):
            continue
        start, end = bisect_left(lines, region.start), bisect_left(lines, region.end)
        if start == end:
            continue
        place, is_admonition = _place(region.tag, names or region.element.get("id", ""))
        place = place if names else (place + 31 * places[start]) % 2**32
        places[start:end] = [place] * (end - start)
        if is_admonition and end - start < len(runs):
            roles[start:end] = [FIXED] * (end - start)
        elif end - start >= _FEWEST_LINES:
            blocks.append((place, start, end))
    texts, sizes = [line_hash(run.text) for run in runs], [len(run.text) for run in runs]
    return Outline(_site(url, layout), texts, places, sizes, roles, blocks)


def line_hash(text: str) -> int:
    return crc32(text.encode(errors="replace"))


def _role(run: TextRun) -> int:
    text, role = run.text, _ROLES.get(run.tag)
    if 2 * run.linked >= len(text) and run.tag != "pre" and role != HEADING:
        return LINK
    if role or text.startswith(_WARNINGS):
        return role or FIXED
    return PROSE if len(text) - run.linked >= _SENTENCE else HEADING if text[-1] == ":" else LABEL


def _site(url: str, layout: Layout) -> int:
    """The sections of one host may have templates of their own, as its users' pages do."""
    around = [*layout.runs[0].element.iterancestors()][-4:-2] if layout.runs else []
    names = [_place(str(each.tag), each.get("class") or each.get("id", ""))[0] for each in around]
    return crc32(origin := origin_of(url).encode()) << 31 ^ crc32(origin + b"%a" % names)


@lru_cache(maxsize=10_000)
def _place(tag: str, names: str) -> tuple[int, bool]:
    """Its hash, and whether it is named as a note or a warning."""
    name = _NAME.findall(names := names.strip()[:300])[0]
    return crc32(f"{tag} {name}".encode()), bool(_ADMONITION.search(names))
