"""What a page's text keeps, being in doubt, but its passages do without: teasers and signposts.

A passage is retrieved alone and has no addresses. So the opening of another page's story misleads
there, and a link's label says nothing.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain, groupby, islice, pairwise
from typing import NamedTuple

from t2s_project.page.content import CONTENT
from t2s_project.page.elements import HEADINGS
from t2s_project.page.html import HtmlPage
from t2s_project.page.indexes import CITATION, CUT_SHORT, HEADLINE, onward
from t2s_project.page.layout import Layout, TextRun
from t2s_project.page.notes import is_set_in, written_date
from t2s_project.page.strays import with_placeholders
from t2s_project.page.tree import Element

_FEWEST = 3  # cards
_ABOVE = 4  # lines of a card down to its headline: a date, a picture, a kicker
_NEAR = 8  # runs
_MARKS, _LABEL, _LINE, _OWN_PROSE, _SUMMARY, _CARD = 3, 60, 100, 300, 400, 1000  # characters
_CAPTION = 140  # characters
_GRID = 20  # cells
_TYPED = frozenset("text email tel url search password number date".split())
_BUTTON = re.compile(r"(?i)(?<![a-z])(?:btn|button)(?![a-z])")
_FIGURE = re.compile(r"\d")  # such as a street's number over its map
_CREDIT = re.compile(r"(?i)(?<![a-z])credits?(?![a-z])")
_END = re.compile(r"[.!?。！？।؟]\W*$")
# A label that is a fact, even with no link.
_ADDRESS = re.compile(r"@|://|www\.|\w\.\w+/|\d{3}\W+\d{4}")


class Leads(NamedTuple):
    """How a page's text leads to the site's other pages. Runs are given by their numbers."""

    layout: Layout  # in which an `a` without an address is a link too
    lines: list[int]  # the runs of the main text
    leading: set[int]  # the runs whose first link leads to such a page, or is left to a script


def leads_of(page: HtmlPage) -> Leads:
    """Only links near the text are followed up: most of a page's are in its menus."""
    runs = page.layout.runs
    lines = [n for n, part in enumerate(page.parts) if part == CONTENT and runs[n].text]
    near = {n for line in lines for n in range(max(line - _NEAR, 0), min(line + _NEAR, len(runs)))}
    layout = with_placeholders(page.layout, near)
    anchors = [anchor for anchor in layout.anchors if anchor.run in near]
    targets = onward(page.url, layout, page.resolver, anchors)
    scripted = (a.run for a in anchors if not (a.href or _ADDRESS.search(a.text)))
    return Leads(layout, lines, {*scripted, *(run for run, target in targets.items() if target)})


def unquoted(page: HtmlPage, leads: Leads) -> set[int]:
    """The numbers of the runs that no passage has."""
    layout, lines, leading = leads
    runs = layout.runs
    teasers = set(_teasers(layout, lines, leading)).intersection(lines)
    found = {*teasers, *_tiles(page, lines), *_of_players(page, lines)}
    found.update(_blanks(runs, lines))
    over = (above for above, line in pairwise(lines) if line in teasers and above in leading)
    found.update(line for line in over if _is_signpost(runs[line]))  # "View all"
    found.update(_signposts(layout, [n for n in lines if n not in found], leading))
    found.update(n for n in lines[1:][-1:] if "@" in runs[n].text and is_set_in(runs[n], "i", "em"))
    rest = [runs[n] for n in lines if n not in found]
    if found and (page.form() == "listing" or not (teasers or any(map(_prose, rest)))):
        found = set()  # they are what the page has to say
    elif teasers and sum(len(run.text) - run.linked for run in rest) < _LABEL:  # a title, a pager
        found = set(lines)
    found.update(list(_labels(runs, lines, found)))
    found.update(_bare_links(runs, lines, leading))
    return found | {n for n in lines if _is_of_picture(runs[n])}


