"""OWL/XML, through owlready2's mapping to RDF."""

from copy import deepcopy
from io import BytesIO
from itertools import count
from urllib.parse import urljoin

from lxml import etree
from owlready2.base import OwlReadyOntologyParsingError
from owlready2.owlxml_2_ntriples import parse

from t2s_project.rdf.triples import OWL, RDF, RDFS, XSD, Literal, RdfError, Triple

_TAG = f"{{{OWL}}}"
_XML_BASE = "{http://www.w3.org/XML/1998/namespace}base"
_SAME = ("EquivalentClasses", "EquivalentObjectProperties", "EquivalentDataProperties")
# These say nothing about names, parents or relations, and owlready2 stumbles over some of them.
_IGNORED = ("Annotation", "DLSafeRule", "HasKey", "DatatypeDefinition")


def read_owl_xml(root: etree._Element, base: str, blank: str) -> list[Triple]:
    """The triples of an OWL/XML tree, which is changed on the way."""
    etree.strip_elements(root, *(_TAG + name for name in _IGNORED))
    _pair_equivalents(root)
    for axiom in [axiom for axiom in root if axiom.find(".//*[@cardinality]") is not None]:
        # owlready2 looks beneath a cardinality on its stack, and fails if nothing is there.
        axiom.addprevious(etree.Element(_TAG + "Class", IRI=OWL + "Thing"))
    iris = _mask_iris(root, base, blank)
    blanks = (f"_:{blank}{number}" for number in count())
    triples: list[Triple] = []

    def link(*masked: str) -> None:
        subject, predicate, value = (iris.get(name, name) for name in masked)
        triples.append((subject, predicate, value))

    def data(subject: str, predicate: str, value: object, kind: str) -> None:
        literal = Literal(str(value), kind[1:] if kind.startswith("@") else "")
        triples.append((iris.get(subject, subject), iris.get(predicate, predicate), literal))

    content = etree.tostring(root)
    try:
        parse(BytesIO(content), link, data, blanks.__next__)
    except OwlReadyOntologyParsingError as error:
        line = _original_line(root, content, str(error))
        raise RdfError("malformed OWL/XML: this element lacks a part", line) from None
    return triples


def _pair_equivalents(root: etree._Element) -> None:
    """owlready2 reads only the last two members of an equivalence."""
    for axiom in list(root.iterchildren(*(_TAG + name for name in (*_SAME, "SameIndividual")))):
        for member in axiom[2:]:
            etree.SubElement(root, axiom.tag).extend([deepcopy(axiom[0]), member])


def _mask_iris(root: etree._Element, base: str, blank: str) -> dict[str, str]:
    """Resolve each IRI and put a token in its place; gives the way back.

    owlready2 ignores xml:base, drops final slashes and needs the ontology to have an IRI.
    """
    base = root.get(_XML_BASE) or root.get("ontologyIRI") or base
    prefixes = {"owl": OWL, "rdf": RDF, "rdfs": RDFS, "xsd": XSD}
    prefixes |= {p.get("name", ""): p.get("IRI", "") for p in root.iterchildren(_TAG + "Prefix")}
    tokens: dict[str, str] = {}

    def mask(iri: str) -> str:
        return tokens.setdefault(iri, f"token://{len(tokens)}")

    def resolve(element: etree._Element, name: str, abbreviated: bool) -> str:
        if not abbreviated:
            return mask(base.partition("#")[0] + name if name[:1] == "#" else urljoin(base, name))
        prefix, _, local = name.rpartition(":") if ":" not in name else name.partition(":")
        if prefix not in prefixes:
            raise RdfError(f"the prefix {prefix!r} is not declared", element.sourceline)
        return mask(prefixes[prefix] + local)

    root.set("ontologyIRI", mask(root.get("ontologyIRI", base)))
    for element in root.iterdescendants(etree.Element):
        if element.tag in (_TAG + "IRI", _TAG + "AbbreviatedIRI"):
            name = (element.text or "").strip()
            element.text = resolve(element, name, element.tag != _TAG + "IRI")
            element.tag = _TAG + "IRI"
        elif element.tag == _TAG + "AnonymousIndividual":
            element.tag = _TAG + "NamedIndividual"
            element.set("IRI", mask(f"_:{blank}n{element.get('nodeID')}"))
        elif element.tag == _TAG + "Literal":
            element.attrib.pop("datatypeIRI", "")
        elif (short := element.get("abbreviatedIRI")) is not None:
            element.set("IRI", resolve(element, short, True))
        elif (full := element.get("IRI")) is not None:
            element.set("IRI", resolve(element, full, False))
    return {token: iri for iri, token in tokens.items()}


def _original_line(root: etree._Element, content: bytes, message: str) -> int | None:
    """The line in the user's file, given owlready2's message about the rewritten one."""
    line = int(message.rpartition(", line ")[2].partition(",")[0])
    pairs = zip(root.iter(), etree.fromstring(content).iter(), strict=True)
    reached = [old.sourceline for old, new in pairs if (new.sourceline or 0) <= line]
    return reached[-1]
