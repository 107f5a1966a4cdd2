"""t2s metadata: export, check or query the RDF of a crawl's pages."""

from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path

from t2s_project.cli.options import (
    ONE_OF,
    crawl_name,
    option,
)
from t2s_project.cli.output import say, show, show_json
from t2s_project.knowledge.conformance import Checker
from t2s_project.knowledge.rdf.triples import Literal, Node, nquads, term, turtle, turtle_prefixes
from t2s_project.knowledge.readers.source import read_source
from t2s_project.metadata.graphs import Audit, PageGraph
from t2s_project.service.corpus import StoredCorpus
from t2s_project.terminal import some

_FINDING = "{:>6} {:>8}  {:<16}  {}".format


@crawl_name
@option(
    "--format",
    "N-Quads with a graph per page (the default), or all triples as Turtle",
    ONE_OF,
    choices=("nquads", "turtle"),
    default="nquads",
)
@option(
    "--sparql QUERY",
    "answer a SELECT, ASK, CONSTRUCT or DESCRIBE query; @FILE reads it from a file",
    ONE_OF,
)
@option(
    "--check",
    "list unknown classes and properties, wrong domains and ranges, and unreadable markup",
    ONE_OF,
)
@option("--valid", "only triples that fit the ontology")
@option("--on-topic", "only the on-topic pages")
@option("--ontology FILE...", "check against this ontology instead of the crawl's; may be repeated")
@option("--json", "print results as JSON lines")
def run_metadata(args: Namespace) -> None:
    with StoredCorpus.open(args.data, args.crawl) as corpus:
        audit = Audit(Checker(corpus.knowledge(args.ontology).concepts))
        graphs = audit.checked(corpus.graphs(args.on_topic), args.valid)
        if args.sparql is not None:
            _query(args.sparql, graphs, args.json)
        elif args.check:
            _check(audit, graphs, args.json)
        else:
            _export(graphs, "json" if args.json else args.format)
    verdicts = "".join(f"; {count:,} {name}" for name, count in audit.verdicts.most_common())
    say(f"{some(audit.verdicts.total(), 'triple')} in {some(audit.pages, 'page')}{verdicts}.")
    if not args.check and any(finding.verdict == "unreadable" for finding in audit.findings()):
        say("Some markup could not be read; --check lists it.")


def _export(graphs: Iterable[PageGraph], syntax: str) -> None:
    if syntax == "turtle":
        show("\n".join(turtle_prefixes()))
    for url, triples, _ in graphs:
        if syntax == "json":
            for subject, predicate, value in triples:
                kind = "value" if isinstance(value, Literal) else "object"
                row = {"url": url, "subject": subject, "predicate": predicate, kind: _text(value)}
                show_json(row)
        else:
            show("\n".join(turtle(triples) if syntax == "turtle" else nquads(url, triples)))


def _check(audit: Audit, graphs: Iterable[PageGraph], as_json: bool) -> None:
    for _ in graphs:
        pass
    findings = list(audit.findings())
    if findings and not as_json:
        show(_FINDING("pages", "triples", "problem", "term, and a page that has it"))
    for found in findings:
        if as_json:
            show_json(found._asdict())
        else:
            what = " ".join(found.term.split())
            show(_FINDING(found.pages, found.triples, found.verdict, f"{what}  {found.example}"))


def _query(query: str, graphs: Iterable[PageGraph], as_json: bool) -> None:
    from t2s_project.metadata.sparql import answer

    result = answer(read_source(Path(query[1:])).text if query.startswith("@") else query, graphs)
    if result.truth is not None:
        show_json(result.truth)
    elif result.triples is not None:
        for triple in result.triples:
            show(" ".join(map(term, triple)) + " .")
    elif as_json:
        for row in result.rows:
            show_json(dict(zip(result.columns, map(_text, row), strict=True)))
    else:
        # SPARQL's own TSV form: a value is quoted, so it cannot break a row or be a formula.
        show("\t".join(f"?{column}" for column in result.columns))
        for row in result.rows:
            show("\t".join("" if cell is None else term(cell) for cell in row))


def _text(node: Node | None) -> str | None:
    return node.text if isinstance(node, Literal) else node
