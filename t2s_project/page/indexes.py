"""Index pages: those that only lead to their site's other pages, as tags and directories do.

A list is content if its entries say something, or lead to other sites or to files. So a
bibliography, a reading list and a table of results are no indexes. In doubt, a page is none.
"""

import re
from itertools import islice, takewhile
from typing import NamedTuple

from t2s_project.page.content import CONTENT
from t2s_project.page.elements import HEADINGS
from t2s_project.page.layout import Anchor, Layout, TextRun
from t2s_project.page.links import Resolver
from t2s_project.page.urls import site_of

_NONE, _ARCHIVE, _TAG, _TITLE = range(4)  # signs of an archive, ever surer: two are its address
_FEWEST = 3  # entries
_CARD = 5  # runs
_TEASER, _SUMMARY = 700, 400  # characters; more under a link is a section of the page
_INTRODUCTION, _PARAGRAPH, _LONG_LINE, _SENTENCE, _MARK = 500, 300, 100, 25, 5
# As Apache, nginx, lighttpd, Python, Tomcat and IIS title them.
_DIRECTORY = re.compile(
    r"(?i)(?:index of|directory listing(?: for|:)?) \[?/|[\w.-]+ - /\S*$|/\S*/$"
)
_TAG_PATH = re.compile(
    r"(?i)[^/]/(?:tag(?:s|ged)?|categor(?:y|ies)|author|label|taxonomy/term)/[^/?]+"
    r"(?:/page/\d+|/index\.\w+)?/?(?:$|\?)"
)
# Articles have such addresses too.
_ARCHIVE_PATH = re.compile(
    r"(?i)[^/]/(?:tags?|categor(?:y|ies)|authors)/[^/?]"
    r"|/page/\d+/?$|/(?:19|20)\d\d(?:/[01]\d)?/?$|[?&](?:tag|cat|author|paged)="
)
_ARCHIVE_TITLE = re.compile(
    r"(?i)(?:tag|tagged|[ck]at[eé]gor(?:y|ie|[ií]a)|schlagwort|[eé]tiquet+[ae]|标签|タグ)"
    r"(?: archives?)? ?[:：]|\w+ tagged\b"
)
# WordPress gives these classes to the body of such a page, and of no other.
_ARCHIVE_CLASSES = (
    *({"archive", kind} for kind in ("tag", "category", "author", "date")),
    *({"blog", "paged"}, {"search", "search-results"}),
)
# These patterns open with a sign and look back, which is several times quicker.
CITATION = re.compile(
    r"[.:](?:(?<=\w, [A-Z]\.)[ ,A-Z]|(?<=[A-Z]\.) \w+(?:,| and) [A-Z]\. |(?<=\bet al\.)"
    r"|(?<=\bpp\.) ?\d|(?<=doi:))"
)
_FILE = re.compile(r"(?i)\.(?:pdf|docx|txt|bib|tex|ps)(?:$|\?)")
HEADLINE = re.compile(r" \S+ |[\u0e00-\u0eff\u3040-\u9fff]{6}")  # three words, or as much
CUT_SHORT = ("…", "...", "…]", "...]")
_STOP = re.compile(r"[.!?。！？।؟](?:(?<![.!?])|\W*$|(?<=\w\w.) )")


class _Line(NamedTuple):
    run: TextRun
    target: str  # the other page of the site that its first link leads to, if any
    opens_with_link: bool

    @property
    def is_link(self) -> bool:
        return bool(self.target) and 2 * self.run.linked >= len(self.run.text)


def is_index(url: str, title: str, layout: Layout, parts: list[int], links: Resolver) -> bool:
    """By the runs that `parts` makes the page's main text."""
    numbers = _with_headlines(layout.runs, parts)
    runs = [layout.runs[number] for number in numbers]
    if _DIRECTORY.match(title):  # unless it shows a README
        most = _INTRODUCTION if any(run.linked for run in runs) else _LONG_LINE
        return sum(_said(run) for run in runs if not run.linked) < most
    is_declared = _declares_archive(layout)
    sign = _TITLE if _ARCHIVE_TITLE.match(title) else _TAG if _TAG_PATH.search(url) else _NONE
    sign = sign or (_ARCHIVE if _ARCHIVE_PATH.search(url) else _NONE)
    if not (is_declared or sign or _may_list(runs)):
        return False
    if not (is_declared or _only_leads_on(_lines(url, layout, numbers, links), sign)):
        return False
    cited = [run for run in runs if CITATION.search(run.text, 0, _PARAGRAPH)]
    return bool(runs) and (len(cited) < _FEWEST or 5 * _size(cited) <= _size(runs))


def _lines(url: str, layout: Layout, numbers: list[int], links: Resolver) -> list[_Line]:
    wanted = set(numbers).union(n - back for n in numbers for back in range(1, _CARD + 1))
    anchors = [anchor for anchor in layout.anchors if anchor.run in wanted]
    targets = onward(url, layout, links, anchors)
    opening = {a.run for a in anchors if a.text[:20] in layout.runs[a.run].text[:45]}
    for n in numbers:  # one link may be around a kicker, a headline and a summary
        if n not in targets and layout.runs[n].linked:
            before = range(n - 1, n - 1 - _CARD, -1)
            targets[n] = next((targets[m] for m in before if m in targets), "")
    return [_Line(layout.runs[n], targets.get(n, ""), n in opening) for n in numbers]


