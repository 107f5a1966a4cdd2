"""A site's hierarchy: a greedy spanning tree over the votes for each page's parent."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from heapq import nsmallest
from os.path import commonprefix

from t2s_project.sitemap.model import DEEPEST_LEVEL, Edge, Node, SiteMap
from t2s_project.sitemap.site import NOWHERE, Site, SiteGraph, SitePage, folders
from t2s_project.sitemap.votes import Tally, Vote, listing_votes, trail_votes

_NUMBER = re.compile(r"(?:[^\W\d]{2,12}\s)?((?:\d{1,3}|[A-Z])(?:\.\d{1,3})*)[.:]?\s")
_MENTIONS = frozenset(["listing", "menu", "link"])
_FIRM = 1.0  # a total above what a passing mention gives


def infer_map(site: Site, root_url: str | None = None) -> SiteMap:
    """The hierarchy under a page, by the site's method; without one, under its home page.

    A root that is not among the pages is stood in for, so that the result is still one tree.
    """
    if not site.pages:
        return []
    root_url = root_url or _home(site)
    if SiteGraph(site, root_url).root == NOWHERE:
        site.add_leaf(root_url, "", noindex=True)
        site.redirect(root_url, root_url)
    graph = SiteGraph(site, root_url, with_absent=site.blocks is None)
    if site.blocks is None:
        return build_tree(graph, _ranked(graph, _tally(graph)))
    from t2s_project.sitemap.smg import hub_edges

    return build_tree(graph, hub_edges(graph, site.blocks))


def _home(site: Site) -> str:
    """The page of the folder that holds all pages, or a page in it that most others link to."""
    first = site.pages[0].url
    origin = "/".join(first.split("/", 3)[:3])
    paths = [page.url.partition("?")[0].split("/", 3)[3] for page in site.pages]
    folder = f"{origin}/{commonprefix(paths)}".rpartition("/")[0] + "/"  # noqa: RUF071
    if not site.extent.holds(folder):
        return first
    graph = SiteGraph(site, folder)
    if graph.root != NOWHERE:
        return folder
    # The folder may have a page that the crawl has not reached.
    home = site.numbers_of(folder)
    least = max(len(graph.members) / 2, sum(not home.isdisjoint(p.links) for p in site.pages))
    for page, count in graph.linked.most_common(1):
        if count > least and site.pages[page].url.count("/") == folder.count("/"):
            return site.pages[page].url
    return folder


def build_tree(graph: SiteGraph, edges: Iterable[Edge]) -> SiteMap:
    """Take each edge, best first, unless its child has a parent or it would close a cycle.

    Pages left over go under the root. Those past the depth limit go beside their parent, and
    an absent page's children take its place.
    """
    below = defaultdict(list)
    for edge in _choose(graph, edges):
        below[edge.parent].append(edge)
    turn = {page: index for index, page in enumerate(graph.reading_order)}
    nodes: SiteMap = []
    waiting: list[tuple[int, str, Node | None]] = [(graph.root, "root", None)]
    while waiting:
        page, evidence, above = waiting.pop()
        about = graph.pages[page]
        parent, depth = (above.url, above.depth + 1) if above else (None, 0)
        node = Node(about.url, about.title, parent, depth, evidence, not about.noindex)
        is_there = page < graph.first_absent
        nodes += [node] * is_there
        holder = node if is_there and depth < DEEPEST_LEVEL else above
        children = _in_order(graph, page, below[page], turn)
        waiting += [(edge.child, edge.evidence, holder) for edge in reversed(children)]
    return nodes


def _choose(graph: SiteGraph, edges: Iterable[Edge]) -> Iterable[Edge]:
    tops = {page: page for page in graph.members}  # union-find: towards the top of each subtree
    chosen: dict[int, Edge] = {}
    for edge in edges:
        if edge.child in chosen or edge.child == graph.root:
            continue
        top = edge.parent
        while tops[top] != top:
            tops[top] = tops[tops[top]]
            top = tops[top]
        if top != edge.child:
            tops[edge.child] = top
            chosen[edge.child] = edge
    others = (page for page in graph.members if page != graph.root)
    return (chosen.get(page, Edge(page, graph.root, "none")) for page in others)


def _in_order(graph: SiteGraph, page: int, edges: list[Edge], turn: dict[int, int]) -> list[Edge]:
    """By their parent's links, else by number; those on one chain together, in reading order."""

    def rank(edge: Edge) -> tuple[int, list[tuple[bool, str]]]:
        parts = _number(graph.pages[edge.child]).split(".")
        return place.get(edge.child, len(place)), [(p.isalpha(), p.zfill(3)) for p in parts]

    if len(edges) < 2:
        return edges
    place = {target: index for index, target in enumerate(graph.links(page))}
    chains: dict[int, list[Edge]] = defaultdict(list)
    for edge in sorted(edges, key=rank):
        chains[graph.reading_order[edge.child]].append(edge)
    return [
        edge for chain in chains.values() for edge in sorted(chain, key=lambda e: turn[e.child])
    ]


def _tally(graph: SiteGraph) -> Tally:
    tally = Tally()
    for page in graph.members:  # links that say what they are
        tally.add([Vote(page, graph.related(page, "up"), "up link")])
        tally.add([Vote(page, graph.related(page, "category"), "category")])
    for source in (trail_votes, listing_votes, number_votes, path_votes):
        tally.add(source(graph))
    for vote in link_votes(graph):
        if vote.parent == graph.root or not tally.has(vote.parent, vote.child, "listing"):
            tally.add([vote])
    _drop_cross_references(graph, tally)
    for page in graph.members:
        tally.add(_kinship_votes(graph, page, tally.scores(page)))
    _follow_reading_order(graph, tally)
    return tally


