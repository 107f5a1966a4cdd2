"""Resolving coordination: lists as alternatives, each with the words that its items share.

They share a head in "solar and wind POWER", and a modifier in "DOG training and grooming". In doubt
a general word is tied to its neighbour's subject, since alone it would keep pages on anything, and
a word that is a subject by itself is left alone.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, groupby, islice, product, takewhile
from typing import NamedTuple

from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.query.kinship import ALIKE, RELATED, WordSimilarity
from t2s_project.query.syntax import MAX_WORDS, Token, Word, is_grammar, text_of, wording_in

Row = list[Word]

_NUMERALS = re.compile(r"[IVX]+ [IVX]+|[\d.]+ [\d.]+")  # "World War I and II"

SEMICOLON = Token("comma", Word(";"))
SUCH_AS = Token("colon", Word("such as"))  # what stands before it is wanted by itself too


class Item(NamedTuple):
    """Words of substance in a row, with what stands before them."""

    joint: str  # "and" or "," inside a list; "" at its start
    grammar: Row
    words: Row
    is_wider: bool = False  # "owls and OTHER BIRDS"


def share_words(items: Sequence[Item], kin: WordSimilarity) -> list[Row]:
    """The items of one list, each with the words that it borrows from another."""
    rows: list[Row] = []
    place = 0
    while place < len(items):
        lender, modifiers, head = _shared_head(items, place, kin)
        rows += [modifier + head for modifier in modifiers]
        later = items[lender + 1 :]
        # A list with no "and", or whose first item stands alone, is likely a plain one.
        is_sure = not place and any(item.joint == "and" for item in later)
        borrowers = _borrowers(later, modifiers[-1], head, is_sure, kin) if modifiers[-1] else []
        rows += [modifier + item.words for item in borrowers for modifier in modifiers]
        place = lender + 1 + len(borrowers)
    return rows


def _shared_head(
    items: Sequence[Item], start: int, kin: WordSimilarity
) -> tuple[int, list[Row], Row]:
    """The last item that has one head with the one at `start`; their modifiers; and the head."""
    for lender in range(start + 1, len(items)):
        joint, grammar, words, _ = items[lender]
        *earlier, last = (item.words for item in items[start:lender])
        first, _, rest = words[0].text.partition(" ")
        if rest and not words[0].quoted and kin.is_term([*last, Word(rest)]):  # "queens of England"
            return lender, [*earlier, last, [Word(first)]], [*map(Word, rest.split()), *words[1:]]
        for cut in reversed(range(1, 0 if grammar else len(words))):
            own, head = words[:cut], words[cut:]
            if _takes_head(last, own, head, joint, kin) and all(
                kin.is_listed(row + head) or _takes_head(row, own, head, "and", kin)
                for row in earlier
            ):
                return lender, [*earlier, last, own], head
        if len(words) > 1 and not kin.is_term(words):
            break
    words = items[start].words
    cut = next((n for n in range(1, len(words)) if kin.is_term(words[n:])), len(words) - 1)
    return start, [words[:cut]], words[cut:]


def _takes_head(words: Row, own: Row, head: Row, joint: str, kin: WordSimilarity) -> bool:
    """Whether the words can stand in the place of the head's own: "CAT and dog food"."""
    if len(words) > 1 and words[:-1] == own[:-1]:  # "type 1 and type 2 diabetes"
        return True
    is_loose = any(len(row) > 1 and not kin.is_term(row) for row in (words, own))
    if is_loose or words[-1].quoted or set(words) & {*own, *head}:
        return False
    if kin.is_adjective(words) or (kin.is_gerund(words) and kin.is_gerund(own) and joint == "and"):
        return True
    if joint == "," or (kin.is_plural(words) and not kin.is_plural(own)):
        return False
    likeness = kin.likeness(words, own)
    if kin.is_term(words + head[:1]) and likeness >= RELATED:
        return kin.is_thing(words) or not kin.is_listed(words)  # but "inflation and interest rates"
    if kin.is_kind(words, head) or kin.is_kind(words, own, 0):  # "jazz and classical music"
        return False
    if kin.is_name(head[:1]) or kin.is_name(own[-1:] + head[:1]):  # "Boston and New York"
        return False
    if kin.are_kin(words, own) or (kin.is_verb(words) and kin.is_verb(own)):
        return True
    is_like = likeness >= max(ALIKE, kin.likeness(words, head))
    if not kin.is_english:
        return is_like or kin.is_general(words) or kin.is_general(own)
    if kin.is_name(words) and kin.is_name(own):
        return True
    is_free = not (kin.is_term(own + head) or kin.is_listed(own + head) or kin.is_thing(head))
    if is_free and kin.likeness(words, head) < ALIKE:  # the phrase is no subject that stands apart
        if kin.is_aspect(words) and not (kin.is_general(own) and kin.is_general(head)):
            return True  # "wedding and portrait photography"
        if kin.is_thing(words) and likeness >= max(RELATED, kin.likeness(words, head)):
            return True  # "ocean and river pollution"
        if kin.is_adjective(own) and kin.is_common(words) and not kin.is_listed(words):
            return True  # "state and local taxes"
    if kin.is_adjective(own):
        return False
    return is_like and (
        kin.is_thing(words) or (kin.is_general(words) and not kin.is_term(own + head))
    )


