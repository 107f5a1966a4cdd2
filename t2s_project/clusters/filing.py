"""Files all the stored pages of a crawl together, so that each gains from the others."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Literal

from t2s_project.clusters.batch import BatchReader, Judge, PageFeatures, Verdict
from t2s_project.clusters.growth import Growth
from t2s_project.clusters.labels import Labeller
from t2s_project.clusters.neighbours import Neighbourhood
from t2s_project.clusters.sample import CorpusSample
from t2s_project.clusters.training import Choice, Classifier
from t2s_project.scoring.filing import levels
from t2s_project.scoring.filing.filer import Filer
from t2s_project.scoring.filing.hierarchy import TOP, ClassPath, Hierarchy
from t2s_project.scoring.placement import UNSORTED, Placement, Scores
from t2s_project.store.grown import (
    Division,
    divisions_before_answers,
    load_divisions,
    save_divisions,
)
from t2s_project.store.model import Analysis, Filing
from t2s_project.store.store import Store
from t2s_project.text.terms import PageTerms

BATCH = 500

TermsOf = Callable[[Analysis], PageTerms]
# After answers, clusters start from those of the last run, so that withdrawing one restores them.
# After a change of topic, pages outside the sample stay where they are if they can.
Occasion = Literal["run", "answers", "topic"]
Outcome = tuple[int, str, Verdict, Placement]  # of the page with this id and URL


def file_pages(
    store: Store,
    corpus: CorpusSample,
    filer: Filer,
    terms_of: TermsOf = Analysis.terms,
    judge: Judge = lambda page: Verdict(),
    occasion: Occasion = "run",
) -> None:
    """Write every page's verdict and cluster, a batch at a time."""
    if not filer.learns:
        outcomes = _one_by_one(corpus, filer, terms_of, judge)
    else:
        reader = BatchReader(store, corpus, filer, terms_of, judge)
        outcomes = _together(store, corpus, filer, reader, occasion)
    filings = (filing for outcome in outcomes for filing in _filings(corpus, filer.tree, outcome))
    while batch := list(islice(filings, BATCH)):
        with store.transaction():
            newer = corpus.corrected_since()
            store.update(corpus.crawl, (filing for filing in batch if filing.id not in newer))


def _one_by_one(
    corpus: CorpusSample, filer: Filer, terms_of: TermsOf, judge: Judge
) -> Iterator[Outcome]:
    """The published method has no learning."""
    for page in corpus.pages():
        terms = terms_of(page)
        yield page.id, page.url, judge(page), filer.place(terms, filer.match(terms))


def _together(
    store: Store, corpus: CorpusSample, filer: Filer, reader: BatchReader, occasion: Occasion
) -> Iterator[Outcome]:
    if not corpus.sample:
        return
    sample, pinned = reader.sample, corpus.pinned()
    if occasion == "answers":
        earlier = divisions_before_answers(store, corpus.crawl, pinned)
    else:
        earlier = load_divisions(store, corpus.crawl)
    around = Neighbourhood(sample)
    classifier = Classifier(filer, reader.compared, sample, around, filer.weights)
    growth = Growth(
        Labeller(filer.analyzer, sample, store.text),
        sample,
        around.sample,
        [choice.path for choice in classifier.choices],
        filer.tree.paths,
        earlier,
        pinned,
    )
    save_divisions(store, corpus.crawl, growth.divisions, by_answers=occasion == "answers")
    yield from _outcomes(filer, sample, classifier.choices, growth.paths)
    standing = _standing(filer.tree, growth, earlier) if occasion == "topic" else set()
    rest = corpus.rest()
    while batch := list(islice(rest, BATCH)):
        staying = list(_staying(store, reader.judge, batch, standing))
        yield from staying
        stays = {page for page, *_ in staying}
        moving = [page for page in batch if page.id not in stays]
        if pages := reader.read(moving):
            choices = classifier.choose(pages, located := around.locate(pages))
            paths = growth.refine(pages, located, [choice.path for choice in choices])
            yield from _outcomes(filer, pages, choices, paths)


def _staying(
    store: Store, judge: Judge, pages: Iterable[Analysis], standing: set[ClassPath]
) -> Iterator[Outcome]:
    """The pages whose verdicts and clusters are as they were."""
    for page in pages if standing else ():
        old, verdict = store.page(page.id), judge(page)
        if old.on_topic == verdict.on_topic and not verdict.home and old.placement.path in standing:
            yield page.id, page.url, verdict, old.placement


def _standing(tree: Hierarchy, growth: Growth, earlier: Sequence[Division]) -> set[ClassPath]:
    """The clusters that are as they were."""
    same = [division for division in growth.divisions if division in earlier]
    divided_anew = {d.source for d in growth.divisions if d.clusters and d not in same}
    return {*tree.paths, (UNSORTED,), *(c.path for d in same for c in d.clusters)} - divided_anew


def _outcomes(
    filer: Filer,
    pages: Sequence[PageFeatures],
    choices: Sequence[Choice],
    paths: Iterable[ClassPath],
) -> Iterator[Outcome]:
    for page, choice, path in zip(pages, choices, paths, strict=True):
        scores, grown = _scores(filer, page, choice), _grown(filer.tree, path)
        yield page.id, page.url, page.verdict, Placement(path, scores, page.match.concepts, grown)


def _scores(filer: Filer, page: PageFeatures, choice: Choice) -> Scores:
    """Those of the deepest class of the taxonomy; in the query's own class, the relevance."""
    tree = filer.tree
    if (number := tree.nearest(choice.path)) == TOP:
        relevance = page.verdict.relevance if choice.path == page.verdict.home else 0.0
        return Scores(relevance, 0.0, relevance, relevance**2 / 2)
    subtree = page.fits[tree.roots[page.classes] == tree.roots[number]]
    return levels.combine(subtree, choice.fit, filer.ontology.fit(number, page.match).score)


def _grown(tree: Hierarchy, path: ClassPath) -> int:
    if (number := tree.nearest(path)) != TOP:
        return len(path) - len(tree.paths[number])
    return len(path) - (path[0] == UNSORTED)


def _filings(corpus: CorpusSample, tree: Hierarchy, outcome: Outcome) -> Iterator[Filing]:
    """For a page and its copies, with the user's word on top."""
    first, first_url, verdict, placement = outcome
    for page, url in [(first, first_url), *corpus.copies.get(first_url, ())]:
        said, placed = corpus.correction(url), placement
        if said.path and said.path != placement.path:
            is_within = tree.nearest(said.path) == tree.nearest(placement.path)
            scores = placement.scores if is_within else Scores()
            placed = Placement(said.path, scores, placement.concepts, _grown(tree, said.path))
        on_topic = verdict.on_topic if said.on_topic is None else said.on_topic
        yield Filing(page, verdict.relevance, on_topic, placed)
