"""Files all the stored pages of a crawl together, so that each gains from the others."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

from t2s_project.clusters.batch import Batch, BatchReader, Judge, PageFeatures, Verdict
from t2s_project.clusters.growth import Growth
from t2s_project.clusters.sample import CorpusSample
from t2s_project.clusters.space import Space
from t2s_project.clusters.training import Choice, Classifier
from t2s_project.scoring.filing import levels
from t2s_project.scoring.filing.filer import Filer
from t2s_project.scoring.filing.hierarchy import TOP, ClassPath, Hierarchy
from t2s_project.scoring.placement import UNSORTED, Placement, Scores
from t2s_project.store.model import Analysis, Filing
from t2s_project.store.store import Store
from t2s_project.text.terms import PageTerms

BATCH = 1000
LEARNED_FIT = 10.0  # what a likeness of 1 to a class's surest pages adds to a page's fit

TermsOf = Callable[[Analysis], PageTerms]
Outcome = tuple[int, str, Verdict, Placement]  # of the page with this id and URL


def file_pages(
    store: Store,
    corpus: CorpusSample,
    filer: Filer,
    terms_of: TermsOf = Analysis.terms,
    judge: Judge = lambda page: Verdict(),
) -> None:
    """Write every page's verdict and cluster, a batch at a time."""
    if not filer.learns:
        outcomes = _one_by_one(corpus, filer, terms_of, judge)
    else:
        outcomes = _together(
            store, corpus, filer, BatchReader(store, corpus, filer, terms_of, judge)
        )
    filings = (filing for outcome in outcomes for filing in _filings(corpus, filer.tree, outcome))
    while batch := list(islice(filings, BATCH)):
        store.update(corpus.crawl, batch)


def _one_by_one(
    corpus: CorpusSample, filer: Filer, terms_of: TermsOf, judge: Judge
) -> Iterator[Outcome]:
    """The published method has no learning."""
    for page in corpus.pages():
        terms = terms_of(page)
        yield page.id, page.url, judge(page), filer.place(terms, filer.match(terms))


def _together(
    store: Store, corpus: CorpusSample, filer: Filer, reader: BatchReader
) -> Iterator[Outcome]:
    if not corpus.sample:
        return
    sample = reader.read(corpus.sample)
    space = Space(reader.numbering, [page.bag for page in sample.pages])
    vectors = space.vectors([page.bag for page in sample.pages])
    classifier = Classifier(filer.tree, sample, vectors)
    paths = [choice.path for choice in classifier.choices]
    growth = Growth(filer, space.terms, store.text, sample.pages, vectors, paths)
    yield from _outcomes(filer, sample, classifier.choices, growth.paths)
    rest = corpus.rest()
    while pages := list(islice(rest, BATCH)):
        batch = reader.read(pages)
        vectors = space.vectors([page.bag for page in batch.pages])
        choices = classifier.choose(batch, vectors)
        paths = growth.refine(batch.pages, vectors, [choice.path for choice in choices])
        yield from _outcomes(filer, batch, choices, paths)


def _outcomes(
    filer: Filer, batch: Batch, choices: Sequence[Choice], paths: Iterable[ClassPath]
) -> Iterator[Outcome]:
    for page, choice, path in zip(batch.pages, choices, paths, strict=True):
        scores, grown = _scores(filer, page, choice), _grown(filer.tree, path)
        yield page.id, page.url, page.verdict, Placement(path, scores, page.match.concepts, grown)


def _scores(filer: Filer, page: PageFeatures, choice: Choice) -> Scores:
    """Those of the deepest class of the taxonomy; in the query's own class, the relevance."""
    tree = filer.tree
    if (number := tree.nearest(choice.path)) == TOP:
        relevance = page.verdict.relevance if choice.path == page.verdict.home else 0.0
        return Scores(relevance, 0.0, relevance, relevance**2 / 2)
    subtree = page.fits[tree.roots[page.classes] == tree.roots[number]]
    own = choice.fit + LEARNED_FIT * choice.likeness
    return levels.combine(subtree, own, filer.ontology.fit(number, page.match).score)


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
            placed = Placement(said.path, Scores(), placement.concepts, _grown(tree, said.path))
        on_topic = verdict.on_topic if said.on_topic is None else said.on_topic
        yield Filing(page, verdict.relevance, on_topic, placed)
