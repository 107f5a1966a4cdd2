"""The map of a collected site."""

from os.path import commonprefix

from t2s_project.sitemap.evidence import weigh
from t2s_project.sitemap.graph import Graph
from t2s_project.sitemap.model import SiteMap
from t2s_project.sitemap.site import NOWHERE, Site
from t2s_project.sitemap.tree import build_tree


def infer_map(site: Site, root_url: str | None = None) -> SiteMap:
    """The hierarchy under a page, by the site's method; without one, under its home page.

    A root that is not among the pages is stood in for, so that the result is still one tree.
    """
    if not site.pages:
        return []
    root_url = root_url or _home(site)
    graph = Graph(site, root_url)
    if graph.root == NOWHERE:
        site.add_leaf(root_url, "", noindex=True)
        site.redirect(root_url, root_url)
        graph = Graph(site, root_url)
    if site.blocks is None:
        return build_tree(graph, weigh(graph))
    from t2s_project.sitemap.smg.hubs import hub_edges

    return build_tree(graph, hub_edges(graph, site.blocks))


def _home(site: Site) -> str:
    """The page of the folder that holds all pages, or a page in it that most others link to."""
    first = site.pages[0].url
    origin = "/".join(first.split("/", 3)[:3])
    paths = [page.url.partition("?")[0].split("/", 3)[3] for page in site.pages]
    folder = f"{origin}/{commonprefix(paths)}".rpartition("/")[0] + "/"  # noqa: RUF071
    if not site.extent.holds(folder):
        return first
    graph = Graph(site, folder)
    if graph.root != NOWHERE:
        return folder
    for page, count in graph.linked.most_common(1):
        if 2 * count > len(graph.members) and site.pages[page].url.count("/") == folder.count("/"):
            return site.pages[page].url
    return folder
