"""Which runs of a page are its main text, which stand beside it, and which are noise.

Hinted regions go first, unless they turn out to wrap the page. What is left is narrowed to the
main landmark, then to the region that holds nearly all of the prose. When in doubt text stays:
a crawler loses more by missing a page's subject than by reading a stray line.
"""

from collections.abc import Iterable
from itertools import accumulate
from typing import Final

from t2s_project.page.hints import Hint, element_hint
from t2s_project.page.layout import HEADINGS, Layout, Region, TextRun

CONTENT: Final = 0
ASIDE: Final = 1
NOISE: Final = 2

_SENTENCE = 60  # characters; a shorter run may be a label
_ARTICLE = 1500  # this much prose can stand as a page's text by itself
_NEARLY_ALL = 0.85
_CONTAINERS = frozenset(["div", "article", "section", "tr"])
_FLOW_TAGS = ("p", "h2", "h3", "pre", "dl", "table")


def classify_runs(layout: Layout) -> list[int]:
    """CONTENT, ASIDE or NOISE for each run."""
    page = _Page(layout)
    page.drop_hinted()
    page.restore_asides()
    page.narrow()
    return page.parts


class _Page:
    def __init__(self, layout: Layout) -> None:
        self.runs, self.regions = layout.runs, layout.regions
        self.parts: list[int] = [CONTENT] * len(self.runs)
        self.mains: list[Region] = []
        self.prose = [len(run.text) - run.linked for run in self.runs]
        self.headline = next((i for i, r in enumerate(self.runs) if r.tag == "h1" and r.text), -1)

    def drop_hinted(self) -> None:
        """Set aside the regions that say they are not content, and are not the whole page."""
        parts = self.parts
        prose, linked = _sums(self.prose), _sums([run.linked for run in self.runs])
        main = next((region.start for region in self.regions if region.tag == "main"), -1)
        for region in reversed(self.regions):  # outer before inner
            start, end = region.start, region.end
            # Menus hold half of a page's elements; inside one, no hint matters.
            if parts[start] == NOISE or not (hint := element_hint(region.element, region.tag)):
                continue
            if hint is Hint.MAIN:
                self.mains.append(region)
                continue
            inside = prose[end] - prose[start]
            titled = start <= self.headline < end
            if hint is Hint.FRINGE:
                links = linked[end] - linked[start]
                if start <= main < end or links <= inside or inside > _ARTICLE:
                    continue
            elif _wraps_page(hint, inside, prose[-1], titled or start <= main < end):
                continue
            parts[start:end] = [ASIDE if hint is Hint.ASIDE else NOISE] * (end - start)
            if titled and hint is Hint.FRINGE and not _is_links(self.runs[self.headline]):
                parts[self.headline] = CONTENT

    def restore_asides(self) -> None:
        """With next to nothing else, the asides are the page: its contents list, or a thread."""
        sizes = [0, 0, 0]
        for run, prose, part in zip(self.runs, self.prose, self.parts, strict=True):
            sizes[part] += prose + run.linked // 4
        if sizes[CONTENT] < _ARTICLE and 5 * sizes[CONTENT] < sizes[ASIDE]:
            self.parts = [NOISE if part == NOISE else CONTENT for part in self.parts]

    def narrow(self) -> None:
        """Set aside what lies outside the main landmark and the region with the prose."""
        pairs = zip(self.prose, self.parts, strict=True)
        weights = _sums(0 if part or prose < _SENTENCE else prose for prose, part in pairs)
        start, end = 0, len(self.runs)
        main = max(self.mains, key=lambda r: weights[r.end] - weights[r.start], default=None)
        if main and weights[main.end] - weights[main.start] >= 0.3 * weights[-1]:
            start, end = main.start, main.end
            for index in (*range(start), *range(end, len(self.runs))):
                if index != self.headline or self._has_headline(main):
                    part = NOISE if _is_links(self.runs[index]) else ASIDE
                    self.parts[index] = max(self.parts[index], part)
        if core := self._core(weights, start, end):
            for index in (*range(start, core.start), *range(core.end, end)):
                lead = 0 <= self.headline <= index < core.start
                if not (
                    lead and (self.runs[index].tag in HEADINGS or self.prose[index] >= _SENTENCE)
                ):
                    self.parts[index] = max(self.parts[index], ASIDE)

    def _has_headline(self, region: Region) -> bool:
        return any(run.tag == "h1" for run in self.runs[region.start : region.end])

    def _core(self, weights: list[int], start: int, end: int) -> Region | None:
        """The smallest container, not itself one part of a flow of text, with nearly all prose."""
        total = weights[end] - weights[start]
        if total < _ARTICLE:
            return None
        for region in self.regions:  # inner before outer
            if weights[region.end] - weights[region.start] < _NEARLY_ALL * total:
                continue
            if region.start <= start and region.end >= end:
                break
            if region.tag in _CONTAINERS and not _in_flow(region):
                return region
        return None


def _wraps_page(hint: Hint, inside: int, total: int, central: bool) -> bool:
    """Layout wrappers get names such as "sidebar-layout", and some sites put all in a form."""
    if central and inside > 0.25 * total:
        return True
    if hint is Hint.CHROME:  # only a tag that was never closed
        return inside > 0.9 * total and inside > _ARTICLE
    if hint is Hint.NOISE and inside < _ARTICLE / 3:  # a short page's footer can outweigh it
        return False
    return inside > 0.6 * total and (total - inside < _ARTICLE or inside > 0.9 * total)


def _in_flow(region: Region) -> bool:
    element = region.element
    parent = element.getparent()
    if parent is None or element.tag == "article":
        return False
    if element.tag == "section" and len(parent.findall("section")) > 1:
        return True
    return next(parent.iterchildren(*_FLOW_TAGS), None) is not None


def _is_links(run: TextRun) -> bool:
    return 2 * run.linked >= len(run.text)


def _sums(values: Iterable[int]) -> list[int]:
    return list(accumulate(values, initial=0))
