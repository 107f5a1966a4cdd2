"""Boilerplate removal: which runs of a page are its main text, stand beside it, or are noise.

Hinted regions go first, unless they turn out to wrap the page. What is left is narrowed to the
main landmark, then to the region that holds nearly all of the prose. When in doubt text stays:
a crawler loses more by missing a page's subject than by reading a stray line.

Each page is read alone here. What repeats over its site is found in `template`.
"""

import re
from collections.abc import Iterable
from functools import cached_property
from itertools import accumulate, islice
from typing import Final

from t2s_project.page.elements import HEADINGS
from t2s_project.page.hints import Hint, element_hint, is_a_view
from t2s_project.page.layout import Layout, Region, TextRun
from t2s_project.page.strays import strays
from t2s_project.page.tree import Element

CONTENT: Final = 0
ASIDE: Final = 1
NOISE: Final = 2

_LABEL = 20
_SENTENCE = 60  # characters; a shorter run may be a label
_PARAGRAPH = 200
_ARTICLE = 1500  # this much prose can stand as a page's text by itself
_NEARLY_ALL = 0.85
_MENUS = (Hint.FRINGE, Hint.NOISE, Hint.CHROME)
_ASIDES = (Hint.BESIDE, Hint.COMMENTS, Hint.ASIDE, Hint.HIDDEN)
# What the text of a real share bar, advert, notice or author's box says.
_APPEAL = re.compile(
    r"(?i)\b(?:subscrib|sign up|newsletter|inbox|privacy"
    r"|(?:use|uses|using|accept\w*) (?:\w+ )?cookies"
    r"|share (?:this|on|it)|follow us|advertis|sponsor|affiliate|commission|all rights|copyright"
    r"|disclaim|^related|read (?:more|also|next)|(?:free|our) (?:trial|app)|is an? [\w ,-]{0,40}"
    r"(?:writer|editor|journalist|author|reporter))|©"
)
_NEVER_PROSE = re.compile(
    r"(?i)(?:^|\s)(?:ads?|advert\w*|sidebar|footer|nav)(?:\s|$)|\b(?:bio|author)\b"
)
_RIGID = ("pre", "tr")
_CONTAINERS = frozenset(["div", "article", "section", "tr"])
_ITEMS = {"li": 2, "dd": 2, "tr": 4, "div": 8}  # so many side by side are no layout
_LONG_LIST = 10
_FLOW_TAGS = ("p", "h2", "h3", "pre", "dl", "table")


def classify_runs(url: str, layout: Layout, is_thread: bool = False) -> list[int]:
    """CONTENT, ASIDE or NOISE for each run. In a thread, the comments are content."""
    page = _MainText(layout, is_thread)
    page.drop_hinted()
    page.restore_asides()
    page.narrow()
    page.drop_second_views()
    pairs = enumerate(zip(layout.runs, page.parts, strict=True))
    lines = [n for n, (run, part) in pairs if part == CONTENT and run.text]
    for line in strays(url, layout, lines):
        page.parts[line] = ASIDE
    return page.parts


