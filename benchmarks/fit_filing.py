"""Fit the weights in t2s_project/scoring/filing/features.py, and cross-validate them.

    python -m benchmarks.fit_filing [--model Xenova/all-MiniLM-L6-v2] [--draws 200]

Sets of weights are drawn from a grid, and every corpus is filed with each. A corpus's
cross-validated figure is that of the weights which are best on the other webs.
"""

import argparse
import random
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from benchmarks import filing_corpora as corpora
from benchmarks.filing import CRAWL, SUBJECTS, bare, crawled, focused_crawl
from t2s_project.clusters.batch import BatchReader
from t2s_project.clusters.classifier import SelfTrainer
from t2s_project.clusters.neighbours import NeighbourGraph
from t2s_project.clusters.sample import CorpusSample
from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.knowledge.load import load_knowledge
from t2s_project.knowledge.model import Knowledge
from t2s_project.scoring.filing.features import PLAIN_WEIGHTS, FilingWeights
from t2s_project.scoring.filing.filer import Filer

GRID = {
    "meaning": (6.0, 7.0, 8.0),
    "neighbours": (0.4, 0.5, 0.6),
    "member": (1.4, 1.8, 2.2),
    "names": (0.5, 2.0),
    "likeness": (4.0, 6.0, 8.0),
    "spread": (0.6, 0.9),
    "sharpness": (2.0, 4.0),
}
MODEL_GRID = GRID | {"meaning": (3.0, 4.0, 5.0), "model": (2.0, 3.0, 4.0)}
# The encyclopedia has as many labels as all the others together.
SHARES = {"wiki": 3.0, "campus": 1.0, "manuals": 1.0, "focused": 1.0}


class Case(NamedTuple):
    """A page is right if its class is one of its labels, or lies under the class named `under`."""

    web: str
    name: str
    corpus: corpora.Corpus
    knowledge: Knowledge
    under: str = ""


def cases() -> Iterator[Case]:
    wiki, campus = corpora.wiki(), corpora.campus()
    yield Case("wiki", "wiki", wiki, load_knowledge(SUBJECTS))
    yield Case("campus", "campus", campus, bare(campus.classes))
    for name in corpora.MANUALS:
        yield Case("manuals", name, manual := corpora.manual(name), bare(manual.classes))
    for label, (name, size) in list(corpora.FOCUSED.items())[:7]:
        yield Case("focused", label, focused_crawl(wiki, label, size), load_knowledge(), name)


def accuracies(draws: list[FilingWeights], model: str | None, case: Case) -> list[float]:
    filer = Filer(case.knowledge, Analyzer(case.knowledge), model=model)
    with crawled(case.corpus.documents, case.knowledge) as store:
        reader, drawn = (
            BatchReader(store, filer),
            [page.id for page in CorpusSample(store, CRAWL).sample],
        )
        sample = reader.read(drawn, compared := reader.classes_to_compare(drawn))
    labels = {page.url: row for page, row in zip(*case.corpus[:2], strict=True)}
    around, found = NeighbourGraph(sample.pages), []
    for weights in draws:
        filer.weights = weights
        choices = SelfTrainer(filer, compared, sample, around).choices
        pairs = zip((labels[page.url] for page in sample.pages), choices, strict=True)
        right = [case.under in c.path or c.path in row for row, c in pairs if row]
        found.append(float(np.mean(right)))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", metavar="NAME")
    parser.add_argument("--draws", type=int, default=200)
    args, chance, every = parser.parse_args(), random.Random(0), list(cases())
    grid = MODEL_GRID if args.model else GRID
    draws = [
        replace(PLAIN_WEIGHTS, **{name: chance.choice(values) for name, values in grid.items()})
        for _ in range(args.draws)
    ]
    by_web = defaultdict(list)
    with ProcessPoolExecutor() as pool:
        rows = pool.map(partial(accuracies, draws, args.model), every)
        for case, row in zip(every, rows, strict=True):
            by_web[case.web].append(row)
    means = {web: np.mean(rows, axis=0) for web, rows in by_web.items()}
    total = sum(SHARES[web] * row for web, row in means.items())
    print(draws[best := int(np.argmax(total))])
    for web, row in means.items():
        held_out = row[np.argmax(total - SHARES[web] * row)]
        print(f"{web:8} fitted {row[best]:.3f}  cross-validated {held_out:.3f}")


if __name__ == "__main__":
    main()
