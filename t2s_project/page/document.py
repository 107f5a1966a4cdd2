"""What parsing a response gives; or why a URL gave no page, in words and as a code."""

import re
from itertools import filterfalse
from typing import Literal, NamedTuple, Self

from msgspec import Struct

from t2s_project.page.outline import Outline

# failed     a refresh tries it again
# final      only `t2s retry` does
# objection  the scope, an exclusion, the depth or the address guard has kept it out
# acts       it would do something under a login
# method     the same, but only by the link's method, so a plain link to it undoes that
Code = Literal["failed", "final", "objection", "acts", "method"]
# listing  it only leads to other pages, as a tag page or a directory's index does
# stub     it has next to no text of its own
PageKind = Literal["article", "listing", "stub"]

_LEAST_TEXT = 40  # bytes, so that a sentence of Chinese counts as much as one of English
_LONGEST_STUB, _LONGEST_ECHO, _ECHO = 500, 140, 20  # characters
_WORD = re.compile(r"\w+")


class PageError(Exception):
    """The response cannot be read, or is past a limit. The message is the reason."""


class Challenge(PageError):
    """The site has answered with a test that is meant to keep robots out."""

    def __init__(self) -> None:
        super().__init__("refused with a challenge for browsers")


class Block(NamedTuple):
    """Text that belongs together: a paragraph, a heading, a list item or a table row."""

    text: str
    noise: bool = False  # navigation, footer or advert


class Link(NamedTuple):
    """One followable http(s) link. A document holds each URL once, in its best place."""

    url: str  # canonical
    anchor: str
    block: int  # index into Document.blocks


class Stated(Struct, frozen=True, array_like=True):
    """What a page's markup says may be done with it."""

    noai: bool = False
    tdm: str = ""  # its `tdm-reservation`
    license: str | None = None


class SiteLabels(Struct, frozen=True, array_like=True):
    """What a page's markup says of its place in its site."""

    sections: tuple[str, ...] = ()  # its breadcrumbs, without the site and the page itself
    tags: tuple[str, ...] = ()
    site: str = ""  # the site's name
    is_in_title: bool = False  # that name


class Document(Struct, frozen=True, kw_only=True):
    """A parsed page."""

    url: str
    title: str = ""
    text: str = ""  # the main content, one block per line
    language: str = ""  # ISO 639-1; empty when unclear
    date: str | None = None  # ISO 8601, as the page states it
    canonical: str | None = None
    labels: SiteLabels = SiteLabels()
    media_type: str = "text/html"
    blocks: tuple[Block, ...] = ()
    links: tuple[Link, ...] = ()
    unendorsed: frozenset[str] = frozenset()  # links that it only has as `nofollow` or `ugc`
    hreflangs: dict[str, str] = {}  # the languages that it gives for its links, by URL
    listings: tuple[str, ...] = ()  # feeds and XML sitemaps that the page points to
    rdf_links: tuple[str, ...] = ()  # RDF documents that describe the page
    is_listing: bool = False  # an XML sitemap or a feed: only its links matter
    lastmods: dict[str, float] = {}  # when a sitemap says that its pages changed, by URL
    noindex: bool = False
    stated: Stated = Stated()
    soft_error: bool = False  # an error page served with status 200
    stand_in: str = ""  # what it may be in the page's place: missing, error, login or teaser
    form: PageKind = "article"  # its kind as its markup shows it; its text may yet make it a stub
    is_housekeeping: bool = False  # a wiki's page about the wiki
    paywalled: bool = False
    outline: Outline | None = None  # of HTML, if it was read with its site's template
    needs_scripts: bool = False  # empty without JavaScript
    is_filled: bool = False  # it shows next to no text, and has that of its data or description
    description: int | None = None  # a hash of the latter, if it has been given that
    truncated: str = ""  # what cut the body, the text or the links short, if anything did

    @property
    def kind(self) -> PageKind:
        return page_kind(self.title, self.text, self.form)


def page_kind(title: str, text: str, form: PageKind) -> PageKind:
    return "stub" if form == "article" and is_stub(title, text) else form


def is_stub(title: str, text: str) -> bool:
    """A line that does little but repeat the title says nothing.

    >>> is_stub("Owl rankings | Bird Club", "Owl rankings from the Bird Club\\nNone as yet")
    True
    """
    if len(text) > _LONGEST_STUB:
        return False
    titled = set(_WORD.findall(title.casefold()))

    def is_echo(line: str) -> bool:
        if len(line) > _LONGEST_ECHO:  # a note or a quotation may be its own title
            return False
        new = sum(len(word) for word in _WORD.findall(line.casefold()) if word not in titled)
        return line in title or (len(line) <= len(title) + _ECHO and 4 * new <= len(line))

    said = "".join(filterfalse(is_echo, text.split("\n")))
    return len(said.encode(errors="replace")) < _LEAST_TEXT


class Reason(str):
    """Any other message has the code "failed". msgspec encodes only its `str`."""

    code: Code

    def __new__(cls, text: str, code: Code = "failed") -> Self:
        reason = super().__new__(cls, text)
        reason.code = code
        return reason


def code_of(reason: str) -> Code:
    return reason.code if isinstance(reason, Reason) else "failed"
