"""Which pages follow those that the user has moved: a nearest-neighbour rule on stored points."""

from collections.abc import Sequence

import numpy as np

from t2s_project.clusters.stored import CorpusModel
from t2s_project.scoring.filing.arrays import Floats
from t2s_project.scoring.filing.hierarchy import TOP, ClassPath, Hierarchy
from t2s_project.scoring.placement import UNSORTED
from t2s_project.store.results import Row

TAUGHT = 8.0  # log-odds that a cluster gains from a page's nearness, 0 to 1, to one moved there
NEW_CLUSTER = 0.5  # by which a cluster of the user's is behind the class that it is under
_GAP_STEPS, _POINT_STEPS = 10, 127  # in a byte, for each unit


def pack_points(odds: Floats, points: Floats) -> list[bytes]:
    """For each page, how far each class is behind its best, and where it lies among the pages."""
    gaps = (odds.max(axis=1, keepdims=True) - odds) * _GAP_STEPS
    packed = np.hstack([np.minimum(gaps, 127), points * _POINT_STEPS]).round().astype(np.int8)
    return [row.tobytes() for row in packed]


class Moves:
    """Only pages that the model has filed lead or follow."""

    def __init__(
        self, model: CorpusModel, tree: Hierarchy, examples: Sequence[tuple[Row, ClassPath]]
    ) -> None:
        self._model, self._tree = model, tree
        self._columns = {path: column for column, path in enumerate(model.classes)}
        self._leaders: dict[ClassPath, list[Row]] = {}
        for row, path in examples:
            if self._is_located(row):
                self._leaders.setdefault(path, []).append(row)

    def __bool__(self) -> bool:
        return bool(self._leaders)

    def destinations(self, rows: Sequence[Row]) -> dict[int, ClassPath]:
        """By page, for those that follow."""
        if not (self and (rows := list(filter(self._is_located, rows)))):
            return {}
        (gaps, points), usual = self._unpack(rows), self._model.usual_likeness
        paths, leads = sorted(self._leaders), []
        for path in paths:
            nearest = (points @ self._unpack(self._leaders[path])[1].T).max(axis=1)
            column, handicap = self._column(path)
            leads.append(TAUGHT * (nearest - usual) / (1 - usual) - gaps[:, column] - handicap)
        best, follows = np.argmax(leads, axis=0), np.max(leads, axis=0) > 0
        return {rows[n].id: paths[best[n]] for n in np.flatnonzero(follows)}

    def _column(self, path: ClassPath) -> tuple[int, float]:
        if path in self._columns:
            return self._columns[path], 0.0
        number = self._tree.nearest(path)
        above = (UNSORTED,) if number == TOP else self._tree.paths[number]
        return self._columns.get(above, -1), NEW_CLUSTER

    def _is_located(self, row: Row) -> bool:
        return bool(row.point and self._columns and row.model == self._model.version)

    def _unpack(self, rows: Sequence[Row]) -> tuple[Floats, Floats]:
        packed = np.frombuffer(b"".join(row.point or b"" for row in rows), np.int8)
        gaps, points = np.hsplit(packed.reshape(len(rows), -1), [len(self._columns)])
        return gaps / np.float32(_GAP_STEPS), points / np.float32(_POINT_STEPS)
