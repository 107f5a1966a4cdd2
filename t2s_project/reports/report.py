"""A crawl's figures and their report: the harvest curve, and the cluster tree as a treemap.

The treemap is squarified (Bruls et al., 2000). templates/charts.html draws them.
"""

import time
from base64 import b64encode
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from heapq import nsmallest
from importlib.resources import files
from itertools import accumulate, cycle
from textwrap import wrap
from typing import NamedTuple

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from t2s_project import __version__
from t2s_project.page.urls import canonical_url
from t2s_project.reports.regions import SeedToTarget, region_report
from t2s_project.reports.sitemap import stored_sites
from t2s_project.scoring.filing.hierarchy import ClassPath
from t2s_project.scoring.placement import UNSORTED
from t2s_project.store.model import Counts, Selection
from t2s_project.store.store import Store
from t2s_project.store.view import iso_time
from t2s_project.terminal import plain, some

_POINTS = 120
_LEAST_WINDOW = 10

COLOURS = 8
_REST = "the rest"
_MOST_TILES = 24  # in one box
_LEAST_SHARE, _DOMINANT = 0.004, 0.6
_HEADING, _LINE, _INSET, _LETTER, _PADDING = 26, 16, 4, 6.9, 14  # pixels
_LEAST_GROUP = 130, 110  # the size from which a tile shows those below it
_LEAST_LETTERS = 7  # of a name that has to be cut

_CLUSTERS = 2000
_BEST_PAGES = 20


class Point(NamedTuple):
    """The harvest after some number of pages."""

    pages: int
    on_topic: int
    recent: float  # the share on topic among the latest tenth of the crawl

    @property
    def share(self) -> float:
        return self.on_topic / self.pages


class Branch(NamedTuple):
    """A cluster with those below it, largest first."""

    path: ClassPath
    name: str  # several levels, where they hold the same pages
    pages: int  # with those below it
    children: tuple["Branch", ...]
    hidden: int  # how many smaller children are not listed
    own: int = 0  # the pages that are in none of its children


