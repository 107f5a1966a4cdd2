"""Merge ranked lists into one, and take seeds from it region by region."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, zip_longest

from t2s_project.engines.protocol import Seed

RANK_OFFSET = 60  # the constant of reciprocal rank fusion


@dataclass
class EngineRanking:
    """One engine's answer to one query: each URL's rank, from 0, and title."""

    engine: str
    weight: float = 1.0
    hits: dict[str, tuple[int, str]] = field(default_factory=dict)


def fuse(rankings: Iterable[EngineRanking], region_of: Callable[[str], str]) -> list[Seed]:
    """Reciprocal rank fusion: a URL scores weight / (61 + rank) with each engine that lists it.

    An engine votes once for a URL, however many queries brought it up. URLs that only a
    widened query found (weight under 1) follow all those of the user's own.
    """
    votes: dict[str, dict[str, float]] = defaultdict(dict)
    titles: dict[str, str] = {}
    plain = set()
    for ranking in rankings:
        for url, (rank, title) in ranking.hits.items():
            score = ranking.weight / (RANK_OFFSET + 1 + rank)
            votes[url][ranking.engine] = max(score, votes[url].get(ranking.engine, 0.0))
            titles[url] = titles.get(url) or title
            if ranking.weight >= 1:
                plain.add(url)
    order = sorted(votes, key=lambda url: (url not in plain, -sum(votes[url].values())))
    return [
        Seed(url, max(votes[url], key=votes[url].__getitem__), region_of(url), titles[url])
        for url in order
    ]


def balance(seeds: Sequence[Seed], regions: Sequence[str]) -> list[Seed]:
    """The regions' seeds in turn, so that any first part of the list is as even as it can be."""
    lanes = [[seed for seed in seeds if seed.region == region] for region in regions]
    return [seed for seed in chain.from_iterable(zip_longest(*lanes)) if seed]
