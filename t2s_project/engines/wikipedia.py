"""Wikipedia, or any MediaWiki: the articles that match, and the best of their outside links."""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote

from t2s_project.engines.base import Engine, SearchRequest, Session
from t2s_project.engines.protocol import Call, Reply
from t2s_project.engines.replies import EngineFailure, EngineHit, in_country, read_json, retry_after
from t2s_project.page.urls import canonical_url, host_of, site_of

CITING_ARTICLES = 10
LINKS_PER_ARTICLE = 2
LEAST_WAIT = 5.0

# Citation templates link to these from every article, whatever its subject.
_ARCHIVES_AND_CATALOGUES = re.compile(
    r"(^|\.)(archive\.(org|today|is|ph)|archive-it\.org|webcitation\.org|ghostarchive\.org"
    r"|doi\.org|handle\.net|worldcat\.org|oclc\.org|viaf\.org|isni\.org|orcid\.org|d-nb\.info"
    r"|(id|lccn)\.loc\.gov|(catalogue|data)\.bnf\.fr|idref\.fr|id\.ndl\.go\.jp|aleph\.nkp\.cz"
    r"|nli\.org\.il|datos\.bne\.es|issn\.org|jstor\.org|semanticscholar\.org|openlibrary\.org"
    r"|adsabs\.harvard\.edu|pubmed\.ncbi\.nlm\.nih\.gov|(google|amazon)(\.com?)?(\.[a-z]{2})?"
    r"|wiki(pedia|media|data|source|quote|books)\.org|wiktionary\.org|toolforge\.org|wmflabs\.org"
    r"|creativecommons\.org|(facebook|instagram|linkedin|twitter|x|youtube)\.com|youtu\.be)$"
)
_NOT_A_PAGE = re.compile(r"\.(jpe?g|png|gif|svg|mp[34]|ogg|zip|gz|xlsx?|pptx?)$", re.IGNORECASE)


class Wikipedia(Engine):
    """The Action API, within Wikimedia's limits: 10 calls a minute, or 200 with a contact."""

    name = "wikipedia"
    summary = "articles and their outside links; URL is any MediaWiki's api.php"
    base = "https://en.wikipedia.org"
    path = "/w/api.php"
    calls = 20
    tried = "real server"

    def __init__(self, url: str | None = None, key: str = "", contact: str | None = None) -> None:
        super().__init__(url, key, contact)
        self.interval = 0.3 if contact else 6.0
        self._wikimedia = not self.named_host or self.named_host.endswith(".wikipedia.org")
        if not self._wikimedia:
            self.minus = None  # MediaWiki's own search on SQLite requires the word instead

    def endpoint(self, language: str = "") -> str:
        if self.named_host:
            return super().endpoint()
        return f"https://{'no' if language == 'nb' else language}.wikipedia.org{self.path}"

    def pause_after(self, seconds: float) -> float:
        return max(self.interval, LEAST_WAIT) if seconds > 1 and self._wikimedia else self.interval

    def check(self, reply: Reply) -> None:
        code = reply.headers.get("mediawiki-api-error")
        if reply.status == 429 or code in ("maxlag", "ratelimited"):
            hint = "" if self.contact else "; --contact raises the limit"
            detail = "its database is lagging" if code == "maxlag" else f"too many requests{hint}"
            raise EngineFailure("rate-limited", detail, max(retry_after(reply) or 0, LEAST_WAIT))
        super().check(reply)

    async def search(self, ask: SearchRequest, session: Session) -> None:
        offset: int | None = 0
        while offset is not None:
            articles, following = _answer(await session.get(self._search_call(ask, offset)))
            articles.sort(key=lambda page: page.get("index", 0))
            more = session.add([EngineHit(page["fullurl"], page["title"]) for page in articles])
            if offset == 0 and articles:
                cut_short = "elcontinue" in following or "eloffset" in following
                await self._add_links(ask, session, articles[:CITING_ARTICLES], cut_short)
            if ask.country:
                return  # only outside links can lie in a country, and later pages bring none
            # While a reply's links are cut short, it does not say whether more articles follow.
            full = len(articles) >= _page_size(ask)
            offset = offset + len(articles) if more and full and following else None

    async def _add_links(
        self, ask: SearchRequest, session: Session, articles: list[Any], cut_short: bool
    ) -> None:
        session.add(_outside_links(articles, ask))
        ids = "|".join(str(page["pageid"]) for page in articles[:3] if not page.get("extlinks"))
        if cut_short and ids:
            # A reply holds 500 links, in the order of page ids, so the best hits may have none.
            fields = {"pageids": ids, "prop": "extlinks", "ellimit": "max"}
            pages, _ = _answer(await session.get(self.api_query(ask.language, fields)))
            found = {page["pageid"]: page for page in pages}
            session.add(_outside_links([p | found.get(p["pageid"], {}) for p in articles], ask))

    def _search_call(self, ask: SearchRequest, offset: int) -> Call:
        fields = {
            "generator": "search",
            "gsrsearch": self.text(ask),
            "gsrwhat": "text",
            "gsrlimit": _page_size(ask),
            "gsroffset": offset or None,
            "prop": "info" if offset else "info|extlinks",
            "inprop": "url",
            "ellimit": None if offset else "max",
        }
        return self.api_query(ask.language, fields)

    def api_query(self, language: str, fields: Mapping[str, object]) -> Call:
        common = {"action": "query", "format": "json", "formatversion": 2, "maxlag": 5}
        return self.get({**common, **fields}, language=language)


def _page_size(ask: SearchRequest) -> int:
    return min(max(ask.count, CITING_ARTICLES), 500)


def _answer(reply: Reply) -> tuple[list[Any], Any]:
    """Its pages, and how it goes on."""
    data = read_json(reply)
    if "error" in data:
        lagging = data["error"]["code"] in ("maxlag", "ratelimited")
        raise EngineFailure("rate-limited" if lagging else "error", str(data["error"]["info"]))
    if "query" not in data and "batchcomplete" not in data:
        raise EngineFailure("error", "the reply is not from a MediaWiki's api.php")
    return list(data["query"]["pages"]) if "query" in data else [], data.get("continue", {})


def _outside_links(articles: list[Any], ask: SearchRequest) -> list[EngineHit]:
    """A few links of each article, one for each site, ranked some way behind the article."""
    stems = [word[:5].lower() for part in ask.query.parts for word in part.split() if len(word) > 2]
    hits: list[EngineHit] = []
    sites: set[str] = set()
    for position, article in enumerate(articles):
        links = (canonical_url(e["url"], article["fullurl"]) for e in article.get("extlinks", ()))
        urls = in_country((url for url in links if url and _worth_a_visit(url)), ask.country)
        urls.sort(key=lambda url: -sum(stem in unquote(url).lower() for stem in stems))
        taken = 0
        for url in urls:
            if site_of(url) not in sites and (ask.country or taken < LINKS_PER_ARTICLE):
                sites.add(site_of(url))
                taken += 1
                hits.append(EngineHit(url, rank=2 * position + 3 * taken))
    return hits


def _worth_a_visit(url: str) -> bool:
    return not _ARCHIVES_AND_CATALOGUES.search(host_of(url)) and not _NOT_A_PAGE.search(url)
