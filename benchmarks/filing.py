"""How well and how fast pages are filed.

    python -m benchmarks.filing wiki [--model Xenova/all-MiniLM-L6-v2]
    python -m benchmarks.filing campus      the campus web's pages under its topics' names
    python -m benchmarks.filing manuals     manuals under their chapters' names, in nine languages
    python -m benchmarks.filing others      other label sets, published taxonomies
    python -m benchmarks.filing focused     crawls of one subject under the shipped taxonomy
    python -m benchmarks.filing corrections
    python -m benchmarks.filing speed
    python -m benchmarks.filing scale [--pages 100000]

Pages are parsed and stored as a crawl stores them, and filed by the `refile` that ends one.
"""

import argparse
import multiprocessing
import random
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec import msgpack
from msgspec.structs import replace

from benchmarks import filing_corpora as corpora
from benchmarks.filing_corpora import ClassPath, Corpus
from benchmarks.reference import SHARED
from t2s_project.clusters.refile import file_afresh, follow_answers, refile
from t2s_project.config.spec import TopicSpec
from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.knowledge.load import load_knowledge, pack, unpack
from t2s_project.knowledge.model import Knowledge, TaxonomyClass
from t2s_project.page.document import Document
from t2s_project.scoring.filing.filer import Filer
from t2s_project.scoring.placement import UNSORTED, Placement
from t2s_project.scoring.topic.compile import compile_topic
from t2s_project.store.model import Correction, CrawlInfo
from t2s_project.store.records import Record, pack_terms, pack_text
from t2s_project.store.store import Store

CRAWL = "filing"
TAXONOMIES = SHARED / "data" / "taxonomies"
SUBJECTS = SHARED / "refweb" / "subjects.txt"


def bare(classes: Sequence[ClassPath]) -> Knowledge:
    """Names only, with the shipped ontologies, as `--taxonomy` gives them."""
    paths = {path[:depth] for path in classes for depth in range(1, len(path) + 1)}
    return Knowledge(tuple(map(TaxonomyClass, sorted(paths))), load_knowledge().concepts)


def records(documents: Sequence[Document], filer: Filer) -> Iterator[Record]:
    for document in documents:
        terms = filer.analyzer.page_terms(document)
        placement, features = filer.file(terms, filer.match(terms))
        yield Record(
            url=document.url,
            fetched_at=1.0,
            title=document.title,
            language=terms.language,
            text=pack_text(document.text),
            terms=pack_terms(terms, features=features),
            outlinks=[link.url for link in document.links],
            placement=placement,
        )


@contextmanager
def crawled(
    documents: Sequence[Document], knowledge: Knowledge, query: str = "history", **spec: str
) -> Iterator[Store]:
    """A store in which each page is filed by itself, as it is during a crawl."""
    topic = compile_topic(TopicSpec(query=query, **spec), knowledge)
    analyzer = Analyzer(knowledge, topic.phrases, paper=topic.spec.strategy == "paper")
    filer = Filer(knowledge, analyzer, strategy=topic.spec.strategy)
    with TemporaryDirectory() as data, Store.open(Path(data), create=True) as store:
        store.save_crawl(CrawlInfo(CRAWL, query, msgpack.encode(topic), pack(knowledge)))
        store.add(CRAWL, records(documents, filer))
        yield store


def classes_of(store: Store) -> list[ClassPath]:
    """Each page's cluster without its grown levels."""
    placements: list[Placement] = [page.placement for page in store.pages(CRAWL)]
    return [p.path[: len(p.path) - p.grown] or (UNSORTED,) for p in placements]


def refiled(store: Store, model: str | None = None) -> list[ClassPath]:
    """After the final filing, with no query to make a class for."""
    knowledge = unpack(store.crawl(CRAWL).knowledge)
    file_afresh(store, CRAWL, Filer(knowledge, Analyzer(knowledge), model=model))
    return classes_of(store)


def accuracy(paths: Sequence[ClassPath], labels: Sequence[list[ClassPath]]) -> str:
    """Over the pages that have a label."""
    pairs = [(path, row) for path, row in zip(paths, labels, strict=True) if row]
    leaf = sum(path in row for path, row in pairs) / len(pairs)
    top = sum(path[0] in [label[0] for label in row] for path, row in pairs) / len(pairs)
    return f"leaf {leaf:.3f} top {top:.3f}"


