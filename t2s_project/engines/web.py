"""Public search engines: those of the web, and indexes of research papers."""

import json
from urllib.parse import parse_qs, urlencode, urlsplit

from t2s_project.engines.base import Engine, SearchRequest, Session, given
from t2s_project.engines.protocol import Call, Reply
from t2s_project.engines.query import EngineQuery
from t2s_project.engines.regions import Country
from t2s_project.engines.replies import (
    EngineFailure,
    EngineHit,
    SearchFailure,
    check_challenge,
    feed_hits,
    json_hits,
    read_html,
    read_json,
    retry_after,
)

_BRAVE_COUNTRIES = (
    "AR AT AU BE BR CA CH CL CN DE DK ES FI FR GB HK ID IN IT JP KR MX MY NL NO NZ PH PL PT RU SA "
    "SE TR TW US ZA"
)
_BRAVE_LANGUAGES = (
    "ar bg bn ca cs da de en es et eu fi fr gl gu he hi hr hu is it kn ko lt lv ml mr ms nb nl pa "
    "pl ro ru sk sl sr sv ta te th tr uk vi"
)
_BRAVE_SPELLINGS = {code: code for code in _BRAVE_LANGUAGES.split()} | {
    "ja": "jp",
    "no": "nb",
    "pt": "pt-br",
    "zh": "zh-hans",
}

_MENU = (
    "ar-es at-de au-en be-nl bg-bg br-pt ca-en ch-de cl-es cn-zh co-es cz-cs de-de dk-da ee-et "
    "es-es fi-fi fr-fr gr-el hk-tzh hr-hr hu-hu id-en ie-en il-en in-en is-is it-it jp-jp kr-kr "
    "lt-lt lv-lv mx-es my-en nl-nl no-no nz-en pe-es ph-en pk-en pl-pl pt-pt ro-ro ru-ru se-sv "
    "sg-en sk-sk th-en tr-tr tw-tzh ua-uk uk-en us-en vn-en za-en"
)
_REGION_CODES = {code[:2]: code for code in _MENU.split()} | {"sa": "xa-ar", "si": "sl-sl"}


class Mwmbl(Engine):
    """A non-profit index with one page of results and no syntax."""

    name = "mwmbl"
    summary = "a small, non-profit web index"
    base = "https://api.mwmbl.org"
    path = "/api/v1/search/"
    pages = 1
    calls = 12
    phrases = False
    minus = None
    results, title = "@", "join('', title[].value || `[]`)"
    tried = "saved replies"

    def request(self, ask: SearchRequest, page: int) -> Call:
        return self.get({"s": self.text(ask)})


class Marginalia(Engine):
    """An index of the non-commercial web. The shared key "public" is often used up."""

    name = "marginalia"
    summary = "the non-commercial web, in English"
    base = "https://api2.marginalia-search.com"
    path = "/search"
    key_variable = "MARGINALIA_API_KEY"
    interval = 2.0
    calls = 8

    def request(self, ask: SearchRequest, page: int) -> Call:
        fields = {"query": self.text(ask), "count": min(ask.count, 100), "page": page + 1}
        return self.get(fields, {"API-Key": self.key or "public"})

    def check(self, reply: Reply) -> None:
        if reply.status == 429 and not self.key:
            detail = f"the shared key is used up; put a key of your own in {self.key_variable}"
            raise EngineFailure("rate-limited", detail)
        super().check(reply)

    def is_last(self, reply: Reply, ask: SearchRequest, page: int) -> bool:
        return page + 1 >= int(read_json(reply).get("pages") or 1)


class Brave(Engine):
    """The Brave Search API."""

    name = "brave"
    summary = "the web, through Brave's paid API"
    base = "https://api.search.brave.com"
    path = "/res/v1/web/search"
    key_variable = "BRAVE_API_KEY"
    needs_key = True
    pages = 10
    calls = 20
    regional = "code"
    tried = "saved replies"

    def offers(self, country: Country) -> bool:
        return country.iso in _BRAVE_COUNTRIES.split()

    def request(self, ask: SearchRequest, page: int) -> Call:
        local = ask.country if ask.country and self.offers(ask.country) else None
        fields = {
            "q": self.text(ask),
            "count": 20,
            "offset": page,  # it counts pages, not results
            "country": local.iso if local else "ALL",
            "search_lang": _BRAVE_SPELLINGS.get(local.language if local else ask.language),
            "text_decorations": "false",
            "result_filter": "web",
        }
        headers = {"X-Subscription-Token": self.key, "Accept": "application/json"}
        return self.get(fields, headers)

    def read(self, reply: Reply, ask: SearchRequest) -> list[EngineHit]:
        data = read_json(reply)
        return [] if "query" in data and "web" not in data else json_hits(data, "web.results")

    def is_last(self, reply: Reply, ask: SearchRequest, page: int) -> bool:
        return not read_json(reply).get("query", {}).get("more_results_available")


