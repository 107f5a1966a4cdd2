"""Information extraction: Hearst patterns ("birds such as X") and others, and a page's metadata.

Of the patterns, only abbreviations work beyond English.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from t2s_project.knowledge.annotations import (
    FURNITURE,
    describe_subject,
    found_instances,
    usable_name,
)
from t2s_project.knowledge.model import Concept
from t2s_project.knowledge.rdf.triples import TYPE, Literal, Triple, is_named, one_spelling
from t2s_project.knowledge.readers.labels import (
    LABEL_RANKS,
    SYNONYM,
    as_label,
    is_opaque,
    local_name,
    split_name,
)
from t2s_project.metadata.mentions import (
    LabelIndex,
    Mention,
    key_of,
    label_of,
    name_key,
    phrase_end,
    phrase_start,
)
from t2s_project.metadata.proposals import Claim, Term, coined, known
from t2s_project.text.nouns import is_modifier, is_noun, is_plural, singular

MAX_PHRASE = 4  # words of a new name

_EXAMPLES = re.compile(r"(?:[,(] )?(?:such as|including|e \. g \.(?: ,)?) ")
_ALIAS = re.compile(
    r"(?:[,(] (?:also |sometimes |often |commonly )+|(?:is|are) also )(?:called|known as|termed) "
)
_FILLERS = {"the", "a", "an", "is", "are", "was", "were", "be"}
_SORTS = {"type", "kind", "sort", "form", "genus", "species", "breed", "variety", "family", "group"}
_LINKING = {"of", "in", "for", "from", "with", "on"}
_ENDS = {",", ".", ";", ")", "(", "and", "or"}

Quoted = Iterator[tuple[Claim, str]]


class Sentence:
    """One sentence of a page."""

    def __init__(self, words: list[str], index: LabelIndex, language: str) -> None:
        self._words, self._index, self._language = words, index, language
        self._mentions = index.mentions(words)

    def claims(self) -> Iterator[Claim]:
        """All that its patterns give, but for definitions."""
        is_english = self._language in ("en", "")
        for mention in self._mentions:
            yield from self._abbreviation(mention)
            if is_english and self._is_whole(mention):
                yield from self._aliases(mention)
            if is_english and mention.concept.kind == "class":
                yield from self._examples(mention)
        for left, right in pairwise(self._mentions):
            yield from self._relation(left, right)

    def definition(self, title: str, text: str) -> Iterator[Claim]:
        """From "X is a large BIRD", where X is in the page's title."""
        words = self._words
        start = int(words[0] in ("The", "A", "An")) if words else 0
        end = phrase_end(words, start)
        verb = next((i for i, w in enumerate(words) if w in ("is", "was", "are", "were")), 0)
        key = key_of(words[start:end])
        is_adjacent = verb == end or words[end : end + 1] in (["("], [","])
        if not (key and verb >= end and is_adjacent and set(key) <= set(name_key(title))):
            return
        if parent := self._genus(verb + 1):
            name = words[start:end]
            phrase, lower = " ".join(name), " ".join(name).lower()
            is_many = words[verb] in ("are", "were") and (lower in text or len(name) == 1)
            if is_many or words[0] in ("A", "An") or text.count(lower) >= text.count(phrase):
                name = lower.split()
            yield from self._member(_as_in_title(name, title), parent)

    def _genus(self, at: int) -> Mention | None:
        """The class at the head of the noun phrase, past "a kind of"."""
        words = self._words
        at += words[at : at + 1] in (["a"], ["an"], ["the"])
        end = phrase_end(words, at)
        if end > at and singular(words[end - 1]) in _SORTS and words[end : end + 1] == ["of"]:
            at, end = end + 1, phrase_end(words, end + 1)
        heads = (m for m in self._mentions if m.start >= at and m.end == end)
        return next((head for head in heads if head.concept.kind == "class"), None)

    def _examples(self, mention: Mention) -> Iterator[Claim]:
        words = self._words
        start = min(phrase_start(words, mention.end), mention.start)
        # In "the eggs of birds such as ...", the examples may be of either noun.
        if not is_plural(words[mention.end - 1].lower()) or words[max(start - 1, 0)] in _LINKING:
            return
        for name in self._list_after(mention, _EXAMPLES):
            yield from self._member(name, mention)
        if start > 2 and words[start - 2] in ("and", "or") and words[start - 1] == "other":
            end = start - 2 - (words[start - 3] == ",")
            first = phrase_start(words, end)
            is_member = words[end - 1][0].isupper() or is_plural(words[end - 1])
            if first > 0 and words[first - 1] != "of" and is_member:
                yield from self._member(words[first:end], mention)

    def _aliases(self, mention: Mention) -> Iterator[Claim]:
        before = self._words[: mention.start]
        if before[-1:] in (["This"], ["this"], ["These"], ["these"], ["a"], ["an"]):
            return  # "this bird, also called ..." names one of them, not the class
        for name in self._list_after(mention, _ALIAS):
            if self._is_new(name):
                yield self._synonym(label_of(name), mention)

    def _abbreviation(self, mention: Mention) -> Iterator[Claim]:
        match self._words[mention.end : mention.end + 3]:
            case ["(", short, ")"] if (short := short.removesuffix("s")).isupper():
                parts = re.split("[ -]", " ".join(self._words[mention.start : mention.end]).upper())
                initials = {"".join(p[:1] for p in parts if len(p) > least) for least in (0, 3)}
                if len(short) > 1 and short in initials and self._is_new([short]):
                    yield self._synonym(short, mention)

    def _synonym(self, label: str, mention: Mention) -> Claim:
        return Claim("synonym", Term(label), known(mention.concept), language=self._language)

    def _relation(self, left: Mention, right: Mention) -> Iterator[Claim]:
        """From "A <a property's label> B", if A and B suit its domain and range."""
        between = self._words[left.end : right.start]
        if not 0 < len(between) <= 6 or left.concept is right.concept:
            return
        forms = (key_of(between), key_of(word for word in between if word not in _FILLERS))
        relation = next(filter(None, map(self._index.properties.get, forms)), None)
        if relation and self._is_whole(left) and self._is_whole(right):
            domains, ranges = self._index.limits(relation)
            subject, target = left.concept, right.concept
            if self._index.fits([subject.iri], domains) and self._index.fits([target.iri], ranges):
                yield Claim("relation", known(subject), known(target), known(relation))

    def _list_after(self, mention: Mention, cue: re.Pattern[str]) -> Iterator[list[str]]:
        words = self._words
        if not (found := cue.match(" ".join(words[mention.end : mention.end + 9]))):
            return
        at = mention.end + found[0].count(" ")
        is_last = False
        while at < len(words):
            at += words[at] in ("the", "a", "an")
            end = phrase_end(words, at)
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
            word = Term(label_of(self._words[parent.start : parent.end]), parent.concept.iri)
            label = label_of(name) if name[-1].islower() else " ".join(name)
            yield Claim("concept", coined(label), word, language=self._language)

    def _is_new(self, name: list[str]) -> bool:
        return 0 < len(name) <= MAX_PHRASE and key_of(name) not in self._index.concepts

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


