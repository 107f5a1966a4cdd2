"""Where seeds lead, and how far crawls overlap (Pirkola and Talvensaari, 2009).

The report comes as text, CSV, plain records and an SVG image that needs no other file.
"""

import csv
import io
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from html import escape
from itertools import combinations, cycle

from t2s_project.engines.regions import STANDARD, region_of
from t2s_project.export.text import cell
from t2s_project.store.store import Store
from t2s_project.terminal import plain, some

ALL_SEEDS = "(all)"

_COLUMNS = """measure crawl other_crawl threshold seed_region target_region pages total rate
    jaccard""".split()

WIDTH, MARGIN, BARS_AT, BAR_WIDTH, LINE = 920, 16, 300, 480, 26

# Okabe and Ito's colours, which stay apart for colour-blind readers; black text reads on all.
_COLOURS = ("#56b4e9", "#e69f00", "#cc79a7", "#009e73", "#f0e442", "#d55e00", "#bbbbbb", "#8c9eff")


@dataclass(frozen=True)
class SeedToTarget:
    """A crawl's pages of at least `threshold` relevance, by seed region and then by region.

    A page that seeds of two regions led to counts in both rows, and once in the last.
    """

    crawl: str
    threshold: float
    targets: list[str]
    rows: dict[str, Counter[str]]

    def rate(self, seeds: str, target: str) -> float:
        """Of the pages reached from one region's seeds, the share in the target region."""
        return _share(self.rows[seeds][target], self.rows[seeds].total())


@dataclass(frozen=True)
class Overlap:
    """The URLs that two crawls share, among pages of at least `threshold` relevance."""

    crawls: tuple[str, str]
    threshold: float
    pages: int  # the two crawls' page counts, added up
    shared: int

    @property
    def rate(self) -> float:
        """The paper's rate: shared URLs over the pages of both. Equal crawls give 0.5."""
        return _share(self.shared, self.pages)

    @property
    def jaccard(self) -> float:
        """Shared URLs over distinct URLs. Equal crawls give 1."""
        return _share(self.shared, self.pages - self.shared)


@dataclass(frozen=True)
class RegionReport:
    """A table for each crawl and an overlap for each pair, at each threshold."""

    tables: list[SeedToTarget]
    overlaps: list[Overlap]


def region_report(store: Store, crawls: Sequence[str], thresholds: Sequence[float]) -> RegionReport:
    """Read the crawls, each with the region definitions that it was run with."""
    crawls, tables, urls = list(dict.fromkeys(crawls)), [], {}
    for crawl in crawls:
        options, pages = store.crawl(crawl).options, list(store.origins(crawl))
        custom, requested = options.get("custom_regions") or {}, options.get("regions") or ()
        regions = {url: region_of(url, custom, requested) for url, _, _ in pages}
        for threshold in thresholds:
            reached = {url: seeds for url, relevance, seeds in pages if relevance >= threshold}
            pairs = ((seeds, regions[url]) for url, seeds in reached.items())
            tables.append(seed_to_target(crawl, pairs, threshold))
            urls[crawl, threshold] = reached.keys()
    overlaps = [
        Overlap((a, b), t, len(urls[a, t]) + len(urls[b, t]), len(urls[a, t] & urls[b, t]))
        for t in thresholds
        for a, b in combinations(crawls, 2)
    ]
    return RegionReport(tables, overlaps)


def seed_to_target(
    crawl: str, pages: Iterable[tuple[Sequence[str], str]], threshold: float
) -> SeedToTarget:
    """Count pages, each given by the regions of its seeds and its own.

    >>> seed_to_target("genes", [(["au"], "au"), (["au", "major"], "major")], 0).rate("au", "major")
    0.5
    """
    rows: dict[str, Counter[str]] = defaultdict(Counter)
    everything: Counter[str] = Counter()
    for seed_regions, region in pages:
        everything[region] += 1
        for seeds in set(seed_regions):
            rows[seeds][region] += 1
    ordered = {seeds: rows[seeds] for seeds in in_order(rows)} | {ALL_SEEDS: everything}
    return SeedToTarget(crawl, threshold, in_order({*everything, *rows}), ordered)


def in_order(regions: Iterable[str]) -> list[str]:
    """The standard regions in the paper's order, with the user's own before "other"."""
    places = {region: place for place, region in enumerate(STANDARD)} | {STANDARD[-1]: 99}
    return sorted(regions, key=lambda region: (places.get(region, 98), region))


def _share(part: int, whole: int) -> float:
    return part / whole if whole else 0.0


def records(report: RegionReport) -> Iterator[dict[str, object]]:
    """One record for each rate, which is `pages` over `total`."""
    for table in report.tables:
        for seeds, row in table.rows.items():
            for target in table.targets:
                yield {
                    "measure": "seed-to-target",
                    "crawl": table.crawl,
                    "threshold": table.threshold,
                    "seed_region": seeds,
                    "target_region": target,
                    "pages": row[target],
                    "total": row.total(),
                    "rate": round(table.rate(seeds, target), 6),
                }
    for overlap in report.overlaps:
        yield {
            "measure": "overlap",
            "crawl": overlap.crawls[0],
            "other_crawl": overlap.crawls[1],
            "threshold": overlap.threshold,
            "pages": overlap.shared,
            "total": overlap.pages,
            "rate": round(overlap.rate, 6),
            "jaccard": round(overlap.jaccard, 6),
        }


