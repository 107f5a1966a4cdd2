"""Lines within a page's main text that only lead somewhere, or are left over from what did.

They are known by their links and their places, not by their words.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from copy import copy
from itertools import groupby, islice

from t2s_project.page.elements import HEADINGS, squeeze
from t2s_project.page.layout import Anchor, Layout, TextRun
from t2s_project.page.tree import Element, text_of
from t2s_project.page.urls import origin_of

_RELATIONS = frozenset(["next", "prev", "previous", "up", "tag", "category"])
_MARKED = frozenset(["name", "id"])  # with these, an `a` is a place that links lead to
_TAGS = re.compile(r"(?i)(?<![a-z])(?:tags|tag[-_]?(?:label|title|list)|categor)")
_MARKS, _LABEL, _NOTE, _TEASER, _ARTICLE = 5, 60, 300, 700, 1500  # characters
_CARD = 4  # lines of a teaser, between its headline and its call
_REPEATED = 3
_PROSE = 300  # characters
_PER_STORY = 150  # characters of an article for each link to another story
_BULLETS = "•·»►▶▸→■●"
_ABSOLUTE = re.compile(r"\w+:|//")
_STOPS = (".", "!", "?", "。")
_KEPT_TAGS = HEADINGS | {"pre", "tr", "dt", "dd"}
_CALL = re.compile(r"[^\d:]{1,40}")  # no date, figure or speaker
_FILE = re.compile(r"(?i)\.(?!s?html?|php|aspx?|jsp)[a-z]\w{1,3}$")
_NAME = re.compile(r"(?<![\w@.])(?=(\w[\w.'’-]{1,30} \w[\w'’-]{1,30}))")
_SHARE = re.compile(r"(?i)(?<![a-z])shar(?:e|ing)(?![a-z])")
_BYLINE = re.compile(r"(?i)byline|author")


def strays(url: str, layout: Layout, lines: list[int]) -> set[int]:
    """Of `lines`, which are the numbers of the runs that hold the main text."""
    runs = layout.runs
    found = set(_navigation(url, with_placeholders(layout, lines), lines))
    found.update(line for line in lines[:4] + lines[-4:] if _is_share_bar(runs[line]))
    found.update(line for line in lines[-4:] if _is_label_of_tags(runs[line], line + 1 in found))
    kept = [line for line in lines if line not in found] if found else lines
    if note := set(_authors_note(runs, kept)):
        found, kept = found | note, [line for line in kept if line not in note]
    bare = list(_bare_labels(runs, kept))
    return found.union(bare) if len(bare) < _REPEATED else found  # or else they are a list


def with_placeholders(layout: Layout, lines: Iterable[int]) -> Layout:
    """As if each `a` without an address on those lines were a link. A script may make it one."""
    short = {n for n in lines if len(layout.runs[n].text) < _NOTE} if layout.placeholders else ()
    found = [(n, a) for n, a in layout.placeholders if n in short and _MARKED.isdisjoint(a.attrib)]
    if found:
        layout = copy(layout)
        layout.runs, layout.anchors = runs, anchors = [*layout.runs], [*layout.anchors]
    for line, link in found:
        run = runs[line]
        if (text := squeeze(text_of(link))) and text in run.text:
            linked = min(run.linked + len(text), len(run.text))
            runs[line] = TextRun(run.text, linked, run.tag, run.element)
            anchors.append(Anchor(link, "", text, line))
    return layout


def _navigation(url: str, layout: Layout, lines: list[int]) -> Iterator[int]:
    """Signposts, the entries of the page's table of contents, and labels such as "Read more"."""
    runs = layout.runs
    linked = {n for n in lines if (run := runs[n]).linked and len(run.text) - run.linked < _LABEL}
    if not linked:
        return
    headings = {runs[n].text for n in lines if runs[n].tag in HEADINGS}
    labels, stories = defaultdict[str, dict[int, str]](dict), set[int]()
    for anchor in [anchor for anchor in layout.anchors if anchor.run in linked]:
        run = runs[anchor.run]
        is_link = run.tag not in _KEPT_TAGS and len(run.text) - run.linked <= _MARKS
        if _is_signpost(run, anchor.element) or (
            is_link and "#" in anchor.href and run.text in headings
        ):
            yield anchor.run
        elif run.tag == "p" and _is_other_story(url, run, anchor):
            stories.add(anchor.run)
        elif is_link and run.tag != "li" and not _FILE.search(anchor.href):
            labels[run.text].setdefault(anchor.run, anchor.href)
    if stories and _PER_STORY * len(stories) < sum(
        len(runs[n].text) - runs[n].linked for n in lines
    ):
        yield from _with_their_list(runs, lines, stories)  # or else the page is a list of them
    calls: dict[int, str] = {}
    for label, targets in labels.items():
        hrefs = set(targets.values())
        is_name = len(hrefs) < _REPEATED and not min(hrefs).startswith("#")  # of one other page
        if len(targets) >= _REPEATED and not is_name and _CALL.fullmatch(label):
            calls |= targets
    if calls:
        yield from (*calls, *_teasers(url, layout, lines, calls))


