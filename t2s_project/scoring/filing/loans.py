"""What a bare name can borrow from the shipped class with the same name, and those under it."""

from collections import defaultdict
from functools import cached_property

from t2s_project.knowledge.load import shipped_classes
from t2s_project.scoring.filing.hierarchy import ClassPath
from t2s_project.scoring.filing.names import NameReader

STEP = 0.75  # what a loan keeps of its weight, per level under the class of the same name

Loan = tuple[int, float]  # a shipped class's number, and its weight


class Loans:
    def __init__(self, names: NameReader) -> None:
        self._names = names

    def to(self, name: str, above: ClassPath = ()) -> tuple[Loan, ...]:
        """None from a class that means the name in a sense which the classes `above` rule out."""
        meant = self._names.senses(name, above)
        return tuple(
            loan
            for key in self._names.keys(name)
            for lender, loans in self._lenders.get(key, {}).items()
            if not (above and meant) or meant.keys() & self._names.senses(name, lender)
            for loan in loans
        )

    @cached_property
    def _lenders(self) -> dict[frozenset[str], dict[ClassPath, list[Loan]]]:
        keys = {entry.path: self._names.keys(entry.path[-1]) for entry in shipped_classes()}
        lenders: dict[frozenset[str], dict[ClassPath, list[Loan]]] = defaultdict(dict)
        for number, entry in enumerate(shipped_classes()):
            for steps in range(len(entry.path)):
                for key in keys[lender := entry.path[: len(entry.path) - steps]]:
                    lenders[key].setdefault(lender, []).append((number, STEP**steps))
        return lenders
