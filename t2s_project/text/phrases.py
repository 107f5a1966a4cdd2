"""Finds terms of several words in a row of stems."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from t2s_project.text.memo import Memo
from t2s_project.text.words import BREAK

LONGEST_PHRASE = 32  # stems; a longer label is not looked for
_ABBREVIATION = 2  # letters; the stop in "E. coli" or "St. Louis" ends no phrase
END = ""  # among the followers of a whole phrase
_NOTHING: frozenset[str] = frozenset()


class Phrases:
    """A trie that is filled in as words are met, so that 60,000 phrases cost no start-up time."""

    def __init__(self, own: Iterable[Sequence[str]], known: Callable[[str], list[str]]) -> None:
        """`own` holds labels as stems; `known` gives a dictionary's terms that begin with some."""
        self._known = known
        self._own: dict[str, set[str]] = defaultdict(set)
        for stems in own:
            if 1 < len(stems) <= LONGEST_PHRASE:
                self._add(stems)
        self._followers = Memo(self.followers, 100_000)

    def starting_at(self, stems: Sequence[str], start: int = 0) -> list[str]:
        """The phrases that begin at a place in the row, shortest first."""
        found = []
        words = stems[start]
        followers = self._followers[words]
        for stem in stems[start + 1 : start + LONGEST_PHRASE]:
            if stem not in followers:
                break
            if stem != BREAK:
                words = f"{words}_{stem}"
                followers = self._followers[words]
                if END in followers:
                    found.append(words)
        return found

    def followers(self, words: str) -> frozenset[str]:
        """The stems that can come next in a phrase that begins with these."""
        known = self._known(words)
        if not known and words not in self._own:
            return _NOTHING
        cut = len(words) + 1
        found = {term[cut:].partition("_")[0] for term in known}
        found.update(self._own.get(words, ()))
        if "_" not in words:
            found.discard(END)
        if found and len(words.rpartition("_")[2]) <= _ABBREVIATION and words.isascii():
            found.add(BREAK)
        return frozenset(found) or _NOTHING

    def _add(self, stems: Sequence[str]) -> None:
        words = stems[0]
        for stem in stems[1:]:
            self._own[words].add(stem)
            if stem != BREAK:
                words = f"{words}_{stem}"
        self._own[words].add(END)
