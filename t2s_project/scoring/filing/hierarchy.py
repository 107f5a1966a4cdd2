"""The shape of a taxonomy. A class is its position in `Knowledge.classes`."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from t2s_project.scoring.filing.arrays import Ints
from t2s_project.scoring.placement import UNSORTED

TOP = -1  # the parent of the roots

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

    def _subtree(self, number: int) -> tuple[Ints, Ints]:
        """The class and all below it, and the steps down to each."""
        pairs = self.upper == number
        return self.lower[pairs], self.steps[pairs]
