"""Which pages are copies. Near duplicates are found by MinHash bands, from the present texts."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import lru_cache

import numpy as np

from t2s_project.clusters.containment import Containment
from t2s_project.clusters.translations import Translations
from t2s_project.page.language import is_among
from t2s_project.page.statements import Wording
from t2s_project.page.translations import address_of, editions
from t2s_project.page.urls import split_version
from t2s_project.scoring.arrays import leading, sharing
from t2s_project.scoring.topic.model import unpack_topic
from t2s_project.store.copies import Copies, Listed, Source, Sources
from t2s_project.store.model import Page
from t2s_project.store.results import Results
from t2s_project.store.store import Store
from t2s_project.text.fingerprints import Fingerprint, is_near

_MOST_COMPARED = 4  # originals of one band. A copy with just the same statements is always found.
_MOST_EARLIER = 32  # pages of one band that are read again for a new one
_VERSION_LABEL = re.compile(r"(?im)\b(?:version:? |release:? |v)\d+(?:\.\d+)*\W*$")
_DOTTED = re.compile(r"\bv?\d+(?:\.\d+)+|\bv\d+")


def mark_duplicates(store: Store, crawl: str) -> None:
    """Give each copy its original's URL. Only what a new or changed page may concern is read."""
    copies, info = Copies(store, crawl), store.crawl(crawl)
    pages = copies.marked(n for page, s in copies.saved.by_page.items() for n in (page, *s.pages))
    changed = Results(store, crawl).unfiled()
    language = unpack_topic(info.topic).spec.language if info.topic else ""
    if language != copies.saved.language:
        changed.update(store.ids(crawl))
    old = {n: Source("same", page.duplicate_of) for n, page in pages.items() if page.duplicate_of}
    old |= {n: source for n, source in copies.saved.by_page.items() if n in pages}
    same = {n: source.original for n, source in old.items() if source.kind == "same"}
    same = _same_texts(store, crawl, copies.ids_at(same.values()), same, changed)
    answered = {said.url for said in store.corrections(crawl)}
    changed.update(n for n in old if old[n].kind == "contained" and pages[n].url in answered)
    steady = pages.keys() - changed
    sources = {n: s for n, s in old.items() if s.pages and steady.issuperset((n, *s.pages))}
    sources |= {page: Source("same", url) for page, url in same.items()}
    changed.update(old.keys() - sources)
    if changed:
        parts = sharing(copies.parts(), np.uint32)
        translations = Translations(store, copies.marked(parts), parts, changed)
        sources |= dict(translations.partial(sources))
        paragraphs = {page: parts[page][4:] for page in parts if page not in sources}
        sources |= dict(Containment(store, paragraphs).copies(changed, answered))
        sources |= dict(translations.into(language, copies.articles, sources))
    marks = list(_marks(copies.marked(sources), sources, info.options.get("page_languages", ())))
    told = {page.id for page, url, _ in marks if url and same.get(page.id) == url}
    copies.save(marks, Sources({n: sources[n] for n in sources if n not in told}, language))


def _marks(
    pages: dict[int, Listed], sources: dict[int, Source], asked: Collection[str]
) -> Iterator[tuple[Listed, str | None, bool]]:
    """Each page that is or was a copy, the end of its chain, and whether it is a translation.

    A translation in a language that --page-language has `asked` for is no copy.
    """
    links = {
        pages[page].url: source.original
        for page, source in sources.items()
        if not (asked and _is_asked_for(pages[page], source, asked))
    }
    for page in (p for p in pages.values() if p.url in links or p.duplicate_of or p.is_translation):
        chain = [page.url]
        while chain[-1] in links and links[chain[-1]] not in chain:
            chain.append(links[chain[-1]])
        original = None if chain[-1] in links or len(chain) == 1 else chain[-1]
        yield page, original, bool(original) and sources[page.id].kind == "translation"


def _is_asked_for(page: Listed, source: Source, asked: Collection[str]) -> bool:
    if source.kind == "partial":
        return any(is_among(code, asked) for code in editions(page.url) if code != page.language)
    return source.kind == "translation" and is_among(page.language, asked)


def _same_texts(
    store: Store, crawl: str, present: dict[str, int], marked: dict[int, str], changed: set[int]
) -> dict[int, str]:
    """The marks of exact and near copies, brought up to date. `present` has the originals' ids."""
    groups = {page: present.get(url, page) for page, url in marked.items()}  # the original's id
    changed |= {page for page, first in groups.items() if page == first}
    alike = _candidates(store, crawl, changed)
    touched = changed.intersection([*groups, *groups.values()])
    touched.update(alike)  # one that is now a copy may have been an original
    for _ in range(2):  # a worker may have named a copy as the original
        touched |= {first for page, first in groups.items() if page in touched}
    old = {page for page in marked if groups[page] in touched}
    # Short copies may share no band.
    ids = {*alike, *old, *map(groups.__getitem__, old)}
    originals = _Originals(store)
    found = {page.id: originals.find(page) for page in _best_first(list(map(store.page, ids)))}
    return {page: url for page, url in (marked | found).items() if url}


