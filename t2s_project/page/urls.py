"""URL canonicalisation, and what a URL shows: its site, a private address, a version."""

import math
import re
from functools import cache, lru_cache
from ipaddress import IPv6Address, ip_address, ip_network
from typing import TYPE_CHECKING

import ada_url

from t2s_project.page.limits import MAX_URL_LENGTH

if TYPE_CHECKING:
    from tldextract import TLDExtract

# Scrapy escapes the same characters, so a canonical URL is the one that is requested.
_RESPELLED = re.compile(r"%[0-9A-Fa-f]{2}|[^A-Za-z0-9\-._~!$&'()*+,;=:@/?]")
_UNRESERVED = re.compile(r"[A-Za-z0-9\-._~]")
_PATH_SESSION = re.compile(
    r";(?:jsessionid|phpsessid|sessionid|sid)=[^/;]*|/\((?:[a-z]\(\w{20,}\))+\)(?=/)", re.I
)
_TRACKING = re.compile(
    r"""(?: (?:utm|mtm|hsa|oly|vero)_\w+ | pk_(?:campaign|kwd|keyword|source|medium|content|vid)
          | (?:g|d|fb|ms|y|tw|tt|ys)clid | msclkid | gclsrc | [gw]braid | gad_(?:source|campaignid)
          | srsltid | igshid | mc_[ce]id | mkt_tok | _g[al] | _hs(?:enc|mi) | __hs(?:tc|sc|fp)
          | hsctatracking | _openstat | li_fat_id | s_kwcid | ref_src | wt\.mc_id
          | phpsessid | jsessionid | aspsessionid\w* | cfid | cftoken | oscsid | zenid
        )(?:=|$)
        # These names also select content, so only a value that looks random is a session.
        | (?:sid|sess|sess_?id|session|session_?id)=(?=[a-z_-]*\d)(?=[\d_-]*[a-z])[\w-]{20,}$
        | s=[0-9a-f]{32}$""",
    re.I | re.X,
)
# Most URLs have no query and nothing to escape or resolve, so only their origin needs parsing.
_PLAIN = re.compile(r"(https?://[\w.:-]++)((?:/(?!\.)[\w.~,+=:@-]*+)++)", re.ASCII)
_LONGEST_PLAIN = 500
_ADDRESS = re.compile(r"[\d.]+|.*:.*")

_NAT64 = ip_network("64:ff9b::/96")
_ROUTED_V6 = ip_network("2000::/3")

_NAMES = {  # from the oldest up; all are newer than any number
    name: rank
    for rank, names in enumerate(["master main devel dev nightly", "stable current", "latest"], 1)
    for name in names.split()
}
_NAMED = "|".join(_NAMES)
_NUMBER = r"\d{1,9}(?:\.(?:\d{1,9}|x)){0,4}(?:[-.]?(?:a|b|rc|alpha|beta|pre|dev)\d{0,9})?"
_VERSION = re.compile(
    rf"[?&](?:v|ver|version|rev|revision|release)=(v?{_NUMBER}|{_NAMED})(?=&|$)"
    rf"|(?<!/)/({_NAMED}|v{_NUMBER}|(?:(?<=docs/)|(?<=doc/)|(?<=manual/)|(?=\d+\.)){_NUMBER})(?=/|$)"
    rf"|(?:(?<=/version)[-_]?|[-_](?=v|\d+\.[\dx]))(v?{_NUMBER})(?=/|$|\.[a-z]+$)",
    re.I,
)

Age = tuple[float, ...]
_FRONT = re.compile(r"[^/]*//[^/]*/([a-z]{2}(-[a-zA-Z]{2})?/?)?((index|default|home)(\.\w+)?)?")


def canonical_url(url: str, base: str | None = None) -> str | None:
    """The URL as a browser resolves it, less fragment, credentials, tracking and session ids.

    None if it is invalid, too long, or not http(s). Parameters keep their order.

    >>> canonical_url("../b%7e?utm_source=x&id=3#top", "HTTP://Example.org:80/a/c/")
    'http://example.org/a/b~?id=3'
    """
    if len(url) > 4 * MAX_URL_LENGTH:
        return None
    if len(url) < _LONGEST_PLAIN and (plain := _PLAIN.fullmatch(url)):
        origin = _canonical_origin(plain[1])
        return origin and origin + plain[2]
    return _resolved(url, base)


@lru_cache(maxsize=10_000)
def _canonical_origin(origin: str) -> str | None:
    root = _resolved(origin, None)
    return root and root[:-1]


def _resolved(url: str, base: str | None) -> str | None:
    try:
        absolute = ada_url.URL(url, base).href
    except ValueError:
        return None
    scheme, _, rest = absolute.partition("#")[0].partition("://")
    if scheme not in ("http", "https"):
        return None
    authority, _, rest = rest.partition("/")
    path, _, query = _RESPELLED.sub(_respell, "/" + rest).partition("?")
    if query:
        query = "&".join(pair for pair in query.split("&") if pair and not _TRACKING.match(pair))
    sessions = 0
    if ";" in path or "(" in path:
        path, sessions = _PATH_SESSION.subn("", path)
    result = f"{scheme}://{authority.rpartition('@')[2]}{path}{'?' if query else ''}{query}"
    if len(result) > MAX_URL_LENGTH:
        return None
    # Taking a session id out can uncover a dot segment.
    return canonical_url(result) if sessions else result


