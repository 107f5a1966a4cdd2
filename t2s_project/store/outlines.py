"""The stored outlines of a crawl's pages, and the templates that were learned from them."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec import Struct, msgpack

from t2s_project.page.outline import Cutter, Outline
from t2s_project.page.template import Template
from t2s_project.store.reader import Reader
from t2s_project.store.results import Results

_OUTLINE = msgpack.Decoder(Outline)
_OF_CRAWL = "FROM outlines CROSS JOIN pages ON id = page WHERE crawl = ?"


class SiteTemplates(Struct, frozen=True):
    """A part of the model of the corpus. A site without a template is left out."""

    by_site: dict[int, Template] = {}


class StoredOutline(NamedTuple):
    page: int
    is_new: bool
    outline: Outline


def stored_templates(store: Reader, crawl: str) -> dict[int, Template]:
    return (Results(store, crawl).load(SiteTemplates) or SiteTemplates()).by_site


def stored_cutter(store: Reader, page: int) -> Cutter | None:
    """Leaves out of a page's body what its stored text leaves out."""
    packed = store.database.value("SELECT outline FROM outlines WHERE page = ?", (page,))
    return outline.same_cut if packed and (outline := _OUTLINE.decode(packed)).cut else None


class Outlines:
    """Those of one crawl."""

    def __init__(self, store: Reader, crawl: str) -> None:
        self._database, self._crawl = store.database, store.crawl_id(crawl)

    def new_sites(self) -> list[int]:
        """Those with pages that have been stored since the last final filing."""
        return self._database.column(f"SELECT DISTINCT site {_OF_CRAWL} AND is_new", (self._crawl,))

    def of_site(self, site: int, *, are_new: bool, limit: int = -1) -> Iterator[StoredOutline]:
        """The latest first. The caller may write meanwhile."""
        test = f"site = ? AND {'is_new' if are_new else 'NOT is_new'}"
        sql = f"SELECT page {_OF_CRAWL} AND {test} ORDER BY page DESC LIMIT ?"
        for page in self._database.column(sql, (self._crawl, site, limit)):
            packed = self._database.value("SELECT outline FROM outlines WHERE page = ?", (page,))
            yield StoredOutline(page, are_new, _OUTLINE.decode(packed))
