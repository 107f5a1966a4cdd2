"""The end of every run: final verdicts and final clusters, written back to the store."""

from itertools import islice

from msgspec import msgpack

from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.knowledge.load import unpack
from t2s_project.scoring.filing.filer import Filer
from t2s_project.scoring.guide import Guide
from t2s_project.scoring.topic.model import Topic
from t2s_project.store.model import Analysis, Filing
from t2s_project.store.store import Store
from t2s_project.store.writer import corrected


def refile(store: Store, crawl: str) -> None:
    """Judge and file every stored page of the crawl again."""
    info = store.crawl(crawl)
    knowledge, topic = unpack(info.knowledge), msgpack.decode(info.topic, type=Topic)
    spec = topic.spec
    analyzer = Analyzer(
        knowledge, topic.phrases, language=spec.language, paper=spec.strategy == "paper"
    )
    filer = Filer(knowledge, analyzer, strategy=spec.strategy, model=spec.model)
    file_pages(store, crawl, filer, Guide(topic, analyzer, info.learned))


def file_pages(store: Store, crawl: str, filer: Filer, guide: Guide | None = None) -> None:
    """File the pages; with a guide, judge them too."""
    corrections = {correction.url: correction for correction in store.corrections(crawl)}

    def file(page: Analysis) -> Filing:
        terms = page.terms()
        text = store.text(page.id) if filer.model else ""
        verdict = guide.judge(terms, page.soft_error, text) if guide else (0.0, False)
        filing = Filing(page.id, *verdict, filer.place(terms, filer.match(terms)))
        return corrected(filing, corrections[page.url]) if page.url in corrections else filing

    filings = map(file, store.analyses(crawl))
    while batch := list(islice(filings, 1000)):
        store.update(crawl, batch)
