"""The user's own engines: servers that they run, and those described in T2S_CUSTOM_ENGINES.

The pace of such a server is the crawl's own --delay.
"""

import asyncio
import re
from typing import Annotated, Literal
from urllib.parse import quote, urljoin, urlsplit

import jmespath
import msgspec
from cssselect import SelectorError
from lxml import etree
from parsel import Selector, SelectorList

from t2s_project.engines.base import Engine, SearchRequest, Session
from t2s_project.engines.protocol import Call, Reply
from t2s_project.engines.replies import (
    EngineFailure,
    EngineHit,
    SearchFailure,
    check_challenge,
    feed_hits,
    json_hits,
    read_html,
    read_json,
    read_xml,
)
from t2s_project.errors import InputError
from t2s_project.page.urls import canonical_url

_PARAMETER = re.compile(r"\{([\w:]+)(\??)\}")
_ESCAPED = re.compile(r"(?i)%7B([\w:]+)(\?|%3F)?%7D")  # the same, as a browser's address bar has it
_FEED_TYPES = ("application/rss+xml", "application/atom+xml", "application/xml", "text/xml")

_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_PLACEHOLDERS = ("query", "page", "offset", "count", "language", "country", "key")


class SearXNG(Engine):
    """A metasearch server. Only some of the engines behind it know -word, so that is left out."""

    name = "searxng"
    summary = "a SearXNG server; URL is its base"
    path = "/search"
    interval = 0.0
    minus = None
    regional = "code"
    tried = "saved replies"

    def request(self, ask: SearchRequest, page: int) -> Call:
        country = ask.country
        locale = f"{country.language}-{country.iso}" if country else ask.language
        fields = {"q": self.text(ask), "format": "json", "pageno": page + 1, "language": locale}
        return self.get(fields)

    def check(self, reply: Reply) -> None:
        if reply.status == 403:
            check_challenge(reply)
            detail = "HTTP 403: the server must list json under search.formats in its settings.yml"
            raise EngineFailure("blocked", detail)
        super().check(reply)

    def read(self, reply: Reply, ask: SearchRequest) -> list[EngineHit]:
        data = read_json(reply)
        hits = json_hits(data, "results")
        if not hits and (failed := data.get("unresponsive_engines")):
            reasons = ", ".join(f"{entry[0]} ({entry[1]})" for entry in failed)
            raise SearchFailure("error", f"its own engines failed: {reasons}")
        return hits


class YaCy(Engine):
    """A peer of the YaCy network."""

    name = "yacy"
    summary = "a YaCy peer; URL is its base"
    path = "/yacysearch.json"
    interval = 0.0

    def request(self, ask: SearchRequest, page: int) -> Call:
        fields = {
            "query": self.text(ask),
            "startRecord": 10 * page,
            "maximumRecords": 10,  # the most that a peer gives to a client that has not logged in
            "contentdom": "text",
            "resource": None if "resource=" in self.url else "global",
            "lr": f"lang_{ask.language}",
        }
        return self.get(fields)

    def read(self, reply: Reply, ask: SearchRequest) -> list[EngineHit]:
        data = read_json(reply)
        if error := data.get("error"):
            raise EngineFailure("error", str(error))
        return json_hits(data, "channels[0].items || `[]`", link="link")


