"""Choose the reader for each file, and compile what it gives."""

from collections.abc import Callable, Sequence

from t2s_project.errors import InputError
from t2s_project.knowledge.model import Concept, Knowledge
from t2s_project.knowledge.readers.concepts import compile_concepts
from t2s_project.knowledge.readers.dmoz import is_dmoz, read_dmoz
from t2s_project.knowledge.readers.entries import complete_tree, join_spellings
from t2s_project.knowledge.readers.neighbours import Neighbours
from t2s_project.knowledge.readers.paths import read_lines
from t2s_project.knowledge.readers.source import Download, Source
from t2s_project.knowledge.readers.syntax import syntax_of
from t2s_project.knowledge.readers.tables import is_table, read_table
from t2s_project.knowledge.readers.tree import class_tree


class Compiler:
    """Turns sources into knowledge. With `fetch`, their imports are downloaded."""

    def __init__(
        self, neighbours: Neighbours, fetch: Download | None, warn: Callable[[str], None]
    ) -> None:
        self._neighbours = neighbours
        self._fetch = fetch
        self._warn = warn

    def taxonomy(self, source: Source) -> Knowledge:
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

    def tree(self, sources: Sequence[Source]) -> Knowledge:
        """The concepts of ontologies, with their class tree as the taxonomy."""
        concepts = self.concepts(sources)
        if not (classes := class_tree(concepts, _names(sources))):
            raise InputError(f"{_names(sources)}: holds no classes to make a taxonomy of")
        return Knowledge(classes, concepts)

    def concepts(self, sources: Sequence[Source]) -> tuple[Concept, ...]:
        """The merged concepts of ontologies and their imports."""
        from t2s_project.knowledge.readers.ontology import OntologyReader  # slow, for rdflib

        reader = OntologyReader(self._neighbours, self._fetch, self._warn)
        for source in filter(is_dmoz, sources):
            raise source.error("an Open Directory dump is a taxonomy; give it with --taxonomy")
        if not (concepts := compile_concepts(reader.read(sources))):
            raise InputError(f"{_names(sources)}: holds no classes, properties or instances")
        return concepts


def _names(sources: Sequence[Source]) -> str:
    return ", ".join(source.name for source in sources)
