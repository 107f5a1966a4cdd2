"""What a site says of its pages' languages: `hreflang`, a menu's labels, and codes in URLs.

A code alone says nothing, since `/it/` may be a help desk and `/de/` Delaware. It counts beside a
URL that differs in nothing else, or where the page's text bears it out.
"""

import re
from collections.abc import Callable, Collection, Set
from functools import lru_cache
from typing import NamedTuple

from t2s_project.page.document import Document, Link
from t2s_project.page.language import language_of

# Each code, and what a menu calls the language. Any other language is known by `hreflang` only.
_NAMES = {
    code: {code, *names}
    for code, *names in map(
        str.split,
        """af afrikaans, am, ar العربية arabic, az, be, bg български, bn বাংলা, bs, ca català,
        cs čeština česky czech, cy cymraeg, da dansk danish, de deutsch german, el ελληνικά greek,
        en english, eo esperanto, es español spanish, et eesti, eu euskara, fa فارسی,
        fi suomi finnish, fr français french, ga gaeilge, gl galego, gu, he עברית hebrew,
        hi हिन्दी hindi, hr hrvatski, hu magyar hungarian, hy, id indonesia indonesian, is íslenska,
        it italiano italian, ja 日本語 japanese, ka, kk, km, kn, ko 한국어 korean, lt lietuvių,
        lv latviešu, mk, ml, mn, mr, ms melayu, ne, nl nederlands dutch, no norsk norwegian,
        pl polski polish, pt português portuguese, ro română romanian, ru русский russian,
        sk slovenčina, sl slovenščina, sq shqip, sr српски srpski, sv svenska swedish, sw, ta, te,
        th ไทย thai, tl tagalog, tr türkçe turkish, uk українська ukrainian, ur, uz,
        vi việt vietnamese, zh 中文 简体中文 繁體中文 chinese""".split(","),
    )
}
_TAG = r"([a-z]{2})(?:[-_](?:[a-z]{2}|han[st]|latn|419))?"
_CODE = re.compile(
    rf"(?<=//){_TAG}\.(?=[^/]*\.)"
    rf"|(?<!/)/{_TAG}(?=[/?]|$)"
    rf"|[._-]{_TAG}(?=\.(?:[sx]?html?|php|aspx?|pdf|md|txt)(?:\?|$))"
    rf"|(?<=\.html)\.{_TAG}$"
    rf"|[?&](?:lang|language|hl|locale|lng)={_TAG}(?=&|$)",
    re.I,
)
_TWO_LETTERS = re.compile(r"[/._=-][a-zA-Z]{2}(?![a-zA-Z])")  # a quicker test that each code passes
_DEFAULTS = re.compile(r"^https?://(?:www\.)?|/(?:index\.\w+)?(?=\?|$)")
_LONGEST_LABEL = 30
_MOST_REMEMBERED = 50_000


class Translations(NamedTuple):
    """What a page's links show of translations."""

    sure: Set[str] = frozenset()  # the links that lead to one
    likely: Set[str] = frozenset()  # a translation's links to other pages in its language
    is_one: bool = False  # the page itself is one


@lru_cache(maxsize=20_000)
def editions(url: str) -> dict[str, str]:
    """For each language that the URL may name, its address without that code.

    >>> editions("https://de.example.org/de/a.html"), editions("http://example.pl/run.pl")
    ({'de': 'example.org/a.html'}, {})
    >>> editions("http://example.org/it/?lang=pt-BR&a=1")
    {'it': 'example.org?lang=pt-BR&a=1', 'pt': 'example.org/it?a=1'}
    """
    found: dict[str, str] = {}
    for code in reversed([*_CODE.finditer(url)] if _TWO_LETTERS.search(url) else []):
        if (language := language_of(code[code.lastindex or 0])) in _NAMES:
            rest = found.get(language, url)
            mark = "?" * code[0].startswith("?")
            found[language] = rest[: code.start()] + mark + rest[code.end() :]
    return {language: _address(rest) for language, rest in sorted(found.items())}


