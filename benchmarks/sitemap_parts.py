"""Site maps of partial crawls, which lack many pages' parents. benchmarks.sitemap runs this."""

import heapq
import random
from collections.abc import Callable, Iterator
from copy import copy
from pathlib import Path
from statistics import mean

from t2s_project.sitemap.infer import infer_map
from t2s_project.sitemap.site import Extent, Site, SiteGraph

ORIGIN, HOME = "http://site.test", "/index.html"
_HTML = {"content-type": "text/html; charset=utf-8"}
_REPEATS = 4


def read_site(folder: Path, body_of: Callable[[str], bytes]) -> Site:
    site = Site(Extent(f"{ORIGIN}/"))
    for path in sorted(f"/{file.relative_to(folder)}" for file in folder.rglob("*.html")):
        site.add(ORIGIN + path, body_of(path), _HTML)
    return site


def crawled(graph: SiteGraph, seeds: list[int], size: int, worth: dict[int, float]) -> set[int]:
    """Best first."""
    found: set[int] = set()
    waiting = [(-2.0, seed) for seed in seeds]
    while waiting and len(found) < size:
        if (page := heapq.heappop(waiting)[1]) not in found:
            found.add(page)
            for target in graph.links(page):
                heapq.heappush(waiting, (-worth[target], target))
    return found


def parts(site: Site, truth: dict[str, str]) -> Iterator[Site]:
    """A tenth or a third of the site: from its home page or three inner ones, by made-up scores.

    Half of a page's score is its parent's own, so that a crawl prefers some sections.
    """
    graph = SiteGraph(site, ORIGIN + HOME)
    paths = {page: site.pages[page].url.removeprefix(ORIGIN) for page in graph.members}
    inner = [page for page, path in paths.items() if path in truth]
    for repeat in range(_REPEATS):
        for share in (0.1, 0.33):
            chance = random.Random(f"{repeat} {share}")
            own = {path: chance.random() / 2 for path in paths.values()}
            worth = {
                page: own[path] + own.get(truth.get(path, ""), 0) for page, path in paths.items()
            }
            for seeds in ([graph.root], chance.sample(inner, 3)):
                part = copy(site)
                found = crawled(graph, seeds, int(share * len(paths)), worth)
                part.pages = [site.pages[page] for page in sorted(found)]
                yield part


def placed(part: Site, truth: dict[str, str]) -> Iterator[tuple[str, str | None, list[str]]]:
    """Each page with its parent in the map, and its crawled ancestors, nearest first."""
    paths = {page.url: page.url.removeprefix(ORIGIN) for page in part.pages}
    for node in infer_map(part):
        if (path := paths.get(node.url)) in truth:
            above = [path]
            while above[-1] in truth and truth[above[-1]] not in above:
                above.append(truth[above[-1]])
            found = (page for page in dict.fromkeys([*above[1:], HOME]) if ORIGIN + page in paths)
            yield path, paths.get(node.parent or ""), list(found)


def part_rates(site: Site, truth: dict[str, str]) -> tuple[float, float]:
    """The shares of pages under their nearest crawled ancestor, and under no ancestor at all."""
    rates = []
    for part in parts(site, truth):
        rows = [(parent, above or [None]) for _, parent, above in placed(part, truth)]
        right = mean(parent == above[0] for parent, above in rows)
        rates.append((right, mean(bool(parent) and parent not in above for parent, above in rows)))
    return mean(right for right, _ in rates), mean(wrong for _, wrong in rates)
