"""What every text form of a taxonomy shares: optional fields, and building the tree."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping

from msgspec.structs import replace

from t2s_project.knowledge.model import TaxonomyClass
from t2s_project.knowledge.readers.source import MAX_DEPTH, MAX_NAME, Source, tidy
from t2s_project.text.terms import Label

FIELDS = ("terms", "senses", "domain")

_SENSE = re.compile(r"\S+\.[nvasr]\.\d\d")
_TAGGED = re.compile(r"(.+)@([a-z]{2,3})(?:-\w+)*")


def make_class(
    source: Source, line: int | None, names: Iterable[str], fields: Mapping[str, str]
) -> TaxonomyClass:
    """One class from its path's names and the text of its fields."""
    path = tuple(tidy(name) for name in names)
    if not path or not all(path):
        raise source.error("a class has an empty name", line)
    if len(path) > MAX_DEPTH:
        raise source.error(f"deeper than the limit of {MAX_DEPTH} levels", line)
    if any(len(name) > MAX_NAME for name in path):
        raise source.error(f"a name is longer than the limit of {MAX_NAME} characters", line)
    senses = _items(fields.get("senses", ""))
    for sense in senses:
        if not _SENSE.fullmatch(sense):
            raise source.error(f"{sense!r} is not a WordNet sense such as bird.n.01", line)
    terms = tuple(_label(term) for term in _items(fields.get("terms", "")))
    return TaxonomyClass(path, terms, senses, fields.get("domain", "").strip(" <>") or None)


def join_spellings(
    source: Source, classes: Iterable[TaxonomyClass], warn: Callable[[str], None]
) -> Iterator[TaxonomyClass]:
    """Join siblings whose names differ only in case, width or a final full stop."""
    classes = list(classes)
    spellings: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    keys = [tuple(map(_folded, entry.path)) for entry in classes]
    for key, entry in zip(keys, classes, strict=True):
        for depth, name in enumerate(entry.path, 1):
            spellings[key[:depth]][name] += 1
    chosen = {key: max(names, key=names.__getitem__) for key, names in spellings.items()}
    for key, names in spellings.items():
        for name in sorted(names.keys() - {chosen[key]}):
            warn(f"{source.name}: took {name!r} and {chosen[key]!r} for one class")
    for key, entry in zip(keys, classes, strict=True):
        yield replace(entry, path=tuple(chosen[key[: i + 1]] for i in range(len(key))))


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold().removesuffix(".")


def complete_tree(classes: Iterable[TaxonomyClass]) -> tuple[TaxonomyClass, ...]:
    """Each class once and after its parent, with the ancestors that were only implied."""
    tree: dict[tuple[str, ...], TaxonomyClass] = {}
    for new in classes:
        for depth in range(1, len(new.path) + 1):
            if new.path[:depth] not in tree:
                tree[new.path[:depth]] = TaxonomyClass(new.path[:depth])
        old = tree[new.path]
        tree[new.path] = TaxonomyClass(
            new.path,
            tuple(dict.fromkeys(old.terms + new.terms)),
            tuple(dict.fromkeys(old.senses + new.senses)),
            old.iri or new.iri,
        )
    return tuple(tree.values())


def _items(text: str) -> tuple[str, ...]:
    return tuple(item for part in re.split("[,;|\n]", text) if (item := tidy(part)))


def _label(term: str) -> Label:
    tagged = _TAGGED.fullmatch(term)
    return Label(tagged[1].strip(), tagged[2]) if tagged else Label(term)
