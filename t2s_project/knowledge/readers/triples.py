"""The plain triples that every ontology syntax is read into, and the vocabulary they use."""

from t2s_project.knowledge.model import Label

# A resource is its IRI, or "_:id" if blank; a literal is a Label.
Node = str | Label
Triple = tuple[str, str, Node]

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
OWL = "http://www.w3.org/2002/07/owl#"
XSD = "http://www.w3.org/2001/XMLSchema#"
SKOS = "http://www.w3.org/2004/02/skos/core#"
SKOSXL = "http://www.w3.org/2008/05/skos-xl#"
OBO = "http://purl.obolibrary.org/obo/"
OBO_IN_OWL = "http://www.geneontology.org/formats/oboInOwl#"
SCHEMA = "https://schema.org/"

TYPE = RDF + "type"
LABEL = RDFS + "label"
SUBCLASS = RDFS + "subClassOf"
SUBPROPERTY = RDFS + "subPropertyOf"

# Terms of the languages themselves say nothing about a field.
BUILT_IN = (RDF, RDFS, OWL, XSD, SKOS, SKOSXL, OBO_IN_OWL, "http://www.w3.org/2003/11/swrl")


def is_named(node: Node) -> bool:
    """Whether this is an IRI of the ontology's own field."""
    return isinstance(node, str) and not node.startswith(("_:", *BUILT_IN))


def literal(text: str, language: str | None = None) -> Label:
    """A literal, with its language tag cut down to the language.

    >>> literal("colour", "en-GB").language
    'en'
    """
    return Label(text, (language or "").partition("-")[0].lower())
