"""The terms that ontologies are written in."""

from t2s_project.rdf.triples import OWL, RDF, RDFS, SKOS, XSD, Node

SKOSXL = "http://www.w3.org/2008/05/skos-xl#"
OBO = "http://purl.obolibrary.org/obo/"
OBO_IN_OWL = "http://www.geneontology.org/formats/oboInOwl#"

LABEL = RDFS + "label"
SUBCLASS = RDFS + "subClassOf"
SUBPROPERTY = RDFS + "subPropertyOf"

# Terms of the languages themselves say nothing about a field.
BUILT_IN = (RDF, RDFS, OWL, XSD, SKOS, SKOSXL, OBO_IN_OWL, "http://www.w3.org/2003/11/swrl")
_UNNAMED = ("_:", *BUILT_IN)


def is_named(node: Node) -> bool:
    """Whether this is an IRI of the ontology's own field."""
    return isinstance(node, str) and not node.startswith(_UNNAMED)