def as_csv(report: RegionReport) -> str:
    """The records under one header."""
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerow(_COLUMNS)
    writer.writerows([cell(record.get(name)) for name in _COLUMNS] for record in records(report))
    return text.getvalue()


def as_text(report: RegionReport) -> str:
    """Aligned tables for a terminal."""
    sections = [_seed_table(table) for table in report.tables]
    if report.overlaps:
        header = ["crawls", "relevance", "pages", "shared", "overlap", "Jaccard"]
        rows = map(_overlap_row, report.overlaps)
        sections.append(f"Overlap between crawls\n{_aligned([header, *rows])}")
    return "\n\n".join(sections) + "\n"


def heading(table: SeedToTarget) -> str:
    return f"{table.crawl}: seed-to-target rates, relevance at least {table.threshold:g}"


def _seed_table(table: SeedToTarget) -> str:
    if not table.targets:
        return f"{heading(table)}\nNo page is that relevant."
    rows = [
        [seeds, f"{row.total():,}", *(f"{table.rate(seeds, t):.1%}" for t in table.targets)]
        for seeds, row in table.rows.items()
    ]
    return f"{heading(table)}\n{_aligned([['seeds in', 'pages', *table.targets], *rows])}"


def _overlap_row(overlap: Overlap) -> list[str]:
    counts = f"{overlap.threshold:g}", f"{overlap.pages:,}", f"{overlap.shared:,}"
    return [" + ".join(overlap.crawls), *counts, f"{overlap.rate:.1%}", f"{overlap.jaccard:.1%}"]


def _aligned(rows: Sequence[Sequence[str]]) -> str:
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    lines = ([row[0].ljust(first), *map(str.rjust, row[1:], widths)] for row in rows)
    return "\n".join("  ".join(line) for line in lines)


def as_svg(report: RegionReport) -> str:
    """A stacked bar for each seed region, and a bar for each pair of crawls."""
    chart = _Chart(report)
    height = chart.y + MARGIN
    start = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
        f'viewBox="0 0 {WIDTH} {height}" role="img" font-family="sans-serif" font-size="13">'
        "<title>Where each region's seeds led</title>"
        '<rect width="100%" height="100%" fill="white"/>'
    )
    return "\n".join([start, *chart.shapes, "</svg>\n"])


class _Chart:
    """Draws from the top down; `y` is the top of the next line."""

    def __init__(self, report: RegionReport) -> None:
        self.shapes: list[str] = []
        self.y = MARGIN
        regions = in_order({target for table in report.tables for target in table.targets})
        colours = dict(zip(regions, cycle(_COLOURS), strict=False))
        self.legend(colours)
        for table in report.tables:
            self.table(table, colours)
        self.overlaps(report.overlaps)

    def legend(self, colours: dict[str, str]) -> None:
        self.text(MARGIN, "Pages in")
        x = 90
        for region, colour in colours.items():
            width = 44 + 8 * len(region)
            if x + width > WIDTH:
                x, self.y = 90, self.y + LINE
            self.box(x, 20, colour, region)
            self.text(x + 26, region)
            x += width
        self.y += LINE

    def table(self, table: SeedToTarget, colours: dict[str, str]) -> None:
        self.heading(heading(table))
        for seeds, row in table.rows.items():
            x = float(BARS_AT)
            for target in filter(row.get, table.targets):
                rate = table.rate(seeds, target)
                width = BAR_WIDTH * rate
                tip = f"{target}: {some(row[target], 'page')}, {rate:.1%}"
                self.box(x, width, colours[target], tip)
                if width >= 34:
                    self.text(x + width / 2, f"{rate:.0%}", ' text-anchor="middle"')
                x += width
            self.labels(f"{seeds} seeds", some(row.total(), "page"))

    def overlaps(self, overlaps: Sequence[Overlap]) -> None:
        for threshold in dict.fromkeys(overlap.threshold for overlap in overlaps):
            self.heading(f"Overlap, relevance at least {threshold:g} (equal crawls give 50%)")
            for overlap in (o for o in overlaps if o.threshold == threshold):
                pair = " + ".join(overlap.crawls)
                self.box(BARS_AT, BAR_WIDTH, "#eeeeee", pair)
                self.box(BARS_AT, BAR_WIDTH * overlap.rate, "#555555", f"{overlap.shared:,} URLs")
                label = " + ".join(_shortened(crawl, 16) for crawl in overlap.crawls)
                self.labels(label, f"{overlap.rate:.1%} of {overlap.pages:,}")

    def heading(self, text: str) -> None:
        self.y += LINE // 2
        self.text(MARGIN, text, ' font-weight="bold"')
        self.y += LINE

    def labels(self, left: str, right: str) -> None:
        self.text(BARS_AT - 8, _shortened(left, 35), ' text-anchor="end"')
        self.text(BARS_AT + BAR_WIDTH + 8, right)
        self.y += LINE

    def text(self, x: float, text: str, attributes: str = "") -> None:
        self.shapes.append(f'<text x="{x:g}" y="{self.y + 15}"{attributes}>{_xml(text)}</text>')

    def box(self, x: float, width: float, colour: str, tip: str) -> None:
        place = f'x="{x:g}" y="{self.y}" width="{width:g}" height="20"'
        self.shapes.append(f'<rect {place} fill="{colour}"><title>{_xml(tip)}</title></rect>')


def _shortened(text: str, most: int) -> str:
    """Names of related crawls often differ only at the end, so the middle goes."""
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"


def _xml(text: str) -> str:
    return escape(plain(text))