class Mojeek(Engine):
    """Mojeek's API, which takes its key in the URL."""

    name = "mojeek"
    summary = "the web, through Mojeek's paid API"
    base = "https://api.mojeek.com"
    path = "/search"
    key_variable = "MOJEEK_API_KEY"
    needs_key = True
    calls = 20
    regional = "code"

    def request(self, ask: SearchRequest, page: int) -> Call:
        fields = {"api_key": self.key, "q": self.text(ask), "fmt": "json", "t": 10}
        boosts = {"lb": ask.language.upper(), "lbb": 100}
        if ask.country:
            boosts |= {"rb": ask.country.iso, "rbb": 10}
        return self.get({**fields, "s": 10 * page + 1, **boosts})

    def read(self, reply: Reply, ask: SearchRequest) -> list[EngineHit]:
        response = read_json(reply)["response"]
        status = response["status"]
        if status != "OK":
            raise EngineFailure("rate-limited" if "limit" in status.lower() else "error", status)
        return json_hits(response, "results || `[]`")


class Serper(Engine):
    """A reseller of Google's results."""

    name = "serper"
    summary = "Google's results, through Serper's paid API"
    base = "https://google.serper.dev"
    path = "/search"
    key_variable = "SERPER_API_KEY"
    needs_key = True
    results, link = "organic", "link"
    interval = 0.2
    calls = 20
    regional = "code"
    tried = "saved replies"

    def request(self, ask: SearchRequest, page: int) -> Call:
        country = ask.country.iso.lower() if ask.country else None
        fields = {"q": self.text(ask), "gl": country, "hl": ask.language, "page": page + 1}
        headers = {"Content-Type": "application/json", "X-API-KEY": self.key}
        return self.call(self.endpoint(), headers, json.dumps(given(fields)).encode())


class DuckDuckGo(Engine):
    """The first page only: paging is what draws a challenge."""

    name = "duckduckgo"
    summary = "the web, best effort: first page only, and it stops at a challenge"
    base = "https://html.duckduckgo.com"
    path = "/html/"
    api = False
    interval = 3.0
    pages = 1
    calls = 5
    regional = "code"
    tried = "saved replies"

    def offers(self, country: Country) -> bool:
        return country.domain in _REGION_CODES

    def request(self, ask: SearchRequest, page: int) -> Call:
        region = _REGION_CODES.get(ask.country.domain if ask.country else "", "wt-wt")
        form = urlencode({"q": self.text(ask), "b": "", "kl": region})
        headers = {
            "Content-Type": "application/x-www-form-urlencoded",
            "Accept-Language": ask.language,
        }
        return self.call(self.endpoint(), headers, form.encode())

    def check(self, reply: Reply) -> None:
        if reply.status == 303:
            raise SearchFailure("empty", "")
        super().check(reply)

    def read(self, reply: Reply, ask: SearchRequest) -> list[EngineHit]:
        page = read_html(reply)
        links = page.css("#links div.web-result a.result__a[href]")
        if not links:
            check_challenge(reply)
            if reply.status == 202:
                raise EngineFailure("blocked", "it held back its results (HTTP 202)")
            if not page.css(".no-results, .result--no-result"):
                raise EngineFailure("error", "the page has neither results nor a note of none")
        hits = [EngineHit(_target(a.attrib["href"]), a.xpath("string()").get("")) for a in links]
        return [hit for hit in hits if "duckduckgo.com/y.js" not in hit.url]


def _target(link: str) -> str:
    """Where a link leads; some pass through the engine's own redirect."""
    if link.partition("?")[0].endswith("duckduckgo.com/l/") or link.startswith("/l/?"):
        return parse_qs(urlsplit(link).query).get("uddg", [""])[0]
    return link


