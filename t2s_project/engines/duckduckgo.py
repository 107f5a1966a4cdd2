"""DuckDuckGo's page for browsers without scripts. It is no API, so it is used sparingly."""

from urllib.parse import parse_qs, urlencode, urlsplit

from t2s_project.engines.base import Ask, Engine
from t2s_project.engines.countries import Country
from t2s_project.engines.protocol import Call, Reply
from t2s_project.engines.replies import (
    EngineFailure,
    Hit,
    SearchFailure,
    check_challenge,
    read_html,
)

_MENU = (
    "ar-es at-de au-en be-nl bg-bg br-pt ca-en ch-de cl-es cn-zh co-es cz-cs de-de dk-da ee-et "
    "es-es fi-fi fr-fr gr-el hk-tzh hr-hr hu-hu id-en ie-en il-en in-en is-is it-it jp-jp kr-kr "
    "lt-lt lv-lv mx-es my-en nl-nl no-no nz-en pe-es ph-en pk-en pl-pl pt-pt ro-ro ru-ru se-sv "
    "sg-en sk-sk th-en tr-tr tw-tzh ua-uk uk-en us-en vn-en za-en"
)
_REGION_CODES = {code[:2]: code for code in _MENU.split()} | {"sa": "xa-ar", "si": "sl-sl"}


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

    def request(self, ask: Ask, page: int) -> Call:
        region = _REGION_CODES.get(ask.country.domain if ask.country else "", "wt-wt")
        form = urlencode({"q": self.text(ask), "b": "", "kl": region})
        headers = {
            "Content-Type": "application/x-www-form-urlencoded",
            "Accept-Language": ask.language,
        }
        return self.call(self.endpoint(ask.language), headers, form.encode())

    def check(self, reply: Reply) -> None:
        if reply.status == 303:
            raise SearchFailure("empty", "")
        super().check(reply)

    def read(self, reply: Reply, ask: Ask) -> list[Hit]:
        page = read_html(reply)
        links = page.css("#links div.web-result a.result__a[href]")
        if not links:
            check_challenge(reply)
            if reply.status == 202:
                raise EngineFailure("blocked", "it held back its results (HTTP 202)")
            if not page.css(".no-results, .result--no-result"):
                raise EngineFailure("error", "the page has neither results nor a note of none")
        hits = [Hit(_target(a.attrib["href"]), a.xpath("string()").get("")) for a in links]
        return [hit for hit in hits if "duckduckgo.com/y.js" not in hit.url]


def _target(link: str) -> str:
    """Where a link leads; some pass through the engine's own redirect."""
    if link.partition("?")[0].endswith("duckduckgo.com/l/") or link.startswith("/l/?"):
        return parse_qs(urlsplit(link).query).get("uddg", [""])[0]
    return link
