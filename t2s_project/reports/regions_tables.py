"""The region report as text, CSV and plain records."""

import csv
import io
from collections.abc import Iterator, Sequence

from t2s_project.export.text import cell
from t2s_project.reports.regions import Overlap, RegionReport, SeedToTarget

_COLUMNS = [
    "measure",
    "crawl",
    "other_crawl",
    "threshold",
    "seed_region",
    "target_region",
    "pages",
    "total",
    "rate",
    "jaccard",
]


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
        sections.append(_overlap_table(report.overlaps))
    return "\n\n".join(sections) + "\n"


def heading(table: SeedToTarget) -> str:
    """What a table shows."""
    return f"{table.crawl}: seed-to-target rates, relevance at least {table.threshold:g}"


def _seed_table(table: SeedToTarget) -> str:
    if not table.targets:
        return f"{heading(table)}\nNo page is that relevant."
    rows = [
        [seeds, f"{row.total():,}", *(f"{table.rate(seeds, t):.1%}" for t in table.targets)]
        for seeds, row in table.rows.items()
    ]
    return f"{heading(table)}\n{_aligned([['seeds in', 'pages', *table.targets], *rows])}"


def _overlap_table(overlaps: Sequence[Overlap]) -> str:
    header = ["crawls", "relevance", "pages", "shared", "overlap", "Jaccard"]
    rows = [
        [
            " + ".join(o.crawls),
            *(f"{o.threshold:g}", f"{o.pages:,}", f"{o.shared:,}"),
            *(f"{o.rate:.1%}", f"{o.jaccard:.1%}"),
        ]
        for o in overlaps
    ]
    return f"Overlap between crawls\n{_aligned([header, *rows])}"


def _aligned(rows: Sequence[Sequence[str]]) -> str:
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    lines = ([row[0].ljust(first), *map(str.rjust, row[1:], widths)] for row in rows)
    return "\n".join("  ".join(line) for line in lines)
