"""A crawl's figures, its report as one HTML file, and the templates' environment."""

import time
from base64 import b64encode
from dataclasses import dataclass
from hashlib import sha256
from importlib.resources import files
from typing import NamedTuple

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from t2s_project import __version__
from t2s_project.page.urls import canonical_url
from t2s_project.reports.charts import Point, branches, harvest_curve, treemap
from t2s_project.reports.regions import SeedToTarget, region_report
from t2s_project.reports.sitemap import stored_sites
from t2s_project.scoring.filing.hierarchy import ClassPath
from t2s_project.store.model import Counts, Selection
from t2s_project.store.store import Store
from t2s_project.store.view import iso_time
from t2s_project.terminal import plain, some

_CLUSTERS = 2000
_BEST_PAGES = 20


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
    """The report. It holds no script and loads nothing."""
    figures, style = crawl_figures(store, crawl), stylesheet()
    selection = Selection(wanted=not everything)
    counts = figures.clusters if everything else figures.wanted_clusters
    template = environment().get_template("report.html")
    return template.render(
        figures=figures,
        everything=everything,
        tree=branches(counts, limit=_CLUSTERS),
        best=list(store.pages(crawl, selection, order="relevance", limit=_BEST_PAGES)),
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
