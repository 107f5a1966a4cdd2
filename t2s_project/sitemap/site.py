"""A site's extent and link graph, collected page by page as the few numbers that its map needs."""

import re
from array import array
from collections import Counter, deque
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial
from hashlib import blake2b
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple
from zlib import crc32

from t2s_project.page.document import PageError
from t2s_project.page.head import directives
from t2s_project.page.html import HtmlPage
from t2s_project.page.limits import MAX_TITLE_LENGTH
from t2s_project.page.parse import checked_kind
from t2s_project.sitemap import outline
from t2s_project.sitemap.model import Method
from t2s_project.sitemap.outline import GroupReader, LinkEntry, LinkGroup

_DEFAULT_FILE = re.compile(r"/(?:index|[Dd]efault)\.(?:[sx]?html?|php|aspx?|jsp)$")
_PAGE_NUMBER = re.compile(r"/page[/-]?\d+(?:\.html?)?$|[?&](?:page|paged|offset|start)=\d+$")
_LAST_DIGITS = re.compile(r"\d{1,4}(\.[a-z]{3,5})$")

if TYPE_CHECKING:
    from t2s_project.sitemap.smg import Blocks

NOWHERE = -1
# Menus that differ a little on every page would take memory by the square of the site's size.
MAX_ENTRIES = 5_000_000
_GROUP_SIZE = 12  # the memory of a group itself, in entries
_ENTRIES_WHEN_FULL = 200
MAX_URLS = 500_000


def fold(url: str) -> str:
    """A canonical URL without the parts that seldom tell two pages apart.

    >>> fold("https://www.example.org/a/index.html?b"), fold("http://example.org/")
    ('example.org/a?b', 'example.org')
    """
    address, mark, query = url.partition("://")[2].removeprefix("www.").partition("?")
    return _DEFAULT_FILE.sub("", address).rstrip("/") + mark + query


def folders(folded: str) -> list[str]:
    """The folded addresses above one, nearest first.

    >>> folders("example.org/a/b?c")
    ['example.org/a/b', 'example.org/a', 'example.org']
    """
    address, mark, _ = folded.partition("?")
    found = [address] if mark else []
    while address := address.rpartition("/")[0]:
        found.append(address)
    return found


def first_page(folded: str) -> str:
    """The start of the listing that a folded address continues; itself if it continues none.

    >>> first_page("example.org/blog/page/2"), first_page("example.org/news?page=3")
    ('example.org/blog', 'example.org/news')
    """
    return _PAGE_NUMBER.sub("", folded)


def unnumbered(folded: str) -> list[str]:
    """What the first page would be, if the digits that end a file's name count pages.

    >>> unnumbered("example.org/a12.html"), unnumbered("example.org/index2.html")
    (['example.org/a.html', 'example.org/a1.html'], ['example.org'])
    """
    if not (found := _LAST_DIGITS.search(folded)):
        return []
    cuts = range(found.start(), found.start(1))
    return [_DEFAULT_FILE.sub("", folded[:cut] + found[1]) for cut in cuts]


class Extent:
    """One host and port, with or without "www.", by either scheme; or one folder of it.

    >>> docs = Extent("https://example.org/docs/")
    >>> docs.holds("http://www.example.org/docs/a"), docs.holds("https://example.org/docs2")
    (True, False)
    >>> Extent("https://example.org/docs/a.html").holds("https://example.org/b")
    True
    """

    def __init__(self, url: str) -> None:
        address = url.partition("?")[0]
        self.host = fold(address).partition("/")[0]
        is_folder = address.endswith("/") or _DEFAULT_FILE.search(address)
        self.folder = fold(address) if is_folder else self.host

    def holds(self, url: str) -> bool:
        return f"{fold(url).partition('?')[0]}/".startswith(f"{self.folder}/")

    def shares_host(self, url: str) -> bool:
        return fold(url).partition("?")[0].partition("/")[0] == self.host


class SitePage(NamedTuple):
    """A page's own statements. The URLs in them are numbers."""

    url: str
    title: str
    noindex: bool
    heading: str = ""
    relations: dict[str, int] = {}
    links: Sequence[int] = ()
    trail: tuple[int, ...] = ()
    opening: frozenset[int] = frozenset()  # digests of the fragments that lead to its top
    groups: tuple[LinkGroup, ...] = ()


