from t2s_project.sitemap.infer import infer_map
from t2s_project.sitemap.site import Extent, Site

ORIGIN = "http://site.test"
HTML = {"content-type": "text/html; charset=utf-8"}


def collect(pages, method="t2s"):
    site = Site(Extent(f"{ORIGIN}/"), method)
    for path, markup in pages.items():
        site.add(ORIGIN + path, markup.encode(), HTML)
    return site


def parents_in(nodes, origin=ORIGIN):
    return {n.url.removeprefix(origin): n.parent and n.parent.removeprefix(origin) for n in nodes}


def parents(pages, method="t2s"):
    return parents_in(infer_map(collect(pages, method), f"{ORIGIN}/"))


def assert_tree(nodes):
    """Each page once, and in pre-order under one root."""
    assert len({node.url for node in nodes}) == len(nodes)
    assert (nodes[0].parent, nodes[0].depth) == (None, 0)
    way = [nodes[0].url]
    for node in nodes[1:]:
        assert node.depth > 0
        assert node.parent == way[node.depth - 1]
        way[node.depth :] = [node.url]
