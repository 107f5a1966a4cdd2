"""From files to knowledge: choosing each one's reader, and a spanning tree of the classes."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from t2s_project.errors import Advice, InputError
from t2s_project.knowledge.model import Concept, Knowledge, TaxonomyClass
from t2s_project.knowledge.readers import paths
from t2s_project.knowledge.readers.concepts import closure, compile_concepts
from t2s_project.knowledge.readers.labels import local_name
from t2s_project.knowledge.readers.ontology import OntologyReader
from t2s_project.knowledge.readers.source import MAX_LEVELS, SourceFile, syntax_of
from t2s_project.knowledge.readers.tables import is_table, read_table
from t2s_project.text.terms import Label


def compile_taxonomy(source: SourceFile, reader: OntologyReader) -> Knowledge:
    """The classes of a file in any format; its concepts too, if it is an ontology."""
    syntax = syntax_of(source)
    if syntax == "xml" and paths.is_dmoz(source):
        entries = paths.read_dmoz(source)
    elif syntax != "text":
        return compile_ontologies([source], reader, as_tree=True)
    else:
        entries = read_table(source) if is_table(source) else paths.read_lines(source)
        entries = paths.join_spellings(source, entries, reader.warn)
    if not (classes := paths.complete_tree(entries)):
        raise source.error("holds no classes")
    return Knowledge(classes, ())


def compile_ontologies(
    sources: Sequence[SourceFile], reader: OntologyReader, as_tree: bool
) -> Knowledge:
    """The merged concepts of ontologies and their imports; `as_tree` makes a taxonomy of them."""
    names = ", ".join(source.name for source in sources)
    for source in filter(paths.is_dmoz, sources):
        problem = "an Open Directory dump is a taxonomy; give it with {taxonomy}"
        raise source.error(Advice(problem, taxonomy="--taxonomy"))
    if not (concepts := compile_concepts(reader.read(sources))):
        raise InputError(f"{names}: holds no classes, properties or instances")
    classes = class_tree(concepts, names) if as_tree else ()
    if as_tree and not classes:
        raise InputError(f"{names}: holds no classes to make a taxonomy of")
    return Knowledge(classes, concepts)


def class_tree(concepts: Iterable[Concept], name: str) -> tuple[TaxonomyClass, ...]:
    """The tree, parents first. Equivalent classes share a place. `name` is for errors."""
    classes = {concept.iri: concept for concept in concepts if concept.kind == "class"}
    # How many links each class has. Ties go to an ontology's own classes this way.
    weight = Counter({iri: len(c.parents) + len(c.relations) for iri, c in classes.items()})
    weight.update(parent for concept in classes.values() for parent in concept.parents)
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
        if len(above) >= MAX_LEVELS:
            raise InputError(f"{name}: {iri} is deeper than the limit of {MAX_LEVELS} levels")
        title = classes[iri].labels[0].text
        choices = (title, f"{title} ({local_name(iri)})", f"{title} ({iri})")
        path = next((*above, choice) for choice in choices if (*above, choice) not in taken)
        taken.add(path)
        terms = dict.fromkeys(label for label in labels[iri] if label.text != path[-1])
        tree[iri] = TaxonomyClass(path, tuple(terms), iri=iri)
    return tuple(sorted(tree.values(), key=lambda entry: entry.path))


def _leaders(classes: Mapping[str, Concept], weight: Counter[str]) -> dict[str, str]:
    """For each class, the one that stands for it and its equivalents."""
    equals = {i: [p for p in c.parents if i in classes[p].parents] for i, c in classes.items()}
    leader: dict[str, str] = {}
    for first in sorted(classes, key=lambda iri: (-weight[iri], iri)):
        if first not in leader:
            leader |= dict.fromkeys(closure([first], lambda iri: equals[iri]), first)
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
