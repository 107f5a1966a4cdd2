"""A page's links: its references, resolved."""

import re
from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import quote

from lxml import etree

from t2s_project.page.document import Link
from t2s_project.page.language import language_of
from t2s_project.page.limits import MAX_ANCHOR_LENGTH, MAX_LINKS
from t2s_project.page.tree import Element
from t2s_project.page.urls import canonical_url, origin_of, site_of

# Not "js", "com" or "sh": as often as not they end the name of a page.
_UNREAD_SUFFIXES = frozenset(
    """7z aac apk avi avif bmp bz2 css deb dmg doc eot eps epub exe flac flv gif gz heic ico
    ics iso jar jpeg jpg m4a m4v mkv mobi mov mp3 mp4 mpeg mpg msi odp ods odt oga ogg ogv opus
    otf png ppt pptx psd rar rpm rtf svg swf tar tgz tif tiff torrent ttf wav webm webp whl wma
    wmv woff woff2 xls xlsx xz zip zst""".split()
)
_ABSOLUTE_PATH = re.compile(r"/(?![/\\\s])")
_RELATIVE_PATH = re.compile(r"[\w.][^:]*")
_LONGEST_CACHED = 300
# Sites mark these `nofollow` because requesting them does something, or shows only a form.
_ACTION = re.compile(
    r"(?:[/?&=]|wp-)(?:(?:log|sign)[-_]?(?:in|out|off|up)|register|edit|delete|remove|report|flag"
    r"|(?:up|down)?vote|(?:un)?(?:subscribe|watch|follow|like)|reply(?:tocom)?|share[rs]?|print"
    r"|(?:add[-_]?to[-_]?)?(?:cart|basket|wishlist)|checkout|_?(?:wp)?nonce|csrf\w*|sesskey)"
    r"(?:\.\w{2,4})?(?:$|[?&=]|/\d*(?:$|[/?]))",
    re.I,
)

_WITH_LANGUAGE = etree.XPath("/descendant::*/@hreflang/..")


class Resolver:
    """Resolves the references of one page against its base URL."""

    def __init__(self, base: str, encoding: str = "utf-8") -> None:
        self._base = base
        self._encoding = None if encoding.startswith("utf") else encoding
        on_web = base.startswith(("http://", "https://"))
        self._origin = origin_of(base) if on_web else ""
        folder = base.partition("?")[0].partition("#")[0].rpartition("/")[0] + "/"
        self._folder = folder if len(folder) > len(self._origin) else base

    def url(self, href: str) -> str | None:
        """The canonical URL, whatever it points to."""
        return canonical_url(self._encoded(_unfragmented(href)), self._base)

    def page(self, href: str) -> str | None:
        """The canonical URL, unless it names a kind of file that is never read."""
        if "#" in href:
            href = _unfragmented(href)
        if self._encoding:
            href = self._encoded(href)
        if len(href) > _LONGEST_CACHED:
            return _page_url(href, self._base)
        # Keyed by as little of the base as matters, so that a site's pages share the entries.
        if href.startswith(("http://", "https://")):
            return _cached_page_url(href, None)
        if self._origin and _ABSOLUTE_PATH.match(href):
            return _cached_page_url(self._origin + href, None)
        base = self._folder if _RELATIVE_PATH.fullmatch(href) else self._base
        return _cached_page_url(href, base)

    def _encoded(self, href: str) -> str:
        """Browsers send a query in the encoding of the page that it is on."""
        path, mark, query = href.partition("?")
        if self._encoding is None or query.isascii():
            return href
        try:
            return path + mark + quote(query.strip(), "%&=+/;:,@?!$*()#", self._encoding)
        except (UnicodeError, LookupError):
            return href


def _unfragmented(href: str) -> str:
    """The mark stays after a space, which would otherwise be trimmed as a trailing one."""
    before, mark, _ = href.partition("#")
    return before + mark if before and before[-1] <= " " else before


def _page_url(href: str, base: str | None) -> str | None:
    url = canonical_url(href, base)
    if url is None:
        return None
    path = url.partition("?")[0].lower()
    unread = path.rpartition(".")[2] in _UNREAD_SUFFIXES and not path.endswith(".xml.gz")
    return None if unread else url


_cached_page_url = lru_cache(maxsize=20_000)(_page_url)


class LinkList:
    """Holds each URL once, in its best place: outside the noise, with an anchor, and early."""

    def __init__(self, page_url: str, known: Iterable[Link] = ()) -> None:
        self._own = page_url
        self._links: dict[str, Link] = {}
        self._ranks: dict[str, int] = {}
        self.unendorsed: set[str] = set()
        self.truncated = ""
        for link in known:
            self.add(*link)

    def add(
        self, url: str | None, anchor: str, block: int, noise: bool = False, endorsed: bool = True
    ) -> None:
        """Offer a link. None, and the page's own URL, are ignored."""
        if url is None or url == self._own:
            return
        rank = (0 if noise else 2) + (1 if anchor else 0)
        known = self._ranks.get(url)
        if endorsed:
            self.unendorsed.discard(url)
        elif known is None:
            if site_of(url) == site_of(self._own) and _ACTION.search(url):
                return
            self.unendorsed.add(url)
        if known is None and len(self._links) >= MAX_LINKS:
            self.truncated = f"more than {MAX_LINKS:,} links"
        elif known is None or rank > known:
            self._ranks[url] = rank
            self._links[url] = Link(url, anchor[:MAX_ANCHOR_LENGTH], block)

    def links(self) -> tuple[Link, ...]:
        """In order of first appearance."""
        return tuple(self._links.values())


def hreflangs(root: Element, resolver: Resolver) -> dict[str, str]:
    """The language that each link with `hreflang` leads to, by its URL."""
    return {
        url: language
        for link in _WITH_LANGUAGE(root)[:MAX_LINKS]
        if (language := language_of(link.get("hreflang")))
        and (url := resolver.page(link.get("href", "")))
    }
