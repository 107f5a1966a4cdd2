"""Which runs of a page are its main text, and which are noise."""

from itertools import accumulate

from t2s_project.page.hints import Hint
from t2s_project.page.layout import Layout


def classify_runs(layout: Layout) -> list[Hint]:
    """CONTENT, ASIDE or NOISE for each run."""
    prose = [0, *accumulate(len(run.text) - run.linked for run in layout.runs)]
    parts = [Hint.CONTENT] * len(layout.runs)
    for region in layout.regions:
        start, end = region.start, region.end
        if region.hint > Hint.NONE and prose[end] - prose[start] < 0.6 * prose[-1]:
            parts[start:end] = [region.hint] * (end - start)
    return parts
