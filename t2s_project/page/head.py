"""What a page says about itself, and asks of crawlers, in its head and its X-Robots-Tag."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from t2s_project.page.elements import squeeze
from t2s_project.page.tree import Element

_REFRESH = re.compile(r"""\s*+[\d.]++[\s;,]++(?:url\s*+=\s*+)?+(?:"([^"]*)|'([^']*)|(.*))""", re.I)
_COMMENTS = re.compile(
    r"(?i)\b(?:comments?|comment(?:aires|i)|coment[aá]rios|kommentare?|reacties|комментари\w+)\b"
    r"|コメント|评论"
)
_JSON_START = re.compile(r"\{|(?<!CDATA)\[\s*\{")
_FEED_TYPES = ("application/rss+xml", "application/atom+xml")
_RDF_TYPES = (
    "application/rdf+xml",
    "application/ld+json",
    "application/n-triples",
    "text/turtle",
    "text/n3",
)

ROBOT_NAMES = frozenset(["robots", "t2s", "t2s-crawler", "scrapy", "*"])

_LICENSE_NAMES = frozenset("license dc.license dcterms.license dc.rights dcterms.rights".split())
_WITH_VALUE = frozenset(
    ["max-snippet", "max-image-preview", "max-video-preview", "unavailable_after"]
)
_NAMED = re.compile(r"\s*([\w*-]+)\s*:(.*)")


class Head:
    """The statements of a page's noted elements. References are left unresolved."""

    def __init__(self, noted: Iterable[Element]) -> None:
        self.title = ""
        self.base: str | None = None
        self.meta: dict[str, str] = {}  # by lower-case name; the first one wins
        self.robots: set[str] = set()
        self.canonical: str | None = None
        self.license = self.license_link = ""  # in a meta tag, and in a link
        self.onward: list[str] = []  # more of this page: the next part, its frames, its PDF
        self.beside: list[str] = []  # translations and embedded pages
        self.listings: list[str] = []
        self.rdf_links: list[str] = []
        self.json_ld: list[str] = []
        self.has_scripts = False
        for element in noted:
            match element.tag:
                case "meta":
                    self._meta(element)
                case "link":
                    self._link(element)
                case "script":
                    kind = element.get("type", "").lower()
                    if "ld+json" in kind:
                        self.json_ld.append(element.text or "")
                    self.has_scripts |= not kind or "script" in kind or kind == "module"
                case "title":
                    self.title = self.title or squeeze(element.text or "")
                case "base" if self.base is None:
                    self.base = element.get("href")
                case "frame":
                    self.onward.append(element.get("src", ""))
                case "iframe" | "embed" | "object":
                    source = element.get("src") or element.get("data") or ""
                    (self.onward if ".pdf" in source.lower() else self.beside).append(source)
        self.onward += filter(None, [self.meta.get("citation_pdf_url")])

    def _meta(self, element: Element) -> None:
        get = element.get
        name = get("name") or get("property") or get("http-equiv") or get("itemprop")
        if name and (content := get("content")):
            name = name.strip().lower()
            self.meta.setdefault(name, content)
            if name in ROBOT_NAMES:
                self.robots |= directives(content)
            elif name in _LICENSE_NAMES and not get("itemprop"):  # which may be a picture's
                is_license = name.endswith("license") or content.startswith("http")
                self.license = self.license or (content if is_license else "")

    def _link(self, element: Element) -> None:
        relations, href = element.get("rel", "").lower().split(), element.get("href")
        if href and "license" in relations:
            self.license_link = self.license_link or href
        if not href or "stylesheet" in relations or "nofollow" in relations:
            return
        kind = element.get("type", "").partition(";")[0].strip().lower()
        if "canonical" in relations:
            self.canonical = self.canonical or href
        elif "sitemap" in relations or ("alternate" in relations and kind in _FEED_TYPES):
            if not _COMMENTS.search(element.get("title", "")):
                self.listings.append(href)
        elif kind in _RDF_TYPES or (not kind and "meta" in relations):
            self.rdf_links.append(href)
        elif "next" in relations or kind == "application/pdf":
            self.onward.append(href)
        elif {"prev", "previous"}.intersection(relations) or element.get("hreflang"):
            self.beside.append(href)


def refresh_target(content: str) -> str:
    """Where a Refresh header or meta tag leads; "" if it only reloads the page.

    >>> refresh_target("0; URL='/new home'"), refresh_target("30")
    ('/new home', '')
    """
    match = _REFRESH.match(content)
    return (match[1] or match[2] or match[3] or "") if match else ""


def script_values(script: str) -> Iterator[Any]:
    """The JSON in a script. Pages put line breaks into its strings, and comment marks round it.

    Raises ValueError or RecursionError.

    >>> list(script_values('//<![CDATA[ {"a": 1}; [{}] //]]>'))
    [{'a': 1}, [{}]]
    """
    decoder, end = json.JSONDecoder(strict=False), 0
    while start := _JSON_START.search(script, end):
        value, end = decoder.raw_decode(script, start.start())
        yield value


def json_ld_with(word: str, scripts: Iterable[str]) -> Iterator[Any]:
    """The JSON of the scripts that hold a word, as far as it is well formed."""
    for script in scripts:
        if word in script:
            with suppress(ValueError, RecursionError):
                yield from script_values(script)


def directives(value: str) -> set[str]:
    """Which of noindex, nofollow and noai apply to us. A robot's name holds to its line's end.

    >>> sorted(directives("max-image-preview: none, NoFollow, otherbot: noarchive, noindex"))
    ['nofollow']
    >>> directives("max-image-preview:none noai")
    {'noai'}
    """
    words: set[str] = set()
    for line in value[:2000].lower().splitlines():
        ours = True
        for part in line.split(","):
            if named := _NAMED.match(part):
                if named[1] in _WITH_VALUE:
                    part = named[2].lstrip().partition(" ")[2]
                else:
                    ours, part = named[1] in ROBOT_NAMES, named[2]
            if ours:
                words.update(part.replace(";", " ").split())
    if "none" in words:
        words |= {"noindex", "nofollow"}
    return words & {"noindex", "nofollow", "noai"}
