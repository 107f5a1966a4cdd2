"""What URLs say about a site: its extent, its folders, and the spellings of one page."""

import re

_DEFAULT_FILE = re.compile(r"/(?:index|[Dd]efault)\.(?:[sx]?html?|php|aspx?|jsp)$")
_PAGE_NUMBER = re.compile(r"/page[/-]?\d+(?:\.html?)?$|[?&](?:page|paged|offset|start)=\d+$")
_LAST_DIGITS = re.compile(r"\d{1,4}(\.[a-z]{3,5})$")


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