class OpenSearch(Engine):
    """Any engine with RSS or Atom results. The standard gives queries no syntax."""

    name = "opensearch"
    summary = "RSS or Atom results; URL is a description document or a {searchTerms} template"
    interval = 0.0
    phrases = False
    minus = None
    tried = "real server"

    def __init__(self, url: str | None = None, key: str = "", contact: str | None = None) -> None:
        super().__init__(url, key, contact)
        self.url = _ESCAPED.sub(lambda found: f"{{{found[1]}{'?' if found[2] else ''}}}", self.url)
        self._template = self.url if "{searchTerms" in self.url else None
        # Xapian Omega counts from 0, and publishes no description that would say so.
        self._first_index = 0 if "TOPDOC={startIndex" in self.url else 1
        self._first_page = 1
        self._describing = asyncio.Lock()

    async def search(self, ask: SearchRequest, session: Session) -> None:
        async with self._describing:
            template = self._template or self._describe(await session.get(self.call(self.url)))
        seen = 0
        for page in range(self.pages if re.search(r"\{start(Index|Page)", template) else 1):
            url = self._fill(template, ask, seen, page)
            hits = feed_hits(await session.get(self.call(url)))
            seen += len(hits)
            if not session.add([EngineHit(urljoin(url, hit.url), hit.title) for hit in hits]):
                return

    def _describe(self, reply: Reply) -> str:
        """Take the feed template from a description document."""
        root = read_xml(reply)
        if etree.QName(root).localname != "OpenSearchDescription":
            detail = "the URL is neither a description document nor a template with {searchTerms}"
            raise EngineFailure("error", detail)
        for offer in root.iterfind("{*}Url"):
            template = urljoin(self.url, offer.get("template", ""))
            feed = offer.get("type", "").partition(";")[0] in _FEED_TYPES
            if feed and "{searchTerms" in template and "results" in offer.get("rel", "results"):
                if urlsplit(template).netloc != urlsplit(self.url).netloc:
                    self._headers = {}  # the user's password is for the host that they named
                self._first_index = int(offer.get("indexOffset", "1"))
                self._first_page = int(offer.get("pageOffset", "1"))
                self._template = template
                return template
        raise EngineFailure("error", "the description offers no RSS or Atom results")

    def _fill(self, template: str, ask: SearchRequest, seen: int, page: int) -> str:
        values = {
            "searchTerms": self.text(ask),
            "count": min(max(ask.count, 10), 100),
            "startIndex": self._first_index + seen,
            "startPage": self._first_page + page,
            "language": ask.language,
            "inputEncoding": "UTF-8",
            "outputEncoding": "UTF-8",
        }

        def value(parameter: re.Match[str]) -> str:
            if parameter[1] not in values and not parameter[2]:
                raise EngineFailure("error", f"the template needs {parameter[0]}, which is unknown")
            return quote(str(values.get(parameter[1], "")), safe="")

        return _PARAMETER.sub(value, template)


