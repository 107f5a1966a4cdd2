"""Finds terms of several words in a row of stems."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from t2s_project.knowledge.memo import Memo

LONGEST_PHRASE = 12  # words
_END = ""
_NOTHING: frozenset[str] = frozenset()


class Phrases:
    """A trie that is filled in as words are met, so that 60,000 phrases cost no start-up time."""

    def __init__(self, own: Iterable[Sequence[str]], known: Callable[[str], list[str]]) -> None:
        """`own` holds rows of stems; `known` gives the lexicon's terms that begin with a text."""
        self._known = known
        self._own: dict[str, set[str]] = defaultdict(set)
        for stems in own:
            for length, following in enumerate([*stems[1:], _END], 1):
                self._own["_".join(stems[:length])].add(following)
        self.followers = Memo(self._followers, 100_000)

    def starting_at(self, stems: Sequence[str], start: int) -> list[str]:
        """The phrases that begin at a place in the row, shortest first."""
        found = []
        words = stems[start]
        followers = self.followers[words]
        for place in range(start + 1, len(stems)):
            if stems[place] not in followers:
                break
            words = f"{words}_{stems[place]}"
            followers = self.followers[words]
            if _END in followers:
                found.append(words)
        return found

    def _followers(self, words: str) -> frozenset[str]:
        found = set(self._own.get(words, ()))
        for term in self._known(words):
            if term == words:
                found.add(_END)
            elif term[len(words)] == "_":
                found.add(term[len(words) + 1 :].partition("_")[0])
        return frozenset(found) or _NOTHING
