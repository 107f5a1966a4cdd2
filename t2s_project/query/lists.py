"""Spells out a query's lists as alternatives, each with the words that reach over the list."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, groupby, islice, product

from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.query.kinship import ALIKE, RELATED, Kinship
from t2s_project.query.sharing import Item, Row, share_words
from t2s_project.query.syntax import MAX_WORDS, Token, Word, is_grammar
from t2s_project.query.wording import wording_in

SEMICOLON = Token("comma", Word(";"))
EXAMPLES = Token("colon", Word("such as"))  # what stands before it is wanted by itself too


def spell_out(tokens: Sequence[Token], analyzer: Analyzer) -> Iterator[Row]:
    """What stands before a colon goes with each item after it, up to the next such subject."""
    lists = _Lists(analyzer, tokens)
    subject: list[list[Row]] = []
    for piece in _split(tokens, SEMICOLON.__eq__):
        found = [lists.rows(run) for run in _split(piece, lambda token: token.kind == "colon")]
        subject = found[:-1] or subject
        if EXAMPLES in piece and subject:
            yield from _product(subject)
        yield from _product([*subject, found[-1]])
        if EXAMPLES in piece or len(found[-1]) > 1:  # else semicolons part its items
            subject = []


class _Lists:
    def __init__(self, analyzer: Analyzer, tokens: Sequence[Token]) -> None:
        self._language, self._wording = analyzer.language, wording_in(analyzer.language)
        self._kin = Kinship(analyzer, [token.word for token in tokens if token.kind == "word"])

    def rows(self, tokens: Sequence[Token]) -> list[Row]:
        """Each preposition starts a list: "rivers and lakes in France and Spain" has four rows."""
        rows: list[Row] = []
        for clause in self._clauses(list(self._items(tokens))):
            lists: list[list[Item]] = []
            for item in clause:
                if item.joint and lists:
                    lists[-1].append(item)
                else:
                    lists.append([item])
            rows += _product(
                [items[0].grammar + row for row in share_words(items, self._kin)] for items in lists
            )
        return rows

    def _items(self, tokens: Sequence[Token]) -> Iterator[Item]:
        joint, grammar, last = "", [], Item("", [], [])
        for is_word, run in groupby(tokens, lambda token: token.kind == "word"):
            if not is_word:
                joint = "and" if any(token.kind == "conjunction" for token in run) else ","
                if joint == "and" and not last.joint and _has(last.grammar, self._wording.between):
                    joint = ""
                continue
            runs = [list(words) for _, words in groupby((t.word for t in run), self._is_grammar)]
            if self._is_grammar(runs[-1][0]):  # "Doctor Who"
                runs[-2:] = [list(chain(*runs[-2:]))]
            for words in runs:
                if self._is_grammar(words[0]) and words is not runs[-1]:
                    grammar = words
                    continue
                words = [piece for word in words for piece in self._pieces(word)]
                if joint and _has(grammar, self._wording.possessives):  # "malaria and its cure"
                    grammar, words = [], last.words + words
                yield (last := Item(joint, grammar, words))
                joint, grammar = "", []

    def _pieces(self, word: Word) -> Row:
        """A phrase can lend a word, unless it is quoted or is like "birds of prey"."""
        pieces = [Word(text) for text in word.text.split()]
        return [word] if word.quoted or any(map(self._is_grammar, pieces)) else pieces

    def _clauses(self, items: Sequence[Item]) -> Iterator[Sequence[Item]]:
        """Cut where a preposition's reach ends: "rivers in France | and lakes in Italy"."""
        start = 0
        for place in range(1, len(items)):
            if items[place].joint and not self._goes_on(items[start:place], items[place:]):
                yield items[start:place]
                start = place
        if items:
            yield items[start:]

    def _goes_on(self, before: Sequence[Item], after: Sequence[Item]) -> bool:
        """Whether the first item after is in one list with the last before."""
        kin, last, item = self._kin, before[-1], after[0]
        if item.joint == "," and last.joint == "and":  # that list is complete
            return False
        end = next((place for place, other in enumerate(after) if not other.joint), len(after))
        has_and = any(other.joint == "and" for other in after[:end])
        coming = after[end].grammar if end < len(after) else []
        start = max(place for place, other in enumerate(before) if not (place and other.joint))
        if not start:
            if item.words[: len(last.words)] == last.words:  # "malaria and its ..."
                return False
            return not coming or self._reaches(last.words, after[end - 1].words, coming, has_and)
        preposition = before[start].grammar[:1]
        if preposition and item.grammar[:1] == preposition:  # "in France and in Spain"
            return True
        near = max(kin.likeness(last.words[-cut:], item.words[:cut]) for cut in (1, MAX_WORDS))
        far = kin.likeness(before[start - 1].words, item.words)
        if end == 1 and coming and coming[:1] == preposition:
            return near >= far + ALIKE
        if has_and and (kin.is_aspect(item.words) or kin.is_adjective(last.words[-1:])):
            return True
        if last.words[-1].text.istitle() and kin.is_name(last.words):
            return kin.is_name(item.words[:1])
        return near >= max(far, 0 if has_and else ALIKE)

    def _reaches(self, words: Row, head: Row, preposition: Row, has_and: bool) -> bool:
        """Whether the preposition after the head goes with the words: "KINGS and queens of"."""
        kin = self._kin
        if kin.is_aspect(words) or kin.is_adjective(words[-1:]):
            return True
        if has_and and (kin.is_general(words[-1:]) or not _has(preposition, self._wording.of)):
            return True
        if has_and and not kin.is_english and kin.is_general(head):
            return True
        return kin.likeness(words, head) >= (RELATED if has_and else ALIKE + RELATED)

    def _is_grammar(self, word: Word) -> bool:
        return word.text != "I" and is_grammar(word, self._language)  # "World War I"


def _split(tokens: Sequence[Token], is_mark: Callable[[Token], bool]) -> list[list[Token]]:
    runs = (list(run) for marks, run in groupby(tokens, is_mark) if not marks)
    return [run for run in runs if any(token.kind == "word" for token in run)]


def _product(lists: Iterable[Sequence[Row]]) -> list[Row]:
    return [list(chain(*rows)) for rows in islice(product(*lists), MAX_WORDS)]


def _has(words: Row, wanted: frozenset[str]) -> bool:
    return any(word.text.lower() in wanted for word in words)
