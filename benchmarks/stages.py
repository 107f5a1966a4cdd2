"""The CPU of each stage of a page's analysis, and golden feeds, without HTTP or Redis.

python -m benchmarks.stages [--save DIR | --against DIR] [--pages N] [wiki] [news] [campus]

The pages come in a fixed order, so a change that is meant to alter no score gives equal feeds.
"""

import argparse
import json
import tempfile
import time
from collections import Counter, deque
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from benchmarks import webs
from benchmarks.reference import SHARED, real_web, refweb
from benchmarks.stores import CRAWL, HEADERS
from t2s_project.config.spec import TopicSpec
from t2s_project.crawl.analysis import PageAnalyzer
from t2s_project.crawl.collector import file_finally
from t2s_project.crawl.topic import Definition
from t2s_project.knowledge.load import load_knowledge
from t2s_project.page.parse import parse_page
from t2s_project.scoring.scorer import next_training_at
from t2s_project.scoring.topic.compile import compile_topic
from t2s_project.store.store import CrawlInfo, Store
from t2s_project.store.view import public_record

WARM = 200  # pages that are not timed, since tables are built and caches filled


def wiki():
    web = refweb().Wiki(32)
    names = ["Bird", *sorted(web.labels)[::3]]
    urls = [web.url(name, webs.PORT) for name in dict.fromkeys(names)]
    return "birds", ((url, web.route(url, webs.PORT)[2]) for url in urls)


def breadth_first(name, topic):
    web = real_web(name)
    topic = json.loads((SHARED / "refweb" / f"{name}-topics.json").read_text())[topic]

    def pages():
        waiting, seen = deque(topic["seeds"]), set(topic["seeds"])
        while waiting:
            number = waiting.popleft()
            yield web.url(number, webs.PORT), web.page(number, webs.PORT)[1].encode()
            waiting.extend(new := [n for n in dict.fromkeys(web.links[number]) if n not in seen])
            seen.update(new)

    return topic["query"], pages()


def campus():
    topics = json.loads((SHARED / "refweb" / "campus-topics.json").read_text())
    return breadth_first("campus", next(iter(topics)))


WEBS = {"wiki": wiki, "news": lambda: breadth_first("news", "music"), "campus": campus}


@contextmanager
def timed(seconds, stage):
    began = time.process_time()
    yield
    seconds[stage] += time.process_time() - began


def crawl(store, analyzer, pages, seconds):
    """As a worker and the collector would. Returns the number of pages."""
    fetched, samples, records, due = set(), [], [], next_training_at(0)
    for url, body in pages:
        if len(fetched) == WARM:
            seconds.clear()
        with timed(seconds, "parse"):
            document = parse_page(url, body, HEADERS, analyzer.templates.learn_and_cut)
        with timed(seconds, "terms, verdict and links"):
            page = analyzer.analyse(document, body, HEADERS, (0.5,) * bool(fetched), fetched)
        with timed(seconds, "first filing"):
            analyzer.file(page)
        with timed(seconds, "record"):
            page.depth = min(len(fetched), 1)
            records.append(page.to_record())
        fetched.add(url)
        samples.append(page.assessment.sample)
        if len(fetched) >= due:
            with timed(seconds, "learning"):
                analyzer.scorer.adopt(analyzer.scorer.fork().learn(samples))
            samples, due = [], next_training_at(len(fetched))
        if len(records) == 50:
            with timed(seconds, "store and index"):
                store.add(CRAWL, records)
            records = []
    with timed(seconds, "store and index"):
        store.add(CRAWL, records)
        store.index.searcher()
    return len(fetched)


def run(name, most):
    """The feeds' records by URL, with the stages' times printed."""
    query, pages = WEBS[name]()
    knowledge, seconds = load_knowledge(), Counter()
    analyzer = PageAnalyzer(Definition(knowledge, compile_topic(TopicSpec(query=query), knowledge)))
    with tempfile.TemporaryDirectory() as data, Store.open(Path(data), create=True) as store:
        store.save_crawl(CrawlInfo(CRAWL, query, *analyzer.definition.packed()))
        count = crawl(store, analyzer, islice(pages, most), seconds)
        costs = {stage: spent / (count - WARM) for stage, spent in seconds.items()}
        with timed(seconds, "final filing"):
            file_finally(store, CRAWL, analyzer)
        costs["final filing"] = seconds["final filing"] / count
        feeds = {page.url: public_record(page) for page in store.pages(CRAWL)}
    print(f"{name}: {count} pages, {1000 * sum(costs.values()):.2f} ms a page")
    for stage, cost in costs.items():
        print(f"  {stage:26}{1000 * cost:6.2f}")
    return feeds


def compare(golden, feeds):
    assert golden.keys() == feeds.keys()
    for field in ("on_topic", "cluster", "duplicate_of", "relevance", "scores", "concepts"):
        same = sum(golden[url][field] == feeds[url][field] for url in feeds)
        print(f"  same {field:21}{same / len(feeds):6.1%}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("webs", nargs="*", default=["wiki", "news"])
    parser.add_argument("--pages", type=int, default=1200)
    parser.add_argument("--save", type=Path, metavar="DIR")
    parser.add_argument("--against", type=Path, metavar="DIR")
    args = parser.parse_args()
    for name in args.webs:
        feeds = json.dumps(run(name, args.pages))
        if args.save:
            args.save.mkdir(parents=True, exist_ok=True)
            (args.save / f"{name}.json").write_text(feeds)
        if args.against:
            compare(json.loads((args.against / f"{name}.json").read_text()), json.loads(feeds))


if __name__ == "__main__":
    main()