def address_of(url: str, language: str) -> str:
    """What a page in this language shares with its translations, if their URLs have codes."""
    return editions(url).get(language) or _address(url)


def without_codes(url: str) -> str:
    """What the URL shares with those of all its editions, whichever of its codes are languages.

    >>> without_codes("https://de.example.org/it/a.html?hl=de")
    'example.org/a.html'
    """
    return _address(_CODE.sub(lambda code: "?" * code[0].startswith("?"), url))


def is_above(folder: str, address: str) -> bool:
    """Of two addresses: whether the first is the front page of a site or section of the other."""
    return address.startswith((f"{folder}/", f"{folder}?")) and "?" not in folder


def alternates(document: Document) -> dict[str, str]:
    """By URL, the language of each link that `hreflang` offers as this page in another language.

    A link in the text may cite any page, and a menu may lead to the front page of each language.
    """
    own = address_of(document.url, document.language)
    return {
        link.url: language
        for link in (document.links if document.hreflangs else ())
        if (language := document.hreflangs.get(link.url))
        and (document.blocks[link.block].noise or _names(link, language))
        and not is_above(address_of(link.url, language), own)
    }


class TranslationFinder:
    """Finds translations among pages' links. It remembers the originals that it has been shown."""

    def __init__(self) -> None:
        self._read: dict[str, bool] = {}  # by address: whether the original's URL has its code

    def find(
        self, document: Document, wanted: Collection[str], may_fetch: Callable[[str], bool]
    ) -> Translations:
        """An original is in a wanted language, and the crawl may fetch it."""
        own, language = editions(document.url), document.language
        address, is_wanted = address_of(document.url, language), language in wanted
        if is_wanted and (language in own or not own):
            if len(self._read) >= _MOST_REMEMBERED:
                self._read.clear()
            self._read[address] = language in own
        coded = [(link, found) for link in document.links if (found := editions(link.url))]
        foreign = [(link, c, found[c]) for link, found in coded for c in found if c not in wanted]
        if not (foreign or document.hreflangs or own.keys() - wanted):
            return Translations()
        urls = [document.url, *(link.url for link, _ in coded)]
        known = {a for u in urls for c, a in editions(u).items() if c in wanted and may_fetch(u)}

        def has_original(code: str, address: str) -> bool:
            is_read = self._read.get(address)
            return bool(address in known or is_read or (is_read is not None and code == language))

        offered = alternates(document)
        sources = [url for url, code in offered.items() if code in wanted and may_fetch(url)]
        if language in own and not is_wanted:  # its original may have no code
            urls = [link.url for link in document.links if _address(link.url) == address]
            sources += filter(may_fetch, urls)
        codes = {c for c in own if c not in wanted and (sources or has_original(c, own[c]))}
        is_one = bool(codes or (language and not is_wanted and (sources or address in known)))
        sure = {url for url, c in offered.items() if c not in wanted and (is_wanted or is_one)}
        for link, code, other in foreign:
            if has_original(code, other) or (is_wanted and other == address and _names(link, code)):
                sure.add(link.url)
        likely = {link.url for link, code, _ in foreign if code in codes}
        return Translations(sure.difference(sources), likely.difference(sure, sources), is_one)


def _address(url: str) -> str:
    return _DEFAULTS.sub("", url.replace("?&", "?").removesuffix("?"))


def _names(link: Link, language: str) -> bool:
    """Whether its label is the language's name. "IT" over a link to `/it/` may be none."""
    label = link.anchor.casefold()
    if label == language:
        return not link.url.rstrip("/").endswith(f"/{language}")
    names = _NAMES.get(language, set()) - {language}
    return len(label) < _LONGEST_LABEL and not names.isdisjoint(re.split(r"[\s()/,]+", label))
