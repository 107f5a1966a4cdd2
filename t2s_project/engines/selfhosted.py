"""Search servers that the user runs. Their pace is the crawl's own --delay."""

import asyncio
import re
from urllib.parse import quote, urljoin, urlsplit

from lxml import etree

from t2s_project.engines.base import Engine, SearchRequest, Session
from t2s_project.engines.protocol import Call, Reply
from t2s_project.engines.replies import (
    EngineFailure,
    EngineHit,
    SearchFailure,
    check_challenge,
    feed_hits,
    json_hits,
    read_json,
    read_xml,
)

_PARAMETER = re.compile(r"\{([\w:]+)(\??)\}")
_FEED_TYPES = ("application/rss+xml", "application/atom+xml", "application/xml", "text/xml")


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
        return self.get(ask.language, fields)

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
        return self.get(ask.language, fields)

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
        self.url = re.sub(r"(?i)%7B([\w:]+)(\?|%3F)?%7D", _unescaped, self.url)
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


def _unescaped(parameter: re.Match[str]) -> str:
    return f"{{{parameter[1]}{'?' if parameter[2] else ''}}}"
