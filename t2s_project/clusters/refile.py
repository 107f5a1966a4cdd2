"""The end of every run: final verdicts and final clusters, written back to the store."""

from msgspec import msgpack
from msgspec.structs import replace

from t2s_project.clusters.batch import Judge, Verdict
from t2s_project.clusters.filing import Occasion, file_pages
from t2s_project.clusters.naming import capitalised
from t2s_project.clusters.reanalysis import CURRENT_UNTIL, NameFinder, found_instances, update_terms
from t2s_project.clusters.sample import CorpusSample
from t2s_project.clusters.verdicts import final_relevances
from t2s_project.knowledge.annotations import with_instances
from t2s_project.knowledge.load import pack, unpack
from t2s_project.knowledge.model import Knowledge
from t2s_project.scoring.filing.filer import Filer
from t2s_project.scoring.filing.hierarchy import ClassPath
from t2s_project.scoring.placement import UNSORTED
from t2s_project.scoring.scorer import CrawlScorer
from t2s_project.scoring.spec import Strategy
from t2s_project.scoring.topic.model import Topic
from t2s_project.scoring.topic.summary import asked_for
from t2s_project.store.grown import save_divisions
from t2s_project.store.locks import crawl_lock
from t2s_project.store.model import Analysis
from t2s_project.store.store import Store

LONGEST_NAME = 60  # of the class made for a query


def refile(
    store: Store, crawl: str, filer: Filer | None = None, occasion: Occasion = "run"
) -> None:
    """Judge and file every stored page of the crawl again. Running it twice changes nothing.

    A `filer` for the stored topic and knowledge spares building its tables a second time.
    """
    info = store.crawl(crawl)
    knowledge, topic = unpack(info.knowledge), msgpack.decode(info.topic, type=Topic)
    analyzer = filer.analyzer if filer else topic.analyzer(knowledge)
    update_terms(store, crawl, knowledge, analyzer)
    corpus = CorpusSample(store, crawl)
    relevances = final_relevances(store, corpus, CrawlScorer(topic, analyzer))
    if instances := found_instances(store, crawl, corpus.sample, knowledge):
        knowledge = with_instances(knowledge, instances)
        analyzer, filer = topic.analyzer(knowledge), None
    filer = filer or Filer(
        knowledge, analyzer, strategy=topic.spec.strategy, model=topic.spec.model
    )
    finder = NameFinder(store, analyzer, (name for name, _ in instances))
    file_pages(
        store, corpus, filer, finder.terms, _judge(corpus, filer, topic, relevances), occasion
    )
    store.mark_shown()


def follow_answers(store: Store, crawl: str) -> None:
    """Let all pages follow the answers, also while the crawl runs."""
    with crawl_lock(store.data, crawl, "store"):
        refile(store, crawl, occasion="answers")


def recluster(
    store: Store,
    crawl: str,
    *,
    knowledge: Knowledge | None = None,
    strategy: Strategy | None = None,
    model: str | None = None,
) -> None:
    """Refile the crawl; what is given replaces its own from now on. A model of "" removes it."""
    with crawl_lock(store.data, crawl, "store"):
        _choose(store, crawl, knowledge, strategy, model)
        refile(store, crawl)


def _choose(
    store: Store,
    crawl: str,
    knowledge: Knowledge | None,
    strategy: Strategy | None,
    model: str | None,
) -> None:
    with store.transaction():
        info = store.crawl(crawl)
        old, topic = unpack(info.knowledge), msgpack.decode(info.topic, type=Topic)
        spec = replace(topic.spec, strategy=strategy or topic.spec.strategy)
        spec = spec if model is None else replace(spec, model=model or None)
        if knowledge is not None and knowledge != old:
            info = replace(info, knowledge=pack(knowledge))
            topic = topic.with_labels(old)
            save_divisions(store, crawl, [])
            info = replace(info, options=info.options | {CURRENT_UNTIL: [0, 0]})
        if (spec.strategy == "paper") != (topic.spec.strategy == "paper"):
            info = replace(info, options=info.options | {CURRENT_UNTIL: [0, 0]})
        store.save_crawl(replace(info, topic=msgpack.encode(replace(topic, spec=spec))))


def _judge(corpus: CorpusSample, filer: Filer, topic: Topic, relevances: dict[str, float]) -> Judge:
    home = _home(filer, topic)

    def judge(page: Analysis) -> Verdict:
        on_topic = relevances[page.url] >= topic.spec.cut_off and not page.soft_error
        said = corpus.correction(page.url).on_topic
        belongs = on_topic if said is None else said
        return Verdict(relevances[page.url], on_topic, home if belongs else None)

    return judge


def _home(filer: Filer, topic: Topic) -> ClassPath | None:
    """A new class for a query that matches none of the taxonomy's."""
    words = asked_for(topic)._replace(excluded=())
    name = capitalised(str(words).replace('"', "")[:LONGEST_NAME].strip())
    matches = not filer.learns or filer.place_query(name).path != (UNSORTED,)
    return None if matches or not name else (name,)
