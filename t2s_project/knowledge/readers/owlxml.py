"""OWL/XML, through owlready2's mapping to RDF."""

from contextlib import closing, redirect_stderr
from copy import deepcopy
from io import BytesIO, StringIO
from urllib.parse import urljoin

import rdflib
from lxml import etree
from owlready2 import OwlReadyOntologyParsingError, World

from t2s_project.knowledge.rdf.documents import XML_BASE, XML_LANG, guarded, plain_node
from t2s_project.knowledge.rdf.triples import OWL, PREFIXES, Node, RdfError, Triple, language_tag

_TAG = f"{{{OWL}}}"
_SAME = ("EquivalentClasses", "EquivalentObjectProperties", "EquivalentDataProperties")
# These say nothing about names, parents or relations, and owlready2 stumbles over some of them.
_IGNORED = ("Annotation", "DLSafeRule", "HasKey", "DatatypeDefinition", "FacetRestriction")


def read_owl_xml(root: etree._Element, base: str, blank: str) -> list[Triple]:
    """The triples of an OWL/XML tree, which is changed on the way.

    owlready2 would download an ontology's imports, and import the Python modules that it names.
    So it is shown no import, no element of another namespace, and none of the file's own IRIs.
    """
    imports = [(element.text or "").strip() for element in root.iter(_TAG + "Import")]
    foreign = {str(e.tag) for e in root.iter(etree.Element) if not str(e.tag).startswith(_TAG)}
    etree.strip_elements(root, *(_TAG + name for name in (*_IGNORED, "Import")), *foreign)
    _pair_equivalents(root)
    for axiom in [axiom for axiom in root if axiom.find(".//*[@cardinality]") is not None]:
        # owlready2 looks beneath a cardinality on its stack, and fails if nothing is there.
        axiom.addprevious(etree.Element(_TAG + "Class", IRI=OWL + "Thing"))
    iris = _mask_iris(root, base, blank)
    ontology, content = root.get("ontologyIRI", ""), etree.tostring(root)

    def node(term: rdflib.term.Node) -> Node:
        if isinstance(term, rdflib.BNode):
            return f"_:{blank}{term}"
        return iris.get(str(term), str(term)) if type(term) is rdflib.URIRef else plain_node(term)

    with closing(World()) as world, guarded(), redirect_stderr(StringIO()):  # it warns of cycles
        try:
            world.get_ontology(ontology).load(fileobj=BytesIO(content), format="owlxml")
        except OwlReadyOntologyParsingError as error:
            line = _original_line(root, content, str(error))
            raise RdfError("malformed OWL/XML: this element lacks a part", line) from None
        triples = [(str(node(s)), str(node(p)), node(o)) for s, p, o in world.as_rdflib_graph()]
    return triples + [(iris[ontology], OWL + "imports", iri) for iri in imports]


def _pair_equivalents(root: etree._Element) -> None:
    """owlready2 reads only the last two members of an equivalence."""
    for axiom in list(root.iterchildren(*(_TAG + name for name in (*_SAME, "SameIndividual")))):
        for member in axiom[2:]:
            etree.SubElement(root, axiom.tag).extend([deepcopy(axiom[0]), member])


def _mask_iris(root: etree._Element, base: str, blank: str) -> dict[str, str]:
    """Resolve each IRI and put a token in its place; gives the way back.

    owlready2 ignores xml:base, drops final slashes and needs the ontology to have an IRI.
    It also refuses one IRI for two kinds of thing.
    """
    base = root.get(XML_BASE) or root.get("ontologyIRI") or base
    declared = {p.get("name", ""): p.get("IRI", "") for p in root.iterchildren(_TAG + "Prefix")}
    prefixes = {name: PREFIXES[name] for name in ("owl", "rdf", "rdfs", "xsd")} | declared
    tokens: dict[tuple[str, object], str] = {}

    def mask(iri: str, kind: object = None) -> str:
        return tokens.setdefault((iri, kind), f"token://{len(tokens)}")

    def resolve(element: etree._Element, name: str, abbreviated: bool) -> str:
        if not abbreviated:
            iri = base.partition("#")[0] + name if name[:1] == "#" else urljoin(base, name)
            return mask(iri, element.tag)
        prefix, _, local = name.rpartition(":") if ":" not in name else name.partition(":")
        if prefix not in prefixes:
            raise RdfError(f"the prefix {prefix!r} is not declared", element.sourceline)
        return mask(prefixes[prefix] + local, element.tag)

    root.set("ontologyIRI", mask(root.get("ontologyIRI", base)))
    for element in list(root.iterdescendants(etree.Element)):
        if element.tag in (_TAG + "IRI", _TAG + "AbbreviatedIRI"):
            name = (element.text or "").strip()
            element.text = resolve(element, name, element.tag != _TAG + "IRI")
            element.tag = _TAG + "IRI"
            del element[:]
        elif element.tag == _TAG + "AnonymousIndividual":
            element.tag = _TAG + "NamedIndividual"
            element.set("IRI", mask(f"_:{blank}n{element.get('nodeID')}"))
        elif element.tag == _TAG + "Literal":
            element.attrib.pop("datatypeIRI", "")
            element.set(XML_LANG, language_tag(element.get(XML_LANG, "")))
        elif (short := element.get("abbreviatedIRI")) is not None:
            element.set("IRI", resolve(element, short, True))
        elif (full := element.get("IRI")) is not None:
            element.set("IRI", resolve(element, full, False))
    return {token: iri for (iri, _), token in tokens.items()}


def _original_line(root: etree._Element, content: bytes, message: str) -> int | None:
    """The line in the user's file, given owlready2's message about the rewritten one."""
    line = int(message.rpartition(", line ")[2].partition(",")[0])
    pairs = zip(root.iter(), etree.fromstring(content).iter(), strict=True)
    reached = [old.sourceline for old, new in pairs if (new.sourceline or 0) <= line]
    return reached[-1]
