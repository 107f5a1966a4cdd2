"""SPARQL over the pages' graphs, in memory. A query can neither fetch nor change anything."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import rdflib
from pyparsing import ParseBaseException, ParseResults
from rdflib.plugins.sparql.algebra import translateQuery
from rdflib.plugins.sparql.parser import parseQuery
from rdflib.plugins.sparql.parserutils import CompValue

from t2s_project.errors import InputError
from t2s_project.knowledge.rdf.documents import plain_node, quiet_rdflib
from t2s_project.knowledge.rdf.triples import (
    OLD_SCHEMA,
    SCHEMA,
    USUAL_PREFIXES,
    Literal,
    Node,
    Triple,
    one_spelling,
    safe_iri,
    safe_literal,
)
from t2s_project.metadata.graphs import PageGraph

MAX_QUERY = 100_000  # characters
MAX_QUERIED_TRIPLES = 2_000_000  # at about 1.5 KB of memory each

_REFUSED = {
    "ServiceGraphPattern": "SERVICE would contact another server",
    "DatasetClause": "FROM would load a document; choose a page with GRAPH <url> { ... }",
}


class SparqlResult(NamedTuple):
    """What a query gave: rows for SELECT, a truth for ASK, triples for CONSTRUCT and DESCRIBE."""

    columns: list[str]
    rows: list[list[Node | None]]
    truth: bool | None = None
    triples: list[Triple] | None = None


def answer(query: str, graphs: Iterable[PageGraph]) -> SparqlResult:
    """Run a query. The default graph is the union of the pages' graphs.

    Both spellings of schema.org are one here, in the data and in the query.
    """
    with quiet_rdflib():
        prepared = _prepare(query.replace(f"<{OLD_SCHEMA}", f"<{SCHEMA}"))
        dataset = _dataset(graphs)
        try:
            return _plain_result(dataset.query(prepared))
        except Exception as error:  # rdflib raises plain exceptions, as for a bad REGEX
            raise InputError(f"The query failed: {error}") from None


def _prepare(query: str) -> Any:
    if len(query) > MAX_QUERY:
        raise InputError(f"The query is longer than the limit of {MAX_QUERY:,} characters.")
    try:
        tree = parseQuery(query)
        _refuse_fetching(tree)
        return translateQuery(tree, initNs=USUAL_PREFIXES | {"schema": SCHEMA})
    except InputError:
        raise
    except ParseBaseException as error:
        raise InputError(
            f"Bad SPARQL at line {error.lineno}, column {error.column}: {error.msg}. "
            "Only SELECT, ASK, CONSTRUCT and DESCRIBE are answered."
        ) from None
    except RecursionError:
        raise InputError("The query is nested too deeply.") from None
    except Exception as error:  # an undeclared prefix, for one
        raise InputError(f"Bad SPARQL: {error}") from None


def _refuse_fetching(tree: Any) -> None:
    if isinstance(tree, CompValue) and tree.name in _REFUSED:
        raise InputError(f"The query is refused: {_REFUSED[tree.name]}.")
    if isinstance(tree, Mapping | list | tuple | ParseResults):
        for part in dict.values(tree) if isinstance(tree, dict) else tree:
            _refuse_fetching(part)


def _dataset(graphs: Iterable[PageGraph]) -> rdflib.Dataset:
    dataset = rdflib.Dataset(default_union=True)
    size = 0
    for page in graphs:
        size += len(page.triples)
        if size > MAX_QUERIED_TRIPLES:
            raise InputError(
                f"More than {MAX_QUERIED_TRIPLES:,} triples are too many to query in memory. "
                "Narrow them with --on-topic or --valid, or load the N-Quads into a triple store."
            )
        graph = dataset.graph(rdflib.URIRef(safe_iri(page.url)))
        for subject, predicate, value in page.triples:
            graph.add((_term(subject), _term(predicate), _term(value)))
    return dataset


def _term(node: Node) -> rdflib.term.Identifier:
    if isinstance(node, Literal):
        text, language, datatype = safe_literal(node)
        return rdflib.Literal(text, language or None, one_spelling(datatype) or None)
    if node.startswith("_:"):
        return rdflib.BNode(node[2:])
    return rdflib.URIRef(safe_iri(one_spelling(node)))


def _plain_result(result: Any) -> SparqlResult:
    if result.type == "ASK":
        return SparqlResult([], [], truth=bool(result.askAnswer))
    if result.type == "SELECT":
        rows = [[None if cell is None else plain_node(cell) for cell in row] for row in result]
        return SparqlResult([str(variable) for variable in result.vars], rows)
    triples = [
        (str(plain_node(s)), str(p), plain_node(o))
        for s, p, o in result
        if not isinstance(s, rdflib.Literal)
    ]
    return SparqlResult([], [], triples=sorted(triples, key=repr))