def _teasers(layout: Layout, lines: list[int], leading: set[int]) -> Iterator[int]:
    """Cards under linked headlines that are cut short; or dated, beside the page's own prose.

    One of these two will do if each ends in the same link's label, such as "Read more". Products
    and features end so too, so without a date a card must be no more than a story's opening.
    """
    runs, siblings = layout.runs, defaultdict[object, list[range]](list)
    headlines = {n for n in leading if _is_headline(runs[n])}
    starts = {n - back for n in headlines for back in range(_ABOVE)}
    for region in (region for region in layout.regions if region.start in starts):
        if not headlines.isdisjoint((card := range(region.start, region.end))[:_ABOVE]):
            siblings[region.element.getparent(), region.tag].append(card)
    prose = {n: _prose(runs[n]) for n in lines}
    total, calls = sum(prose.values()), set[str]()
    for cards in (cards for cards in siblings.values() if len(cards) >= _FEWEST):
        sizes = [sum(prose.get(n, 0) for n in card) for card in cards]
        texts = [runs[card.start : card.stop] for card in cards]
        if max(sizes) > _CARD or any(CITATION.search(r.text, 0, _CARD) for r in texts[0]):
            continue
        is_beside = max(sizes) <= _SUMMARY and total - sum(sizes) >= max(_OWN_PROSE, sum(sizes) / 2)
        is_dated = all(any(map(_is_date, card)) for card in texts)
        has_call = len({card[-1].text for card in texts}) == 1 and cards[0][-1] in leading
        has_call = has_call and _is_signpost(texts[0][-1])
        are_cut = 2 * sum(_is_cut(card, is_dated) for card in texts) >= len(cards)
        are_stories = has_call and all(map(_is_story, texts))
        if are_cut or (is_dated and (is_beside or has_call)) or (are_stories and is_beside):
            yield from (n for card in cards for n in card)
            calls.update([texts[0][-1].text] * are_stories)
    for card in chain.from_iterable(siblings.values()) if calls else ():  # one may be set apart
        if runs[card[-1]].text in calls and _is_story(runs[card.start : card.stop]):
            yield from card


def _is_story(card: list[TextRun]) -> bool:
    """A headline, a summary and a call."""
    said = [run for run in card if run.text]
    return len(said) == _FEWEST and _is_headline(said[0]) and 0 < _prose(said[1]) <= _SUMMARY


def _tiles(page: HtmlPage, lines: list[int]) -> Iterator[int]:
    """A link around a name and its blurb. One that was never closed holds more, or a headline."""
    runs = page.layout.runs

    def link_around(line: int) -> Element | None:
        return next(runs[line].element.iterancestors("a"), None)

    for link, group in groupby(lines, link_around):
        if link is None or link.get("name") or link.get("href", "").startswith("#"):
            continue
        tile = list(group)
        is_small = len(tile) > 1 and sum(len(runs[n].text) for n in tile) <= _SUMMARY
        if is_small and all(runs[n].tag not in ("h1", "pre", "tr") for n in tile):
            yield from tile


def _signposts(layout: Layout, lines: list[int], leading: set[int]) -> Iterator[int]:
    """Paragraphs that are only links, after a section's last sentence: "Meet our staff"."""
    runs, near = layout.runs, (a for a in layout.anchors if a.run in leading)
    buttons = {a.run for a in near if _BUTTON.search(a.element.get("class", "")[:_LINE])}

    def is_link(line: int) -> bool:
        return line in leading and _is_signpost(runs[line])

    groups = [(are_links, list(group)) for are_links, group in groupby(lines, is_link)]
    for at, (are_links, links) in enumerate(groups):
        if not (are_links and at):
            continue
        before, is_last = runs[groups[at - 1][1][-1]], at == len(groups) - 1
        is_after_text = _END.search(before.text[-_LABEL:]) or links[0] in buttons
        if is_after_text and before.tag not in HEADINGS:
            is_closing = is_last or _may_head(runs[groups[at + 1][1][0]])
            yield from links if is_closing and len(links) < _FEWEST else ()
        elif is_last and _is_announcement(before) and before.text.count(" ") < 2:
            yield from links  # "Related:"


def _is_signpost(run: TextRun) -> bool:
    """A short paragraph that is a link, or is mostly one and no sentence: "More on owls"."""
    if run.tag not in ("p", "div", "li") or len(run.text) > _LINE or _ADDRESS.search(run.text):
        return False
    if run.tag == "li":  # the only one of its list
        is_alone = run.element.getprevious() is None and run.element.getnext() is None
        return is_alone and len(run.text) == run.linked and not _END.search(run.text)
    if len(run.text) - _MARKS <= run.linked:
        return True
    return 2 * run.linked > len(run.text) and not (_END.search(run.text) or ":" in run.text)


def _bare_links(runs: list[TextRun], lines: list[int], leading: set[int]) -> Iterator[int]:
    """Linked headings with nothing under them, unless they are entries of a list or a section."""
    bare, full = list[int](), Counter[str]()
    groups = [list(group) for _, group in groupby(lines, lambda line: runs[line].tag)]
    for above, group, following in zip([[], *groups], groups, [*groups[1:], []], strict=False):
        if not "h1" < (tag := runs[group[0]].tag) <= "h6":
            continue
        is_content = len(group) >= _FEWEST or (above and "h1" < runs[above[-1]].tag < tag)
        below = runs[following[0]].tag if following else "h1"
        for line in leading.intersection(group):
            if line == group[-1] and not (below in HEADINGS and below < tag):
                full[tag] += 1
            elif not is_content and len(runs[line].text) - _MARKS <= runs[line].linked:
                bare.append(line)
    if bare and any(_END.search(runs[line].text[-_LABEL:]) for line in lines):
        yield from (line for line in bare if full[runs[line].tag] < _FEWEST)