class EngineDescription(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One entry of the setting; docs/engines.md explains the fields."""

    url: str
    results: str
    format: Literal["json", "css", "xpath"] = "json"
    link: str | None = None
    title: str | None = None
    empty: str | None = None
    key: str | None = None
    headers: dict[str, str] = {}
    interval: Annotated[float, msgspec.Meta(ge=0, le=3600)] = 1.0
    page_size: Annotated[int, msgspec.Meta(ge=1, le=1000)] = 10
    first_page: int = 1
    phrases: bool = False
    exclusions: bool = False

    def select(self, within: Selector, path: str) -> SelectorList[Selector]:
        return within.css(path) if self.format == "css" else within.xpath(path)


def read_description(name: str, entry: object) -> EngineDescription:
    """Check an entry, so that a mistake shows before any request is made."""
    try:
        described = msgspec.convert(entry, EngineDescription)
        _check_template(described)
        paths = (described.results, described.link, described.title, described.empty)
        for path in filter(None, paths):
            if described.format == "json":
                jmespath.compile(_jmespath(path))
            else:
                described.select(Selector("<p></p>", type="html"), path)
    except (ValueError, SelectorError) as error:
        raise InputError(f"T2S_CUSTOM_ENGINES: {name}: {error}") from None
    return described


class CustomEngine(Engine):
    """A URL template, and JMESPath expressions or CSS or XPath selectors for the reply."""

    summary = "described in T2S_CUSTOM_ENGINES"
    tried = "not tried"

    def __init__(self, name: str, described: EngineDescription, url: str | None, key: str) -> None:
        template = described.url
        if url:
            template = url.rstrip("/") + re.sub(r"^\w+://[^/?]*", "", template)
        super().__init__(template, key)
        self.name, self._described = name, described
        self.key_variable, self.needs_key = described.key, described.key is not None
        self.interval = described.interval
        self.api = described.format == "json"  # a page of results is subject to robots.txt
        self.phrases, self.minus = described.phrases, "-" if described.exclusions else None
        self.regional = "code" if "{country}" in template else "words"
        if "{page}" not in template and "{offset}" not in template:
            self.pages = 1

    def request(self, ask: SearchRequest, page: int) -> Call:
        values = {
            "query": self.text(ask),
            "page": self._described.first_page + page,
            "offset": self._described.page_size * page,
            "count": self._described.page_size,
            "language": ask.language,
            "country": ask.country.iso.lower() if ask.country else "",
            "key": self.key,
        }
        url = _PLACEHOLDER.sub(lambda field: quote(str(values[field[1]]), safe=""), self.url)
        headers = self._described.headers.items()
        return self.call(url, {name: text.replace("{key}", self.key) for name, text in headers})

    def read(self, reply: Reply, ask: SearchRequest) -> list[EngineHit]:
        hits = self._from_json(reply) if self.api else self._from_html(reply)
        page = self.url.partition("?")[0]
        return [EngineHit(urljoin(page, hit.url.strip()), hit.title) for hit in hits]

    def _from_json(self, reply: Reply) -> list[EngineHit]:
        described, data = self._described, read_json(reply)
        if described.empty and jmespath.search(_jmespath(described.empty), data):
            return []
        paths = (described.results, described.link or "url", described.title or "title")
        items, link, title = map(_jmespath, paths)
        return json_hits(data, items, link, title)

    def _from_html(self, reply: Reply) -> list[EngineHit]:
        described, page = self._described, read_html(reply)
        select = described.select
        hits = []
        for item in select(page, described.results):
            links = select(item, described.link) if described.link else [item]
            if links and not isinstance(links[0].root, str):
                links = links[0].xpath("descendant-or-self::*[@href]")
            for link in links[:1]:
                titles = select(item, described.title) if described.title else [link]
                url = link.root if isinstance(link.root, str) else link.attrib["href"]
                hits.append(EngineHit(url, " ".join(map(_text, titles[:1]))))
        if not hits and not (described.empty and select(page, described.empty)):
            check_challenge(reply)
            raise EngineFailure("error", "the page matches neither `results` nor `empty`")
        return hits


def _text(found: Selector) -> str:
    return found.root if isinstance(found.root, str) else found.xpath("string()").get("")


def _jmespath(path: str) -> str:
    """JSONPath's leading "$." is a common habit, and means the same here."""
    return "@" if path == "$" else path.removeprefix("$").removeprefix(".")


def _check_template(described: EngineDescription) -> None:
    parts = urlsplit(described.url)
    used = set(_PLACEHOLDER.findall(described.url))
    if not parts.hostname or "{" in parts.netloc or canonical_url(described.url) is None:
        raise ValueError("`url` must start with http:// or https:// and a fixed host")
    if "query" not in used:
        raise ValueError("`url` must hold {query}")
    if unknown := used.difference(_PLACEHOLDERS):
        raise ValueError(f"`url` holds {{{min(unknown)}}}; it may hold {', '.join(_PLACEHOLDERS)}")
    wants_key = "key" in used or any("{key}" in text for text in described.headers.values())
    if wants_key != (described.key is not None):
        raise ValueError("{key} and `key`, the name of its environment variable, go together")
    if described.key is not None and not re.fullmatch(r"[A-Z_][A-Z0-9_]*", described.key):
        raise ValueError("`key` must name an environment variable, in capitals")
    for name, text in described.headers.items():
        if not re.fullmatch(r"[\w-]+", name, re.ASCII) or not text.isprintable():
            raise ValueError(f"the header {name!r} is malformed")
