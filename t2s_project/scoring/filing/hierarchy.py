"""Top-down hierarchical classification: level by level, as far as the evidence goes.

A class is its position in `Knowledge.classes`.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from t2s_project.scoring.arrays import Floats, Ints
from t2s_project.scoring.placement import UNSORTED

TOP = -1  # the parent of the roots
FROM_PARENT = 0.2  # of a class's evidence is its parent's
INNER = 0.85  # a class yields to a child that comes this near
LEAST_FIT = 1.7  # below it a page is unsorted
CLEAR_FIT = 3.0  # scores 0.5. Below it, a class must also stand out from its siblings
CLEAR_LEAD = 0.3
USUAL_LEAD = 2.0

ClassPath = tuple[str, ...]


class Hierarchy:
    """Paths with every parent before its children."""

    def __init__(self, paths: Iterable[ClassPath]) -> None:
        self.paths = list(paths)
        self.numbers = {path: number for number, path in enumerate(self.paths)}
        self.parents = [self.numbers.get(path[:-1], TOP) for path in self.paths]
        families: dict[int, list[int]] = {}
        for number, parent in enumerate(self.parents):
            families.setdefault(parent, []).append(number)
        self.children = {parent: np.array(family) for parent, family in families.items()}
        self.roots = [self.numbers[path[:1]] for path in self.paths]
        depths, parents = np.array([len(path) for path in self.paths], int), np.array(self.parents)
        levels = (np.flatnonzero(depths == depth) for depth in range(2, depths.max(initial=0) + 1))
        self.levels = [(level, parents[level]) for level in levels]  # below the roots, top first
        # Each class with itself and with each of its ancestors, and the steps between the two.
        self.lower = np.arange(len(depths)).repeat(depths)
        self.upper = np.array([above for n in range(len(depths)) for above in self.lineage(n)], int)
        self.steps = depths[self.lower] - depths[self.upper]
        self.subtree = lru_cache(1000)(self._subtree)

    def __len__(self) -> int:
        return len(self.paths)

    def path(self, number: int) -> ClassPath:
        return (UNSORTED,) if number == TOP else self.paths[number]

    def lineage(self, number: int) -> list[int]:
        """The classes from the root down to this one."""
        line = []
        while number != TOP:
            line.append(number)
            number = self.parents[number]
        return line[::-1]

    def nearest(self, path: ClassPath) -> int:
        """The deepest class that a path starts with; TOP if there is none."""
        prefixes = (path[:depth] for depth in range(len(path), 0, -1))
        return next((self.numbers[start] for start in prefixes if start in self.numbers), TOP)

    def grown_levels(self, path: ClassPath) -> int:
        """How many of the path's last levels are no classes."""
        if (number := self.nearest(path)) != TOP:
            return len(path) - len(self.paths[number])
        return len(path) - (path[0] == UNSORTED)

    def context_shares(self) -> Floats:
        """For each pair, what the upper class's evidence counts for the lower one."""
        is_root, is_inner = np.equal(self.parents, TOP), np.isin(self.lower, self.parents)
        own = np.where(is_root[self.upper], 1, 1 - FROM_PARENT)
        return np.asarray(own * FROM_PARENT**self.steps * np.where(is_inner, INNER, 1))

    def lifted(self, fit: Floats, number: int) -> float:
        """The best fit of a class or of any below it: a strong leaf lifts its ancestors."""
        return peak(fit.take(self.subtree(number)[0]))

    def descend(self, fit: Floats, penalty: float) -> int:
        """The class where a walk from the top ends; TOP when no root fits.

        The walk takes the child with the best `lifted` fit, while that beats the class it is at.
        That always leads to the greatest fit, less the `penalty`, so no level need be visited.
        """
        if peak(fit) < LEAST_FIT:
            return TOP
        odds, best = fit.copy(), int(fit.argmax())
        if penalty:
            odds[best] -= penalty
            best = int(np.where(fit >= LEAST_FIT, odds, -np.inf).argmax())
        return self.numbers[broadened(self.paths, odds, best, fit[best])]

    def stands_alone(self, fit: Floats, best: int) -> bool:
        """Whether the best class is far ahead of all others under its root."""
        relatives = fit.take(self.subtree(self.roots[best])[0])
        return len(relatives) > 1 == np.count_nonzero(relatives >= fit[best] - USUAL_LEAD)

    def _subtree(self, number: int) -> tuple[Ints, Ints]:
        """The class and all below it, and the steps down to each."""
        pairs = self.upper == number
        return self.lower[pairs], self.steps[pairs]


def peak(fit: Floats) -> float:
    """The best fit. This is several times as quick as `max`."""
    return float(fit[fit.argmax()]) if len(fit) else 0.0


def broadened(paths: Sequence[ClassPath], odds: Floats, best: int, fit: float) -> ClassPath:
    """The best class. If it fits weakly, the deepest that also holds its rivals under its root.

    >>> paths, odds = [("A", "B", "C"), ("A", "B", "D"), ("E",)], np.array([2.0, 1.9, 1.9])
    >>> broadened(paths, odds, 0, 2.0), broadened(paths, odds, 0, 4.0)
    (('A', 'B'), ('A', 'B', 'C'))
    """
    path = paths[best]
    for rival in (odds >= odds[best] - CLEAR_LEAD).nonzero()[0] if fit < CLEAR_FIT else ():
        pairs = enumerate(zip(path, paths[int(rival)], strict=False))
        path = path[: next((depth for depth, (own, other) in pairs if own != other), 0) or None]
    return path