def compare(name: str, corpus: Corpus, knowledge: Knowledge, model: str | None) -> None:
    with crawled(corpus.documents, knowledge) as store:
        alone, together = classes_of(store), refiled(store)
        line = f"{name:22} alone: {accuracy(alone, corpus.labels)}"
        line += f"  final: {accuracy(together, corpus.labels)}"
        if model:
            line += f"  model: {accuracy(refiled(store, model), corpus.labels)}"
    print(line)
    for has_label in (True, False) if not all(corpus.labels) else ():
        own = [p for p, row in zip(together, corpus.labels, strict=True) if bool(row) == has_label]
        share, kind = own.count((UNSORTED,)) / len(own), "with" if has_label else "without"
        print(f"{'':22} {len(own)} pages {kind} a class: {share:.3f} filed in none")


def wiki(args: argparse.Namespace) -> None:
    corpus, knowledge = corpora.wiki(), load_knowledge(SUBJECTS)
    for strategy in ("paper", "t2s"):
        with crawled(corpus.documents, knowledge, strategy=strategy) as store:
            alone = accuracy(classes_of(store), corpus.labels)
            refile(store, CRAWL)
            print(
                f"{strategy:6} alone: {alone}  final: {accuracy(classes_of(store), corpus.labels)}"
            )
            if args.model and strategy == "t2s":
                print(f"with the model: {accuracy(refiled(store, args.model), corpus.labels)}")


def others(args: argparse.Namespace) -> None:
    whole = corpora.wiki()
    variants = {
        "wiki, flattened": lambda path: path[-1:],
        "wiki, roots only": lambda path: path[:1],
        "wiki, two roots": lambda path: path if path[0] in ("Science", "Music") else (),
    }
    for name, rename in variants.items():
        corpus = whole.relabelled(rename)
        compare(name, corpus, bare(corpus.classes), None)
    for name, (file, roots) in corpora.PUBLISHED.items():
        corpus = whole.relabelled(lambda path, roots=roots: corpora.root_of(path, roots)).labelled()
        with crawled(corpus.documents, load_knowledge(TAXONOMIES / file)) as store:
            found = [accuracy(p, corpus.labels)[-9:] for p in (classes_of(store), refiled(store))]
        print(f"{name:22} alone: {found[0]}  final: {found[1]}  ({len(corpus.labels)} pages)")


def campus(args: argparse.Namespace) -> None:
    for topics in ("campus", "campus-more"):
        corpus = corpora.campus(topics)
        compare(f"{topics}, {len(corpus.labels)}", corpus, bare(corpus.classes), args.model)


def manuals(args: argparse.Namespace) -> None:
    english = corpora.manual("handbook-en")
    for name in (*corpora.MANUALS, *corpora.HANDBOOKS):
        manual = corpora.manual(name)
        title = f"{name}, {len(manual.labels)}/{len(manual.classes)}"
        compare(
            title, manual, bare(manual.classes), args.model if name in corpora.MANUALS else None
        )
        if name in corpora.HANDBOOKS and name != "handbook-en":
            foreign = english._replace(documents=manual.documents)
            compare("  under English names", foreign, bare(english.classes), None)


def focused_crawl(wiki: Corpus, label: str, size: int) -> Corpus:
    """A subject's articles, and then without labels the pages that they link to most."""
    own = [d for d, row in zip(*wiki[:2], strict=True) if any(label in path for path in row)]
    linked = Counter(link.url for document in own for link in document.links)
    urls = {document.url for document in own}
    rest = [document for document in wiki.documents if document.url not in urls]
    rest = sorted(rest, key=lambda document: -linked[document.url])[: size - len(own)]
    return Corpus([*own, *rest], [[(label,)] for _ in own] + [[] for _ in rest], [])


def focused(args: argparse.Namespace) -> None:
    """Do a subject's articles stay together?"""
    corpus, knowledge = corpora.wiki(), load_knowledge()
    for label, (name, size) in corpora.FOCUSED.items():
        pages = focused_crawl(corpus, label, size)
        own = pages.labelled().documents
        with crawled(pages.documents, knowledge, label) as store:
            before = classes_of(store)[: len(own)]
            refile(store, CRAWL)
            after = classes_of(store)[: len(own)]
        found = [
            f"{sum(name in path for path in paths) / len(paths):.2f} in {name}, "
            f"{len({path for path in paths if name not in path}):2} other classes"
            for paths in (before, after)
        ]
        print(f"{label:20}{len(own):4} of {size:4}  alone: {found[0]}  final: {found[1]}")


