"""The map of one site of a stored crawl."""

from collections import Counter
from collections.abc import Iterable
from itertools import islice

from t2s_project.errors import InputError
from t2s_project.page.document import PageError
from t2s_project.page.urls import host_of
from t2s_project.sitemap.infer import infer_map
from t2s_project.sitemap.model import Method, SiteMap
from t2s_project.sitemap.site import Extent, Site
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

    `site` is a host, with or without a port, or the canonical URL of the root. Without it,
    the site with the most pages is mapped. Past `max_pages`, the deepest URLs are left out.
    """
    root = site if site and "://" in site else None
    extent = Extent(root) if root else _extent_of(stored_sites(store, crawl), site)
    urls = [url for url in store.urls(crawl) if extent and url[:4] == "http" and extent.holds(url)]
    urls.sort(key=lambda url: (url != root, url.count("/"), len(url), url))
    found = (store.find(crawl, url) for url in urls)
    sound = (page for page in found if page and not page.soft_error)
    pages = list(islice(sound, max_pages and min(max_pages, len(urls))))
    if extent is None or not pages:
        hosts = ", ".join(list(stored_sites(store, crawl))[:5]) or "none"
        raise InputError(
            f"The crawl {crawl!r} has no pages of {site or 'any site'}. Its main hosts: {hosts}."
        )
    collected = Site(extent, method)
    for page in pages:
        headers, body = store.response(page.id)
        try:
            collected.add(page.url, body, headers)
        except PageError:
            collected.add_leaf(page.url, page.title)
    return infer_map(collected, root)


def stored_sites(store: Store, crawl: str) -> dict[str, int]:
    """Pages by site, most first. A site is a host and any port, with or without "www."."""
    urls = (url for url in store.urls(crawl) if url.startswith("http"))
    sites = Counter(url.split("/", 3)[2].removeprefix("www.") for url in urls)
    return dict(sorted(sites.items(), key=lambda site: (-site[1], site[0])))


def _extent_of(sites: Iterable[str], wanted: str | None) -> Extent | None:
    """The site of that name; or else the first on that host, or the first of all."""
    name = wanted and wanted.removeprefix("www.")
    fitting = [site for site in sites if name in (None, site, host_of(f"http://{site}/"))]
    return Extent(f"http://{name if name in fitting else fitting[0]}/") if fitting else None
