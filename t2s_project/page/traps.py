"""Crawler traps: growing paths, calendars, faceted listings, and a wiki's pages about itself."""

import re
import zlib
from collections import Counter
from heapq import nsmallest
from itertools import pairwise
from urllib.parse import unquote

from t2s_project.page.language import UNSPACED
from t2s_project.page.tree import Element

MAX_SEGMENTS = 15
MAX_PARAMETERS = 10
MAX_FACETS = 3  # filters or sort orders in one URL
NEW_PHRASES = 3  # of its sample, for a page to have something new; traps.lua has the same

_FACET_NAME = re.compile(
    r"(?:filter|facet|refine|sort|attr|prefn|prefv)\w*|.*%5B.*|fq|order(?:_?by)?|dir|view"
    r"|colou?r|size|brand|material|style|rating|(?:min_?|max_?)?price(?:_?min|_?max)?"
    r"|availability|in_?stock|per_?page|limit",
    re.I,
)
_DATE_NAME = re.compile(r"(?:\w*[_-])?(?:date|day|week|month|year)|ym|ymd|cal\w*", re.I)
_DATE = r"(?:1[89]|2\d)\d\d[-/_.](?:0?[1-9]|1[0-2])(?:[-/_.][0-3]?\d)?"
_DATE_VALUE = re.compile(_DATE)
# A date followed by a name is an article. One that ends the path is a page of a calendar.
_DATED_PATH = re.compile(rf"[/_-]{_DATE}(?:\.\w{{3,4}}|/index\.\w+|/page/\d+/?|/)?$")
_CALENDAR_PATH = re.compile(r"/(?:calend[ae]r\w*|kalender|agenda)(?:\.\w+)?/(?:\w+/)?[\d/_-]+$")
_FACET_SEGMENT = re.compile(
    r"(?<=/)(?:filters?/|(?:colou?r|size|brand|price|sort|material)(?:[=:/]|%3[AD]))", re.I
)
_IDENTITY = re.compile(r"(?:[a-z]*_?id|title|article|topic|[tv])=", re.I)
_LATE_PAGE = re.compile(r"(?:/page/|^(?:paged?|offset|start)=)\d{2,}/?$")
_DIGITS = re.compile(r"\d+")
_CALENDAR_WORDS = re.compile(
    r"\d+(?:st|nd|rd|th)?|\b(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|january|february|march"
    r"|april|may|june|july|august|(?:septem|octo|novem|decem)ber)\b"
)
_FIGURE = re.compile(
    r"(?<![^ $€£])(?!(?:[0-4]?\d|5[0-3]|(?:1[89]|2\d)\d\d)(?![\d.,]))\d[\d.,]*+(?![\w:/-])"
)
_WORD = re.compile(rf"[{UNSPACED}]|[^\s{UNSPACED}]+")
_SAMPLED_PHRASES = 16
_PHRASE_WORDS = 5

# MediaWiki's own namespaces, in the languages that have word vectors. Categories are good hubs.
_NAMESPACES = frozenset(
    """Special Media Talk User Project File Image MediaWiki Template Help Module Draft TimedText
    Wikipedia Wikipédia Wiktionary Wikibooks Wikisource Wikiquote Wikiversity Wikivoyage Commons
    Spezial Diskussion Benutzer Benutzerin Datei Vorlage Hilfe Modul
    Especial Discusión Usuario Usuaria Archivo Plantilla Ayuda Módulo
    Spécial Discussion Utilisateur Utilisatrice Fichier Modèle Aide Projet
    Speciale Discussione Utente Aiuto Modulo Progetto
    Speciaal Overleg Gebruiker Bestand Sjabloon
    Discussão Usuário(a) Usuário Utilizador Ficheiro Arquivo Predefinição Ajuda
    Служебная Обсуждение Участник Участница Википедия Файл Шаблон Справка Модуль Проект
    特別 ノート 利用者 ファイル モジュール プロジェクト""".split()
)
_TALK = re.compile(r"(?i).+[_‐](?:talk|Diskussion|discusión|Discussão|ノート|会話)")
_TITLE = re.compile(r"(?:[?&]title=|^[^?]*?/)([^/?&:]+):([^&]*)")
_BOILERPLATE = re.compile(r"About|Privacy_policy|General_disclaimer|Copyrights|Community_portal")
_MAINTENANCE = re.compile(
    r"(?:All_\w*(?:articles|pages)|Wikipedia_|CS1|Webarchive_|Short_description|Use_\w+_from_|Commons_category_"
    r"|Coordinates_(?:on|not)_|Hidden_categories|Tracking_categories|Maintenance)"
    r"|(?:Articles|Pages)_(?:with|using|needing|containing|lacking|that|to_be|where|including)"
    r"|.*(?:_stubs|_articles|_pages)$"
)
_ACTION = re.compile(
    r"(?=.*[?&]title=|.*/wiki/|.*/doku\.php).*[?&](?:action=(?:edit|history|info|raw|purge|watch)\b"
    r"|(?:oldid|diff|veaction|redlink|printable)=|do=(?:edit|revisions|backlink|diff)\b)"
)
_NUMBER = re.compile(r"(?:^| )ns-(-?\d+)(?: |$)")
_MODULES = 828