def _ranked(graph: SiteGraph, tally: Tally) -> list[Edge]:
    """The possible edges of the tree, best first.

    A tag page and its posts list each other, and nothing else gives the tag page a place.
    So of two opposite edges only the stronger stays, and a page with no place is a poor parent.
    """
    scores = {page: tally.scores(page) for page in graph.members}
    scores[graph.root] = {}
    kept = {
        page: [(p, score) for p, score in found.items() if score >= scores[p].get(page, 0)][:8]
        for page, found in scores.items()
    }
    placed = {graph.root} | {page for page, found in kept.items() if found and found[0][1] > _FIRM}
    rows = [
        (-score if parent in placed else -0.6 * score, graph.clicks[parent], page, parent)
        for page, found in kept.items()
        for parent, score in found
    ]
    rows.sort(key=lambda row: row[:2])
    return [Edge(page, parent, tally.reason(page, parent)) for _, _, page, parent in rows]


def path_votes(graph: SiteGraph) -> Iterator[Vote]:
    """The page of the nearest folder above. That the root is above a page says little."""
    for page, address in graph.addresses.items():
        yield Vote(page, graph.first_of(page), "pagination")
        for folder in folders(address):
            parent = graph.at.get(folder, graph.at.get(f"{folder}.html"))
            if parent is not None:
                yield Vote(page, parent, "URL path", 0.02 if parent == graph.root else 1.0)
                break


def number_votes(graph: SiteGraph) -> Iterator[Vote]:
    """Section 4.2 is part of chapter 4, if its folder has just one page of that number."""
    numbered: dict[tuple[str, str], list[int]] = defaultdict(list)
    for page in graph.members:
        about = graph.pages[page]
        if number := _number(about):
            numbered[about.url.rpartition("/")[0], number].append(page)
    for (folder, number), pages in numbered.items():
        parents = numbered.get((folder, number.rpartition(".")[0]), [])
        if len(parents) == 1:
            yield from (Vote(page, parents[0], "numbering") for page in pages)


def _number(page: SitePage) -> str:
    found = _NUMBER.match(page.title) or _NUMBER.match(page.heading)
    return found[1] if found else ""


def link_votes(graph: SiteGraph) -> Iterator[Vote]:
    """For want of more: the pages nearest the root that link to one, other than as a neighbour."""
    sources = defaultdict(list)
    for page in sorted(graph.members, key=graph.clicks.__getitem__):
        beside = (graph.related(page, "next"), graph.related(page, "prev"))
        targets = [target for target in graph.links(page) if target not in beside]
        for target in targets:
            if graph.clicks[page] < graph.clicks[target]:
                sources[target].append((len(targets), page))
    for target, pages in sources.items():
        for size, page in nsmallest(3, pages):
            yield Vote(target, graph.first_of(page), "link", 0.5 + 0.5 / size)


def _drop_cross_references(graph: SiteGraph, tally: Tally) -> None:
    """Within a book, a mere link or list is a "see also". It would win where the parent is absent.

    A list of children follows the reading order, and then it has the vote `contents`.
    """
    for page in graph.members:
        if page >= graph.first_absent or graph.pages[page].relations.keys() & {"prev", "next"}:
            for parent in tally.resting_on(page, _MENTIONS):
                if parent != graph.root and "prev" in graph.pages[parent].relations:
                    tally.drop(page, parent)


def _kinship_votes(graph: SiteGraph, page: int, scores: dict[int, float]) -> Iterator[Vote]:
    """What only supports a candidate: the page links back to it, or lies in its folder."""
    links = set(graph.links(page)) - {graph.related(page, "next"), graph.root}
    folder = folders(graph.addresses[page])[:1]
    inner = folder != [graph.addresses[graph.root]]
    for parent, score in scores.items():
        if parent in links:
            rarity = 1 - graph.linked[parent] / len(graph.members)
            yield Vote(page, parent, "link back", rarity * min(1.0, score / 2))
        if inner and score > _FIRM and folders(graph.addresses[parent])[:1] == folder:
            yield Vote(page, parent, "URL path", min(0.95, score / 3))


def _follow_reading_order(graph: SiteGraph, tally: Tally) -> None:
    """Read in order, a page's parent is the page before it or one of that page's ancestors."""
    chosen = {page: next(iter(tally.scores(page)), NOWHERE) for page in graph.members}
    chosen[graph.root] = NOWHERE
    for page in graph.reading_order:
        if (before := graph.previous.get(page)) is None:
            continue
        scores, ancestor = tally.scores(page), before
        for _ in range(DEEPEST_LEVEL):
            if ancestor in (NOWHERE, page):
                break
            if ancestor in scores:
                tally.add([Vote(page, ancestor, "reading order", min(1.0, scores[ancestor] / 3))])
            ancestor = chosen[ancestor]
        if max(scores.values(), default=0) < _FIRM:
            own, other = (_number(graph.pages[each]).rpartition(".")[0] for each in (page, before))
            is_sibling = own == other and chosen[before] != NOWHERE
            parent = chosen[before] if is_sibling else graph.root
            tally.add([Vote(page, parent, "reading order", 0.25)])
        chosen[page] = next(iter(tally.scores(page)), NOWHERE)
