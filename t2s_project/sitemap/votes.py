"""The evidence for each page's possible parents, and what each kind of it is worth."""

from collections.abc import Iterable
from typing import NamedTuple

from t2s_project.sitemap.site import NOWHERE

# In order of how directly the site states its hierarchy by them. Different kinds add up.
WEIGHTS = {
    "up link": 100.0,
    "declared breadcrumbs": 16.0,
    "nested list": 6.0,
    "breadcrumbs": 6.0,
    "numbering": 5.0,
    "category": 4.0,
    "pagination": 4.0,
    "listing": 4.0,
    "reading order": 4.0,
    "contents": 3.0,
    "menu": 3.0,
    "URL path": 2.5,
    "link back": 1.0,
    "link": 0.5,
}
_MOST_CANDIDATES = 48


class Vote(NamedTuple):
    """One piece of evidence that a page is another's child."""

    child: int
    parent: int
    kind: str
    strength: float = 1.0  # 0 to 1


class Tally:
    """Of each kind of evidence for an edge, the strongest counts: a template repeats itself."""

    def __init__(self) -> None:
        self._votes: dict[int, dict[int, dict[str, float]]] = {}

    def add(self, votes: Iterable[Vote]) -> None:
        for child, parent, kind, strength in votes:
            if child == parent or NOWHERE in (child, parent):
                continue
            candidates = self._votes.setdefault(child, {})
            kinds = candidates.setdefault(parent, {})
            kinds[kind] = max(kinds.get(kind, 0.0), strength * WEIGHTS[kind])
            if len(candidates) > 2 * _MOST_CANDIDATES:
                best = list(self.scores(child))[:_MOST_CANDIDATES]
                self._votes[child] = {page: candidates[page] for page in best}

    def scores(self, child: int) -> dict[int, float]:
        """The total for each possible parent, best first."""
        totals = {page: sum(kinds.values()) for page, kinds in self._votes.get(child, {}).items()}
        return dict(sorted(totals.items(), key=lambda pair: -pair[1]))

    def has(self, child: int, parent: int, kind: str) -> bool:
        """Whether an edge has evidence of a kind."""
        return kind in self._votes.get(child, {}).get(parent, ())

    def reason(self, child: int, parent: int) -> str:
        """The kind of evidence that gave an edge the most."""
        kinds = self._votes[child][parent]
        return max(kinds, key=kinds.__getitem__)
