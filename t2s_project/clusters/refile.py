"""The end of every run: final verdicts and final clusters, written back to the store."""

from msgspec import msgpack
from msgspec.structs import replace

from t2s_project.clusters.batch import Judge, Verdict
from t2s_project.clusters.corrections import relevance_examples
from t2s_project.clusters.filing import file_pages
from t2s_project.clusters.labels import capitalised
from t2s_project.clusters.reanalysis import CURRENT_UNTIL, NameFinder, found_instances, update_terms
from t2s_project.clusters.stock import Stock
from t2s_project.knowledge.annotations import with_instances
from t2s_project.knowledge.load import pack, unpack
from t2s_project.knowledge.model import Knowledge
from t2s_project.knowledge.terms import PageTerms
from t2s_project.scoring.filing.filer import Filer
from t2s_project.scoring.filing.hierarchy import ClassPath
from t2s_project.scoring.guide import Guide
from t2s_project.scoring.placement import UNSORTED
from t2s_project.scoring.spec import Strategy
from t2s_project.scoring.topic.model import Topic
from t2s_project.store.model import Analysis
from t2s_project.store.store import Store

LONGEST_NAME = 60  # of the class made for a query


def refile(store: Store, crawl: str, filer: Filer | None = None) -> None:
    """Judge and file every stored page of the crawl again. Running it twice changes nothing.

    A `filer` for the stored topic and knowledge spares building its tables a second time.
    """
    info = store.crawl(crawl)
    knowledge, topic = unpack(info.knowledge), msgpack.decode(info.topic, type=Topic)
    analyzer = filer.analyzer if filer else topic.analyzer(knowledge)
    update_terms(store, crawl, knowledge, analyzer)
    stock = Stock(store, crawl)
    if instances := found_instances(store, crawl, stock.sample, knowledge):
        knowledge = with_instances(knowledge, instances)
        analyzer, filer = topic.analyzer(knowledge), None
    filer = filer or Filer(
        knowledge, analyzer, strategy=topic.spec.strategy, model=topic.spec.model
    )
    finder = NameFinder(store, analyzer, (name for name, _ in instances))
    judge = _judge(store, stock, filer, topic, info.learned)
    file_pages(store, stock, filer, finder.terms, judge)


def recluster(
    store: Store,
    crawl: str,
    *,
    knowledge: Knowledge | None = None,
    strategy: Strategy | None = None,
    model: str | None = None,
) -> None:
    """Refile the crawl; what is given replaces its own from now on. A model of "" removes it."""
    with store.transaction():
        info = store.crawl(crawl)
        old, topic = unpack(info.knowledge), msgpack.decode(info.topic, type=Topic)
        spec = replace(topic.spec, strategy=strategy or topic.spec.strategy)
        spec = spec if model is None else replace(spec, model=model or None)
        if knowledge is not None and knowledge != old:
            info = replace(info, knowledge=pack(knowledge))
            topic = replace(topic, phrases=_phrases_in_use(topic, old))
            info = replace(info, options=info.options | {CURRENT_UNTIL: [0, 0]})
        if (spec.strategy == "paper") != (topic.spec.strategy == "paper"):
            info = replace(info, options=info.options | {CURRENT_UNTIL: [0, 0]})
        store.save_crawl(replace(info, topic=msgpack.encode(replace(topic, spec=spec))))
    refile(store, crawl)


def _judge(store: Store, stock: Stock, filer: Filer, topic: Topic, learned: bytes) -> Judge:
    guide, home = Guide(topic, filer.analyzer, learned), _home(filer, topic.spec.query)
    # What a crawl learns depends on the order of its pages, so it has no say in their clusters.
    untaught = Guide(topic, filer.analyzer) if home else None
    if examples := relevance_examples(store, stock.crawl):
        for pupil in filter(None, (guide, untaught)):
            pupil.adopt(pupil.teach(examples))

    def judge(page: Analysis, terms: PageTerms) -> Verdict:
        text = store.text(page.id) if topic.spec.model else ""
        verdict = Verdict(*guide.judge(terms, page.soft_error, text))
        if untaught is None:
            return verdict
        relevance, belongs = untaught.judge(terms, page.soft_error, text)
        if (said := stock.correction(page.url).on_topic) is not None:
            belongs = said
        return verdict._replace(home=home, home_score=relevance) if belongs else verdict

    return judge


def _home(filer: Filer, query: str) -> ClassPath | None:
    """A new class for a query that matches none of the taxonomy's."""
    words = [word.strip('"') for word in query.split() if not word.startswith("-")]
    name = capitalised(" ".join(words)[:LONGEST_NAME].strip())
    matches = filer.published or filer.place_query(name).path != (UNSORTED,)
    return None if matches or not name else (name,)


def _phrases_in_use(topic: Topic, knowledge: Knowledge) -> tuple[str, ...]:
    """The topic stays as it was compiled, so the old labels that it looks for must stay terms."""
    analyzer = topic.analyzer(knowledge)
    sources = (*topic.sources(), *topic.excluded)
    used = {term for source in sources for term in (*source.names, *source.cues)}
    labels = [text for c in knowledge.classes for text in (c.path[-1], *(t.text for t in c.terms))]
    labels += [label.text for concept in knowledge.concepts for label in concept.labels]
    return tuple(dict.fromkeys([*topic.phrases, *(t for t in labels if analyzer.term(t) in used)]))
