"""A digest: what has come, changed and gone in a crawl's feeds since some time, by cluster."""

import re
from collections import Counter, defaultdict
from typing import NamedTuple

from t2s_project.export.entries import Contents
from t2s_project.export.folder import FeedOptions
from t2s_project.reports.report import standalone_page
from t2s_project.store.model import Page
from t2s_project.store.store import Store

_LISTED = 25  # of a cluster
_CLUSTERS = 200
_OPENING = 280  # characters
_PART_OF_WORD = re.compile(r" \S{,30}$")
# In the order in which a cluster lists them.
_NEWS = {
    ("new", "site"): "new",
    ("changed", "site"): "changed",
    ("gone", "site"): "gone",
    ("changed", "judgement"): "judged again",
    ("gone", "judgement"): "judged out",
}


class Entry(NamedTuple):
    page: Page
    news: str
    opening: str


class Section(NamedTuple):
    path: tuple[str, ...]
    counts: dict[str, int]
    entries: list[Entry]


def digest_html(store: Store, crawl: str, since: float, options: FeedOptions) -> str:
    """The clusters with the most new pages come first; within one, the most relevant pages."""
    selection, order = options.selection(since), list(_NEWS.values())
    contents = Contents(store, crawl, [], selection, options, since)
    clusters, totals = defaultdict[tuple[str, ...], list[tuple[int, int]]](list), Counter[int]()
    with store.snapshot():
        for page in store.pages(crawl, selection, order="relevance"):
            rank = order.index(_NEWS[contents.change(page), contents.cause(page)])
            clusters[page.placement.path].append((rank, page.id))
            totals[rank] += 1
        tallies = {path: Counter(rank for rank, _ in pages) for path, pages in clusters.items()}
        paths = sorted(clusters, key=lambda p: (-tallies[p][0], -len(clusters[p]), p))

        def entry(rank: int, number: int) -> Entry:
            return Entry(
                page := store.page(number), order[rank], _opening(contents.text(page), page.title)
            )

        def named(tally: Counter[int]) -> dict[str, int]:
            return {order[rank]: tally[rank] for rank in sorted(tally)}

        sections = [
            Section(
                path,
                named(tallies[path]),
                [entry(*pair) for pair in sorted(clusters[path], key=lambda p: p[0])[:_LISTED]],
            )
            for path in paths[:_CLUSTERS]
        ]
        query = store.crawl(crawl).query
    return standalone_page(
        "digest.html",
        crawl=crawl,
        query=query,
        since=since,
        published=selection.published,
        totals=named(totals),
        sections=sections,
        more_clusters=len(paths) - len(sections),
    )


def _opening(text: str, title: str) -> str:
    """Without the headline. It ends with a word, where the script has spaces.

    >>> opening = _opening("2027 " + "鳥" * 400, '')
    >>> len(opening), _opening("owls " * 400, '')[-6:]
    (281, ' owls…')
    """
    first, _, rest = text.partition("\n")
    words = " ".join((rest if rest and first in title else text)[: 2 * _OPENING].split())
    return words if len(words) <= _OPENING else _PART_OF_WORD.sub("", words[:_OPENING]) + "…"
