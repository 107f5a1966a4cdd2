"""General web search through documented JSON APIs."""

from t2s_project.engines.base import Ask, Engine
from t2s_project.engines.countries import Country
from t2s_project.engines.protocol import Call, Reply
from t2s_project.engines.replies import EngineFailure, Hit, json_hits, read_json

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
    tried = "saved replies"

    def request(self, ask: Ask, page: int) -> Call:
        return self.get(ask, {"s": self.text(ask)})

    def read(self, reply: Reply, ask: Ask) -> list[Hit]:
        return json_hits(read_json(reply), "@", title="join('', title[].value || `[]`)")


class Marginalia(Engine):
    """An index of the non-commercial web. The shared key "public" is often used up."""

    name = "marginalia"
    summary = "the non-commercial web, in English"
    base = "https://api2.marginalia-search.com"
    path = "/search"
    key_variable = "MARGINALIA_API_KEY"
    interval = 2.0
    calls = 8

    def request(self, ask: Ask, page: int) -> Call:
        fields = {"query": self.text(ask), "count": min(ask.count, 100), "page": page + 1}
        return self.get(ask, fields, {"API-Key": self.key or "public"})

    def check(self, reply: Reply) -> None:
        if reply.status == 429 and not self.key:
            detail = f"the shared key is used up; put a key of your own in {self.key_variable}"
            raise EngineFailure("rate-limited", detail)
        super().check(reply)

    def read(self, reply: Reply, ask: Ask) -> list[Hit]:
        return json_hits(read_json(reply), "results")

    def is_last(self, reply: Reply, ask: Ask, page: int) -> bool:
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

    def request(self, ask: Ask, page: int) -> Call:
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
        return self.get(ask, fields, headers)

    def read(self, reply: Reply, ask: Ask) -> list[Hit]:
        data = read_json(reply)
        return [] if "query" in data and "web" not in data else json_hits(data, "web.results")

    def is_last(self, reply: Reply, ask: Ask, page: int) -> bool:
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

    def request(self, ask: Ask, page: int) -> Call:
        fields = {"api_key": self.key, "q": self.text(ask), "fmt": "json", "t": 10}
        boosts = {"lb": ask.language.upper(), "lbb": 100}
        if ask.country:
            boosts |= {"rb": ask.country.iso, "rbb": 10}
        return self.get(ask, {**fields, "s": 10 * page + 1, **boosts})

    def read(self, reply: Reply, ask: Ask) -> list[Hit]:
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
    interval = 0.2
    calls = 20
    regional = "code"
    tried = "saved replies"

    def request(self, ask: Ask, page: int) -> Call:
        country = ask.country.iso.lower() if ask.country else None
        fields = {"q": self.text(ask), "gl": country, "hl": ask.language, "page": page + 1}
        return self.post_json(ask, fields, {"X-API-KEY": self.key})

    def read(self, reply: Reply, ask: Ask) -> list[Hit]:
        return json_hits(read_json(reply), "organic", link="link")
