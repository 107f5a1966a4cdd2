"""The options that `t2s classify` and `t2s recluster` share."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from t2s_project.cli.options import options_from
from t2s_project.knowledge.load import load_knowledge
from t2s_project.knowledge.model import Knowledge
from t2s_project.scoring.spec import Strategy

if TYPE_CHECKING:
    from t2s_project.cli.sources import Sources
    from t2s_project.fetch.client import Client


def add_filing_arguments(parser: argparse.ArgumentParser, default: str) -> None:
    """`default` says in words whose taxonomy and ontologies apply when none is given."""
    parser.add_argument(
        "--taxonomy",
        type=Path,
        metavar="FILE",
        help=f"a subject tree, or none to grow all clusters from the pages (default: {default})",
    )
    parser.add_argument(
        "--ontology",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help=f"an OWL, RDFS, SKOS or OBO ontology; may be repeated (default: {default}). "
        "Without --taxonomy, its class tree is the taxonomy",
    )
    parser.add_argument(
        "--fetch-imports",
        action="store_true",
        help="download the ontologies' imports that are not found among local files",
    )
    parser.add_argument(
        "--strategy",
        choices=get_args(Strategy),
        help="t2s: this project's measures; paper: the published formulas; bfs files as t2s does",
    )
    parser.add_argument(
        "--model",
        metavar="NAME",
        help="add sentence embeddings from this ONNX model, a Hugging Face name or a folder; "
        "needs t2s-crawler[neural]",
    )


def knowledge_from(args: argparse.Namespace, sources: "Sources | None" = None) -> Knowledge:
    """What those options name. A process has one client, so it fetches the sources' URLs too."""
    urls = sources.urls if sources else []
    if not (urls or args.fetch_imports):
        return load_knowledge(args.taxonomy, args.ontology)
    from t2s_project.config.topic import read_knowledge  # slow, for Scrapy
    from t2s_project.runner.standalone import standalone_fetch

    async def job(client: "Client") -> Knowledge:
        knowledge = await read_knowledge(options, client)
        if sources:
            await sources.fetch(client)
        return knowledge

    options = options_from(args, ("taxonomy", "ontology", "fetch_imports"))
    return standalone_fetch(job, options, urls)
