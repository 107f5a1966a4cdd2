"""The map of one site of a stored crawl."""

from collections import Counter

from t2s_project.errors import InputError
from t2s_project.page.document import PageError
from t2s_project.page.urls import host_of, origin_of
from t2s_project.sitemap.addresses import Extent
from t2s_project.sitemap.infer import infer_map
from t2s_project.sitemap.model import Method, SiteMap
from t2s_project.sitemap.site import Site
from t2s_project.store.model import Page
from t2s_project.store.store import Store


def stored_map(
    store: Store,
    crawl: str,
    site: str | None = None,
    *,
    method: Method = "t2s",
    max_pages: int | None = None,
) -> SiteMap:
    """The tree of a crawl's pages on one site, from their stored bodies. Raises InputError.

    `site` is a host as in `Store.host_counts`, or the canonical URL of the root. Without it,
    the host with the most pages is mapped. Past `max_pages`, the deepest URLs are left out.
    """
    pages = [page for page in store.pages(crawl, order="url") if page.url.startswith("http")]
    root = site if site and "://" in site else None
    extent = Extent(root) if root else _extent_of(pages, site)
    pages = [page for page in pages if extent and extent.holds(page.url) and not page.soft_error]
    if extent is None or not pages:
        hosts = ", ".join(filter(None, list(store.host_counts(crawl))[:5])) or "none"
        raise InputError(
            f"The crawl {crawl!r} has no pages of {site or 'any site'}. Its main hosts: {hosts}."
        )
    pages.sort(key=lambda page: (page.url != root, page.url.count("/"), len(page.url)))
    collected = Site(extent, method)
    for page in pages[:max_pages]:
        headers, body = store.response(page.id)
        try:
            collected.add(page.url, body, headers)
        except PageError:
            collected.add_leaf(page.url, page.title)
    return infer_map(collected, root)


def _extent_of(pages: list[Page], host: str | None) -> Extent | None:
    """The origin with the most pages, among those of the host if one is given."""
    origins = Counter(origin_of(page.url) for page in pages if host in (None, host_of(page.url)))
    return Extent(f"{origins.most_common(1)[0][0]}/") if origins else None