def _blanks(runs: list[TextRun], lines: list[int]) -> Iterator[int]:
    """What is there to be filled in: the labels of a form's fields, and an empty grid."""
    yield from (line for line in lines if _names_field(runs[line]))
    rows = (line for line in lines if runs[line].tag == "tr")
    for _, group in groupby(rows, lambda line: runs[line].element.getparent()):
        table = list(group)
        cells = [cell.strip() for line in table for cell in runs[line].text.split("|")]
        marks = list(filter(None, cells))
        if _GRID < 2 * len(marks) < len(cells) and marks == [*map(str, range(1, len(marks) + 1))]:
            yield from table  # its only text numbers some of its squares


def _names_field(run: TextRun) -> bool:
    """A question stays, and so does a choice, which is an answer or the heading of a panel."""
    if len(run.text) >= _LABEL or "?" in run.text or not is_set_in(run, "label"):
        return False
    boxes = (run.element, *islice(run.element.itersiblings(), 1))
    field = next((field for box in boxes for field in box.iter("input", "textarea")), None)
    return field is not None and field.get("type", "text").lower() in _TYPED


def _may_head(run: TextRun) -> bool:
    is_label = len(run.text) < _LABEL and not (run.linked or _END.search(run.text))
    return run.tag in HEADINGS or (is_label and run.tag in ("p", "div"))


def _of_players(page: HtmlPage, lines: list[int]) -> Iterator[int]:
    """A section that is a video or a frame, and at most one short line about it."""
    runs, headings = page.layout.runs, set[Element]()
    for above, element in pairwise(page.root.iter("iframe", "video", "audio", *HEADINGS)):
        if element.tag not in HEADINGS:
            headings.add(above)
    starts = [at for at, line in enumerate(lines) if runs[line].tag in HEADINGS]
    for start, end in pairwise([*starts, len(lines)]) if headings else ():
        if start and end == start + 2 and runs[lines[start]].element in headings:
            heading, said, *following = (runs[line] for line in lines[start : end + 1])
            is_caption = said.tag == "p" and len(said.text) <= _CAPTION
            has_parts = any(run.tag > heading.tag for run in following)
            if is_caption and not (has_parts or _FIGURE.search(said.text)):
                yield from lines[start:end]


def _labels(runs: list[TextRun], lines: list[int], found: set[int]) -> Iterator[int]:
    """The headings and announcements of nothing but those lines."""
    level, is_bare = "h1", False  # of the next line that stays; no heading outranks the end
    for line in reversed(lines[1:]) if found else ():
        run = runs[line]
        if line in found:
            is_bare = True
        elif is_bare and (level <= run.tag if run.tag in HEADINGS else _is_announcement(run)):
            yield line
        else:
            level, is_bare = run.tag if run.tag in HEADINGS else "p", False


def _prose(run: TextRun) -> int:
    size = len(run.text) - run.linked
    return size if size >= _LABEL else 0


def _is_announcement(run: TextRun) -> bool:
    return len(run.text) < _LABEL and run.text.endswith((":", "："))


def _is_headline(run: TextRun) -> bool:
    is_link = run.linked >= 0.9 * len(run.text) and run.tag != "tr"
    return is_link and bool(HEADLINE.search(run.text, 0, _LINE))


def _is_date(run: TextRun) -> bool:
    return len(run.text) < _LABEL and bool(written_date(run.text))


def _is_cut(card: list[TextRun], is_dated: bool) -> bool:
    """A description may lack its full stop, so without dots that counts only beside a date."""
    said = [r.text for r in card if len(r.text) - r.linked >= _LABEL / 3 and not _is_date(r)]
    if any(text.endswith(CUT_SHORT) for text in said):
        return True
    return is_dated and sum(map(len, said)) >= _LINE and not _END.search(said[-1][-_LABEL:])


def _is_of_picture(run: TextRun) -> bool:
    """A picture's credit, or the label of a link that a style sheet draws as one."""
    if len(run.text) >= _LINE or not (names := run.element.get("class", "")[:_OWN_PROSE]):
        return False
    if _CREDIT.search(names) and "caption" not in names:
        return any(box.find(".//img") is not None for box in islice(run.element.iterancestors(), 2))
    is_link = run.linked == len(run.text) and "image" in names
    return is_link and run.element.find("a[@alt]") is not None
