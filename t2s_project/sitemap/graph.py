"""A collected site with its links resolved to pages."""

from collections import Counter, deque
from collections.abc import Iterator
from functools import cached_property

from t2s_project.sitemap.addresses import first_page, fold, unnumbered
from t2s_project.sitemap.site import NOWHERE, Site


class Graph:
    """Pages are indexes into `pages`. Copies of other pages are not among the `members`."""

    def __init__(self, site: Site, root_url: str) -> None:
        root = site.number(root_url)
        self.pages = site.pages
        self.page_of = site.resolution()
        self.root = self.page_of[root]
        self.members = sorted(set(self.page_of) - {NOWHERE}, key=lambda i: self.pages[i].url)
        self.addresses = {page: fold(self.pages[page].url) for page in self.members}
        self.at = {address: page for page, address in reversed(self.addresses.items())}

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
