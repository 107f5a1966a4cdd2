"""Hearst patterns ("birds such as X"), and patterns for definitions, aliases and relations.

Only abbreviations work beyond English.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from t2s_project.knowledge.conformance import Checker
from t2s_project.metadata.mentions import MAX_PHRASE, LabelIndex, Mention, key_of, name_key
from t2s_project.metadata.proposals import Claim, Term, coined, known
from t2s_project.text.nouns import is_modifier, is_noun, singular

_EXAMPLES = re.compile(r"(?:[,(] )?(?:such as|including|e \. g \.(?: ,)?) ")
_ALIAS = re.compile(
    r"(?:[,(] (?:also |sometimes |often |commonly )+|(?:is|are) also )(?:called|known as|termed) "
)
_FILLERS = {"the", "a", "an", "is", "are", "was", "were", "be"}
_SORTS = {"type", "kind", "sort", "form", "genus", "species", "breed", "variety", "family", "group"}
_ENDS = {",", ".", ";", ")", "(", "and", "or"}


class Sentence:
    """One sentence of a page."""

    def __init__(self, words: list[str], index: LabelIndex, language: str) -> None:
        self._words = words
        self._index = index
        self._language = language
        self.mentions = index.mentions(words)

    def claims(self, checker: Checker) -> Iterator[Claim]:
        """All that its patterns give, but for definitions."""
        is_english = self._language in ("en", "")
        for mention in self.mentions:
            yield from self._abbreviation(mention)
            if is_english and self._is_whole(mention):
                yield from self._aliases(mention)
            if is_english and mention.concept.kind == "class":
                yield from self._examples(mention)
        for left, right in pairwise(self.mentions):
            yield from self._relation(left, right, checker)

    def definition(self, title: str, text: str) -> Iterator[Claim]:
        """From "X is a large BIRD", where X is in the page's title."""
        words = self._words
        start = int(words[0] in ("The", "A", "An")) if words else 0
        end = self._index.phrase_end(words, start)
        verb = next((i for i, w in enumerate(words) if w in ("is", "was", "are", "were")), 0)
        key = key_of(words[start:end])
        is_adjacent = verb == end or words[end : end + 1] in (["("], [","])
        if not (key and verb >= end and is_adjacent and set(key) <= set(name_key(title))):
            return
        if parent := self._genus(verb + 1):
            name = words[start:end]
            phrase, lower = " ".join(name), " ".join(name).lower()
            is_plural = words[verb] in ("are", "were") and (lower in text or len(name) == 1)
            if is_plural or words[0] in ("A", "An") or text.count(lower) >= text.count(phrase):
                name = lower.split()
            yield from self._member(_as_in_title(name, title), parent)

    def _genus(self, at: int) -> Mention | None:
        """The class at the head of the noun phrase, past "a kind of"."""
        words = self._words
        at += words[at : at + 1] in (["a"], ["an"], ["the"])
        end = self._index.phrase_end(words, at)
        if end > at and singular(words[end - 1]) in _SORTS and words[end : end + 1] == ["of"]:
            at, end = end + 1, self._index.phrase_end(words, end + 1)
        heads = (m for m in self.mentions if m.start >= at and m.end == end)
        return next((head for head in heads if head.concept.kind == "class"), None)

    def _examples(self, mention: Mention) -> Iterator[Claim]:
        words = self._words
        is_plural = singular(words[mention.end - 1].lower()) != words[mention.end - 1].lower()
        start = min(self._index.phrase_start(words, mention.end), mention.start)
        # In "the eggs of birds such as ...", the examples may be of either noun.
        if not is_plural or words[max(start - 1, 0)] in ("of", "in", "for", "from", "with", "on"):
            return
        for name in self._list_after(mention, _EXAMPLES):
            yield from self._member(name, mention)
        if start > 2 and words[start - 2] in ("and", "or") and words[start - 1] == "other":
            end = start - 2 - (words[start - 3] == ",")
            first = self._index.phrase_start(words, end)
            if first > 0 and words[first - 1] != "of" and self._is_plural_or_name(words[first:end]):
                yield from self._member(words[first:end], mention)

    def _aliases(self, mention: Mention) -> Iterator[Claim]:
        before = self._words[: mention.start]
        if before[-1:] in (["This"], ["this"], ["These"], ["these"], ["a"], ["an"]):
            return  # "this bird, also called ..." names one of them, not the class
        for name in self._list_after(mention, _ALIAS):
            if self._is_new(name):
                label = Term(self._label(name))
                yield Claim("synonym", label, known(mention.concept), language=self._language)

    def _abbreviation(self, mention: Mention) -> Iterator[Claim]:
        match self._words[mention.end : mention.end + 3]:
            case ["(", short, ")"] if (short := short.removesuffix("s")).isupper():
                parts = re.split("[ -]", " ".join(self._words[mention.start : mention.end]).upper())
                initials = {"".join(p[:1] for p in parts if len(p) > least) for least in (0, 3)}
                if len(short) > 1 and short in initials and self._is_new([short]):
                    label = Term(short)
                    yield Claim("synonym", label, known(mention.concept), language=self._language)

    def _relation(self, left: Mention, right: Mention, checker: Checker) -> Iterator[Claim]:
        """From "A <a property's label> B", if A and B suit its domain and range."""
        between = self._words[left.end : right.start]
        if not 0 < len(between) <= 6 or left.concept is right.concept:
            return
        forms = (key_of(between), key_of(word for word in between if word not in _FILLERS))
        relation = next(filter(None, map(self._index.properties.get, forms)), None)
        if relation and self._is_whole(left) and self._is_whole(right):
            domains, ranges = checker.limits(relation)
            subject, target = left.concept, right.concept
            if checker.fits([subject.iri], domains) and checker.fits([target.iri], ranges):
                yield Claim("relation", known(subject), known(target), known(relation))

    def _list_after(self, mention: Mention, cue: re.Pattern[str]) -> Iterator[list[str]]:
        words = self._words
        if not (found := cue.match(" ".join(words[mention.end : mention.end + 9]))):
            return
        at = mention.end + found[0].count(" ")
        is_last = False
        while at < len(words):
            at += words[at] in ("the", "a", "an")
            end = self._index.phrase_end(words, at)
            if end == at or (end < len(words) and words[end] not in _ENDS):
                return
            yield words[at:end]
            at = end + (words[end : end + 1] == [","])
            has_conjunction = words[at : at + 1] in (["and"], ["or"])
            if is_last or not (at > end or has_conjunction):
                return
            at, is_last = at + has_conjunction, has_conjunction

    def _member(self, name: list[str], parent: Mention) -> Iterator[Claim]:
        """With both names as the page has them; the sense and the kind are settled later."""
        if self._is_new(name):
            word = Term(self._label(self._words[parent.start : parent.end]), parent.concept.iri)
            label = self._label(name) if name[-1].islower() else " ".join(name)
            yield Claim("concept", coined(label), word, language=self._language)

    def _label(self, name: list[str]) -> str:
        return " ".join([*name[:-1], singular(name[-1])])

    def _is_new(self, name: list[str]) -> bool:
        return 0 < len(name) <= MAX_PHRASE and key_of(name) not in self._index.concepts

    def _is_plural_or_name(self, name: list[str]) -> bool:
        return bool(name) and (name[-1][0].isupper() or singular(name[-1]) != name[-1])

    def _is_whole(self, mention: Mention) -> bool:
        """Whether the label is a noun phrase of its own, not a part of a longer one."""
        before, after = self._words[: mention.start][-1:], self._words[mention.end :][:1]
        return not any(map(is_modifier, before)) and not any(map(is_noun, after))


def _as_in_title(name: list[str], title: str) -> list[str]:
    """A sentence may begin with less of a name than the title has.

    >>> _as_in_title(["Edward"], "Edward II of England")
    ['Edward', 'II']
    """
    *start, last = title.split()[: len(name) + 1] or [""]
    return [*name, last] if start == name and last.isalpha() and last.isupper() else name
