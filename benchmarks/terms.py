"""CPU time of preprocessing on the reference wiki: start-up, and terms for each page."""

import random
import time
from collections.abc import Callable, Iterator, Sequence

from benchmarks.reference import refweb
from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.knowledge.load import load_knowledge
from t2s_project.page.document import Document
from t2s_project.page.parse import parse_page
from t2s_project.text.lexicon import load_lexicon

FIRST, ALL = 300, 3000


def articles() -> Iterator[Document]:
    wiki = refweb().Wiki()
    for name in random.Random(1).sample(sorted(wiki.labels), ALL):
        url = wiki.url(name, 80)
        _, media_type, body = wiki.route(url, 80)
        yield parse_page(url, body, {"content-type": media_type})


def report(what: str, job: Callable[[], object], count: int = 1) -> None:
    started = time.process_time()
    job()
    print(f"{what:40} {(time.process_time() - started) / count * 1000:8.2f} ms")


def main() -> None:
    analyzer = Analyzer(load_knowledge())
    report("Load the lexicon", load_lexicon)
    report("Index the shipped labels", lambda: analyzer.term("bird"))
    report("Load word rarity", lambda: analyzer.rarity("bird"))

    def analyse(documents: Sequence[Document]) -> None:
        for document in documents:
            analyzer.page_terms(document)

    pages = [Document(url="", title=d.title, text=d.text, language=d.language) for d in articles()]
    report(f"A page, of the first {FIRST}", lambda: analyse(pages[:FIRST]), FIRST)
    report(f"A page, of the next {ALL - FIRST}", lambda: analyse(pages[FIRST:]), ALL - FIRST)
    report("A page with no new word", lambda: analyse(pages[FIRST:]), ALL - FIRST)


if __name__ == "__main__":
    main()
