"""A crawl's charts and cluster tree as one HTML file, and the templates' environment."""

import time
from base64 import b64encode
from hashlib import sha256
from importlib.resources import files

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from t2s_project import __version__
from t2s_project.page.urls import canonical_url
from t2s_project.reports.charts import branches
from t2s_project.reports.charts_treemap import treemap
from t2s_project.reports.counts import some
from t2s_project.reports.report_figures import crawl_figures
from t2s_project.store.model import Selection
from t2s_project.store.store import Store
from t2s_project.store.view import iso_time
from t2s_project.terminal import plain

_CLUSTERS = 2000
_BEST_PAGES = 20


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
