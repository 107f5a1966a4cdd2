"""From files to knowledge: choosing each one's reader, and a spanning tree of the classes."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

from t2s_project.errors import InputError
from t2s_project.knowledge.model import Concept, Knowledge, TaxonomyClass
from t2s_project.knowledge.readers.concepts import compile_concepts
from t2s_project.knowledge.readers.labels import local_name
from t2s_project.knowledge.readers.ontology import NearbyFiles, OntologyReader
from t2s_project.knowledge.readers.paths import (
    complete_tree,
    is_dmoz,
    join_spellings,
    read_dmoz,
    read_lines,
)
from t2s_project.knowledge.readers.source import MAX_DEPTH, Download, SourceFile, syntax_of
from t2s_project.knowledge.readers.tables import is_table, read_table
from t2s_project.text.terms import Label


class Compiler:
    """Turns sources into knowledge. With `fetch`, their imports are downloaded."""

    def __init__(
        self, neighbours: NearbyFiles, fetch: Download | None, warn: Callable[[str], None]
    ) -> None:
        self._reader = OntologyReader(neighbours, fetch, warn)
        self._warn = warn

    def taxonomy(self, source: SourceFile) -> Knowledge:
        """The classes of a file in any format; its concepts too, if it is an ontology."""
        syntax = syntax_of(source)
        if syntax == "xml" and is_dmoz(source):
            entries = read_dmoz(source)
        elif syntax != "text":
            return self.tree([source])
        else:
            entries = read_table(source) if is_table(source) else read_lines(source)
            entries = join_spellings(source, entries, self._warn)
        if not (classes := complete_tree(entries)):
            raise source.error("holds no classes")
        return Knowledge(classes, ())

    def tree(self, sources: Sequence[SourceFile]) -> Knowledge:
        """The concepts of ontologies, with their class tree as the taxonomy."""
        concepts = self.concepts(sources)
        if not (classes := class_tree(concepts, _names(sources))):
            raise InputError(f"{_names(sources)}: holds no classes to make a taxonomy of")
        return Knowledge(classes, concepts)

    def concepts(self, sources: Sequence[SourceFile]) -> tuple[Concept, ...]:
        """The merged concepts of ontologies and their imports."""
        for source in filter(is_dmoz, sources):
            raise source.error("an Open Directory dump is a taxonomy; give it with --taxonomy")
        if not (concepts := compile_concepts(self._reader.read(sources))):
            raise InputError(f"{_names(sources)}: holds no classes, properties or instances")
        return concepts


def _names(sources: Sequence[SourceFile]) -> str:
    return ", ".join(source.name for source in sources)


def class_tree(concepts: Iterable[Concept], name: str) -> tuple[TaxonomyClass, ...]:
    """The tree, parents first. Equivalent classes share a place. `name` is for errors."""
    classes = {concept.iri: concept for concept in concepts if concept.kind == "class"}
    weight = _connections(classes.values())
    leader = _leaders(classes, weight)
    parents: dict[str, set[str]] = defaultdict(set)
    labels: dict[str, list[Label]] = defaultdict(list)
    for iri, concept in classes.items():
        parents[leader[iri]].update(leader[parent] for parent in concept.parents)
        labels[leader[iri]].extend(concept.labels)
    tree: dict[str, TaxonomyClass] = {}
    taken = set()
    for iri in _parents_first(parents):
        # A parent that is not placed yet closes a cycle.
        placed = ((len(tree[p].path), weight[p], tree[p].path) for p in parents[iri] if p in tree)
        *_, above = max(placed, default=(0, 0, ()))
        if len(above) >= MAX_DEPTH:
            raise InputError(f"{name}: {iri} is deeper than the limit of {MAX_DEPTH} levels")
        title = classes[iri].labels[0].text
        choices = (title, f"{title} ({local_name(iri)})", f"{title} ({iri})")
        path = next((*above, choice) for choice in choices if (*above, choice) not in taken)
        taken.add(path)
        terms = dict.fromkeys(label for label in labels[iri] if label.text != path[-1])
        tree[iri] = TaxonomyClass(path, tuple(terms), iri=iri)
    return tuple(sorted(tree.values(), key=lambda entry: entry.path))


def _connections(classes: Iterable[Concept]) -> Counter[str]:
    """How many links each class has. Ties go to an ontology's own classes this way."""
    weight: Counter[str] = Counter()
    for concept in classes:
        weight[concept.iri] += len(concept.parents) + len(concept.relations)
        weight.update(concept.parents)
    return weight


def _leaders(classes: Mapping[str, Concept], weight: Counter[str]) -> dict[str, str]:
    """For each class, the one that stands for it and its equivalents."""
    leader: dict[str, str] = {}
    for first in sorted(classes, key=lambda iri: (-weight[iri], iri)):
        waiting = [first]
        while waiting:
            iri = waiting.pop()
            if iri not in leader:
                leader[iri] = first
                waiting += [p for p in classes[iri].parents if iri in classes[p].parents]
    return leader


def _parents_first(parents: Mapping[str, set[str]]) -> list[str]:
    """A depth-first order that puts a class after its parents, except around a cycle."""
    order = []
    seen = set()
    waiting = [(iri, False) for iri in sorted(parents)]
    while waiting:
        iri, finished = waiting.pop()
        if finished:
            order.append(iri)
        elif iri not in seen:
            seen.add(iri)
            waiting += [(iri, True), *((parent, False) for parent in sorted(parents[iri]))]
    return order