def _respell(match: re.Match[str]) -> str:
    found = match[0]
    if len(found) == 1:
        return f"%{ord(found):02X}"
    character = chr(int(found[1:], 16))
    return character if _UNRESERVED.match(character) else found.upper()


def origin_of(url: str) -> str:
    """Scheme, host and any port of a canonical URL.

    >>> origin_of("https://example.org:8443/a?b")
    'https://example.org:8443'
    """
    end = url.find("/", 8)
    return url if end < 0 else url[:end]


def folders_of(url: str) -> list[str]:
    """The root of a canonical URL's host, and each folder from there down, to six levels.

    >>> folders_of("http://example.org/a/b.html?c=/d")
    ['http://example.org/', 'http://example.org/a/']
    """
    steps = url.partition("?")[0].split("/", 8)[:-1]
    return ["/".join(steps[:depth]) + "/" for depth in range(3, len(steps) + 1)]


def is_front_page(url: str) -> bool:
    """Whether it is the root of its host, or that of one of its languages.

    >>> [is_front_page(f"http://a.org/{p}") for p in ("", "en/index.php", "news/", "?p=4")]
    [True, True, False, False]
    """
    return bool(_FRONT.fullmatch(url))


def host_of(url: str) -> str:
    """The host of a canonical URL, without port or brackets.

    >>> host_of("http://[::1]:8080/"), host_of("https://www.example.org/a")
    ('::1', 'www.example.org')
    """
    authority = origin_of(url).partition("://")[2]
    if authority.startswith("["):
        return authority[1:].partition("]")[0]
    return authority.partition(":")[0]


def site_of(url: str) -> str:
    """The registered domain of a canonical URL. An address is its own site.

    >>> site_of("https://news.bbc.co.uk/"), site_of("https://ada.github.io/")
    ('bbc.co.uk', 'ada.github.io')
    """
    return _site(origin_of(url))


@lru_cache(maxsize=20_000)
def _site(origin: str) -> str:
    host = host_of(origin).rstrip(".")
    if _ADDRESS.fullmatch(host):
        return host
    parts = _suffix_list().extract_str(host)
    if not parts.suffix:  # the list's default rule: an unknown last label is a suffix
        return ".".join(host.split(".")[-2:])
    return parts.top_domain_under_public_suffix or host


@cache
def _suffix_list() -> "TLDExtract":
    from tldextract import TLDExtract

    return TLDExtract(suffix_list_urls=(), cache_dir=None, include_psl_private_domains=True)


def is_link_local(host: str) -> bool:
    """Such as the address at which a cloud machine finds its own credentials.

    >>> [is_link_local(h) for h in ("169.254.1.1", "::ffff:169.254.1.1", "10.0.0.1", "example.org")]
    [True, True, False, False]
    """
    try:
        address = ip_address(host)
    except ValueError:
        return False
    return (getattr(address, "ipv4_mapped", None) or address).is_link_local


@lru_cache(maxsize=4096)
def is_private(host: str) -> bool:
    """Whether an address, or a name by its spelling alone, is not on the public internet.

    >>> [is_private(h) for h in ("10.0.0.1", "::ffff:127.0.0.1", "localhost", "example.org")]
    [True, True, True, False]
    """
    try:
        address = ip_address(host)
    except ValueError:
        return f".{host}".rstrip(".").endswith(".localhost")
    if isinstance(address, IPv6Address):
        tunnelled = ip_address(address.packed[-4:]) if address in _NAT64 else address.sixtofour
        if inner := address.ipv4_mapped or tunnelled:
            return is_private(str(inner))
        if address not in _ROUTED_V6:
            return True
    return not address.is_global or address.is_multicast


def split_version(url: str) -> tuple[str, Age]:
    """The URL without its version, and a key that sorts the newest first; () if it names none.

    >>> sorted(["/1.9/a", "/latest/a", "/1.10/a", "/1.10rc1/a"], key=split_version)
    ['/latest/a', '/1.10/a', '/1.10rc1/a', '/1.9/a']
    """
    age: list[float] = []

    def noted(found: re.Match[str]) -> str:
        age.extend(_age(next(filter(None, found.groups())).lower()))
        return "?" * found[0].startswith("?")

    return _VERSION.sub(noted, url).replace("?&", "?").removesuffix("?"), tuple(age)


def _age(version: str) -> Age:
    if version in _NAMES:
        return (-_NAMES[version],)
    number, early = re.split(r"(?=[-.]?[a-w])|$", version.removeprefix("v"), maxsplit=1)
    parts = [-math.inf if part == "x" else -int(part) for part in number.split(".")]
    return (0, *parts, *[0] * (5 - len(parts)), bool(early))
