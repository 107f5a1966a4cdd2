"""The commands on the pages' semantics: metadata for their RDF, and suggest for the ontology."""

from argparse import Namespace
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import msgspec

from t2s_project.cli.options import ONE_OF, crawl_name, option
from t2s_project.cli.output import say, show, show_json
from t2s_project.errors import InputError
from t2s_project.knowledge.annotations import Checker
from t2s_project.knowledge.rdf.triples import Literal, Node, nquads, term, turtle, turtle_prefixes
from t2s_project.knowledge.readers.source import read_source
from t2s_project.metadata.graphs import Audit, PageGraph
from t2s_project.metadata.growth import additions, grown_ontology
from t2s_project.metadata.proposals import KINDS, Suggestion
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


@crawl_name
@option(
    "--format",
    "a table (the default); JSON lines; Turtle of the suggestions; "
    "or Turtle of the whole ontology with them added",
    ONE_OF,
    choices=("table", "jsonl", "turtle", "ontology"),
    default="table",
)
@option("--json", "as --format jsonl", ONE_OF, dest="format", action="store_const", const="jsonl")
@option("--kind...", "only this kind; may be repeated", choices=KINDS)
@option("--limit N", "of each kind (default: 25; 0 for all)", default=25)
@option("--min-pages N", "least pages of evidence (default: 1)", default=1)
@option("--accept ID", "only the suggestions named", nargs="+", action="extend")
@option("--all", "read the off-topic pages too")
@option("--max-pages N", "read only the N most relevant pages (default: all)")
@option("--ontology FILE...", "suggest for this ontology instead of the crawl's; may be repeated")
def run_suggest(args: Namespace) -> None:
    from t2s_project.metadata.suggest import pick

    if args.limit < 0:
        raise InputError("--limit must be 0 or more.")
    if args.max_pages is not None and args.max_pages < 1:
        raise InputError("--max-pages must be 1 or more.")
    with StoredCorpus.open(args.data, args.crawl) as corpus:
        knowledge = corpus.knowledge(args.ontology)
        found = corpus.suggestions(knowledge if args.ontology else None, args.all, args.max_pages)
    chosen = pick(found, args.accept) if args.accept else _narrowed(found, args)
    if args.format == "table":
        _table(chosen)
    elif args.format == "jsonl":
        for suggestion in chosen:
            record = msgspec.to_builtins(suggestion)
            show_json({"id": record.pop("id"), **record.pop("claim"), **record})
    else:
        show((additions if args.format == "turtle" else grown_ontology)(knowledge, chosen).rstrip())
    hint = " --all reads the off-topic pages too." if not found and not args.all else ""
    say(f"{len(chosen):,} of {len(found):,} suggestions.{hint}")


def _narrowed(found: list[Suggestion], args: Namespace) -> list[Suggestion]:
    """The best first, whatever their kinds."""
    chosen, counts = [], Counter[str]()
    for suggestion in found:
        kind = suggestion.claim.kind
        if kind in (args.kind or KINDS) and suggestion.pages >= args.min_pages:
            counts[kind] += 1
            chosen += [suggestion] * (not args.limit or counts[kind] <= args.limit)
    return chosen


def _table(suggestions: list[Suggestion]) -> None:
    if not suggestions:
        return
    wordings = [" ".join(suggestion.claim.sentence().split()) for suggestion in suggestions]
    width = min(max(map(len, wordings)), 60)
    show(f"{'id':<10}  {'kind':<8}  {'pages':>5}  {'suggestion':<{width}}  evidence")
    for item, wording in zip(suggestions, wordings, strict=True):
        pages = " ".join(evidence.url for evidence in item.evidence[:2])
        show(f"{item.id}  {item.claim.kind:<8}  {item.pages:>5}  {wording:<{width}}  {pages}")