def harvest_curve(verdicts: Sequence[bool], points: int = _POINTS) -> list[Point]:
    """At most `points` evenly spaced points. The last is the whole crawl.

    >>> [point.share for point in harvest_curve([True, True, False, True], 2)]
    [1.0, 0.75]
    """
    found = [0, *accumulate(map(int, verdicts))]
    window = max(len(verdicts) // 10, _LEAST_WINDOW)
    ends = sorted({len(verdicts) * step // points for step in range(1, points + 1)} - {0})
    return [
        Point(end, found[end], (found[end] - found[max(end - window, 0)]) / min(end, window))
        for end in ends
    ]


def branches(counts: Mapping[ClassPath, int], root: ClassPath = (), limit: int = 400) -> Branch:
    """The `limit` largest clusters under `root`, from the pages filed at each path itself.

    >>> tree = branches({("A", "B", "C"): 3, ("A", "B", "D"): 1, ("E",): 2})
    >>> [(child.name, child.pages, len(child.children)) for child in tree.children]
    [('A / B', 4, 2), ('E', 2, 0)]
    """
    totals = Counter[ClassPath]()
    for path, count in counts.items():
        for depth in range(len(root), len(path) + 1) if path[: len(root)] == root else ():
            totals[path[:depth]] += count
    below: dict[ClassPath, list[ClassPath]] = defaultdict(list)
    for path in sorted(totals.keys() - {root}, key=lambda p: (p == (UNSORTED,), -totals[p], p)):
        below[path[:-1]].append(path)
    shown = set(nsmallest(limit + 1, totals, key=lambda p: (-totals[p], len(p), p)))

    def grow(path: ClassPath, start: int) -> Branch:
        while path != root and below[path] and totals[below[path][0]] == totals[path]:
            path = below[path][0]
        children = tuple(grow(child, len(path)) for child in below[path] if child in shown)
        name = " / ".join(path[start:])
        hidden = len(below[path]) - len(children)
        return Branch(path, name, totals[path], children, hidden, counts.get(path, 0))

    return grow(root, 0)


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float


class Tile(NamedTuple):
    """One rectangle. Those inside a group come after it."""

    box: Box  # in percent of the map
    path: ClassPath
    is_own: bool  # it stands for the pages filed at `path` itself, without those below
    name: str
    pages: int
    colour: int
    depth: int
    lines: list[str]  # as much of its name and count as fits


def treemap(root: Branch, width: float, height: float) -> list[Tile]:
    """The tiles for a map of about this many pixels."""
    while len(root.children) == 1 and root.children[0].pages == root.pages:
        if not root.children[0].children:
            break
        root = root.children[0]

    colours = cycle(range(COLOURS))

    def tiles(
        parent: Branch, part: Branch, box: Box, inherited: int | None, depth: int
    ) -> Iterator[Tile]:
        colour = (next(colours) if part.path else COLOURS) if inherited is None else inherited
        scale = (width, height, width, height)
        percent = Box(*(round(100 * v / whole, 3) for v, whole in zip(box, scale, strict=True)))
        is_group = part.children and box.width > _LEAST_GROUP[0] and box.height > _LEAST_GROUP[1]
        lines = _lines(part, box._replace(height=_HEADING) if is_group else box)
        path, is_own = part.path or parent.path, not part.path and part.name != _REST
        yield Tile(percent, path, is_own, part.name, part.pages, colour, depth, lines)
        if is_group:
            size = box.width - 2 * _INSET, box.height - _HEADING - _INSET
            for child, place in _divided(part, Box(box.x + _INSET, box.y + _HEADING, *size)):
                # Under a cluster that fills most of the map, one colour would tell nothing.
                is_apart = child.path and part.pages > _DOMINANT * root.pages > child.pages
                yield from tiles(part, child, place, None if is_apart else colour, depth + 1)

    parts = _divided(root, Box(0, 0, width, height))
    return [tile for part, box in parts for tile in tiles(root, part, box, None, 0)]


def squarify(sizes: Sequence[float], box: Box) -> Iterator[Box]:
    """Fill the box with near-squares whose areas are in proportion to the sizes, all above 0.

    >>> [tuple(map(round, box)) for box in squarify([2, 1, 1], Box(0, 0, 40, 20))]
    [(0, 0, 20, 20), (20, 0, 20, 10), (20, 10, 20, 10)]
    """
    total = sum(sizes)
    areas = [size * box.width * box.height / total for size in sizes]
    x, y, width, height = box
    while areas:
        side, row = min(width, height), [areas.pop(0)]
        while areas and _worst([*row, areas[0]], side) <= _worst(row, side):
            row.append(areas.pop(0))
        depth, along, upright = sum(row) / side, 0.0, width >= height
        for length in (area / depth for area in row):
            yield Box(x, y + along, depth, length) if upright else Box(x + along, y, length, depth)
            along += length
        if upright:
            x, width = x + depth, width - depth
        else:
            y, height = y + depth, height - depth


def _worst(row: Sequence[float], side: float) -> float:
    """The largest aspect ratio in a row of areas laid along a side."""
    squared_depth = (sum(row) / side) ** 2
    return max(max(row) / squared_depth, squared_depth / min(row))


def _divided(branch: Branch, box: Box) -> Iterator[tuple[Branch, Box]]:
    parts = [c for c in branch.children[:_MOST_TILES] if c.pages >= _LEAST_SHARE * branch.pages]
    if rest := branch.pages - sum(part.pages for part in parts):
        has_more = branch.hidden or len(parts) < len(branch.children)
        name = _REST if has_more else f"{branch.path[-1]} in general"
        parts.append(Branch((), name, rest, (), 0))
    parts.sort(key=lambda part: -part.pages)
    return zip(parts, squarify([part.pages for part in parts], box), strict=True)


def _lines(part: Branch, box: Box) -> list[str]:
    room, rows = int((box.width - _PADDING) / _LETTER), int((box.height - 8) / _LINE)
    if room < 3 or rows < 1:
        return []
    count, last = f"{part.pages:,}", part.name.rpartition(" / ")[2]
    if rows == 1 and len(whole := f"{part.name} · {count}") <= room:
        return [whole]
    for name in (part.name, last):
        lines = wrap(name, room, break_long_words=False)
        if len(lines) <= rows and all(len(line) <= room for line in lines):
            return [*lines, count][:rows]
    return [f"{last[: room - 1]}…", count][:rows] if room > _LEAST_LETTERS else []


class Host(NamedTuple):
    """A host's pages, and those of them that are on topic and no duplicates."""

    name: str
    pages: int
    wanted: int


@dataclass(frozen=True)
class Figures:
    """One state of a crawl's pages."""

    crawl: str
    query: str
    counts: Counts
    harvest: list[Point]
    clusters: dict[ClassPath, int]  # of all pages
    wanted_clusters: dict[ClassPath, int]
    hosts: list[Host]  # most pages first
    sites: dict[str, int]  # the same, with ports told apart
    regions: SeedToTarget


def crawl_figures(store: Store, crawl: str) -> Figures:
    """Count the crawl's pages in every way that a chart shows."""
    wanted = Selection(wanted=True)
    with store.snapshot():
        good = store.host_counts(crawl, wanted)
        return Figures(
            crawl=crawl,
            query=store.crawl(crawl).query,
            counts=store.counts(crawl),
            harvest=harvest_curve(store.harvest(crawl)),
            clusters=store.cluster_counts(crawl),
            wanted_clusters=store.cluster_counts(crawl, wanted),
            hosts=[Host(h, n, good.get(h, 0)) for h, n in store.host_counts(crawl).items()],
            sites=stored_sites(store, crawl),
            regions=region_report(store, [crawl], [0.0]).tables[0],
        )


def report_html(store: Store, crawl: str, *, everything: bool = False) -> str:
    figures = crawl_figures(store, crawl)
    selection = Selection(wanted=not everything)
    counts = figures.clusters if everything else figures.wanted_clusters
    return standalone_page(
        "report.html",
        figures=figures,
        everything=everything,
        tree=branches(counts, limit=_CLUSTERS),
        best=list(store.pages(crawl, selection, order="relevance", limit=_BEST_PAGES)),
    )


def standalone_page(name: str, **values: object) -> str:
    """It holds no script and loads nothing."""
    template, style = environment().get_template(name), stylesheet()
    return template.render(
        **values,
        style=Markup(style),
        style_digest=b64encode(sha256(style.encode()).digest()).decode(),
        now=time.time(),
    )


def stylesheet() -> str:
    """The look that the report and the web page share."""
    return (files(__package__) / "templates" / "style.css").read_text("utf-8")


def environment(*packages: str) -> Environment:
    """Escaping templates, from the `templates` folders of these packages and of this one."""
    templates = Environment(
        loader=ChoiceLoader([PackageLoader(name) for name in (*packages, __package__)]),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_without_controls,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.filters |= {"number": "{:,}".format, "percent": "{:.0%}".format}
    templates.filters |= {"some": some, "moment": moment, "web_url": web_url}
    templates.globals |= {"treemap": treemap, "version": __version__}
    return templates


def web_url(text: str) -> str | None:
    """The only way from crawled text to a link's target.

    >>> web_url("javascript:alert(1)"), web_url("//a.example/"), web_url("https://a.example/b")
    (None, None, 'https://a.example/b')
    """
    return text if text.startswith(("http://", "https://")) and canonical_url(text) else None


def moment(when: float | str) -> str:
    """A Unix time, or one from a page record, to the minute.

    >>> moment(86460.0)
    '1970-01-02 00:01 UTC'
    """
    return f"{(when if isinstance(when, str) else iso_time(when))[:16].replace('T', ' ')} UTC"


def _without_controls(value: object) -> object:
    """A direction override would turn the text around it too. A browser ends lines with CRLF."""
    return plain(value.replace("\r\n", "\n")) if type(value) is str else value