def _borrowers(
    items: Sequence[Item], modifier: Row, head: Row, is_sure: bool, kin: WordSimilarity
) -> list[Item]:
    """The items that go with the modifier. In a list with "and", most decide for all."""
    said = {*modifier, *head}
    narrow = takewhile(lambda item: not item.is_wider, items)
    able = list(takewhile(lambda i: said.isdisjoint(i.words) and not i.words[0].quoted, narrow))
    if is_sure:
        votes = [_takes_modifier(item.words, modifier, head, kin) for item in able]
        return able if 2 * sum(votes) >= len(votes) else able[: votes.index(False)]
    if kin.is_term(modifier[-1:] + head) or kin.is_name(modifier + head):
        return []
    is_tied = kin.is_general if kin.is_name(modifier) else kin.is_aspect
    return list(takewhile(lambda item: is_tied(item.words), able))


def _takes_modifier(words: Row, modifier: Row, head: Row, kin: WordSimilarity) -> bool:
    """Whether the words can stand in the place of the head: "Roman roads and AQUEDUCTS"."""
    likeness = kin.likeness(words[-1:], head)
    if kin.is_term(modifier[-1:] + words) or _NUMERALS.fullmatch(text_of(head + words)):
        return True
    if kin.is_name(words) or kin.is_name(head):
        return False
    if not kin.is_english:
        is_like = likeness >= max(RELATED / 2, kin.likeness(words, modifier))
        return len(words) == 1 and (is_like or kin.is_general(words))
    if kin.is_term(modifier[-1:] + head):
        return _enters_term(words, modifier, head, kin)
    if len(words) > 1:  # "side effects", or "research funding" after "nursing education"
        if kin.is_term(words):
            return kin.is_aspect(words) and not kin.is_general(modifier)
        is_like = max(likeness, kin.likeness(words[:1], head)) >= RELATED
        return kin.is_aspect(words) or (kin.is_aspect(words[:1]) and is_like)
    if kin.is_aspect(words):
        return True
    if kin.is_aspect(modifier) and not (kin.is_adjective(modifier) or kin.is_gerund(modifier)):
        return False  # "access control" has no subject to lend
    if likeness >= RELATED or kin.is_action(words) or kin.is_general(words):
        return True
    if kin.is_listed(words) and kin.is_aspect(head):  # "sewage treatment and diabetes"
        return False
    return not kin.is_thing(words) or kin.is_thing(head) or kin.is_name(modifier)


def _enters_term(words: Row, modifier: Row, head: Row, kin: WordSimilarity) -> bool:
    """A known phrase, such as "polar bears", seldom lends its first word."""
    whole = modifier[-1:] + head
    if len(words) > 1 or kin.is_name(whole):
        return False
    if kin.is_adjective(modifier) and kin.is_plural(words) and kin.is_thing(words):
        is_like = kin.is_name(modifier) and kin.likeness(words, head) >= ALIKE
        return is_like or kin.are_kin(words, whole)  # "electric cars and trucks"
    if kin.are_kin(words, whole):
        return False
    is_deed = kin.is_action(words) and kin.is_action(head) and not kin.is_listed(words)
    return is_deed or kin.is_aspect(words)


def spell_out(tokens: Sequence[Token], analyzer: Analyzer) -> Iterator[Row]:
    """What stands before a colon goes with each item after it, up to the next such subject."""
    lists = _Lists(analyzer, tokens)
    subject: list[list[Row]] = []
    for piece in _split(tokens, SEMICOLON.__eq__):
        found = [lists.rows(run) for run in _split(piece, lambda token: token.kind == "colon")]
        subject = found[:-1] or subject
        if SUCH_AS in piece and subject:
            yield from _product(subject)
        yield from _product([*subject, found[-1]])
        if SUCH_AS in piece or len(found[-1]) > 1:  # else semicolons part its items
            subject = []


class _Lists:
    def __init__(self, analyzer: Analyzer, tokens: Sequence[Token]) -> None:
        self._language, self._wording = analyzer.language, wording_in(analyzer.language)
        self._kin = WordSimilarity(analyzer, [word for kind, word in tokens if kind == "word"])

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
                is_wider = joint == "and" and len(words) > 1 and words[0].text.lower() == "other"
                yield (last := Item(joint, grammar, words[is_wider:], is_wider))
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
