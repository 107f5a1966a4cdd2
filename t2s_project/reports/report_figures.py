"""The figures of a stored crawl, for the report and the web page."""

from dataclasses import dataclass
from typing import NamedTuple

from t2s_project.reports.charts import Point, harvest_curve
from t2s_project.reports.regions import SeedToTarget, region_report
from t2s_project.reports.sitemap import stored_sites
from t2s_project.scoring.filing.hierarchy import ClassPath
from t2s_project.store.model import Counts, Selection
from t2s_project.store.store import Store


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