def is_trap(url: str) -> bool:
    """Whether a canonical URL is not worth queueing at all.

    >>> is_trap("http://example.org/a/b/a/b/a/b/"), is_trap("http://example.org/2020/01/01/a")
    (True, False)
    """
    address, _, query = url.partition("?")
    if address.count("/") > 4 and _grows(address.split("/")[3:]):
        return True
    if not query:
        return False
    pairs = query.split("&")
    if len(pairs) > MAX_PARAMETERS or max(Counter(pairs).values()) > 2:
        return True
    if query.count("%3F") + query.count("?") > 2 or "%252525" in query:
        return True  # a return address inside a return address
    return sum(bool(_FACET_NAME.fullmatch(p.partition("=")[0])) for p in pairs) > MAX_FACETS


def _grows(segments: list[str]) -> bool:
    if len(segments) > MAX_SEGMENTS:
        return True
    if len(segments) - len(set(segments)) < 2:
        return False
    # Dates and shards repeat short numbers and letters, as in /01/01/01/.
    pairs = Counter(pairwise(segments))
    return max(Counter(segments).values()) > 3 or any(
        count > (1 if a == b and len(a) > 2 else 2) for (a, b), count in pairs.items()
    )


def shape_of(url: str) -> str | None:
    """The pattern that a URL shares with its endless siblings; None for an ordinary URL.

    Calendars, faceted listings and the late pages of a listing have one.

    >>> shape_of("http://example.org/events/2031/05")
    'http://example.org/events/0/0'
    >>> shape_of("http://example.org/shoes?size=9&color=red")
    'http://example.org/shoes?*'
    """
    address, _, query = url.partition("?")
    cut = address.find("/", 8)
    origin, path = address[:cut], address[cut:]
    if facet := _FACET_SEGMENT.search(path):
        return f"{origin}{path[: facet.start()]}*"
    if _DATED_PATH.search(path) or _CALENDAR_PATH.search(path):
        return origin + _DIGITS.sub("0", path)
    if paged := _LATE_PAGE.search(path):
        return f"{origin}{path[: paged.start()]}/page/0"
    # Parameters that name a thing stay in the shape: one script may serve a whole site.
    pairs = query.split("&") if query else []
    others = [pair for pair in pairs if not _IDENTITY.match(pair)]
    if len(others) > 1 or any(map(_varies, others)):
        return f"{address}?{'&'.join([*sorted(filter(_IDENTITY.match, pairs)), '*'])}"
    return None


def phrase_sample(text: str) -> list[int]:
    """Hashes of a few of a text's phrases, without their numbers and dates.

    They are the least, so pages that are put together from the same lines have the same ones.
    A table's rows count with their figures too, unless these could be days or years.

    >>> phrase_sample("Events in May 2031\\nNone") == phrase_sample("None\\nEvents in June 2032")
    True
    """
    hashes = set()
    for line in _CALENDAR_WORDS.sub("", text[:20_000].lower()).splitlines():
        words = _WORD.findall(line)
        for start in range(max(len(words) - _PHRASE_WORDS, 0) + 1):
            hashes.add(zlib.crc32(" ".join(words[start : start + _PHRASE_WORDS]).encode()))
    rows = (_FIGURE.findall(line) for line in text[:20_000].splitlines() if " | " in line)
    figures = {zlib.crc32(" ".join(row).encode()) for row in rows if row}
    return nsmallest(_SAMPLED_PHRASES, hashes) + nsmallest(2 * NEW_PHRASES, figures)


def _varies(pair: str) -> bool:
    name, _, value = pair.partition("=")
    return bool(
        _FACET_NAME.fullmatch(name)
        or _DATE_NAME.fullmatch(name)
        or _DATE_VALUE.fullmatch(value)
        or _LATE_PAGE.fullmatch(pair)
    )


def prefix_of(url: str) -> str:
    """What comes before the colon in a page's title.

    >>> prefix_of("http://w.org:81/wiki/Help:A/B"), prefix_of("http://w.org/i.php?title=File%3Ax")
    ('Help', 'File')
    """
    return _title(url)[0]


def is_housekeeping(url: str, found_on: str = "") -> bool:
    """Whether the URL shows it. A crawl that is in such a namespace already may stay there.

    >>> [is_housekeeping(f"http://w.org/wiki/{t}") for t in ("Help:Links", "Help:_A_Novel", "Owl")]
    [True, False, False]
    """
    if "?" in url and _ACTION.match(url):
        return True
    if "/_sources/" in url and url.endswith(".txt"):  # Sphinx's markup of a page that it shows
        return "/_sources/" not in found_on
    if url.find(":", url.find("/", 8)) < 0 and "%3A" not in url:
        return False
    prefix, name = _title(url)
    if not name or name[0] in "_+ " or prefix == prefix_of(found_on):
        return False
    if prefix == "Category":
        return bool(_MAINTENANCE.match(name))
    return prefix in _NAMESPACES or bool(_TALK.fullmatch(prefix) or _BOILERPLATE.fullmatch(name))


def declares_housekeeping(root: Element) -> bool:
    """Whether a page of MediaWiki gives such a namespace's number, in whatever language."""
    body = next(root.iterchildren("body"), None)
    names = "" if body is None else body.get("class", "")
    if "mediawiki" not in names or not (found := _NUMBER.search(names)):
        return False
    number = int(found[1][:9])
    return number % 2 == 1 or 0 < number < 14 or number == _MODULES


def _title(url: str) -> tuple[str, str]:
    found = _TITLE.search(unquote(url[url.find("/", 8) :]))
    return (found[1], found[2]) if found else ("", "")
