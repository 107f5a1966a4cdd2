"""Which stored pages are translations of others, or stand untranslated in a translation's place."""

import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Set
from contextlib import suppress
from functools import lru_cache

from t2s_project.page.document import PageError
from t2s_project.page.language import HAN, HIRAGANA, KATAKANA, language_chances
from t2s_project.page.parse import parse_page
from t2s_project.page.translations import address_of, alternates, editions
from t2s_project.store.copies import Listed, Source
from t2s_project.store.store import Store

_LONGEST = 2  # times its original's length; a longer page says more than that does
_LONGEST_NOTICE = 300
_FIGURES_A_WORD = 0.05
_LEAST_CHANCE = 0.4  # a name or two get less
_WORD = re.compile(r"\d+|[^\W\d_]+")
_DENSE = re.compile(f"[{HAN}{HIRAGANA}{KATAKANA}\uac00-\ud7a3]+")
_SERIAL = re.compile(r"[/=]\d+(?:\.\w+)?$")
_FIGURE = re.compile(r"\d{2,}")


class Translations:
    """Compares only pairs of which one page has changed."""

    def __init__(
        self,
        store: Store,
        pages: Mapping[int, Listed],
        parts: Mapping[int, bytes],
        changed: Set[int],
    ) -> None:
        """`parts` are those of the fingerprints of `pages`. One that shares none may be missing."""
        self._store, self._changed = store, changed
        self._alternates = lru_cache(maxsize=2000)(self._read_alternates)
        families = defaultdict[bytes, list[Listed]](list)
        concerned = {parts[page][:4] for page in changed if page in parts}
        for page, packed in parts.items():
            if packed[:4] in concerned:
                families[packed[:4]].append(pages[page])
        self._related = [page for each in families.values() if len(each) > 1 for page in each]
        self._related.sort(key=lambda page: (-len(page.url), page.url))
        self._by_address = {(address_of(p.url, p.language), p.language): p for p in self._related}

    def partial(self, copies: Container[int]) -> Iterator[tuple[int, Source]]:
        """The other pages whose URL names a language that they are not in, or only in part."""
        for page in (page for page in self._related if page.id not in copies):
            for code, address in editions(page.url).items():
                other = self._by_address.get((address, page.language), page)
                if code == page.language or other is page or not self._is_due(page, other):
                    continue
                if _stands_for(
                    self._store.text(page.id), self._store.text(other.id), page.language, code
                ):
                    yield page.id, Source("partial", other.url, (other.id,))

    def into(
        self, language: str, pages: Callable[[], Iterable[Listed]], copies: Container[int]
    ) -> Iterator[tuple[int, Source]]:
        """The other pages that have an original in this language."""
        foreign = [p for p in pages() if p.language not in ("", language) and p.id not in copies]
        native = {
            page.url: page for page in (pages() if foreign else ()) if page.language == language
        }
        linking: dict[str, list[Listed]] = {page.url: [] for page in foreign}
        for other in (other for other in native.values() if other.id in self._changed):
            for url in linking.keys() & self._store.outlinks(other.id):
                linking[url].append(other)
        for page in foreign if native else ():
            if found := next(self._originals(page, language, native, linking[page.url]), None):
                yield page.id, Source("translation", found.url, (found.id,))

    def _is_due(self, *pair: Listed) -> bool:
        return any(page.id in self._changed for page in pair)

    def _originals(
        self, page: Listed, language: str, native: Mapping[str, Listed], linking: list[Listed]
    ) -> Iterator[Listed]:
        """By their URLs, which is cheap, and then by `hreflang`."""
        other = self._by_address.get((address_of(page.url, page.language), language))
        if other and self._is_due(page, other):
            # Two editions may use one address for different pages, but then do not link them.
            is_linked = other in linking or other.url in self._store.outlinks(page.id)
            if self._says_no_more(page, other, is_sure=is_linked):
                yield other
        links = self._store.outlinks(page.id) if self._is_due(page) else ()
        linked = [native[url] for url in links if url in native]
        named = self._alternates(page) if linked or linking else {}
        for other in dict.fromkeys([*(each for each in linked if each.url in named), *linking]):
            words = other.url in named, self._alternates(other).get(page.url) == page.language
            if any(words) and self._says_no_more(page, other, is_sure=all(words)):
                yield other

    def _says_no_more(self, page: Listed, other: Listed, *, is_sure: bool) -> bool:
        """Unless the site is clear about the two, most of the page's figures must be shared.

        Each edition may number its own pages, so one with a serial number must have some.
        """
        text, original = self._store.text(page.id), self._store.text(other.id)
        if _length(text) > _LONGEST * _length(original):
            return False
        if is_sure:
            return True
        figures = set(_FIGURE.findall(text))
        shared = figures.intersection(_FIGURE.findall(original))
        least = 3 if _SERIAL.search(address_of(page.url, page.language)) else 0
        return len(shared) >= max(len(figures) / 2, least)

    def _read_alternates(self, page: Listed) -> dict[str, str]:
        headers, body = self._store.response(page.id)
        with suppress(PageError):
            return alternates(parse_page(page.url, body, headers)) if b"hreflang" in body else {}
        return {}


def _length(text: str) -> int:
    """A character of Chinese, Japanese or Korean says about as much as three letters."""
    return 3 * len(text) - 2 * len(_DENSE.sub("", text))


def _stands_for(text: str, original: str, language: str, code: str) -> bool:
    """Whether a text only adds words of `code`'s language, or a notice that it is untranslated.

    A country's edition with other prices or names adds more.
    """
    known, words = set(_WORD.findall(original.casefold())), _WORD.findall(text.casefold())
    added = [word for word in words if word not in known]
    figures = sum(word.isdigit() for word in added)
    if not added or _FIGURES_A_WORD * len(added) < figures:
        return False
    lines = set(original.split("\n"))
    own = " ".join(line for line in text.split("\n") if line not in lines)
    if len(own) < min(_LONGEST_NOTICE, len(text) / 2) and "translat" in own.lower():
        return True
    chances = language_chances(" ".join(added[:200]))
    return chances.get(code, 0) >= max(_LEAST_CHANCE, 100 * chances.get(language, 0))