def _with_their_list(runs: list[TextRun], lines: list[int], stories: set[int]) -> Iterator[int]:
    """In a list of other stories, one may have lost its link. Its label goes with it."""
    label: list[int] = []
    for is_list, items in groupby(lines, lambda line: runs[line].text[0] in _BULLETS):
        group = list(items)
        if is_list:
            linked = stories.intersection(group)
            yield from label + group if 2 * len(linked) > len(group) else linked
        label = [n for n in group[-1:] if len(runs[n].text) < _LABEL and runs[n].text[-1] == ":"]


def _teasers(url: str, layout: Layout, lines: list[int], calls: dict[int, str]) -> list[int]:
    """Under an article, the cards that run from a linked headline to a call with the same link."""
    runs, cards = layout.runs, list[int]()
    headlines = {(a.href, a.run) for a in layout.anchors if a.text == runs[a.run].text}
    for call, href in calls.items():
        above = range(call - 2, call - 2 - _CARD, -1)
        start = next((line for line in above if (href, line) in headlines), call)
        if _is_own_page(url, href) and sum(len(run.text) for run in runs[start:call]) < _TEASER:
            cards += range(start, call)
    prose = [(line, len(runs[line].text) - runs[line].linked) for line in lines]
    first, last = min(cards, default=0), max(cards, default=0)
    before = sum(size for line, size in prose if line < first)
    after = sum(size for line, size in prose if line > last)
    return cards if before >= _ARTICLE and after < _PROSE else []


def _is_other_story(url: str, run: TextRun, link: Anchor) -> bool:
    """A paragraph that is a typed bullet, and a headline that leads to another page of the site."""
    if run.text[0] not in _BULLETS or run.text[1:].strip() != link.text or link.text.count(" ") < 3:
        return False
    return _is_own_page(url, link.href)


def _is_own_page(url: str, href: str) -> bool:
    is_own = href.startswith(f"{origin_of(url)}/") or not _ABSOLUTE.match(href)
    return is_own and "#" not in href and not _FILE.search(href)


def _is_signpost(run: TextRun, link: Element) -> bool:
    """For a short line with that link: whether it is a pager, or lists the page's tags."""
    if run.tag in _KEPT_TAGS or (run.tag == "li" and len(run.text) - run.linked > _MARKS):
        return False
    if link.get("role") == "button" and "carousel" in link.get("class", ""):
        return True
    if not _RELATIONS.isdisjoint(link.get("rel", "").split()):
        return not run.text.endswith(_STOPS) or 2 * run.linked > len(run.text)
    return ": " in run.text and bool(_TAGS.search(run.element.get("class", "")))


def _is_label_of_tags(run: TextRun, is_over_strays: bool) -> bool:
    is_short = is_over_strays and len(run.text) < _LABEL / 2
    return is_short and bool(_TAGS.search(run.element.get("class", "")))


def _is_share_bar(run: TextRun) -> bool:
    """Its box has no telling name, but most of its links have."""
    if len(run.text) >= _LABEL or run.tag in _KEPT_TAGS or (run.element.text or "").strip():
        return False
    names = [link.get("class", "") for link in islice(run.element.iterchildren("a"), 20)]
    return sum(bool(_SHARE.search(name[:_NOTE])) for name in names) > max(1, len(names) / 2)


def _authors_note(runs: list[TextRun], lines: list[int]) -> Iterator[int]:
    """Under an article, the address or handle of someone who is named in its byline."""
    for line in lines[-2:] if len(lines) > 1 else ():
        if "@" in (text := runs[line].text) and len(text) < _NOTE:
            names = [name for name in _NAME.findall(text) if name.istitle()]
            above = (run for run in runs[: lines[len(lines) // 2]] if len(run.text) < _NOTE)
            naming = [run for run in above if any(name in run.text for name in names)]
            is_signed = any(a.get("rel") == "author" for a in runs[line].element.iter("a"))
            if all(run.tag != "h1" for run in naming) and (
                is_signed or any(_is_byline(run.element) for run in naming)
            ):
                yield line


def _is_byline(element: Element) -> bool:
    near = (*islice(element.iter(), 10), *islice(element.iterancestors(), 2))
    return any(_BYLINE.search(f"{each.get('class')} {each.get('rel')}") for each in near)


def _bare_labels(runs: list[TextRun], lines: list[int]) -> Iterator[int]:
    """Short headings, and words that end in a colon, under which everything has been left out."""
    following = len(runs)  # the next line that stays; no heading outranks the end
    for line in reversed(lines[1:]):
        run = runs[line]
        if following > line + 1 and len(run.text) < _LABEL:
            is_label = not run.linked or run.text[-1] == ":"
            rank = run.tag if run.tag in HEADINGS else "h6" if run.text[-1] == ":" else ""
            level = "h1" if following == len(runs) else runs[following].tag
            is_bare = "h1" < rank >= level and level in HEADINGS
            if is_bare and is_label and any(r.text for r in runs[line + 1 : following]):
                yield line
                continue
        following = line
