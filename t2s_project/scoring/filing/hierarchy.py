"""The shape of a taxonomy. A class is its position in `Knowledge.classes`."""

from collections.abc import Iterable

import numpy as np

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
        self.roots = np.array([self.numbers[path[:1]] for path in self.paths], int)
        self.inner = np.array([parent for parent in families if parent != TOP], int)
        depths, parents = np.array([len(path) for path in self.paths], int), np.array(self.parents)
        levels = (np.flatnonzero(depths == depth) for depth in range(2, depths.max(initial=0) + 1))
        self.levels = [(level, parents[level]) for level in levels]  # below the roots, top first

    def __len__(self) -> int:
        return len(self.paths)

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
