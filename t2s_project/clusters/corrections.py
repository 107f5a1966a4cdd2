"""A user's corrections: a cluster as it is typed, and verdicts as examples."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import NamedTuple

from t2s_project.clusters.sample import lot
from t2s_project.errors import InputError
from t2s_project.knowledge.load import unpack
from t2s_project.page.document import Document
from t2s_project.scoring.filing.hierarchy import ClassPath
from t2s_project.scoring.placement import UNSORTED, with_ancestors
from t2s_project.scoring.topic.feedback import Example
from t2s_project.scoring.topic.relevance import RelevanceModel
from t2s_project.scoring.topic.sketch import Sketch
from t2s_project.store.answers import ModelAnswers
from t2s_project.store.model import Analysis
from t2s_project.store.packing import unpack_sketch
from t2s_project.store.store import Store

LONGEST_PATH = 2000  # characters
MOST_NEW_LEVELS = 10
MOST_EXAMPLES = 500  # answers that teach; any further ones hold for their own pages only


class Answer(NamedTuple):
    on_topic: bool
    by_model: bool


def known_clusters(store: Store, crawl: str) -> set[ClassPath]:
    """The taxonomy's classes and the clusters that have grown."""
    paths = [entry.path for entry in unpack(store.crawl(crawl).knowledge).classes]
    paths += [(UNSORTED,), *store.cluster_counts(crawl)]
    return with_ancestors(paths)


def find_cluster(text: str, known: Iterable[ClassPath]) -> ClassPath:
    """A known cluster by its path or the end of it, in any case, with any new levels after it.

    >>> known = [("Music",), ("Music", "AC/DC")]
    >>> find_cluster("music/ac/dc", known), find_cluster("AC/DC/Tours", known)
    (('Music', 'AC/DC'), ('Music', 'AC/DC', 'Tours'))
    """
    names = _names(text)
    if not names or len(text) > LONGEST_PATH or not "".join(names).isprintable():
        raise InputError("Give the cluster as a path of names, such as Science/Biology.")
    paths = {_key(_names("/".join(path))): path for path in sorted(known, reverse=True)}
    for new in range(min(len(names), MOST_NEW_LEVELS) + 1):
        depth = len(names) - new
        if not (wanted := _key(names[:depth])):
            return tuple(names)
        ends = sorted(path for key, path in paths.items() if key[-depth:] == wanted)
        if wanted in paths or len(ends) == 1:
            return (*paths.get(wanted, ends[0]), *names[depth:])
        if ends:
            typed, choices = "/".join(names[:depth]), "; ".join(map("/".join, ends[:5]))
            raise InputError(f"Several clusters end in {typed!r}. Give the whole path: {choices}.")
    raise InputError(f"A correction can add at most {MOST_NEW_LEVELS} levels.")


def near_clusters(path: ClassPath, known: Iterable[ClassPath], count: int) -> list[ClassPath]:
    """The known clusters whose names are spelled most like the last name of the path.

    >>> near_clusters(("Brids",), [("Animals",), ("Animals", "Birds")], 3)
    [('Animals', 'Birds')]
    """
    named: dict[str, list[ClassPath]] = {}
    for other in sorted(known):
        named.setdefault(other[-1].casefold(), []).append(other)
    close = get_close_matches(path[-1].casefold(), named, count, 0.7)
    return [other for name in close for other in named[name]][:count]


def _names(text: str) -> list[str]:
    return [" ".join(name.split()) for name in text.split("/") if name.strip()]


def _key(names: list[str]) -> ClassPath:
    return tuple(name.casefold() for name in names)


def answers_of(store: Store, crawl: str) -> dict[str, Answer]:
    """The given verdicts, by the URL of the original. A person's outrank a model's.

    A page that has moved counts at its new URL.
    """
    said = [(url, Answer(v, True)) for url, v in ModelAnswers(store, crawl).verdicts().items()]
    said += [(url, Answer(v, False)) for url, _, v in store.corrections(crawl) if v is not None]
    pages = ((store.find(crawl, url), answer) for url, answer in said)
    return {
        page.duplicate_of or page.url: answer
        for page, answer in pages
        if page and not (page.gone_at and any(not p.gone_at for p in store.lineage(page)))
    }


def relevance_examples(store: Store, crawl: str, model: RelevanceModel) -> list[Example]:
    """The answers and a model's description of the topic, as `CrawlScorer.teach` takes them."""
    return [*answer_examples(store, crawl, model), *description_examples(store, crawl, model)]


def answer_examples(store: Store, crawl: str, model: RelevanceModel) -> list[Example]:
    answers, examples = answers_of(store, crawl), []
    for url in sorted(answers, key=lambda url: (answers[url].by_model, lot(url)))[:MOST_EXAMPLES]:
        if (page := store.find(crawl, url)) and not page.soft_error:
            sketch = page_sketch(store, store.analysis(page.id), model)
            examples.append(Example(sketch, answers[url].on_topic, url, answers[url].by_model))
    return examples


def description_examples(store: Store, crawl: str, model: RelevanceModel) -> list[Example]:
    if not (text := ModelAnswers(store, crawl).description()):
        return []
    terms = model.analyzer.page_terms(Document(url="", text=text))
    return [Example(model.sketch(terms, "", text), True, by_model=True)]


def page_sketch(store: Store, page: Analysis, model: RelevanceModel) -> Sketch:
    """The one that was stored with the page, if it still holds."""
    if kept := model.restore(unpack_sketch(page.packed_terms)):
        return kept
    return model.sketch(page.terms(), page.title, store.text(page.id) if model.embedder else "")
