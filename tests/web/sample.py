"""A store of the demo's pages and one hostile page, made without a crawl."""

from msgspec.structs import replace

from t2s_project.clusters.refile import refile
from t2s_project.config.spec import TopicSpec
from t2s_project.crawl.analysis import PageAnalyzer
from t2s_project.crawl.topic import Definition
from t2s_project.demo.web import QUERY, load_site
from t2s_project.knowledge.load import load_knowledge
from t2s_project.scoring.topic.compile import compile_topic
from t2s_project.store.records import pack_text
from t2s_project.store.store import CrawlInfo, Store

CRAWL = "energy"
SITE = "https://sample.example"
MARKUP = '"><script>alert(1)</script><img src=x onerror=alert(2)>'
HEADERS = {"content-type": "text/html"}
PELICANS = """<html lang="en"><title>Pelicans</title>
<script type="application/ld+json">{"@context": "https://schema.org", "@type": "Article",
"author": "Ann <b>Bold</b>", "url": "javascript:alert(3)"}</script>
<main><p>The pelican is a large water bird. Pelicans nest near wind turbines and solar panels,
which make renewable energy.</p></main></html>"""
KINDS = """<html lang="en"><title>Renewable energy on the farm</title><main><p>Renewable energy,
such as wind power and solar power, suits farms. Keep wind turbines away from birds such as zorblats
and quibbets, and renewable energy will do no harm. Some have power stations such as biogas plants
and solar towers.</p></main></html>"""


def build(data):
    knowledge = load_knowledge()
    page_analyzer = PageAnalyzer(
        Definition(knowledge, compile_topic(TopicSpec(query=QUERY), knowledge))
    )
    records = [
        page_analyzer.record(
            SITE + path, html.encode(), HEADERS, "seed" if path == "/" else f"{SITE}/"
        )
        for path, html in load_site().render().items()
    ]
    page = page_analyzer.record("https://other.example/p", PELICANS.encode(), HEADERS, "seed")
    hostile = replace(
        page,
        url="javascript:alert(4)",
        title=f"Pelicans {MARKUP}\u202e\x1b\uffff",
        text=pack_text(f"Pelicans {MARKUP} like wind turbines."),
        canonical="javascript:alert(5)",
        found_via="javascript:alert(6)",
        extra={MARKUP: MARKUP},
    )
    kinds = page_analyzer.record(f"{SITE}/energy/kinds", KINDS.encode(), HEADERS, f"{SITE}/")
    with Store.open(data, create=True) as store:
        store.save_crawl(CrawlInfo(CRAWL, QUERY, *page_analyzer.definition.packed()))
        store.add(CRAWL, [*filter(None, records), kinds, hostile])
        refile(store, CRAWL)
    return data