class _MainText:
    def __init__(self, layout: Layout, is_thread: bool) -> None:
        self.is_thread = is_thread
        self.asides: list[tuple[Region, Hint]] = []
        self.runs, self.regions = layout.runs, layout.regions
        self.parts: list[int] = [CONTENT] * len(self.runs)
        self.mains: list[Region] = []
        self.prose = [len(run.text) - run.linked for run in self.runs]
        self.linked = _sums([run.linked for run in self.runs])
        self.landmark = next((region for region in self.regions if region.tag == "main"), None)
        self.headline = next((i for i, r in enumerate(self.runs) if r.tag == "h1" and r.text), -1)

    @cached_property
    def _flows(self) -> set[Element | None]:
        """The elements that have paragraphs directly in them."""
        return {region.element.getparent() for region in self.regions if region.tag == "p"}

    def drop_hinted(self) -> None:
        """Set aside the regions that say they are not content, and are not the whole page."""
        parts, headline = self.parts, self.headline
        main = self.landmark.start if self.landmark else -1
        prose, linked = _sums(self.prose), self.linked
        hinted, has_dialog = [], False
        for region in reversed(self.regions):  # outer before inner
            start, end = region.start, region.end
            # Menus hold half of a page's elements; inside one, no hint matters.
            if parts[start] == NOISE or not (hint := element_hint(region.element, region.tag)):
                continue
            is_central = start <= headline < end or start <= main < end
            is_menu = prose[end] - prose[start] < min(linked[end] - linked[start], _ARTICLE / 3)
            if hint is Hint.DIALOG and not (is_central and main not in range(0, start)):
                parts[start:end] = [NOISE] * (end - start)
                self.prose[start:end] = [0] * (end - start)  # it says nothing of what the page is
                has_dialog = True
            elif hint in _MENUS and not is_central and is_menu:
                parts[start:end] = [NOISE] * (end - start)
            else:
                hinted.append((region, hint, is_central))
        prose = _sums(self.prose) if has_dialog else prose
        for region, hint, is_central in hinted:
            start, end = region.start, region.end
            if parts[start] == NOISE and parts[end - 1] == NOISE:
                continue
            if hint is Hint.MAIN:
                self.mains.append(region)
            elif hint is Hint.FRINGE:
                inside, links = _within(region, prose), _within(region, linked)
                if not (start <= main < end or links <= inside or inside > _ARTICLE):
                    self._set(region, NOISE)
                    if is_central and headline >= 0 and not _is_links(self.runs[headline]):
                        parts[headline] = CONTENT
            elif not self._stays(region, hint, is_central, prose):
                self._set(region, ASIDE if hint in _ASIDES else NOISE)
                self.asides.append((region, hint))

    def restore_asides(self) -> None:
        """With next to nothing else, the asides are the page: its contents list, or a thread."""
        sizes = [0, 0, 0]
        for run, prose, part in zip(self.runs, self.prose, self.parts, strict=True):
            sizes[part] += prose + run.linked // 4
        if sizes[CONTENT] < _ARTICLE and 5 * sizes[CONTENT] < sizes[ASIDE]:
            self.parts = [NOISE if part == NOISE else CONTENT for part in self.parts]
            for region, hint in self.asides if sizes[CONTENT] > _PARAGRAPH else ():
                if hint is Hint.HIDDEN:
                    self._set(region, ASIDE)

    def _set(self, region: Region, part: int) -> None:
        start, end = region.start, region.end
        self.parts[start:end] = [max(part, old) for old in self.parts[start:end]]

    def _stays(self, region: Region, hint: Hint, is_central: bool, prose: list[int]) -> bool:
        """Whether a hinted region is content all the same."""
        main, total = self.landmark, prose[-1]
        inside, links = _within(region, prose), _within(region, self.linked)
        if main and not is_central and hint is not Hint.COMMENTS:
            if main.start <= region.start < main.end:
                total = _within(main, prose)
            elif _within(main, prose) >= _PARAGRAPH / 2:
                return False
        if hint is Hint.COMMENTS and (self.is_thread or total - inside < min(inside, _ARTICLE)):
            return True
        if hint is Hint.HIDDEN and not is_central and self.headline >= 0:
            return total - inside < _PARAGRAPH and inside > _ARTICLE / 3
        is_named = hint in (Hint.NOISE, Hint.BESIDE) and not is_central
        if is_named and inside >= _SENTENCE and 8 * links < inside and self._is_prose(region):
            return True
        if hint is Hint.BESIDE and inside > max(0.6 * total, 2 * _ARTICLE, 8 * links):
            return True
        # Layout wrappers get names such as "sidebar-layout", and some sites put all in a form.
        if is_central and inside > 0.25 * total:
            return True
        if hint in (Hint.CHROME, Hint.DIALOG):  # only a tag that was never closed
            return inside > 0.9 * total and inside > _ARTICLE
        if hint is Hint.NOISE and inside < _ARTICLE / 3:  # a short page's footer can outweigh it
            return False
        return inside > 0.6 * total and (total - inside < _ARTICLE or inside > 0.9 * total)

    def _is_prose(self, region: Region) -> bool:
        """Whether it is paragraphs among an article's paragraphs, whatever its name says."""
        element, runs = region.element, self.runs[region.start : region.end]
        parent = element.getparent()
        if parent not in self._flows or parent is None or region.start < self.headline:
            return False
        if parent.tag == "body" and region.tag != "p":
            return False
        if _NEVER_PROSE.search(f"{element.get('class', '')} {element.get('id', '')}"):
            return False
        if next(element.iter("form", "button", "input", "iframe"), None) is not None:
            return False
        has_sentence = any(len(run.text) >= _SENTENCE and "." in run.text for run in runs)
        return has_sentence and not any(_APPEAL.search(run.text) for run in runs[:2])

    def narrow(self) -> None:
        """Set aside what lies outside the main landmark and the region with the prose."""
        pairs = zip(self.prose, self.parts, strict=True)
        weights = _sums(0 if part or prose < _SENTENCE else prose for prose, part in pairs)
        start, end = 0, len(self.runs)
        main = max(self.mains, key=lambda r: _within(r, weights), default=None)
        if main and _within(main, weights) >= 0.3 * weights[-1]:
            start, end = main.start, main.end
            for index in (*range(start), *range(end, len(self.runs))):
                if index != self.headline or any(run.tag == "h1" for run in self.runs[start:end]):
                    part = NOISE if _is_links(self.runs[index]) else ASIDE
                    self.parts[index] = max(self.parts[index], part)
        if core := self._core(weights, start, end):
            for index in (*range(start, core.start), *range(core.end, end)):
                lead = 0 <= self.headline <= index < core.start
                run = self.runs[index]
                opens = lead and (run.tag in HEADINGS or self.prose[index] >= _SENTENCE)
                if not (opens or _is_entry(run)):
                    self.parts[index] = max(self.parts[index], ASIDE)

    def drop_second_views(self) -> None:
        """A page may hold a text twice: for wide and narrow screens, or in a carousel."""
        first: dict[str, TextRun] = {}
        for index, run in enumerate(self.runs):
            if self.parts[index] == CONTENT and len(run.text) >= _LABEL and run.tag not in _RIGID:
                earlier = first.setdefault(run.text, run)
                if earlier is not run and (is_a_view(run.element) or is_a_view(earlier.element)):
                    self.parts[index] = ASIDE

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
                return None if self._is_one_part(region) else region
        return None

    def _is_one_part(self, region: Region) -> bool:
        """Whether it is mostly one run or table, or lies in the longest of several items."""
        runs = self.runs[region.start : region.end]
        sizes = [len(run.text) for run in runs]
        rows = sum(size for run, size in zip(runs, sizes, strict=True) if run.tag == "tr")
        if 2 * max(rows, *sizes) > sum(sizes):
            return True
        for element in (region.element, *region.element.iterancestors()):
            if (parent := element.getparent()) is not None and element.tag in _ITEMS:
                siblings = parent.iterchildren(element.tag)
                names = element.get("class")
                alike = [e for e in siblings if element.tag != "div" or e.get("class") == names]
                if len(alike) >= _ITEMS[element.tag]:
                    return True
        return False


def _in_flow(region: Region) -> bool:
    element = region.element
    parent = element.getparent()
    if parent is None or element.tag == "article":
        return False
    if element.tag == "section" and len(parent.findall("section")) > 1:
        return True
    return next(parent.iterchildren(*_FLOW_TAGS), None) is not None


def _is_entry(run: TextRun) -> bool:
    """Of a table, a long list or the like. It is text, however short."""
    if run.tag == "tr":
        return not _is_links(run)
    if run.tag == "li" and not run.linked and (parent := run.element.getparent()) is not None:
        return next(islice(parent, _LONG_LIST - 1, None), None) is not None
    return run.tag in ("pre", "dt", "dd") and not run.linked


def _is_links(run: TextRun) -> bool:
    return 2 * run.linked >= len(run.text)


def _sums(values: Iterable[int]) -> list[int]:
    return list(accumulate(values, initial=0))


def _within(region: Region, sums: list[int]) -> int:
    return sums[region.end] - sums[region.start]
