"""The words that a list's items share: "solar and wind POWER", "DOG training and grooming".

In doubt a general word is tied to its neighbour's subject, since alone it would keep pages on
anything, and a word that is a subject by itself is left alone.
"""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from t2s_project.query.kinship import ALIKE, RELATED, Kinship
from t2s_project.query.syntax import Word, text_of

Row = list[Word]

_NUMERALS = re.compile(r"[IVX]+ [IVX]+|[\d.]+ [\d.]+")  # "World War I and II"


class Item(NamedTuple):
    """Words of substance in a row, with what stands before them."""

    joint: str  # "and" or "," inside a list; "" at its start
    grammar: Row
    words: Row


def share_words(items: Sequence[Item], kin: Kinship) -> list[Row]:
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


def _shared_head(items: Sequence[Item], start: int, kin: Kinship) -> tuple[int, list[Row], Row]:
    """The last item that has one head with the one at `start`; their modifiers; and the head."""
    for lender in range(start + 1, len(items)):
        joint, grammar, words = items[lender]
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


def _takes_head(words: Row, own: Row, head: Row, joint: str, kin: Kinship) -> bool:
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
    items: Sequence[Item], modifier: Row, head: Row, is_sure: bool, kin: Kinship
) -> list[Item]:
    """The items that go with the modifier. In a list with "and", most decide for all."""
    said = {*modifier, *head}
    able = list(takewhile(lambda i: said.isdisjoint(i.words) and not i.words[0].quoted, items))
    if is_sure:
        votes = [_takes_modifier(item.words, modifier, head, kin) for item in able]
        return able if 2 * sum(votes) >= len(votes) else able[: votes.index(False)]
    if kin.is_term(modifier[-1:] + head) or kin.is_name(modifier + head):
        return []
    is_tied = kin.is_general if kin.is_name(modifier) else kin.is_aspect
    return list(takewhile(lambda item: is_tied(item.words), able))


def _takes_modifier(words: Row, modifier: Row, head: Row, kin: Kinship) -> bool:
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


def _enters_term(words: Row, modifier: Row, head: Row, kin: Kinship) -> bool:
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