class StatedClaims:
    """Named things of known classes, their other names and relations, and unknown types."""

    def __init__(self, triples: Sequence[Triple], index: LabelIndex) -> None:
        self._page, self._index = describe_subject(triples, index), index

    def __iter__(self) -> Quoted:
        for name, iri in found_instances(self._page):
            if not self._index.named(name) and (parent := self._index.find(iri)):
                claim = Claim("instance", coined(name), known(parent))
                yield claim, f"{name}, of type {local_name(iri)}"
        for (subject, predicate, value), verdict in self._page.verdicts():
            if isinstance(value, Literal):
                if verdict == "valid" and predicate in LABEL_RANKS:
                    yield from self._synonym(subject, predicate, value)
            elif verdict == "unknown class":
                yield from self._new_class(subject, one_spelling(value))
            elif verdict == "valid" and predicate != TYPE and predicate not in LABEL_RANKS:
                yield from self._relation(subject, predicate, value)

    def _new_class(self, node: str, iri: str) -> Quoted:
        """An unknown type of a node that has a known one as well is likely a subclass of that."""
        label, parent = split_name(local_name(iri)), self._class(node)
        is_telling = is_named(iri) and iri not in FURNITURE and not is_opaque(iri)
        is_thing = parent or self._page.names.get(node)  # not mere structure, like an address
        if is_telling and is_thing and not (self._index.find(iri) or self._index.named(label)):
            claim = Claim("concept", Term(label, iri), known(parent) if parent else None)
            yield claim, f"type {iri}"

    def _synonym(self, node: str, predicate: str, value: Literal) -> Quoted:
        concept, name = self._identify(node), usable_name(value.text)
        is_alias = LABEL_RANKS[predicate] >= SYNONYM or self._index.find(node)
        if concept and is_alias and name and not self._index.named(name):
            claim = Claim("synonym", Term(name), known(concept), language=as_label(value).language)
            yield claim, f"{local_name(predicate)}: {name}"

    def _relation(self, subject: str, predicate: str, value: str) -> Quoted:
        """Between the concepts that the nodes are, or else between their classes."""
        relation = self._index.find(predicate)
        first, second = (self._identify(node) or self._class(node) for node in (subject, value))
        if not (relation and first and second) or one_spelling(first.iri) in FURNITURE:
            return
        if first.iri not in relation.domains or second.iri not in relation.ranges:
            claim = Claim("relation", known(first), known(second), known(relation))
            yield claim, f"{self._name(subject)} {local_name(predicate)} {self._name(value)}"

    def _identify(self, node: str) -> Concept | None:
        """The concept that has the node's IRI, or its name and a class that agrees."""
        if concept := self._index.find(node):
            return concept
        classes = sorted(self._page.classes.get(node, ()))
        for name in self._page.names.get(node, ()):
            concept = self._index.named(name.text[:200])
            if concept and classes and self._index.fits([concept.iri], classes):
                return concept
        return None

    def _class(self, node: str) -> Concept | None:
        return self._index.find(min(self._page.classes.get(node) or [""]))

    def _name(self, node: str) -> str:
        names = self._page.names.get(node)
        return names[0].text[:80] if names else "(unnamed)" if node.startswith("_:") else node