def surviving_copies(store: Store, crawl: str, gone: list[int]) -> Iterator[tuple[int, str]]:
    """Those of these gone pages that have a copy among the others, each with its URL."""
    wanted = {band for page in gone for band in store.fingerprint(page).bands}
    alike = [
        page
        for page, packed in (store.bands(crawl) if wanted else ())
        if not wanted.isdisjoint(Fingerprint.unpacked(b"", packed).bands)
    ]
    left, lost = (_best_first(list(map(store.page, ids))) for ids in (alike, gone))
    urls = {page.url for page in left}
    for pages in ([*left, *lost], [*lost, *left]):  # either may have a line more
        originals = _Originals(store)
        found = {page.url: originals.find(page) for page in pages}
        copies = {original: url for url, original in reversed(found.items()) if url in urls}
        for page in lost:
            if url := found[page.url] if found[page.url] in urls else copies.get(page.url):
                yield page.id, url


def _best_first(pages: list[Page]) -> list[Page]:
    """The URL that pages name as canonical, or the shortest; but of its versions, the newest.

    Last come pages that the feeds leave out, and untranslated ones under another language's code.
    """
    addresses = {address_of(page.url, page.language) for page in pages}
    named = {page.canonical for page in pages if page.canonical and page.canonical != page.url}
    named_documents = {split_version(url)[0] for url in named}

    def rank(page: Page) -> tuple[object, ...]:
        document, age = split_version(page.url)
        number = age if age[:1] == (0,) else ()  # among names, such as "stable", the site chooses
        within = number, page.url not in named, age, page.url
        codes = editions(page.url).items()
        is_fallback = any(code != page.language and at in addresses for code, at in codes)
        last = page.kind != "article", is_fallback
        return *last, document not in named_documents, len(document), document, within

    return sorted(pages, key=rank)


class _Originals:
    """Takes pages in turn. A copy is near an original, and states nothing that this does not."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._same: dict[bytes | int, str] = {}  # by digest, and by the hash of a reading
        self._alike: dict[bytes, list[tuple[Page, bytes]]] = defaultdict(list)  # by band
        self._pages: dict[int, Page] = {}
        self._read = lru_cache(maxsize=200)(self._reading)

    def find(self, page: Page) -> str | None:
        """The URL of its original. An original is noted for later pages to find."""
        mark = self._store.fingerprint(page.id)
        if not mark.bands:
            return None
        if original := self._same.get(mark.digest):
            return original
        self._pages[page.id] = page
        reading = self._read(page.id)
        key = reading.key
        alike = {p.id: (p, sketch) for band in mark.bands for p, sketch in self._alike[band]}
        near = (
            other.url
            for other, sketch in alike.values()
            if reading.repeats(self._read(other.id)) and is_near(mark.sketch, sketch)
        )
        original = self._same.get(key) or next(near, None)
        self._same[mark.digest] = self._same[key] = original or page.url
        for band in () if original else mark.bands:
            if len(self._alike[band]) < _MOST_COMPARED:
                self._alike[band].append((page, mark.sketch))
        return original

    def _reading(self, page_id: int) -> Wording:
        page = self._pages[page_id]
        title, text = page.title, self._store.text(page_id)
        if split_version(page.url)[1]:
            title, text = _DOTTED.sub("", title), _VERSION_LABEL.sub("", text)
        return Wording.of(title, text)


def _candidates(store: Store, crawl: str, changed: set[int]) -> list[int]:
    """The changed pages that share a band with another, and the first few others that have it."""
    if not (changed and (alike := sharing(store.bands(crawl), np.uint64))):
        return []
    ids, packed = list(alike), b"".join(alike.values())
    _, bands, counts = np.unique(
        np.frombuffer(packed, np.uint64), return_inverse=True, return_counts=True
    )
    owners = np.repeat(ids, len(bands) // len(ids))
    is_changed = np.isin(owners, list(changed.intersection(ids)))
    is_shared = (counts[bands] > 1) & np.isin(bands, bands[is_changed])
    others = np.flatnonzero(is_shared & ~is_changed)
    others = others[leading(bands[others], -owners[others], _MOST_EARLIER)]
    return list({*owners[is_shared & is_changed].tolist(), *owners[others].tolist()})
