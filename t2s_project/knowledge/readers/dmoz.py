"""The Open Directory's structure dump, which looks like RDF/XML but predates it."""

from collections.abc import Iterator

from t2s_project.knowledge.model import TaxonomyClass
from t2s_project.knowledge.readers.entries import make_class
from t2s_project.knowledge.readers.source import Source

_CHILDREN = ("{*}narrow", "{*}narrow1", "{*}narrow2", "{*}letterbar")


def is_dmoz(source: Source) -> bool:
    """Whether this XML declares the directory's namespace as its own."""
    head = source.content[:2000].replace(b"'", b'"')
    return any(b'xmlns="http://' + host in head for host in (b"dmoz.org/rdf", b"curlie.org/rdf"))


def read_dmoz(source: Source) -> Iterator[TaxonomyClass]:
    """The topics and their children. Aliases and "see also" links are not part of the tree."""
    from t2s_project.rdf.documents import parse_xml

    with source.located():
        root = parse_xml(source.content)
    for element in root.iter("{*}Topic", *_CHILDREN):
        values = [v for name, v in element.items() if name.endswith(("}id", "}resource"))]
        names = "".join(values[:1]).replace("_", " ").split("/")
        if names := names[names[0] in ("Top", "") :]:
            yield make_class(source, element.sourceline, names, {})