class OpenAlex(Engine):
    """Works in every field. Without a key it allows about 100 searches a day."""

    name = "openalex"
    summary = "scholarly works in every field"
    base = "https://api.openalex.org"
    path = "/works"
    key_variable = "OPENALEX_API_KEY"
    calls = 5
    minus = "NOT "
    # An open copy can be read; a publisher's landing page often cannot.
    link = (
        "[open_access.oa_url, primary_location.landing_page_url, doi, "
        "locations[].landing_page_url][]"
    )
    regional = "code"
    tried = "saved replies"

    def request(self, ask: SearchRequest, page: int) -> Call:
        filters = [f"authorships.countries:{ask.country.iso.lower()}"] if ask.country else []
        if ask.language != "en":
            filters.append(f"language:{ask.language}")
        fields = {
            "search": self.text(ask),
            "filter": ",".join(filters) or None,
            "per_page": _page_size(ask),
            "page": page + 1,
            "select": "title,doi,primary_location,open_access,locations",
        }
        return self.get(fields, {"Authorization": f"Bearer {self.key}"} if self.key else {})

    def check(self, reply: Reply) -> None:
        if reply.status in (429, 503) and not (self.key and reply.status == 503):
            reset, wait = reply.headers.get("x-ratelimit-reset", ""), retry_after(reply)
            is_spent = reply.status == 429 and reset.isdecimal() and wait is None
            why = "the day's budget is spent" if is_spent else f"HTTP {reply.status}"
            hint = f"; with a free key from openalex.org in {self.key_variable}, name the engine"
            detail = why if self.key else why + hint
            raise EngineFailure("rate-limited", detail, float(reset) if is_spent else wait)
        super().check(reply)

    def is_last(self, reply: Reply, ask: SearchRequest, page: int) -> bool:
        return len(read_json(reply)["results"]) < _page_size(ask)


class EuropePMC(Engine):
    """The life sciences. Its own site is not for crawlers, so hits lead to the publishers."""

    name = "europepmc"
    summary = "biomedical and life-science papers"
    base = "https://www.ebi.ac.uk"
    path = "/europepmc/webservices/rest/search"
    interval = 0.2
    calls = 12
    regional = "code"
    tried = "saved replies"

    async def search(self, ask: SearchRequest, session: Session) -> None:
        query = _boolean(ask.query, "", "NOT")
        if ask.country:
            query = f'({query}) AND AFF:"{ask.country.name}"'
        fields = {"query": query, "format": "json", "resultType": "core"}
        cursor = "*"
        while cursor:
            call = self.get({**fields, "pageSize": _page_size(ask), "cursorMark": cursor})
            reply = await session.get(call)
            more = session.add(self.read(reply, ask))
            cursor = read_json(reply).get("nextCursorMark") if more else ""

    def read(self, reply: Reply, ask: SearchRequest) -> list[EngineHit]:
        data = read_json(reply)
        if data.get("hitCount") == 0:
            return []
        if "errMsg" in data:
            raise EngineFailure("error", str(data["errMsg"]))
        copies = "fullTextUrlList.fullTextUrl[?site != 'Europe_PMC'].url"
        doi = "doi && join('', ['https://doi.org/', doi])"
        pubmed = "pmid && join('', ['https://pubmed.ncbi.nlm.nih.gov/', pmid, '/'])"
        links = f"[{copies}, {doi}, {pubmed}][]"
        return json_hits(data, "resultList.result", links, country=ask.country)


class Arxiv(Engine):
    """Preprints. Its terms allow one call in three seconds."""

    name = "arxiv"
    summary = "preprints in physics, mathematics and computing"
    base = "https://export.arxiv.org"
    path = "/api/query"
    interval = 3.0
    calls = 6
    regional = "no"
    tried = "saved replies"

    def request(self, ask: SearchRequest, page: int) -> Call:
        size = _page_size(ask)
        query = _boolean(ask.query, "all:", "ANDNOT")
        return self.get({"search_query": query, "start": page * size, "max_results": size})

    def read(self, reply: Reply, ask: SearchRequest) -> list[EngineHit]:
        hits = feed_hits(reply)
        if hits and "/api/errors" in hits[0].url:
            raise EngineFailure("error", f"it refused the query: {hits[0].url.partition('#')[2]}")
        return hits

    def is_last(self, reply: Reply, ask: SearchRequest, page: int) -> bool:
        return len(feed_hits(reply)) < _page_size(ask)


def _page_size(ask: SearchRequest) -> int:
    return min(max(ask.count, 10), 100)


def _boolean(query: EngineQuery, field: str, without: str) -> str:
    """The query with explicit operators.

    >>> _boolean(EngineQuery(("dark matter", "halo", "or", "axion"), ("wimp",)), "all:", "ANDNOT")
    '((all:"dark matter" AND all:halo) OR (all:axion)) ANDNOT all:wimp'
    """

    def term(part: str) -> str:
        bare = part.isalnum() and part.lower() not in ("and", "or", "not")
        return field + (part if bare else f'"{part}"')

    groups = [" AND ".join(map(term, option.parts)) for option in query.alternatives()]
    text = groups[0] if len(groups) == 1 else f"(({') OR ('.join(groups)}))"
    return text + "".join(f" {without} {term(part)}" for part in query.excluded)