def corrections(args: argparse.Namespace) -> None:
    """A user corrects pages that are filed wrongly. Only the other pages are scored."""
    corpus = corpora.wiki()
    with crawled(corpus.documents, load_knowledge(SUBJECTS)) as store:
        before = refiled(store)
        wrong = [n for n, path in enumerate(before) if path not in corpus.labels[n]]
        chosen = random.Random(0).sample(wrong, 200)
        labels = [[] if n in chosen else row for n, row in enumerate(corpus.labels)]
        print(f"  0 corrections: {accuracy(before, labels)}")
        for count in (20, 200):
            for n in chosen[:count]:
                store.correct(CRAWL, Correction(corpus.documents[n].url, corpus.labels[n][0]))
            print(f"{count:3} corrections: {accuracy(refiled(store), labels)}")


def speed(args: argparse.Namespace) -> None:
    documents = corpora.wiki().documents
    google = TAXONOMIES / "taxonomy-with-ids.en-US.txt"
    for knowledge in map(load_knowledge, (None, SUBJECTS, google)):
        with crawled(documents, knowledge) as store:
            filer = Filer(knowledge, Analyzer(knowledge))
            filer.analyzer.rarity(filer.analyzer.term("words"))  # a crawl has loaded these tables
            start = time.process_time()
            filer.place_query("history")
            built, placing = time.process_time() - start, 0.0
            for page in store.analyses(CRAWL):
                terms, start = page.terms(), time.process_time()
                filer.place(terms, filer.match(terms))
                placing += time.process_time() - start
            start = time.process_time()
            file_afresh(store, CRAWL, filer)
            final = time.process_time() - start
        print(
            f"{len(knowledge.classes):5} classes: tables {built:.2f} s; ms a page: in the crawl "
            f"{1000 * placing / len(documents):.2f}, at its end {1000 * final / len(documents):.2f}"
        )


def scale(args: argparse.Namespace) -> None:
    """The wiki's records again and again under new URLs. Each step has a process of its own."""
    documents, knowledge = corpora.wiki().documents, load_knowledge()
    originals = list(records(documents, Filer(knowledge, Analyzer(knowledge))))
    copies = (replace(r, url=f"{r.url}?{n}") for n, r in enumerate(cycle(originals)))
    with crawled([], knowledge) as store:
        for added in (args.pages, 1000):
            store.add(CRAWL, (replace(r, fingerprint=b"") for r in islice(copies, added)))
            _in_own_process(f"filing {added:,} new pages", refile, store.data)
        for number, said in enumerate([(None, False), (None, True), (("Science",), None)], 1):
            store.correct(CRAWL, Correction(store.page(number).url, *said))
            _in_own_process(f"correction {said}", follow_answers, store.data)


def _in_own_process(name: str, step: Callable[[Store, str], object], data: Path) -> None:
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        print("{:34}{:6.1f} s, {} MB at most".format(name, *pool.apply(_timed, (step, data))))


def _timed(step: Callable[[Store, str], object], data: Path) -> tuple[float, int]:
    with Store.open(data) as store:
        start = time.process_time()
        step(store, CRAWL)
        seconds = time.process_time() - start
    # ru_maxrss survives exec on Linux, so it would show the parent's peak.
    status = Path("/proc/self/status").read_text()
    return seconds, int(status.partition("VmHWM:")[2].split()[0]) // 1024


def main() -> None:
    parts = {
        f.__name__: f for f in (wiki, campus, manuals, others, focused, corrections, speed, scale)
    }
    parser = argparse.ArgumentParser(description="How well and how fast pages are filed.")
    parser.add_argument("part", choices=parts, nargs="?", default="wiki")
    parser.add_argument("--model", metavar="NAME")
    parser.add_argument("--pages", type=int, default=100_000)
    args = parser.parse_args()
    parts[args.part](args)


if __name__ == "__main__":
    main()
