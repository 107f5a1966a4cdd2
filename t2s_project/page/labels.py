"""How a site labels its page: with breadcrumbs, with tags, and with its own name."""

import re
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from t2s_project.page.document import SiteLabels
from t2s_project.page.elements import squeeze
from t2s_project.page.head import Head, json_ld_with
from t2s_project.page.layout import Layout
from t2s_project.page.links import Resolver
from t2s_project.page.urls import is_front_page

_MOST = 8  # more crumbs are a menu, and more tags a cloud or those of several articles
_LONGEST = 60  # characters; a longer one is a headline
_TRAIL_RUNS = 2 * _MOST + 2  # with its arrows and a heading
_TRAIL_TAGS = frozenset(["nav", "ol", "ul", "div", "p", "section"])
_SEPARATOR = re.compile(r" (?:[-|–—·•»]|::) ")
_OPENING_LINES = 3
_TAG_RELATIONS = frozenset(["tag", "category"])

Crumb = tuple[str, str]  # a name, and where it links to


def site_labels(url: str, markup: str, layout: Layout, head: Head, links: Resolver) -> SiteLabels:
    """A trail's first step is the site, if it leads to the front page; its last may be the page."""
    site, sections = head.meta.get("og:site_name", ""), [head.meta.get("article:section", "")]
    if "readcrumb" in markup or "readCrumb" in markup:
        for name, href in (declared_crumbs(head) or _shown_crumbs(layout))[:_TRAIL_RUNS]:
            if name.strip().lower() == "home" or not (target := links.page(href)):
                continue
            if is_front_page(target):
                site = site or name
            elif target != url:
                sections.append(name)
    tags = [
        anchor.text
        for anchor in layout.anchors
        if (rel := anchor.element.get("rel")) and not _TAG_RELATIONS.isdisjoint(rel.split())
    ]
    if "article:tag" in head.meta:
        tags += (e.get("content", "") for e in layout.noted if e.get("property") == "article:tag")
    return SiteLabels(_names(sections), _names(tags), "".join(_names([site])))


def with_title(labels: SiteLabels, url: str, title: str, text: str) -> SiteLabels:
    """The parts of a title after the page's own headline are its site's name, if they look it.

    Without such a headline, only the name that the site declares is. A front page is its site.

    >>> with_title(SiteLabels(), "http://a.org/agm", "Our AGM | Bird Club", "Our AGM\\nAt 8").site
    'Bird Club'
    """
    if len(parts := _SEPARATOR.split(title)) < 2 or is_front_page(url):
        return labels
    longest = len(title) + _LONGEST
    opening = text[: _OPENING_LINES * longest].casefold().split("\n")[:_OPENING_LINES]
    lines = [line for line in opening if len(line) < longest]
    others = [part for part in parts if part != labels.site]
    shown = [n for n, part in enumerate(others) if _has_words(lines, part.casefold())]
    last = max(shown, default=len(others))
    own = [part for n, part in enumerate(others) if n <= last or not _may_be_name(part)]
    site = " | ".join(part for part in parts if part not in own)
    return replace(labels, site=site, is_in_title=True) if own and site else labels


def _has_words(lines: Iterable[str], words: str) -> bool:
    splits = (line.partition(words) for line in lines if words)
    return any(
        found and not (before[-1:].isalnum() or after[:1].isalnum())
        for before, found, after in splits
    )


def _may_be_name(part: str) -> bool:
    """
    >>> [_may_be_name(part) for part in ("Friends of Owls", "owls.org", "Owls in winter")]
    [True, True, False]
    """
    return not ((last := part.rpartition(" ")[2]).isalpha() and last.islower())


def declared_crumbs(head: Head) -> list[Crumb]:
    """The steps of the first schema.org BreadcrumbList, by position."""
    waiting = list(json_ld_with("BreadcrumbList", head.json_ld))
    for value in waiting:
        if isinstance(value, list):
            waiting += value
        elif isinstance(value, dict) and "BreadcrumbList" not in str(value.get("@type")):
            waiting += value.values()
        elif isinstance(value, dict) and isinstance(steps := value.get("itemListElement"), list):
            return list(_steps(step for step in steps if isinstance(step, dict)))
    return []


def _steps(steps: Iterable[dict[str, object]]) -> Iterator[Crumb]:
    for step in sorted(steps, key=lambda step: str(step.get("position")).zfill(4)):
        item = found if isinstance(found := step.get("item"), dict) else {"url": found}
        name = step.get("name") or item.get("name")
        if isinstance(href := item.get("@id") or item.get("url"), str):
            yield name if isinstance(name, str) else "", href


def _shown_crumbs(layout: Layout) -> list[Crumb]:
    """The links of the first small block that is named so. Inner blocks come before outer ones."""
    for region in layout.regions:
        if region.tag in _TRAIL_TAGS and "breadcrumb" in "".join(region.element.values()).lower():
            inside = [a for a in layout.anchors if region.start <= a.run < region.end]
            is_small = region.end - region.start <= _TRAIL_RUNS and len(inside) <= _TRAIL_RUNS
            return [(anchor.text, anchor.href) for anchor in inside if is_small]
    return []


def _names(texts: Iterable[str]) -> tuple[str, ...]:
    names = dict.fromkeys(squeeze(text) for text in texts if 0 < len(text) <= _LONGEST)
    return tuple(filter(str.isprintable, filter(None, names))) if len(names) <= _MOST else ()
