"""The final verdicts, before any answer: each page's relevance among its neighbours."""

from collections.abc import Iterable, Iterator, Sequence

from t2s_project.scoring.logistic import sigmoid
from t2s_project.scoring.scorer import CrawlScorer, training_sample
from t2s_project.scoring.topic.feedback import Example, Feedback, to_log_odds
from t2s_project.scoring.topic.neighbours import Neighbourhoods
from t2s_project.scoring.topic.relevance import RelevanceModel
from t2s_project.scoring.topic.sketch import Sketch
from t2s_project.store.results import Original, Row

BORDERLINE = 1.0  # log-odds from the cut-off, within which a page keeps its verdict at a new fit

Relevances = tuple[float, float | None, int]  # as `Results.save_verdicts` takes them


def fit(
    scorer: CrawlScorer, sample: Iterable[tuple[Sketch, bool]], described: Sequence[Example]
) -> bytes:
    """Let the scorer learn afresh from pages, each with whether it is a seed."""
    samples = [training_sample(*page) for page in sample]
    scorer.adopt(b"")
    if described:
        scorer.teach(described)
    return scorer.learn(samples)


def apply(
    model: RelevanceModel,
    pages: Sequence[Original],
    contents: Iterable[tuple[Sketch | None, list[str]]],
    others: Iterable[tuple[Original, list[str]]],
) -> Iterator[Relevances]:
    """`contents` are the pages' sketches and links. The `others` count as neighbours only."""
    around = Neighbourhoods([page.url for page in pages], model)
    for page, content in zip(pages, contents, strict=True):
        around.add(page.url, *content)
    for other, links in others:
        around.add_other(other.url, other.alone or 0.0, links)
    ids = (page.id for page in pages)
    return zip(around.relevances().tolist(), around.alone.tolist(), ids, strict=True)


def hysteresis(rows: Sequence[Row], feedback: Feedback, cut_off: float) -> Iterator[Relevances]:
    """For the pages that would only just cross the cut-off, what keeps them as they are shown."""
    base, terms = [row.relevance for row in rows], [row.terms or b"" for row in rows]
    taught = feedback.apply_all(base, terms, [row.url for row in rows])
    for row, new in zip(rows, taught, strict=True):
        has_crossed = (row.shown_relevance >= cut_off) != (new >= cut_off)
        if has_crossed and abs(to_log_odds(new) - to_log_odds(cut_off)) < BORDERLINE:
            gap = to_log_odds(row.shown_relevance) - to_log_odds(new)
            odds = to_log_odds(row.relevance) + gap / max(1 + feedback.slope, 0.1)
            yield sigmoid(odds), None, row.id
