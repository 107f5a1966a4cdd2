"""An ontology's classes as a taxonomy: each class once, under its most specific parent."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from t2s_project.errors import InputError
from t2s_project.knowledge.model import Concept, TaxonomyClass
from t2s_project.knowledge.readers.labels import local_name
from t2s_project.knowledge.readers.source import MAX_DEPTH
from t2s_project.text.terms import Label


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