def unpack(entries: bytes) -> Iterator[tuple[int, int, int]]:
    """Each entry's URL, the digest of its fragment (0 for none) and the URL it is under."""
    numbers = array("i", entries)
    return zip(numbers[::3], numbers[1::3], numbers[2::3], strict=True)


class Site:
    """The pages seen so far. Bodies are not kept, and a repeated menu is kept once."""

    def __init__(self, extent: Extent, method: Method = "t2s") -> None:
        self.extent = extent
        self.pages: list[SitePage] = []
        self.blocks: Blocks | None = None
        self._numbers: dict[str, int] = {}
        self._redirects: dict[str, str] = {}
        self._originals: dict[object, str] = {}
        self._shared: dict[bytes, bytes] = {}
        self._entries = 0
        if method == "smg":
            from t2s_project.sitemap import smg

            self.blocks = smg.Blocks()

    def add(self, url: str, body: bytes, headers: Mapping[str, str]) -> tuple[str, ...]:
        """Take an HTML page, and return the links to follow. Raises PageError."""
        if checked_kind(url, body, headers) != "html":
            raise PageError("not HTML")
        page = HtmlPage(url, body, headers)
        heading, relations = outline.main_heading(page), outline.link_relations(page)
        name = heading.text[:MAX_TITLE_LENGTH] if heading else ""
        title = page.head.title[:MAX_TITLE_LENGTH] or name
        robots = page.head.robots | directives(headers.get("x-robots-tag", ""))
        follow = () if "nofollow" in robots else outline.followed_links(page, relations)
        refresh = relations.get("refresh", url)
        if refresh != url and sum(len(run.text) for run in page.layout.runs) < 500:
            self.redirect(url, refresh)
            return follow
        keys = blake2b(body, digest_size=16).digest(), (fold(url), title)
        if original := next(filter(None, map(self._originals.get, keys)), None):
            self.redirect(url, original)
            return ()
        self._originals |= dict.fromkeys(keys, url)
        if self.blocks:
            self.blocks.add(len(self.pages), page, self.number)
        self._numbers.setdefault(url, len(self._numbers))
        most = _ENTRIES_WHEN_FULL if self._entries > MAX_ENTRIES else None
        links = array("i", [n for n in map(self.number, follow) if n != NOWHERE][:most])
        self._entries += len(links) // 3
        groups = () if self.blocks else GroupReader(page, name).groups(partial(self._pack, most))
        opening = outline.opening_ids(page.root, heading.element) if heading else ()
        kept = SitePage(
            url,
            title,
            "noindex" in robots,
            name,
            {relation: self.number(target) for relation, target in relations.items()},
            links,
            tuple(map(self.number, outline.declared_trail(page))),
            frozenset(map(_fragment_key, opening)),
            tuple(group for group in islice(groups, most) if group.entries),
        )
        self.pages.append(kept)
        return follow

    def add_leaf(self, url: str, title: str, *, noindex: bool = False) -> None:
        """Take a page of which only the title is known."""
        self._numbers.setdefault(url, len(self._numbers))
        self.pages.append(SitePage(url, title, noindex))

    def redirect(self, url: str, target: str) -> None:
        """Note that links to one URL mean another."""
        self._redirects[url] = target

    def resolution(self) -> list[int]:
        """For each URL's number, the index of the page that it means, or NOWHERE."""
        exact = {page.url: index for index, page in enumerate(self.pages)}
        folded = {fold(url): index for url, index in reversed(exact.items())}

        def find(url: str) -> int:
            for _ in range(10):
                url = self._redirects.get(url, url)
            return exact.get(url, folded.get(fold(url), NOWHERE))

        found = [*map(find, self._numbers), NOWHERE]  # the last is what NOWHERE itself indexes
        copies = {}
        for index, page in enumerate(self.pages):
            original = found[page.relations.get("canonical", NOWHERE)]
            if original not in (NOWHERE, index) and original not in copies:
                other = self.pages[original]
                # Some sites name their home page as the canonical form of every page.
                if page.heading and (page.title, page.heading) == (other.title, other.heading):
                    copies[index] = original
        for index in reversed(copies):
            copies[index] = copies.get(copies[index], copies[index])
        return [copies.get(index, index) for index in found]

    def numbers_of(self, url: str) -> set[int]:
        """Those of all its spellings."""
        address = fold(url)
        return {number for other, number in self._numbers.items() if fold(other) == address}

    def absent_parents(self, page_of: list[int]) -> dict[int, str]:
        """By number, the URLs of no page here that an up link or a nested list names as parents."""
        named = {page.relations.get("up", NOWHERE) for page in self.pages}
        named.update(under for entries in self._shared for _, _, under in unpack(entries))
        return {n: url for url, n in self._numbers.items() if n in named and page_of[n] == NOWHERE}

    def _pack(self, most: int | None, entries: list[LinkEntry]) -> bytes:
        numbers = array("i")
        for url, fragment, under in entries[:most]:
            if (target := self.number(url)) != NOWHERE:
                numbers.extend((target, _fragment_key(fragment), self.number(under)))
        packed = numbers.tobytes()
        self._entries += _GROUP_SIZE + (0 if packed in self._shared else len(numbers) // 3)
        return self._shared.setdefault(packed, packed)

    def number(self, url: str) -> int:
        """The number that stands for a URL; NOWHERE for one outside the site."""
        number = self._numbers.get(url)
        if number is None:
            if not url or len(self._numbers) >= MAX_URLS or not self.extent.holds(url):
                return NOWHERE
            number = self._numbers[url] = len(self._numbers)
        return number


def _fragment_key(fragment: str) -> int:
    return crc32(fragment.encode()) >> 1


class SiteGraph:
    """Pages are indexes into `pages`. Copies of other pages are not among the `members`.

    Those from `first_absent` on are known only as parents, since a crawl has not reached them.
    """

    def __init__(self, site: Site, root_url: str, *, with_absent: bool = False) -> None:
        root = site.number(root_url)
        self.pages, self.first_absent = list(site.pages), len(site.pages)
        self.page_of = site.resolution()
        self.root = self.page_of[root]
        if with_absent:
            self._add_absent(site.absent_parents(self.page_of))
        self.members = sorted(set(self.page_of) - {NOWHERE}, key=lambda i: self.pages[i].url)
        self.addresses = {page: fold(self.pages[page].url) for page in self.members}
        self.at = {address: page for page, address in reversed(self.addresses.items())}

    def _add_absent(self, urls: dict[int, str]) -> None:
        added: dict[str, int] = {}
        for number, url in urls.items():
            self.page_of[number] = added.setdefault(fold(url), len(self.pages))
            if self.page_of[number] == len(self.pages):
                self.pages.append(SitePage(url, "", noindex=True))

    def links(self, page: int) -> Iterator[int]:
        """The other pages that one links to, in the order of its text."""
        targets = dict.fromkeys(map(self.page_of.__getitem__, self.pages[page].links))
        return (target for target in targets if target not in (NOWHERE, page))

    def first_of(self, page: int) -> int:
        """The first page of the listing that one continues; else the page itself."""
        address = self.addresses[page]
        if (first := first_page(address)) != address:
            return self.at.get(first, page)
        for first in unnumbered(address):
            other = self.at.get(first, page)
            if other != page and self.pages[other].title == self.pages[page].title:
                return other
        return page

    def related(self, page: int, relation: str) -> int:
        """The page that one calls its up, next, prev or category; or NOWHERE."""
        target = self.page_of[self.pages[page].relations.get(relation, NOWHERE)]
        return NOWHERE if target == page else target

    @cached_property
    def linked(self) -> Counter[int]:
        """How many pages link to each."""
        return Counter(target for page in self.members for target in self.links(page))

    @cached_property
    def clicks(self) -> dict[int, int]:
        """The fewest links from the root to each page; a large number where none lead."""
        found, waiting = {self.root: 0}, deque([self.root])
        while waiting:
            page = waiting.popleft()
            for target in self.links(page):
                if target not in found:
                    found[target] = found[page] + 1
                    waiting.append(target)
        return {page: found.get(page, len(self.pages)) for page in self.members}

    @cached_property
    def previous(self) -> dict[int, int]:
        """The page before each in reading order. A page's own word counts most."""
        found = {self.related(page, "next"): page for page in self.members}
        for page in self.members:
            if (before := self.related(page, "prev")) != NOWHERE:
                found[page] = before
        return {page: before for page, before in found.items() if page not in (NOWHERE, self.root)}

    @cached_property
    def reading_order(self) -> dict[int, int]:
        """Every page, each after the one before it, with the page where its chain starts."""
        order: dict[int, int] = {}
        for page in self.members:
            chain: dict[int, None] = {}
            while page != NOWHERE and page not in order and page not in chain:
                chain[page] = None
                page = self.previous.get(page, NOWHERE)
            if chain:
                order |= dict.fromkeys(reversed(chain), order.get(page, next(reversed(chain))))
        return order