def _with_headlines(runs: list[TextRun], parts: list[int]) -> list[int]:
    """The numbers of the main text's runs. A teaser's linked heading is often taken for a menu."""
    return [
        number
        for number, (run, part) in enumerate(zip(runs, parts, strict=True))
        if (part == CONTENT and run.text)
        or (run.linked and _is_headline(run) and CONTENT in parts[number : number + 3])
    ]


def _is_headline(run: TextRun) -> bool:
    return run.tag in HEADINGS and 2 * run.linked >= len(run.text) >= _MARK


def _declares_archive(layout: Layout) -> bool:
    body = next(layout.regions[-1].element.iterchildren("body"), None) if layout.regions else None
    names = set(body.get("class", "").split()) if body is not None else set()
    return any(names >= classes for classes in _ARCHIVE_CLASSES)


def _may_list(runs: list[TextRun]) -> bool:
    """A quick test, which spares most articles the rest."""
    signs = [r for r in runs if (r.linked and _is_headline(r)) or r.text.endswith(CUT_SHORT)]
    return len(signs) >= _FEWEST or not any(map(_said, runs))


def onward(url: str, layout: Layout, links: Resolver, anchors: list[Anchor]) -> dict[int, str]:
    """By run: the other page of the site that its first link leads to, if any."""
    site, found = site_of(url), dict[int, str]()
    for anchor in anchors:
        if anchor.text and anchor.run not in found:
            target = links.page(anchor.href) or url
            is_page = target != url and site_of(target) == site and not _FILE.search(target)
            is_reference = "#" in anchor.href and layout.runs[anchor.run].tag in HEADINGS
            found[anchor.run] = target if is_page and not is_reference else ""
    return found


def _only_leads_on(lines: list[_Line], sign: int) -> bool:
    """Whether it is entries, with no more beside them than a heading or an introduction."""
    is_archive = sign >= _ARCHIVE
    entries, own, at, stretches = list[list[TextRun]](), list[TextRun](), 0, [0]
    while at < len(lines):
        if entry := _entry(lines, at, is_archive):
            entries.append(entry)
            stretches += [0] * any(map(_said, entry))
        else:
            own.append(lines[at].run)
            stretches[-1] += _said(lines[at].run)
        at += len(entry) or 1
    teasers = [entry for entry in entries if any(map(_said, entry))]
    if sign < _TAG and _are_sections(teasers):
        return False
    for entry in teasers if len(teasers) < _FEWEST else ():  # it may be a text under a link
        if not (is_archive and _is_headline(entry[0])):
            entries.remove(entry)
            own += entry
    listed, said = sum(map(_size, entries)), sum(map(_said, own))
    if is_archive:
        share = 2 if sign == _TITLE else 0.5 if sign == _TAG and len(entries) >= _FEWEST else 0.2
        most = min(int(share * listed), _INTRODUCTION if sign >= _TAG else _PARAGRAPH)
        return said <= most and _size(own) < 2 * listed + _LONG_LINE
    most = listed // 5 if len(teasers) >= _FEWEST and max(stretches) <= _PARAGRAPH else 0
    return said <= most and 2 * _size(own) < listed


def _entry(lines: list[_Line], at: int, is_archive: bool) -> list[TextRun]:
    """The link to another page that starts here, with its teaser if it has one."""
    run, target, opens_with_link = first = lines[at]
    if not first.is_link:
        is_teaser = run.text.endswith(CUT_SHORT) or (is_archive and opens_with_link)
        return [run] if target and is_teaser and len(run.text) < _TEASER else []

    def belongs(line: _Line) -> bool:
        if _is_headline(run):
            return not (line.run.tag in HEADINGS and line.run.tag <= run.tag)
        return not line.is_link and line.run.tag not in HEADINGS

    below = (lines[number] for number in range(at + 1, len(lines)))
    teaser = [line.run for line in islice(takewhile(belongs, below), _LONG_LINE)]
    is_cut_short = any(line.text.endswith(CUT_SHORT) for line in teaser)
    is_teaser = (is_archive or is_cut_short or _is_headline(run)) and _size(teaser) <= _TEASER
    return [run, *teaser] if is_teaser else [run]


def _are_sections(teasers: list[list[TextRun]]) -> bool:
    """Whole texts under links: long ones, or posts, terms and releases, which have no headlines."""
    whole = [each for each in teasers if not any(r.text.endswith(CUT_SHORT) for r in each)]
    stories = {each[0].text for each in whole if _size(each[1:]) <= _SUMMARY}
    count = sum(bool(HEADLINE.search(text, 0, _LONG_LINE)) for text in stories)
    return 2 * (len(whole) - count) > len(teasers) >= _FEWEST


def _said(run: TextRun) -> int:
    """The characters outside its links, if they make a sentence or are code."""
    size = len(run.text) - run.linked
    if run.tag in HEADINGS or (2 * size < len(run.text) and size < _LONG_LINE):
        return 0
    if run.text[-1] in "。！？":
        return 3 * size  # as many letters say as much
    if size >= _LONG_LINE or run.tag == "pre":
        return size
    is_sentence = len(run.text[:_SENTENCE].encode()) >= _SENTENCE and _STOP.search(run.text)
    return size if is_sentence else 0


def _size(runs: list[TextRun]) -> int:
    return sum(len(run.text) for run in runs)
