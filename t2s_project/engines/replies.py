"""Reading what engines send back: refusals, JSON, HTML and feeds."""

import json
import re
import time
from collections.abc import Iterable
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from typing import Any

import jmespath
from lxml import etree
from parsel import Selector

from t2s_project.engines.protocol import Outcome, Reply
from t2s_project.engines.regions import Country
from t2s_project.page.tree import decode

MAX_REPLY_BYTES = 10_000_000

_CHALLENGE = re.compile(
    rb"<title>[^<]{0,80}(captcha|just a moment|not a bot|attention required)"
    rb"|(id|class)=.?(challenge-form|captcha-wrap|g-recaptcha|h-captcha|cf-turnstile)",
    re.IGNORECASE,
)
_MESSAGE = "[error.detail, error.info, error.message, error.code, message, error, detail, errMsg]"


@dataclass(frozen=True)
class EngineHit:
    """A result. Its rank, from 0, is its place in the list unless the engine says otherwise."""

    url: str
    title: str = ""
    rank: int | None = None


class EngineFailure(Exception):
    """The engine gave no usable answer. `wait` is the pause in seconds that it asked for."""

    def __init__(self, outcome: Outcome, detail: str, wait: float | None = None) -> None:
        super().__init__(detail)
        self.outcome, self.detail, self.wait = outcome, detail, wait


class SearchFailure(EngineFailure):
    """This search failed, but the engine may well answer another."""


def check_status(reply: Reply, key_variable: str | None = None) -> None:
    """Raise unless the status is one of success or of redirection."""
    if reply.status < 400:
        return
    said, wait = f"HTTP {reply.status}", retry_after(reply)
    try:  # its own words, if it is JSON or a line of text
        said += _said(json.loads(reply.body))
    except (ValueError, RecursionError):
        text = reply.body.decode(errors="replace").strip()
        said += f": {text}" if 0 < len(text) <= 200 and "<" not in text else ""
    if reply.status == 429 or (reply.status == 503 and wait is not None):
        raise EngineFailure("rate-limited", said, wait)
    check_challenge(reply)
    if key_variable and (reply.status in (401, 403) or b"TOKEN_INVALID" in reply.body):
        raise EngineFailure("error", f"the key in {key_variable} was refused ({said})")
    raise EngineFailure("blocked" if reply.status in (403, 451) else "error", said)


def check_challenge(reply: Reply) -> None:
    """Raise if a reply that held no results is a test for humans."""
    if reply.headers.get("cf-mitigated") == "challenge" or _CHALLENGE.search(reply.body):
        raise EngineFailure("blocked", "it answered with a challenge for humans")


def retry_after(reply: Reply) -> float | None:
    """The seconds that Retry-After asks for, as a number or a date.

    >>> retry_after(Reply(429, {"retry-after": "7"})), retry_after(Reply(429))
    (7.0, None)
    """
    value = reply.headers.get("retry-after", "").strip()
    if re.fullmatch(r"[0-9]{1,12}(\.[0-9]+)?", value):
        return float(value)
    date = parsedate_tz(value)
    return max(0.0, mktime_tz(date) - time.time()) if date and date[0] < 9999 else None


def read_json(reply: Reply) -> Any:
    """The reply's JSON value."""
    try:
        return json.loads(reply.body)
    except (ValueError, RecursionError):
        check_challenge(reply)
        raise EngineFailure("error", "the reply is not JSON") from None


def json_hits(
    data: Any, items: str, link: str = "url", title: str = "title", country: Country | None = None
) -> list[EngineHit]:
    """Results by JMESPath. `link` may give several URLs: one in `country` wins, else the first.

    >>> json_hits({"found": [{"url": "http://a.org/", "title": "A"}, {}]}, "found")
    [EngineHit(url='http://a.org/', title='A', rank=None)]
    """
    found = jmespath.search(items, data)
    if not isinstance(found, list):
        raise EngineFailure("error", f"the reply has no list of results{_said(data)}")
    hits = []
    for item in found:
        links, name = jmespath.search(link, item), jmespath.search(title, item)
        urls = [u for u in (links if isinstance(links, list) else [links]) if isinstance(u, str)]
        if urls:
            url = (in_country(urls, country) or urls)[0]
            hits.append(EngineHit(url, name if isinstance(name, str) else ""))
    if any(found) and not hits:
        raise EngineFailure("error", "the results have no links")
    return hits


def in_country(urls: Iterable[str], country: Country | None) -> list[str]:
    """The URLs under a country's top-level domain; all of them if there is no country."""
    if country is None:
        return list(urls)
    pattern = re.compile(rf"(https?:)?//[^/?#]+\.{country.domain}(:\d+)?([/?#]|$)")
    return [url for url in urls if pattern.match(url)]


def read_html(reply: Reply) -> Selector:
    """The reply as a page to select from."""
    _, text = decode("", reply.body, reply.headers.get("content-type", ""))
    return Selector(text, type="html")


def read_xml(reply: Reply) -> etree._Element:
    """The reply's root element. Entities that it declares are neither fetched nor expanded."""
    parser = etree.XMLParser(resolve_entities=False, no_network=True)
    try:
        return etree.fromstring(reply.body.lstrip(), parser)
    except etree.XMLSyntaxError:
        check_challenge(reply)
        raise EngineFailure("error", "the reply is not well-formed XML") from None


def feed_hits(reply: Reply) -> list[EngineHit]:
    """The items of an RSS feed or the entries of an Atom feed."""
    root = read_xml(reply)
    if etree.QName(root).localname not in ("rss", "RDF", "feed"):
        check_challenge(reply)
        raise EngineFailure("error", "the reply is neither RSS nor Atom")
    hits = []
    for item in root.iter("{*}item", "{*}entry"):
        links = [e for e in item.iterfind("{*}link") if e.get("rel", "alternate") == "alternate"]
        title = item.find("{*}title")
        if links and (url := links[0].get("href") or links[0].text):
            hits.append(EngineHit(url.strip(), "" if title is None else "".join(title.itertext())))
    return hits


def _said(data: Any) -> str:
    messages = jmespath.search(_MESSAGE, data) or []
    return next((f": {text}" for text in messages if text and isinstance(text, str)), "")
