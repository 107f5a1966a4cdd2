"""Indexes of research papers."""

from t2s_project.engines.base import Engine, SearchRequest, Session
from t2s_project.engines.protocol import Call, Reply
from t2s_project.engines.query import EngineQuery
from t2s_project.engines.replies import (
    EngineFailure,
    EngineHit,
    feed_hits,
    json_hits,
    read_json,
    retry_after,
)


class OpenAlex(Engine):
    """Works in every field. Without a key it allows about 100 searches a day."""

    name = "openalex"
    summary = "scholarly works in every field"
    base = "https://api.openalex.org"
    path = "/works"
    key_variable = "OPENALEX_API_KEY"
    calls = 5
    minus = "NOT "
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
        return self.get(
            ask.language, fields, {"Authorization": f"Bearer {self.key}"} if self.key else {}
        )

    def check(self, reply: Reply) -> None:
        if reply.status in (429, 503) and not (self.key and reply.status == 503):
            reset, wait = reply.headers.get("x-ratelimit-reset", ""), retry_after(reply)
            is_spent = reply.status == 429 and reset.isdecimal() and wait is None
            why = "the day's budget is spent" if is_spent else f"HTTP {reply.status}"
            hint = f"; with a free key from openalex.org in {self.key_variable}, name the engine"
            detail = why if self.key else why + hint
            raise EngineFailure("rate-limited", detail, float(reset) if is_spent else wait)
        super().check(reply)

    def read(self, reply: Reply, ask: SearchRequest) -> list[EngineHit]:
        # An open copy can be read; a publisher's landing page often cannot.
        links = "[open_access.oa_url, primary_location.landing_page_url, doi, "
        links += "locations[].landing_page_url][]"
        return json_hits(read_json(reply), "results", links, country=ask.country)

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
            call = self.get(
                ask.language, {**fields, "pageSize": _page_size(ask), "cursorMark": cursor}
            )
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
        return self.get(
            ask.language, {"search_query": query, "start": page * size, "max_results": size}
        )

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
